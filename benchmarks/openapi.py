"""What a large OpenAPI document costs: python -m benchmarks.openapi [FILE ...]

Each FILE is a JSON document, which may be gzipped. One of 200 operations over 200 linked
components is always measured. Each is measured in a process of its own.
"""

import gzip
import json
import resource
import subprocess
import sys
import time
import warnings
from pathlib import Path

import httpx

from standard_tool.integrations.openapi import tools_from

LINKED = "200 linked components"


def linked(count=200):
    """Every operation reaches every component."""

    def ref(n):
        return {"$ref": f"#/components/schemas/Thing{n % count}"}

    def thing(n):
        texts = {f"text{i}": {"type": "string", "maxLength": n + i} for i in range(10)}
        return {"type": "object", "properties": texts | {"a": ref(n + 1), "b": ref(n * 7 + 3)}}

    def operation(n):
        return {"requestBody": {"content": {"application/json": {"schema": ref(n)}}}}

    return {
        "openapi": "3.1.0",
        "paths": {f"/things{n}": {"post": operation(n)} for n in range(count)},
        "components": {"schemas": {f"Thing{n}": thing(n) for n in range(count)}},
    }


def timed(job):
    start = time.process_time()
    return job(), time.process_time() - start


def measure(source):
    if source == LINKED:
        document = linked()
    else:
        with (gzip.open if source.endswith(".gz") else open)(source, "rb") as file:
            document = json.load(file)
    transport = httpx.MockTransport(lambda request: httpx.Response(204))
    client = httpx.Client(transport=transport, base_url="http://api.test")
    warnings.simplefilter("ignore")
    tools, load = timed(lambda: tools_from(document, client))
    _, search = timed(lambda: tools.search("create a text"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6
    uses = [timed(tool.input_schema.to_json_schema)[1] for tool in list(tools)[::10]]
    print(
        f"| {Path(source).name} | {len(tools):,} | {load:.2f} | {search:.2f} | {megabytes:.0f}"
        f" | {sum(uses) / len(uses) * 1e3:.1f} |"
    )


def run(files=()):
    print("| Document | Tools | Load (s) | First search (s) | Peak memory (MB) |", end="")
    print(" First use of a tool, mean (ms) |\n|---|--:|--:|--:|--:|--:|", flush=True)
    for source in (*files, LINKED):
        program = "import sys, benchmarks.openapi as b; b.measure(sys.argv[1])"
        subprocess.run([sys.executable, "-c", program, source], check=True)


if __name__ == "__main__":
    run(sys.argv[1:])

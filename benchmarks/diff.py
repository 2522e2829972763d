"""How long `standard-tool diff` takes on real tools: python -m benchmarks.diff FOLDER

FOLDER holds `github-mcp-tools/tools.json`. The exit status is 1 if a comparison is too slow.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET_SECONDS = 2


def widened(schema):
    return schema | {"required": schema.get("required", [])[1:]}


def narrowed(schema):
    properties = schema.get("properties", {})
    limits = {"maxLength": 20, "maximum": 20, "maxItems": 2}
    return schema | {"properties": {key: limits | value for key, value in properties.items()}}


def snapshot(tools, change):
    return [
        {
            "name": tool["name"],
            "description": tool["description"],
            "input_schema": change(tool["inputSchema"]),
            "output_schema": None,
        }
        for tool in tools
    ]


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    tools = json.loads((parser.parse_args().folder / "github-mcp-tools/tools.json").read_bytes())
    edits = {"none": dict, "one key less required": widened, "every key narrowed": narrowed}
    print(f"| Edit to {len(tools)} tools | Changes | Breaking | With example | Seconds | CPU |")
    print("|---|--:|--:|--:|--:|--:|")
    slowest = 0
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.json"), Path(folder, "new.json")
        old.write_text(json.dumps(snapshot(tools, dict)))
        for label, edit in edits.items():
            new.write_text(json.dumps(snapshot(tools, edit)))
            command = [sys.executable, "-m", "standard_tool", "diff", old, new, "--json"]
            start, cpu = time.perf_counter(), cpu_seconds()
            output = subprocess.run(command, stdout=subprocess.PIPE).stdout
            seconds, cpu = time.perf_counter() - start, cpu_seconds() - cpu
            changes = json.loads(output)["changes"]
            breaking = sum(change["breaking"] for change in changes)
            proved = sum("example" in change for change in changes)
            counts = f"{len(changes)} | {breaking} | {proved}"
            print(f"| {label} | {counts} | {seconds:.2f} | {cpu:.2f} |")
            slowest = max(slowest, seconds)
    return int(slowest >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())

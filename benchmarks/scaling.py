"""Time and memory against the size of the input, and memory over a long life."""

import gc
import json
import re
import subprocess
import sys
import time
import timeit
import tracemalloc
from pathlib import Path
from typing import Annotated

import attrs
import marshmallow
import msgspec
import pydantic

from benchmarks.models import ITEM, MODELS, TEXTS
from standard_tool import Toolset, standard_tool

SIZES = [1_000, 10_000, 100_000]
WRONG = ITEM | {"qty": 0}
INPUTS = {
    "valid": lambda size: [ITEM] * size,
    "last item wrong": lambda size: [ITEM] * (size - 1) + [WRONG],
    "all items wrong": lambda size: [WRONG] * size,
}
NEW_MODELS = {
    "pydantic": lambda n: pydantic.create_model("M", a=(int, pydantic.Field(le=n))),
    "msgspec": lambda n: msgspec.defstruct("M", [("a", Annotated[int, msgspec.Meta(le=n)])]),
    "attrs": lambda n: attrs.make_class(
        "M", {"a": attrs.field(type=int, validator=attrs.validators.le(n))}
    ),
    "marshmallow": lambda n: marshmallow.Schema.from_dict(
        {"a": marshmallow.fields.Int(validate=marshmallow.validate.Range(max=n))}
    ),
}


def echo(model):
    schemas = {"input_schema": model, "output_schema": model}
    return Toolset([standard_tool(name="t", description="", execute=lambda v: v, **schemas)])


def cost_per_item(tools, kind, size):
    """Microseconds, with the cycle collector paused, and peak bytes on Python's heap."""
    text = json.dumps({"customer": "Ada", "items": INPUTS[kind](size)})
    times = timeit.repeat(lambda: tools.call("t", text), timer=time.process_time, number=1)
    tracemalloc.start()
    assert tools.call("t", text).is_error == (kind != "valid")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times) / size * 1e6, peak / size


def resident_kib():
    """Not `ru_maxrss`, which starts from the parent's peak and would hide any growth below it."""
    return int(re.search(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def growth(step, count, warm_up):
    """KiB by which the process grows over `count` steps, once Python's own tables have settled."""
    sizes = []
    for steps in range(warm_up), range(warm_up, warm_up + count):
        for n in steps:
            step(n)
            if n % (count // 100) == 0:
                gc.collect()
        gc.collect()
        sizes.append(resident_kib())
    return sizes[1] - sizes[0]


def over_calls(library):
    tools, good = echo(MODELS[library]["flat"]), TEXTS["flat"]

    def step(n):
        tools.call("t", good if n % 50 else f'{{"k{n}": "1"}}')

    return growth(step, 1_000_000, warm_up=100_000)


def over_tools(library):
    def step(n):
        tools = echo(NEW_MODELS[library](n))
        assert not tools.call("t", '{"a": 0}').is_error
        assert tools.call("t", '{"a": []}').is_error

    return growth(step, 10_000, warm_up=10_000)


def run():
    heads = " | ".join(f"{size:,} items" for size in SIZES)
    print(f"| Bridge | Input | {heads} |\n|---|---|{'--:|' * len(SIZES)}")
    for library, models in MODELS.items():
        for kind in INPUTS:
            costs = [cost_per_item(echo(models["nested"]), kind, size) for size in SIZES]
            cells = " | ".join(f"{micros:.1f} µs, {peak:.0f} B" for micros, peak in costs)
            print(f"| {library} | {kind} | {cells} |")
    print(
        "\n| Bridge | A million calls (KiB) | 10,000 tools made and dropped (KiB) |\n|---|--:|--:|"
    )
    for library in MODELS:
        command = [sys.executable, "-m", "benchmarks.scaling", library]
        cells = [int(subprocess.check_output([*command, job])) for job in ("calls", "tools")]
        print(f"| {library} | {cells[0]} | {cells[1]} |")


if __name__ == "__main__":  # In a process of its own, so that no freed memory can absorb a leak.
    print({"calls": over_calls, "tools": over_tools}[sys.argv[2]](sys.argv[1]))

"""Where the time of a call goes: each step alone, on 20 nested items."""

import asyncio
import json

from benchmarks.models import MODELS, ORDER
from benchmarks.timing import microseconds
from standard_tool import Limits, as_schema
from standard_tool._json import copy_json, parse

TEXT, LIMITS = json.dumps(ORDER), Limits()


def steps(model):
    schema, data = as_schema(model), json.loads(TEXT)
    port = schema._port
    value = port.load(data)
    return {
        "Parse text": lambda: parse(TEXT, LIMITS),
        "Or vet and copy a dict": lambda: copy_json(data, LIMITS),
        "Check the input": lambda: port.check(data),
        "Build": lambda: port.load(data),
        "Dump, encode and check": lambda: port.dump(value),
        "Of which the bridge's dump": lambda: schema.serialize(value),
    }


def as_call(step):
    async def call(_):
        step()

    return call


def run():
    by_library = {library: steps(models["nested"]) for library, models in MODELS.items()}
    print(f"| Step (µs) | {' | '.join(by_library)} |\n|---|{'--:|' * len(by_library)}")
    calls = {
        (lib, name): as_call(s) for lib, each in by_library.items() for name, s in each.items()
    }
    times = asyncio.run(microseconds(calls, None))
    for name in by_library["msgspec"]:
        print(f"| {name} | {' | '.join(f'{times[lib, name]:.1f}' for lib in by_library)} |")

"""Time per call, against pydantic-ai's bare path, and for marshmallow against its own."""

import asyncio
import json
import statistics
from datetime import datetime

from benchmarks.cases import MAIN, OTHERS
from benchmarks.contenders import marshmallow_by_hand, ours, pydantic_ai
from benchmarks.timing import microseconds

FORMS = {str: "text", dict: "dict"}
PEER, BY_HAND = "pydantic-ai", "marshmallow by hand"
AGAINST = {"msgspec": PEER, "pydantic": PEER, "attrs": PEER, "marshmallow": BY_HAND}


def meaning(text):
    """A result, whatever order its set is in and however its time is spelt."""
    data = json.loads(text)
    at = data.get("at") and datetime.fromisoformat(data["at"])
    return data | {"at": at, "tags": sorted(data.get("tags", ()))}


async def measure(case, form):
    text = json.dumps(case.arguments)
    arguments = text if form is str else json.loads(text)  # As an SDK gives it: nothing is shared.
    calls = {library: ours(handler, case.hooks) for library, handler in case.handlers.items()}
    calls[PEER] = pydantic_ai(case.handlers[case.peer], form)
    if "marshmallow" in case.handlers:
        calls[BY_HAND] = marshmallow_by_hand(case.handlers["marshmallow"], form)
    expected = meaning(await calls[PEER](arguments))
    for name, call in calls.items():
        assert meaning(await call(arguments)) == expected, name
    return await microseconds(calls, arguments)


def table(cases):
    """Print each case's times, and give each bridge's ratios by case."""
    ratios = {bridge: {} for bridge in next(iter(cases.values())).handlers}
    peers = list(dict.fromkeys(AGAINST[bridge] for bridge in ratios))
    heads = ["Call", "As", *ratios, *(f"{peer} (µs)" for peer in peers)]
    print(f"| {' | '.join(heads)} |\n|---|---|{'--:|' * (len(heads) - 2)}")
    for name, case in cases.items():
        for form, label in FORMS.items():
            times = asyncio.run(measure(case, form))
            for bridge, each in ratios.items():
                each[name, label] = times[bridge] / times[AGAINST[bridge]]
            cells = [f"{each[name, label]:.2f}" for each in ratios.values()]
            cells += [f"{times[peer]:.1f}" for peer in peers]
            print(f"| {name} | {label} | {' | '.join(cells)} |", flush=True)
    print()
    return ratios


def run():
    ratios = table(MAIN)
    print("| Bridge | Against | Best | Geometric mean | Worst |\n|---|---|--:|--:|--:|")
    for bridge, peer in AGAINST.items():
        each = ratios[bridge].values()
        figures = " | ".join(f"{f(each):.2f}" for f in (min, statistics.geometric_mean, max))
        print(f"| {bridge} | {peer} | {figures} |")
    print()
    table(OTHERS)
    return ratios

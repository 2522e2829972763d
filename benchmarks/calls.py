"""Time per call, against the frameworks and against each library used by hand."""

import asyncio
import json
import statistics
import time

from benchmarks.contenders import contenders
from benchmarks.models import TEXTS

ROUNDS = 61
BATCH_SECONDS = 0.01
GOALS = [
    ("msgspec", "pydantic-ai", 1.0),
    ("pydantic", "pydantic-ai", 1.5),
    ("pydantic", "FastMCP", 0.33),
    ("attrs", "pydantic-ai", 2.0),
    ("marshmallow", "marshmallow by hand", 1.15),
]


async def seconds_per_call(call, text, count):
    start = time.process_time()
    for _ in range(count):
        await call(text)
    return (time.process_time() - start) / count


async def measure(shape):
    text, calls = TEXTS[shape], contenders(shape)
    counts = {}
    for name, call in calls.items():
        assert json.loads(await call(text)) == json.loads(text), name
        counts[name] = max(5, int(BATCH_SECONDS / await seconds_per_call(call, text, 50)))
    samples = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            samples[name].append(await seconds_per_call(call, text, counts[name]))
    return {name: statistics.median(times) * 1e6 for name, times in samples.items()}


def run():
    times = {shape: asyncio.run(measure(shape)) for shape in TEXTS}
    print("| Path | Flat (µs) | Nested (µs) |\n|---|--:|--:|")
    for name in times["flat"]:
        print(f"| {name} | {times['flat'][name]:.1f} | {times['nested'][name]:.1f} |")
    print(
        "\n| Bridge | Against | Flat | Nested | Geometric mean | Goal |\n|---|---|--:|--:|--:|--:|"
    )
    for bridge, other, goal in GOALS:
        ratios = [each[f"standard-tool, {bridge}"] / each[other] for each in times.values()]
        cells = " | ".join(f"{r:.2f}" for r in (*ratios, statistics.geometric_mean(ratios), goal))
        print(f"| {bridge} | {other} | {cells} |")
    return times

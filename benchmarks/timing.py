"""CPU time per call of several paths, which take turns so that they share the machine's moods."""

import statistics
import time

ROUNDS = 41
BATCH_SECONDS = 0.01


async def seconds_per_call(call, arguments, count):
    start = time.process_time()
    for _ in range(count):
        await call(arguments)
    return (time.process_time() - start) / count


async def microseconds(calls, arguments):
    """The median time of each call, by its name."""
    counts = {}
    for name, call in calls.items():
        counts[name] = max(5, int(BATCH_SECONDS / await seconds_per_call(call, arguments, 50)))
    samples = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            samples[name].append(await seconds_per_call(call, arguments, counts[name]))
    return {name: statistics.median(times) * 1e6 for name, times in samples.items()}

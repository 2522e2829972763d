"""One schema, used by many threads at once."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from threading import Barrier
from types import FrameType
from typing import Any

from standard_tool.conformance._cases.case import Case
from standard_tool.conformance._findings import render
from standard_tool.conformance._models import sample_with
from standard_tool.conformance._subject import Answer, Subject

_THREADS = 8
_LOCK_TIMEOUT = 0.25


def cases() -> Iterator[Case]:
    items = [sample_with("Item.qty", n + 1) for n in range(_THREADS)]
    trips = [sample_with("Trip.bookings.0.guestName", f"Guest {n}") for n in range(_THREADS)]
    # Every other trip is refused by the user's validator, each at an index of its own.
    mixed = [
        {"bookings": trip["bookings"] * n + [{"guestName": "nobody", "start": 1, "end": 3}]}
        if n % 2
        else trip
        for n, trip in enumerate(trips)
    ]
    for model, inputs in {"Item": items, "Trip": trips}.items():
        yield Case("threads", model, "build shares no value", partial(_build, inputs))
        yield Case("threads", model, "serialize shares no value", partial(_serialize, inputs))
    yield Case("threads", "Trip", "build shares no issues", partial(_build, mixed))


def _build(inputs: list[Any], subject: Subject) -> None:
    _expect_as_alone(subject.validate, inputs)


def _serialize(inputs: list[Any], subject: Subject) -> None:
    _expect_as_alone(lambda value: next(subject.dumps(value)), list(map(subject.built, inputs)))


def _expect_as_alone(ask: Callable[[Any], Answer], inputs: list[Any]) -> None:
    def summary(answer: Answer) -> str:
        return render(answer.value) if answer.outcome == "accepted" else answer.outcome

    def with_the_others(data: Any) -> Answer:
        start.wait()
        return ask(data)

    alone, start = [summary(ask(data)) for data in inputs], Barrier(len(inputs))
    with ThreadPoolExecutor(len(inputs)) as pool:
        pairs = list(zip(alone, pool.map(with_the_others, inputs), strict=True))
        others: list[Future[Answer]] = []

        def run_another() -> None:
            # One that has not finished is waiting for a lock that the interrupted call holds.
            if not others or others[-1].done():
                others.append(pool.submit(ask, inputs[-1]))
                wait(others[-1:], _LOCK_TIMEOUT)

        pairs.append((alone[0], pool.submit(_interrupted, ask, inputs[0], run_another).result()))
        pairs += [(alone[-1], other.result()) for other in others]
    for expected, answer in pairs:
        answer.through += ", while other threads call it"
        answer.expect(expected, summary(answer))


def _interrupted(ask: Callable[[Any], Answer], data: Any, interrupt: Callable[[], None]) -> Answer:
    """Call `interrupt` before each line of the bridge and its library, the first time it runs.

    Python switches threads so seldom that a race would otherwise show once in hundreds of calls.
    """
    seen = set()

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package == "standard_tool" or package in sys.stdlib_module_names:
            return None
        if event == "line" and (line := (frame.f_code, frame.f_lineno)) not in seen:
            seen.add(line)
            interrupt()
        return trace

    sys.settrace(trace)
    try:
        return ask(data)
    finally:
        sys.settrace(None)

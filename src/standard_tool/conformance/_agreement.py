"""Find the smallest inputs on which `validate` and the advertised schema disagree."""

import json
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from itertools import islice
from typing import Any, Literal

from standard_tool.conformance._findings import Mismatch
from standard_tool.conformance._judge import Judge
from standard_tool.conformance._render import plain_issues, render_error

Kind = Literal["accepts more", "accepts less", "own rule", "raises"]

_SHRINKING_STEPS = 2000


def disagreements(
    validate: Callable[[Any], Any],
    judge: Judge,
    inputs: Iterable[Any],
    passed_check: Callable[[Any], bool] | None = None,
) -> dict[Kind, Mismatch]:
    """The smallest example of each kind of disagreement that `inputs` hold.

    The refusal of an input for which `passed_check` holds is put down to a rule of the user's own.
    """

    def compare(data: Any) -> tuple[Kind, str, str] | None:
        try:
            issues = validate(deepcopy(data)).issues
        except Exception as error:
            return "raises", "a result", f"raised {render_error(error)}"
        verdict = judge.verdict(data)
        if issues is None and verdict is False:
            return (
                "accepts more",
                f"refused, as the schema says ({judge.objection(data)})",
                "accepted",
            )
        if issues is not None and verdict:
            kind: Kind = "own rule" if passed_check and passed_check(data) else "accepts less"
            return kind, "accepted, as the schema says", f"refused: {plain_issues(issues)}"
        return None

    found: dict[Kind, Mismatch] = {}
    for data in sorted(inputs, key=_size):
        if (outcome := compare(data)) and (kind := outcome[0]) not in found:
            steps = _SHRINKING_STEPS
            while steps > 0:
                for smaller in islice(_smaller(data), steps):
                    steps -= 1
                    if (same := compare(smaller)) and same[0] == kind:
                        data, outcome = smaller, same
                        break
                else:
                    break
            found[kind] = Mismatch("validate", json.dumps(data), *outcome[1:])
    return found


def _size(data: Any) -> int:
    return len(json.dumps(data))


def _smaller(data: Any) -> Iterator[Any]:
    """Values one step simpler than `data`, the boldest steps first."""
    if isinstance(data, dict):
        for key in data:
            yield {other: value for other, value in data.items() if other != key}
        for key, value in data.items():
            yield from ({**data, key: smaller} for smaller in _smaller(value))
    elif isinstance(data, list | str):
        for width in _halves(len(data)):
            for start in range(0, len(data), width):
                yield data[:start] + data[start + width :]  # type: ignore[operator]
        for i, item in enumerate(data):
            if isinstance(data, list):
                yield from ([*data[:i], smaller, *data[i + 1 :]] for smaller in _smaller(item))
            elif not (item.isascii() and item.isalnum()):
                yield f"{data[:i]}a{data[i + 1 :]}"
    elif type(data) is int:
        yield from (data - step if data > 0 else data + step for step in _halves(abs(data)))
    elif type(data) is float:
        yield int(data)
        yield from (short for short in (0.5, round(data, 1)) if _size(short) < _size(data))


def _halves(count: int) -> Iterator[int]:
    while count:
        yield count
        count //= 2

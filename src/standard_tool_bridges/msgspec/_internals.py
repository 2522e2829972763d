"""What this bridge relies on that msgspec does not promise: the wording of its errors.

They are text with no structure, and only the text says which field was refused.
"""

import re
from functools import cache
from typing import Any

import msgspec

from standard_tool import Issue, StandardToolValidationError

_PLACE = re.compile(r"(.*) - at (?:`key` in )?`\$(.*)`", re.DOTALL)
_INDEX = re.compile(r"\[(\d+)\]")


@cache
def self_check() -> None:
    """Fail loudly if msgspec words the place of an error differently."""
    data = {"rows": [{"cell": ""}]}
    probe = msgspec.defstruct("Probe", [("rows", list[dict[str, int]])])
    try:
        msgspec.convert(data, probe)
    except msgspec.ValidationError as error:
        if issues_from(error, data)[0].path == ("rows", 0, "cell"):
            return
    raise RuntimeError(
        f"standard-tool cannot read the errors of msgspec {msgspec.__version__}; "
        "upgrade standard-tool, or install an older msgspec"
    )


def issues_from(error: msgspec.ValidationError, data: Any) -> list[Issue]:
    match = _PLACE.fullmatch(str(error))
    message, place = match.groups() if match else (str(error), "")
    if (cause := error.__cause__) is not None:  # The user's own words, which may look like a place.
        message = str(cause)
        place = place if str(error) != message else ""
    path = _path(place, data)
    if isinstance(cause, StandardToolValidationError):
        return [Issue(issue.message, (*path, *issue.path)) for issue in cause.issues]
    return [Issue(message or "invalid value", path)]


def _path(place: str, data: Any) -> tuple[str | int, ...]:
    """Read `.lines[0].qty` along the data. A map's key is shown as `[...]`, and ends the path."""
    path: list[str | int] = []
    while place:
        steps: dict[Any, str] = {}
        if isinstance(data, list) and (index := _INDEX.match(place)):
            steps = {int(index[1]): index[0]}
        elif isinstance(data, dict) and place.startswith("[...]"):
            steps = dict.fromkeys(data, "[...]") if len(data) == 1 else {}
        elif isinstance(data, dict):
            steps = {key: f".{key}" for key in data if place.startswith(f".{key}")}
        if not steps:
            break
        key = max(steps, key=lambda key: len(steps[key]))
        path.append(key)
        place, data = place[len(steps[key]) :], data[key]
    return tuple(path)

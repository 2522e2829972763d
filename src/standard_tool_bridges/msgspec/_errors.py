"""msgspec's errors are text with no structure. This recovers the field from them."""

import re
from typing import Any, get_args, get_origin, get_type_hints

import msgspec

from standard_tool import Issue, SchemaError

_PLACE = re.compile(r"(.*) - at (?:`key` in )?`\$(.*)`", re.DOTALL)
_INDEX = re.compile(r"\[(\d+)\]")
_WAY_OUT = (
    "change the type, give the members of a union distinct JSON types or Struct tags, "
    "or define the model with pydantic"
)


def issue_from(error: msgspec.ValidationError, data: Any) -> Issue:
    match = _PLACE.fullmatch(str(error))
    message, place = match.groups() if match else (str(error), "")
    if error.__cause__ is not None:  # The user's own words, which may look like a place.
        message = str(error.__cause__)
        place = place if str(error) != message else ""
    return Issue(message or "invalid value", _path(place, data))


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


def type_info(native: Any) -> msgspec.inspect.Type:
    if not isinstance(native, type | None) and not hasattr(native, "__module__"):
        raise SchemaError(f"expected a model, a type or a JSON Schema, got {type(native).__name__}")
    if error := _refusal(native):
        field = _culprit(native, set())
        fix = "define it at module level" if isinstance(error, NameError) else _WAY_OUT
        raise SchemaError(f"{field or native}: msgspec cannot decode this ({error}); {fix}")
    return msgspec.inspect.type_info(native)


def _refusal(native: Any) -> Exception | None:
    try:
        msgspec.json.Decoder(native)
    except (TypeError, ValueError, NameError) as error:
        return error
    return None


def _culprit(native: Any, seen: set[type]) -> str | None:
    """The innermost field whose type msgspec refuses."""
    fields = {}
    if isinstance(cls := get_origin(native) or native, type) and cls not in seen:
        seen.add(cls)
        try:
            fields = get_type_hints(cls, include_extras=True)
        except NameError:
            return cls.__name__
    suspects = [name for name, annotation in fields.items() if _refusal(annotation)]
    for annotation in (*get_args(native), *(fields[name] for name in suspects)):
        if field := _culprit(annotation, seen):
            return field
    # A field that only leads back to a class being searched is not itself at fault.
    own = [name for name in suspects if not _mentions(fields[name], seen)] or suspects
    return f"{cls.__name__}.{own[0]}" if own else None


def _mentions(annotation: Any, classes: set[type]) -> bool:
    is_searched = annotation in list(classes) and bool(_refusal(annotation))
    return is_searched or any(_mentions(part, classes) for part in get_args(annotation))

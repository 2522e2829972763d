"""The converters of a union, whose member is chosen by the shared check."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from types import NoneType
from typing import Any

from standard_tool._check import Part, member_chooser
from standard_tool._json import Convert
from standard_tool.errors import StandardToolValidationError
from standard_tool.schemas._output import to_data
from standard_tool.schemas._types._forms import Form, refusal

# Gives the members' compiled schemas. It is first called once the whole type has been read.
Parts = Callable[[], Sequence[Part]]


def union_converter(members: Sequence[Form], parts: Parts, *, loading: bool) -> Convert | None:
    if not any(member.convert for member in members):
        return None
    others = [member for member in members if member.cls is not NoneType]
    if len(others) > 1:
        return _loader(members, parts) if loading else _dumper(members, parts)
    convert = others[0].convert
    return convert and (lambda value: None if value is None else convert(value))


def _loader(members: Sequence[Form], parts: Parts) -> Convert:
    chooser = cache(lambda: member_chooser(parts()))

    def load(data: Any) -> Any:
        if (index := chooser()(data)) is None:
            raise refusal("matches no member of the union")
        return convert(data) if (convert := members[index].convert) else data

    return load


def _dumper(members: Sequence[Form], parts: Parts) -> Convert:
    @cache
    def candidates(cls: type) -> list[int]:
        """The members of the nearest class, and those of any class if that leaves it open."""
        nearest = next((base for base in cls.__mro__ if base in classes), object)
        if nearest is object and cls not in (dict, list, tuple):
            nearest_or_all = [i for i, member in enumerate(members) if member.cls is object]
            return nearest_or_all or list(range(len(members)))
        allowed = (nearest, object) if nearest in (dict, list) else (nearest,)
        return [i for i, c in enumerate(classes) if nearest is object or c in allowed]

    classes = [member.cls for member in members]

    def dump(value: Any) -> Any:
        cls: type = type(value)
        indexes = candidates(cls)
        if len(indexes) > 1:
            return _best_dump(value, [(members[i], parts()[i]) for i in indexes])
        return convert(value) if (convert := members[indexes[0]].convert) else value

    return dump


def _best_dump(value: Any, members: list[tuple[Form, Part]]) -> Any:
    """Dump by each member. A dump drops what its schema does not know, so the fullest is truest."""
    if isinstance(value, dict):
        members = [member for member in members if _has_tags(value, member[1])] or members
        if len(members) == 1:
            return convert(value) if (convert := members[0][0].convert) else value
    attempts = []
    for form, part in members:
        with suppress(StandardToolValidationError):
            data = to_data(form.convert(value) if form.convert else value)
            declared = len(part.slots.keys() & data.keys()) if isinstance(data, dict) else 0
            attempts.append(((part.accepts(data), declared), data))
    if not attempts:
        return convert(value) if (convert := members[0][0].convert) else value
    return max(attempts, key=lambda attempt: attempt[0])[1]


def _has_tags(value: dict[Any, Any], part: Part) -> bool:
    """Whether a mapping agrees with each key that the member allows only certain values for."""
    return all(
        value[key] in slot.members
        for key, slot in part.slots.items()
        if slot.members and type(value.get(key)) in (str, int)
    )

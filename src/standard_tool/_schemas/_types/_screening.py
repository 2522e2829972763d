"""Screens a result that msgspec is to write as it stands.

msgspec writes any dataclass or attrs object, whatever type is declared, with the fields that its
library hides. It also leaves out a dataclass's field whose value is only the class's default,
as it is in the instances that msgspec builds itself.
"""

from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from functools import lru_cache
from gc import is_tracked
from operator import attrgetter
from typing import Any, NamedTuple

from standard_tool._json import Convert
from standard_tool._jsonschema import Schema
from standard_tool._schemas._discovery import dumping_bridge

_DEEPEST = 64


def screened(schema: Schema, definitions: Schema, dump: Convert) -> Convert | None:
    """Give a dumper that passes a value on as it is, and calls `dump` only where it must."""
    if not (levels := _levels(schema, definitions, {})):
        return None

    def screen(value: Any) -> Any:
        try:
            if _is_written_truly(value, levels):
                return value
        except AttributeError:  # A field is not set.
            pass
        return dump(value)

    return screen


def _levels(schema: Schema, definitions: Schema, known: dict[str, int]) -> int:
    """How many levels of a value must be looked at, to see every place where a record may be."""
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name not in known:
            known[name] = _DEEPEST  # For when it is met inside itself.
            known[name] = _levels(definitions[name], definitions, known)
        return known[name]

    def deepest(parts: Iterable[Any]) -> int:
        return max((_levels(p, definitions, known) for p in parts if type(p) is dict), default=0)

    properties = schema.get("properties", {}).values()
    inside = deepest((schema.get("items"), *schema.get("prefixItems", ()), *properties))
    own = inside + 1 if inside or "properties" in schema else 0
    return min(max(own, deepest(schema.get("anyOf", ()))), _DEEPEST)


class _Layout(NamedTuple):
    parts: Callable[[Any], Iterable[Any]]
    """Gives what an instance holds."""
    size: int = 0
    """How many entries an instance's `__dict__` needs, if any can be missing."""


@lru_cache(maxsize=512)
def _layout(cls: Any) -> _Layout | None:
    """How to look inside a class's instances, or None if msgspec must not write them."""
    import msgspec

    if issubclass(cls, dict):
        return _Layout(dict.values)
    if issubclass(cls, list | tuple | set | frozenset):
        return _Layout(iter)
    if issubclass(cls, msgspec.Struct):
        return _Layout(msgspec.structs.astuple)
    if dumping_bridge(cls):
        return None
    if not (names := [field.name for field in fields(cls)] if is_dataclass(cls) else []):
        return _Layout(lambda _: ())
    has_default = any(getattr(cls, f.name, f) is f.default for f in fields(cls))
    parts = attrgetter(*names) if names[1:] else lambda value: [getattr(value, names[0])]
    return _Layout(parts, len(names) if has_default and cls.__dictoffset__ else 0)


def _is_written_truly(value: Any, levels: int) -> bool:
    values, is_unbounded = [value], levels == _DEEPEST
    while levels := levels - 1:
        inside: list[Any] = []
        for value in values:
            layout = _layout(type(value))  # type: ignore[arg-type]
            if not layout or (layout.size and len(value.__dict__) != layout.size):
                return False
            # The collector tracks no scalar, nor a Struct of scalars, so C code skips those.
            inside += filter(is_tracked, layout.parts(value))
        if not (values := inside):
            return True
        if is_unbounded:  # A value that contains itself would multiply at each level.
            values = list({id(value): value for value in values}.values())
    for cls in set(map(type, values)):
        if not (layout := _layout(cls)):
            return False
        if layout.size and any(len(v.__dict__) != layout.size for v in values if type(v) is cls):
            return False
    return not is_unbounded

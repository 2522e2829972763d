"""The converters of a union, whose member is chosen by the shared check."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

from standard_tool._check import Check, Part, member_chooser, specificity, tag_of
from standard_tool._json import Convert, json_form
from standard_tool._jsonschema import json_type
from standard_tool._schemas._discovery import field_names
from standard_tool._schemas._types._forms import Form, invalid, or_null
from standard_tool._schemas._untyped import to_data
from standard_tool._schemas._values import simpler_value
from standard_tool.errors import StandardToolValidationError


class Compiled(NamedTuple):
    """The schemas of a union's members. They can be compiled once the whole type has been read."""

    check: Check
    parts: Sequence[Part]


_tried: ContextVar[dict[tuple[int, int], tuple[Any, Any]] | None] = ContextVar(
    "tried", default=None
)


def union_converter(
    members: Sequence[Form], compiled: Callable[[], Compiled], *, loading: bool, checked: bool
) -> Convert | None:
    if not any(member.convert for member in members):
        return None
    others = [member for member in members if member.cls is not NoneType]
    if len(others) > 1:
        return _loader(members, compiled, checked) if loading else _dumper(members, compiled)
    return or_null(others[0].convert)


def _loader(members: Sequence[Form], compiled: Callable[[], Compiled], checked: bool) -> Convert:
    chooser = cache(lambda: member_chooser(compiled().parts))

    @cache
    def rivals(index: int, kind: str) -> list[Part]:
        """The other members that data for this one may fit too."""
        parts = compiled().parts
        taking = [part for part in parts if checked and kind in part.types]
        tag = tag_of(taking)
        is_tagged = all(tag in part.required for part in taking)
        return [] if is_tagged else [part for part in taking if part is not parts[index]]

    def load_as(index: int, data: Any) -> Any:
        for rival in rivals(index, json_type(data)):
            if rival.accepts(data):
                data = compiled().check.as_member(compiled().parts[index], data)
                break
        return convert(data) if (convert := members[index].convert) else data

    def load(data: Any) -> Any:
        if (index := chooser()(data)) is None:
            raise invalid("matches no member of the union")
        try:
            return load_as(index, data)
        except StandardToolValidationError:
            # No schema tells a time zone's name from other text, so only loading it can.
            for other, part in enumerate(compiled().parts):
                if type(data) is str and other != index and part.accepts(data):
                    with suppress(StandardToolValidationError):
                        return load_as(other, data)
            raise

    return load


def _dumper(members: Sequence[Form], compiled: Callable[[], Compiled]) -> Convert:
    classes = [member.cls for member in members]

    @cache
    def dumper_for(cls: type) -> Convert | None:
        indexes = _candidates(cls, classes)
        forms = [members[i] for i in indexes]
        if len(forms) > 1 and any(form.convert for form in forms):
            return _once_per_value(_trying_each(forms, [compiled().parts[i] for i in indexes]))
        return forms[0].convert

    def dump(value: Any) -> Any:
        cls: type = type(value)
        return convert(value) if (convert := dumper_for(cls)) else value

    return dump


def _candidates(cls: type, classes: list[type]) -> list[int]:
    """The members that may dump a value of `cls`. A member of class `object` may take any value."""
    nearest = next((base for base in cls.__mro__ if base in classes), object)
    may_stand_in = object not in classes or issubclass(cls, dict | list | tuple)
    if nearest is dict or (nearest is object and may_stand_in):
        return list(range(len(classes)))
    allowed = (nearest, object) if nearest is list else (nearest,)
    return [i for i, each in enumerate(classes) if each in allowed]


def _trying_each(forms: list[Form], parts: list[Part]) -> Convert:
    """Dump by the member that the value's tag or keys name, else by the one that keeps the most."""
    dumpers = [form.convert or (lambda value: value) for form in forms]
    objects = [i for i, part in enumerate(parts) if "object" in part.types]
    tag = tag_of([parts[i] for i in objects])
    has_dicts = any(form.cls is dict for form in forms)

    def dump(value: Any) -> Any:
        value = simpler_value(value) if isinstance(value, Iterator) else value  # It is read once.
        is_mapping = isinstance(value, Mapping)
        if isinstance(tag, str):
            sent = json_form(value.get(tag) if is_mapping else getattr(value, tag, None))
            if type(sent) in (str, int):
                named = (i for i in objects if sent in (parts[i].slots[tag].members or ()))
                return next((dumpers[i](value) for i in named), value)
        keys = value.keys() if is_mapping else None
        exact = [i for i in objects if keys and parts[i].required <= keys <= parts[i].slots.keys()]
        # Beside a map too: if its serializer fails, the map must not take the value unmasked.
        if len(exact) == 1:
            data = dumpers[exact[0]](value)
            if all(parts[i].slots for i in objects):
                return data
        attempts = []
        likely = [i for i, form in enumerate(forms) if _declares(form, value)] or range(len(forms))
        for i in likely:
            with suppress(StandardToolValidationError):
                data = to_data(dumpers[i](value))
                # A dict stands in for an instance only if no member takes it as a dict.
                fits = parts[i].accepts(data)
                is_own = fits and has_dicts and is_mapping and forms[i].cls in (dict, object)
                attempts.append(((fits, is_own, specificity(parts[i], data)), data))
        return max(attempts, key=itemgetter(0))[1] if attempts else dumpers[likely[0]](value)

    return dump


def _declares(form: Form, value: Any) -> bool:
    """False if a container holds an instance in the place of some other class."""
    if form.members:
        return any(_declares(member, value) for member in form.members)
    items = value.values() if isinstance(value, Mapping) else value
    if form._items and isinstance(value, Mapping | list | tuple | set | frozenset | deque):
        return all(any(_declares(each, item) for each in form._items) for item in items)
    return form.cls in type(value).__mro__ or not field_names(type(value))


def _once_per_value(dump: Convert) -> Convert:
    """Remember what is dumped under the outermost union, or each level would double the work."""

    def remembering(value: Any) -> Any:
        if (tried := _tried.get()) is None:
            token = _tried.set({})
            try:
                return dump(value)
            finally:
                _tried.reset(token)
        if (key := (id(dump), id(value))) not in tried:
            tried[key] = value, dump(value)  # Holding the value keeps its id from being reused.
        return tried[key][1]

    return remembering

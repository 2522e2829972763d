"""Has the user's converter dump a value, and leaves other libraries' objects to those libraries."""

import copy
from collections import deque
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Annotated, Any

from cattrs import Converter

from standard_tool import Issue, StandardToolValidationError, as_schema
from standard_tool.bridging import (
    Field,
    Form,
    claimant,
    dump_as_instance,
    dump_or_refuse,
    dump_untyped,
    fields_of,
    may_hide_fields,
)
from standard_tool_bridges.attrs._internals import Hook, is_custom, key_in, strategy_members
from standard_tool_bridges.attrs._load import Convert, Plan
from standard_tool_bridges.attrs._types import fields_in

_JSON_TYPES = (str, int, float, list, dict)


def is_foreign(cls: Any) -> bool:
    """Whether a class belongs to another library."""
    return bool((owner := claimant(cls)) and owner.vendor != "attrs")


class Dumper:
    """`hook_of` returns the converter's hook for a type; `by_field` a class's dumper, or None."""

    def __init__(self, converter: Any, plan: Plan, hook_of: Hook, by_field: Hook) -> None:
        self._converter, self._plan, self._hook_of = converter, plan, hook_of
        self._by_field = lru_cache(maxsize=256)(by_field)
        self._hides_more = cache(self._may_hide)
        self._is_overridden = converter and type(converter).unstructure is not Converter.unstructure
        self._classes: list[type] = []
        self.open_places = 0  # How many wire forms have had to be left open.

    def is_by_field(self) -> bool:
        """Whether the converter would get a part wrong, or miss what some subclass hides."""
        # A subclass may be defined at any time.
        if not self._plan.by_field and any(map(type.__subclasses__, self._classes)):
            return any(self._hides_more(s, cls) for cls in self._classes for s in _subclasses(cls))
        return bool(self._plan.by_field)

    def by_converter(self, tp: Any, record: Form, tag: dict[str, Any], fields: list[Field]) -> Form:
        """Dump an instance as `tp`. `record` takes mappings and corrupt instances, by field."""
        cls, declared = record.cls, record.schema["properties"]
        if self._is_overridden:  # It may mask something, and add, drop or rename any key.
            opened = record.schema | {"required": [], "additionalProperties": True}
            whole = partial(self.untyped, tp=tp)
            return Form(opened, whole if cls is dict else _of_instances(whole, cls, fields), cls)
        if tp is cls and cls is not dict:
            self._classes.append(cls)
        is_typed = isinstance(self._converter, Converter)  # BaseConverter goes by a value's class.

        def dump(value: Any) -> Any:
            is_instance, kind = isinstance(value, cls), type(value)
            if is_instance and cls not in (kind, dict) and self._may_hide(kind, cls):
                return data | tag if isinstance(data := self.untyped(value), dict) else data
            if is_instance and not self.is_by_field():
                # By field, the output check can say what is wrong. A hook's bug is raised again.
                with suppress(AttributeError, KeyError, TypeError, StandardToolValidationError):
                    is_closed = is_typed and not self.open_places
                    return (self._converter.unstructure if is_closed else self.untyped)(value, tp)
            if not (record.convert and isinstance(data := record.convert(value), dict)):
                return value
            known = {key: item for key, item in data.items() if key in declared}
            return known | tag if is_instance else known

        return Form(record.schema, dump, cls)

    def scalar(self, form: Form) -> Form:
        """The converter may have a hook for a subclass, such as a secret kind of string."""

        def dump(value: Any) -> Any:
            kind = type(value)
            is_subclass = kind is not form.cls and isinstance(value, form.cls)
            if is_subclass and is_custom(self._hook_of(kind)):
                return self.untyped(value)
            return form.convert(value) if form.convert else value

        return Form(form.schema, dump, form.cls)

    def _may_hide(self, subclass: Any, cls: Any) -> bool:
        """Whether a subclass has markers, a library or a hook that its base's hook would skip."""
        is_marked = may_hide_fields(subclass) and fields_of(subclass) != fields_of(cls)
        if is_marked or is_foreign(subclass):
            return True
        own, declared = self._hook_of(subclass), self._hook_of(cls)
        overrides = getattr(own, "overrides", {})
        is_same = overrides == getattr(declared, "overrides", {})
        return own is not declared and bool(is_custom(own) or (overrides and not is_same))

    def by_hook(self, hook: Convert, cls: type, fields: list[Field] | None) -> Convert:
        """The hook may mask something, so a value of another class is not spared it."""

        def run(value: Any) -> Any:
            return self._finished(self._without_hidden(value, hook(value)), value)

        return _of_instances(run, int | float if cls is float else cls, fields)

    def untyped(self, value: Any, tp: Any = None) -> Any:
        """Dump a value that may hold anything. cattrs dumps each object by its class."""
        shielded = self._shielded(value)
        if self._is_overridden and type(shielded) is not type(value):
            tp = None  # The override has had the instance, and the hook of `tp` takes no dict.
        return self._finished(self._converter.unstructure(shielded, tp), value)

    def _finished(self, data: Any, source: Any) -> Any:
        """Dump the objects that the converter has left, as it does behind a forward reference."""

        def leftover(obj: Any) -> Any:
            cls: Any = type(obj)
            is_ours = _field_names(cls) and not is_foreign(cls) and self._hook_of(cls)
            # A hook that masks may return an instance again, which must not recurse forever.
            is_result = obj is data and cls is type(source)
            return self.untyped(obj) if is_ours and not is_result else obj

        return dump_untyped(data, leftover)

    def _shielded(self, value: Any) -> Any:
        """`value`, or a copy in which the objects that cattrs would not mask are dumped already.

        It takes another library's dataclass for a plain one, ignores other libraries' markers, and
        finds no hook behind a forward reference.
        """
        cls: Any = type(value)
        if names := _field_names(cls):
            if is_custom(self._hook_of(cls)) and not strategy_members(cls, "output", self._hook_of):
                return self._with_markers(value) if _marked_fields(cls) else value
            if is_foreign(cls):
                return dump_untyped(value)
            if not self._is_overridden and (dump := self._by_field(cls)):
                return self._finished(dump(value), value)
            parts: Any = {name: getattr(value, name, None) for name in names}
        elif isinstance(value, dict | list | tuple | set | frozenset | deque):
            parts = value if isinstance(value, dict) else dict(enumerate(value))
        else:
            return value
        changed = {k: new for k, old in parts.items() if (new := self._shielded(old)) is not old}
        if changed and not names:
            return parts | changed if isinstance(value, dict) else [*(parts | changed).values()]
        value = _evolved(value, changed) if changed else value
        return self._with_markers(value) if _marked_fields(cls) else value

    def _with_markers(self, record: Any) -> Any:
        """The converter's dump of a dataclass, so that its hooks still mask the other fields."""
        cls: Any = type(record)
        data = self._without_hidden(record, self._converter.unstructure(record))
        if not isinstance(data, dict):  # A preset may have left it for its own encoder.
            return dump_untyped(data)
        for name, field in _marked_fields(cls).items():  # A marker may be a serializer that masks.
            kind: Any = type(item := getattr(record, name, None))
            if field.library_markers and kind in _JSON_TYPES and data.get(name) == item:
                data[name] = _by_markers(cls, name, kind)(item)
        renamed = {name: field.options.output_key for name, field in _marked_fields(cls).items()}
        return {renamed.get(key) or key: item for key, item in data.items()}

    def _without_hidden(self, record: Any, data: Any) -> Any:
        """What a hook has made of `record`, less the fields that other libraries' markers hide."""
        cls: Any = type(record)
        marked = {name: field.options for name, field in _marked_fields(cls).items()}
        hidden = [name for name, o in marked.items() if o.hidden or o.skipped]
        hidden += [name for name, o in marked.items() if o.omit and o.omit(getattr(record, name))]
        if hidden and isinstance(data, tuple) and len(data) == len(_field_names(cls)):  # AS_TUPLE.
            return [v for k, v in zip(_field_names(cls), data, strict=True) if k not in hidden]
        if not (hidden and isinstance(data, dict)):
            return data
        hook = self._hook_of(cls)
        keys = {key_in(hook, name) for name in hidden}
        kept = {key: item for key, item in data.items() if key not in keys}
        shown = {key_in(hook, name) for name in _field_names(cls)}
        if is_custom(hook) and not keys <= data.keys() and not kept.keys() <= shown:
            issue = Issue("a converter's hook may have renamed a hidden field; keep its key")
            raise StandardToolValidationError("output", [issue])
        return kept


def _of_instances(dump: Convert, cls: Any, fields: list[Field] | None) -> Convert:
    """Let the user's code, which is written for instances, dump a mapping or a row as well."""

    def dump_any(value: Any) -> Any:
        if isinstance(value, cls):
            return dump(value)
        if value is None:
            return None
        return dump_as_instance(dump, cls, fields, value) if fields else dump_or_refuse(dump, value)

    return dump_any


def _evolved(record: Any, changes: dict[str, Any]) -> Any:
    """Copy a record with some fields changed. No validator runs."""
    if isinstance(record, tuple):
        return record._replace(**changes)  # type: ignore[attr-defined]
    record = copy.copy(record)
    for name, part in changes.items():
        object.__setattr__(record, name, part)
    return record


def _subclasses(cls: type) -> list[type]:
    direct: list[type] = type.__subclasses__(cls)
    return [each for sub in direct for each in (sub, *_subclasses(sub))]


@lru_cache(maxsize=256)
def _marked_fields(cls: type) -> dict[str, Field]:
    stored = (field for field in fields_of(cls) or () if field.stored)
    return {f.name: f for f in stored if f.options.shapes_field or f.library_markers}


@lru_cache(maxsize=256)
def _by_markers(cls: type, name: str, kind: type) -> Convert:
    return as_schema(Annotated[kind, *_marked_fields(cls)[name].library_markers]).dump


@lru_cache(maxsize=256)
def _field_names(cls: type) -> list[str]:
    return [field.name for field in fields_in(cls) or () if field.stored]

"""Dumps a result with pydantic's serializer, without letting it coerce or drop a wrong value."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass
from datetime import date
from functools import lru_cache, partial
from typing import Any

import msgspec
from pydantic import BaseModel
from pydantic.dataclasses import is_pydantic_dataclass
from pydantic_core import PydanticSerializationError, SchemaSerializer, to_jsonable_python

from standard_tool import Issue, SchemaError, StandardToolValidationError
from standard_tool.bridging import dump_untyped
from standard_tool_bridges.pydantic._describe import other_library
from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    MAPS,
    SEQUENCES,
    CoreTree,
    Node,
    affects_dump,
    choices,
    fields,
    is_cycle,
    is_sqlmodel,
    is_user_serializer,
    keeps_extras,
    map_children,
    output_key,
    recompile,
    unvalidated_model,
    walk,
)

_SCALARS = frozenset({str, int, float, bool, type(None)})
_DETACHED = (
    "a commit has emptied this row, and its session is closed; "
    "call session.refresh(row) before it closes, or open it with expire_on_commit=False"
)
_Convert = Callable[[Any], Any]
_TEXT = frozenset({str})


class _Opaque:
    """Hides a value from pydantic. It is put back afterwards, for the core to dump or refuse."""

    def __init__(self, value: Any) -> None:
        self.value = value


# Replaces a map that would lose an entry. The core refuses it, at that map's path.
_SAME_KEYS = _Opaque({1: None, "1": None})


class Dumper:
    def __init__(self, tree: CoreTree) -> None:
        # By default a NaN or an infinity in a field of type Any would become null.
        config = tree.config | {"ser_json_inf_nan": "constants"}
        self._to_python = recompile(SchemaSerializer, _exact(tree.root), config).to_python
        self._build = _Builders(tree).of(tree.root)
        self._is_plain = not any(map(affects_dump, [{"config": tree.config}, *tree.nodes]))

    def dump(self, value: Any) -> Any:
        if self._is_plain and type(value) is dict:
            # No serializer or setting changes this dict, so skip building instances from it.
            try:
                return msgspec.to_builtins(value)
            except (AttributeError, TypeError):  # There is an instance inside.
                pass
        if self._build:
            try:
                if (built := self._build(value)) is not value:
                    return self._serialize(built)
            except (AttributeError, TypeError, PydanticSerializationError):
                # A serializer or computed field cannot work on this mapping, which may be in its
                # wire form already. The output check decides.
                value = _dump_any(value) if isinstance(value, Mapping) else value
        return self._serialize(value)

    def _serialize(self, value: Any) -> Any:
        """Leave in place what pydantic cannot dump. The core dumps it, or names its path."""
        kept: dict[str, Any] = {}

        def placeholder(obj: Any) -> Any:
            if isinstance(obj, Mapping):
                return _dump_any(obj)
            kept[token := f"\0{id(obj)}"] = obj
            return token

        try:
            data = self._to_python(
                value, mode="json", by_alias=True, warnings=False, fallback=placeholder
            )
        except UnicodeDecodeError:
            issue = Issue("bytes are not UTF-8; declare the field as Base64Bytes")
            raise StandardToolValidationError("output", [issue]) from None
        except (TypeError, ValueError) as error:
            if is_cycle(error):
                raise RecursionError from error
            if type(error.__cause__).__name__ == "DetachedInstanceError":
                raise StandardToolValidationError("output", [Issue(_DETACHED)]) from error
            raise
        return _restore(data, kept) if kept else data


def _restore(data: Any, kept: dict[str, Any]) -> Any:
    if isinstance(data, dict):
        return {_restore(key, kept): _restore(item, kept) for key, item in data.items()}
    if isinstance(data, list):
        return [_restore(item, kept) for item in data]
    obj = kept.get(data, data)
    return obj.value if isinstance(obj, _Opaque) else obj


def _dump_any(value: Any) -> Any:
    """Prepare a value of type `Any` for pydantic: each library dumps its own objects."""
    cls: Any = type(value)
    if cls in _SCALARS:
        return value
    if cls is dict or isinstance(value, Mapping):
        items = {k: v if type(v) in _SCALARS else _dump_any(v) for k, v in value.items()}
        return _with_distinct_keys(items)
    if isinstance(value, list | tuple | deque | Iterator):
        return [item if type(item) in _SCALARS else _dump_any(item) for item in value]
    if _is_model(value):
        return _dump_any(_dumper_of(cls)(value))
    if cls.__module__.startswith(("numpy", "pandas")):
        return _Opaque(value)
    if not (is_dataclass(cls) or isinstance(value, set | frozenset)):
        return value
    try:  # Pydantic would list every field of any library's dataclass, and leave a set unsorted.
        return dump_untyped(value, _dump_model_or_bytes)
    except StandardToolValidationError:
        return _Opaque(value)  # The core hits the same error, and knows its path.


def _is_model(value: Any) -> bool:
    return isinstance(value, BaseModel) or is_pydantic_dataclass(type(value))


def _dump_model_or_bytes(value: Any) -> Any:
    cls: Any = type(value)
    if _is_model(value):
        data = _dumper_of(cls)(value)
        return value if isinstance(data, _Opaque) else data
    return value.decode() if isinstance(value, bytes) else value


@lru_cache(maxsize=64)
def _dumper_of(model: Any) -> _Convert:
    """Dump a model that is found under `Any` as if it were declared."""
    from standard_tool_bridges.pydantic import _Undescribed  # The package imports this module.

    try:
        return _Undescribed(model).serialize
    except SchemaError:  # Such as for a marker that hides a field, and that pydantic would ignore.
        return _Opaque


def _exact(original: Node) -> Node:
    """Rewrite a core schema, so that its serializer does not coerce, guess or drop data."""
    node = map_children(original, _exact)
    kind = node["type"]
    untyped = _with_serializer("plain", _dump_any)
    if keeps_extras(node) and kind != "dataclass":
        body = next((n for n in walk(node) if n["type"] in ("model-fields", "typed-dict")), {})
        body.setdefault("extras_schema", untyped)
    if callable(node.get("function")):  # It is a serializer, which may return anything.
        return {"return_schema": untyped} | node if is_user_serializer(node) else node
    if node.get("serialization", {}).get("type") == "any":
        return node | {"serialization": untyped["serialization"]}
    if "serialization" in node:
        return node
    name = {"ref": node.pop("ref")} if "ref" in node else {}
    if kind in ("any", "function-plain", "is-instance") or other_library(node):
        node = untyped
    elif kind in ("float", "int"):  # True in a number's place would be dumped as 1.
        node = {"type": "union", "choices": [node, {"type": "bool"}]}
    elif kind in MAPS:
        node = _guarded_map(node, original.get("keys_schema", {"type": "any"}))
    elif kind in ("date", "datetime", "time", "timedelta"):
        node = _with_serializer(
            "plain", _none_for_nat, return_schema={"type": "nullable", "schema": node}
        )
    elif is_sqlmodel(node):
        refresh = partial(_refreshed, tuple(node["cls"].model_fields))
        node = _with_serializer("plain", refresh, return_schema=_recompiled(node))
    elif kind in ("dataclass", "model"):
        node = _recompiled(node)
    return node | name


def _recompiled(node: Node) -> Node:
    """As a `serialization`, a class's node is compiled again even before pydantic 2.13."""
    return {"type": "any", "serialization": node}


def _with_serializer(kind: str, function: Callable[..., Any], **schemas: Node) -> Node:
    serializer = {"type": f"function-{kind}", "function": function, **schemas}
    return {"type": "any", "serialization": serializer}


def _guarded_map(node: Node, keys: Node) -> Node:
    node["keys_schema"] = keys  # As declared: nothing hides in a key, and True is written "true".
    if any("serialization" in part for part in walk(keys)):
        return _with_serializer("wrap", _dump_every_entry, schema=node)
    return _with_serializer("plain", _with_distinct_keys, return_schema=node)


def _with_distinct_keys(value: Any) -> Any:
    """Return `value`, unless it has keys such as 1 and "1", which pydantic would merge."""
    if not isinstance(value, dict) or _TEXT.issuperset(map(type, value)):
        return value
    if any(cls.__module__.startswith(("numpy", "pandas")) for cls in set(map(type, value))):
        value = {key.item() if hasattr(key, "item") else key: item for key, item in value.items()}
    written = to_jsonable_python(dict.fromkeys(value), fallback=repr)
    return value if len(written) == len(value) else _SAME_KEYS


def _dump_every_entry(value: Any, dump: Callable[[Any], Any]) -> Any:
    data = dump(value)
    return _SAME_KEYS if isinstance(value, dict) and len(data) < len(value) else data


def _none_for_nat(value: Any) -> Any:
    """Pydantic fails on pandas' NaT, a datetime that is unequal to itself."""
    return None if isinstance(value, date) and value != value else value


def _refreshed(names: tuple[str, ...], row: Any) -> Any:
    """A commit empties a row. Reading an attribute loads it again, but pydantic's dump does not."""
    if hasattr(row, "__mapper__"):
        for name in names:
            getattr(row, name, None)
    return row


class _Builders:
    """Makes the functions that build unvalidated instances from the mappings in a result.

    Serializers, exclusions and computed fields apply only to instances. No default is filled in:
    what is wrong or missing stays so, for the output check.
    """

    def __init__(self, tree: CoreTree) -> None:
        self._tree = tree
        self._made: dict[int, _Convert | None] = {}

    def of(self, node: Node) -> _Convert | None:
        node = self._tree.unwrap(node)
        key = id(node)
        if key not in self._made:
            # A recursive type meets this entry before its own function exists.
            self._made[key] = lambda value: (self._made[key] or _unchanged)(value)
            self._made[key] = self._make(node)
        return self._made[key]

    def _make(self, node: Node) -> _Convert | None:
        kind = node["type"]
        if node.get("root_model"):
            return partial(_build_root, node["cls"], self.of(node["schema"]) or _unchanged)
        if kind in CLASSES:
            return _InstanceBuilder(node, self._tree.body(node), self)
        if kind in ("union", "tagged-union"):
            members = [self._tree.unwrap(choice) for choice in choices(node)]
            builds = [build for build in dict.fromkeys(map(self.of, members)) if build]
            return partial(_build_union, builds) if builds else None
        if kind in MAPS and "values_schema" in node:
            build = self.of(node["values_schema"])
            return build and partial(_build_values, build)
        if kind == "tuple" and "variadic_item_index" not in node:
            builds = [self.of(item) or _unchanged for item in node["items_schema"]]
            return partial(_build_positions, builds) if set(builds) - {_unchanged} else None
        if (kind in SEQUENCES or kind == "tuple") and "items_schema" in node:
            build = self.of(node["items_schema"][-1] if kind == "tuple" else node["items_schema"])
            return build and partial(_build_items, build)
        return None


class _InstanceBuilder:
    """Builds one model, dataclass or TypedDict from a mapping with Python or wire names."""

    def __init__(self, node: Node, body: Node, builders: _Builders) -> None:
        self._kind, self._cls = node["type"], node.get("cls", object)
        self._is_open = keeps_extras(node)
        self._fields = fields(body)
        self._builds = {name: builders.of(field["schema"]) for name, field in self._fields.items()}
        self._names = {name: name for name in self._fields}
        self._names |= {output_key(name, field): name for name, field in self._fields.items()}

    def fits(self, value: Any) -> bool:
        """Whether `value` has this class's keys and tag, rather than another member's."""
        if not isinstance(value, Mapping):
            return False
        given = {self._names[key]: item for key, item in value.items() if key in self._names}
        for name, field in self._fields.items():
            node = field["schema"]
            if name not in given:
                if node["type"] != "default" and field.get("required", True):
                    return False
            elif given[name] not in node.get("schema", node).get("expected", [given[name]]):
                return False
        return self._is_open or len(given) == len(value)

    def __call__(self, value: Any) -> Any:
        if type(value) is self._cls or not isinstance(value, Mapping):
            return value
        attributes, extra = {}, {}
        for key, item in value.items():
            if (name := self._names.get(key)) is None:
                extra[key] = item
            else:
                attributes[name] = build(item) if (build := self._builds[name]) else item
        if self._kind == "typed-dict":
            return extra | attributes
        if self._kind == "model":
            return unvalidated_model(self._cls, attributes, extra if self._is_open else None)
        if len(attributes) < len(self._fields):
            return _dump_any(value)  # A dataclass cannot be dumped with a field absent.
        instance = object.__new__(self._cls)
        for name, item in attributes.items():
            object.__setattr__(instance, name, item)
        return instance


def _unchanged(value: Any) -> Any:
    return value


def _build_root(cls: type, build: _Convert, value: Any) -> Any:
    return value if isinstance(value, cls) else unvalidated_model(cls, {"root": build(value)}, None)


def _build_union(builds: list[_Convert], value: Any) -> Any:
    fitting = [
        build for build in builds if not isinstance(build, _InstanceBuilder) or build.fits(value)
    ]
    if len(fitting) == 1:
        built = fitting[0](value)
        # A union matches no model that lacks a field, and pydantic would then coerce its values.
        return _dump_any(built) if built is not value and _is_model(built) else built
    return _dump_any(value) if fitting and isinstance(value, Mapping) else value


def _build_values(build: _Convert, value: Any) -> Any:
    return (
        {key: build(item) for key, item in value.items()} if isinstance(value, Mapping) else value
    )


def _build_items(build: _Convert, value: Any) -> Any:
    return type(value)(map(build, value)) if type(value) in (list, tuple) else value


def _build_positions(builds: list[_Convert], value: Any) -> Any:
    if type(value) not in (list, tuple) or len(value) != len(builds):
        return value
    return tuple(build(item) for build, item in zip(builds, value, strict=True))

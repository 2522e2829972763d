"""Dumps a result with pydantic's serializer, without letting it coerce or drop a wrong value."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property, lru_cache, partial
from operator import is_
from typing import Any
from uuid import UUID

import msgspec
from pydantic import BaseModel, SecretStr
from pydantic.dataclasses import is_pydantic_dataclass
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import SchemaSerializer, SchemaValidator, to_jsonable_python

from standard_tool import Issue, SchemaError, StandardToolValidationError
from standard_tool.bridging import as_list, as_mapping, dump_or_refuse, dump_untyped, fields_of
from standard_tool_bridges.pydantic._describe import other_library
from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    MAPS,
    SEQUENCES,
    CoreTree,
    Node,
    affects_dump,
    choices,
    dump_overrides,
    fields,
    input_paths,
    is_cycle,
    is_secret_type,
    is_sqlmodel,
    is_user_serializer,
    is_write_only,
    keeps_extras,
    map_children,
    output_key,
    recompile,
    unvalidated_model,
    walk,
)
from standard_tool_bridges.pydantic._overrides import (
    any_hides,
    as_its_class_dumps,
    dumps_field_its_own_way,
)

_SCALARS = frozenset({str, int, float, bool, type(None)})
_LEAVES = (date, datetime, time, timedelta, Decimal, UUID)
_SENT_AS_TEXT = ("date", "datetime", "time", "timedelta", "decimal", "uuid", "enum")
_CONTAINERS: dict[str, Any] = {"tuple": tuple, "deque": deque, "generator": iter}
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
        self._tree = tree
        self._build = _Builders(tree).of(tree.root)
        self._classes = list({n["cls"] for n in tree.nodes if n["type"] in ("dataclass", "model")})
        self._has_overrides = any(map(dump_overrides, self._classes))
        self._is_plain = not any(map(affects_dump, [{"config": tree.config}, *tree.nodes]))
        self._serializers: dict[bool, Any] = {}

    def dump(self, value: Any) -> Any:
        if self._is_plain and type(value) is dict and not self._has_overrides:
            # No serializer or setting changes this dict, so skip building instances from it.
            try:
                data = msgspec.to_builtins(value)
                # Unless there is an object inside, which msgspec has written whole.
                if data == value or msgspec.to_builtins(value, builtin_types=_LEAVES) == value:
                    return data
            except (AttributeError, TypeError):
                pass
        if self._build and (built := self._build(value)) is not value:
            try:
                return _dump_built(self._serialize, built)
            except StandardToolValidationError:
                # It may be the class's own dump. It is, if reading and dumping it changes nothing.
                data = _dump_built(self._serialize, self._build_from_text(value))
                if data != to_jsonable_python(value, fallback=id):
                    raise
                return data
        return self._serialize(value)

    @cached_property
    def _build_from_text(self) -> _Convert:
        return _Builders(self._tree, reads_text=True).of(self._tree.root) or _unchanged

    def _serializer(self) -> Any:
        """Asking each instance for its class costs a Python call, so only do it if it matters."""
        asks = self._has_overrides
        for cls in self._classes:  # A subclass may be defined at any time.
            if not asks and (subclasses := type.__subclasses__(cls)):
                asks = any_hides(cls, subclasses)
        if asks not in self._serializers:
            # By default a NaN or an infinity in a field of type Any would become null.
            config = self._tree.config | {"ser_json_inf_nan": "constants"}
            root = _exact(self._tree.root, asks)
            self._serializers[asks] = recompile(SchemaSerializer, root, config).to_python
        return self._serializers[asks]

    def _serialize(self, value: Any) -> Any:
        """Leave in place what pydantic cannot dump. The core dumps it, or names its path."""
        kept: dict[str, Any] = {}

        def placeholder(obj: Any) -> Any:
            if isinstance(obj, Mapping):
                return _dump_any(obj)
            kept[token := f"\0{id(obj)}"] = obj
            return token

        try:
            data = self._serializer()(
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


def _dump_built(dump: _Convert, built: Any) -> Any:
    """Dump what was built from a mapping, whose values a serializer may not be able to take."""
    try:
        return dump_or_refuse(dump, built)
    except StandardToolValidationError as error:
        issues = [Issue(i.message, i.path or _failing_field(built)) for i in error.issues]
        raise StandardToolValidationError("output", issues) from error.__cause__


def _failing_field(value: Any) -> tuple[str, ...]:
    """Pydantic does not say where a serializer failed, so dump one field at a time."""
    fields = type(value).model_fields if isinstance(value, BaseModel) else {}
    for name, field in fields.items():
        try:
            BaseModel.model_dump(value, mode="json", include={name}, warnings=False)
        except (TypeError, ValueError):
            return (field.serialization_alias or name, *_failing_field(vars(value).get(name)))
    return ()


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
    is_record = is_dataclass(cls) or (isinstance(value, tuple) and _has_markers(cls))
    if isinstance(value, list | tuple | deque | Iterator) and not is_record:
        return [item if type(item) in _SCALARS else _dump_any(item) for item in value]
    if _is_model(value):
        return _dump_any(_dumper_of(cls)(value))
    if cls.__module__.startswith(("numpy", "pandas")):
        return _Opaque(value)
    if not (is_record or isinstance(value, set | frozenset)):
        return value
    try:  # Pydantic would list every field of any library's dataclass, and leave a set unsorted.
        return dump_untyped(value, _dump_model_or_bytes)
    except StandardToolValidationError:
        return _Opaque(value)  # The core hits the same error, and knows its path.


@lru_cache(maxsize=256)
def _has_markers(cls: type) -> bool:
    return any(field.library_markers for field in fields_of(cls) or ())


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


def _exact(original: Node, asks_class: bool) -> Node:
    """Rewrite a core schema, so that its serializer does not coerce, guess or drop data."""
    node = _exact_node(map_children(original, partial(_exact, asks_class=asks_class)), original)
    if not (asks_class and original["type"] in ("dataclass", "model")):
        return node
    name = {"ref": node.pop("ref")} if "ref" in node else {}
    dump = partial(as_its_class_dumps, original["cls"], _dump_any)
    return _with_serializer("wrap", dump, schema=node) | name


def _exact_node(node: Node, original: Node) -> Node:
    kind = node["type"]
    if is_write_only(node):
        return node | {"serialization_exclude": True}
    untyped = _with_serializer("plain", _dump_any)
    for name, info in getattr(node.get("cls"), "__pydantic_fields__", {}).items():
        if kind == "model" and SkipJsonSchema in map(type, info.metadata):
            own: Node = next((n["fields"] for n in walk(node) if n["type"] == "model-fields"), {})
            own.get(name, {})["serialization_exclude"] = True  # Under `Any`, no schema drops it.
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
    if not isinstance(value, dict):
        return _dump_any(value)
    if _TEXT.issuperset(map(type, value)):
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

    def __init__(self, tree: CoreTree, *, reads_text: bool = False) -> None:
        self._tree = tree
        self._reads_text = reads_text
        self.reachable = tree.reachable
        self._made: dict[int, _Convert | None] = {}

    def of(self, node: Node) -> _Convert | None:
        if any(map(is_secret_type, self._tree.layers(node))):
            return _as_secret
        node = self._tree.unwrap(node)
        key = id(node)
        if key not in self._made:
            # A recursive type meets this entry before its own function exists.
            self._made[key] = lambda value: (self._made[key] or _unchanged)(value)
            self._made[key] = self._make(node)
        return self._made[key]

    def _make(self, node: Node) -> _Convert | None:
        kind = node["type"]
        if self._reads_text and kind in _SENT_AS_TEXT:
            return partial(_parsed, SchemaValidator(node))
        if node.get("root_model"):
            return partial(_build_root, node["cls"], self.of(node["schema"]) or _unchanged)
        if kind in CLASSES:
            return _InstanceBuilder(node, self._tree.body(node), self)
        if kind in ("union", "tagged-union"):
            members = [self._tree.unwrap(choice) for choice in choices(node)]
            builds = [build for build in dict.fromkeys(map(self.of, members)) if build]
            has_masks = any(map(_has_own_dump, self._tree.reachable(members)))
            has_map = any(member["type"] in (*MAPS, "any") for member in members)
            return partial(_build_union, builds, has_masks, has_map) if builds else None
        if kind in MAPS and "values_schema" in node:
            build = self.of(node["values_schema"])
            return build and partial(_build_values, build)
        if kind in ("named-tuple", "arguments"):
            parts = node.get("fields") or node.get("arguments_schema", ())
            builds = [self.of(part["schema"]) or _unchanged for part in parts]
            return partial(_build_positions, builds) if set(builds) - {_unchanged} else None
        if kind == "tuple" and "variadic_item_index" not in node:
            builds = [self.of(item) or _unchanged for item in node["items_schema"]]
            return partial(_build_positions, builds) if set(builds) - {_unchanged} else None
        if (kind in SEQUENCES or kind == "tuple") and "items_schema" in node:
            build = self.of(node["items_schema"][-1] if kind == "tuple" else node["items_schema"])
            return build and partial(_build_items, build, _CONTAINERS.get(kind, list))
        return None


class _InstanceBuilder:
    """Builds one model, dataclass or TypedDict from a mapping with Python or wire names."""

    def __init__(self, node: Node, body: Node, builders: _Builders) -> None:
        self._kind, self._cls = node["type"], node.get("cls", object)
        self._is_open = keeps_extras(node)
        self._fields = fields(body)
        self._builds = {name: builders.of(field["schema"]) for name, field in self._fields.items()}
        self._hidden = {
            n for n, field in self._fields.items() if field.get("serialization_exclude")
        }
        self._has_masks = any(map(_has_own_dump, builders.reachable([node])))
        # An open class would send a hidden field's value as an extra, under a name for its input.
        self._names = {
            str(path[0]): name
            for name in self._hidden
            for path in input_paths(name, self._fields[name], {})
        }
        self._names |= {name: name for name in self._fields}
        self._names |= {output_key(name, field): name for name, field in self._fields.items()}
        self._private = getattr(self._cls, "__private_attributes__", ())

    def strays(self, value: Mapping[Any, Any]) -> int | None:
        """How many keys this class has no place for. None if it lacks its keys or its tag."""
        given = {self._names[key]: item for key, item in value.items() if key in self._names}
        for name, field in self._fields.items():
            node = field["schema"]
            if name not in given:
                is_required = node["type"] != "default" and field.get("required", True)
                if is_required and name not in self._hidden:
                    return None
            elif given[name] not in node.get("schema", node).get("expected", [given[name]]):
                return None
        return 0 if self._is_open else len(value) - len(given)

    def holds(self, value: Any) -> bool:
        return self._kind != "typed-dict" and isinstance(value, self._cls)

    def dump(self, value: Any) -> Any:
        """Dump a mapping as this class. A TypedDict is left for its union to match."""
        built = self(value)
        return _dump_built(_dump_any, built) if _is_model(built) else built

    def read(self, value: Any) -> Any:
        """A row or another class's object as a mapping. An instance stays as it is."""
        if self.holds(value):
            return value
        if not isinstance(value, BaseModel):
            return as_mapping(value, self._fields)
        # Its own dump decides on its fields. A relationship or a property is none of those.
        own, dumped = type(value).model_fields, _dump_any(value)
        if not isinstance(dumped, dict):
            return dumped
        plain = [name for name in self._fields if not dumps_field_its_own_way(type(value), name)]
        keys = {name: field.serialization_alias or name for name, field in own.items()}
        shown = {name: dumped[key] for name, key in keys.items() if key in dumped}
        found = shown | {name: getattr(value, name) for name in plain if hasattr(value, name)}
        return {name: item for name, item in found.items() if name in self._fields}

    def __call__(self, value: Any) -> Any:
        if type(value) is self._cls or not isinstance(value := self.read(value), Mapping):
            return value
        attributes, extra = {}, {}
        for key, item in value.items():
            if (name := self._names.get(key)) is not None:
                attributes[name] = build(item) if (build := self._builds[name]) else item
            elif self._is_open and key not in self._private:
                extra[key] = item
        if self._kind == "typed-dict":
            return extra | attributes
        if self._kind == "model":
            return unvalidated_model(self._cls, attributes, extra if self._is_open else None)
        # A dataclass cannot be dumped with a field absent.
        for name in self._fields.keys() - attributes.keys():
            node = self._fields[name]["schema"]
            if not self._has_masks:
                return _dump_any(attributes)
            if node["type"] != "default" and name not in self._hidden:
                return {}  # The check names the keys that are missing.
            attributes[name] = node.get("default_factory", partial(node.get, "default"))()
        instance = object.__new__(self._cls)
        for name, item in attributes.items():
            object.__setattr__(instance, name, item)
        return instance


def _has_own_dump(node: Node) -> bool:
    """Whether a node may mask or withhold something."""
    keys = ("serialization", "serialization_exclude", "serialization_exclude_if")
    return any(map(node.get, keys)) or bool(dump_overrides(node.get("cls")))


def _unchanged(value: Any) -> Any:
    return value


def _as_secret(value: Any) -> Any:
    """Pydantic's serializers for secrets leave the masking to the value."""
    return value if value is None or hasattr(value, "get_secret_value") else SecretStr(value)


def _parsed(validator: SchemaValidator, value: Any) -> Any:
    with suppress(ValueError):
        return validator.validate_python(value, strict=False) if type(value) is str else value
    return value


def _build_root(cls: type, build: _Convert, value: Any) -> Any:
    return value if isinstance(value, cls) else unvalidated_model(cls, {"root": build(value)}, None)


def _build_union(builds: list[_Convert], has_masks: bool, has_map: bool, value: Any) -> Any:
    """Build the member that a mapping or a row fits best. Pydantic would skip its serializers."""
    classes = [build for build in builds if isinstance(build, _InstanceBuilder)]
    if type(value) in _SCALARS or any(each.holds(value) for each in classes):
        return value
    strays = {
        each: count
        for each in classes
        if isinstance(given := each.read(value), Mapping)
        and (count := each.strays(given)) is not None
    }
    fewest = 0 if has_map else min(strays.values(), default=0)
    fitting = [each for each, count in strays.items() if count == fewest]
    if not fitting:
        for build in builds:
            value = value if build in classes else build(value)
        return value
    if fitting[1:] and not has_masks and isinstance(value, Mapping):
        return _dump_any(value)  # The check chooses by the types of its values.
    # A union matches no model that lacks a field, and pydantic would then coerce its values.
    first, *others = (each.dump(value) for each in fitting)
    if any(other != first for other in others):
        issue = Issue("several members of a union fit, and dump it differently; return an instance")
        raise StandardToolValidationError("output", [issue])
    return first


def _build_values(build: _Convert, value: Any) -> Any:
    return (
        {key: build(item) for key, item in value.items()} if isinstance(value, Mapping) else value
    )


def _build_items(build: _Convert, container: Any, value: Any) -> Any:
    """Pydantic would dump the items of another container by their own classes."""
    if not isinstance(items := value if type(value) is list else as_list(value), list | tuple):
        return value
    built = list(map(build, items))
    is_same = type(value) is container and all(map(is_, built, items))
    return value if is_same else container(built)


def _build_positions(builds: list[_Convert], value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != len(builds):
        return value
    make = getattr(value, "_make", tuple)
    return make(build(item) for build, item in zip(builds, value, strict=True))

"""Dumps a result with pydantic's serializer, without letting it coerce or drop a wrong value."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import copy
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
from pydantic_core import SchemaSerializer, SchemaValidator, to_jsonable_python

from standard_tool import Issue, SchemaError, StandardToolValidationError
from standard_tool.bridging import (
    as_list,
    as_mapping,
    dump_or_refuse,
    dump_untyped,
    may_hide_fields,
)
from standard_tool_bridges.pydantic._describe import other_library
from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    MAPS,
    SEQUENCES,
    CoreTree,
    Node,
    affects_dump,
    fields,
    input_paths,
    is_cycle,
    is_sqlmodel,
    is_undescribed,
    is_user_serializer,
    items,
    keeps_extras,
    may_mask,
    merge_containers,
    output_key,
    recompile,
    rewrite,
    secret_mask,
    unvalidated_model,
    walk,
)
from standard_tool_bridges.pydantic._overrides import (
    as_its_class_dumps,
    has_own_dumps,
    output_keys,
    shown_fields,
    with_subclasses,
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
        self._is_plain = not any(map(affects_dump, [{"config": tree.config}, *tree.nodes]))
        self._compiled = self._compile()

    def dump(self, value: Any) -> Any:
        if self._is_plain and type(value) is dict:
            # No serializer or setting changes this dict, so skip building instances from it.
            with suppress(AttributeError, TypeError):
                data = msgspec.to_builtins(value)
                # Unless there is an object inside, which msgspec has written whole.
                if data == value or msgspec.to_builtins(value, builtin_types=_LEAVES) == value:
                    return data
        if (built := self._build(value)) is value:
            return self._serialize(value)
        try:
            return _dump_built(self._serialize, built)
        except StandardToolValidationError:
            # It may be the class's own dump. It is, if reading and dumping it changes nothing.
            data = _dump_built(self._serialize, self._build_from_text(value))
            if data != to_jsonable_python(value, fallback=id):
                raise
            return data

    @cached_property
    def _build_from_text(self) -> _Convert:
        return _Builders(self._tree, reads_text=True).of(self._tree.root)

    def _compile(self) -> tuple[list[type], list[list[type]], Any]:
        """The classes that it may meet, the subclasses of each, and a serializer for them."""
        family = with_subclasses(self._classes)
        children: list[list[type]] = list(map(type.__subclasses__, family))
        # Asking each instance for its class costs a Python call, so only do it if it matters.
        asks_class = any(map(has_own_dumps, self._classes))
        root = rewrite(self._tree.root, _exact_by_class if asks_class else _exact)
        # By default a NaN or an infinity in a field of type Any would become null.
        config = self._tree.config | {"ser_json_inf_nan": "constants"}
        return family, children, recompile(SchemaSerializer, root, config).to_python

    def _serialize(self, value: Any) -> Any:
        """Leave in place what pydantic cannot dump. The core dumps it, or names its path."""
        kept: dict[str, Any] = {}

        def placeholder(obj: Any) -> Any:
            if isinstance(obj, Mapping):
                return _dump_any(obj)
            kept[token := f"\0{id(obj)}"] = obj
            return token

        family, children, to_python = self._compiled
        if list(map(type.__subclasses__, family)) != children:  # One may be defined at any time.
            _, _, to_python = self._compiled = self._compile()
        try:
            data = to_python(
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
    for name, key in output_keys(type(value)).items() if isinstance(value, BaseModel) else ():
        try:
            BaseModel.model_dump(value, mode="json", include={name}, warnings=False)
        except (TypeError, ValueError):
            return (key, *_failing_field(vars(value).get(name)))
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
        entries = {k: v if type(v) in _SCALARS else _dump_any(v) for k, v in value.items()}
        return _with_distinct_keys(entries)
    is_record = is_dataclass(cls) or (isinstance(value, tuple) and may_hide_fields(cls))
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


def _exact_by_class(node: Node, original: Node) -> Node:
    """As `_exact`, and each instance also withholds what its own class does."""
    node = _exact(node, original)
    if original["type"] not in ("dataclass", "model"):
        return node
    dump = partial(as_its_class_dumps, original["cls"], _dump_any)
    return _with_serializer("wrap", dump, schema=node)


def _exact(node: Node, original: Node) -> Node:
    """Rewrite a node, so that its serializer does not coerce, guess or drop data."""
    kind = node["type"]
    if kind.endswith("-field") and is_undescribed(original, output=True):
        return node | {"serialization_exclude": True}  # Under `Any`, no check would drop it.
    untyped = _with_serializer("plain", _dump_any)
    if kind in ("model", "typed-dict") and keeps_extras(node):
        inside = (part for part in walk(node.get("schema", node)) if part["type"] == "model-fields")
        body = next(inside, {}) if kind == "model" else node
        body.setdefault("extras_schema", untyped)
    if callable(node.get("function")):  # It is a serializer, which may return anything.
        return {"return_schema": untyped} | node if is_user_serializer(node) else node
    if "serialization" in node:
        is_as_any = node["serialization"].get("type") == "any"
        return node | {"serialization": untyped["serialization"]} if is_as_any else node
    if kind in ("any", "function-plain", "is-instance") or other_library(node):
        return untyped
    if kind in ("float", "int"):  # True in a number's place would be dumped as 1.
        return {"type": "union", "choices": [node, {"type": "bool"}]}
    if kind in MAPS:
        return _guarded_map(node, original.get("keys_schema", {"type": "any"}))
    if kind in ("date", "datetime", "time", "timedelta"):
        nullable = {"type": "nullable", "schema": node}
        return _with_serializer("plain", _none_for_nat, return_schema=nullable)
    if is_sqlmodel(node):
        refresh = partial(_refreshed, tuple(node["cls"].model_fields))
        return _with_serializer("plain", refresh, return_schema=_recompiled(node))
    return _recompiled(node) if kind in ("dataclass", "model") else node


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
        self._made: dict[int, _Convert] = {}
        self._containers: dict[frozenset[int], Node] = {}  # Made once, since they may recurse.

    def of(self, node: Node) -> _Convert:
        if any(map(secret_mask, self._tree.layers(node))):
            return _as_secret
        node = self._tree.unwrap(node)
        key = id(node)
        if key not in self._made:
            # A recursive alias meets this entry before its own function exists.
            self._made[key] = lambda value: self._made[key](value)
            self._made[key] = self._make(node)
        return self._made[key]

    def _make(self, node: Node) -> _Convert:
        kind = node["type"]
        if self._reads_text and kind in _SENT_AS_TEXT:
            return partial(_parsed, SchemaValidator(node))
        if node.get("root_model"):
            return partial(_build_root, node["cls"], self.of(node["schema"]))
        if kind in CLASSES:
            # A union among its fields must find the builder itself, to compare it with others.
            builder = self._made[id(node)] = _InstanceBuilder(node, self._tree)
            builder.builds = {name: self.of(f["schema"]) for name, f in builder.fields.items()}
            return builder
        if "choices" in node:
            parts = self._members(node)
        else:
            parts = [node["values_schema"]] if "values_schema" in node else items(node)
        builds = list(map(self.of, parts))
        if all(build is _unchanged for build in builds):
            return _unchanged
        if "choices" in node:
            has_masks = any(map(may_mask, self._tree.reachable(parts)))
            has_map = any(part["type"] in (*MAPS, "any") for part in parts)
            return partial(_build_union, list(dict.fromkeys(builds)), has_masks, has_map)
        if kind in MAPS:
            return partial(_build_values, builds[0])
        if kind in SEQUENCES or "variadic_item_index" in node:
            return partial(_build_items, builds[-1], _CONTAINERS.get(kind, list))
        return partial(_build_positions, builds)

    def _members(self, union: Node) -> list[Node]:
        """`list[A] | list[B]` is built as `list[A | B]`, or each B would be made into an A."""
        groups: dict[Any, list[Node]] = {}
        for member in self._tree.members(union):
            is_container = "items_schema" in member or "values_schema" in member
            shape = (member["type"] == "tuple", "variadic_item_index" in member, len(items(member)))
            groups.setdefault(shape if is_container else id(member), []).append(member)
        return [self._merged(group) if group[1:] else group[0] for group in groups.values()]

    def _merged(self, alike: list[Node]) -> Node:
        return self._containers.setdefault(frozenset(map(id, alike)), merge_containers(alike))


class _InstanceBuilder:
    """Builds one model, dataclass or TypedDict from a mapping with Python or wire names."""

    builds: dict[str, _Convert]

    def __init__(self, node: Node, tree: CoreTree) -> None:
        self.fields = fields(tree.body(node))
        self._kind, self._cls = node["type"], node.get("cls", object)
        self._is_open = keeps_extras(node)
        self._hidden = {name for name, f in self.fields.items() if f.get("serialization_exclude")}
        self._has_masks = any(map(may_mask, tree.reachable([node])))
        # An open class would send a hidden field's value as an extra, under a name for its input.
        self._names = {
            str(path[0]): name
            for name in self._hidden
            for path in input_paths(name, self.fields[name], {})
        }
        self._names |= {name: name for name in self.fields}
        self._names |= {output_key(name, field): name for name, field in self.fields.items()}
        self._private = getattr(self._cls, "__private_attributes__", ())
        self._holding_masks = [
            name
            for name, field in self.fields.items()
            if self._has_masks and self._kind != "typed-dict" and _holds_mask(tree, field)
        ]

    def strays(self, value: Mapping[Any, Any]) -> int | None:
        """How many keys this class has no place for. None if it lacks its keys or its tag."""
        given = {self._names[key]: item for key, item in value.items() if key in self._names}
        for name, field in self.fields.items():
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
            return as_mapping(value, self.fields)
        dumped = _dump_any(value)
        return shown_fields(value, dumped, self.fields) if isinstance(dumped, dict) else dumped

    def _with_built_parts(self, instance: Any) -> Any:
        """`model_construct` or an assignment may have left a mapping in the place of a model."""
        result = instance
        for name in self._holding_masks:
            held = getattr(instance, name, None)
            if held is not None and (built := self.builds[name](held)) is not held:
                result = copy(instance) if result is instance else result
                object.__setattr__(result, name, built)
        return result

    def __call__(self, value: Any) -> Any:
        if type(value) is self._cls:
            return self._with_built_parts(value) if self._holding_masks else value
        if not isinstance(value := self.read(value), Mapping):
            return value
        attributes, extra = {}, {}
        for key, item in value.items():
            if (name := self._names.get(key)) is not None:
                build = self.builds[name]
                attributes[name] = item if build is _unchanged else build(item)
            elif self._is_open and key not in self._private:
                extra[key] = item
        if self._kind == "typed-dict":
            return extra | attributes
        if self._kind == "model":
            return unvalidated_model(self._cls, attributes, extra if self._is_open else None)
        # A dataclass cannot be dumped with a field absent.
        for name in self.fields.keys() - attributes.keys():
            node = self.fields[name]["schema"]
            if not self._has_masks:
                return _dump_any(attributes)
            if node["type"] != "default" and name not in self._hidden:
                return {}  # The check names the keys that are missing.
            attributes[name] = node.get("default_factory", partial(node.get, "default"))()
        instance = object.__new__(self._cls)
        for name, item in attributes.items():
            object.__setattr__(instance, name, item)
        return instance


def _holds_mask(tree: CoreTree, field: Node) -> bool:
    """Whether a field holds a model that masks something, or a list of such models."""
    if (node := tree.unwrap(field["schema"]))["type"] == "list" and items(node):
        node = tree.unwrap(items(node)[0])
    return node["type"] in ("dataclass", "model") and any(map(may_mask, tree.reachable([node])))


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
    if not isinstance(value, Mapping):
        return value
    return {key: build(item) for key, item in value.items()}


def _build_items(build: _Convert, container: Any, value: Any) -> Any:
    """Pydantic would dump the items of another container by their own classes."""
    if not isinstance(given := value if type(value) is list else as_list(value), list | tuple):
        return value
    built = list(map(build, given))
    is_same = type(value) is container and all(map(is_, built, given))
    return value if is_same else container(built)


def _build_positions(builds: list[_Convert], value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != len(builds):
        return value
    make = getattr(value, "_make", tuple)
    return make(build(item) for build, item in zip(builds, value, strict=True))

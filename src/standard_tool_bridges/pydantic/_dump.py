"""Dumps a result with pydantic's serializer, without letting it coerce or drop a wrong value."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass
from datetime import date
from functools import lru_cache, partial
from typing import Any

import msgspec
from pydantic import BaseModel, TypeAdapter
from pydantic.dataclasses import is_pydantic_dataclass
from pydantic_core import PydanticSerializationError, SchemaSerializer, to_jsonable_python

from standard_tool import Issue, StandardToolValidationError
from standard_tool.bridging import dump_untyped
from standard_tool_bridges.pydantic._describe import other_owner
from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    MAPS,
    SEQUENCES,
    CoreTree,
    Node,
    bare_model,
    choices,
    compile_anew,
    fields,
    is_authors,
    is_cycle,
    is_sqlmodel,
    keeps_extras,
    map_children,
    output_key,
    shapes_the_dump,
    walk,
)

_SCALARS = frozenset({str, int, float, bool, type(None)})
_DETACHED = (
    "a commit has emptied this row, and its session is closed; "
    "call session.refresh(row) before it closes, or open it with expire_on_commit=False"
)


class Dumper:
    def __init__(self, tree: CoreTree) -> None:
        # By default a NaN or an infinity in a field of type Any would become null.
        config = tree.config | {"ser_json_inf_nan": "constants"}
        self._to_python = compile_anew(SchemaSerializer, _exact(tree.root), config).to_python
        self._lift = _Lifters(tree).of(tree.root)
        self._is_plain = not any(map(shapes_the_dump, [{"config": tree.config}, *tree.nodes]))

    def dump(self, value: Any) -> Any:
        if self._is_plain and type(value) is dict:
            # No serializer or setting changes this dict, and lifting it is ten times slower.
            try:
                return msgspec.to_builtins(value)
            except (AttributeError, TypeError):  # There is an instance inside.
                pass
        if self._lift:
            try:
                if (lifted := self._lift(value)) is not value:
                    return self._serialize(lifted)
            except (AttributeError, TypeError, PydanticSerializationError):
                # A serializer or computed field cannot work on this mapping, which may be in its
                # wire form already. The output check decides.
                value = _dump_any(value) if isinstance(value, Mapping) else value
        return self._serialize(value)

    def _serialize(self, value: Any) -> Any:
        """Leave in place what pydantic cannot dump. The core dumps it, or names its path."""
        kept: dict[str, Any] = {}

        def stand_in(obj: Any) -> Any:
            if isinstance(obj, Mapping):
                return _dump_any(obj)
            kept[token := f"\0{id(obj)}"] = obj
            return token

        try:
            data = self._to_python(
                value, mode="json", by_alias=True, warnings=False, fallback=stand_in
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
    return obj.value if isinstance(obj, Shielded) else obj


def _dump_any(value: Any) -> Any:
    """Have each library dump its own objects in a value of type `Any`. Pydantic does the rest."""
    cls: Any = type(value)
    if cls in _SCALARS:
        return value
    if cls is dict or isinstance(value, Mapping):
        items = {k: v if type(v) in _SCALARS else _dump_any(v) for k, v in value.items()}
        return with_distinct_keys(items)
    if isinstance(value, list | tuple | deque | Iterator):
        return [item if type(item) in _SCALARS else _dump_any(item) for item in value]
    if _is_model(value):
        return _dump_any(_dumper_of(cls).dump(value))
    if cls.__module__.startswith(("numpy", "pandas")):
        return Shielded(value)
    if not (is_dataclass(cls) or isinstance(value, set | frozenset)):
        return value
    try:  # Pydantic would list every field of any library's dataclass, and leave a set unsorted.
        return dump_untyped(value, _in_pydantics_form)
    except StandardToolValidationError:
        return Shielded(value)  # The core meets the same fault, and knows its path.


def _is_model(value: Any) -> bool:
    return isinstance(value, BaseModel) or is_pydantic_dataclass(type(value))


def _in_pydantics_form(value: Any) -> Any:
    cls: Any = type(value)
    if _is_model(value):
        return _dumper_of(cls).dump(value)
    return value.decode() if isinstance(value, bytes) else value


@lru_cache(maxsize=64)
def _dumper_of(model: type) -> Dumper:
    """Not a whole bridge, which would refuse a model that pydantic can dump but not describe."""
    return Dumper(CoreTree(TypeAdapter(model)))


_TEXT = frozenset({str})


class Shielded:
    """Hides a value from pydantic. It is put back afterwards, for the core to dump or refuse."""

    def __init__(self, value: Any) -> None:
        self.value = value


# Stands in for a map that would lose an entry. The core refuses it, at that map's path.
_SAME_KEYS = Shielded({1: None, "1": None})


def _exact(original: Node) -> Node:
    """Rewrite a core schema, so that its serializer does not coerce, guess or drop data."""
    node = map_children(original, _exact)
    kind = node["type"]
    untyped = _through("plain", _dump_any)
    if keeps_extras(node) and kind != "dataclass":
        body = next((n for n in walk(node) if n["type"] in ("model-fields", "typed-dict")), {})
        body.setdefault("extras_schema", untyped)
    if callable(node.get("function")):  # It is a serializer, which may return anything.
        return {"return_schema": untyped} | node if is_authors(node) else node
    if node.get("serialization", {}).get("type") == "any":
        return node | {"serialization": untyped["serialization"]}
    if "serialization" in node:
        return node
    name = {"ref": node.pop("ref")} if "ref" in node else {}
    if kind in ("any", "function-plain", "is-instance") or other_owner(node):
        node = untyped
    elif kind in ("float", "int"):  # True in a number's place would be dumped as 1.
        node = {"type": "union", "choices": [node, {"type": "bool"}]}
    elif kind in MAPS:
        node = _guarded_map(node, original.get("keys_schema", {"type": "any"}))
    elif kind in ("date", "datetime", "time", "timedelta"):
        node = _through("plain", _none_for_nat, return_schema={"type": "nullable", "schema": node})
    elif is_sqlmodel(node):
        refresh = partial(_refreshed, tuple(node["cls"].model_fields))
        node = _through("plain", refresh, return_schema=_anew(node))
    elif kind in ("dataclass", "model"):
        node = _anew(node)
    return node | name


def _anew(node: Node) -> Node:
    """In this position, even the versions that `compile_anew` cannot tell read a class's node."""
    return {"type": "any", "serialization": node}


def _through(kind: str, function: Callable[..., Any], **schemas: Node) -> Node:
    serializer = {"type": f"function-{kind}", "function": function, **schemas}
    return {"type": "any", "serialization": serializer}


def _guarded_map(node: Node, keys: Node) -> Node:
    node["keys_schema"] = keys  # As declared: nothing hides in a key, and True is written "true".
    if any("serialization" in part for part in walk(keys)):
        return _through("wrap", _dump_every_entry, schema=node)
    return _through("plain", with_distinct_keys, return_schema=node)


def with_distinct_keys(value: Any) -> Any:
    """Give `value`, unless it is a map with keys such as 1 and "1", which pydantic would merge."""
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


_Lift = Callable[[Any], Any]


class _Lifters:
    def __init__(self, tree: CoreTree) -> None:
        self._tree = tree
        self._made: dict[int, _Lift | None] = {}

    def of(self, node: Node) -> _Lift | None:
        node = self._tree.unwrap(node)
        key = id(node)
        if key not in self._made:
            # A recursive type meets this entry before its own function exists.
            self._made[key] = lambda value: (self._made[key] or _same)(value)
            self._made[key] = self._make(node)
        return self._made[key]

    def _make(self, node: Node) -> _Lift | None:
        kind = node["type"]
        if node.get("root_model"):
            return partial(_lift_root, node["cls"], self.of(node["schema"]) or _same)
        if kind in CLASSES:
            return _Class(node, self._tree.body(node), self)
        if kind in ("union", "tagged-union"):
            members = [self._tree.unwrap(choice) for choice in choices(node)]
            lifts = [lift for lift in dict.fromkeys(map(self.of, members)) if lift]
            return partial(_lift_union, lifts) if lifts else None
        if kind in MAPS and "values_schema" in node:
            lift = self.of(node["values_schema"])
            return lift and partial(_lift_values, lift)
        if kind == "tuple" and "variadic_item_index" not in node:
            lifts = [self.of(item) or _same for item in node["items_schema"]]
            return partial(_lift_positions, lifts) if set(lifts) - {_same} else None
        if (kind in SEQUENCES or kind == "tuple") and "items_schema" in node:
            lift = self.of(node["items_schema"][-1] if kind == "tuple" else node["items_schema"])
            return lift and partial(_lift_items, lift)
        return None


class _Class:
    """Lifts a mapping, keyed by Python or wire names, to one model, dataclass or TypedDict."""

    def __init__(self, node: Node, body: Node, lifters: _Lifters) -> None:
        self._kind, self._cls = node["type"], node.get("cls", object)
        self._is_open = keeps_extras(node)
        self._fields = fields(body)
        self._lifts = {name: lifters.of(field["schema"]) for name, field in self._fields.items()}
        self._names = {name: name for name in self._fields}
        self._names |= {output_key(name, field): name for name, field in self._fields.items()}

    def fits(self, value: Any) -> bool:
        """Tell whether `value` has this class's keys and tag, rather than another member's."""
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
                attributes[name] = lift(item) if (lift := self._lifts[name]) else item
        if self._kind == "typed-dict":
            return extra | attributes
        if self._kind == "model":
            return bare_model(self._cls, attributes, extra if self._is_open else None)
        if len(attributes) < len(self._fields):
            return _dump_any(value)  # A dataclass cannot be dumped with a field absent.
        instance = object.__new__(self._cls)
        for name, item in attributes.items():
            object.__setattr__(instance, name, item)
        return instance


def _same(value: Any) -> Any:
    return value


def _lift_root(cls: type, lift: _Lift, value: Any) -> Any:
    return value if isinstance(value, cls) else bare_model(cls, {"root": lift(value)}, None)


def _lift_union(lifts: list[_Lift], value: Any) -> Any:
    fitting = [lift for lift in lifts if not isinstance(lift, _Class) or lift.fits(value)]
    if len(fitting) == 1:
        lifted = fitting[0](value)
        # A union matches no model that lacks a field, and pydantic would then coerce its values.
        return _dump_any(lifted) if lifted is not value and _is_model(lifted) else lifted
    return _dump_any(value) if fitting and isinstance(value, Mapping) else value


def _lift_values(lift: _Lift, value: Any) -> Any:
    return {key: lift(item) for key, item in value.items()} if isinstance(value, Mapping) else value


def _lift_items(lift: _Lift, value: Any) -> Any:
    return type(value)(map(lift, value)) if type(value) in (list, tuple) else value


def _lift_positions(lifts: list[_Lift], value: Any) -> Any:
    if type(value) not in (list, tuple) or len(value) != len(lifts):
        return value
    return tuple(lift(item) for lift, item in zip(lifts, value, strict=True))

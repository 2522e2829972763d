"""Dresses a returned mapping as an instance, so that serializers and computed fields apply to it.

No validator runs and no default is filled in: what is wrong or missing stays so, for the check.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    MAPS,
    SEQUENCES,
    CoreTree,
    Node,
    bare_model,
    choices,
    fields,
    keeps_extras,
    output_key,
    shapes_the_dump,
    walk,
)

_Lift = Callable[[Any], Any]


def lifter(tree: CoreTree, untyped: _Lift) -> _Lift | None:
    """Give the function that lifts the mappings in a value, or None if none could need it.

    A mapping that cannot be lifted goes to `untyped`.
    """
    return _Lifters(tree, untyped).of(tree.root)


class _Lifters:
    def __init__(self, tree: CoreTree, untyped: _Lift) -> None:
        self._tree = tree
        self.untyped = untyped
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
            return None if self._is_plain(node) else _Class(node, self._tree.body(node), self)
        if kind in ("union", "tagged-union"):
            members = [self._tree.unwrap(choice) for choice in choices(node)]
            lifts = [lift for lift in dict.fromkeys(map(self.of, members)) if lift]
            return partial(_lift_union, lifts, self.untyped) if lifts else None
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

    def _is_plain(self, node: Node) -> bool:
        """Tell whether a mapping would be dumped just as an instance would, as most are."""
        return not any(
            shapes_the_dump(part)
            or (node["type"] == "typed-dict" and "serialization_alias" in part)
            or (part is not node and self._holds_a_class(part))
            for part in walk(node)
        )

    def _holds_a_class(self, node: Node) -> bool:
        if node["type"] == "definition-ref":
            return bool(self._tree.unwrap(node)["type"] != "enum")
        return node["type"] in CLASSES


class _Class:
    """Lifts a mapping, keyed by Python or wire names, to one model, dataclass or TypedDict."""

    def __init__(self, node: Node, body: Node, lifters: _Lifters) -> None:
        self._untyped = lifters.untyped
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
            return self._untyped(value)  # A dataclass cannot be dumped with a field absent.
        instance = object.__new__(self._cls)
        for name, item in attributes.items():
            object.__setattr__(instance, name, item)
        return instance


def _same(value: Any) -> Any:
    return value


def _lift_root(cls: type, lift: _Lift, value: Any) -> Any:
    return value if isinstance(value, cls) else bare_model(cls, {"root": lift(value)}, None)


def _lift_union(lifts: list[_Lift], untyped: _Lift, value: Any) -> Any:
    fitting = [lift for lift in lifts if not isinstance(lift, _Class) or lift.fits(value)]
    if len(fitting) == 1:
        return fitting[0](value)
    return untyped(value) if fitting and isinstance(value, Mapping) else value


def _lift_values(lift: _Lift, value: Any) -> Any:
    return {key: lift(item) for key, item in value.items()} if isinstance(value, Mapping) else value


def _lift_items(lift: _Lift, value: Any) -> Any:
    return type(value)(map(lift, value)) if type(value) in (list, tuple) else value


def _lift_positions(lifts: list[_Lift], value: Any) -> Any:
    if type(value) not in (list, tuple) or len(value) != len(lifts):
        return value
    return tuple(lift(item) for lift, item in zip(lifts, value, strict=True))

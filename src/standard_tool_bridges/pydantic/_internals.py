"""Pydantic's private names and structures, with a self-check that runs on import.

Most of it is the core schema: the tree from which pydantic makes its validator and serializer. No
other place holds every constraint and alias of a type.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from inspect import iscoroutinefunction, isfunction, signature
from typing import Annotated, Any, get_args

from pydantic import VERSION, AfterValidator, BaseModel, Field, Secret, SecretStr, TypeAdapter
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import SchemaSerializer, core_schema

Node = dict[str, Any]
Path = tuple[str | int, ...]

CLASSES = frozenset({"dataclass", "model", "typed-dict"})
# The validators that get the input before the type does.
PREPROCESSORS = frozenset({"function-before", "function-wrap"})
SEQUENCES = frozenset({"deque", "frozenset", "generator", "list", "set"})
MAPS = frozenset({"counter", "dict", "frozendict", "ordered-dict"})

# The keys that lead to other nodes, taken from pydantic so that a new kind of node is walked too.
_CHILD_KEYS = {"choices", "computed_fields", "definitions", "fields", "serialization", "steps"} | {
    key
    for kind in get_args(core_schema.CoreSchema)
    for key in kind.__annotations__
    if key.endswith("schema") and key not in ("json_schema_input_schema", "strict_schema")
}
# The nodes that add no level to the data, each with the key of the node that it wraps.
_WRAPPERS = {
    "call": "arguments_schema",
    "json-or-python": "json_schema",
    "lax-or-strict": "lax_schema",
} | dict.fromkeys(
    (
        "custom-error", "default", "definitions", "function-after", "function-before",
        "function-wrap", "json", "missing-sentinel", "nullable",
    ),
    "schema",
)  # fmt: skip
# A constraint that follows a validator or a union is left in the node's metadata, by these names.
_LATE = {
    **{name: name for name in ("gt", "ge", "lt", "le", "multiple_of")},
    **{name: name for name in ("decimal_places", "max_digits")},
    **dict.fromkeys(("minItems", "minLength"), "min_length"),
    **dict.fromkeys(("maxItems", "maxLength"), "max_length"),
}
_MARKER_FUNCTIONS = "pydantic_js_annotation_functions"
# Pydantic ignores changes to a class's node, and reuses the class's compiled validator and
# serializer. From 2.13 that can be switched off.
_NO_REUSE = {"_use_prebuilt": False} if tuple(map(int, VERSION.split(".")[:2])) >= (2, 13) else {}


class CoreTree:
    """A core schema, with the config that applies outside any class."""

    def __init__(self, adapter: TypeAdapter[Any], root: Node | None = None) -> None:
        """`root` is a rewritten copy of the adapter's own schema."""
        self.root: Node = root or dict(adapter.core_schema)
        self.nodes = walk(self.root)
        self._definitions = {node["ref"]: node for node in self.root.get("definitions", ())}
        # Pickling is the one public way to the config that a serializer was made with.
        self.config: Node = adapter.serializer.__reduce__()[1][1] or {}  # type: ignore[assignment]

    def unwrap(self, node: Node) -> Node:
        """Follow references, defaults and validators down to the node of the type itself."""
        *_, innermost = self.layers(node)
        return innermost

    def layers(self, node: Node) -> Iterator[Node]:
        """Each node on the way that `unwrap` takes."""
        while True:
            yield node
            if node["type"] == "definition-ref":
                node = self._definitions[node["schema_ref"]]
            elif node["type"] == "chain":
                node = node["steps"][0]
            elif _WRAPPERS.get(node["type"]) in node:
                node = node[_WRAPPERS[node["type"]]]
            else:
                return

    def body(self, node: Node) -> Node:
        """Return the node that holds a class's fields, or a root model's type."""
        return node if node["type"] == "typed-dict" else self.unwrap(node["schema"])

    def members(self, union: Node) -> list[Node]:
        """List the unwrapped members of a union, and of the unions among them.

        Any other node is its own only member.
        """
        nodes = [union]
        for node in nodes:
            inner = map(self.unwrap, choices(node) if "choices" in node else ())
            nodes += (each for each in inner if not any(each is known for known in nodes))
        return [node for node in nodes if "choices" not in node]

    def reachable(self, starts: list[Node]) -> list[Node]:
        """List the given nodes and all below them, references followed."""
        nodes = [node for start in starts for node in walk(start)]
        followed = set()
        for node in nodes:
            if (ref := node.get("schema_ref")) and ref not in followed:
                followed.add(ref)
                nodes += walk(self._definitions[ref])
        return nodes

    def needs_json_mode(self) -> bool:
        """Whether pydantic's JSON mode could build another value than its faster Python mode.

        From Python data, `datetime | date` makes a datetime of "2026-03-01".
        """
        return any(
            node["type"] in ("json-or-python", "union")
            or (isinstance(node.get("function"), dict) and node["function"]["type"] == "with-info")
            for node in self.nodes
        )


def annotation_of(native: Any) -> Any:
    """Return the type inside a `TypeAdapter`. Anything else is a type already."""
    return native._type if isinstance(native, TypeAdapter) else native


def recompile(kind: Any, node: Node, config: Node) -> Any:
    """Make a validator or serializer of a rewritten tree."""
    return kind(node, config, **_NO_REUSE)


def rewrite(node: Node, change: Callable[[Node, Node], Any]) -> Node:
    """Copy a tree from its leaves up. `change(copy, original)` takes each node's place and name."""
    copy = _map_children(node, lambda child: rewrite(child, change))
    name = {"ref": copy.pop("ref")} if "ref" in copy else {}
    return dict(change(copy, node), **name)


def walk(node: Node) -> list[Node]:
    """List `node` and all below it. References are not followed."""
    nodes = [node]
    for parent in nodes:
        if not _CHILD_KEYS.isdisjoint(parent):
            _map_children(parent, nodes.append)
    return nodes


def _map_children(node: Node, change: Callable[[Node], Any]) -> Node:
    """Copy `node`, with `change(child)` in the place of each node directly below it."""

    def visit(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(visit, value))
        if not isinstance(value, dict):
            return value
        # A table of fields or tags may have the key "type" too, but holds a node under it.
        if isinstance(value.get("type"), str):
            return change(value)
        return {key: visit(item) for key, item in value.items()}

    return node | {key: visit(node[key]) for key in _CHILD_KEYS.intersection(node)}


def choices(union: Node) -> list[Node]:
    """List the members of a union, tagged or not."""
    if union["type"] == "tagged-union":
        return list(union["choices"].values())
    return [choice[0] if isinstance(choice, tuple) else choice for choice in union["choices"]]


def items(node: Node) -> list[Node]:
    """List the nodes of an array's items: one for each position of a tuple, or one for all."""
    if node["type"] in ("arguments", "named-tuple"):
        return [
            member["schema"] for member in node.get("fields") or node.get("arguments_schema", ())
        ]
    if node["type"] == "tuple":
        return list(node["items_schema"])
    return [node["items_schema"]] if "items_schema" in node else []


def merge_containers(nodes: list[Node]) -> Node:
    """One container like each of these, whose parts are the unions of theirs."""
    first = nodes[0]
    if "values_schema" in first:
        return first | {"values_schema": _union([node["values_schema"] for node in nodes])}
    parts = [_union(list(column)) for column in zip(*map(items, nodes), strict=True)]
    return first | {"items_schema": parts if first["type"] == "tuple" else parts[0]}


def _union(members: list[Node]) -> Node:
    return {"type": "union", "choices": members}


def fields(body: Node) -> dict[str, Node]:
    """Return the fields of a class by their Python names."""
    declared = body.get("fields", {})
    return declared if isinstance(declared, dict) else {field["name"]: field for field in declared}


def input_paths(name: str, field: Node, config: Node) -> Iterator[Path]:
    """Yield each place in the input where pydantic looks for a field."""
    alias = field.get("validation_alias") if config.get("validate_by_alias", True) else None
    if isinstance(alias, str):
        yield (alias,)
    elif alias:
        yield from map(tuple, alias if isinstance(alias[0], list) else [alias])
    if not alias or config.get("validate_by_name"):
        yield (name,)


def input_path(name: str, field: Node, config: Node) -> Path:
    """Return the place that the schema advertises: the first plain key, or else the first path."""
    return min(input_paths(name, field, config), key=lambda path: len(path) > 1)


def output_key(name: str, field: Node) -> str:
    """Return the key under which a field, or a computed field, is dumped."""
    return str(field.get("serialization_alias") or field.get("alias") or name)


def excluded(field: Node, always: bool, condition: Callable[[Any], bool] | None) -> Node:
    """The field, left out of dumps. What pydantic has read of it already still holds."""
    if always:
        return field | {"serialization_exclude": True}
    return {"serialization_exclude_if": condition} | field


def tuple_class(node: Node) -> Any:
    """The named tuple that a node builds, if any. In older versions of pydantic it is a call."""
    cls = node.get("cls") or node.get("function")
    return cls if isinstance(cls, type) and issubclass(cls, tuple) else None


def may_mask(node: Node) -> bool:
    """Whether a node may mask or withhold something."""
    keys = ("serialization", "serialization_exclude", "serialization_exclude_if")
    return any(map(node.get, keys)) or bool(dump_overrides(node.get("cls")))


def affects_dump(node: Node) -> bool:
    """Whether this node dumps a value differently from plain data."""
    is_open = node.get("type") in ("any", "bytes") or keeps_extras(node)
    has_setting = any(key.startswith("ser_json") for key in node.get("config", ()))
    return is_open or has_setting or bool(node.get("computed_fields")) or may_mask(node)


def is_undescribed(node: Node, output: bool) -> bool:
    """Whether a field is under `SkipJsonSchema` or, for output, `writeOnly`. Pydantic keeps it."""
    metadata = node.get("metadata", {})
    extra = metadata.get("pydantic_js_extra") if output else None
    markers = (getattr(f, "__self__", None) for f in metadata.get(_MARKER_FUNCTIONS, ()))
    if (isinstance(extra, dict) and extra.get("writeOnly")) or SkipJsonSchema in map(type, markers):
        return True
    if node["type"] == "union":
        return all(is_undescribed(choice, output) for choice in choices(node))
    is_wrapper = node["type"] in _WRAPPERS or node["type"].endswith("-field")
    return is_wrapper and "schema" in node and is_undescribed(node["schema"], output)


@lru_cache(maxsize=1024)
def dump_overrides(cls: Any) -> list[str]:
    """The methods for dumping that the user has overridden in a model."""
    bases = cls.__mro__ if BaseModel in getattr(cls, "__mro__", ()) else ()
    own = [base for base in bases if not base.__module__.startswith(("pydantic.", "sqlmodel."))]
    # pydantic 1's two names are common words, so a method by one may have another purpose.
    older = [name for name in ("dict", "json") if any(_is_dump(vars(b).get(name)) for b in own)]
    return [n for n in ("model_dump", "model_dump_json", *older) if any(n in vars(b) for b in own)]


def _is_dump(method: Any) -> bool:
    """Whether it is a sync method that needs no arguments."""
    if not isfunction(method) or iscoroutinefunction(method):
        return False
    rest = list(signature(method).parameters.values())[1:]
    return all(
        p.default is not p.empty or p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in rest
    )


def keeps_extras(node: Node) -> bool:
    """Whether a class keeps, and dumps, the keys that it does not declare."""
    return bool(node.get("config", {}).get("extra_fields_behavior") == "allow")


def is_user_serializer(serializer: Node) -> bool:
    """Whether the user chose this serializer, so that it may return anything."""
    if (function := serializer.get("function")) is None:
        return serializer.get("type") == "any"
    name = getattr(function, "__qualname__", "")
    module = getattr(function, "__module__", None) or ""
    return not module.startswith("pydantic.") or name.startswith("SerializeAsAny.")


def split_late_constraints(node: Node) -> tuple[Node, Node]:
    """Split off the constraints that are only in the metadata of `node`."""
    updates = node.get("metadata", {}).get("pydantic_js_updates", {})
    late = {_LATE[key]: value for key, value in updates.items() if key in _LATE}
    if late:
        kept = {key: value for key, value in updates.items() if key not in _LATE}
        node = node | {"metadata": node["metadata"] | {"pydantic_js_updates": kept}}
    return node, late


def is_parsed(node: Node) -> bool:
    """Whether `node` is a type that pydantic both describes and parses, as `EmailStr` is."""
    functions = node.get("metadata", {}).get("pydantic_js_functions", ())
    return any(getattr(f, "__module__", "").startswith("pydantic.") for f in functions)


def table_of(node: Node) -> Any:
    """Return the SQLModel table class, if `node` is one or wraps one in its own validators."""
    ref = node.get("ref", "")
    while node["type"].startswith("function") and "schema" in node:
        node = node["schema"]
    if not (is_sqlmodel(node) and hasattr(cls := node["cls"], "__mapper__")):
        return None
    return cls if ref.startswith(f"{cls.__module__}.{cls.__qualname__}") else None


def is_sqlmodel(node: Node) -> bool:
    return node["type"] == "model" and hasattr(node["cls"], "__sqlmodel_relationships__")


def without_type_descriptions(node: Node) -> Node:
    """Drop what pydantic's own types, such as `EmailStr`, add to the JSON Schema of `node`."""
    metadata, modules = dict(node.get("metadata", {})), ("pydantic.networks", "pydantic.types")
    for key in metadata.keys() & {"pydantic_js_functions", _MARKER_FUNCTIONS}:
        metadata[key] = [f for f in metadata[key] if getattr(f, "__module__", "") not in modules]
    return node | {"metadata": metadata}


def is_misapplied(error: TypeError) -> bool:
    """Whether a constraint failed on a value that it has no meaning for."""
    return str(error).startswith("Unable to apply constraint")


def secret_mask(node: Node) -> dict[str, Any] | None:
    """Describe the text that is dumped in the place of a secret, if `node` is one."""
    serialization = node.get("serialization") or node.get("lax_schema", {}).get("serialization", {})
    name = getattr(serialization.get("function"), "__name__", None)
    if name == "_serialize_secret_field":
        return {"type": "string", "pattern": r"^\**$"}
    return {"type": "string"} if name == "_serialize_secret" else None  # It has its own display.


def is_cycle(error: Exception) -> bool:
    """Whether a serializer failed on a value that contains itself."""
    return "Circular reference detected" in str(error) or str(error).endswith("RecursionError")


def unvalidated_model(cls: Any, attributes: dict[str, Any], extra: dict[str, Any] | None) -> Any:
    """Make an instance. `model_construct` would fill in defaults and run `model_post_init`."""
    instance = object.__new__(cls)
    object.__setattr__(instance, "__dict__", attributes)
    object.__setattr__(instance, "__pydantic_fields_set__", set(attributes))
    object.__setattr__(instance, "__pydantic_extra__", extra)
    object.__setattr__(instance, "__pydantic_private__", None)
    return instance


def _self_check() -> None:
    """Test on a small model each assumption above that could otherwise break unnoticed."""

    class Probe(BaseModel, extra="allow"):
        word: SecretStr = Field(exclude=True)
        pin: Secret[int] = Field(validation_alias="in", serialization_alias="out")
        size: Annotated[int, AfterValidator(int), Field(gt=1), SkipJsonSchema()]

    tree = CoreTree(TypeAdapter(Probe))
    word, pin, size = fields(tree.body(tree.unwrap(tree.root))).values()
    dump = recompile(SchemaSerializer, tree.root, tree.config).to_python
    facts = {
        "secrets": secret_mask(word["schema"]) and secret_mask(pin["schema"]),
        "adapters": annotation_of(TypeAdapter(int)) is int,
        "excluded fields": affects_dump(word) and is_undescribed(size, output=False),
        "aliases": (input_path("pin", pin, {}), output_key("pin", pin)) == (("in",), "out"),
        "constraints": split_late_constraints(size["schema"])[1] == {"gt": 1},
        "settings": keeps_extras(tree.root) and keeps_extras({"config": tree.config}),
        "instances": dump(unvalidated_model(Probe, {"size": 2}, {"a": 1}), warnings=False)
        == {"size": 2, "a": 1},
    }
    if changed := [name for name, holds in facts.items() if not holds]:
        raise ImportError(
            f"pydantic {VERSION} has changed how it stores {' and '.join(changed)}: "
            "upgrade standard-tool, or install an earlier pydantic"
        )


_self_check()

"""Lays out the fields of a class under their wire names."""

from collections.abc import Callable

from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    CoreTree,
    Node,
    Path,
    choices,
    fields,
    input_path,
    output_key,
)
from standard_tool_bridges.pydantic._leaves import Schema


def with_wire_names(
    schema: Schema, body: Node, config: Node, output: bool, refusal: Callable[[str, str], Exception]
) -> Schema:
    """Rebuild an object schema that is keyed by Python names, and say whether it is open."""
    declared = fields(body) | {f["property_name"]: f for f in body.get("computed_fields", ())}
    is_open = config.get("extra_fields_behavior") in (("allow",) if output else ("allow", "ignore"))
    result: Schema = schema | {"properties": {}}
    required = result.pop("required", ())
    if is_open:
        result.setdefault("additionalProperties", True)

    placed: list[Path] = []
    for name, member in schema["properties"].items():
        path = _wire_path(name, declared[name], config, output)
        if any(isinstance(step, int) and step < 0 for step in path):
            raise refusal("JSON Schema cannot count from the end: use an index from 0", name)
        if any(_collide(path, other) for other in placed):
            raise refusal("its alias overlaps another field's: give each a key of its own", name)
        placed.append(path)
        if len(path) == 1 and path[0] != name:
            member = member | {"x-attribute": name}
        _place(result, path, member, name in required, is_open)
    return result


def _wire_path(name: str, field: Node, config: Node, output: bool) -> Path:
    return (output_key(name, field),) if output else input_path(name, field, config)


def _collide(path: Path, other: Path) -> bool:
    """Tell whether one path lies within the other, or they disagree on what holds them."""
    for step, other_step in zip(path, other, strict=False):
        if step != other_step:
            return type(step) is not type(other_step)
    return path != other


def _place(holder: Schema, path: Path, member: Schema, required: bool, is_open: bool) -> None:
    """Put `member` at `path`, making the objects and arrays that an `AliasPath` goes through."""
    step, rest = path[0], path[1:]
    if isinstance(step, str):
        holder.setdefault("type", "object")
        slots = holder.setdefault("properties", {})
        slots.setdefault(step, {})
        if is_open:
            holder.setdefault("additionalProperties", True)
        if required and step not in holder.setdefault("required", []):
            holder["required"].append(step)
    else:
        holder.setdefault("type", "array")
        slots = holder.setdefault("prefixItems", [])
        slots.extend({} for _ in range(len(slots), step + 1))
        if required:
            holder["minItems"] = max(step + 1, holder.get("minItems", 0))
    if rest:
        _place(slots[step], rest, member, required, is_open)
    elif slots[step] and slots[step] != member:  # Two fields read the same key.
        slots[step] = {"allOf": [slots[step], member]}
    else:
        slots[step] = member


def tag_key(tree: CoreTree, union: Node, output: bool) -> str | None:
    """Give the key that tells the members of a tagged union apart, if one key does."""
    discriminator = union["discriminator"]
    if callable(discriminator):
        return None
    while isinstance(discriminator, list):  # The Python name comes first, then the alias.
        discriminator = discriminator[0]

    paths: set[Path] = set()
    pending = choices(union)
    for choice in pending:
        node = tree.unwrap(choice)
        if "choices" in node or node.get("root_model"):
            pending += choices(node) if "choices" in node else [node["schema"]]
            continue
        field = fields(tree.body(node)).get(discriminator) if node["type"] in CLASSES else None
        if field is None or (output and field.get("serialization_exclude")):
            return None
        paths.add(_wire_path(discriminator, field, node.get("config", {}), output))
    path = paths.pop()
    return None if paths or len(path) > 1 else str(path[0])

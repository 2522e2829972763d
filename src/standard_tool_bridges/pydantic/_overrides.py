"""What a class withholds, beyond what the declared class's serializer does.

Pydantic dumps a subclass as the declared class, never calls an overridden `model_dump`, and ignores
an `exclude` that is under `| None` or behind an alias.
"""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, TypeAdapter

from standard_tool import SchemaError
from standard_tool.bridging import Field, FieldOptions, fields_of
from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    CoreTree,
    Node,
    dump_overrides,
    excluded,
    fields,
    rewrite,
    tuple_class,
)

_HOOKS = ("__get_pydantic_core_schema__", "__get_pydantic_json_schema__")


def with_exclusions(adapter: TypeAdapter[Any], tree: CoreTree) -> CoreTree:
    """The tree for results, in which each field that a marker hides is excluded."""
    found: dict[int, FieldOptions] = {}
    for node in tree.nodes:
        if (row := tuple_class(node)) and (names := _exclusions(row)):
            where = f"{row.__name__}.{min(names)}"
            raise SchemaError(f"{where}: a marker cannot hide it in a named tuple; use a dataclass")
        if node["type"] in CLASSES and (names := _exclusions(node.get("cls"))):
            declared = fields(tree.body(node))
            found |= {id(declared[name]): names[name] for name in names.keys() & declared.keys()}

    def change(node: Node, original: Node) -> Node:
        return excluded(node, o.hidden, o.omit) if (o := found.get(id(original))) else node

    return CoreTree(adapter, rewrite(tree.root, change)) if found else tree


@lru_cache(maxsize=1024)
def _exclusions(cls: Any) -> dict[str, FieldOptions]:
    """The options of each field that a marker in its annotation may leave out of results."""
    own = getattr(cls, "__pydantic_fields__", {}).items()
    declared = [Field(name, field.annotation, True) for name, field in own] or fields_of(cls) or ()
    found = {}
    for field in (field for field in declared if not isinstance(field.annotation, type)):
        with suppress(SchemaError):  # Only pydantic can read it, as with an `AliasPath`.
            if field.library_markers and (field.options.hidden or field.options.omit):
                found[field.name] = field.options
    return found


@lru_cache(maxsize=1024)
def _rules(cls: Any) -> dict[str, tuple[Any, ...]]:
    """What may mask or withhold each field of a class. `*` stands for every field."""
    decorators = getattr(cls, "__pydantic_decorators__", None)
    rules: dict[str, list[Any]] = {f.name: [f.annotation, f.metadata] for f in fields_of(cls) or ()}
    for name, field in getattr(cls, "__pydantic_fields__", {}).items():
        marks = [field.exclude, getattr(field, "exclude_if", None), field.json_schema_extra]
        markers = [m for m in field.metadata if any(hasattr(m, hook) for hook in _HOOKS)]
        is_secret = "Secret" in repr(field.annotation) or "Serializer" in repr(field.annotation)
        annotations = [field.annotation] if is_secret or name in _exclusions(cls) else []
        rules[name] = [*filter(None, marks), *markers, *annotations]
    rules |= {name: [] for name in getattr(cls, "__pydantic_computed_fields__", ())}
    for each in decorators.field_serializers.values() if decorators else ():
        for name in each.info.fields:
            rules.setdefault(name, []).append(each.func)
    whole = [each.func for each in decorators.model_serializers.values()] if decorators else []
    rules["*"] = [*rules.get("*", ()), *whole, *(getattr(cls, n) for n in dump_overrides(cls))]
    return {name: tuple(found) for name, found in rules.items()}


def shown_fields(model: BaseModel, dumped: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Read these attributes of a model. One that it may mask or withhold comes from its dump."""
    rules, keys = _rules(type(model)), output_keys(type(model))
    found = {}
    for name in names:
        is_guarded = name in rules and (rules[name] or rules["*"])
        if not is_guarded and hasattr(model, name):
            found[name] = getattr(model, name)
        elif keys.get(name) in dumped:
            found[name] = dumped[keys[name]]
    return found


@lru_cache(maxsize=4096)
def _hides(cls: type, subclass: type) -> bool:
    declared, own = _rules(cls), _rules(subclass)
    return any(own.get(name) and own[name] != rules for name, rules in declared.items())


def with_subclasses(classes: Iterable[type]) -> list[type]:
    family = list(classes)
    for cls in family:
        family += type.__subclasses__(cls)
    return family


def has_own_dumps(cls: type) -> bool:
    """Whether a class overrides its dump, or has a subclass that may hide what it shows."""
    return bool(dump_overrides(cls)) or any(_hides(cls, sub) for sub in with_subclasses([cls])[1:])


def as_its_class_dumps(
    cls: type, dump_any: Callable[[Any], Any], value: Any, dump_declared: Callable[[Any], Any]
) -> Any:
    """A wrap serializer for the declared class `cls`."""
    data = dump_declared(value)
    kind: Any = type(value)
    if not isinstance(value, cls):
        return data
    if kind is not cls and _hides(cls, kind):
        own = dump_any(value)
        if not (isinstance(own, dict) and isinstance(data, dict)):
            return own
        own_keys = output_keys(kind)
        keys = {key: own_keys.get(name, key) for name, key in output_keys(cls).items()}
        return {key: own[keys.get(key, key)] for key in data if keys.get(key, key) in own}
    for name in dump_overrides(cls):
        # It is called as its author would call it. `by_alias` would move the keys that it pops.
        stock: Any = BaseModel.model_dump_json if name.endswith("json") else BaseModel.model_dump
        usual, aliased = (_read(stock(value, by_alias=by, warnings=False)) for by in (None, True))
        data = _changed_alike(data, usual, aliased, _read(getattr(value, name)()), dump_any)
    return data


def _read(dumped: Any) -> Any:
    return json.loads(dumped) if isinstance(dumped, str | bytes) else dumped


def output_keys(cls: Any) -> dict[str, str]:
    declared = getattr(cls, "__pydantic_fields__", {})
    return {name: field.serialization_alias or name for name, field in declared.items()}


def _changed_alike(data: Any, usual: Any, aliased: Any, own: Any, dump_any: Any) -> Any:
    """Change `data` as an override has changed `usual` to `own`. `aliased` has the wire names."""
    if own == usual:
        return data
    parts = (data, usual, aliased, own)
    if all(type(part) is list and len(part) == len(data) for part in parts):
        return [_changed_alike(*items, dump_any) for items in zip(*parts, strict=True)]
    if not all(type(part) is dict for part in parts) or len(usual) != len(aliased):
        return dump_any(own)
    result = dump_any({k: v for k, v in own.items() if k not in usual and k not in aliased})
    for name, key in zip(usual, aliased, strict=True):
        if (wire := key if key in data else str(key)) in data and (name in own or key in own):
            item = own[name if name in own else key]
            result[wire] = _changed_alike(data[wire], usual[name], aliased[key], item, dump_any)
    return result

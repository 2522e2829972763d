"""What an instance's own class withholds, beyond what the declared class's serializer does.

Pydantic dumps a subclass as the declared class, and never calls an overridden `model_dump`.
"""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from standard_tool.bridging import fields_of
from standard_tool_bridges.pydantic._internals import dump_overrides

_HOOKS = ("__get_pydantic_core_schema__", "__get_pydantic_json_schema__")


@lru_cache(maxsize=1024)
def _rules(cls: Any) -> dict[str, tuple[Any, ...]]:
    """What may mask or withhold each field of a class. `*` stands for every field."""
    decorators = getattr(cls, "__pydantic_decorators__", None)
    rules: dict[str, list[Any]] = {f.name: [f.annotation, f.metadata] for f in fields_of(cls) or ()}
    for name, field in getattr(cls, "__pydantic_fields__", {}).items():
        marks = [field.exclude, getattr(field, "exclude_if", None), field.json_schema_extra]
        markers = [m for m in field.metadata if any(hasattr(m, hook) for hook in _HOOKS)]
        is_secret = "Secret" in repr(field.annotation) or "Serializer" in repr(field.annotation)
        rules[name] = [*filter(None, marks), *markers, *[field.annotation] * is_secret]
    rules |= {name: [] for name in getattr(cls, "__pydantic_computed_fields__", ())}
    for each in decorators.field_serializers.values() if decorators else ():
        for name in each.info.fields:
            rules.setdefault(name, []).append(each.func)
    whole = [each.func for each in decorators.model_serializers.values()] if decorators else []
    rules["*"] = [*rules.get("*", ()), *whole, *(getattr(cls, n) for n in dump_overrides(cls))]
    return {name: tuple(found) for name, found in rules.items()}


def dumps_field_its_own_way(cls: type, name: str) -> bool:
    """Whether a field must not be read as an attribute."""
    return name in (rules := _rules(cls)) and bool(rules[name] or rules["*"])


@lru_cache(maxsize=4096)
def _hides(cls: type, subclass: type) -> bool:
    declared, own = _rules(cls), _rules(subclass)
    return any(own.get(name) and own[name] != rules for name, rules in declared.items())


def any_hides(cls: type, subclasses: list[type]) -> bool:
    """Whether one of these subclasses, or of theirs, may hide what `cls` shows."""
    for subclass in subclasses:
        if _hides(cls, subclass):
            return True
        subclasses += type.__subclasses__(subclass)
    return False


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
        own_keys = _keys(kind)
        keys = {key: own_keys.get(name, key) for name, key in _keys(cls).items()}
        return {key: own[keys.get(key, key)] for key in data if keys.get(key, key) in own}
    for name in dump_overrides(cls):
        # It is called as its author would call it. `by_alias` would move the keys that it pops.
        stock: Any = BaseModel.model_dump_json if name.endswith("json") else BaseModel.model_dump
        usual, aliased = (_read(stock(value, by_alias=by, warnings=False)) for by in (None, True))
        data = _changed_alike(data, usual, aliased, _read(getattr(value, name)()), dump_any)
    return data


def _read(dumped: Any) -> Any:
    return json.loads(dumped) if isinstance(dumped, str | bytes) else dumped


def _keys(cls: Any) -> dict[str, str]:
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

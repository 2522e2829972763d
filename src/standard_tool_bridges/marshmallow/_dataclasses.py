"""Recognise the dataclasses of marshmallow-dataclass and dataclasses-json."""

import dataclasses
import sys
from functools import lru_cache
from typing import Any

from standard_tool import SchemaError
from standard_tool_bridges.marshmallow._internals import package_of

# On a field or in `Meta`, these send a plain dataclass to `class_schema`, which honours them.
_OPTIONS = frozenset({"data_key", "dump_only", "load_only", "marshmallow_field", "validate"})


def _metadata_keys(cls: Any) -> set[str]:
    return {key for field in dataclasses.fields(cls) for key in field.metadata}


def _is_dataclass(obj: Any) -> bool:
    return isinstance(obj, type) and dataclasses.is_dataclass(obj)


def uses_dataclasses_json(obj: Any) -> bool:
    if not (_is_dataclass(obj) and (library := sys.modules.get("dataclasses_json"))):
        return False
    return issubclass(obj, library.DataClassJsonMixin) or "dataclasses_json" in _metadata_keys(obj)


def _decorated_base(cls: type) -> Any:
    """The nearest class that has a `Schema`. Reading the attribute would make that schema."""
    for base in cls.__mro__:
        made = vars(base).get("Schema")
        classes = made.__mro__ if isinstance(made, type) else [type(made)]
        if "marshmallow_dataclass" in map(package_of, classes):
            return base
    return None


def uses_marshmallow_dataclass(obj: Any) -> bool:
    if not _is_dataclass(obj):
        return False
    options = _metadata_keys(obj).union(dir(getattr(obj, "Meta", None)))
    return bool(_decorated_base(obj) or _OPTIONS & options)


@lru_cache(maxsize=256)
def dumps_differently(cls: Any, subclass: Any) -> bool:
    """Whether a subclass declares one of its base's fields anew, or has options or hooks."""
    own = {field.name: field for field in dataclasses.fields(subclass)}
    added = [base for base in subclass.__mro__ if base not in cls.__mro__]
    members = [(name, member) for base in added for name, member in vars(base).items()]
    has_options = any(name == "Meta" or hasattr(m, "__marshmallow_hook__") for name, m in members)
    return has_options or any(own[field.name] is not field for field in dataclasses.fields(cls))


def schema_of(cls: Any) -> Any:
    """The schema that marshmallow-dataclass has, or makes, for a class."""
    try:
        from marshmallow_dataclass import class_schema

        if (decorated := _decorated_base(cls)) is cls:
            return cls.Schema
        # An inherited schema would load the parent class. Its `base_schema` still applies.
        return class_schema(cls, decorated and decorated.Schema.__base__.__base__, localns={})
    except ImportError as error:
        raise SchemaError(
            f"{cls.__name__} has marshmallow's options on its fields: install marshmallow-dataclass"
        ) from error
    except (NameError, TypeError, ValueError) as error:
        raise SchemaError(f"marshmallow-dataclass cannot read {cls.__name__}: {error}") from error

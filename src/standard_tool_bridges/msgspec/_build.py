"""Builds values with msgspec, and refuses the Structs that it would build wrongly."""

from collections.abc import Callable
from typing import Any, get_origin

import msgspec
from msgspec import inspect as info

from standard_tool import SchemaError, StandardToolValidationError
from standard_tool.bridging import TypeReader, claimant
from standard_tool_bridges.msgspec._internals import issues_from, self_check

Load = Callable[[Any], Any]
_NOT_KEYS = (info.BoolType, info.CollectionType, info.TupleType, info.DictType)


def loader(
    annotation: Any, hook: Callable[[type, Any], Any] | None, *, from_text: bool = False
) -> Load:
    """`from_text` is for a type that holds `Raw`, which msgspec makes only from text."""
    self_check()
    decode = msgspec.json.Decoder(annotation, dec_hook=hook).decode

    def load(data: Any) -> Any:
        try:
            if from_text:
                return decode(msgspec.json.encode(data))
            return msgspec.convert(data, annotation, str_keys=True, dec_hook=hook)
        except msgspec.ValidationError as error:
            raise StandardToolValidationError("input", issues_from(error, data)) from None

    return load


def after(test: Load, load: Load | None) -> Load:
    """Load data once `test` has not refused it."""

    def load_tested(data: Any) -> Any:
        test(data)
        return load(data) if load else data

    return load_tested


def refusal_of(annotation: Any) -> Exception | None:
    """Why msgspec cannot decode a type, if it cannot."""
    try:
        msgspec.json.Decoder(annotation)
    except (TypeError, ValueError, NameError, RecursionError) as error:
        return error
    return None


def survey(struct: Any, reader: TypeReader) -> bool:
    """Refuse a Struct that msgspec would build wrongly, and tell whether it holds `Raw`."""
    has_raw, seen = False, set()
    pending: list[tuple[Any, Any, str]] = [(info.type_info(struct), struct, "")]
    for part, owner, name in pending:
        if id(part) in seen:
            continue
        seen.add(id(part))
        if problem := _problem(part):
            with reader.field(owner, name, Any):
                raise SchemaError(problem)
        has_raw |= isinstance(part, info.RawType)
        pending += [(field.type, part.cls, field.name) for field in getattr(part, "fields", ())]
        pending += [(inner, owner, name) for inner in _inside(part)]
    return has_raw


def _inside(part: Any) -> list[Any]:
    single = (getattr(part, name, None) for name in ("type", "item_type", "key_type", "value_type"))
    return [*filter(None, single), *getattr(part, "types", ()), *getattr(part, "item_types", ())]


def _problem(part: Any) -> str | None:
    """Say what is wrong if msgspec takes a type, yet would not build it as it is described."""
    if isinstance(part, info.DataclassType):
        cls = get_origin(part.cls) or part.cls
        if owner := claimant(cls):
            return (
                f"msgspec would build {cls.__name__} without {owner.vendor}; "
                "make it a Struct, or hold both in a dataclass"
            )
    keys = (part.key_type, *_inside(part.key_type)) if hasattr(part, "key_type") else ()
    if any(isinstance(key, _NOT_KEYS) or hasattr(key, "fields") for key in keys):
        return "msgspec cannot read these keys from JSON; use str, int or an Enum"
    return None

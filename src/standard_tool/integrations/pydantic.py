"""Any schema as a pydantic class, for frameworks and SDKs that take nothing else."""

import inspect
from collections import Counter
from dataclasses import is_dataclass
from typing import Any

from standard_tool._check import repair_data
from standard_tool._extras import needs_extra
from standard_tool._issues import shorten
from standard_tool._json import PROGRAM_LIMITS, InvalidData, copy_json, decode, json_form
from standard_tool._jsonschema import (
    Schema,
    as_dict,
    fresh_name,
    keys_of,
    keywords_in,
    localize,
    nodes_in,
    references_in,
    resolve,
    transform,
)
from standard_tool._schemas import UNBUILT, Chained, SchemaPort, advertised, as_schema, port_of
from standard_tool.errors import SchemaError

with needs_extra("pydantic"):
    from pydantic import BaseModel, GetJsonSchemaHandler, ValidationError
    from pydantic_core import InitErrorDetails, PydanticCustomError, SchemaSerializer, core_schema

__all__ = ["as_pydantic"]

_MAX_TEXT = 800
_DOCUMENT_KEYWORDS = ("$defs", "definitions", "$schema")


def as_pydantic(schema: object) -> Any:
    """Make a pydantic class that shows a schema, and validates to that library's own value.

    Args:
        schema: Anything that `as_schema` takes.

    Returns:
        A subclass of `BaseModel` that has no instances. As a field of another model, it is
        dumped by the library's own rules.

    Raises:
        SchemaError: The schema has no JSON form, or has a `$dynamicRef`.
    """
    standard = as_schema(schema)
    port, shown = port_of(standard), advertised(standard, "input")
    if "$dynamicRef" in keywords_in(shown):
        raise SchemaError("pydantic cannot show a $dynamicRef; use $ref")
    name = _name(getattr(standard, "native", standard), shown)

    def validate(data: Any) -> Any:
        try:
            return _load(port, data)
        except InvalidData as error:
            raise _validation_error(name, error) from None

    def get_core_schema(cls: Any, source: Any, handler: Any) -> core_schema.CoreSchema:
        dump = core_schema.plain_serializer_function_ser_schema(_Dumper(standard))
        serializer = SchemaSerializer(core_schema.any_schema(serialization=dump))
        # The class is complete by the time that it is made part of another type.
        is_at_risk = cls.__pydantic_complete__ and _hides_fields(standard)

        def load(data: Any) -> Any:
            return _attach(serializer, validate(data)) if is_at_risk else validate(data)

        return core_schema.no_info_plain_validator_function(
            load, ref=f"{name}:{id(cls)}", serialization=dump
        )

    def get_json_schema(cls: type, core: Any, handler: GetJsonSchemaHandler) -> Schema:
        own = advertised(standard, "input" if handler.mode == "validation" else "output")
        return _register(localize({"title": name} | own), name, id(cls), handler)

    members = {
        "__module__": __name__,
        "__doc__": shown.get("description", ""),
        # LangChain's output parsers call the class.
        "__new__": lambda cls, /, **data: validate(data),
        "__get_pydantic_core_schema__": classmethod(get_core_schema),
        "__get_pydantic_json_schema__": classmethod(get_json_schema),
    }
    return type(name, (BaseModel,), members)


def _name(native: Any, shown: Schema) -> str:
    """Hosts send the class's name to providers, which take few characters in one."""
    own = native.__name__ if isinstance(native, type) else shown.get("title") or "Answer"
    return fresh_name(own.replace(".", "_"), ())[:64]


def _load(port: SchemaPort, data: Any) -> Any:
    if (instance := port.keep(data)) is not UNBUILT:
        return instance
    data = copy_json(data, PROGRAM_LIMITS, json_form)
    try:
        return _not_async(port.load(port.check(data)))
    except InvalidData:
        # A host that makes every key required leaves a model only null to say "absent".
        check = port.input_check
        repaired = check and repair_data(check, data, PROGRAM_LIMITS, strict_only=True)
        if not (repaired and repaired.repairs):
            raise
    return _not_async(port.load(port.check(repaired.data)))


class _Dumper:
    """Dumps by a schema. A value may carry it, so it pickles, which its port does not."""

    def __init__(self, standard: Any) -> None:
        self._standard, self._port = standard, port_of(standard)

    def __call__(self, value: Any) -> Any:
        return decode(_not_async(self._port.dump(value)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Dumper, (self._standard,)


def _hides_fields(standard: Any) -> bool:
    """Whether the input has a key that the output lacks."""

    def keys(mode: Any) -> Counter[str]:
        nodes = nodes_in(advertised(standard, mode))
        return Counter(key for node in nodes for key in node.get("properties", ()))

    try:
        return bool(keys("input") - keys("output"))
    except SchemaError:  # Its output has no JSON form, so nothing is known to be shown.
        return True


class _Dict(dict[Any, Any]):
    """A dict that can have an attribute."""


class _List(list[Any]):
    """A list that can have an attribute."""


def _attach(serializer: SchemaSerializer, value: Any) -> Any:
    """Have a value carry its serializer, unless pydantic would refuse to dump it anyway.

    Under `serialize_as_any`, and when no member of a union fits, pydantic goes by the value alone.
    """
    if not (isinstance(value, dict | list | tuple | set | frozenset) or is_dataclass(value)):
        return value
    if type(value) is dict:
        value = _Dict(value)
    elif type(value) is list:
        value = _List(value)
    if not hasattr(value, "__dict__"):
        raise TypeError(
            f"pydantic could dump the hidden fields in this {type(value).__name__}: "
            "load a dict, a list, or a dataclass without slots"
        )
    vars(value)["__pydantic_serializer__"] = serializer
    return value


def _not_async(value: Any) -> Any:
    if type(value) is not Chained:
        return value
    if inspect.iscoroutine(value.first):
        value.first.close()
    raise TypeError("pydantic cannot await, and this schema's validation is async")


def _validation_error(name: str, error: InvalidData) -> ValidationError:
    details = [
        InitErrorDetails(
            type=PydanticCustomError("invalid", shorten(issue.message, _MAX_TEXT)),
            loc=tuple(shorten(k, _MAX_TEXT) if isinstance(k, str) else k for k in issue.path),
            input="(not shown)",  # Hosts log and echo it, and it may hold a secret.
        )
        for issue in error.issues
    ]
    return ValidationError.from_exception_data(name, details)


def _register(root: Schema, name: str, owner: int, handler: GetJsonSchemaHandler) -> Schema:
    """Make what `root` refers to into definitions of pydantic's, and return `root` without them.

    pydantic refuses a reference that it did not make. It also renames definitions that clash.
    """
    moved: dict[str, str] = {}
    for ref in dict.fromkeys(references_in(root)):
        label = fresh_name((keys_of(ref) or [name])[-1], ())
        # Each side of a schema numbers its own references, and pydantic keeps the sides apart.
        empty = core_schema.any_schema(ref=f"{label}:{owner}-{len(moved)}")
        reference = core_schema.definition_reference_schema(empty["ref"])
        moved[ref] = handler(core_schema.definitions_schema(reference, [empty]))["$ref"]

    def move(node: Schema) -> Schema:
        if "$ref" in node:
            node["$ref"] = moved[node["$ref"]]
        if isinstance(tags := node.get("discriminator"), dict) and "mapping" in tags:
            mapping = {tag: moved.get(ref, ref) for tag, ref in tags["mapping"].items()}
            node["discriminator"] = tags | {"mapping": mapping}
        return {key: value for key, value in node.items() if key not in _DOCUMENT_KEYWORDS}

    # All are looked up first, since one that is only a reference would lead on to another.
    definitions = {ref: handler.resolve_ref_schema({"$ref": new}) for ref, new in moved.items()}
    for ref, definition in definitions.items():
        if keys_of(ref) == ("$defs", name):  # Then pydantic sees that it is the root again.
            definition["title"] = root["title"]
        definition.update(transform(as_dict(resolve(root, ref)), move))
    return transform(root, move)

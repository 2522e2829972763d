"""What importing a tool is like in all four frameworks, which are all built on pydantic."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from standard_tool import (
    Issue,
    SchemaError,
    StandardSchemaV1,
    StandardToolValidationError,
    Tool,
    ToolError,
    Toolset,
)
from standard_tool._jsonschema import Schema, transform
from standard_tool._schemas import to_data
from standard_tool._tools import Presented, imported
from standard_tool.integrations._slips import despite_slips

Adopted = Tool[Any, Any]
_Native = TypeVar("_Native")

NEEDS_APPROVAL = "it needs approval; pass approval=True to import it as a tool that asks first"
PAUSES = "it needs approval or an answer, which only its framework can ask for"


def needs_context(why: str) -> str:
    return f"it needs a live run context ({why})"


def cannot_run(reason: str) -> ToolError:
    """The refusal of a tool whose need shows only once it is called."""
    return ToolError(f"This tool cannot run here: {reason}.")


def adopt_all(natives: Iterable[_Native], adopt: Callable[[_Native], Adopted]) -> Toolset:
    """Adopt every tool, or name all those for which `adopt` raises SchemaError."""
    tools, refusals = [], []
    for native in natives:
        try:
            tools.append(imported(adopt(native)))
        except SchemaError as error:
            refusals.append(f"cannot import {getattr(native, 'name', native)!r}: {error}")
    if refusals:
        raise SchemaError("\n".join([*refusals, "Or leave these tools out of the call."]))
    return Toolset(tools)


def input_of(name: str, schema: Schema) -> StandardSchemaV1:
    """Frameworks never read a raw schema, which often comes from an MCP server, so slips pass."""
    return despite_slips(schema, f"the input schema of the imported tool {name!r}")


def closed(schema: Schema) -> Schema:
    """Refuse the unknown keys that the pydantic model behind `schema` would drop in silence."""

    def close(node: Schema) -> Schema:
        if "properties" in node:
            node.setdefault("additionalProperties", False)
        return node

    return transform(schema, close)


def rejection(error: ValidationError) -> StandardToolValidationError:
    """Word what an imported tool's own validators refused, without repeating the values."""
    issues = tuple(
        Issue(detail["msg"].removeprefix("Value error, "), detail["loc"])
        for detail in error.errors()
    )
    return StandardToolValidationError("input", issues)


def with_content(output: Any, content: Any) -> Any:
    """Keep the extra content, such as an image, that a tool sends beside its output."""
    return {"output": output, "content": content} if content else output


def json_or_text(output: Any) -> Any:
    """Give the result of a tool whose framework would show a model the `str` of an object.

    Its JSON is shown instead, unless it has none, or that would reveal what `str` leaves out.
    """
    if isinstance(output, Iterator):  # Trying it would use it up.
        output = list(output)
    try:
        to_data(output)
    except StandardToolValidationError:
        return str(output)
    if _hides_a_field(output, str):
        return Presented(output, str(output), withholds=True)
    return output


def _hides_a_field(value: Any, spell: Callable[[Any], str] = repr) -> bool:
    """Whether `value` holds an object whose text leaves out a field, or masks its value.

    That is the work of `repr=False`, or of the author's own `__repr__` or `__str__`.
    """
    if isinstance(value, Mapping | list | tuple | Set | deque):
        return any(map(_hides_a_field, value.values() if isinstance(value, Mapping) else value))
    held = {name: getattr(value, name, None) for name in _field_names(type(value))}
    text = spell(value) if held else ""
    return any(
        f"{name}={item!r}" not in text or _hides_a_field(item) for name, item in held.items()
    )


def _field_names(cls: type) -> Iterable[str]:
    """The fields of a pydantic model, a dataclass, an attrs class or a Struct."""
    if issubclass(cls, BaseModel):
        return [*cls.model_fields, *cls.model_computed_fields]
    declared = fields(cls) if is_dataclass(cls) else getattr(cls, "__attrs_attrs__", ())
    return [field.name for field in declared] or getattr(cls, "__struct_fields__", [])

"""What the imports from frameworks and from MCP share. All of them are built on pydantic."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from standard_tool import (
    Issue,
    Media,
    SchemaError,
    StandardToolValidationError,
    Tool,
    ToolError,
    Toolset,
    standard_tool,
)
from standard_tool._foreign import MediaFields
from standard_tool._json import encode
from standard_tool._jsonschema import Schema, transform
from standard_tool._media import media_placeholder
from standard_tool._schemas import field_names, to_data
from standard_tool._tools import Presented, imported
from standard_tool.integrations._lenient import compile_leniently

ImportedTool = Tool[Any, Any]
_Native = TypeVar("_Native")

NEEDS_APPROVAL = "it needs approval; pass approval=True to import it as a tool that asks first"
PAUSES = "it needs approval or an answer, which only its framework can ask for"


def needs_context(why: str) -> str:
    return f"it needs a live run context ({why})"


def cannot_run(reason: str) -> ToolError:
    """The error for a tool that turns out, when called, to need its framework."""
    return ToolError(f"This tool cannot run here: {reason}.")


def import_all(
    natives: Iterable[_Native], import_one: Callable[[_Native], ImportedTool]
) -> Toolset:
    """Import every tool, or name all those for which `import_one` raises SchemaError."""
    tools, errors = [], []
    for native in natives:
        try:
            tools.append(import_one(native))
        except SchemaError as error:
            errors.append(f"cannot import {getattr(native, 'name', native)!r}: {error}")
    if errors:
        raise SchemaError("\n".join([*errors, "Or leave these tools out of the call."]))
    return Toolset(tools)


def as_tool(
    name: str, description: str, schema: Schema, execute: Callable[[Any], Any], **options: Any
) -> ImportedTool:
    # Frameworks never read a raw schema, which often comes from an MCP server, so errors pass.
    options["input_schema"] = compile_leniently(
        schema, f"the input schema of the imported tool {name!r}"
    )
    return imported(standard_tool(name=name, description=description, execute=execute, **options))


def closed(schema: Schema) -> Schema:
    """Refuse the unknown keys that the pydantic model behind `schema` would drop in silence."""

    def close(node: Schema) -> Schema:
        if "properties" in node:
            node.setdefault("additionalProperties", False)
        return node

    return transform(schema, close)


def validation_error(error: ValidationError) -> StandardToolValidationError:
    """Report what an imported tool's own validators refused, without repeating the values."""
    issues = tuple(
        Issue(detail["msg"].removeprefix("Value error, "), detail["loc"])
        for detail in error.errors()
    )
    return StandardToolValidationError("input", issues)


def with_content(output: Any, content: Any) -> Any:
    """Keep the extra content, such as an image, that a tool sends beside its output."""
    return {"output": output, "content": content} if content else output


def json_or_text(output: Any) -> Any:
    """Return the result of a tool whose framework would show a model the `str` of an object.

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


def _hides_a_field(value: Any, to_text: Callable[[Any], str] = repr) -> bool:
    """Whether `value` holds a record whose text is anything but all its fields, in full.

    `repr=False`, or the author's own `__repr__` or `__str__`, may be keeping a secret. No list of
    fields says what such a method shows, so its text is compared with the text of them all.
    """
    if isinstance(value, Mapping | list | tuple | Set | deque):
        return any(map(_hides_a_field, value.values() if isinstance(value, Mapping) else value))
    fields = {name: getattr(value, name, None) for name in field_names(type(value))}
    if isinstance(value, BaseModel):
        fields |= value.model_extra or {}
    if not fields:
        return False
    pairs = [f"{name}={item!r}" for name, item in fields.items()]
    text = to_text(value)
    # pydantic's `str` has no class name and no commas.
    is_complete = text.endswith(f"({', '.join(pairs)})") or text == " ".join(pairs)
    return not is_complete or any(map(_hides_a_field, fields.values()))


def present(
    value: Any, parts: list[Any], native: Any = None, *, withholds: bool = False
) -> Presented:
    """Keep `value` for the program, and give the model `parts`, a line each.

    A part is text, JSON data or `Media`, which is sent beside the text and only named at its end.
    """
    if parts == [value]:
        return Presented(value, native=native)
    media = tuple(part for part in parts if isinstance(part, Media))
    text = "\n".join(_line(part) for part in parts if not isinstance(part, Media))
    # A server built on this package has put the placeholders in its own text already.
    unnamed = [each for each in media if f'"size":{len(each.data)}}}' not in text]
    lines = [text, *(_line(media_placeholder(each)) for each in unnamed)]
    return Presented(value, "\n".join(filter(None, lines)), media, native, withholds)


def media_or(data: Any, read: Callable[[Any], MediaFields | None], block: Any) -> Any:
    """The `Media` that `read` finds in `block`, or else `data`, as for a link."""
    try:
        fields = read(block)
        return data if fields is None else Media(*fields)
    except ValueError:
        # The tool has run, so its other parts must still arrive.
        return "[A file was left out here, because its data or its media type is malformed.]"


def _line(part: Any) -> str:
    return part if isinstance(part, str) else encode(part).decode()

"""What the agent framework adapters share. All four frameworks are built on pydantic."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from pydantic import ValidationError

from standard_tool import (
    Issue,
    SchemaError,
    StandardToolValidationError,
    Tool,
    ToolError,
    Toolset,
)
from standard_tool._jsonschema import Schema, transform

Adopted = Tool[Any, Any]
_Native = TypeVar("_Native")

NEEDS_APPROVAL = "it needs approval, which only its framework can ask for"


async def meta_from(context: Any, hook: Callable[[Any], Any] | None) -> Any:
    if hook is None:
        return context
    meta = hook(context)
    return await meta if inspect.isawaitable(meta) else meta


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
            # Like a foreign tool, it validates for itself too, and a model may read those issues.
            tools.append(adopt(native)._replace(_is_foreign=True))
        except SchemaError as error:
            refusals.append(f"cannot import {getattr(native, 'name', native)!r}: {error}")
    if refusals:
        raise SchemaError("\n".join([*refusals, "Leave these tools out of the call."]))
    return Toolset(tools)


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

"""What every provider's `definitions` has in common."""

import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from standard_tool._jsonschema import Schema, as_one_object, share_repeats, with_items
from standard_tool._tools import ToolDescription, Tools, describe_tools
from standard_tool.errors import SchemaError
from standard_tool.providers._aliases import refused_names, with_key_aliases
from standard_tool.providers._subset import Inexpressible

Strict = bool | Literal["auto"]
Rewrite = Callable[[Schema], Schema]
"""Returns the schema of an object in a provider's restricted dialect, or raises `Inexpressible`."""


@dataclass(frozen=True)
class Declaration:
    """A tool, with a name and an input schema that one provider takes."""

    source: ToolDescription
    name: str
    schema: Schema
    is_strict: bool

    @property
    def strict_flag(self) -> dict[str, bool]:
        """The field `strict`, left out when false: models with no strict mode refuse it."""
        return {"strict": True} if self.is_strict else {}

    def fields(self, module: str, **own: Any) -> dict[str, Any]:
        """Return its name and description, a provider's `own` fields, and its `meta[module]`."""
        common = {"name": self.name, "description": self.source.description}
        return common | own | self.source.extra_fields(module)


def declare(
    tools: Tools,
    names: str,
    *,
    keys: str | None = None,
    strict: Strict = False,
    rewrite: Rewrite = lambda schema: schema,
    also_refused: Collection[str] = (),
    references: bool = True,
) -> Iterator[Declaration]:
    """Make each tool fit a provider.

    Args:
        tools: What the user passed.
        names: The pattern of the tool names that it takes. Others get an alias.
        keys: The same for property keys, if it has a rule for them.
        strict: What the user passed.
        rewrite: Its strict mode.
        also_refused: What it refuses at the root, beyond what every provider does.
        references: Whether it takes `$ref`, so that repeats can be written once.
    """
    check_strict(strict)
    described = describe_tools(tools)
    aliases = refused_names([tool.name for tool in described], names)
    for tool in described:
        subject = f"tool {tool.name!r}"
        try:
            root = as_one_object(tool.input_schema or {}, also_refused)
        except SchemaError as error:
            raise SchemaError(f"{subject}: {error}") from None
        root = with_key_aliases(root, keys) if keys else root
        sent = strict_form(subject, closed_if_empty(tool, root), strict, rewrite)
        schema = sent or with_items(root)
        if references and sent is None:
            schema = share_repeats(schema)
        yield Declaration(tool, aliases.get(tool.name, tool.name), schema, sent is not None)


def closed_if_empty(tool: ToolDescription, root: Schema) -> Schema:
    """Close an open root that lists no properties: that is the usual way to write "no input"."""
    is_empty = tool.input_schema is None or tool.input_schema.get("properties") == {}
    return {"additionalProperties": False, **root} if is_empty and not root["properties"] else root


def check_strict(strict: object) -> None:
    if not isinstance(strict, bool) and strict != "auto":
        raise ValueError(f"strict must be True, False or 'auto', not {strict!r}")


def strict_form(subject: str, root: Schema, strict: Strict, rewrite: Rewrite) -> Schema | None:
    """Return the strict schema, or None if `root` is to be sent as non-strict."""
    if not strict:
        return None
    try:
        return rewrite(root)
    except Inexpressible as error:
        if strict == "auto":
            return None
        raise SchemaError(
            f"{subject} cannot be strict: {error}, or pass strict='auto' to send it as non-strict"
        ) from None


def warn_if_too_many(count: int, limit: int, api: str) -> None:
    if count > limit:
        warnings.warn(
            f"{api} takes at most {limit} tools, and these are {count}; "
            "send tools.searchable(), or the best matches from tools.search(query)",
            stacklevel=3,
        )

"""Tools described in text: a Markdown reference for people, and a summary for a prompt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from standard_tool._fields import Field
from standard_tool._jsonschema import Schema, pointer
from standard_tool._tools import ToolDescription, Tools, describe_tools

__all__ = ["markdown", "prompt"]

_HINTS = {
    "readOnlyHint": "read-only",
    "destructiveHint": "destructive",
    "idempotentHint": "idempotent",
    "openWorldHint": "open-world",
}
# A code span, which is kept, or a character that would start markup.
_MARKUP = re.compile(
    r"(?<!`)(?P<ticks>`{1,2})[^`]+(?P=ticks)(?!`)"
    r"|[\\`*<\[\]~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#>=]|^-(?! \w)"
)


def markdown(tools: Tools) -> str:
    """Write a reference with a section for each tool, and a table row for each field at any depth.

    Args:
        tools: A Toolset, a list of tools or one tool.

    Returns:
        Markdown, in which the tools' own text is escaped.

    Raises:
        SchemaError: A tool's schema cannot be written as JSON Schema.
    """
    blocks = [block for tool in describe_tools(tools) for block in _section(tool)]
    return "\n\n".join(["# Tools", *blocks]) + "\n"


def prompt(tools: Tools) -> str:
    """Describe the tools compactly, for a system prompt.

    Args:
        tools: A Toolset, a list of tools or one tool.

    Returns:
        Plain text, with a line for each tool, each input field and each result.

    Raises:
        SchemaError: A tool's schema cannot be written as JSON Schema.
    """
    return "\n".join("\n".join(_entry(tool)) + "\n" for tool in describe_tools(tools))


@dataclass(frozen=True)
class _Row:
    name: str
    field: Field
    is_key: bool
    """False for an array's items or a map's values, which are neither required nor optional."""
    options: tuple[int, ...]
    """Which branch it is in, for each union above it."""
    same_as: str | None
    """The earlier row whose fields it shares; empty for the whole value."""

    def notes(self) -> list[str]:
        notes = [f"in option {'.'.join(map(str, self.options))}"] if self.options else []
        notes += self.field.constraints
        if self.same_as is not None:
            notes.append(f"same shape as {self.same_as or 'the whole value'}")
        return notes


def _rows(schema: Schema) -> list[_Row]:
    """The root, then every field. Each definition is spelt out once, so recursion ends."""
    # The root of a recursive model is a copy of one of its definitions.
    seen = {
        pointer(("$defs", key)): ""
        for key, part in schema.get("$defs", {}).items()
        if isinstance(part, dict) and "properties" in part and _shape(part) == _shape(schema)
    }

    def visit(field: Field, name: str, options: tuple[int, ...], is_key: bool) -> Iterator[_Row]:
        same_as = next((seen[ref] for ref in field.refs if ref in seen), None)
        if is_key or same_as is not None:
            yield _Row(name, field, is_key, options, same_as)
        if same_as is not None:
            return
        if not (field.is_scalar or field.is_folded):
            seen.update(dict.fromkeys(field.refs, name))
        prefix = f"{name}." if name else ""
        for part in field.properties:
            yield from visit(part, prefix + part.path[-1], options, True)
        for i, part in enumerate(field.positions):
            yield from visit(part, f"{name}[{i}]", options, False)
        if field.item:
            inner = f"{name}[]" if "array" in field.types else f"{prefix}*"
            yield from visit(field.item, inner, options, False)
        shapes = [branch for branch in field.branches if not branch.is_scalar]
        for i, part in enumerate(shapes, 1):
            yield from visit(part, name, (*options, i) if shapes[1:] else options, False)

    return list(visit(Field.of(schema), "", (), True))


def _shape(schema: Schema) -> tuple[Any, Any]:
    return schema.get("properties"), schema.get("required")


def _hints(tool: ToolDescription) -> list[str]:
    return [word for hint, word in _HINTS.items() if tool.annotations.get(hint)]


def _section(tool: ToolDescription) -> Iterator[str]:
    yield f"## {_code(tool.name)}"
    if tool.title:
        yield f"**{_text(tool.title)}**"
    if tool.description:
        yield "\n".join(map(_text, tool.description.splitlines()))
    if hints := _hints(tool):
        yield f"Hints: {', '.join(hints)}."
    for heading, schema in (("Input", tool.input_schema), ("Output", tool.output_schema)):
        if schema is None:
            continue
        root, *rows = _rows(schema)
        yield f"### {heading}"
        if not root.field.properties:
            summary = "; ".join([_text(root.field.type_name), *map(_note, root.notes())])
            yield "No fields." if root.field.is_empty else f"Type: {summary}."
        if root.field.description not in ("", tool.description):
            yield _text(root.field.description)
        if rows:
            head = ["| Field | Type | Required | Default | Constraints | Description |"]
            yield "\n".join([*head, "|---" * 6 + "|", *map(_table_row, rows)])


def _table_row(row: _Row) -> str:
    field = row.field
    cells = [
        _code(row.name),
        _text(field.type_name),
        ("yes" if field.required else "no") if row.is_key else "",
        _code(field.default) if field.default else "",
        "; ".join(map(_note, row.notes())),
        _text(field.description),
    ]
    # A table is split at its bars before anything else is read, code spans included.
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _note(note: str) -> str:
    """A pattern or a field's name is set as code, where it needs no escapes."""
    words, *literal = re.split(r"(?<=pattern )|(?<=same shape as )(?!the whole)", note, maxsplit=1)
    return " ".join([_text(words), *map(_code, literal)])


def _text(text: str) -> str:
    """One line of Markdown that reads as `text` does."""
    return _MARKUP.sub(lambda match: match[0] if match["ticks"] else "\\" + match[0], _line(text))


def _code(text: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " if "`" in text or not text else ""
    return f"{ticks}{space}{' '.join(text.splitlines())}{space}{ticks}"


def _line(text: str) -> str:
    return " ".join(text.split())


def _entry(tool: ToolDescription) -> Iterator[str]:
    hints = f" ({', '.join(_hints(tool))})" if _hints(tool) else ""
    yield f"{tool.name}{hints}: {_line(tool.description)}".rstrip()
    if tool.input_schema is not None:
        root, *rows = _rows(tool.input_schema)
        if not root.field.properties and not root.field.is_empty:
            yield f"  takes {', '.join([root.field.type_name, *root.notes()])}"
        yield from map(_prompt_row, rows)
    if tool.output_schema is not None:
        output = Field.of(tool.output_schema)
        fields = [f"{field.path[-1]}: {field.type_name}" for field in output.properties]
        yield "  returns " + (f"{{{', '.join(fields)}}}" if fields else output.type_name)


def _prompt_row(row: _Row) -> str:
    field = row.field
    presence = "required" if field.required else "optional"
    facts = [field.type_name]
    facts += [f"default {field.default}" if field.default else presence] * row.is_key
    line = f"  {_line(row.name)} ({', '.join(facts + row.notes())})"
    return f"{line}: {_line(field.description)}" if field.description else line

"""`standard-tool schema`: print the tools' schemas, or a provider's definitions."""

import argparse
import json
from importlib import import_module
from typing import Any, NamedTuple

from standard_tool._jsonschema import convert
from standard_tool._tools import ToolDescription, Toolset, describe_tools
from standard_tool.cli._targets import UsageError, add_target, load_tools
from standard_tool.errors import SchemaError

_WITH_STRICT = ("openai-chat", "openai-responses", "anthropic", "bedrock")
_WITHOUT_STRICT = ("gemini", "gemini-interactions", "ollama", "mcp")
_OWN_DIALECT = "draft-2020-12"
OPENAPI = "openapi-3.0"
DIALECTS = (_OWN_DIALECT, "draft-07", OPENAPI)


class Form(NamedTuple):
    """The options of the command."""

    reader: str | None = None
    strict: bool = False
    dialect: str = _OWN_DIALECT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--for",
        dest="reader",
        # A provider's module has an underscore where its name here has a dash.
        type=lambda name: name.replace("_", "-"),
        choices=[*_WITH_STRICT, *_WITHOUT_STRICT],
        help="print the definitions that this API takes",
    )
    form.add_argument(
        "--target",
        dest="dialect",
        choices=DIALECTS,
        help=f"the dialect of the schemas (default: {_OWN_DIALECT})",
    )
    parser.add_argument("--strict", action="store_true", help="use the provider's strict mode")


def run(args: argparse.Namespace) -> int:
    if args.strict and args.reader not in _WITH_STRICT:
        raise UsageError(f"--strict needs --for with one of {', '.join(_WITH_STRICT)}")
    form = Form(args.reader, args.strict, args.dialect or _OWN_DIALECT)
    print(json.dumps(definitions(load_tools(args.target), form), indent=2, ensure_ascii=False))
    return 0


def definitions(tools: Toolset, form: Form) -> list[Any]:
    if form.reader is None:
        return [_neutral(tool, form.dialect) for tool in describe_tools(tools)]
    name = "_mcp_wire" if form.reader == "mcp" else f"providers.{form.reader.replace('-', '_')}"
    options = {"strict": True} if form.strict else {}
    return list(import_module(f"standard_tool.{name}").definitions(tools, **options))


def _neutral(tool: ToolDescription, dialect: str) -> dict[str, Any]:
    schemas = {"input_schema": tool.input_schema, "output_schema": tool.output_schema}
    if dialect != _OWN_DIALECT:
        try:
            schemas = {key: schema and convert(schema, dialect) for key, schema in schemas.items()}
        except SchemaError as error:
            raise SchemaError(f"tool {tool.name!r}: {error}") from None
    return {"name": tool.name, "title": tool.title, "description": tool.description, **schemas}

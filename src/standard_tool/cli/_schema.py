"""`standard-tool schema`: print the tools' schemas, or a provider's definitions."""

import argparse
import json
from importlib import import_module
from typing import Any

from standard_tool._jsonschema import convert
from standard_tool._tools import ToolDescription, describe_tools
from standard_tool.cli._targets import UsageError, add_target, load_tools
from standard_tool.errors import SchemaError

_WITH_STRICT = ("openai-chat", "openai-responses", "anthropic", "bedrock")
_WITHOUT_STRICT = ("gemini", "gemini-interactions", "ollama", "mcp")
_OWN_DIALECT = "draft-2020-12"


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
        choices=[_OWN_DIALECT, "draft-07", "openapi-3.0"],
        help=f"the dialect of the schemas (default: {_OWN_DIALECT})",
    )
    parser.add_argument("--strict", action="store_true", help="use the provider's strict mode")


def run(args: argparse.Namespace) -> int:
    if args.strict and args.reader not in _WITH_STRICT:
        raise UsageError(f"--strict needs --for with one of {', '.join(_WITH_STRICT)}")
    tools = load_tools(args.target)
    if args.reader is None:
        data = [_neutral(tool, args.dialect or _OWN_DIALECT) for tool in describe_tools(tools)]
    elif args.reader == "mcp":
        from standard_tool._mcp_wire import definitions

        data = definitions(tools)
    else:
        provider = import_module(f"standard_tool.providers.{args.reader.replace('-', '_')}")
        data = provider.definitions(tools, **({"strict": True} if args.strict else {}))
    print(json.dumps(data, indent=2, ensure_ascii=False))
    return 0


def _neutral(tool: ToolDescription, dialect: str) -> dict[str, Any]:
    schemas = {"input_schema": tool.input_schema, "output_schema": tool.output_schema}
    if dialect != _OWN_DIALECT:
        try:
            schemas = {key: schema and convert(schema, dialect) for key, schema in schemas.items()}
        except SchemaError as error:
            raise SchemaError(f"tool {tool.name!r}: {error}") from None
    return {"name": tool.name, "title": tool.title, "description": tool.description, **schemas}

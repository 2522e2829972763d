"""Each server takes our tools and answer formats, and compiles a grammar for them."""

import importlib
import json
from dataclasses import make_dataclass
from pathlib import Path
from typing import Any

import marshmallow
import ollama
import openai
import pydantic
import pytest

from standard_tool import SchemaError
from standard_tool._jsonschema import embed
from standard_tool.providers import anthropic, openai_chat, openai_responses
from tests import test_types_against_pydantic as leaves
from tests.core.test_types import CASES
from tests.providers.grammars import PATTERNS, SHAPES
from tests.providers.wire import closed, echo
from tests.real_servers.apis import APIS, LLAMA_CHAT, OLLAMA_CHAT, on

TEXT = {"type": "string"}


def reference_models(request):
    for path in sorted(Path(__file__).parents[1].glob("reference/*_models.py")):
        module = importlib.import_module(f"tests.reference.{path.stem}")
        for name, model in module.suite.models.items():
            yield f"{path.stem}.{name}", model


def table_of_types(request):
    rows = CASES + leaves.TEXTS + leaves.OPEN_TEXTS + leaves.NUMBERS + leaves.OTHERS
    for annotation in dict.fromkeys([*(row[0] for row in rows), bytes, list, dict[str, Any]]):
        yield str(annotation), make_dataclass("Holder", [("x", annotation)])


def hard_cases(request):
    for name in ("HttpUrl", "AwareDatetime", "NaiveDatetime", "UUID4", "Base64Bytes", "JsonValue"):
        yield name, pydantic.create_model("Model", x=(getattr(pydantic, name), ...))
    code = marshmallow.fields.String(validate=marshmallow.validate.Regexp(r"[A-Z]\d+"))
    yield "Regexp", marshmallow.Schema.from_dict({"code": code, "url": marshmallow.fields.Url()})
    yield from ((each, closed({"x": TEXT | {"pattern": each}})) for each in PATTERNS)
    yield from ((json.dumps(shape), closed({"x": shape})) for shape, _ in SHAPES)


def github(request):
    if not (folder := request.config.getoption("--public-data")):
        pytest.skip("needs the folder of public test files")
    listed = json.loads((folder / "github-mcp-tools/tools.json").read_bytes())
    assert len(listed) == 117
    return [(tool["name"], tool["inputSchema"]) for tool in listed]


every_source = pytest.mark.parametrize(
    "source", [reference_models, table_of_types, hard_cases, github]
)


def modes(api):
    has_strict = api.module in (openai_chat, openai_responses, anthropic)
    return [{"strict": "auto"}, {"strict": False}] if has_strict else [{}]


@every_source
@on(*APIS)
def test_tools_are_accepted(api, server, source, request):
    tools = [echo(schema, f"t{i}") for i, (_, schema) in enumerate(source(request))]
    for mode in modes(api):
        for start in range(0, len(tools), 20):  # Anthropic's limit on strict tools.
            definitions = api.module.definitions(tools[start : start + 20], **mode)
            api.ask(server, "Go.", tools=definitions)


def schema_in(options):
    """The JSON Schema inside an answer's keyword arguments."""
    if "properties" in options:
        return options
    return schema_in(next(value for value in options.values() if isinstance(value, dict)))


@every_source
@on(*APIS)
def test_answer_formats_are_accepted(api, server, source, request):
    formats = []
    for name, schema in source(request):
        for mode in [{}] if api.module is anthropic else modes(api):
            try:
                formats.append((name, api.module.answer_format(schema, **mode)))
            except SchemaError:
                assert api.module is anthropic  # It has only a strict mode.
    assert len(formats) > 20
    # A request costs more than a grammar does, so each holds many of the schemas as its fields.
    for start in range(0, len(formats), 40):
        names, batch = zip(*formats[start : start + 40], strict=True)
        definitions = {}
        sent = [schema_in(options) for options in batch]
        fields = {f"k{i}": embed(each, f"K{i}", definitions) for i, each in enumerate(sent)}
        sent[0].clear()
        sent[0] |= closed(fields, **{"$defs": definitions})
        api.ask(server, "Go.", **batch[0])
        assert server.complaints() == [], names


@pytest.mark.parametrize("pattern", [r"^\d+$", "[0-9]+"])
@on(LLAMA_CHAT, OLLAMA_CHAT)
def test_a_pattern_that_is_sent_as_written_is_caught(api, server, pattern):
    schema = closed({"x": TEXT | {"pattern": pattern}})
    function = {"type": "function", "function": {"name": "t", "parameters": schema}}
    options = {"tools": [function]} if api is LLAMA_CHAT else {"format": schema}
    faults = []
    try:
        api.ask(server, "Go.", **options)
    except (openai.APIStatusError, ollama.ResponseError) as error:
        faults.append(error)
    assert faults + server.complaints()

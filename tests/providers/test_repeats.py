"""A repeated enum or record is written once, wherever references are taken."""

import json
from copy import deepcopy
from dataclasses import make_dataclass
from enum import Enum

import pytest
from jsonschema import Draft202012Validator

from standard_tool import Toolset, _mcp_wire, tool
from standard_tool._jsonschema import share_repeats
from standard_tool._jsonschema._refs import inline
from standard_tool.cli._changes import schema_changes
from standard_tool.providers import anthropic, gemini, gemini_interactions, ollama
from tests.providers import dialects, wire
from tests.providers.wire import closed, echo

CODES = [f"country-{n}" for n in range(120)]
Country = Enum("Country", {f"C{n}": code for n, code in enumerate(CODES)})
COUNTRY, TEXT = {"type": "string", "enum": CODES}, {"type": "string"}
ADDRESS = closed({"country": COUNTRY} | {f"line{n}": TEXT for n in range(6)})


def times_written(definition, text="country-119"):
    return json.dumps(definition).count(text)


def record(library, name, fields):
    if library == "dataclasses":
        return make_dataclass(name, fields.items())
    module = pytest.importorskip(library)
    if library == "msgspec":
        return module.defstruct(name, list(fields.items()))
    if library == "pydantic":
        return module.create_model(name, **{key: (cls, ...) for key, cls in fields.items()})
    if library == "attrs":
        return module.make_class(name, {key: module.field(type=cls) for key, cls in fields.items()})
    made = {
        key: module.fields.Enum(cls, by_value=True, required=True)
        if cls is Country
        else module.fields.Nested(cls, required=True)
        for key, cls in fields.items()
    }
    return module.Schema.from_dict(made, name=name)


@tool
def travel(origin: Country, via: Country | None = None, home: Country = Country.C3) -> list:
    """Plan a journey.

    Args:
        origin: Where it starts.
        via: Where it stops.
    """
    return [origin, via, home]


@pytest.mark.parametrize("library", ["dataclasses", "msgspec", "pydantic", "attrs", "marshmallow"])
@pytest.mark.parametrize("provider", wire.STRICT, ids=str)
def test_an_enum_in_nine_records_has_a_strict_form(provider, library):
    stops = {f"stop{n}": record(library, f"Stop{n}", {f"in{n}": Country}) for n in range(9)}

    @tool
    def plan(route: record(library, "Route", stops)) -> str:
        """Plan a route."""
        return "planned"

    strict = provider.schema_of(plan, strict=True)
    assert dialects.strict_faults(str(provider), strict) == []
    assert times_written(strict) == times_written(provider.schema_of(plan)) == 1
    data = {f"stop{n}": {f"in{n}": CODES[n]} for n in range(9)}
    assert Draft202012Validator(strict).is_valid(data)
    assert not Draft202012Validator(strict).is_valid(data | {"stop8": {"in8": "Atlantis"}})
    assert "planned" in provider.call(Toolset([plan]), "plan", data)


@pytest.mark.parametrize("provider", wire.STRICT, ids=str)
def test_descriptions_and_defaults_stay_with_their_parameters(provider):
    strict = provider.schema_of(travel, strict=True)
    assert dialects.strict_faults(str(provider), strict) == []
    assert times_written(strict) == 1
    notes = [each["description"] for each in strict["properties"].values()]
    assert notes == ["Where it starts.", "Where it stops.", 'Default: "country-3"']
    answer = provider.call(
        Toolset([travel]), "travel", {"origin": CODES[1], "via": None, "home": None}
    )
    assert json.loads(answer) == [CODES[1], None, CODES[3]]


def test_it_is_written_once_for_frameworks_mcp_gemini_and_search():
    tools = Toolset([travel])
    schema = tools.definitions()[0].input_schema
    assert schema["$defs"] == {"Enum1": COUNTRY}
    assert schema["properties"]["home"] == {"$ref": "#/$defs/Enum1", "default": "country-3"}
    for module in (_mcp_wire, gemini, gemini_interactions):
        assert times_written(module.definitions(tools)) == 1
    found = tools.searchable().call("search_tools", {"query": "journey"})
    assert times_written(found.data) == 1


def test_an_output_schema_is_shortened_for_mcp():
    @tool
    def border() -> tuple[Country, Country]:
        """Name two neighbours."""

    assert times_written(_mcp_wire.definitions(border)) == 1


def test_it_is_written_out_where_references_are_not_taken():
    for listed in ollama.definitions(travel), gemini.definitions(travel, openapi_subset=True):
        assert times_written(listed) >= 3
        assert not times_written(listed, "$ref")


@pytest.mark.parametrize("keyword", ["description", "title"])
def test_references_take_nothing_from_claudes_budget(keyword):
    many = closed({f"p{n}": COUNTRY | {keyword: f"Stop {n}"} for n in range(20)})
    [listed] = anthropic.definitions(echo(many), strict=True)
    assert dialects.anthropic_faults(listed["input_schema"]) == []
    assert times_written(listed) == (1 if keyword == "description" else 20)


def described(schema, text):
    return schema | {"description": text}


HOME = {"$ref": "#/$defs/Home"}
REPEATS = {
    "records": closed({"a": described(ADDRESS, "Home"), "b": described(ADDRESS, "Work")}),
    "inside and out": closed(
        {"a": ADDRESS, "b": {"type": "array", "items": ADDRESS}, "c": COUNTRY}
    ),
    "one description": closed({"a": described(COUNTRY, "ISO"), "b": described(COUNTRY, "ISO")}),
    "a definition": closed({"a": HOME, "b": HOME, "c": ADDRESS}) | {"$defs": {"Home": ADDRESS}},
    "a described definition": closed({"a": HOME, "b": ADDRESS})
    | {"$defs": {"Home": described(ADDRESS, "Home")}},
    "a taken name": closed({"a": COUNTRY, "b": COUNTRY, "c": {"$ref": "#/$defs/Enum1"}})
    | {"$defs": {"Enum1": TEXT}},
    "keywords as keys": closed({"enum": COUNTRY, "properties": {"anyOf": [COUNTRY, {"const": 1}]}}),
}


@pytest.mark.parametrize("name", REPEATS)
def test_the_shorter_schema_says_the_same(name):
    schema = deepcopy(REPEATS[name])
    shared = share_repeats(schema)
    assert schema == REPEATS[name]
    assert times_written(shared) == 1
    assert len(json.dumps(shared)) < len(json.dumps(schema))
    assert inline(shared) == inline(schema)
    assert share_repeats(shared) == shared
    assert schema_changes("input", schema, shared) == schema_changes("output", shared, schema) == []


def test_what_repeats_only_with_its_record_stays_inside_it():
    assert share_repeats(REPEATS["records"])["$defs"] == {"Record1": ADDRESS}


@pytest.mark.parametrize(
    "properties",
    [
        {key: {"type": "string", "enum": ["low", "medium", "high"]} for key in "abc"},
        {"a": {"enum": [*CODES, 1]}, "b": {"enum": [*CODES, True]}},
        {"a": ADDRESS, "b": ADDRESS, "c": {"$ref": "#/properties/a/properties/line1"}},
        {"a": COUNTRY, "b": closed({"c": COUNTRY}) | {"$id": "urn:other"}},
    ],
    ids=["too small", "1 is not true", "a pointer into it", "another base"],
)
def test_what_cannot_gain_or_cannot_move_is_left(properties):
    assert share_repeats(closed(properties)) == closed(properties)

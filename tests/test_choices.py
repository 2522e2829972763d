"""Choices keep their author's order, and a form shows the names of numbered members."""

import json
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Literal

import attrs
import marshmallow
import msgspec
import pydantic
import pytest
from marshmallow import fields, validate
from mashumaro import DataClassDictMixin
from starlette.testclient import TestClient

from standard_tool import as_schema, standard_tool, tool
from standard_tool.integrations.http import app
from tests.http.pages import Page
from tests.reference.drf_models import s as drf

SIZES = ["small", "medium", "large"]
Size = Literal["small", "medium", "large"]
Level = Enum("Level", {"HIGH": 3, "LOW": 1})
Rank = IntEnum("Rank", {"FIRST": 1, "SECOND": 2})


def model(*bases):
    return type("Model", bases, {"__annotations__": {"size": Size, "level": Level}})


def marshmallow_model(sizes):
    size = fields.Str(required=True, validate=validate.OneOf(sizes))
    level = fields.Enum(Level, by_value=True, required=True)
    return marshmallow.Schema.from_dict({"size": size, "level": level})


def drf_model(sizes):
    size, level = drf.ChoiceField(sizes), drf.ChoiceField([(3, "HIGH"), (1, "LOW")])
    return type("Model", (drf.Serializer,), {"size": size, "level": level})


def attrs_model(sizes):
    size = attrs.field(type=str, validator=attrs.validators.in_(sizes))
    return attrs.make_class("Model", {"size": size, "level": attrs.field(type=Level)})


MODELS = {
    "dataclass": dataclass(model()),
    "msgspec": model(msgspec.Struct),
    "pydantic": model(pydantic.BaseModel),
    "mashumaro": dataclass(model(DataClassDictMixin)),
    "attrs": attrs_model(SIZES),
    "marshmallow": marshmallow_model(SIZES),
    "drf": drf_model(SIZES),
}


def options(page):
    return [option["text"] for option in page.all(tag="option") if option["value"]]


@pytest.mark.parametrize("library", MODELS)
def test_the_order_is_the_authors_and_only_a_form_has_the_names(library):
    schema = as_schema(MODELS[library])
    assert schema.to_json_schema()["properties"] == {
        "size": {"type": "string", "enum": SIZES},
        "level": {"type": "integer", "enum": [3, 1]},
    }
    subject = standard_tool(name="t", description="A tool.", input_schema=schema, execute=repr)
    assert options(Page(TestClient(app(subject)))) == [*SIZES, "HIGH", "LOW"]


@pytest.mark.parametrize("kind", [set, frozenset])
@pytest.mark.parametrize("make", [attrs_model, marshmallow_model, drf_model])
def test_a_set_is_sorted(make, kind):
    size = as_schema(make(kind("qwertyuiop"))).to_json_schema()["properties"]["size"]
    assert size["enum"] == sorted("qwertyuiop")


def test_names_in_unions_lists_keys_and_results():
    @tool
    def t(a: Level | Literal["off"] | None, b: set[Rank], c: dict[Rank, int]) -> list[Level]:
        """A tool."""
        return [a]

    schema = t.input_schema.to_json_schema()
    assert schema["properties"]["a"] == {"anyOf": [{"enum": [3, 1, "off"]}, {"type": "null"}]}
    assert "FIRST" not in json.dumps(schema)
    page = Page(TestClient(app(t)))
    assert options(page) == ["HIGH", "LOW", '"off"', "FIRST", "SECOND"]
    assert "FIRST SECOND" in page.text(**{"class": "options"})
    assert page.send({"a": "3"}).text(tag="li") == "HIGH"

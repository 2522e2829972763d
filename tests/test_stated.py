"""What the code states reaches the schema: a rule that has no keyword, and an annotated type."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated, Any

import annotated_types
import attrs
import cattrs
import marshmallow
import msgspec
import pydantic
import pytest
from django.core import validators
from django.db import models
from django.utils.functional import cached_property
from marshmallow import fields, validate
from mashumaro import DataClassDictMixin
from rest_framework import serializers

from standard_tool import SchemaError, as_schema, tool
from standard_tool_bridges.attrs import AttrsSchema
from tests.django_project import setup

setup()
DAY, INT, STR = date(2026, 1, 1), {"type": "integer"}, {"type": "string"}
FROM_DAY = "The day. Must be no earlier than 2026-01-01."


def properties(native, mode="input"):
    return as_schema(native).to_json_schema(mode=mode)["properties"]


def drf(field):
    return type("One", (serializers.Serializer,), {"x": field})


def with_validator(annotation, validator, **options):
    field = attrs.field(type=annotation, validator=validator, **options)
    return attrs.make_class("One", {"x": field})


@dataclass
class Plain:
    """A booking.

    Attributes:
        x: The day.
    """

    x: Annotated[date, annotated_types.Ge(DAY)]


class Model(pydantic.BaseModel):
    x: date = pydantic.Field(ge=DAY, description="The day.")


@pytest.mark.parametrize(
    ("native", "description"),
    [
        (Plain, FROM_DAY),
        (Model, FROM_DAY),
        (
            with_validator(date, attrs.validators.ge(DAY), metadata={"description": "The day."}),
            FROM_DAY,
        ),
        (with_validator(date, attrs.validators.in_([DAY])), "Must be one of 2026-01-01."),
        (
            {"x": fields.Date(validate=validate.Range(DAY), metadata={"description": "The day."})},
            FROM_DAY,
        ),
        ({"x": fields.Decimal(validate=validate.NoneOf([Decimal("1.5")]))}, "Must be none of 1.5."),
        (
            drf(
                serializers.DateField(
                    validators=[validators.MinValueValidator(DAY)], help_text="The day."
                )
            ),
            FROM_DAY,
        ),
        (drf(serializers.DurationField(max_value=timedelta(1))), "Must be at most P1D."),
        (drf(serializers.DecimalField(None, 2)), "At most 2 decimal places."),
        (drf(serializers.IPAddressField(protocol="IPv4")), "Must be an IPv4 address."),
    ],
)
def test_a_rule_with_no_keyword_ends_the_description(native, description):
    assert properties(native)["x"]["description"] == description


def test_a_parameters_description_keeps_the_rule():
    @tool
    def book(x: Annotated[date, validate.Range(DAY)]):
        """Book a day.

        Args:
            x: The day.
        """

    assert properties(book.input_schema)["x"]["description"] == FROM_DAY


class Shelf(models.Model):
    above = models.ForeignKey("self", models.CASCADE, null=True)
    built = models.DateField()

    class Meta:
        app_label = "stated"

    @cached_property
    def width(self) -> int:
        return 1

    @functools.cached_property
    def depth(self) -> int:
        return 2


def test_a_django_models_properties_have_their_types():
    class ShelfSerializer(serializers.ModelSerializer):
        upper = serializers.ReadOnlyField(source="above.width")
        day = serializers.ReadOnlyField(source="built")

        class Meta:
            model = Shelf
            fields = ("width", "depth", "upper", "day")

    number = {"anyOf": [INT, {"type": "null"}]}
    expected = dict.fromkeys(("width", "depth", "upper"), number)
    assert properties(ShelfSerializer, "output") == expected | {"day": STR | {"format": "date"}}
    dumped = as_schema(ShelfSerializer).dump(Shelf(above=Shelf(), built=DAY))
    assert dumped == {"width": 1, "depth": 2, "upper": 1, "day": "2026-01-01"}


@dataclass
class Node:
    children: "list[Node]"


class Pin(fields.Field):
    def _serialize(self, value, attr, obj, **kwargs) -> str:
        return str(value)

    def _deserialize(self, value: str, attr, data, **kwargs):
        return int(value)


class Code(fields.Field):
    def _jsonschema_type_mapping(self):
        return STR | {"pattern": "^a"}


def tree(obj) -> Node:
    return Node([Node([])])


class NodeSchema(marshmallow.Schema):
    size = fields.Method("get_size", "load_size")
    pin = Pin()
    code = Code()
    first = fields.Function(tree)
    second = fields.Function(tree)
    own = fields.Method("get_own")

    def get_size(self, obj) -> int:
        return obj["size"]

    def load_size(self, value: int):
        return value

    def get_own(self, obj) -> "list[NodeSchema]":
        return []


def test_marshmallows_functions_have_their_types():
    stated = {"size": INT, "pin": STR, "code": STR | {"pattern": "^a"}}
    assert properties(NodeSchema) == stated
    output = properties(NodeSchema, "output")
    assert {name: output[name] for name in stated} == stated
    assert output["own"]["type"] == "array"
    row = {"size": 1, "pin": 7, "code": "a"}
    nodes = dict.fromkeys(("first", "second"), {"children": [{"children": []}]})  # noqa: RUF024
    assert as_schema(NodeSchema).dump(row) == row | nodes | {"pin": "7", "own": []}
    assert '"children"' in str(as_schema(NodeSchema).to_json_schema(mode="output")).replace(
        "'", '"'
    )


def test_a_schema_with_its_own_load_and_only_dump_only_fields_is_closed():
    class Row(marshmallow.Schema):
        id = fields.Integer(dump_only=True)

        def load(self, data, **options):  # As marshmallow-sqlalchemy's schemas have.
            return super().load(data, **options)

    assert as_schema(Row).to_json_schema()["additionalProperties"] is False


@attrs.define
class Mark:
    at: float


@pytest.mark.parametrize(
    "takes",
    [Sequence[Mark | Mapping[str, Any]], Iterable[Mark | dict] | None, Sequence[Any], list],
    ids=str,
)
def test_an_open_field_converter_gets_what_cattrs_gives_it(takes):
    def convert(marks: takes):
        return [mark if isinstance(mark, Mark) else Mark(**mark) for mark in marks]

    cls = attrs.make_class("Marks", {"marks": attrs.field(type=list[Mark], converter=convert)})
    converter = cattrs.Converter()
    schema, good = AttrsSchema(cls, converter), {"marks": [{"at": 1}]}
    assert repr(schema.validate(good).value) == repr(converter.structure(good, cls))
    for bad in ({"at": "x"}, {"att": 1}):
        assert schema.validate({"marks": [bad]}).issues[0].path == ("marks", 0, "at")


class Upload(serializers.Serializer):
    file = serializers.FileField()


class Dangling(marshmallow.Schema):
    other = fields.Nested("Nowhere")


class Struct(msgspec.Struct):
    x: int


@dataclass
class Mixed(DataClassDictMixin):
    x: int


@pytest.mark.parametrize(
    ("marker", "reason"),
    [
        (Upload, "cannot carry an upload"),
        (Dangling, "'Nowhere' was not found"),
        (Mark, "annotate with Mark"),
        (Struct, "annotate with Struct"),
        (Mixed, "annotate with Mixed"),
    ],
)
def test_a_schema_that_cannot_annotate_a_dict_gives_its_reason(marker, reason):
    for native in (Annotated[dict, marker], list[Annotated[dict, marker]]):
        with pytest.raises(SchemaError, match=reason):
            as_schema(native)

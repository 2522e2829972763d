"""marshmallow-enum, marshmallow-oneofschema, webargs, and fields that apispec is told about."""

import enum
import re
from dataclasses import dataclass
from typing import Annotated, Any

import pytest
from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import EXCLUDE, Schema, ValidationError, post_load, validate
from marshmallow_enum import EnumField
from marshmallow_oneofschema import OneOfSchema
from webargs import fields

from standard_tool import Issue, StandardToolValidationError, Toolset, as_schema, tool
from tests.addons.support import agrees, assert_strict, paths, properties

Color = enum.Enum("Color", {"RED": "red", "BLUE": "blue"})


def even(number):
    if number % 2:
        raise ValidationError("must be even")


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [
        (EnumField(Color), "RED", "red"),
        (EnumField(Color, by_value=True), "red", "RED"),
        (EnumField(Color, load_by=EnumField.NAME, dump_by=EnumField.VALUE), "RED", "red"),
        (EnumField(Color, allow_none=True), None, "name"),
        (fields.DelimitedList(fields.Int()), "1,2", [1, 2]),
        (fields.DelimitedList(fields.Int(validate=even), delimiter=";"), "2;4", "2;3"),
        (fields.DelimitedList(fields.Str(), validate=validate.Length(max=2)), "ab,cd", "a,b,c"),
        (fields.DelimitedTuple((fields.Date(), fields.Float())), "2026-03-01,1.5", "1.5"),
        (fields.Nested({"n": fields.Int()}), {"n": 1}, 1),
        (fields.Str(metadata={"pattern": re.compile("^a", re.IGNORECASE)}), "Ab", "b"),
        (fields.Str(metadata={"json_schema": {"allOf": [{"pattern": re.compile("a")}]}}), "a", "b"),
    ],
)
def test_a_field_has_its_wire_form(field, good, bad):
    native = Schema.from_dict({"it": field})
    agrees(native, native(), {"it": good})
    assert paths(native, {"it": bad}) == [("it",)]
    assert_strict(native)


def test_a_delimited_list_says_what_it_holds():
    colors = fields.DelimitedList(fields.Enum(Color), load_default=[Color.RED, Color.BLUE])
    assert properties({"colors": colors})["colors"] == {
        "type": "string",
        "description": 'Values joined by ",": each one of RED, BLUE.',
        "default": "RED,BLUE",
    }


def test_a_dict_of_fields_is_a_schema_even_with_the_keys_of_a_json_schema():
    arguments = {"type": fields.Str(required=True), "ids": fields.DelimitedList(fields.Int())}

    @tool
    def find(query: Annotated[dict[str, Any], arguments]) -> list[int]:
        """Find things."""
        return query["ids"]

    sent = {"type": "a", "ids": "1,2"}
    agrees(arguments, Schema.from_dict(arguments)(), sent)
    assert Toolset([find]).call("find", sent).data == [1, 2]
    assert paths(arguments, {}) == [("type",)]


def test_a_field_keeps_the_form_that_it_has_registered_with_apispec():
    class ObjectId(fields.Field):
        def _deserialize(self, value, attr, data, **kwargs):
            return int(value, 16)

        def _serialize(self, value, attr, obj, **kwargs):
            return f"{value:x}"

    class Count(fields.Field):
        pass

    APISpec("", "1", "3.1.0", plugins=[plugin := MarshmallowPlugin()])
    plugin.map_to_openapi_type(ObjectId, "string", "objectid")
    plugin.map_to_openapi_type(Count, fields.Integer)
    native = Schema.from_dict({"id": ObjectId(), "count": Count()})
    agrees(native, native(), {"id": "ff", "count": 1})
    wire = {"id": {"type": "string", "format": "objectid"}, "count": {"type": "integer"}}
    assert properties(native) == properties(native, "output") == wire
    assert_strict(native)


@dataclass
class Circle:
    radius: int
    secret: str = ""


@dataclass
class Group:
    shapes: list[Any]


class CircleSchema(Schema):
    radius = fields.Int(required=True, data_key="r", validate=even)
    secret = fields.Str(load_only=True)

    @post_load
    def make(self, data, **kwargs):
        return Circle(**data)


class GroupSchema(Schema):
    shapes = fields.List(fields.Nested(lambda: ShapeSchema()), required=True)

    @post_load
    def make(self, data, **kwargs):
        return Group(**data)


class ShapeSchema(OneOfSchema):
    type_field = "kind"
    type_schemas = {"circle": CircleSchema, "group": GroupSchema()}  # noqa: RUF012

    def get_obj_type(self, obj):
        return type(obj).__name__.lower()


CIRCLE = {"kind": "circle", "r": 2}
GROUP = {"kind": "group", "shapes": [CIRCLE | {"secret": "hush"}]}


def test_a_one_of_schema_is_a_tagged_union():
    assert agrees(ShapeSchema, ShapeSchema(), GROUP) == GROUP | {"shapes": [CIRCLE]}
    agrees(ShapeSchema(many=True), ShapeSchema(many=True), [CIRCLE, GROUP])
    assert paths(ShapeSchema, {"r": 2}) == paths(ShapeSchema, CIRCLE | {"kind": "x"}) == [("kind",)]
    assert paths(ShapeSchema, CIRCLE | {"shapes": []}) == [("shapes",)]
    result = as_schema(ShapeSchema).validate(GROUP | {"shapes": [CIRCLE | {"r": 1}]})
    assert result.issues == (Issue("must be even", ("shapes", 0, "r")),)


def test_a_one_of_schema_works_in_strict_mode_and_in_a_tool():
    class Round(ShapeSchema):
        type_schemas = {"circle": CircleSchema, "disc": CircleSchema}  # noqa: RUF012

    @tool
    def grow(shape: Annotated[Any, Round]) -> Annotated[Any, Round]:
        """Double a shape."""
        return Circle(shape.radius * 2)

    assert_strict(Schema.from_dict({"shape": fields.Nested(Round)}))
    assert Toolset([grow]).call("grow", {"shape": CIRCLE}).data == CIRCLE | {"r": 4}


def test_a_one_of_schema_dumps_a_mapping_by_its_tag_and_coerces_nothing():
    schema = as_schema(ShapeSchema)
    assert schema.dump({"kind": "circle", "radius": 2, "secret": "hush"}) == CIRCLE
    for wrong, path in [(Circle(2.5), ("r",)), (Group([object()]), ("shapes", 0))]:
        with pytest.raises(StandardToolValidationError) as caught:
            schema.dump(wrong)
        assert [issue.path for issue in caught.value.issues] == [path]


def test_a_one_of_schemas_own_choices_stand():
    class Guessing(ShapeSchema):
        def get_data_type(self, data):
            return "circle" if "r" in data else "group"

    agrees(Guessing, Guessing(), {"r": 2})
    agrees(ShapeSchema(unknown=EXCLUDE), ShapeSchema(unknown=EXCLUDE), CIRCLE | {"stray": 1})

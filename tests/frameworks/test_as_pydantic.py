"""`as_pydantic`, as pydantic itself sees it."""

import copy
import dataclasses
import json
import pickle
from typing import Annotated

import jsonschema
import marshmallow
import msgspec
import pydantic
import pytest
from marshmallow import fields

from standard_tool import SchemaError, Success, as_schema
from standard_tool.integrations.pydantic import as_pydantic
from tests.frameworks.answers import BAD, GOOD, STRICT, Order, each_library, message_for_bad


def errors(model, data):
    with pytest.raises(pydantic.ValidationError) as caught:
        model.model_validate(data)
    return [(error["loc"], error["msg"]) for error in caught.value.errors()]


@each_library
def test_it_shows_our_schema_and_gives_the_librarys_value(case):
    model = as_pydantic(case.schema)
    shown = {"title": model.__name__} | as_schema(case.schema).to_json_schema()
    assert model.model_json_schema() == shown
    assert model.model_validate(GOOD) == case.value
    assert model.model_validate_json(json.dumps(GOOD), strict=True) == case.value
    assert model(**GOOD) == case.value


@each_library
def test_issues_keep_their_paths_inside_another_model(case):
    outer = pydantic.create_model("Outer", orders=(list[as_pydantic(case.schema)], ...))
    where = ("orders", 1, "lines", 1, "qty")
    assert errors(outer, {"orders": [GOOD, BAD]}) == [(where, message_for_bad(case))]
    assert outer(orders=[GOOD]).model_dump() == {"orders": [case.dumped]}


@each_library
def test_null_is_absent_only_where_it_can_mean_nothing_else(case):
    model = as_pydantic(case.schema)
    assert model.model_validate(STRICT) == case.value
    kept = model.model_validate(STRICT | {"note": None})
    assert pydantic.TypeAdapter(model).dump_python(kept) == case.dumped | {"note": None}
    assert [where for where, _ in errors(model, STRICT | {"due": None})] == [("due",)]
    assert [where for where, _ in errors(model, STRICT | {"other": None})] == [("other",)]
    assert [where for where, _ in errors(model, STRICT | BAD)] == [("lines", 1, "qty")]


def test_an_instance_is_kept():
    order = as_pydantic(Order).model_validate(GOOD)
    assert as_pydantic(Order).model_validate(order) is order


def test_a_validators_message_stays_text_and_the_input_is_not_echoed():
    def refuse(value):
        raise marshmallow.ValidationError("not {one} of {0}")

    model = as_pydantic(marshmallow.Schema.from_dict({"pin": fields.String(validate=refuse)}))
    assert errors(model, {"pin": "hunter2"}) == [(("pin",), "not {one} of {0}")]
    assert errors(model, {"\ud800": 1})
    with pytest.raises(pydantic.ValidationError) as caught:
        model.model_validate({"pin": "hunter2"})
    assert "hunter2" not in str(caught.value) + caught.value.json()


class Account(marshmallow.Schema):
    name = fields.String(required=True)
    password = fields.String(required=True, load_only=True)


class Login(msgspec.Struct):
    name: str
    password: Annotated[str, msgspec.Meta(extra_json_schema={"writeOnly": True})]


RAW_LOGIN = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "password": {"type": "string", "writeOnly": True}},
}
each_login = pytest.mark.parametrize(
    "schema", [Account, Login, RAW_LOGIN], ids=["marshmallow", "msgspec", "json_schema"]
)
ADA = {"name": "ada", "password": "hunter2"}


@each_login
def test_hidden_fields_are_not_dumped(schema):
    outer = pydantic.create_model("Outer", login=(as_pydantic(schema) | None, ...))
    value = outer(login=ADA)
    assert value.model_dump() == json.loads(value.model_dump_json()) == {"login": {"name": "ada"}}
    assert "password" in json.dumps(outer.model_json_schema())
    assert "password" not in json.dumps(outer.model_json_schema(mode="serialization"))


@dataclasses.dataclass(frozen=True)
class Member:
    name: str
    password: Annotated[str, pydantic.Field(exclude=True)]


class MemberAccount(Account):
    @marshmallow.post_load
    def build(self, data, **kwargs):
        return Member(**data)


@pytest.mark.parametrize("schema", [Account, RAW_LOGIN, Member, MemberAccount])
def test_hidden_fields_stay_hidden_when_pydantic_goes_by_the_value(schema):
    model = as_pydantic(schema)
    outer = pydantic.create_model(
        "Outer",
        one=(model, ...),
        many=(list[model], ...),
        loose=(pydantic.SerializeAsAny[model], ...),
    )
    value, shown = outer(one=ADA, many=[ADA], loose=ADA), {"name": "ada"}
    expected = {"one": shown, "many": [shown], "loose": shown}
    assert value.one == model.model_validate(ADA)
    assert value.model_dump() == value.model_dump(serialize_as_any=True) == expected
    assert json.loads(value.model_dump_json(serialize_as_any=True)) == expected
    for copied in copy.deepcopy(value.one), pickle.loads(pickle.dumps(value.one)):
        assert pydantic.TypeAdapter(object).dump_python(copied) == shown


def test_a_list_keeps_its_hidden_fields_hidden():
    outer = pydantic.create_model("Outer", all=(as_pydantic(Account(many=True)), ...))
    assert outer(all=[ADA]).model_dump(serialize_as_any=True) == {"all": [{"name": "ada"}]}


@pytest.mark.parametrize("schema", [Account, RAW_LOGIN])
def test_a_value_that_no_member_of_a_union_can_dump_is_refused(schema):
    value = pydantic.create_model("Outer", login=(as_pydantic(schema) | int, ...))(login=ADA)
    value.login["name"] = 5
    with pytest.raises(ValueError, match="name: expected a string"):
        value.model_dump()


def test_a_value_that_cannot_carry_its_serializer_is_refused_in_a_model():
    slotted = dataclasses.make_dataclass("Slotted", Member.__annotations__.items(), slots=True)
    model = as_pydantic(slotted)
    assert model.model_validate(ADA) == slotted(**ADA)
    with pytest.raises(TypeError, match="hidden fields in this Slotted"):
        pydantic.create_model("Outer", login=(model, ...))(login=ADA)


def test_a_value_with_nothing_to_hide_is_left_as_it_is():
    outer = pydantic.create_model("Outer", login=(as_pydantic(Account(only=["name"])), ...))
    assert type(outer(login={"name": "ada"}).login) is dict


class Node(msgspec.Struct):
    value: int
    children: "list[Node]" = []


def tree(kind, children):
    node = {
        "type": "object",
        "properties": {"value": {"$ref": "#/$defs/Value"}, "children": {"items": children}},
    }
    return {"title": "Node", **node, "$defs": {"Node": node, "Value": {"type": kind}}}


TEXT_TREES = {
    "definition": tree("string", {"$ref": "#/$defs/Node"}),
    "root": tree("string", {"$ref": "#"}),
    "anchor": tree("string", {"$ref": "#top"}) | {"$anchor": "top"},
    "inner": tree("string", {"properties": {"value": {"$ref": "#/properties/value"}}}),
}


@pytest.mark.parametrize("mode", ["validation", "serialization"])
@pytest.mark.parametrize("texts", TEXT_TREES.values(), ids=TEXT_TREES)
def test_recursive_schemas_with_clashing_names_share_a_document(texts, mode):
    numbers, flags = as_pydantic(Node), as_pydantic(tree("boolean", {"$ref": "#/$defs/Node"}))
    models = {"a": numbers, "b": as_pydantic(texts), "c": flags, "d": numbers}
    outer = pydantic.create_model("Outer", **{k: (m | None, None) for k, m in models.items()})
    judge = jsonschema.Draft202012Validator(outer.model_json_schema(mode=mode))
    for key, kind in {"a": int, "b": str, "c": bool, "d": int}.items():
        for leaf in (5, "5", True):
            data = {key: {"value": kind(1), "children": [{"value": leaf, "children": []}]}}
            assert judge.is_valid(data) == (type(leaf) is kind)
            assert outer(**data) if type(leaf) is kind else errors(outer, data)


def test_a_recursive_class_has_an_object_at_its_root():
    shown = as_pydantic(Node).model_json_schema()
    assert shown["type"] == "object"
    assert not jsonschema.Draft202012Validator(shown).is_valid({"value": 1, "children": [{}]})
    assert list(pydantic.TypeAdapter(list[as_pydantic(Node)]).json_schema()["$defs"]) == ["Node"]


def test_a_discriminator_follows_its_definitions():
    refs = {"cat": "#/$defs/Cat", "dog": "#/$defs/Dog"}
    pets = {
        "oneOf": [{"$ref": ref} for ref in refs.values()],
        "discriminator": {"propertyName": "kind", "mapping": refs},
        "$defs": {kind.title(): {"properties": {"kind": {"const": kind}}} for kind in refs},
    }
    shown = as_pydantic(pets).model_json_schema(ref_template="#/all/{model}")
    assert shown["discriminator"]["mapping"] == {"cat": "#/all/Cat", "dog": "#/all/Dog"}


@pytest.mark.parametrize(
    ("schema", "name"),
    [(Order, "Order"), (list[Order], "Answer"), ({"title": "An order, v1.2"}, "An_order__v1_2")],
)
def test_its_name_is_one_that_providers_take(schema, name):
    assert as_pydantic(schema).__name__ == name


def test_what_pydantic_cannot_do_is_refused():
    class Slow:
        async def validate(self, value):
            return Success(value)

        def to_json_schema(self, *, target):
            return {}

    with pytest.raises(TypeError, match="async"):
        as_pydantic(Slow()).model_validate({})
    with pytest.raises(SchemaError, match="dynamicRef"):
        as_pydantic({"$dynamicAnchor": "a", "items": {"$dynamicRef": "#a"}})

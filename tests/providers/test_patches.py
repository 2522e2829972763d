"""A key that is left out, null or set reaches the handler as just that, through every provider."""

import json
import random
from decimal import Decimal
from typing import Annotated, Literal, NotRequired, TypedDict

import msgspec
import pytest
from jsonschema import Draft202012Validator

from standard_tool import Toolset, standard_tool, tool
from standard_tool.providers import openai_chat, openai_responses
from tests.providers import decoder
from tests.providers.wire import ALL, ANTHROPIC, CHAT, RESPONSES, STRICT, chat_completion, closed

ABSENT = "__absent__"
TEXT, NULLABLE = {"type": "string"}, {"type": ["string", "null"]}


def typed_dicts():
    class Address(TypedDict, total=False):
        city: str
        floor: int | None

    class User(TypedDict, total=False):
        name: str
        bio: str | None
        home: Address | None
        others: list[Address]

    return User, dict


def structs():
    unset, Unset = msgspec.UNSET, msgspec.UnsetType

    class Address(msgspec.Struct):
        city: str | Unset = unset
        floor: int | Unset | None = unset

    class User(msgspec.Struct):
        name: str | Unset = unset
        bio: str | Unset | None = unset
        home: Address | Unset | None = unset
        others: list[Address] | Unset = unset

    return User, msgspec.to_builtins


def pydantic_models():
    from pydantic import BaseModel

    class Address(BaseModel):
        city: str = ""
        floor: int | None = None

    class User(BaseModel):
        name: str = ""
        bio: str | None = None
        home: Address | None = None
        others: list[Address] = []

    return User, lambda user: user.model_dump(exclude_unset=True)


def marshmallow_schemas():
    from marshmallow import Schema, fields

    class Address(Schema):
        city = fields.Str(required=True)
        floor = fields.Int(allow_none=True)

    class User(Schema):
        name = fields.Str(required=True)
        bio = fields.Str(allow_none=True, load_default=None)
        home = fields.Nested(Address, allow_none=True)
        others = fields.Nested(Address, many=True)

    return User(partial=True), dict


def drf_serializers():
    from rest_framework import serializers as s

    from tests.django_project import setup

    setup()

    class Address(s.Serializer):
        city = s.CharField()
        floor = s.IntegerField(allow_null=True)

    class User(s.Serializer):
        name = s.CharField()
        bio = s.CharField(allow_null=True, allow_blank=True)
        home = Address(allow_null=True)
        others = Address(many=True)

    return User(partial=True), dict


def json_schemas():
    def record(**properties):
        return {"type": "object", "properties": properties, "additionalProperties": False}

    address = {"$ref": "#/$defs/Address"}
    home, others = {"anyOf": [address, {"type": "null"}]}, {"type": "array", "items": address}
    definitions = {"Address": record(city=TEXT, floor={"type": ["integer", "null"]})}
    return record(name=TEXT, bio=NULLABLE, home=home, others=others) | {"$defs": definitions}, dict


def generated_patch(dice):
    def some(**choices):
        return {key: dice.choice(values) for key, values in choices.items() if dice.random() < 0.6}

    def address():
        return some(city=["Oslo"], floor=[None, 0, 3])

    others = [address() for _ in range(dice.randrange(3))]
    return some(name=["Ada"], bio=[None, "", "null"], home=[None, address()], others=[others])


def as_written(patch, node, root):
    """What a model that reads only the schema writes to mean `patch`."""
    if "$ref" in node:
        return as_written(patch, root["$defs"][node["$ref"].rpartition("/")[2]], root)
    if isinstance(patch, dict | list) and "anyOf" in node:
        return as_written(patch, node["anyOf"][0], root)
    if isinstance(patch, list):
        return [as_written(item, node["items"], root) for item in patch]
    if not isinstance(patch, dict):
        return patch
    properties = node["properties"]
    left_out = {
        key: ABSENT if ABSENT in properties[key].get("description", "") else None
        for key in node.get("required", ())
    }
    return left_out | {key: as_written(patch[key], properties[key], root) for key in patch}


def recording(schema, read=lambda value: value):
    received = []

    def execute(value):
        received.append(read(value))
        return "Done."

    return standard_tool(
        name="edit", description="", input_schema=schema, execute=execute
    ), received


@pytest.mark.parametrize(
    "library",
    [typed_dicts, structs, pydantic_models, marshmallow_schemas, drf_serializers, json_schemas],
)
def test_the_handler_gets_the_patch_that_was_meant(library):
    edit, received = recording(*library())
    dice = random.Random(0)
    for provider, strict in [(p, False) for p in ALL] + [(p, True) for p in STRICT]:
        schema = provider.schema_of(edit, strict=True) if strict else None
        if strict:
            decoder.grammar(schema)
        for patch in (generated_patch(dice) for _ in range(25)):
            sent = as_written(patch, schema, schema) if strict else patch
            if strict:
                Draft202012Validator(schema).validate(sent)
            tools = Toolset([edit], repair=dice.random() < 0.5)
            assert provider.call(tools, "edit", sent) == "Done.", (provider, sent)
            assert received.pop() == patch, (provider, sent)


def test_only_a_null_that_means_itself_needs_a_third_choice():
    @tool
    def find(text: str, page: int = 1, tag: str | None = None, most: int | None = 10) -> list:
        """Find."""
        return [text, page, tag, most]

    properties = CHAT.schema_of(find, strict=True)["properties"]
    assert [key for key, value in properties.items() if ABSENT in json.dumps(value)] == ["most"]
    sent = {"text": ABSENT, "page": None, "tag": ABSENT, "most": ABSENT}
    assert json.loads(CHAT.call(find, "find", sent)) == [ABSENT, 1, ABSENT, 10]
    assert json.loads(CHAT.call(find, "find", sent | {"most": None}))[3] is None


def pydantic_patch():
    from pydantic import create_model

    model = create_model("Patch", id=(int, ...), name=(str, ""), bio=(str | None, None))
    return model, lambda patch: patch.model_dump(exclude_unset=True)


def marshmallow_patch():
    from marshmallow import Schema, fields

    bio = fields.Str(allow_none=True, load_default=None)
    schema = Schema.from_dict({"id": fields.Int(required=True), "name": fields.Str(), "bio": bio})
    return schema(partial=["bio"]), dict


def drf_patch():
    from rest_framework import serializers as s

    from tests.django_project import setup

    setup()

    class Patch(s.Serializer):
        id = s.IntegerField()
        name = s.CharField(required=False)
        bio = s.CharField(required=False, allow_null=True)

    return Patch, dict


def struct_patch():
    class Patch(msgspec.Struct):
        id: int
        name: str | msgspec.UnsetType = msgspec.UNSET
        bio: str | msgspec.UnsetType | None = msgspec.UNSET

    return Patch, msgspec.to_builtins


def typed_dict_patch():
    class Patch(TypedDict):
        id: int
        name: NotRequired[str]
        bio: NotRequired[str | None]

    return Patch, dict


def json_schema_patch():
    properties = {"id": {"type": "integer"}, "name": TEXT, "bio": NULLABLE | {"default": None}}
    return closed(properties, required=["id"]), dict


CLEARABLE = [marshmallow_patch, drf_patch, struct_patch, typed_dict_patch]


@pytest.mark.parametrize("provider", [CHAT, RESPONSES], ids=str)
@pytest.mark.parametrize("library", [pydantic_patch, json_schema_patch, *CLEARABLE])
def test_a_patch_beside_a_required_id_changes_only_what_was_meant(provider, library):
    edit, received = recording(*library())
    schema = provider.schema_of(edit, strict=True)
    assert (ABSENT in json.dumps(schema)) == (library in CLEARABLE)
    patches = [{"id": 1, "name": "Ada"}, {"id": 1, "bio": "Hi"}]
    patches += [{"id": 1, "bio": None}] if library in CLEARABLE else []
    for patch in patches:
        assert provider.call(edit, "edit", as_written(patch, schema, schema)) == "Done."
    assert received == patches


def test_a_null_that_strict_mode_did_not_force_arrives():
    edit, received = recording(*pydantic_patch())
    some, every = {"id": 1, "bio": None}, {"id": 1, "name": "Ada", "bio": None}
    CHAT.call(edit, "edit", some)
    for strict in (False, True):
        sent = openai_responses.definitions(edit, strict=strict)
        openai_responses.run(edit, RESPONSES.response([("edit", every)]) | {"tools": sent})
    assert received == [some, every, {"id": 1, "name": "Ada"}]


def test_a_null_stays_if_only_its_key_tells_the_members_of_a_union_apart():
    from pydantic import create_model

    def owner(cat_kind, dog_kind):
        cat = create_model("Cat", kind=(cat_kind, ...), lives=(int | None, None))
        dog = create_model("Dog", kind=(dog_kind, ...), breed=(str | None, None))
        return create_model("Owner", pet=(cat | dog, ...))

    def read(value):
        return type(value.pet).__name__, value.pet.model_fields_set

    for kinds, given in ((str, str), {"breed"}), ((Literal["cat"], Literal["dog"]), set()):
        edit, received = recording(owner(*kinds), read)
        CHAT.call(edit, "edit", {"pet": {"kind": "dog", "breed": None}})
        assert received == [("Dog", {"kind", *given})]


def test_other_providers_have_no_third_choice():
    edit, received = recording(*typed_dicts())
    ANTHROPIC.call(edit, "edit", {"bio": ABSENT})
    assert received == [{"bio": ABSENT}]


@pytest.mark.parametrize(
    "text",
    [
        "{'bio': '__absent__', 'name': 'Ada',}",
        json.dumps(json.dumps({"bio": ABSENT, "name": "Ada"})),
        json.dumps({"arguments": {"bio": ABSENT, "name": "Ada"}}),
    ],
)
def test_the_third_choice_is_undone_in_arguments_that_need_repair(text):
    edit, received = recording(*typed_dicts())
    response = chat_completion([("edit", {})])
    response["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = text
    openai_chat.run(Toolset([edit], repair=False), response)
    openai_chat.run(edit, response)
    assert received == [{"name": "Ada"}]


class Row(TypedDict):
    id: int
    note: NotRequired[str | None]


@pytest.mark.parametrize("provider", [CHAT, RESPONSES], ids=str)
def test_the_third_choice_is_undone_in_maps_and_answers(provider):
    rows = [{"key": "a", "value": {"id": 1, "note": ABSENT}}]
    response = provider.response([], json.dumps({"result": rows}))
    assert provider.module.answer(dict[str, Row], response) == {"a": {"id": 1}}


class Ticket(TypedDict):
    id: int
    owner: NotRequired[str]
    title: NotRequired[Annotated[str, msgspec.Meta(min_length=1)]]
    state: NotRequired[Literal["open", "closed"]]


@pytest.mark.parametrize("provider", ALL, ids=str)
@pytest.mark.parametrize(("key", "blank"), [("owner", None), ("title", ""), ("state", "")])
def test_the_model_reads_what_was_left_out(provider, key, blank):
    edit, received = recording(Ticket)
    done, note = provider.call(edit, "edit", {"id": 1, key: blank}).splitlines()
    assert (done, received) == ("Done.", [{"id": 1}])
    assert note.startswith("[Left out") and f"{key}: " in note


def test_a_long_number_keeps_its_digits_through_strict_mode():
    class Bill(TypedDict):
        prices: dict[str, Decimal]
        note: NotRequired[str]

    edit, received = recording(Bill)
    text = '{"prices": [{"key": "a", "value": 12345678901234567.89}], "note": null}'
    response = chat_completion([("edit", {})])
    response["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = text
    openai_chat.run(edit, response)
    answer = openai_chat.answer(Bill, chat_completion([], text))
    assert answer == received[0] == {"prices": {"a": Decimal("12345678901234567.89")}}

"""What the marshmallow bridge dumps, and what it refuses to."""

import enum
from collections import OrderedDict, defaultdict, namedtuple
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from importlib.metadata import version
from ipaddress import ip_interface
from pathlib import PurePosixPath
from types import SimpleNamespace as Obj
from uuid import UUID

import pytest
from jsonschema import Draft202012Validator
from marshmallow import (
    INCLUDE,
    Schema,
    ValidationError,
    fields,
    missing,
    post_dump,
    pre_dump,
    validate as v,
)

from standard_tool import StandardToolValidationError, as_schema
from standard_tool_bridges.marshmallow import _internals

MAJOR = int(version("marshmallow").partition(".")[0])
NOON = datetime(2026, 3, 21, 12, tzinfo=UTC)
ID = UUID(int=1)


class Color(enum.Enum):
    RED = "red"


class UserSchema(Schema):
    user_id = fields.Int(required=True, data_key="userId")
    nick = fields.Str()


class Shouted(fields.Str):
    def _serialize(self, value, attr, obj, **kwargs):
        if not value:
            raise ValidationError("Nothing to shout.")
        return [value.upper()]


def dump(native, value):
    schema = as_schema(native)
    data = schema.dump(value)
    Draft202012Validator(schema.to_json_schema(mode="output")).validate(data)
    return data


def refusal(native, value):
    with pytest.raises(StandardToolValidationError) as caught:
        as_schema(native).dump(value)
    assert caught.value.target == "output"
    return [issue.path for issue in caught.value.issues]


def holding(field):
    return Schema.from_dict({"it": field})


@pytest.mark.parametrize(
    ("field", "value", "wire"),
    [
        (fields.Str(), ID, str(ID)),
        (fields.Str(), PurePosixPath("a/b"), "a/b"),
        (fields.Url(), "https://example.com/Köln", "https://example.com/Köln"),
        (fields.Int(), Decimal(5), 5),
        (fields.Int(as_string=True), 5, "5"),
        (fields.Float(), Decimal("1.5"), 1.5),
        (fields.Float(allow_none=True), float("nan"), None),
        (fields.Float(as_string=True), 1.5, "1.5"),
        (fields.Decimal(places=2), Decimal("1.5"), "1.50"),
        (fields.UUID(), ID, str(ID)),
        (fields.IPInterface(), ip_interface("10.0.0.1/8"), "10.0.0.1/8"),
        (fields.DateTime(), NOON, "2026-03-21T12:00:00Z"),
        (fields.DateTime("timestamp"), NOON, NOON.timestamp()),
        (fields.DateTime("rfc"), NOON, "Sat, 21 Mar 2026 12:00:00 +0000"),
        (fields.Date("%d/%m/%Y"), NOON.date(), "21/03/2026"),
        (fields.TimeDelta("minutes"), timedelta(hours=1), 60),
        (fields.Enum(Color), Color.RED, "RED"),
        (fields.Enum(Color, by_value=True), Color.RED, "red"),
        (fields.List(fields.Int()), {10, 9, 200}, [9, 10, 200]),
        (fields.List(fields.Int()), range(2), [0, 1]),
        (fields.Tuple((fields.Enum(Color), fields.Int())), (Color.RED, 1), ["RED", 1]),
        (fields.Dict(fields.Int(), fields.Enum(Color)), {1: Color.RED}, {"1": "RED"}),
        (fields.Nested(UserSchema, many=True), [Obj(user_id=1)], [{"userId": 1}]),
        (fields.Nested(UserSchema, allow_none=True), None, None),
        (fields.Pluck(UserSchema, "user_id"), Obj(user_id=1), 1),
        (fields.Pluck(UserSchema, "user_id", many=True), [{"user_id": 1}], [1]),
        (fields.Constant("***"), "secret", "***"),
    ],
)
def test_a_value_and_its_wire_form_both_dump(field, value, wire):
    for holder in (Obj(it=value), {"it": value}, {"it": wire}):
        assert dump(holding(field), holder) == {"it": wire}


@pytest.mark.parametrize(
    ("field", "value", "path"),
    [
        (fields.Int(), 5.9, ()),
        (fields.Int(), "5", ()),
        (fields.Int(), True, ()),
        (fields.Int(required=True), None, ()),
        (fields.Int(load_default=1), None, ()),
        (fields.Int(validate=v.Range(max=1)), 2, ()),
        (fields.Int(as_string=True), 5.9, ()),
        (fields.Float(), "1.5", ()),
        (fields.Float(allow_none=True), float("inf"), ()),
        (fields.Decimal(), Decimal("NaN"), ()),
        (fields.Bool(), "false", ()),
        (fields.Str(), 5, ()),
        (fields.Str(), ["a"], ()),
        (fields.Str(), object(), ()),
        (fields.Str(), b"\xff", ()),
        (fields.Email(), "nobody", ()),
        (fields.UUID(), "abc", ()),
        (fields.Date(), NOON, ()),
        (fields.Date("%d/%m/%Y"), "2026-03-21", ()),
        (fields.DateTime(), date.min, ()),
        (fields.Enum(Color), "red", ()),
        (fields.List(fields.Str()), "abc", ()),
        (fields.List(fields.Str()), {"a": 1}, ()),
        (fields.List(fields.Int()), [1, None], (1,)),
        (fields.Tuple((fields.Int(),)), (1, 2), ()),
        (fields.Dict(values=fields.Int()), {"a": 1.5}, ("a",)),
        (fields.Nested(UserSchema), 5, ()),
        (fields.Nested(UserSchema), {}, ("userId",)),
        (fields.Nested(UserSchema, many=True), {"user_id": 1}, ()),
        (fields.Pluck(UserSchema, "user_id"), Obj(), ()),
        (fields.List(Shouted()), ["a", ""], (1,)),
    ],
)
def test_a_wrong_value_is_reported_and_not_coerced(field, value, path):
    for holder in (Obj(it=value), {"it": value}):
        assert refusal(holding(field), holder) == [("it", *path)]


def test_bytes_in_a_string_field_are_its_text():
    assert dump(holding(fields.Str()), {"it": "thé".encode()}) == {"it": "thé"}


def test_only_declared_fields_leave():
    class Login(UserSchema):
        password = fields.Str(load_only=True)

        class Meta:
            unknown = INCLUDE

    assert dump(Login, {"user_id": 1, "password": "x", "extra": 1}) == {"userId": 1}
    assert dump(Login(only=["nick"]), {"user_id": 1, "nick": "a"}) == {"nick": "a"}
    assert dump(Login(partial=True), {}) == {}


@pytest.mark.parametrize("empty", [{}, OrderedDict(), defaultdict(list), namedtuple("Row", "")()])
def test_a_method_of_the_container_is_not_a_value(empty):
    native = Schema.from_dict({name: fields.Raw() for name in ("items", "keys", "count", "index")})
    assert dump(native, empty) == {}
    assert not empty


def test_none_on_an_object_means_that_an_optional_field_is_absent():
    assert dump(UserSchema, Obj(user_id=1, nick=None)) == {"userId": 1}
    assert refusal(UserSchema, {"user_id": 1, "nick": None}) == [("nick",)]


def test_only_a_dump_default_fills_a_gap():
    class Defaults(Schema):
        loaded = fields.Int(load_default=1)
        dumped = fields.Int(dump_default=lambda: 2)
        nothing = fields.Int(dump_default=None)

    assert dump(Defaults, {}) == {"dumped": 2, "nothing": None}


def test_a_mapping_may_use_attribute_names_or_wire_names():
    class Chain(Schema):
        a = fields.Int(data_key="b")
        b = fields.Int(data_key="c")
        city = fields.Str(attribute="address.city")

    wire = {"b": 1, "c": 2, "city": "Oslo"}
    assert dump(Chain, {"a": 1, "b": 2, "address": Obj(city="Oslo")}) == wire
    assert dump(Chain, wire) == wire
    assert dump(Chain, {"b": 1, "city": "Oslo"}) == {"b": 1, "city": "Oslo"}
    assert dump(Chain, Obj(address=None)) == {}


def test_computed_fields_get_the_object():
    class Badge(UserSchema):
        text = fields.Method("make_text", metadata={"json_schema": {"type": "string"}})
        double = fields.Function(lambda user: user["user_id"] * 2 or missing)

        def make_text(self, user):
            return user.get("nick", "")

    assert dump(Badge, {"userId": 2}) == {"userId": 2, "text": "", "double": 4}
    assert dump(Badge, {"user_id": 0}) == {"userId": 0, "text": ""}
    assert list(as_schema(Badge).to_json_schema()["properties"]) == ["userId", "nick"]
    assert refusal(Badge, {"user_id": 1, "nick": 5}) == [("nick",), ("text",)]


def test_a_custom_field_dumps_in_its_own_way():
    assert dump(holding(Shouted()), {"it": "a"}) == {"it": ["A"]}
    assert as_schema(holding(Shouted())).to_json_schema()["properties"]["it"] == {"type": "string"}


def test_a_schema_may_read_its_objects_in_its_own_way():
    class Upper(UserSchema):
        def get_attribute(self, obj, attr, default):
            return obj.get(attr.upper(), default)

    class FromPair(UserSchema):
        @pre_dump
        def name_the_parts(self, pair, **kwargs):
            self.seen = pair
            return dict(zip(("user_id", "nick"), pair, strict=True))

        pair = fields.Method("recall")

        def recall(self, obj):
            return self.seen

    assert dump(Upper, {"USER_ID": 1}) == {"userId": 1}
    assert dump(FromPair, (1, "a")) == {"userId": 1, "nick": "a", "pair": [1, "a"]}


class Enveloped(UserSchema):
    @post_dump
    def wrap(self, data, **kwargs):
        return {"user": {key: value for key, value in data.items() if value is not None}}


class Overridden(UserSchema):
    def dump(self, obj, **kwargs):
        return {"user": {"userId": super().dump(obj, **kwargs)["userId"]}}


@pytest.mark.parametrize("native", [Enveloped, Overridden])
def test_a_dump_may_be_reshaped_and_its_fields_are_still_checked(native):
    assert as_schema(native).to_json_schema(mode="output") == {"type": "object"}
    assert dump(native, {"user_id": 1, "nick": None}) == {"user": {"userId": 1}}
    assert refusal(native, {"user_id": 5.9}) == [("userId",)]
    users = holding(fields.Dict(values=fields.List(fields.Nested(native))))
    assert refusal(users, {"it": {"a": [{"user_id": 1}, {}]}}) == [("it", "a", 1, "userId")]


def test_a_hook_may_turn_an_object_or_a_list_into_something_else():
    class Handle(UserSchema):
        @post_dump
        def flatten(self, data, **kwargs):
            return f"@{data['userId']}"

    class Page(UserSchema):
        @post_dump(**{"pass_collection" if MAJOR >= 4 else "pass_many": True})
        def wrap(self, data, many, **kwargs):
            return {"users": data}

    assert dump(holding(fields.Nested(Handle)), {"it": {"user_id": 1}}) == {"it": "@1"}
    assert dump(Handle(many=True), [{"user_id": 1}]) == ["@1"]
    assert (
        dump(fields.Nested(Handle, metadata={"json_schema": {"type": "string"}}), Obj(user_id=1))
        == "@1"
    )
    assert dump(Page(many=True), [{"user_id": 1}]) == {"users": [{"userId": 1}]}
    assert refusal(Page(many=True), {"user_id": 1}) == [()]


def test_a_cycle_is_an_issue():
    class Link(Schema):
        next = fields.Nested(lambda: Link())

    loop = {}
    loop["next"] = loop
    assert refusal(Link, loop) == [()]


def test_a_change_in_marshmallow_is_named(monkeypatch):
    monkeypatch.setattr(Schema, "dump", lambda self, obj, many=None: obj)
    with pytest.raises(ImportError, match="has changed how its dumps work"):
        _internals._self_check()

"""What the marshmallow bridge advertises and accepts, on marshmallow 3 and 4."""

import enum
import json
import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from ipaddress import ip_address
from uuid import UUID

import pytest
from jsonschema import Draft202012Validator
from marshmallow import EXCLUDE, INCLUDE, Schema, ValidationError, fields, pre_load, validate as v

from standard_tool import SchemaError, StandardToolValidationError, Toolset, as_schema, tool
from standard_tool_bridges.marshmallow import MarshmallowSchema

ID = "3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b"


class Color(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class PointSchema(Schema):
    x = fields.Int(required=True)
    y = fields.Int(load_default=0)


class Cents(fields.Field):
    def _deserialize(self, value, attr, data, **kwargs):
        if not isinstance(value, str):
            raise ValidationError("Send an amount as text.")
        return round(float(value) * 100)


class CommaList(fields.List):
    def _deserialize(self, value, attr, data, **kwargs):
        return super()._deserialize(value.split(","), attr, data, **kwargs)


def holding(field):
    return as_schema(Schema.from_dict({"it": field}))


def described(field):
    return holding(field).to_json_schema()["properties"]["it"]


def paths(result):
    return [issue.path for issue in result.issues]


# The field, values to accept, values to refuse.
AGREEMENT = {
    "integer": (fields.Int(), [5], ["5", 5.5, True, None]),
    "boolean": (fields.Bool(), [True, False], ["true", 1]),
    "own words": (fields.Bool(truthy={"ja"}, falsy={"nein"}), ["ja", "nein"], [True, "yes"]),
    "tuple": (fields.Tuple((fields.Str(), fields.Int())), [["a", 1]], [["a"], [1, 1], ["a", 1, 1]]),
    "exclusive range": (
        fields.Float(validate=v.Range(0, 1, min_inclusive=False, max_inclusive=False)),
        [0.5],
        [0, 1],
    ),
    "two ranges": (fields.Int(validate=[v.Range(0, 9), v.Range(2, 20)]), [2, 9], [1, 10]),
    "endless range": (fields.Float(validate=v.Range(0, float("inf"))), [1e300], [-1]),
    "and": (fields.Int(validate=v.And(v.Range(min=1), v.And(v.Range(max=3)))), [1, 3], [0, 4]),
    "anchor": (fields.Str(validate=v.Regexp("ab")), ["abc"], ["cab"]),
    "alternatives": (fields.Str(validate=v.Regexp("^a|b")), ["ax", "bx"], ["xb"]),
    "bar in a class": (fields.Str(validate=v.Regexp(r"[(|]x|y")), ["|x", "y"], ["ay"]),
    "flags": (fields.Str(validate=v.Regexp("ab$", re.I)), ["AB"], ["ABC"]),
    "inline flags": (fields.Str(validate=v.Regexp("(?i)a|b")), ["B"], ["cB"]),
    "multiline": (fields.Str(validate=v.Regexp("^b$", re.M)), ["b\na"], ["a\nb"]),
    "verbose": (fields.Str(validate=v.Regexp("a b  # two", re.X)), ["ab"], ["a b"]),
    "two patterns": (fields.Str(validate=[v.Regexp("a"), v.Regexp(".*z$")]), ["az"], ["a", "z"]),
    "none of": (fields.Str(validate=v.NoneOf(["root"])), ["ada"], ["root"]),
    "equal": (fields.Str(validate=v.Equal("a")), ["a"], ["b"]),
    "two choices": (fields.Int(validate=[v.OneOf([1, 2]), v.OneOf([2, 3])]), [2], [1, 3]),
    "date choices": (
        fields.Date(validate=v.OneOf([date(2026, 1, 2)])),
        ["2026-01-02"],
        ["2026-01-03"],
    ),
    "contains only": (
        fields.List(fields.Str(), validate=v.ContainsOnly(["a", "b"])),
        [[], ["b", "a", "a"]],
        [["c"], "a"],
    ),
    "contains none": (fields.List(fields.Int(), validate=v.ContainsNoneOf([0])), [[1]], [[1, 0]]),
    "list length": (fields.List(fields.Int(), validate=v.Length(equal=1)), [[1]], [[], [1, 2]]),
    "map length": (
        fields.Dict(validate=v.Length(min=1, max=1)),
        [{"a": 1}],
        [{}, {"a": 1, "b": 2}],
    ),
    "map keys": (fields.Dict(fields.Str(validate=v.Length(max=1))), [{"a": 1}], [{"ab": 1}]),
    "int keys": (fields.Dict(fields.Int(), fields.Str()), [{"-1": "a"}], [{"a": "a"}, {"1": 1}]),
    "enum keys": (fields.Dict(fields.Enum(Color)), [{"RED": 1}], [{"red": 1}]),
    "by name": (fields.Enum(Color), ["RED"], ["red", None]),
    "by value": (fields.Enum(Color, by_value=True), ["red"], ["RED", None]),
    "by value field": (fields.Enum(Level, by_value=fields.Int), [1], [3, "LOW"]),
    "fewer members": (fields.Enum(Color, validate=v.OneOf([Color.RED])), ["RED"], ["BLUE"]),
    "nullable enum": (fields.Enum(Color, allow_none=True), [None, "RED"], ["x"]),
    "nullable choice": (fields.Str(validate=v.OneOf(["a"]), allow_none=True), [None, "a"], ["b"]),
    "null among choices": (fields.Str(validate=v.OneOf(["a", None])), ["a"], [None]),
    "nullable nested": (fields.Nested(PointSchema, allow_none=True), [None, {"x": 1}], [{}, 1]),
    "raw": (fields.Raw(), [1, "a", [None]], [None]),
    "nullable raw": (fields.Raw(allow_none=True), [None, {}], []),
    "many": (
        fields.Nested(PointSchema, many=True, validate=v.Length(min=1)),
        [[{"x": 1}]],
        [[], {}],
    ),
    "many instance": (fields.Nested(PointSchema(many=True)), [[{"x": 1}]], [{"x": 1}]),
    "only": (fields.Nested(PointSchema, only=["y"]), [{}], [{"x": 1}]),
    "exclude": (fields.Nested(PointSchema, exclude=["y"]), [{"x": 1}], [{"x": 1, "y": 1}]),
    "nested unknown": (fields.Nested(PointSchema, unknown=EXCLUDE), [{"x": 1, "z": 1}], [{}]),
    "nested partial": (fields.Nested(PointSchema), [{"x": 1}], [{"x": 1, "z": 1}]),
    "pluck": (fields.Pluck(PointSchema, "x"), [1], [{"x": 1}, None]),
    "pluck many": (fields.Pluck(PointSchema, "x", many=True), [[1, 2]], [1, ["a"]]),
    "constant": (fields.Constant("v1"), ["v1"], ["v2"]),
    "date format": (fields.Date("%d.%m.%Y"), ["21.03.2026"], ["2026-03-21", "21x03x2026"]),
    "named month": (fields.DateTime("%b %d, %Y (%H:%M)"), ["Mar 21, 2026 (09:30)"], ["soon"]),
    "rfc": (fields.DateTime("rfc"), ["Sat, 21 Mar 2026 14:30:45 GMT"], ["2026-03-21T14:30:45"]),
    "aware": (fields.AwareDateTime(), ["2026-03-21T14:30:45Z"], ["2026-03-21T14:30:45"]),
    "naive": (fields.NaiveDateTime(), ["2026-03-21T14:30:45"], ["2026-03-21T14:30:45Z"]),
    "default zone": (fields.AwareDateTime(default_timezone=UTC), ["2026-03-21T14:30:45"], [1]),
    "timestamp": (fields.DateTime("timestamp"), [1, 253402300799], [-1, 1e30, "1"]),
    "timestamp_ms": (fields.DateTime("timestamp_ms"), [1, 253402300799000], [-1, 1e30]),
    "timedelta": (fields.TimeDelta(), [90, -90], ["PT90S", 1e300]),
    "timedelta range": (
        fields.TimeDelta("minutes", validate=v.Range(max=timedelta(hours=1))),
        [60],
        [61],
    ),
    "as_string": (fields.Int(as_string=True, validate=v.Range(1, 9)), ["5", 5], ["x", 10]),
    "decimal": (
        fields.Decimal(validate=v.Range(Decimal(0), Decimal("9.5"))),
        ["1.5", 1],
        [10, "-1"],
    ),
    "url": (fields.Url(schemes={"git+ssh"}), ["git+ssh://example.com/a"], ["http://example.com"]),
    "custom": (Cents(), ["1.50"], [None]),
    "declared": (Cents(metadata={"json_schema": {"type": "string"}}), ["1.50"], [1.5]),
    "custom subclass": (CommaList(fields.Int()), ["1,2"], [None]),
    "function": (fields.Function(deserialize=lambda value: str(value)), [1, []], [None]),
}


@pytest.mark.parametrize(("field", "good", "bad"), AGREEMENT.values(), ids=AGREEMENT)
def test_the_schema_and_validate_agree_with_load(field, good, bad):
    native = Schema.from_dict({"it": field})
    schema = as_schema(native)
    advertised = json.loads(json.dumps(schema.to_json_schema(), allow_nan=False))
    Draft202012Validator.check_schema(advertised)
    judge = Draft202012Validator(advertised)
    for value in good:
        assert judge.is_valid({"it": value}), value
        assert schema.validate({"it": value}).value == native().load({"it": value})
    for value in bad:
        assert not judge.is_valid({"it": value}), value
        assert schema.validate({"it": value}).issues, value


@pytest.mark.parametrize(
    ("field", "sent", "built"),
    [
        (fields.Int(strict=True), 5.0, 5),
        (fields.Decimal(), 0.1, Decimal("0.1")),
        (fields.UUID(), ID, UUID(ID)),
        (fields.IP(), "::1", ip_address("::1")),
        (fields.Time(), "09:30:00Z", time(9, 30, tzinfo=UTC)),
        (fields.DateTime(), "2026-03-21t09:30:00z", datetime(2026, 3, 21, 9, 30, tzinfo=UTC)),
        (fields.Dict(fields.Int(strict=True)), {"1": 2}, {1: 2}),
        (fields.Dict(fields.Enum(Level, by_value=True)), {"1": 2}, {Level.LOW: 2}),
        (fields.Nested(PointSchema(), many=True), [{"x": 1}], [{"x": 1, "y": 0}]),
    ],
)
def test_what_the_schema_accepts_is_built(field, sent, built):
    assert repr(holding(field).validate({"it": sent}).value) == repr({"it": built})


def test_a_model_is_described_by_wire_names_in_each_direction():
    class AccountSchema(Schema):
        """Not this."""

        id = fields.Int(required=True, dump_only=True)
        user_name = fields.Str(required=True, data_key="userName", attribute="name")
        password = fields.Str(required=True, load_only=True)
        credit = fields.Decimal(load_default=Decimal("1.50"))
        tags = fields.List(fields.Str(), load_default=list)

        class Meta:
            description = "An account."

    schema = as_schema(AccountSchema)
    inputs, outputs = schema.to_json_schema(), schema.to_json_schema(mode="output")
    assert list(inputs["properties"]) == ["userName", "password", "credit", "tags"]
    assert list(outputs["properties"]) == ["id", "userName", "credit", "tags"]
    assert (inputs["required"], outputs["required"]) == (
        ["userName", "password"],
        ["id", "userName"],
    )
    assert (inputs["description"], inputs["additionalProperties"]) == ("An account.", False)
    assert inputs["properties"]["credit"]["default"] == "1.50"
    assert "default" not in inputs["properties"]["tags"]
    assert schema.validate({"userName": "ada", "password": "x"}).value["name"] == "ada"


def test_a_docstring_describes_its_own_class_only():
    class Base(Schema):
        """A base."""

    class Child(Base):
        pass

    assert as_schema(Base).to_json_schema()["description"] == "A base."
    assert as_schema(Child).to_json_schema() == {
        "type": "object",
        "properties": {},
        "additionalProperties": False,
    }


def test_a_wire_form_that_has_no_keyword_is_put_in_words():
    class Event(Schema):
        day = fields.Date(metadata={"description": "When."})
        lasts = fields.TimeDelta("minutes")

        class Meta:
            dateformat = "%d/%m/%Y"

    found = as_schema(Event).to_json_schema()["properties"]
    assert found["day"]["description"] == "When. In the format %d/%m/%Y, as in 21/03/2026."
    assert found["lasts"]["description"].startswith("A duration in minutes")


def test_unknown_keys_follow_the_author_and_then_the_caller():
    class Outer(Schema):
        point = fields.Nested(PointSchema)

    sent = {"point": {"x": 1, "z": 1}, "z": 1}
    assert paths(as_schema(Outer).validate(sent)) == [("point", "z"), ("z",)]
    assert paths(as_schema(Outer(unknown=EXCLUDE)).validate(sent)) == [("point", "z")]
    assert as_schema(Outer(unknown=INCLUDE)).validate({"z": 1}).value == {"z": 1}
    assert as_schema(Outer, unknown="ignore").validate(sent).value == {"point": {"x": 1, "y": 0}}
    for precheck in (True, False):
        closed = as_schema(Outer(unknown=INCLUDE), unknown="forbid", precheck=precheck)
        assert paths(closed.validate({"z": 1})) == [("z",)]


@pytest.mark.parametrize("partial", [False, True, ("name",), ("start.x",), ("rest.x", "start")])
def test_partial_reaches_as_far_as_it_does_in_marshmallow(partial):
    class Route(Schema):
        name = fields.Str(required=True)
        start = fields.Nested(PointSchema, required=True)
        rest = fields.List(fields.Nested(PointSchema), data_key="then")

    native = Route(partial=partial)
    judge = Draft202012Validator(as_schema(native).to_json_schema())
    whole = {"name": "a", "start": {"x": 1}}
    for sent in (
        {},
        {"name": "a"},
        {"start": {"x": 1}},
        whole | {"start": {}},
        whole | {"then": [{}]},
    ):
        assert judge.is_valid(sent) == (not native.validate(sent)), sent


def test_dotted_options_reach_nested_schemas():
    class Line(Schema):
        start = fields.Nested(PointSchema)
        ends = fields.List(fields.Nested(PointSchema))

    found = as_schema(Line(exclude=["start.x"], dump_only=["ends.y"])).to_json_schema()[
        "properties"
    ]
    assert list(found["start"]["properties"]) == ["y"]
    assert list(found["ends"]["items"]["properties"]) == ["x"]


def test_self_nesting_gives_one_definition():
    class NodeSchema(Schema):
        left = fields.Nested(lambda: NodeSchema())
        children = fields.Nested(lambda: NodeSchema, many=True)
        brief = fields.Nested(lambda: NodeSchema(only=["name"]))
        name = fields.Email()

    schema = as_schema(NodeSchema)
    advertised = schema.to_json_schema()
    assert advertised["type"] == "object"
    assert advertised["properties"]["left"] == {"$ref": "#/$defs/Node"}
    assert advertised["properties"]["children"]["items"] == {"$ref": "#/$defs/Node"}
    deep = {}
    for _ in range(60):
        deep = {"left": deep}
    assert schema.dump(schema.validate(deep).value) == deep
    assert paths(schema.validate({"left": {"brief": {"left": {}}}})) == [("left", "brief", "left")]


def test_instances_of_one_class_keep_their_differences():
    class Bounded(Schema):
        n = fields.Int()

        def __init__(self, most):
            super().__init__()
            self.fields["n"].validators = [v.Range(max=most)]

    pair = Schema.from_dict({"a": fields.Nested(Bounded(1)), "b": fields.Nested(Bounded(2))})
    assert paths(as_schema(pair).validate({"a": {"n": 2}, "b": {"n": 2}})) == [("a", "n")]


def test_precheck_false_lets_a_hook_accept_more():
    class Wrapped(PointSchema):
        @pre_load
        def unwrap(self, data, **kwargs):
            return data.get("point", data)

    sent = {"point": {"x": 1}}
    assert paths(as_schema(Wrapped).validate(sent)) == [("point",), ("x",)]
    assert MarshmallowSchema(Wrapped, precheck=False).validate(sent).value == {"x": 1, "y": 0}


def test_a_schema_that_only_dispatches_is_left_open():
    class Shape(Schema):
        def load(self, data, **kwargs):
            return PointSchema().load(data, **kwargs)

    assert as_schema(Shape).validate({"x": 1}).value == {"x": 1, "y": 0}
    assert paths(as_schema(Shape).validate({})) == [("x",)]


def test_apispec_metadata_is_kept_and_respelt():
    metadata = {
        "description": "A price.",
        "type": "number",
        "minimum": 0,
        "exclusiveMinimum": True,
        "example": 1.5,
        "xml": {"attribute": True},
        "location": "query",
    }
    assert described(Cents(metadata=metadata)) == {
        "description": "A price.",
        "type": "number",
        "exclusiveMinimum": 0,
        "examples": [1.5],
    }
    assert "type" not in described(fields.Raw(metadata={"type": "file"}))
    items = described(fields.Raw(metadata={"items": {"type": "string", "nullable": True}}))["items"]
    assert items == {"anyOf": [{"type": "string"}, {"type": "null"}]}


def test_a_class_registered_with_apispec_has_its_type(monkeypatch):
    from apispec.ext.marshmallow.field_converter import DEFAULT_FIELD_MAPPING

    monkeypatch.setitem(DEFAULT_FIELD_MAPPING, Cents, ("string", "money"))
    assert described(Cents()) == {"type": "string", "format": "money"}


def test_a_declaration_adds_to_a_field_unless_it_names_another_type():
    unique = fields.List(fields.Int(), metadata={"json_schema": {"uniqueItems": True}})
    assert described(unique) == {"type": "array", "items": {"type": "integer"}, "uniqueItems": True}
    text = fields.Int(allow_none=True, metadata={"json_schema": {"type": "string"}})
    assert described(text) == {"anyOf": [{"type": "string"}, {"type": "null"}]}
    own = {"$ref": "#/$defs/Code", "$defs": {"Code": {"type": "string"}}}
    assert described(Cents(metadata={"json_schema": own})) == {"type": "string"}


class Endless(Schema):
    def __init__(self, level=0):
        super().__init__()
        self.declared_fields["next"] = fields.Nested(lambda: Endless(level + 1))
        self._init_fields()


@pytest.mark.parametrize(
    ("field", "message"),
    [
        (fields.Nested("NoSuchSchema"), r"\.it cannot be set up .*NoSuchSchema"),
        (fields.Nested(PointSchema, only=["z"]), r"\.it cannot be set up"),
        (fields.Enum(enum.Enum("Day", {"A": date.min}), by_value=True), r"\.it: .*by_value"),
        (Cents(metadata={"json_schema": "string"}), r"\.it: .*must be a dict"),
        (fields.Nested(Endless()), r"Endless\.next nests .* class body"),
    ],
)
def test_a_field_that_cannot_work_is_named_at_definition(field, message):
    with pytest.raises(SchemaError, match=message):
        holding(field)


@pytest.mark.parametrize(
    ("field", "sent"),
    [
        (fields.Url(), "https://example.org/Köln?f[a]=1"),
        (fields.Url(), "HTTPS://example.org/a|b"),
        (fields.Url(relative=True), "/Köln?f[a]=1"),
        (fields.Email(), "jo@müller.example"),
        (fields.Str(validate=v.Email()), "zoë@localhost"),
        (fields.IP(), "fe80::1%eth0"),
    ],
)
def test_an_address_means_what_it_does_to_marshmallow_and_can_be_sent_back(field, sent):
    schema = holding(field)
    assert schema.dump(schema.validate({"it": sent}).value) == {"it": sent}
    assert paths(schema.validate({"it": "https://@ :"})) == [("it",)]


def test_keys_that_are_loaded_or_dumped_as_one_are_an_issue():
    class Lower(fields.Str):
        def _deserialize(self, value, attr, data, **kwargs):
            return value.lower()

    assert paths(holding(fields.Dict(Lower())).validate({"it": {"a": 1, "A": 2}})) == [("it",)]
    for field, value in [(fields.Dict(fields.UUID()), UUID(ID)), (fields.Dict(), 1)]:
        with pytest.raises(StandardToolValidationError, match=r"it\b.*two keys"):
            holding(field).dump({"it": {value: 1, str(value): 2}})


def test_the_default_of_a_password_is_not_advertised():
    password = fields.Str(load_default="hunter2", metadata={"format": "password"})
    schema = as_schema(Schema.from_dict({"password": password}))
    assert "default" not in schema.to_json_schema()["properties"]["password"]
    assert schema.validate({}).value == {"password": "hunter2"}


@pytest.mark.skipif(hasattr(fields, "Inferred"), reason="marshmallow 3 takes only whole units")
@pytest.mark.parametrize(
    ("unit", "number", "expected"),
    [
        ("seconds", "1.000001", timedelta(seconds=1, microseconds=1)),
        ("seconds", "100000000000.1", timedelta(seconds=10**11, milliseconds=100)),
        ("microseconds", str(2**53 + 1), timedelta(microseconds=2**53 + 1)),
        ("hours", repr(1 / 3), timedelta(minutes=20)),
        ("seconds", "1.0000004", "a whole number of microseconds"),
        ("microseconds", "-0.5", "a whole number of microseconds"),
        ("seconds", "100000000000.000001", "at most 15 significant digits"),
    ],
)
def test_a_duration_is_exact_or_refused(unit, number, expected):
    received = []

    @tool
    def wait(job: Schema.from_dict({"waits": fields.List(fields.TimeDelta(unit))})) -> None:
        """Wait."""
        received.extend(job["waits"])

    result = Toolset([wait]).call("wait", f'{{"waits": [{number}]}}')
    if isinstance(expected, str):
        assert expected in result.text
        assert received == []
    else:
        assert received == [expected]

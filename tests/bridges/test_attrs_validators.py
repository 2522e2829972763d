"""attrs' own validators become keywords. The user's run once and keep their message."""

import enum
import re
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal
from uuid import UUID

import attrs
import cattrs
import pytest
from attrs import validators as v
from jsonschema import Draft202012Validator

from standard_tool_bridges.attrs import AttrsSchema
from tests.bridges.attrs_support import dump_paths, holder, issues, paths, schema_of_x, value


class Size(enum.Enum):
    S = "s"
    M = "m"


INT, STR, NULL = {"type": "integer"}, {"type": "string"}, {"type": "null"}
KEYWORDS = [
    (int, [v.ge(1), v.le(5)], INT | {"minimum": 1, "maximum": 5}),
    (int, v.and_(v.ge(1), v.ge(3), v.lt(9), v.lt(5)), INT | {"minimum": 3, "exclusiveMaximum": 5}),
    (float, [v.gt(0), v.lt(float("inf"))], {"type": "number", "exclusiveMinimum": 0}),
    (str, [v.min_len(1), v.max_len(2)], STR | {"minLength": 1, "maxLength": 2}),
    (list, v.min_len(1), {"type": "array", "minItems": 1}),
    (dict, v.max_len(1), {"type": "object", "maxProperties": 1}),
    (str, v.in_(["b", "a"]), STR | {"enum": ["b", "a"]}),
    (int, v.in_({1, 5}), INT | {"enum": [1, 5]}),
    (int, v.in_(range(1, 1000)), INT | {"minimum": 1, "maximum": 999}),
    (int, v.in_(range(1, 6, 2)), INT | {"enum": [1, 3, 5]}),
    (Size, v.in_(Size), STR | {"enum": ["s", "m"]}),
    (Size, v.in_([Size.S]), STR | {"const": "s"}),
    (Literal[1, 5], v.gt(2), INT | {"const": 5}),
    (str, v.matches_re("[ab]+"), STR | {"pattern": "^[ab]+$"}),
    (str, v.matches_re("^(a|b)$"), STR | {"pattern": "^(a|b)$"}),
    (int | None, v.optional(v.ge(1)), {"anyOf": [INT | {"minimum": 1}, NULL]}),
    (int | None, v.ge(1), INT | {"minimum": 1}),
    (int | str, v.instance_of(str), STR),
    (int | str, v.not_(v.instance_of(str)), INT),
    (str, v.not_(v.in_(["a"])), STR | {"not": STR | {"const": "a"}}),
    (int, v.or_(v.le(0), v.ge(5)), {"anyOf": [INT | {"maximum": 0}, INT | {"minimum": 5}]}),
    (
        list[int],
        v.deep_iterable([v.ge(1), v.le(3)], v.max_len(1)),
        {"type": "array", "items": INT | {"minimum": 1, "maximum": 3}, "maxItems": 1},
    ),
    (
        dict[str, int],
        v.deep_mapping(v.min_len(2), v.ge(1), v.min_len(1)),
        {
            "type": "object",
            "propertyNames": {"minLength": 2},
            "additionalProperties": INT | {"minimum": 1},
            "minProperties": 1,
        },
    ),
    (None, v.instance_of(str), STR),
    (None, v.optional(v.instance_of(str)), {"anyOf": [STR, NULL]}),
    (None, [v.instance_of(str), v.min_len(2)], STR | {"minLength": 2}),
    (None, v.in_(["a", "b"]), STR | {"enum": ["a", "b"]}),
    (None, v.matches_re("a"), STR | {"pattern": "^a$"}),
    (
        None,
        v.deep_iterable(v.instance_of(str), v.instance_of(list)),
        {"type": "array", "items": STR},
    ),
]
SAMPLES = [
    *(None, 0, 1, 3, 5, 1000, 0.5, "", "a", "s", "ab", "abc"),
    *([], [0], [1], [1, 2], ["a"], {}, {"a": 1}, {"ab": 0}, {"ab": 1}, {"ab": 1, "cd": 1}),
]


@pytest.mark.parametrize(("tp", "validator", "expected"), KEYWORDS)
def test_a_built_in_validator_is_in_the_schema(tp, validator, expected):
    schema = holder(tp, validator=validator)
    assert schema_of_x(schema) == schema_of_x(schema, "output") == expected


@pytest.mark.parametrize(("tp", "validator", "expected"), [k for k in KEYWORDS if k[0]])
def test_the_keywords_agree_with_the_validator(tp, validator, expected):
    from jsonschema import Draft202012Validator

    typed, checked = holder(tp), holder(tp, validator=validator)
    judge = Draft202012Validator(schema_of_x(checked))
    for sample in SAMPLES:
        if (result := typed.validate({"x": sample})).issues is None:
            try:
                checked.native(result.value.x)
            except (ValueError, TypeError):
                assert not judge.is_valid(sample)
            else:
                assert judge.is_valid(sample)


@pytest.mark.parametrize("func", [re.fullmatch, re.match, re.search])
@pytest.mark.parametrize(
    ("regex", "flags"),
    [
        ("ab", 0),
        ("a|ab", 0),
        ("^a|b$", 0),
        (r"a\$", 0),
        ("[|$^]", 0),
        ("ab", re.IGNORECASE),
        ("(?i)ab", 0),
        ("^ab$", re.MULTILINE),
        ("a.b", re.DOTALL),
        ("a b  # a comment", re.VERBOSE),
        (r"\w+", re.ASCII),
    ],
)
def test_a_pattern_carries_its_anchors_and_flags(regex, flags, func):
    schema = holder(str, validator=v.matches_re(regex, flags, func))
    for text in (
        "a",
        "b",
        "ab",
        "AB",
        "abc",
        "cab",
        "a\nb",
        "c\nab",
        "ab\nc",
        "a$",
        "a$b",
        "|",
        "é",
    ):
        expected = bool(func(regex, text, flags))
        assert bool(re.search(schema_of_x(schema)["pattern"], text)) == expected
        assert (schema.validate({"x": text}).issues is None) == expected


def test_two_patterns_both_hold():
    schema = holder(str, validator=[v.matches_re("a.*"), v.matches_re(".*b")])
    assert [text for text in ("ab", "a", "b") if not dump_fails(schema, text)] == ["ab"]


def dump_fails(schema, x):
    try:
        schema.dump({"x": x})
    except ValueError:
        return True
    return False


def test_a_decimal_bound_holds_for_strings_too():
    schema = holder(Decimal, validator=v.ge(Decimal("0.5")))
    assert issues(schema, {"x": "0.4"}) == issues(schema, {"x": 0.4})
    assert issues(schema, {"x": "0.4"}) == [(("x",), "expected at least 0.5")]


def test_a_validator_without_a_keyword_is_left_to_attrs():
    dated = holder(date, validator=v.ge(date(2026, 1, 1)))
    assert issues(dated, {"x": "2025-01-01"}) == [(("x",), "'x' must be >= 2026-01-01: 2025-01-01")]
    substring = holder(str, validator=v.in_("abc"))
    assert value(substring, {"x": "ab"}).x == "ab"
    assert issues(substring, {"x": "z"}) == [(("x",), "'x' must be in 'abc' (got 'z')")]


def test_output_is_held_to_the_bounds():
    schema = holder(int, validator=v.ge(1))
    with v.disabled():
        assert dump_paths(schema, schema.native(0)) == [("x",)]


def booking(calls):
    def checked(name, exception):
        def validator(instance, attribute, number):
            calls.append(name)
            if number == 13:
                raise exception(f"{name} is unlucky")

        return validator

    @attrs.define
    class Booking:
        _room: int = attrs.field(alias="roomNo", validator=[v.ge(0), checked("room", ValueError)])
        floor: int = attrs.field(default=0, validator=checked("floor", TypeError))
        day: date | None = None

        def __attrs_post_init__(self):
            calls.append("all")
            if self._room < self.floor:
                raise ValueError("room is below floor")

    return Booking


def test_validators_run_once():
    calls = []
    schema = AttrsSchema(booking(calls))
    schema.dump(value(schema, {"roomNo": 1}))
    assert calls == ["room", "floor", "all"]


def test_validators_do_not_run_on_data_that_fails_the_check():
    calls = []
    assert paths(AttrsSchema(booking(calls)), {"roomNo": -1}) == [("roomNo",)]
    assert calls == []


def test_every_rejection_is_reported_at_its_wire_path():
    calls = []
    schema = AttrsSchema(dict[str, list[booking(calls) | None]])
    data = {"a": [{"roomNo": 13, "floor": 13}, None, {"roomNo": 1, "floor": 2}]}
    assert issues(schema, data) == [
        (("a", 0, "floor"), "floor is unlucky"),
        (("a", 0, "roomNo"), "room is unlucky"),
        (("a", 2), "room is below floor"),
    ]
    assert sorted(calls) == ["all", "floor", "floor", "room", "room"]


def test_a_union_runs_only_its_members_validators():
    calls = []
    other = attrs.make_class("Other", {"roomNo": attrs.field(type=int)})
    schema = AttrsSchema(booking(calls) | other)
    assert issues(schema, {"roomNo": 13}) == [(("roomNo",), "room is unlucky")]
    assert calls == ["room", "floor"]
    assert type(value(schema, {"roomNo": -1})) is other


def test_a_later_validator_may_rely_on_an_earlier_one():
    @attrs.define
    class Ratio:
        under: int = attrs.field()
        over: int = attrs.field()

        @under.validator
        def _not_zero(self, attribute, under):
            if not under:
                raise ValueError("must not be zero")

        @over.validator
        def _divides(self, attribute, over):
            assert over % self.under == 0

    assert issues(AttrsSchema(Ratio), {"under": 0, "over": 1}) == [(("under",), "must not be zero")]


def test_a_class_built_inside_a_validator_is_not_mistaken_for_the_field():
    inner = booking([])
    schema = holder(int, validator=lambda instance, attribute, number: inner(number))
    assert issues(schema, {"x": 13}) == [(("x",), "room is unlucky")]


@pytest.mark.parametrize("precheck", [True, False])
@pytest.mark.parametrize("bug", [KeyError("x"), AttributeError("x"), RuntimeError("x")])
def test_a_bug_in_a_validator_propagates_unwrapped(bug, precheck):
    def broken(instance, attribute, number):
        raise bug

    inner = holder(int, validator=broken).native
    schema = AttrsSchema(holder(list[inner]).native, precheck=precheck)
    with pytest.raises(type(bug)) as caught:
        schema.validate({"x": [{"x": 1}]})
    assert caught.value is bug


def split(text: str) -> list[str]:
    return text.split(",")


def at_noon(day: date):
    return f"{day:%d} noon"


ID = "12345678-1234-5678-1234-567812345678"


@pytest.mark.parametrize(
    ("tp", "converter", "wire", "data", "built"),
    [
        (list[str], split, STR, "a,b", ["a", "b"]),
        (list[str], attrs.Converter(split), STR, "a,b", ["a", "b"]),
        (list[str] | None, attrs.converters.optional(split), {"anyOf": [STR, NULL]}, None, None),
        (str, at_noon, STR | {"format": "date"}, "2026-03-01", "01 noon"),
        (str, str.upper, STR, "a", "A"),
        (str, [str.strip, str.upper], STR, " a", "A"),
        (int, int, INT, 5, 5),
        (UUID, UUID, STR | {"format": "uuid"}, ID, UUID(ID)),
        (date, date.fromisoformat, STR | {"format": "date"}, "2026-03-01", date(2026, 3, 1)),
        (date, date.fromordinal, {}, 1, date(1, 1, 1)),
        (complex, complex, {}, "1j", 1j),
        (Fraction, lambda text: Fraction(text.strip("%")) / 100, {}, "50%", Fraction(1, 2)),
        (Any, int, {}, "5", 5),
    ],
)
def test_a_field_converter_gets_what_it_takes(tp, converter, wire, data, built):
    cls = attrs.make_class("Holder", {"x": attrs.field(type=tp, converter=converter)})
    schema = AttrsSchema(cls)
    assert schema_of_x(schema) == wire
    assert value(schema, {"x": data}).x == built


def test_validators_see_the_converted_value():
    @attrs.define
    class Pick:
        size: str = attrs.field(converter=str.lower, validator=v.in_(["s", "m"]))
        price: Decimal = attrs.field(converter=Decimal, validator=v.gt(0))
        tags: list[str] = attrs.field(converter=split, default="a")

    schema = AttrsSchema(Pick)
    pick = value(schema, {"size": "S", "price": 0.1})
    assert schema.dump(pick) == {"size": "s", "price": "0.1", "tags": ["a"]}
    assert paths(schema, {"size": "L", "price": 1}) == [("size",)]
    assert issues(schema, {"size": "s", "price": 0}) == [(("price",), "expected more than 0")]
    assert schema.to_json_schema(mode="output")["properties"]["size"]["enum"] == ["s", "m"]


def test_a_field_converters_rejection_is_at_its_field():
    @attrs.define
    class Port:
        name: str
        _number: Any = attrs.field(converter=int)

    ((path, message),) = issues(AttrsSchema(Port), {"name": "a", "number": "x"})
    assert path == ("number",)
    assert message.startswith("invalid literal for int()")


def test_without_the_check_a_field_converter_sees_what_was_sent():
    @attrs.define
    class Run:
        force: bool = attrs.field(converter=attrs.converters.to_bool, default=True)

    assert paths(AttrsSchema(Run), {"force": "false"}) == [("force",)]
    assert value(AttrsSchema(Run, precheck=False), {"force": "false"}).force is False


@attrs.define
class Mark:
    score: float


def marks(items: Sequence[Mark | Mapping[str, Any]] | str) -> list[Mark]:
    items = [Mark(float(items))] if isinstance(items, str) else items
    return [item if isinstance(item, Mark) else Mark(**item) for item in items]


@pytest.mark.parametrize("converter", [None, cattrs.Converter()])
def test_an_open_member_of_a_converters_parameter_is_checked_as_the_field(converter):
    schema = AttrsSchema(with_converter(list[Mark], marks), converter)
    assert value(schema, {"x": [{"score": 1}]}).x == value(schema, {"x": "1"}).x == [Mark(1.0)]
    assert paths(schema, {"x": [{"score": "high"}]}) == [("x", 0, "score")]
    assert ("x", 0, "scroe") in paths(schema, {"x": [{"scroe": 1}]})


def test_an_open_member_of_another_json_type_still_reaches_the_converter():
    def count(items: int | list) -> int:
        return items if isinstance(items, int) else len(items)

    assert value(AttrsSchema(with_converter(int, count)), {"x": [1, "a"]}).x == 2


def with_converter(tp, converter):
    return attrs.make_class("Holder", {"x": attrs.field(type=tp, converter=converter)})


@pytest.mark.parametrize(
    ("validator", "good", "bad"),
    [
        (v.instance_of((int, str)), "a", 0.5),
        (v.instance_of(int | None), None, "a"),
        (v.in_(range(1, 500)), 499, 500),
        (v.ge(0), 0.5, -1),
        (v.min_len(1), ["a"], ""),
        (v.and_(v.ge(0), v.instance_of(int)), 0, 0.5),
    ],
)
def test_a_validator_gives_a_field_with_no_annotation_its_type(validator, good, bad):
    schema = holder(None, validator=validator)
    judge = Draft202012Validator(schema_of_x(schema))
    assert (judge.is_valid(good), judge.is_valid(bad)) == (True, False)
    assert value(schema, {"x": good}).x == good

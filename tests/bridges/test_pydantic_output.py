"""What the pydantic bridge dumps, and what it refuses to."""

import enum
import math
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from types import MappingProxyType
from typing import Annotated, Any, Literal

import pydantic as p
import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from standard_tool import StandardToolValidationError, as_schema
from standard_tool_bridges.pydantic import _internals

Access = enum.Flag("Access", "READ WRITE")
Day = Annotated[date, p.PlainSerializer(lambda day: day.strftime("%d/%m"))]


class Client:
    pass


class Line(BaseModel):
    unit_count: int = Field(gt=0, validation_alias="n", serialization_alias="unitCount")
    note: str = "none"


class Audited(Line):
    auditor: str = "Ada"


class Payment(BaseModel):
    kind: Literal["payment"] = "payment"
    card_number: str = Field(alias="cardNumber")
    cents: int
    token: str = Field("t", exclude=True)

    @p.field_serializer("card_number")
    def mask(self, number) -> str:
        return "*" + number[-2:]

    @p.computed_field(alias="inEuros")
    def in_euros(self) -> float:
        return self.cents / 100


class Refund(BaseModel):
    kind: Literal["refund"] = "refund"
    original: Payment


PAYMENT = {"cardNumber": "1234", "cents": 250}
PAID = {"cardNumber": "*34", "cents": 250, "inEuros": 2.5}


def model(annotation, default=..., **config):
    return p.create_model("Model", f=(annotation, default), __config__=ConfigDict(**config))


def dump(native, value):
    schema = as_schema(native)
    dumped = schema.dump(value)
    Draft202012Validator(schema.to_json_schema(mode="output")).validate(dumped)
    return dumped


def refusal(native, value):
    with pytest.raises(StandardToolValidationError) as caught:
        as_schema(native).dump(value)
    assert caught.value.target == "output"
    return list(caught.value.issues)


def test_the_output_side_has_its_own_names_and_fields():
    described = as_schema(Payment).to_json_schema(mode="output")
    assert list(described["properties"]) == ["kind", "cardNumber", "cents", "inEuros"]
    assert described["required"] == ["cardNumber", "cents", "inEuros"]
    assert dump(Payment, Payment(**PAYMENT)) == {"kind": "payment", **PAID}
    assert dump(Line, Line(n=1)) == {"unitCount": 1, "note": "none"}


@pytest.mark.parametrize("native", [Line, Line | Payment, Line | None])
def test_a_subclass_adds_no_fields(native):
    assert dump(native, Audited(n=1)) == {"unitCount": 1, "note": "none"}


def test_serialize_as_any_is_the_authors_way_to_dump_a_subclass():
    native = model(p.SerializeAsAny[Line])
    assert dump(native, native(f=Audited(n=1)))["f"]["auditor"] == "Ada"


@pytest.mark.parametrize(
    ("native", "value", "dumped"),
    [
        (model(set[int]), {10, 9, 8}, [8, 9, 10]),
        (model(Decimal), Decimal("1.10"), "1.10"),
        (model(datetime), datetime(2026, 3, 1, tzinfo=UTC), "2026-03-01T00:00:00Z"),
        (model(timedelta, ser_json_timedelta="float"), timedelta(seconds=90), 90),
        (model(bytes, ser_json_bytes="base64"), b"\xff\xef", "_-8="),
        (model(Access), Access.READ | Access.WRITE, 3),
        (model(Day), date(2026, 3, 1), "01/03"),
        (
            model(Annotated[date, p.WrapSerializer(lambda v, dump: [dump(v)])]),
            date.min,
            ["0001-01-01"],
        ),
        (model(Annotated[str, p.StringConstraints(pattern="^A$", to_lower=True)]), "A", "a"),
        (model(p.SecretStr, Field(max_length=4)), p.SecretStr("1234"), "**********"),
        (
            model(Annotated[p.SecretStr, p.PlainSerializer(p.SecretStr.get_secret_value)]),
            p.SecretStr("a"),
            "a",
        ),
        (model(p.Secret[int]), p.Secret[int](1), "**********"),
        (model(p.HttpUrl), p.HttpUrl("https://a.example/?q[a]=b|c"), "https://a.example/?q[a]=b|c"),
        (model(int | SkipJsonSchema[None]), None, None),
    ],
)
def test_an_instance_and_a_mapping_take_the_authors_wire_form(native, value, dumped):
    instance = native(f=value)
    assert dump(native, instance) == {"f": dumped}
    assert dump(native, dict(instance)) == {"f": dumped}


def test_text_in_the_place_of_a_url_is_refused():
    assert [issue.path for issue in refusal(model(p.AnyUrl), {"f": "not a URL"})] == [("f",)]


def test_an_email_address_need_not_be_ascii():
    native = model(Annotated[str, p.WithJsonSchema({"type": "string", "format": "email"})])
    assert dump(native, {"f": "zoë@bücher.example"}) == {"f": "zoë@bücher.example"}
    assert [issue.path for issue in refusal(native, {"f": "zoë"})] == [("f",)]


@pytest.mark.parametrize("kind", [p.HttpUrl, p.UUID4, p.Base64Str])
def test_a_serializer_replaces_the_form_of_pydantics_own_types(kind):
    class Masked(BaseModel):
        f: kind

        @p.field_serializer("f")
        def mask(self, value) -> str:
            return "***"

    assert dump(Masked, Masked.model_construct(f="clear")) == {"f": "***"}


def test_a_null_default_on_a_type_without_null_can_be_dumped():
    native = model(int, None)
    assert dump(native, native()) == {"f": None}
    assert as_schema(native).validate({"f": None}).issues


def test_an_optional_object_with_no_json_form_can_leave_only_as_null():
    client = Annotated[Client | None, p.BeforeValidator(lambda value: value)]
    native = model(client, None, arbitrary_types_allowed=True)
    assert dump(native, native()) == {"f": None}
    assert refusal(native, native(f=Client()))[0].path == ("f",)


def test_a_model_serializer_is_described_by_its_return_type():
    class Money(BaseModel):
        cents: int

        @p.model_serializer
        def as_text(self) -> str:
            return f"{self.cents} c"

    assert as_schema(Money).to_json_schema(mode="output") == {"type": "string"}
    assert dump(Money, Money(cents=5)) == dump(Money, {"cents": 5}) == "5 c"


@pytest.mark.parametrize(("extra", "more"), [("allow", {"more": 1}), ("ignore", {})])
def test_extra_keys_leave_only_where_they_are_allowed(extra, more):
    native = model(int, extra=extra)
    assert (
        dump(native, native(f=1, more=1)) == dump(native, {"f": 1, "more": 1}) == {"f": 1, **more}
    )


def test_an_excluded_field_does_not_leave_an_open_model_as_an_extra():
    assert dump(model(str, Field(exclude=True), extra="allow"), {"f": "secret", "g": 1}) == {"g": 1}


@pytest.mark.parametrize("key", ["unit_count", "unitCount"])
@pytest.mark.parametrize("mapping", [dict, MappingProxyType])
def test_a_mapping_may_use_either_name_and_gets_no_defaults(key, mapping):
    assert dump(Line, mapping({key: 1, "stray": 1})) == {"unitCount": 1}


@pytest.mark.parametrize(
    ("native", "value", "dumped"),
    [
        (Payment, {"card_number": "1234", "cents": 250, "token": "t"}, PAID),
        (Refund, {"original": PAYMENT}, {"original": PAID}),
        (dict[str, list[Payment | None]], {"a": [PAYMENT, None]}, {"a": [PAID, None]}),
        (tuple[int, Payment], (1, PAYMENT), [1, PAID]),
        (p.RootModel[list[Payment]], [PAYMENT], [PAID]),
        (Line | Refund | Payment, PAYMENT, PAID),
        (
            Annotated[Refund | Payment, Field(discriminator="kind")],
            PAYMENT | {"kind": "payment"},
            PAID | {"kind": "payment"},
        ),
    ],
)
def test_serializers_and_computed_fields_apply_to_a_mapping(native, value, dumped):
    assert dump(native, value) == dumped


def test_a_serializer_that_fails_on_a_mapping_is_never_skipped():
    assert [issue.path for issue in refusal(model(model(Day)), {"f": {"f": "01/03"}})] == [
        ("f", "f")
    ]
    (issue,) = refusal(Payment, {"cardNumber": "1234", "cents": "x", "inEuros": 1})
    assert "a serializer failed" in issue.message


def test_a_typed_dict_and_a_dataclass_use_their_aliases():
    class Row(TypedDict):
        row_id: Annotated[int, Field(alias="rowId")]

    @p.dataclasses.dataclass
    class Cell:
        day: Day = Field(alias="Day")

    assert dump(Row, {"row_id": 1}) == dump(Row, {"rowId": 1}) == {"rowId": 1}
    assert dump(Cell, Cell(date.min)) == dump(Cell, {"day": date.min}) == {"Day": "01/01"}


@pytest.mark.parametrize(
    ("annotation", "wrong", "path"),
    [
        (int, 5.9, ()),
        (int, "5", ()),
        (int, True, ()),
        (int, None, ()),
        (float, False, ()),
        (float, math.nan, ()),
        (p.PositiveInt, 0, ()),
        (str, object(), ()),
        (date, datetime(2026, 3, 1, 9), ()),
        (int | str | None, True, ()),
        (list[str], "abc", ()),
        (list[int], [1, True], (1,)),
        (tuple[int, int], (1, 2, 3), ()),
        (dict[str, Any], {"a": [math.inf]}, ("a", 0)),
        (Line, Line.model_construct(), ("unitCount",)),
        (Line, {"unit_count": 0}, ("unitCount",)),
        (Line | None, Line.model_construct(unit_count=True), ("unitCount",)),
    ],
)
def test_a_wrong_value_is_reported_alike_in_an_instance_and_a_mapping(annotation, wrong, path):
    native = model(annotation)
    issues = refusal(native, native.model_construct(f=wrong))
    assert [issue.path for issue in issues] == [("f", *path)]
    assert refusal(native, {"f": wrong}) == issues


def test_a_mapping_that_omits_a_default_is_not_coerced_in_a_union():
    issues = refusal(p.TypeAdapter(list[Line | Payment]), [{"unit_count": True}])
    assert [issue.path for issue in issues] == [(0, "unitCount")]


def test_a_secret_does_not_leave_as_plain_text():
    assert as_schema(model(p.SecretStr)).dump({"f": "hunter2"}) == {"f": "**********"}


def test_bytes_that_are_not_text_are_an_issue():
    native = model(bytes)
    assert "Base64Bytes" in refusal(native, native(f=b"\xff"))[0].message


def test_a_cycle_is_an_issue():
    class Node(BaseModel):
        next: "Node | None" = None

    node, mapping = Node(), {}
    node.next, mapping["next"] = node, mapping
    assert refusal(Node, node) == refusal(Node, mapping)


def test_a_cycle_under_any_is_an_issue():
    native, loop = model(Any), []
    loop.append(loop)
    assert refusal(native, native(f=loop))


def test_a_change_in_pydantic_is_named(monkeypatch):
    monkeypatch.setattr(p.types._serialize_secret_field, "__name__", "renamed")
    with pytest.raises(ImportError, match="has changed how it stores secrets"):
        _internals._self_check()


def test_a_mapping_in_a_recursive_union_is_dumped_as_the_member_that_has_its_keys():
    class Leaf(BaseModel):
        name: str

    class Branch(BaseModel):
        name: Annotated[str, p.PlainSerializer(str.upper, return_type=str)]
        children: "list[Branch | Leaf]"

    tree = {"name": "a", "children": [{"name": "b", "children": [{"name": "c"}]}]}
    assert as_schema(Branch).dump(tree) == Branch(**tree).model_dump()

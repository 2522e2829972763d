"""Values that pydantic alone would lose, leak or fail on."""

import enum
import math
import re
from collections import OrderedDict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from ipaddress import IPv6Address
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic as p
import pytest
from pydantic import BaseModel, Field

from standard_tool import Media, StandardToolValidationError, Toolset, as_schema, tool
from standard_tool_bridges.pydantic import PydanticSchema

Color = enum.Enum("Color", {"RED": "red"})
Lower = Annotated[str, p.StringConstraints(to_lower=True)]


class Line(BaseModel):
    qty: int


def model(annotation, default=...):
    return p.create_model("Model", f=(annotation, default))


def paths(schema, data):
    return [issue.path for issue in schema.validate(data).issues or ()]


def refused_at(native, value):
    with pytest.raises(StandardToolValidationError) as caught:
        as_schema(native).dump(value)
    return [issue.path for issue in caught.value.issues]


@pytest.fixture(params=["alone", "in a model"])
def schema_of(request):
    """Give a schema for `{"f": ...}`, whose value is a mapping of that one field."""
    if request.param == "alone":
        return lambda annotation: PydanticSchema(dict[str, annotation])
    if p.VERSION < "2.13":
        pytest.skip("pydantic reuses each model's own validator")
    return lambda annotation: as_schema(model(annotation))


@pytest.mark.parametrize("annotation", [str | Iterable[Line], Iterable[Line] | str])
def test_a_string_is_not_taken_for_an_iterable(schema_of, annotation):
    schema = schema_of(annotation)
    assert dict(schema.validate({"f": "hello"}).value) == {"f": "hello"}
    assert list(dict(schema.validate({"f": [{"qty": 1}]}).value)["f"]) == [Line(qty=1)]
    for data in ({"f": "hello"}, {"f": [{"qty": 1}]}):
        assert schema.dump(schema.validate(data).value) == data


def test_the_items_of_an_iterable_are_refused_before_the_handler_runs(schema_of):
    late = Annotated[date, Field(gt=date(2026, 1, 1))]
    assert paths(schema_of(Iterable[late]), {"f": ["2020-01-01"]}) == [("f", 0)]


@pytest.mark.parametrize(
    ("annotation", "good", "built", "bad"),
    [
        (Annotated[Path, Field(max_length=2)], "ab", Path("ab"), "abc"),
        (Annotated[Path, Field(pattern=r"\.py$", min_length=4)], "a.py", Path("a.py"), "a.js"),
        (Annotated[re.Pattern[str], Field(max_length=2)], "a+", re.compile("a+"), "abc"),
        (IPv6Address, "fe80::1%eth0", IPv6Address("fe80::1%eth0"), "fe80:::1"),
    ],
)
def test_a_standard_type_is_constrained_as_its_text(schema_of, annotation, good, built, bad):
    schema = schema_of(annotation)
    assert dict(schema.validate({"f": good}).value) == {"f": built}
    assert schema.dump({"f": built}) == {"f": good}
    assert paths(schema, {"f": bad}) == [("f",)]


@pytest.mark.parametrize("make", [as_schema, PydanticSchema])
def test_an_enums_member_in_a_literal_works_beside_a_model(make):
    schema = make(list[Line | Literal[Color.RED]])
    assert schema.validate(["red", {"qty": 1}]).value == [Color.RED, Line(qty=1)]
    assert schema.dump([Color.RED]) == ["red"]


@pytest.mark.parametrize(
    ("kind", "sent"),
    [
        (p.HttpUrl, "https://example.org/Köln?f[a]=1"),
        (p.HttpUrl, "HTTPS://müller.example/a b|c"),
        (p.AnyUrl, "mailto:zoë@example.org"),
        (p.EmailStr, "jo@müller.example"),
        (p.EmailStr, "zoë@example.org"),
    ],
)
def test_an_address_means_what_it_does_to_pydantic_and_can_be_sent_back(kind, sent):
    if kind is p.EmailStr:
        pytest.importorskip("email_validator")
    schema = as_schema(kind)
    value = schema.validate(sent).value
    assert value == p.TypeAdapter(kind).validate_python(sent)
    assert schema.validate(schema.dump(value)).value == value
    assert schema.validate("https://@").issues


def test_a_format_that_pydantic_does_not_parse_is_still_checked():
    declared = Annotated[str, p.WithJsonSchema({"type": "string", "format": "email"})]
    assert as_schema(declared).validate("a b@c d").issues


@pytest.mark.parametrize(
    ("annotation", "keys"),
    [
        (dict[Lower, int], ["a", "A"]),
        (OrderedDict[Lower, int], ["a", "A"]),
        (dict[p.HttpUrl, int], ["https://a.example", "https://a.example/"]),
        (dict[Annotated[int, p.AfterValidator(abs)], int], ["1", "-1"]),
    ],
)
def test_keys_that_are_built_as_one_are_an_issue(schema_of, annotation, keys):
    schema = schema_of(annotation)
    assert paths(schema, {"f": dict.fromkeys(keys, 1)}) == [("f",)]
    own = p.TypeAdapter(annotation).validate_python({keys[0]: 1})
    assert repr(dict(schema.validate({"f": {keys[0]: 1}}).value)["f"]) == repr(own)


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (dict[int | str, int], {1: 1, "1": 2}),
        (dict[str, Line], {1: Line(qty=1), "1": Line(qty=2)}),
        (dict[p.SecretStr, int], {p.SecretStr("a"): 1, p.SecretStr("b"): 2}),
        (Any, {date(2026, 3, 1): 1, "2026-03-01": 2}),
    ],
)
def test_keys_that_are_dumped_as_one_are_an_issue(annotation, value):
    native = model(annotation)
    assert refused_at(native, native.model_construct(f=value)) == [("f",)]


@pytest.mark.parametrize(
    ("annotation", "default"),
    [
        (p.SecretStr, "hunter2"),
        (p.SecretStr | None, Field("hunter2", validate_default=True)),
        (p.SecretBytes, b"hunter2"),
        (list[p.SecretStr], ["hunter2"]),
        (dict[str, Any], {"key": p.SecretStr("hunter2")}),
        (p.SecretStr, p.SecretStr("hunter2")),
    ],
)
def test_a_secret_default_is_never_advertised(annotation, default):
    @tool
    def login(user: str, f: annotation = default) -> None:
        """Log in."""

    for schema in (as_schema(model(annotation, default)), login.input_schema):
        assert "default" not in schema.to_json_schema()["properties"]["f"]


def test_a_description_is_found_in_a_string_or_the_docstring():
    class Box(BaseModel):
        """A box.

        Attributes:
            depth: Front to back.
            width: Overruled.
        """

        depth: int = Field(alias="d")
        height: Annotated[int, "Top to bottom."] | None
        width: int = Field(description="Side to side.")

    found = [each["description"] for each in as_schema(Box).to_json_schema()["properties"].values()]
    assert found == ["Front to back.", "Top to bottom.", "Side to side."]


def test_nan_is_null_where_the_model_allows_that():
    for annotation in (Any, float | None):
        native = model(annotation)
        assert as_schema(native).dump(native(f=math.nan)) == {"f": None}
        assert refused_at(native, native(f=math.inf)) == [("f",)]


def test_numpy_and_pandas_values_have_their_json_form():
    np, pd = pytest.importorskip("numpy"), pytest.importorskip("pandas")
    for annotation, value, data in [
        (Any, [np.float32(1.5), np.arange(2), pd.NaT, pd.NA], [1.5, [0, 1], None, None]),
        (Any, {np.int64(1): pd.Timedelta(days=1)}, {"1": "P1D"}),
        (Any, pd.DataFrame({"x": [1.5, None]}), [{"x": 1.5}, {"x": None}]),
        (datetime | None, pd.NaT, None),
        (datetime | int | None, pd.NaT, None),
        (list[timedelta | None], [pd.Timedelta(days=1), pd.NaT], ["P1D", None]),
        (list[int | None], [np.int64(3), pd.NA, np.nan], [3, None, None]),
        (list[float | None], np.array([1.5, np.nan]), [1.5, None]),
    ]:
        native = model(annotation)
        assert as_schema(native).dump(native.model_construct(f=value)) == {"f": data}
    assert refused_at(model(datetime), {"f": pd.NaT}) == [("f",)]
    rows = as_schema(p.TypeAdapter(list[model(datetime | None) | int]))
    assert rows.dump([{"f": pd.NaT}]) == [{"f": None}]


class Report(BaseModel, arbitrary_types_allowed=True):
    chart: Media | None
    pages: range


@pytest.mark.parametrize("declared", [Report, Any])
def test_a_result_may_hold_media_and_other_arbitrary_classes_that_have_a_form(declared):
    chart = Media(b"png", "image/png")

    @tool
    def report() -> declared:
        return Report(chart=chart, pages=range(2))

    result = Toolset([report]).call("report", {})
    stand_in = {"media_type": "image/png", "name": None, "size": 3}
    assert (result.data, result.media) == ({"chart": stand_in, "pages": [0, 1]}, (chart,))

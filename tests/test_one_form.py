"""A plain type has one wire form, a class has one library, and a marker acts on its own field."""

import re
import subprocess
import sys
from collections import abc
from dataclasses import dataclass, make_dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict

import attrs
import marshmallow
import msgspec
import pydantic
import pytest
from annotated_types import Ge, MaxLen, MinLen
from pydantic import AfterValidator, Field
from pydantic.fields import FieldInfo
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypeAliasType

from standard_tool import SchemaError, as_schema
from standard_tool.bridging import fields_of, is_secret, tighten_length


class Model(pydantic.BaseModel):
    n: int


@attrs.define
class Attrs:
    n: int


class Struct(msgspec.Struct):
    n: int


class Schema(marshmallow.Schema):
    n = marshmallow.fields.Int()


@dataclass
class File:
    blob: bytes


PLAIN = {
    "blob": (bytes, "aGk=", b"hi"),
    "when": (str | date, "2026-03-01", date(2026, 3, 1)),
    "path": (Path, "a", Path("a")),
    "regex": (re.Pattern[str], "a+", re.compile("a+")),
    "tags": (abc.Set[int], [1], {1}),
    "steps": (abc.Sequence[int], [1], [1]),
    "file": (File, {"blob": "aGk="}, File(b"hi")),
}


def record(*last):
    return make_dataclass("Record", [*((name, row[0]) for name, row in PLAIN.items()), last])


@pytest.mark.parametrize(
    ("neighbour", "sent"),
    [
        ((Annotated[int, Ge(0)],), 1),
        ((Annotated[int, Field(description="A count.")],), 1),
        ((Annotated[int, Field(default=1, serialization_alias="n")],), 1),
        ((int, Field(description="A count.")), 1),
        ((Annotated[int, AfterValidator(abs)],), 1),
        ((Annotated[int, msgspec.Meta(ge=0)],), 1),
        ((Annotated[int, marshmallow.validate.Range(0)],), 1),
        *(((model,), {"n": 1}) for model in (Model, Attrs, Struct, Annotated[dict, Schema])),
    ],
)
def test_a_plain_field_keeps_its_form_whatever_its_neighbour_is(neighbour, sent):
    alone, schema = as_schema(record("n", int)), as_schema(record("n", *neighbour))
    data = {name: row[1] for name, row in PLAIN.items()} | {"n": sent}
    value = schema.validate(data).value
    assert schema.dump(value) == as_schema(Any).dump(value) == data
    for name, (_, _, expected) in PLAIN.items():
        assert (getattr(value, name), type(getattr(value, name))) == (expected, type(expected))
        for mode in ("input", "output"):
            described = [each.to_json_schema(mode=mode)["properties"] for each in (schema, alone)]
            assert described[0][name] == described[1][name]


@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.parametrize(
    "marker",
    [
        Field(description="Some."),
        Field(title="Some", examples=[1]),
        Field(default=None),
        AfterValidator(lambda value: value),
    ],
)
def test_a_marker_does_not_change_the_form_of_its_own_type(name, marker):
    annotation, sent, expected = PLAIN[name]
    schema = as_schema(Annotated[annotation, marker])
    assert (schema.validate(sent).value, schema.dump(expected)) == (expected, sent)
    assert schema.vendor == as_schema(annotation).vendor


@pytest.mark.parametrize("marker", [MaxLen(2), Field(max_length=2), msgspec.Meta(max_length=2)])
def test_the_length_of_bytes_is_that_of_the_decoded_base64(marker):
    schema = as_schema(Annotated[bytes, marker])
    assert schema.validate("aGk=").value == b"hi"
    assert schema.validate("aGkh").issues
    assert schema.to_json_schema()["maxLength"] == 4


def test_validators_and_constraints_run_in_the_order_written():
    strip, number = AfterValidator(str.strip), AfterValidator(int)
    assert as_schema(Annotated[str, MinLen(1), strip]).validate(" ").value == ""
    assert as_schema(Annotated[str, strip, MinLen(1)]).validate(" ").issues
    numbers = as_schema(list[Annotated[str, strip, number] | None])
    assert numbers.validate([" 1", None]).value == [1, None]
    (issue,) = numbers.validate(["1", "x"]).issues
    assert (issue.path, issue.message.startswith("invalid literal")) == ((1,), True)


@pytest.mark.parametrize(
    ("annotation", "good", "bad"),
    [
        (Annotated[timedelta, Field(gt=0)], "PT1S", "PT0S"),
        (Annotated[date, Field(gt="2020-01-01")], "2020-01-02", "2020-01-01"),
        (Annotated[datetime, Ge(date(2020, 1, 1))], "2020-01-01T00:00:00", "2019-12-31T23:00:00"),
        (Annotated[int | str, MaxLen(2)], 100, "abc"),
        (Annotated[int | Literal["auto"], Field(ge=1)], "auto", 0),
    ],
)
def test_a_bound_applies_in_the_terms_of_its_type(annotation, good, bad):
    assert as_schema(annotation).validate(good).issues is None
    assert as_schema(annotation).validate(bad).issues


def test_a_model_that_is_used_twice_is_described_once():
    assert repr(as_schema(tuple[Model, list[Model]]).to_json_schema()).count("'integer'") == 1


def test_a_discriminator_leaves_plain_classes_plain():
    tagged = [make_dataclass(k, [("kind", Literal[k]), ("blob", bytes)]) for k in "ab"]
    schema = as_schema(Annotated[tagged[0] | tagged[1], Field(discriminator="kind")])
    assert schema.validate({"kind": "b", "blob": "aGk="}).value == tagged[1]("b", b"hi")


@pytest.mark.parametrize("inner", ["inner", Field(description="inner")])
@pytest.mark.parametrize("outer", ["outer", Field(description="outer")])
def test_the_outer_description_wins(inner, outer):
    holder = make_dataclass("Holder", [("n", Annotated[Annotated[int, inner], outer])])
    assert as_schema(holder).to_json_schema()["properties"]["n"]["description"] == "outer"


Secret = TypeAliasType("Secret", Annotated[str, Field(exclude=True)])


@dataclass
class User:
    user_id: int = Field(alias="userId", ge=1)
    tags: list[str] = Field(default_factory=list)  # noqa: RUF009
    note: Annotated[str, Field(exclude_if=lambda note: not note)] = ""
    token: Secret = "secret"
    pin: Annotated[str, Field(exclude=True)] | None = "secret"
    admin: SkipJsonSchema[bool] = False
    limit: int | SkipJsonSchema[None] = None


def test_a_plain_dataclass_honours_pydantics_field():
    schema = as_schema(User)
    described = schema.to_json_schema()
    assert list(described["properties"]) == ["userId", "tags", "note", "token", "pin", "limit"]
    assert described["required"] == ["userId"]
    assert described["properties"]["limit"] == {"type": "integer"}
    assert "secret" not in repr(described)
    user = schema.validate({"userId": 1}).value
    assert user == User(1, [])
    for each in (schema, as_schema(Any)):
        assert each.dump(user) == {"userId": 1, "tags": [], "limit": None}
        assert each.dump(User(1, [], "hi"))["note"] == "hi"
    for wrong in ({"userId": 0}, {"user_id": 1}, {"userId": 1, "admin": True}):
        assert schema.validate(wrong).issues
    lenient = as_schema(User, unknown="ignore")
    assert lenient.validate({"userId": 1, "user_id": 2, "admin": True}).value == user


def test_a_subclass_may_hide_a_field_that_the_declared_class_shows():
    base = make_dataclass("Base", [("n", Annotated[int, Field(ge=0)]), ("token", str, "shown")])
    hiding = make_dataclass("Hiding", [("token", Secret, "secret")], bases=(base,))
    assert as_schema(base).dump(hiding(1)) == {"n": 1}
    assert as_schema(base).dump(base(1)) == {"n": 1, "token": "shown"}


def test_a_subclass_of_a_marker_hides_its_field_too():
    column = type("Column", (FieldInfo,), {})(default="secret", exclude=True)
    row = make_dataclass("Row", [("n", int), ("token", str, column)])
    for declared in (row, Any):
        assert as_schema(declared).dump(row(1, "secret")) == {"n": 1}


def test_the_list_of_fields_says_which_are_hidden_or_renamed():
    options = {field.name: field.options for field in fields_of(User)}
    assert [name for name, each in options.items() if each.hidden] == ["token", "pin"]
    assert (options["user_id"].input_key, options["user_id"].output_key) == ("userId", "userId")


def test_a_marker_gives_a_default_in_any_plain_record():
    class Keys(TypedDict):
        size: Annotated[int, Field(default=3)]
        token: NotRequired[Secret]

    class Row(NamedTuple):
        name: str
        size: int = Field(3, ge=1)

    assert as_schema(Keys).validate({}).value == {"size": 3}
    assert as_schema(Keys).dump({"size": 3, "token": "secret"}) == {"size": 3}
    assert as_schema(Row).validate(["a"]).value == Row("a", 3)
    with pytest.raises(SchemaError, match=r"Hiding\.token: .* use a dataclass"):
        as_schema(NamedTuple("Hiding", [("token", Secret)]))


def run_alone(metadata, setup=""):
    code = f"""
import sys
from dataclasses import dataclass, field
from typing import Any
from standard_tool import SchemaError, as_schema
{setup}
@dataclass
class Login:
    name: str
    password: str = field(metadata={metadata!r})
try:
    print(as_schema(Login).dump(Login("a", "b")), as_schema(Any).dump(Login("a", "b")))
except SchemaError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return done.stdout.strip()


@pytest.mark.parametrize(
    ("module", "metadata", "dumped"),
    [
        ("marshmallow_dataclass", {"load_only": True}, {"name": "a"}),
        ("marshmallow_dataclass", {"data_key": "pw"}, {"name": "a", "pw": "b"}),
        ("mashumaro", {"serialize": "omit"}, {"name": "a"}),
    ],
)
def test_a_class_has_its_library_whatever_is_imported(module, metadata, dumped):
    pytest.importorskip(module)
    assert run_alone(metadata) == f"{dumped} {dumped}"
    assert f"needs {module}" in run_alone(metadata, f"sys.modules[{module!r}] = None")


@pytest.mark.parametrize(
    ("schema", "added"),
    [
        ({"type": "string", "maxLength": 3}, {"minLength": 1}),
        ({"type": "string", "contentEncoding": "base64"}, {"minLength": 4, "maxLength": 8}),
        ({"type": "array"}, {"minItems": 1, "maxItems": 5}),
        ({"type": "object"}, {"minProperties": 1, "maxProperties": 5}),
        ({"type": "integer"}, {}),
    ],
)
def test_a_length_becomes_the_keywords_of_its_type(schema, added):
    bounded = dict(schema)
    tighten_length(bounded, 1, 5)
    assert bounded == schema | added


def test_a_secret_default_is_known_by_its_value_or_its_schema():
    assert is_secret([pydantic.SecretStr("a")], {})
    assert is_secret(["a"], {"items": {"writeOnly": True}})
    assert not is_secret(None, {"format": "password"})
    assert not is_secret("a", {"type": "string"})

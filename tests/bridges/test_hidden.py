"""What a class hides or masks is not sent, however the value is returned and wherever it sits."""

import dataclasses
import json
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from types import SimpleNamespace
from typing import Annotated, Any, NamedTuple, NotRequired

import attrs
import cattrs
import marshmallow
import msgspec
import pydantic as p
import pytest
from cattrs.gen import make_dict_unstructure_fn, override
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypeAliasType, TypedDict

from standard_tool import SchemaError, StandardToolValidationError, Success, as_schema, tool
from standard_tool_bridges.attrs import AttrsSchema
from standard_tool_bridges.msgspec import MsgspecSchema

mashumaro = pytest.importorskip("mashumaro")

SECRET = "4242424242"
CARD = {"name": "Ada", "number": SECRET}
MASKED, HIDDEN = {"name": "Ada", "number": "*42"}, {"name": "Ada"}


def mask(number) -> str:
    return "*" + number[-2:]


class Row:
    def __init__(self, **columns):
        vars(self).update(columns, internal=SECRET)


@dataclass
class Plain:
    name: str
    number: str = ""


class Model(p.BaseModel):
    name: str
    number: str = ""


class Excluding(Model):
    number: str = p.Field("", exclude=True)


class Masking(Model):
    @p.field_serializer("number")
    def masked(self, number) -> str:
        return mask(number)


class Popping(Model):
    def model_dump(self, **options):
        data = super().model_dump(**options)
        del data["number"]
        return data


class MaskingByHand(Model):
    def model_dump(self):
        return super().model_dump() | {"number": mask(self.number)}


class ExcludingFromText(Model):
    def model_dump_json(self, **options):
        return super().model_dump_json(exclude={"number"}, **options)


class WriteOnly(Model):
    number: str = p.Field("", json_schema_extra={"writeOnly": True})


class Skipped(Model):
    number: SkipJsonSchema[str] = ""


class Reshaping(Model):
    @p.model_serializer
    def shown(self):
        return {"name": self.name}


@p.dataclasses.dataclass
class MaskingDataclass:
    name: str
    number: Annotated[str, p.PlainSerializer(mask)] = ""


@dataclass
class InMetadata(Plain):
    number: str = field(default="", metadata={"exclude": True})


@dataclass
class Marked(Plain):
    number: Annotated[str, p.PlainSerializer(mask)] = ""


@dataclass
class Mixin(mashumaro.DataClassDictMixin):
    name: str
    number: str = ""


@dataclass
class Omitting(Mixin):
    number: str = field(default="", metadata={"serialize": "omit"})


@dataclass
class Serializing(Mixin):
    number: str = field(default="", metadata={"serialize": mask})


@dataclass
class After(Mixin):
    def __post_serialize__(self, data):
        del data["number"]
        return data


@dataclass
class Before(Mixin):
    def __pre_serialize__(self):
        return dataclasses.replace(self, number=mask(self.number))


class Struct(msgspec.Struct):
    name: str
    number: str = ""


class WriteOnlyStruct(msgspec.Struct):
    name: str
    number: Annotated[str, msgspec.Meta(extra_json_schema={"writeOnly": True})] = ""


@attrs.define
class Attrs:
    name: str
    number: str = ""


SHOWN = {
    **dict.fromkeys([Excluding, Popping, ExcludingFromText, WriteOnly, Skipped, Reshaping], HIDDEN),
    **dict.fromkeys([InMetadata, Omitting, After, WriteOnlyStruct], HIDDEN),
    **dict.fromkeys(
        [Masking, MaskingByHand, MaskingDataclass, Marked, Serializing, Before], MASKED
    ),
}
VALUES = {
    "instance": lambda cls: cls(**CARD),
    "mapping": lambda cls: CARD,
    "mapping with more keys": lambda cls: CARD | {"internal": SECRET},
    "row": lambda cls: Row(**CARD),
    "dataclass": lambda cls: Plain(**CARD),
    "model": lambda cls: Model(**CARD),
    "struct": lambda cls: Struct(**CARD),
}


class Other(p.BaseModel):
    other: int


def holder(annotation):
    return p.create_model("Holder", held=(annotation, ...))


def refused(schema, value):
    with pytest.raises(StandardToolValidationError) as caught:
        as_schema(schema).dump(value)
    assert caught.value.target == "output" and SECRET not in str(caught.value)
    return caught.value.issues


@pytest.mark.parametrize("kind", VALUES)
@pytest.mark.parametrize("cls", SHOWN)
def test_the_declared_class_hides_whatever_is_returned(cls, kind):
    value, shown = VALUES[kind](cls), SHOWN[cls]
    assert as_schema(cls).dump(value) == shown
    assert as_schema(list[cls]).dump(iter([value])) == [shown]
    assert as_schema(Other | cls).dump(value) == shown
    if issubclass(cls, p.BaseModel):
        assert as_schema(holder(Other | cls)).dump({"held": value}) == {"held": shown}
        assert as_schema(holder(list[cls])).dump({"held": deque([value])}) == {"held": [shown]}


@pytest.mark.parametrize("cls", SHOWN)
def test_an_instance_hides_under_any_and_in_the_place_of_another_class(cls):
    value, shown = cls(**CARD), SHOWN[cls]
    for declared in (Any, Plain, Model, Mixin, Struct, Attrs):
        assert as_schema(declared).dump(value) == shown
    for declared in (Any, Model, dict[str, str]):
        assert as_schema(holder(declared)).dump({"held": value}) == {"held": shown}


@pytest.mark.parametrize("cls", [cls for cls in SHOWN if issubclass(cls, Model)])
def test_a_subclass_hides_inside_another_model(cls):
    outer = holder(dict[str, list[Model | Other]])
    value = outer(held={"a": [cls(**CARD), Model(name="Bo")]})
    expected = {"held": {"a": [SHOWN[cls], {"name": "Bo", "number": ""}]}}
    assert as_schema(outer).dump(value) == expected


def test_a_mapping_is_masked_in_any_container():
    class Pair(NamedTuple):
        masked: Masking
        hidden: Popping

    assert as_schema(holder(Pair)).dump({"held": (CARD, CARD)}) == {"held": [MASKED, HIDDEN]}
    for container in (tuple[Popping, ...], deque[Popping], Iterable[Popping], list[Popping]):
        for items in ([CARD], (Popping(**CARD),)):
            assert as_schema(holder(container)).dump({"held": items}) == {"held": [HIDDEN]}


def test_a_subclass_may_be_defined_after_the_first_result():
    base = p.create_model("Base", name=(str, ...), number=(str, ""))
    schema = as_schema(base)
    assert schema.dump(base(**CARD)) == CARD
    hiding = p.create_model("Hiding", __base__=base, number=(str, p.Field("", exclude=True)))
    assert schema.dump(hiding(**CARD)) == HIDDEN


def test_an_override_pops_a_python_name_and_adds_a_key():
    class Aliased(p.BaseModel):
        full_name: str = p.Field(alias="fullName")
        card_number: str = p.Field(alias="cardNumber")

        def model_dump(self, **options):
            data = super().model_dump(**options)
            return data | {"has_card": bool(data.pop("card_number", None))}

    value = Aliased(fullName="Ada", cardNumber=SECRET)
    assert as_schema(Aliased).dump(value) == {"fullName": "Ada", "has_card": True}


def test_an_overridden_dump_may_drop_a_required_key_of_a_nested_model():
    class Card(p.BaseModel):
        name: str
        number: str

    class Note(TypedDict):
        name: str
        number: NotRequired[SkipJsonSchema[str]]

    class Wallet(p.BaseModel):
        cards: list[Card]
        main: Card
        note: Note

        def model_dump(self, **options):
            hidden = {"main": {"number"}, "cards": {"__all__": {"number"}}}
            return super().model_dump(exclude=hidden, **options)

    wallet = Wallet(cards=[CARD], main=CARD, note=CARD)
    assert as_schema(Wallet).dump(wallet) == {"cards": [HIDDEN], "main": HIDDEN, "note": HIDDEN}


@pytest.mark.parametrize("declare", [dataclass, p.dataclasses.dataclass, None])
@pytest.mark.parametrize(
    ("annotation", "secret"),
    [
        (SkipJsonSchema[int], 42),
        (SkipJsonSchema[str] | None, SECRET),
        (SkipJsonSchema[str] | SkipJsonSchema[None], SECRET),
        (Annotated[SkipJsonSchema[str], p.AfterValidator(str)], SECRET),
        (SkipJsonSchema[Other], Other(other=42)),
        (Annotated[str, p.Field(json_schema_extra={"writeOnly": True})] | None, SECRET),
    ],
)
def test_an_undescribed_field_is_not_sent_where_any_key_may_be(declare, annotation, secret):
    fields = {"name": str, "hint": str | SkipJsonSchema[None], "number": annotation}
    bases = () if declare else (p.BaseModel,)
    cls = type("Card", bases, {"__annotations__": fields, "number": None})
    card = (declare(cls) if declare else cls)(name="Ada", hint="a", number=secret)
    for place in Any, cls | dict:
        assert as_schema(holder(place)).dump({"held": card}) == {"held": HIDDEN | {"hint": "a"}}


Excluded = Annotated[str, p.Field(exclude=True)]
ignored_by_pydantic = pytest.mark.filterwarnings("ignore:The 'exclude:UserWarning")


@ignored_by_pydantic
@pytest.mark.parametrize("declare", [dataclass, p.dataclasses.dataclass, None])
@pytest.mark.parametrize(
    "annotation",
    [
        Excluded | None,
        TypeAliasType("Number", Excluded),
        Annotated[str, p.Field(exclude_if=lambda number: number == SECRET)] | None,
    ],
)
def test_an_exclude_that_pydantic_would_ignore_hides(declare, annotation):
    bases = () if declare else (p.BaseModel,)
    cls = type("Card", bases, {"__annotations__": {"name": str, "number": annotation}})
    card = (declare(cls) if declare else cls)(**CARD)
    for place, held in (cls, card), (cls, CARD), (Any, card), (cls | dict, card):
        assert as_schema(holder(place)).dump({"held": held}) == {"held": HIDDEN}
    assert as_schema(holder(cls)).validate({"held": CARD}).value.held == card


@ignored_by_pydantic
def test_such_an_exclude_hides_in_a_subclass_and_is_refused_in_a_named_tuple():
    base = p.create_model("Card", name=(str, ...), number=(str | None, None))
    subclass = p.create_model("Hiding", __base__=base, number=(Excluded | None, None))
    assert as_schema(base).dump(subclass(**CARD)) == HIDDEN

    class Row(NamedTuple):
        number: Excluded

    with pytest.raises(SchemaError, match=r"Row\.number: a marker cannot hide it"):
        as_schema(holder(Row)).to_json_schema(mode="output")


def test_an_open_model_sends_no_hidden_field_as_an_extra():
    class Open(p.BaseModel, extra="allow"):
        number: str = p.Field(exclude=True, validation_alias="pan")
        _token: str = ""

    assert as_schema(Open).dump({"pan": SECRET, "_token": SECRET, "more": 1}) == {"more": 1}


@pytest.mark.parametrize("cls", [cls for cls in SHOWN if issubclass(cls, p.BaseModel)])
def test_a_mapping_is_masked_inside_a_model_that_was_not_validated(cls):
    for declared, held, shown in (cls | None, CARD, SHOWN[cls]), (list[cls], [CARD], [SHOWN[cls]]):
        model = holder(declared)
        assert as_schema(model).dump(value := model.model_construct(held=held)) == {"held": shown}
        assert value.held is held


@pytest.mark.parametrize("cls", SHOWN)
@pytest.mark.parametrize("other", [TypedDict("Failed", {"error": str}), dict[str, int]])
def test_a_mapping_is_masked_beside_a_dict_that_it_does_not_fit(cls, other):
    assert as_schema(cls | other).dump(CARD) == as_schema(other | cls).dump(CARD) == SHOWN[cls]


def test_one_failing_serializer_does_not_unmask_another():
    class Dated(Masking):
        day: Annotated[Any, p.PlainSerializer(lambda day: day.isoformat())]

    value = CARD | {"day": "2026-03-01"}
    for declared in (Dated, Dated | Other):
        assert "a serializer failed" in refused(declared, value)[0].message
    for declared in (Dated, Dated | Other, Dated | dict[str, Any]):
        assert "a serializer failed" in refused(holder(declared), {"held": value})[0].message


def test_a_mask_is_not_skipped_for_a_value_of_another_type():
    @dataclass
    class Loose(mashumaro.DataClassDictMixin):
        number: str = field(metadata={"serialize": lambda number: mask(number)})

    refused(Loose, {"number": int(SECRET)})


def test_a_mapping_that_fits_a_member_that_shows_and_one_that_masks_is_refused():
    assert "return an instance" in refused(holder(Model | Masking), {"held": CARD})[0].message


def test_a_typed_dict_masks_inside_a_models_union():
    class Card(TypedDict):
        name: str
        number: Annotated[str, p.PlainSerializer(mask)]

    for value in (CARD, CARD | {"internal": SECRET}):
        assert as_schema(holder(Card | Other)).dump({"held": value}) == {"held": MASKED}


def test_a_pydantic_dataclass_masks_a_mapping_that_lacks_a_default():
    @p.dataclasses.dataclass
    class Noted(MaskingDataclass):
        note: str = "none"

    assert as_schema(Noted).dump(CARD) == MASKED | {"note": "none"}


class Masker(cattrs.Converter):
    def unstructure(self, obj, unstructure_as=None):
        data = super().unstructure(obj, unstructure_as)
        return data | {"number": mask(obj.number)} if isinstance(obj, Attrs) else data


@pytest.mark.parametrize("kind", VALUES)
def test_a_converters_own_code_masks_whatever_is_returned(kind):
    converter = cattrs.Converter()
    converter.register_unstructure_hook(Attrs, lambda c: {"name": c.name, "number": mask(c.number)})
    for each in (converter, Masker()):
        assert AttrsSchema(Attrs, each).dump(VALUES[kind](Attrs)) == MASKED


def test_a_converters_hook_for_a_subclass_hides():
    @attrs.define
    class Private(Attrs):
        pass

    converter = cattrs.Converter()
    hook = make_dict_unstructure_fn(Private, converter, number=override(omit=True))
    converter.register_unstructure_hook(Private, hook)
    assert AttrsSchema(Attrs, converter).dump(Private(**CARD)) == HIDDEN


def test_a_subclass_hides_under_a_converter_and_without_one():
    @attrs.define
    class Holder:
        held: Plain

    @attrs.define
    class Internal(Attrs):
        number: str = attrs.field(init=False, default=SECRET)

    for converter in (None, cattrs.Converter()):
        assert AttrsSchema(Holder, converter).dump(Holder(InMetadata(**CARD))) == {"held": HIDDEN}
    assert as_schema(Attrs).dump(Internal("Ada")) == HIDDEN


class Keys(TypedDict):
    name: str
    number: Annotated[str, p.Field(exclude=True)]


@dataclass
class Wallet:
    card: Keys


def test_a_converter_does_not_bypass_a_marker():
    converter = cattrs.Converter()
    converter.register_unstructure_hook(InMetadata, dataclasses.asdict)
    assert AttrsSchema(Any, converter).dump([Wallet(CARD)]) == [{"card": HIDDEN}]
    for declared in (Any, InMetadata):
        assert AttrsSchema(declared, converter).dump(InMetadata(**CARD)) == HIDDEN


NAME, NUMBER = {"name": {"type": "string"}}, {"number": {"type": "string", "writeOnly": True}}
OBJECT = {"type": "object", "properties": NAME | NUMBER, "required": ["name", "number"]}


@pytest.mark.parametrize(
    "schema",
    [
        OBJECT,
        OBJECT | {"additionalProperties": False},
        {"$ref": "#/$defs/card", "$defs": {"card": OBJECT}},
        {"properties": {"number": {"$ref": "#/$defs/number"}}, "$defs": NUMBER},
        {"allOf": [{"properties": NUMBER}, {"required": ["number"]}]},
        {"anyOf": [{"properties": NAME}, OBJECT]},
    ],
)
def test_a_write_only_property_is_input_only(schema):
    assert as_schema(schema).validate(CARD).value == CARD
    for value in (CARD, HIDDEN, Plain(**CARD)):
        assert as_schema(schema).dump(value) == HIDDEN
    assert as_schema(list[Annotated[dict, as_schema(schema)]]).dump([CARD]) == [HIDDEN]


def test_the_default_of_a_hidden_field_is_not_advertised():
    @dataclass
    class Omitted(mashumaro.DataClassDictMixin):
        pin: str = field(default=SECRET, metadata={"serialize": "omit"})

    @attrs.define
    class Login:
        pin: str = SECRET

    converter = cattrs.Converter()
    hook = make_dict_unstructure_fn(Login, converter, pin=override(omit=True))
    converter.register_unstructure_hook(Login, hook)
    for schema in (
        Omitted,
        AttrsSchema(Login, converter),
        p.create_model("Login", pin=(str, p.Field(SECRET, exclude=True))),
        {"pin": marshmallow.fields.Str(load_only=True, load_default=SECRET)},
    ):
        described = as_schema(schema).to_json_schema()
        assert "pin" in described["properties"] and SECRET not in json.dumps(described)


def test_rules_on_input_are_no_promise_about_a_read_only_field():
    short = marshmallow.validate.Length(min=3)
    fields = {"mail": marshmallow.fields.Email(dump_only=True, validate=short)}
    assert as_schema(fields).dump({"mail": ""}) == {"mail": ""}
    refused(fields, {"mail": 5})
    refused({"mail": marshmallow.fields.Email()}, {"mail": ""})


@pytest.mark.parametrize("cls", [Plain, Model, Mixin, Struct, Attrs])
def test_a_row_gives_the_declared_fields(cls):
    orm = pytest.importorskip("sqlalchemy.orm")
    from sqlalchemy import create_engine, select

    class Base(orm.DeclarativeBase):
        pass

    class Stored(Base):
        __tablename__ = "cards"
        name: orm.Mapped[str] = orm.mapped_column(primary_key=True)
        number: orm.Mapped[str]
        internal: orm.Mapped[str] = orm.mapped_column(default="hush")

    Base.metadata.create_all(engine := create_engine("sqlite://"))
    with orm.Session(engine) as session:
        session.add(row := Stored(**CARD))
        session.commit()  # This empties the row's `__dict__`.
        assert as_schema(cls).dump(row) == CARD
        assert as_schema(list[cls]).dump(session.scalars(select(Stored))) == [CARD]
        assert as_schema(list[cls]).dump(session.execute(select(Stored.__table__))) == [CARD]
    engine.dispose()
    assert refused(cls, SimpleNamespace(number="1"))[0].path == ("name",)
    refused(cls, object())


@pytest.mark.parametrize("library", ["mashumaro", "cattrs"])
def test_a_late_subclass_of_a_held_dataclass_hides(library):
    base = dataclasses.make_dataclass("Base", [("name", str), ("number", str, "")])
    bases = (mashumaro.DataClassDictMixin,) * (library == "mashumaro")

    @dataclass
    class Outer(*bases):
        held: list[base]

    schema = as_schema(Outer) if bases else AttrsSchema(Outer, cattrs.Converter())
    assert schema.dump(Outer([base(**CARD)])) == {"held": [CARD]}

    @dataclass
    class Late(base):
        number: Annotated[str, p.Field(exclude=True)] = ""

    assert schema.dump(Outer([Late(**CARD), base(**CARD)])) == {"held": [HIDDEN, CARD]}


@pytest.mark.parametrize("converter", [None, cattrs.Converter()])
def test_a_held_subclass_masks(converter):
    base = dataclasses.make_dataclass("Base", [("name", str), ("number", str)])
    number = ("number", Annotated[str, p.PlainSerializer(mask)])
    masking = dataclasses.make_dataclass("Masking", [number], bases=(base,))
    bases = () if converter else (mashumaro.DataClassDictMixin,)
    outer = dataclasses.make_dataclass("Outer", [("held", base)], bases=bases)
    schema = AttrsSchema(outer, converter) if converter else as_schema(outer)
    assert schema.dump(outer(masking(**CARD))) == {"held": MASKED}


def test_mashumaros_hook_is_not_given_what_a_held_subclass_hides():
    @dataclass
    class Outer(mashumaro.DataClassDictMixin):
        held: Plain

        def __post_serialize__(self, data):
            return data

    assert as_schema(Outer).dump(Outer(Plain(**CARD))) == {"held": CARD}
    refused(Outer, Outer(Marked(**CARD)))


def test_an_override_in_the_style_of_pydantic_1_hides():
    class ByDict(Model):
        def dict(self, **options):
            return self.model_dump(exclude={"number"}, **options)

    class ByJson(Model):
        def json(self, **options):
            return self.model_dump_json(exclude={"number"}, **options)

    class Unrelated(Model):
        def dict(self, language):
            raise NotImplementedError

    assert as_schema(Unrelated).dump(Unrelated(**CARD)) == CARD
    for cls in (ByDict, ByJson):
        assert as_schema(cls).dump(CARD) == as_schema(Model).dump(cls(**CARD)) == HIDDEN


def test_a_hook_that_renames_a_hidden_field_is_refused():
    converter = cattrs.Converter()
    converter.register_unstructure_hook(InMetadata, lambda v: {"name": v.name, "no": v.number})
    for declared in (Any, InMetadata):
        refused(AttrsSchema(declared, converter), InMetadata(**CARD))


def test_a_write_only_value_with_no_key_to_drop_is_refused():
    class Pair(msgspec.Struct, array_like=True):
        name: str
        number: Annotated[str, msgspec.Meta(extra_json_schema={"writeOnly": True})]

    refused(Pair, Pair(**CARD))
    refused(Any, Pair(**CARD))
    refused(Pair | list, Pair(**CARD))
    refused({"type": "array", "items": NUMBER["number"]}, [SECRET])
    refused({"type": "object", "additionalProperties": NUMBER["number"]}, CARD)


@pytest.mark.parametrize("secret", [p.SecretStr, p.Secret[str], p.SecretStr | None])
def test_plain_text_in_the_place_of_a_secret_is_masked(secret):
    cls = p.create_model("Card", name=(str, ...), number=(secret, ...))
    for value in (CARD, Row(**CARD)):
        assert as_schema(cls).dump(value) == {"name": "Ada", "number": "**********"}


@pytest.mark.parametrize("mode", ["json", "python"])
def test_a_models_own_dump_is_taken_if_its_serializers_would_not_change_it(mode):
    class Payment(p.BaseModel):
        day: Annotated[date, p.PlainSerializer(date.isoformat, return_type=str)]
        number: Annotated[str, p.PlainSerializer(mask)]

    payment = Payment(day=date(2026, 1, 2), number=SECRET)
    dumped = payment.model_dump(mode=mode)
    assert as_schema(list[Payment]).dump([dumped]) == [payment.model_dump(mode="json")]
    refused(Payment, dumped | {"number": SECRET})


@pytest.mark.parametrize(
    "marker", [p.Field(exclude=True), msgspec.Meta(extra_json_schema={"writeOnly": True})]
)
def test_a_named_tuple_that_hides_an_item_is_refused_under_any(marker):
    class Pair(NamedTuple):
        name: str
        number: Annotated[str, marker]

    (issue,) = refused(Any, [Pair(**CARD)])
    assert "use a dataclass" in issue.message or "use a class with named fields" in issue.message
    refused(p.create_model("Box", held=(Any, ...)), {"held": Pair(**CARD)})


def test_a_write_only_item_does_not_pass_as_another_member_of_a_union():
    Number = Annotated[str, p.Field(json_schema_extra={"writeOnly": True})]

    class Pair(NamedTuple):
        name: str
        number: Number | None

    refused(Pair | list, Pair(**CARD))
    refused(list[Pair] | list[list], [Pair(**CARD)])
    refused(set[Number] | list, {SECRET})
    refused(p.create_model("Box", held=(Pair | list, ...)), {"held": Pair(**CARD)})
    refused(AttrsSchema(list[Any], cattrs.Converter()), [Pair(**CARD)])
    assert as_schema(Pair | list).dump(Pair("Ada", None)) == ["Ada", None]


@pytest.mark.parametrize("marker", [p.Field(description="How many."), p.AfterValidator(abs)])
@pytest.mark.parametrize("is_declared", [True, False])
def test_a_named_tuple_with_a_marker_is_dumped_like_any_other(marker, is_declared):
    class Summary(NamedTuple):
        size: Annotated[int, marker]
        mean: float | None

    declared = Summary if is_declared else Any
    assert as_schema(declared).dump(Summary(1.0, float("nan"))) == [1, None]
    (issue,) = refused(declared, Summary("many", 0.5))
    assert (issue.path, issue.message) == ((0,), "expected an integer, got a string")


def test_a_converter_does_not_bypass_a_serializer():
    outer = attrs.make_class("Outer", {"held": attrs.field(type=Masking)})
    assert AttrsSchema(outer, cattrs.Converter()).dump(outer(CARD)) == {"held": MASKED}
    assert AttrsSchema(Marked, cattrs.Converter()).dump(Marked(**CARD)) == MASKED


def test_a_hook_for_some_fields_hides_the_others():
    converter, shown = cattrs.Converter(), attrs.fields(Attrs)[:1]
    hook = cattrs.gen.make_dict_unstructure_fn_from_attrs(shown, Attrs, converter)
    converter.register_unstructure_hook(Attrs, hook)
    for value in (CARD, Attrs(**CARD)):
        assert AttrsSchema(Attrs, converter).dump(value) == HIDDEN


def test_a_hook_for_a_subclass_of_a_scalar_masks():
    class Number(str):
        pass

    converter = cattrs.Converter()
    converter.register_unstructure_hook(Number, mask)
    card = attrs.make_class("Card", {"number": attrs.field(type=str | int)})
    for value in (card(Number(SECRET)), {"number": Number(SECRET)}):
        assert AttrsSchema(card, converter).dump(value) == {"number": "*42"}


@dataclass
class MaskingEach:
    numbers: Annotated[list[str], p.PlainSerializer(lambda numbers: list(map(mask, numbers)))]


def test_a_converter_does_not_bypass_a_serializer_under_any():
    outer = attrs.make_class("Outer", {"held": attrs.field(type=Masking)})
    schema = AttrsSchema(dict[str, Any], cattrs.Converter())
    result = {"mapping": outer(CARD), "list": MaskingEach([SECRET])}
    assert schema.dump(result) == {"mapping": {"held": MASKED}, "list": {"numbers": ["*42"]}}


def test_a_converters_own_unstructure_does_not_bypass_a_serializer():
    class Own(cattrs.Converter):
        def unstructure(self, obj, unstructure_as=None):
            return super().unstructure(obj, unstructure_as)

    assert AttrsSchema(MaskingEach, Own()).dump(MaskingEach([SECRET])) == {"numbers": ["*42"]}


Masked = Annotated[str, p.PlainSerializer(mask)]


@dataclass
class Purse:
    numbers: list[str]


@dataclass
class MaskingPurse(Purse):
    numbers: list[Masked]


class MaskingRow(NamedTuple):
    numbers: list[Masked]


@pytest.mark.parametrize("library", ["pydantic", "msgspec", "cattrs", "mashumaro"])
@pytest.mark.parametrize(
    ("declared", "held", "shown"),
    [
        (Purse, MaskingPurse([SECRET]), {"numbers": ["*42"]}),
        (Any, MaskingPurse([SECRET]), {"numbers": ["*42"]}),
        (Any, MaskingRow([SECRET]), [["*42"]]),
    ],
)
def test_a_marker_on_the_items_of_a_field_masks(library, declared, held, shown):
    fields = [("held", declared)]
    if library == "pydantic":
        schema = as_schema(cls := p.create_model("Box", held=(declared, ...)))
    elif library == "msgspec":
        schema = MsgspecSchema(cls := msgspec.defstruct("Box", fields), enc_hook=str)
    elif library == "cattrs":
        schema = AttrsSchema(cls := dataclasses.make_dataclass("Box", fields), cattrs.Converter())
    else:
        # From Python 3.14, make_dataclass adds the annotations after the mixin has read them.
        cls = type("Box", (mashumaro.DataClassDictMixin,), {"__annotations__": dict(fields)})
        schema = as_schema(dataclass(cls))
    assert schema.dump(cls(held=held)) == {"held": shown}


class Foreign:
    def validate(self, value):
        return Success(value)

    def to_json_schema(self, *, target):
        return {"type": "object"}


def test_the_schema_of_parameters_dumps_no_hidden_field():
    @dataclass
    class Card:
        name: str
        number: Annotated[str, p.Field(exclude=True)]

    @tool
    def pay(declared: Card, foreign: Annotated[Any, Foreign()], **others) -> None:
        """Pay."""

    cards = dict.fromkeys(["declared", "foreign", "other"], Card(**CARD))
    assert pay.input_schema.dump(cards) == dict.fromkeys(cards, HIDDEN)


@pytest.mark.parametrize("declared", [MaskingDataclass, MaskingDataclass | dict])
def test_a_pydantic_dataclass_masks_inside_a_mashumaro_class(declared):
    @dataclass
    class Box(mashumaro.DataClassDictMixin):
        held: declared

    @dataclass
    class Reshaped(Box):
        def __post_serialize__(self, data):
            return data

    card = MaskingDataclass(**CARD)
    assert as_schema(Box).dump(Box(card)) == {"held": MASKED}
    assert "another library's class" in refused(Reshaped, Reshaped(card))[0].message


def test_a_converter_sends_no_field_of_an_attrs_class_that_a_marker_hides_under_any():
    @attrs.define
    class Card:
        name: str
        number: Annotated[str, p.Field(exclude=True)]

    assert AttrsSchema(list[Any], cattrs.Converter()).dump([Card(**CARD)]) == [HIDDEN]


def test_a_converter_sends_no_write_only_field_under_any():
    number = Annotated[str, msgspec.Meta(extra_json_schema={"writeOnly": True})]
    card = dataclasses.make_dataclass("Card", [("name", str), ("number", number)])
    assert AttrsSchema(list[Any], cattrs.Converter()).dump([card(**CARD)]) == [HIDDEN]

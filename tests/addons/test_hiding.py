"""What the add-ons' classes hide, for a subclass, a mapping or a row; and rows that break rules."""

from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import marshmallow_dataclass
import pytest
import sqlmodel
from marshmallow import fields, post_dump
from marshmallow_sqlalchemy import SQLAlchemyAutoSchema

from standard_tool import StandardToolValidationError, as_schema

CARD = {"name": "Ada", "number": "4242424242"}
HIDDEN, MASKED = {"name": "Ada"}, {"name": "Ada", "number": "42"}


def assert_shown(base, cls, shown):
    for value in (cls(**CARD), CARD, CARD | {"internal": 1}, SimpleNamespace(**CARD)):
        assert as_schema(cls).dump(value) == shown
    for declared in (base, Any):
        assert as_schema(declared).dump(cls(**CARD)) == shown


def test_marshmallow_dataclass():
    @marshmallow_dataclass.dataclass
    class Card:
        name: str
        number: str = ""

    @marshmallow_dataclass.dataclass
    class LoadOnly(Card):
        number: str = field(default="", metadata={"load_only": True})

    @marshmallow_dataclass.dataclass
    class InMeta(Card):
        class Meta:
            load_only = ("number",)

    @marshmallow_dataclass.dataclass
    class Hooked(Card):
        @post_dump
        def mask(self, data, **options):
            return data | {"number": data["number"][-2:]}

    for cls, shown in ((LoadOnly, HIDDEN), (InMeta, HIDDEN), (Hooked, MASKED)):
        assert_shown(Card, cls, shown)

    @dataclass
    class Wallet:
        held: int | Hooked = field(metadata={"data_key": "held"})

    assert as_schema(Wallet).dump({"held": CARD | {"internal": 1}}) == {"held": MASKED}


def test_dataclasses_json():
    dj = pytest.importorskip("dataclasses_json")

    @dataclass
    class Card(dj.DataClassJsonMixin):
        name: str
        number: str = ""

    def with_options(**options):
        @dataclass
        class Changed(Card):
            number: str = field(default="", metadata=dj.config(**options))

        return Changed

    @dataclass
    class ByHand(Card):
        def to_dict(self, encode_json=False):
            return {"name": self.name}

    masking = with_options(encoder=lambda number: number[-2:], mm_field=fields.Str())
    for cls, shown in (
        (with_options(exclude=dj.Exclude.ALWAYS), HIDDEN),
        (with_options(exclude=lambda number: len(number) > 4), HIDDEN),
        (masking, MASKED),
        (ByHand, HIDDEN),
    ):
        assert_shown(Card, cls, shown)

    @dataclass
    class Wallet(dj.DataClassJsonMixin):
        cards: list[masking]

    assert as_schema(Wallet).dump({"cards": [CARD, masking(**CARD)]}) == {"cards": [MASKED] * 2}


class Code(sqlmodel.SQLModel, table=True):
    id: int = sqlmodel.Field(primary_key=True)
    text: str = sqlmodel.Field(min_length=3, max_length=5)


class CodeSchema(SQLAlchemyAutoSchema):
    class Meta:
        model = Code

    text = fields.Email()


@pytest.mark.parametrize("native", [Code, CodeSchema])
def test_rules_on_input_are_no_promise_about_stored_rows(native):
    schema = as_schema(native)
    assert schema.validate({"id": 1, "text": "a"}).issues[0].path == ("text",)
    assert schema.dump(Code(id=1, text="a")) == {"id": 1, "text": "a"}
    with pytest.raises(StandardToolValidationError, match="expected a string"):
        schema.dump(Code(id=1, text=5))

"""One recursive model in each library, for bad input and fuzzing."""

import datetime as dt
from typing import Annotated, Literal

import attrs
import marshmallow
import msgspec
import pydantic
from marshmallow import fields, validate

from standard_tool import as_schema

WORD = "^(a+)+$"
Unit = Literal["cm", "in"]


class PydanticTree(pydantic.BaseModel):
    ids: list[int] = []
    word: Annotated[str, pydantic.Field(pattern=WORD)] = "a"
    size: Annotated[float, pydantic.Field(ge=0)] = 0
    unit: Unit = "cm"
    at: dt.datetime | None = None
    flags: dict[str, bool] = {}
    children: list["PydanticTree"] = []


class MsgspecTree(msgspec.Struct):
    ids: list[int] = []
    word: Annotated[str, msgspec.Meta(pattern=WORD)] = "a"
    size: Annotated[float, msgspec.Meta(ge=0)] = 0
    unit: Unit = "cm"
    at: dt.datetime | None = None
    flags: dict[str, bool] = {}
    children: list["MsgspecTree"] = []


@attrs.define
class AttrsTree:
    ids: list[int] = attrs.Factory(list)
    word: str = attrs.field(default="a", validator=attrs.validators.matches_re(WORD))
    size: float = attrs.field(default=0, validator=attrs.validators.ge(0))
    unit: Unit = "cm"
    at: dt.datetime | None = None
    flags: dict[str, bool] = attrs.Factory(dict)
    children: list["AttrsTree"] = attrs.Factory(list)


class MarshmallowTree(marshmallow.Schema):
    ids = fields.List(fields.Int(), load_default=list)
    word = fields.Str(load_default="a", validate=validate.Regexp(WORD))
    size = fields.Float(load_default=0, validate=validate.Range(min=0))
    unit = fields.Str(load_default="cm", validate=validate.OneOf(["cm", "in"]))
    at = fields.DateTime(load_default=None)
    flags = fields.Dict(fields.Str(), fields.Bool(), load_default=dict)
    children = fields.List(fields.Nested(lambda: MarshmallowTree()), load_default=list)


TREES = {
    "pydantic": PydanticTree,
    "msgspec": MsgspecTree,
    "attrs": AttrsTree,
    "marshmallow": MarshmallowTree,
    "json_schema": as_schema(MsgspecTree).to_json_schema(),
}

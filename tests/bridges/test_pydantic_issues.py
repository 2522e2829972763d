"""Where the pydantic bridge reports what an author's validators refuse."""

from typing import Annotated, Literal, NamedTuple

import pydantic as p
import pytest
from pydantic import BaseModel, Field
from pydantic_core import PydanticCustomError

from standard_tool import Issue, as_schema


def even(value):
    if value % 2:
        raise ValueError("must be even")
    return value


Even = Annotated[int, p.AfterValidator(even)]


class Pair(NamedTuple):
    first: int
    second: Even | list[Even]


class Card(BaseModel):
    type: Literal["card"]
    card: Even


class Cash(BaseModel):
    type: Literal["cash"]
    cents: Even = Field(alias="Cash")


class Span(BaseModel):
    low: int
    high: int

    @p.model_validator(mode="after")
    def ordered(self):
        if self.low > self.high:
            raise AssertionError("low is above high")
        return self


class Nest(BaseModel):
    inner: "Card | list[Nest] | Even"


class ByName(BaseModel, loc_by_alias=False):
    user_id: Even = Field(alias="userId")


class Deep(BaseModel):
    value: Even | list[Even] = Field(validation_alias=p.AliasPath("a", 1))


@pytest.mark.parametrize(
    ("native", "data", "path"),
    [
        (Even, 1, ()),
        (list[Even | None], [None, 1], (1,)),
        (tuple[str, list[Even] | Even], ["a", [2, 1]], (1, 1)),
        (Pair, [1, [1]], (1, 0)),
        (dict[Even, str], {"1": "a"}, ("1",)),
        (dict[str, Even | list[int]], {"int": 1}, ("int",)),
        (Cash | Card, {"type": "card", "card": 1}, ("card",)),
        (Card | Cash, {"type": "cash", "Cash": 1}, ("Cash",)),
        (
            Annotated[Card | Cash, Field(discriminator="type")],
            {"type": "card", "card": 1},
            ("card",),
        ),
        (p.RootModel[list[Card | Even]], [2, 1], (1,)),
        (
            Nest,
            {"inner": [{"inner": 2}, {"inner": [{"inner": 1}]}]},
            ("inner", 1, "inner", 0, "inner"),
        ),
        (ByName, {"userId": 1}, ("userId",)),
        (Deep, {"a": [None, [1]]}, ("a", 1, 0)),
        (p.create_model("Holder", f=(p.Json[list[Even]], ...)), {"f": "[1]"}, ("f",)),
    ],
)
def test_the_message_is_bare_and_the_path_is_in_the_data(native, data, path):
    assert as_schema(native).validate(data).issues == (Issue("must be even", path),)


def test_a_cross_field_validator_reports_at_its_object():
    result = as_schema(list[Card | Span]).validate([{"low": 2, "high": 1}])
    assert result.issues == (Issue("low is above high", (0,)),)


def test_each_union_reports_its_own_member():
    data = [{"type": "card", "card": 1}, {"type": "cash", "Cash": 1}]
    issues = as_schema(list[Card | Cash]).validate(data).issues
    assert [issue.path for issue in issues] == [(0, "card"), (1, "Cash")]


def test_a_custom_error_keeps_its_message():
    def refuse(value):
        raise PydanticCustomError("taken", "{what} is taken", {"what": "the name"})

    issues = as_schema(Annotated[str, p.AfterValidator(refuse)]).validate("a").issues
    assert issues == (Issue("the name is taken"),)


def test_any_other_exception_is_a_bug_and_propagates():
    with pytest.raises(KeyError):
        as_schema(Annotated[str, p.AfterValidator(lambda key: {}[key])]).validate("a")


def test_validators_run_once_after_the_check_and_never_on_output():
    seen = []
    schema = as_schema(Annotated[int, p.BeforeValidator(lambda value: seen.append(value) or value)])
    assert schema.validate("1").issues
    assert schema.dump(schema.validate(2).value) == 2
    assert seen == [2]

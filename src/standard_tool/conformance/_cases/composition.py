"""A model as a part of a larger type, and which types its bridge claims."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from typing import Annotated, Any

from standard_tool.conformance._cases.case import Case, list_of
from standard_tool.conformance._findings import expect
from standard_tool.conformance._models import SAMPLES, sample_with
from standard_tool.conformance._subject import Subject, expect_value
from standard_tool.spec import Issue

_Wrap = Callable[[Any], Any]


class _PlainClass:
    """A class of no library."""


def cases() -> Iterator[Case]:
    # The larger type, the same for a value, and the path to the part.
    places: dict[str, tuple[_Wrap, _Wrap, tuple[int, ...]]] = {
        "under Annotated": (lambda tp: Annotated[tp, _PlainClass()], lambda part: part, ()),
        "in a list": (list_of, lambda part: [part], (0,)),
        "in a union": (lambda tp: tp | int | None, lambda part: part, ()),
    }
    wrong = {"Item": sample_with("Item.qty", 0), "Tree": sample_with("Tree.children.0.name", 5)}
    for label, place in places.items():
        for model, data in wrong.items():
            yield Case("composition", model, label, partial(_as_alone, model, data, *place))
    yield Case("composition", "Item", "claims leaves other types alone", _claims)


def _as_alone(
    model: str, wrong: Any, larger: _Wrap, wrap: _Wrap, path: tuple[int, ...], subject: Subject
) -> None:
    whole, value = subject.within(larger), subject.built(SAMPLES[model])
    answer = whole.validate(wrap(SAMPLES[model]))
    answer.expect_value(wrap(value))
    part = answer.value[0] if path else answer.value
    answer.expect(f"a {type(value).__name__}", f"a {type(part).__name__}")
    issues = subject.validate(wrong).issues or ()
    whole.validate(wrap(wrong)).expect_issues(*(Issue(i.message, path + i.path) for i in issues))
    expect_value(whole.dumps(wrap(value)), wrap(subject.schema.dump(value)))


def _claims(subject: Subject) -> None:
    """Two bridges that claim one thing make it an error for every tool in the program."""
    claims = getattr(subject.schema, "claims", lambda _: False)
    others = [int, str, list, dict, date, list[int], _PlainClass, _PlainClass(), "a note", 5, None]
    expect("claims", None, [], [other for other in others if claims(other)])

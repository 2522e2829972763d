"""Fields that go one way only: `password` is write-only, and `initial` is read-only."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import new_class
from typing import Any

from standard_tool.conformance._cases.case import Case, accepts, list_of, refuses
from standard_tool.conformance._findings import expect, render
from standard_tool.conformance._models import SAMPLES
from standard_tool.conformance._subject import Subject, expect_value

_DUMPED = {"name": "Ada", "initial": "A"}
_UNKNOWN = 'unknown key; allowed keys: "name", "password"'


def cases() -> Iterator[Case]:
    case = partial(Case, "directions", "Account")
    yield case("the input schema lists its keys", partial(_keys, "input", SAMPLES["Account"]))
    yield case("the output schema lists its keys", partial(_keys, "output", _DUMPED))
    yield accepts("directions", "Account.password", "hush", "hush")
    yield refuses("directions", "Account.initial", "A", _UNKNOWN)
    yield case("a built value", partial(_dumps, _built))
    yield case("a mapping", partial(_dumps, _mapping))
    yield case("a list", _in_a_list)
    yield case("a subclass", partial(_dumps, _of_subclass))
    withholds = "serialize withholds the write-only field"
    yield case(withholds, partial(_withheld, _built))
    yield case(f"{withholds} of a subclass", partial(_withheld, _of_subclass))
    yield case(f"{withholds} of a mapping", partial(_withheld, _mapping))


def _keys(mode: str, expected: Mapping[str, Any], subject: Subject) -> None:
    got = sorted(subject.describe(mode).get("properties", ()))
    expect(f"to_json_schema({mode=})", None, sorted(expected), got)


def _mapping(subject: Subject) -> Any:
    return SAMPLES["Account"] | _DUMPED


def _built(subject: Subject) -> Any:
    return subject.built(SAMPLES["Account"])


def _of_subclass(subject: Subject) -> Any:
    built = _built(subject)
    subclass = new_class("Subclass", (type(built),))
    if isinstance(built, Mapping):
        return subclass(built)
    return subclass(**SAMPLES["Account"])


def _dumps(make: Callable[[Subject], Any], subject: Subject) -> None:
    expect_value(subject.dumps(make(subject)), _DUMPED)


def _in_a_list(subject: Subject) -> None:
    expect_value(subject.within(list_of).dumps([_built(subject)]), [_DUMPED])


def _withheld(make: Callable[[Subject], Any], subject: Subject) -> None:
    """The output check drops undeclared keys, but only where the schema closes the object."""
    data = subject.schema.serialize(make(subject))
    is_dumped = isinstance(data, Mapping) and "password" in data
    expect("serialize", None, "no password", render(data) if is_dumped else "no password")

"""Fields that go one way only: `password` is write-only, and `initial` is read-only."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import new_class
from typing import Any

from standard_tool.conformance._cases.case import Case, accepts, expect, list_of, refuses
from standard_tool.conformance._findings import render
from standard_tool.conformance._models import SAMPLES
from standard_tool.conformance._subject import Subject

_DUMPED = {"name": "Ada", "initial": "A"}
_UNKNOWN = 'unknown key; allowed keys: "name", "password"'


def cases() -> Iterator[Case]:
    case = partial(Case, "directions", "Account")
    yield case("the input schema lists its keys", partial(_keys, "input", SAMPLES["Account"]))
    yield case("the output schema lists its keys", partial(_keys, "output", _DUMPED))
    yield accepts("directions", "Account.password", "hush", "hush")
    yield refuses("directions", "Account.initial", "A", _UNKNOWN)
    yield case("a built value", lambda subject: _expect_dumped(subject, _built(subject)))
    yield case("a mapping", lambda subject: _expect_dumped(subject, SAMPLES["Account"] | _DUMPED))
    yield case("a list", lambda s: _expect_dumped(s.within(list_of), [_built(s)], [_DUMPED]))
    yield case("a subclass", lambda subject: _expect_dumped(subject, _of_subclass(subject)))
    withholds = "serialize withholds the write-only field"
    yield case(withholds, partial(_withheld, _built))
    yield case(f"{withholds} of a subclass", partial(_withheld, _of_subclass))
    yield case(
        f"{withholds} of a mapping", partial(_withheld, lambda _: SAMPLES["Account"] | _DUMPED)
    )


def _keys(mode: str, expected: Mapping[str, Any], subject: Subject) -> None:
    schema = subject.schema.to_json_schema(target="draft-2020-12", mode=mode)
    got = sorted(schema.get("properties", ()))
    expect(f"to_json_schema({mode=})", None, sorted(expected), got)


def _built(subject: Subject) -> Any:
    return subject.built(SAMPLES["Account"])


def _of_subclass(subject: Subject) -> Any:
    built = _built(subject)
    subclass = new_class("Subclass", (type(built),))
    if isinstance(built, Mapping):
        return subclass(built)
    return subclass(**SAMPLES["Account"])


def _expect_dumped(subject: Subject, value: Any, dumped: Any = _DUMPED) -> None:
    for answer in subject.dumps(value):
        answer.expect_issues()
        answer.expect(render(dumped), render(answer.value))


def _withheld(make: Callable[[Subject], Any], subject: Subject) -> None:
    """The output check drops undeclared keys, but only where the schema closes the object."""
    data = subject.schema.serialize(make(subject))
    is_dumped = isinstance(data, Mapping) and "password" in data
    expect("serialize", None, "no password", render(data) if is_dumped else "no password")

"""Programs written against a release keep working.

`manual/` holds the examples of the released manual, and `api.json` each released name with its
signature, in which `...` stands for a default that is no literal. A release adds to both. Nothing
in them is ever changed to make a test pass.
"""

import inspect
import json
import pkgutil
from pathlib import Path

import pytest

from tests.manual import run_examples

HERE = Path(__file__).parent
API = json.loads((HERE / "api.json").read_text("utf-8"))


@pytest.mark.parametrize("page", sorted(HERE.glob("manual/*.md")), ids=lambda page: page.stem)
def test_the_released_examples_run_with_no_deprecation(page, tmp_path):
    flags = [f"-Werror::{kind}Warning" for kind in ("Deprecation", "PendingDeprecation", "Future")]
    done = run_examples(page, tmp_path, *flags)
    assert done.returncode == 0, done.stderr


def broken_promises(released, current):
    """The calls that fit the `released` signature, and would fail or differ with `current`."""
    old, new = released.parameters, current.parameters
    places = [p for p in new.values() if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    kinds = {p.kind for p in new.values()}
    for place, was in enumerate(old.values()):
        if was.kind in (was.VAR_POSITIONAL, was.VAR_KEYWORD):
            if was.kind not in kinds:
                yield f"{was} is gone"
            continue
        now = new.get(was.name)
        if was.kind is not was.KEYWORD_ONLY:
            now = places[place] if place < len(places) else None
        if now is None:
            yield f"{was.name} is gone"
        elif was.kind is not was.POSITIONAL_ONLY and (
            now.name != was.name or now.kind is now.POSITIONAL_ONLY
        ):
            yield f"{was.name} moved"
        elif was.default is not was.empty and (
            now.default is now.empty or was.default not in (..., now.default)
        ):
            yield f"{was.name} lost its default"
    required = [p for p in new.values() if p.default is p.empty and not str(p).startswith("*")]
    if len(required) > sum(p.default is p.empty and str(p)[0] != "*" for p in old.values()):
        yield "more is required"


def parse(signature):
    return inspect.signature(eval(f"lambda {signature[1:-1]}: None"))


@pytest.mark.parametrize("name", API)
def test_a_released_name_takes_the_released_calls(name):
    thing = pkgutil.resolve_name(name)
    if API[name]:
        assert list(broken_promises(parse(API[name]), inspect.signature(thing))) == []


@pytest.mark.parametrize(
    "changed",
    ["(b, c=1, *, d=2)", "(a, c=1)", "(a, c=5, *, d=2)", "(a, *, c=1, d=2)", "(a, c=1, *, d=2, e)"],
)
def test_a_break_is_noticed(changed):
    assert list(broken_promises(parse("(a, c=1, *, d=2)"), parse(changed)))

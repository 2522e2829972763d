"""Depth, size and cycles."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from standard_tool._json import Limits
from standard_tool.conformance._cases.case import Case, refuses
from standard_tool.conformance._models import SAMPLES, sample_with
from standard_tool.conformance._subject import Subject, expect_issues
from standard_tool.spec import Issue

_DEPTH = "deeper than the depth limit (max_depth=64)"
_TOO_DEEP = f"nested {_DEPTH}"


def cases() -> Iterator[Case]:
    bad = partial(refuses, "limits", "Tree", is_json=False)
    cycle: dict[str, Any] = {"name": "root"}
    cycle["children"] = [cycle, cycle]
    yield Case("limits", "Tree", "64 levels", lambda tree: expect_issues(tree.answers(_tree(64))))
    yield bad(_tree(65), _TOO_DEEP, label="65 levels")
    yield bad(_tree(5000), _TOO_DEEP, label="5,000 levels")
    yield Case("limits", "Tree", "100,000 levels of text", _deep_text)
    yield bad(cycle, f"contains itself (a cycle), so it is {_DEPTH}", label="a cycle")
    yield Case("limits", "Tree", "one wrong leaf 63 levels down", _deep_leaf)
    yield Case("limits", "Order", "10,000 wrong values", _many_errors)
    yield Case("limits", "Order", "a toolset's own limits", _own_limits)
    yield Case("precheck", "Tree", "limits still apply", _unchecked)


def _tree(levels: int, leaf: Any = "leaf") -> dict[str, Any]:
    """Each node is two levels: an object and an array."""
    tree = {"name": leaf} if levels % 2 else {"name": leaf, "children": []}
    for _ in range((levels - 1) // 2):
        tree = {"name": "node", "children": [tree]}
    return tree


def _unchecked(subject: Subject) -> None:
    expect_issues(subject.with_options(precheck=False).answers(_tree(65)), Issue(_TOO_DEEP))


def _deep_text(subject: Subject) -> None:
    text = "[" * 100_000 + "]" * 100_000
    subject.call(text, repair=True).expect_issues(Issue(_TOO_DEEP))
    answers = subject.calls({"name": "root", "children": text}, repair=True)
    expect_issues(answers, Issue(_TOO_DEEP, ("children",)))


def _deep_leaf(subject: Subject) -> None:
    issue = Issue("expected a string, got an integer", (*("children", 0) * 31, "name"))
    expect_issues(subject.answers(_tree(63, leaf=1), repair=True), issue)


def _many_errors(subject: Subject) -> None:
    keys = [f"k{i:04}" for i in range(10_000)]
    issues = [Issue("expected an integer, got null", ("stock", key)) for key in keys[:20]]
    order = sample_with("Order.stock", dict.fromkeys(keys))
    expect_issues(subject.answers(order, repair=True), *issues)


def _own_limits(subject: Subject) -> None:
    order = SAMPLES["Order"]
    for limits, message in [
        (Limits(max_bytes=100), "larger than the size limit (max_bytes=100)"),
        (Limits(max_depth=2), "nested deeper than the depth limit (max_depth=2)"),
    ]:
        expect_issues(subject.calls(order, repair=True, limits=limits), Issue(message))
    exact = Limits(max_bytes=len(json.dumps(order)), max_depth=3)
    expect_issues(subject.calls(order, repair=True, limits=exact))

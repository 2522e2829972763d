"""Carries a call's terms through a Toolset subclass's own `call`, which has no place for them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from standard_tool._tools._calling import PLAIN, Terms
from standard_tool._tools._parameters import signature_of, takes

_handed_down: ContextVar[tuple[object, str, Terms] | None] = ContextVar("terms", default=None)
"""The toolset, the tool's name and the terms of the call that is passing through."""


@contextmanager
def handing_down(
    toolset: object, method: Callable[..., Any], name: str, terms: Terms
) -> Iterator[Callable[[Any, Any], Any]]:
    """Give a function of the arguments and the context, which calls the overriding `method`."""

    signature = signature_of(method)
    options = {}
    if "approved" in signature.parameters:  # Then the override decides what to pass on.
        options["approved"], terms = terms.approved, replace(terms, approved=False)

    def call(arguments: Any, context: Any) -> Any:
        if "context" in signature.parameters or not takes(signature, name, arguments, context):
            return method(name, arguments, context=context, **options)
        return method(name, arguments, context, **options)

    token = _handed_down.set((toolset, name, terms))
    try:
        yield call
    finally:
        _handed_down.reset(token)


@contextmanager
def taking_terms(toolset: object, name: str, approved: bool) -> Iterator[Terms]:
    """Give the terms handed down to this toolset. The handler's own calls do not inherit them."""
    handed_to, handed_name, terms = _handed_down.get() or (None, None, PLAIN)
    terms = terms if handed_to is toolset else PLAIN
    token = _handed_down.set(None)
    try:
        yield replace(terms, approved=approved is True or (terms.approved and name == handed_name))
    finally:
        _handed_down.reset(token)

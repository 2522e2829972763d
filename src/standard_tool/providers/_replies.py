"""Reading a model's reply, whether it is an SDK's object or a dict."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from standard_tool._json import PROGRAM_LIMITS, InvalidData, parse_with_repair
from standard_tool._tools import ToolResult

CUT_OFF = (
    "the reply was cut off, maybe inside this call's JSON arguments, so it was not run; "
    "send it again"
)
MALFORMED = "Your last function call was malformed, so it was not run. Send it again."


class Call(NamedTuple):
    """One function call of a reply."""

    id: str | None
    name: str
    arguments: Any
    held_back: str | None = None
    """Why the call must not run, in words for the model."""
    source: Any = None
    """The provider's own item, where the result has to repeat more of it than the id and name."""


Outcome = tuple[Call, ToolResult]


class FinalText(NamedTuple):
    """The text that ends a reply, in which a typed answer is looked for."""

    text: str
    stop: str | None = None
    """The provider's word for why this is no answer, such as "refusal"."""
    explanation: str | None = None
    may_be_cut_off: bool = False
    """Nothing says that the reply reached its end."""


def field(item: object, name: str) -> Any:
    """Read a field of an SDK object or of its dict. An absent one is None."""
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def has_field(item: object, name: str) -> bool:
    return name in item if isinstance(item, Mapping) else hasattr(item, name)


def items(response: object, name: str, expected: str) -> Sequence[Any]:
    """Read a response's list. Something else must not pass for a response with no calls."""
    found = field(response, name)
    if not has_field(response, name) or not isinstance(found, list | tuple | None):
        raise not_a_response(response, expected, f"has no list of {name!r}")
    return found or ()


def not_a_response(response: object, expected: str, fault: str) -> TypeError:
    return TypeError(
        f"expected {expected} or its dict, but this {type(response).__name__} {fault}; "
        "pass the whole response, awaited or streamed to its end"
    )


def stopped(reason: object) -> str:
    """Tell the model that a call was held back because its reply ended for `reason`."""
    return (
        f"the reply was cut off or stopped ({reason}), so this call was not run; "
        "send it again if it is still wanted"
    )


def is_unclosed(response: object, holder: object, name: str) -> bool:
    """Say whether `response` comes from a stream that ended before it gave a stop reason.

    The reason is the field `name` of `holder`. A stream starts with it null, whereas a server
    that never gives one leaves it out, or sends the response in one piece.
    """
    if field(holder, name) is not None:
        return False
    if isinstance(holder, Mapping):
        return name in holder
    # The OpenAI and Anthropic SDKs set `_request_id` only on a response that came in one piece,
    # and assemble a stream into a class named `Parsed...`.
    is_assembled = type(response).__name__.startswith("Parsed")
    is_null = name in getattr(holder, "model_fields_set", (name,))
    return (is_assembled or is_null) and not hasattr(response, "_request_id")


def is_complete(arguments: object) -> bool:
    """Say whether arguments show by themselves that all of them arrived.

    Half of a JSON text does not parse, even with repair, and nor does none of it, which the
    toolset would take for "no arguments".
    """
    if not isinstance(arguments, str):
        return isinstance(arguments, Mapping)
    try:
        parse_with_repair(arguments, PROGRAM_LIMITS)
    except InvalidData as error:
        return error.kind != "invalid_json"
    return True


def unless_finished(
    response: object, name: str, finished: Collection[str | None], arguments: object
) -> str | None:
    """Say why a call is held back, for an API whose SDK leaves assembling a stream to its user.

    The response's field `name` must hold one of `finished`. With no reason, a call runs only if
    its arguments are whole and not empty, as they are when a streamed call begins.
    """
    if (reason := field(response, name)) is not None:
        return None if reason in finished else stopped(reason)
    is_unclosed_dict = isinstance(response, Mapping) and name in response
    return None if arguments and is_complete(arguments) and not is_unclosed_dict else CUT_OFF

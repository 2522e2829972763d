"""Reading a model's reply, whether it is an SDK's object or a dict."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from standard_tool._json import PROGRAM_LIMITS, InvalidData
from standard_tool._json_repair import parse_with_repair
from standard_tool._tools import ToolResult
from standard_tool.errors import ReplyError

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
    """Why the call must not run, as a message for the model."""
    source: Any = None
    """The provider's own item, if the result must repeat more of it than the id and name."""
    may_be_strict: bool = True
    """False if the response shows that the tool was not sent in strict mode."""


class Outcome(NamedTuple):
    """A call's result, ready to be written in a provider's format."""

    call: Call
    result: ToolResult
    text: str
    """The result's text, with a note for each media item that cannot be sent."""
    parts: list[Any]
    """The other media items, in the provider's format."""

    def content(self, text_type: str = "text") -> str | list[Any]:
        """Return plain text, or a list of parts if there is media."""
        if not self.parts:
            return self.text
        return [{"type": text_type, "text": self.text}, *self.parts] if self.text else self.parts


class Reply(NamedTuple):
    """What a response says, in the same terms for every API."""

    calls: list[Call]
    text: str
    """The text that ends it, in which a typed answer is looked for."""
    stop: str | None
    """The provider's stop reason, such as "refusal", if the model did not finish."""
    may_be_cut_off: bool
    """Whether it has no stop reason at all, so that its stream may have ended early."""
    explanation: str | None = None
    retry: Any = None
    """A message that asks again for a call which the provider dropped as malformed."""


def field(item: object, name: str) -> Any:
    """Read a field of an SDK object or of its dict. An absent one is None."""
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def has_field(item: object, name: str) -> bool:
    return name in item if isinstance(item, Mapping) else hasattr(item, name)


def of_type(found: Iterable[Any], name: str) -> list[Any]:
    return [item for item in found if field(item, "type") == name]


def items(response: object, name: str, expected: str) -> Sequence[Any]:
    """Read a list field. Raises `TypeError`, so a wrong object never looks like an empty reply."""
    found = field(response, name)
    if not has_field(response, name) or not isinstance(found, list | tuple | None):
        raise not_a_response(response, expected, f"has no list of {name!r}")
    return found or ()


def not_a_response(response: object, expected: str, problem: str) -> TypeError:
    return TypeError(
        f"expected {expected} or its dict, but this {type(response).__name__} {problem}; "
        "pass the whole response, awaited or streamed to its end"
    )


def stopped(reason: object) -> str | None:
    """Tell the model that a call was held back, if its reply ended early for some `reason`."""
    if reason is None:
        return None
    return (
        f"the reply was cut off or stopped ({reason}), so this call was not run; "
        "send it again if it is still wanted"
    )


def reported_error(holder: object) -> ReplyError | None:
    """Return the failure that a server reports in the body of a 200 response, if any."""
    errors = field(holder, "errors") or [field(holder, "error")]
    if not (text := "; ".join(str(field(each, "message") or each) for each in errors if each)):
        return None
    reason = "failed" if field(holder, "status") == "failed" else "error"
    return ReplyError(f"the server reported an error: {text}", reason)


def last_text(pieces: Iterable[str | None]) -> str:
    """Join the text after the last None, which marks a tool's run. Earlier text is a remark."""
    text = ""
    for piece in pieces:
        text = "" if piece is None else text + piece
    return text


def came_in_one_piece(response: object) -> bool:
    """Whether the OpenAI or Anthropic SDK read this from one whole body, and not from a stream."""
    return hasattr(response, "_request_id")


def is_complete(arguments: object) -> bool:
    """Whether the arguments are visibly complete.

    Truncated JSON does not parse, even with repair. Empty text counts as truncated here, although
    the toolset would read it as "no arguments".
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
    """Return why a call must not run, if so, for an API whose users assemble streams by hand.

    The response's field `name` must hold one of `finished`. With no reason, a call runs only if
    its arguments are complete and not empty, because a streamed call starts with empty ones.
    """
    if (reason := field(response, name)) is not None:
        return None if reason in finished else stopped(reason)
    is_unclosed_dict = isinstance(response, Mapping) and name in response
    return None if arguments and is_complete(arguments) and not is_unclosed_dict else CUT_OFF

"""The result of a call through a Toolset."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NoReturn, final

from standard_tool._check import Dropped
from standard_tool._issues import format_issues
from standard_tool._json import decode
from standard_tool._media import Media
from standard_tool.spec import Issue

Kind = Literal[
    "ok", "unknown_tool", "invalid_json", "too_large", "invalid_input", "needs_approval",
    "tool_error", "timeout", "crash", "invalid_output",
]  # fmt: skip

# A model takes an error as a reason to try again, which would repeat a write.
HAS_RUN = "The tool did run, so do not repeat the call if it changes anything."
MAY_BE_UNDONE = (
    "The tool did run, but its changes may have been rolled back, "
    "so check its effect before you repeat the call."
)
STILL_RUNNING = "The tool may still finish, so check its effect before you repeat the call."
STOPPED = "It was stopped partway and may have run, so check its effect before you repeat the call."


@dataclass(frozen=True, slots=True)
class Presented:
    """What an imported tool's handler returns when a model should read other text than its value.

    Attributes:
        value: What `execute` returns and `ToolResult.data` holds.
        text: Replaces the result's own text.
        media: Added to the media found in `value`.
        native: The result as its framework returned it, so that it can be served again unchanged.
        withholds: Whether `text` leaves out a part of `value` that no model may read.
    """

    value: Any
    text: str | None = None
    media: Sequence[Media] = ()
    native: Any = None
    withholds: bool = False


@final
class ToolResult:
    """The result of one call through a `Toolset`. It is immutable, and it pickles.

    Attributes:
        kind: `"ok"`, or why the call failed: `"unknown_tool"`, `"invalid_json"`, `"too_large"`,
            `"invalid_input"`, `"needs_approval"`, `"tool_error"`, `"timeout"`, `"crash"` or
            `"invalid_output"`.
        media: The result's images and files, in order. `data` and `text` hold only placeholders.
        issues: What was wrong with the input or the output.
        repairs: What was repaired in the arguments, and where.
        exception: The cause of an error, for the program. It may hold secrets that `text` does not.
    """

    # Not a dataclass: a handler that returned one would have its private fields dumped.
    kind: Kind = "ok"
    media: tuple[Media, ...] = ()
    issues: tuple[Issue, ...] = ()
    repairs: tuple[Issue, ...] = ()
    exception: Exception | None = None
    _json: bytes
    _text: str | None = None
    _native: Any = None
    _withholds = False

    def __init__(self, json: bytes = b"null", /) -> None:
        """Private: results come from `Toolset.call` and `Toolset.acall`."""
        self.__dict__["_json"] = json

    @property
    def is_error(self) -> bool:
        """Whether `kind` is anything but `"ok"`."""
        return self.kind != "ok"

    @property
    def data(self) -> Any:
        """The result as plain JSON data; None for an error."""
        if "_data" not in self.__dict__:
            self.__dict__["_data"] = decode(self._json)
        return self.__dict__["_data"]

    @property
    def text(self) -> str:
        """For the model: the result's JSON text, a string result itself, or what went wrong."""
        if self._text is not None:
            return self._text
        text = self._json.decode()
        return str(self.data) if text[0] == '"' else text

    @property
    def for_model(self) -> Any:
        """For a model that takes data: `data`, or `text` where that is not just its JSON."""
        return self.data if self._text is None else self._text

    def _replace(self, **changes: Any) -> "ToolResult":
        copy = ToolResult()
        copy.__dict__.update(self.__dict__, **changes)
        copy.__dict__.pop("_data", None)
        return copy

    def _key(self) -> tuple[Any, ...]:
        return self._json, self.repairs, self.kind, self._text, self.issues, self.media

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ToolResult) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __setattr__(self, name: str, value: NoReturn) -> NoReturn:
        raise AttributeError(f"a ToolResult is immutable, so {name!r} cannot be set")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a ToolResult is immutable, so {name!r} cannot be deleted")

    def __getstate__(self) -> dict[str, Any]:
        exception = self.exception
        try:
            pickle.loads(pickle.dumps(exception))
        except Exception:  # An exception that does not pickle must not lose a worker's result.
            exception = RuntimeError(f"{type(exception).__qualname__}: {exception}")
        return vars(self._replace(exception=exception, _native=None))

    def __repr__(self) -> str:
        return f"ToolResult(is_error={self.is_error}, text={self.text!r})"


def not_run(kind: Kind, text: str, repairs: tuple[Issue, ...] = ()) -> ToolResult:
    """The result of a call that was not run."""
    return ToolResult()._replace(kind=kind, _text=text, repairs=repairs)


def truncated(result: ToolResult, length: int) -> ToolResult:
    """Return `result` with at most `length` characters of text, and a note if it had more."""
    text = result.text
    if len(text) <= length:
        return result
    note = f"[The text was cut here, after {length:,} of its {len(text):,} characters.]"
    cut = result._replace(_text=f"{text[:length]}\n{note}", _native=None)
    return with_warning(cut, warning_in(result))


def warning_in(result: ToolResult) -> str:
    """What a failure says about the tool's effect, if anything."""
    warnings = (HAS_RUN, MAY_BE_UNDONE, STILL_RUNNING, STOPPED) if result.is_error else ()
    return next((warning for warning in warnings if warning in result.text), "")


def with_warning(result: ToolResult, warning: str) -> ToolResult:
    if not warning or warning in result.text:
        return result
    return result._replace(_text=f"{result.text}\n{warning}")


def error_as_data(outcome: Any) -> Any:
    """The default formatter."""
    return {"error": str(outcome)} if isinstance(outcome, Exception) else outcome


def with_dropped_keys(result: ToolResult) -> ToolResult:
    """Return `result` with a note on the arguments that repair left out, if the model must know."""
    dropped = [repair for repair in result.repairs if isinstance(repair.message, Dropped)]
    if result.is_error or not dropped:
        return result
    note = f"[Left out of the call, as these values are not allowed: {format_issues(dropped)}]"
    return result._replace(_text=f"{result.text}\n{note}", _native=None)


def data_to_serve(result: ToolResult) -> Any:
    """What a server may pass on as data: `data`, unless `text` keeps a part of it from models."""
    return result.text if result._withholds else result.data


def native_of(result: ToolResult) -> Any:
    """An imported tool's result as its framework returned it. None once replaced or truncated."""
    return result._native

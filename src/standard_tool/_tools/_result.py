"""What comes of a call through a Toolset."""

import pickle
from dataclasses import dataclass
from typing import Any, Literal, final

from standard_tool._json import decoder
from standard_tool._schemas import Media
from standard_tool.spec import Issue

Kind = Literal[
    "ok", "unknown_tool", "invalid_json", "too_large", "invalid_input", "needs_approval",
    "tool_error", "timeout", "crash", "invalid_output",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Presented:
    """What an imported tool's handler returns, when a model should read more or less than it.

    `value` is what `execute` gives and `data` holds. `text` replaces the result's own, and
    `native` is the result as its framework gave it, for serving it again unchanged.
    `withholds` says that `text` leaves out a part of `value` that no model may read.
    """

    value: Any
    text: str | None = None
    media: tuple[Media, ...] = ()
    native: Any = None
    withholds: bool = False


@final
class ToolResult:
    """What came of one call through a `Toolset`. It is immutable, and it pickles."""

    __slots__ = (
        "_data", "_exception", "_issues", "_json", "_kind", "_media", "_native", "_repairs",
        "_text", "_withholds",
    )  # fmt: skip

    def __init__(
        self,
        json: bytes,
        repairs: tuple[Issue, ...] = (),
        kind: Kind = "ok",
        text: str | None = None,
        issues: tuple[Issue, ...] = (),
        exception: Exception | None = None,
        media: tuple[Media, ...] = (),
        withholds: bool = False,
        native: Any = None,
        /,
    ) -> None:
        """Private: results come from `Toolset.call` and `Toolset.acall`."""
        self._json = json
        self._repairs = repairs
        self._kind = kind
        self._text = text
        self._issues = issues
        self._exception = exception
        self._media = media
        self._withholds = withholds
        self._native = native

    @property
    def kind(self) -> Kind:
        """`"ok"`, or why the call failed.

        The reasons are `"unknown_tool"`, `"invalid_json"`, `"too_large"`, `"invalid_input"`,
        `"needs_approval"`, `"tool_error"`, `"timeout"`, `"crash"` and `"invalid_output"`.
        """
        return self._kind

    @property
    def is_error(self) -> bool:
        """Whether `kind` is anything but `"ok"`."""
        return self._kind != "ok"

    @property
    def data(self) -> Any:
        """The result as plain JSON data; None for an error."""
        if not hasattr(self, "_data"):
            self._data = decoder()(self._json)
        return self._data

    @property
    def text(self) -> str:
        """For the model: the result's JSON text, a string result itself, or what went wrong."""
        if self._text is not None:
            return self._text
        text = self._json.decode()
        return str(self.data) if text[0] == '"' else text

    @property
    def media(self) -> tuple[Media, ...]:
        """The images and files in the result, in order. `data` and `text` hold only stand-ins."""
        return self._media

    @property
    def issues(self) -> tuple[Issue, ...]:
        """What was wrong with the input or the output."""
        return self._issues

    @property
    def repairs(self) -> tuple[Issue, ...]:
        """What was mended in the arguments, and where."""
        return self._repairs

    @property
    def exception(self) -> Exception | None:
        """The cause of an error, for the program. It may hold secrets that `text` does not."""
        return self._exception

    def _replace(self, **changes: Any) -> "ToolResult":
        names = (
            "json", "repairs", "kind", "text", "issues", "exception", "media", "withholds",
            "native",
        )  # fmt: skip
        return ToolResult(*(changes.get(name, getattr(self, f"_{name}")) for name in names))

    def _fields(self) -> tuple[Any, ...]:
        return self._json, self._repairs, self._kind, self._text, self._issues, self._media

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ToolResult) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())

    def __reduce__(self) -> tuple[Any, ...]:
        exception = self._exception
        try:
            pickle.loads(pickle.dumps(exception))
        except Exception:  # One handler's exception must not lose a worker's result.
            exception = RuntimeError(f"{type(exception).__qualname__}: {exception}")
        return ToolResult, (*self._fields()[:-1], exception, self._media, self._withholds)

    def __repr__(self) -> str:
        return f"ToolResult(is_error={self.is_error}, text={self.text!r})"


def refusal(kind: Kind, text: str) -> ToolResult:
    """The result of a call that was not run."""
    return ToolResult(b"null", (), kind, text)


def for_model(result: ToolResult) -> Any:
    """What a model that takes data should read: `data`, unless `text` is not just its JSON."""
    return result.data if result._text is None else result._text


def data_to_serve(result: ToolResult) -> Any:
    """What a server may pass on as data: `data`, unless `text` keeps a part of it from models."""
    return result.text if result._withholds else result.data


def native_of(result: ToolResult) -> Any:
    """An imported tool's result as its framework gave it. None once it was replaced or cut."""
    return result._native

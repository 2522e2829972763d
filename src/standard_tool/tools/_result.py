import pickle
from typing import Any, final

from standard_tool._json import decoder
from standard_tool.spec import Issue


@final
class ToolResult:
    """What came of one call through a `Toolset`."""

    __slots__ = ("_data", "_exception", "_issues", "_json", "_kind", "_message", "_repairs")

    def __init__(
        self,
        json: bytes,
        repairs: tuple[Issue, ...] = (),
        kind: str | None = None,
        message: str | None = None,
        issues: tuple[Issue, ...] = (),
        exception: Exception | None = None,
        /,
    ) -> None:
        """Private: results come from `Toolset.call` and `Toolset.acall`."""
        self._json = json
        self._repairs = repairs
        self._kind = kind
        self._message = message
        self._issues = issues
        self._exception = exception

    @property
    def is_error(self) -> bool:
        return self._kind is not None

    @property
    def data(self) -> Any:
        """The result as plain JSON data; None for an error."""
        if not hasattr(self, "_data"):
            self._data = decoder()(self._json)
        return self._data

    @property
    def text(self) -> str:
        """For the model: the result's JSON text, a string result itself, or what went wrong."""
        if self._message is not None:
            return self._message
        text = self._json.decode()
        return str(self.data) if text[0] == '"' else text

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

    def _fields(self) -> tuple[Any, ...]:
        return self._json, self._repairs, self._kind, self._message, self._issues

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
        return ToolResult, (*self._fields(), exception)

    def __repr__(self) -> str:
        return f"ToolResult(is_error={self.is_error}, text={self.text!r})"

"""The two protocols and their result types.

Both protocols are structural: an object conforms by having the members. This module needs only
the standard library, so a project that wants no dependency can copy it.
"""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeVar, runtime_checkable

__all__ = ["Failure", "Issue", "StandardSchemaV1", "StandardToolV0", "Success"]

_T_co = TypeVar("_T_co", covariant=True)
_Target = Literal["draft-2020-12", "draft-07", "openapi-3.0"]


@dataclass(frozen=True, slots=True)
class Issue:
    """What is wrong, or what was repaired, and where.

    Attributes:
        message: A message that a model can act on.
        path: The wire names and list indexes that lead to the place. Empty for the whole value.
    """

    message: str
    path: tuple[str | int, ...] = ()


@dataclass(frozen=True, init=False)
class Success(Generic[_T_co]):
    """The result of `validate` for an accepted value, which is its `value`."""

    value: _T_co

    def __init__(self, value: _T_co) -> None:
        self.__dict__["value"] = value  # Twice as fast as a frozen dataclass's own.

    @property
    def issues(self) -> None:
        """Always None, which is how a success is told from a failure."""
        return None


@dataclass(frozen=True)
class Failure:
    """The result of `validate` for a rejected value. Its `issues` say why."""

    issues: tuple[Issue, ...]

    @property
    def value(self) -> None:
        """Always None."""
        return None


class _IssueLike(Protocol):
    @property
    def message(self) -> str: ...
    @property
    def path(self) -> Sequence[str | int]: ...


class _ResultLike(Protocol):
    @property
    def value(self) -> Any: ...
    @property
    def issues(self) -> Sequence[_IssueLike] | None: ...


@runtime_checkable
class StandardSchemaV1(Protocol):
    """Checks JSON data and describes what it accepts.

    A schema whose output side differs also has `dump(value)`, which returns JSON data, and takes
    `mode="input" | "output"` in `to_json_schema`.
    """

    def validate(self, value: Any, /) -> _ResultLike | Awaitable[_ResultLike]:
        """Return a result whose `issues` is None if the value is accepted."""
        ...

    def to_json_schema(self, *, target: _Target) -> dict[str, Any]:
        """Return the JSON Schema in the `target` dialect."""
        ...


@runtime_checkable
class StandardToolV0(Protocol):
    """A function that describes itself. A Toolset takes any object with these members.

    It may also have `annotations`, `meta`, `needs_approval` and `sequential`, as a `Tool` does.
    """

    @property
    def name(self) -> str:
        """What a model calls it."""
        ...

    @property
    def title(self) -> str | None:
        """A name for people."""
        ...

    @property
    def description(self) -> str:
        """What a model reads, to decide when and how to call it."""
        ...

    @property
    def input_schema(self) -> StandardSchemaV1 | None:
        """The schema of the input, or None if it is not checked."""
        ...

    @property
    def output_schema(self) -> StandardSchemaV1 | None:
        """The schema of the result, or None if it is not checked."""
        ...

    def execute(self, input: Any, context: Any = None, /) -> Any:
        """Run on wire data. `context` is the caller's own object, which no model sees."""
        ...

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
    """What is wrong, and where: `path` holds wire names and list indexes."""

    message: str
    path: tuple[str | int, ...] = ()


@dataclass(frozen=True, init=False)
class Success(Generic[_T_co]):
    """An accepted value."""

    value: _T_co

    def __init__(self, value: _T_co) -> None:
        self.__dict__["value"] = value  # Twice as fast as a frozen dataclass's own.

    @property
    def issues(self) -> None:
        return None


@dataclass(frozen=True)
class Failure:
    """A refused value."""

    issues: tuple[Issue, ...]

    @property
    def value(self) -> None:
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
        """Give a result whose `issues` is None if the value is accepted."""
        ...

    def to_json_schema(self, *, target: _Target) -> dict[str, Any]:
        """Give the JSON Schema in the `target` dialect."""
        ...


@runtime_checkable
class StandardToolV0(Protocol):
    """A function that describes itself."""

    @property
    def name(self) -> str: ...
    @property
    def title(self) -> str | None: ...
    @property
    def description(self) -> str: ...
    @property
    def input_schema(self) -> StandardSchemaV1 | None: ...
    @property
    def output_schema(self) -> StandardSchemaV1 | None: ...

    def execute(self, input: Any, meta: Any = None, /) -> Any:
        """Run on wire data. `meta` is the caller's context, which a model never sees."""
        ...

"""What a call needs of a schema, and how a bridge provides it."""

from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from typing import Any, Literal, Protocol

from standard_tool._check import Check
from standard_tool._json import STACK_EXHAUSTED, Convert, InvalidData, in_order, json_form
from standard_tool._schemas._annotations import mentions
from standard_tool._schemas._output import writer
from standard_tool.errors import StandardToolValidationError
from standard_tool.spec import Failure, Success

Mode = Literal["input", "output"]
Result = Success[Any] | Failure

UNBUILT: Any = object()
"""Stands for a value that has yet to be loaded."""


class SchemaPort(Protocol):
    """A schema as the call pipeline uses it.

    Data is a private copy of JSON within the limits. Each method rejects a value by raising
    `InvalidData`. Any other exception comes from the user's code.
    """

    @property
    def precheck(self) -> bool:
        """Whether `check` holds data to the advertised schema. If not, `load` decides."""

    @property
    def input_check(self) -> Check | None:
        """The advertised input schema, compiled. None if a foreign schema cannot give one."""

    @property
    def output_check(self) -> Check | None:
        """The advertised output schema, compiled. None if results go through `validate`."""

    def check(self, data: Any, /) -> Any:
        """Return `data` in the form that `load` takes. No user code runs."""

    def load(self, data: Any, /) -> Any:
        """Build the handler's value from what `check` returned.

        The user's validators run. If they are async, a `Chained` of the value is returned.
        """

    def keep(self, value: Any, /) -> Any:
        """Accept an instance that a program has built already. Return `UNBUILT` for wire data."""

    def dump(self, value: Any, /) -> bytes | Awaitable[bytes]:
        """Return a result as checked JSON text. An error's kind is `"invalid_output"`."""


class _Library(Protocol):
    """The members of `Bridge` that its port uses."""

    native: Any
    unknown: Literal["ignore", "forbid"] | None
    precheck: bool

    def build(self, data: Any, /) -> Result: ...
    def serialize(self, value: Any, /) -> Any: ...


class BridgePort:
    """The port of a bridge: the shared check on both sides of the library's own steps."""

    def __init__(self, bridge: _Library, compile: Callable[[Mode], Check]) -> None:
        self._bridge = bridge
        self._compile = compile
        self.precheck = bridge.precheck
        self.input_check = compile("input")

    @cached_property
    def output_check(self) -> Check:
        return self._compile("output")

    @cached_property
    def check(self) -> Callable[[Any], Any]:
        if self.precheck:
            return self.input_check.input_data
        return self.input_check.tidy if self._bridge.unknown == "ignore" else lambda data: data

    def load(self, data: Any, /) -> Any:
        try:
            result = self._bridge.build(data)
        except RecursionError:
            raise InvalidData(STACK_EXHAUSTED) from None
        if type(result) is Success or result.issues is None:  # The first test saves a call.
            return result.value
        raise InvalidData(*in_order(result.issues))

    def check_and_load(self, data: Any, /) -> Any:
        return self.load(self.check(data))

    def keep(self, value: Any, /) -> Any:
        if isinstance(value, Mapping | list | str | int | float) or json_form(value) is not value:
            return UNBUILT
        ancestors = type(value).__mro__[:-1]
        if not any(m.thing in ancestors for m in mentions(self._bridge.native, lambda _: False)):
            return UNBUILT
        try:
            self.dump(value)  # Building the instance again would run its validators twice.
        except InvalidData as error:
            raise InvalidData(*error.issues) from None
        return value

    @cached_property
    def dump(self) -> Callable[[Any], bytes]:
        return writer(self._bridge, self.output_check)


def as_result(load: Convert, data: Any) -> Result:
    """Call `load` for a public `validate` or `build`, which return errors and do not raise."""
    try:
        return Success(load(data))
    except StandardToolValidationError as error:
        return Failure(error.issues)

"""The base class of every bridge: the one path from JSON to a library's value, and back."""

import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property, partial, wraps
from typing import Any, ClassVar, Generic, Literal, Protocol, Self, TypeVar

from standard_tool._annotations import mentions
from standard_tool._check import Check
from standard_tool._json import (
    PROGRAM_LIMITS,
    STACK_EXHAUSTED,
    Convert,
    InvalidData,
    copy_json,
    decode,
    in_order,
    json_form,
)
from standard_tool._jsonschema import Schema, adopt, canonical, convert, with_unknown
from standard_tool._schemas._discovery import Unknown, refuse_foreign_markers
from standard_tool._schemas._fields import FieldOptions
from standard_tool._schemas._output import serializer, without_write_only, writer
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.spec import Failure, Success, _Target

_T = TypeVar("_T")

TARGETS = ("draft-2020-12", "draft-07", "openapi-3.0")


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
        """The advertised input schema, compiled. None if a foreign schema has none."""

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


class BridgePort:
    """The port of a bridge: the shared check on both sides of the library's own steps."""

    def __init__(self, bridge: "Bridge[Any]") -> None:
        self._bridge = bridge
        self.precheck = bridge.precheck

    @cached_property
    def input_check(self) -> Check:
        return self._bridge._compile("input")

    @cached_property
    def output_check(self) -> Check:
        return self._bridge._compile("output")

    @cached_property
    def check(self) -> Callable[[Any], Any]:
        if self.precheck:
            return self.input_check.input_data
        return self.input_check.normalize if self._bridge.unknown == "ignore" else lambda data: data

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
        bridge, check = self._bridge, self.output_check
        return writer(bridge, check, serializer(bridge, check.schema))


def as_result(load: Convert, data: Any) -> Result:
    """Call `load` for a public `validate` or `build`, which return errors and do not raise."""
    try:
        return Success(load(data))
    except StandardToolValidationError as error:
        return Failure(error.issues)


def _keeping_arguments(init: Callable[..., None]) -> Callable[..., None]:
    """Wrap a subclass's `__init__`, so that its instances pickle whatever arguments it takes."""

    @wraps(init)
    def wrapper(self: Any, /, *args: Any, **kwargs: Any) -> None:
        cls: Callable[..., Any] = type(self)
        vars(self).setdefault("_recipe", partial(cls, *args, **kwargs))
        init(self, *args, **kwargs)

    return wrapper


class Bridge(ABC, Generic[_T]):
    """A Standard Schema backed by a validation library.

    A subclass defines `vendor`, `claims`, `describe`, `build` and `serialize`. If it has an
    `__init__`, that calls this one last, because this one asks for the input schema.

    Args:
        native: The library's own model or schema.
        unknown: `"ignore"` or `"forbid"` overrides what happens to undeclared keys, at every level.
        precheck: False leaves the validation of input to the library.

    Raises:
        SchemaError: The schema cannot be described, or holds another library's constraint.
    """

    vendor: ClassVar[str]
    verbatim: ClassVar[bool] = False
    """Whether `describe` is the user's own JSON Schema, to be neither normalized nor closed."""

    reads_annotations: ClassVar[bool] = False
    """Whether `native` may be a whole annotation, such as `list[S]` or `Annotated[int, marker]`."""

    dumps_untyped: ClassVar[bool] = False
    """Whether `serialize` itself calls `dump_untyped` wherever its schema is open."""

    blocking: bool = False
    """Whether `build` and `serialize` may wait, as on a database, and so must not run in a loop."""

    _composes: ClassVar[bool] = False
    """Whether the reader of types composes `native`, and hands other libraries their parts."""

    _ecma_patterns: ClassVar[bool] = True
    """Whether the patterns of a verbatim schema are ECMA-262's, as JSON Schema says."""

    _is_for_results = False
    _recipe: Callable[[], Any]
    """Makes this schema again. It is what gets pickled, since compiled checks cannot be."""

    _port_class: ClassVar[type[BridgePort]] = BridgePort

    def __init__(
        self, native: Any, *, unknown: Unknown | None = None, precheck: bool = True
    ) -> None:
        if unknown not in (None, "ignore", "forbid"):
            raise SchemaError(f"unknown must be 'ignore', 'forbid' or None, not {unknown!r}")
        self.native = native
        self.unknown = unknown
        self.precheck = precheck
        refuse_foreign_markers(self)
        self._port = self._port_class(self)
        # Compiled at once, so that a schema that cannot work is refused where it is defined.
        _ = self._port.output_check if self._is_for_results else self._port.input_check
        if not hasattr(self, "_recipe"):
            self._recipe = partial(type(self), native, unknown=unknown, precheck=precheck)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if init := vars(cls).get("__init__"):
            cls.__init__ = _keeping_arguments(init)  # type: ignore[method-assign]

    @classmethod
    def _for_results(cls, native: Any, **options: Any) -> Self:
        """Make a schema that may hold what no model could send, such as `Media` or a DataFrame."""
        self = cls.__new__(cls)
        self._is_for_results = True
        self._recipe = partial(cls._for_results, native, **options)
        cls.__init__(self, native, **options)
        return self

    @classmethod
    def claims(cls, obj: Any, /) -> bool:
        """Whether a class, an instance or an `Annotated` marker is this library's."""
        return False

    @classmethod
    def read_marker(cls, marker: Any, annotation: Any, /) -> FieldOptions | None:
        """What a claimed marker on `annotation` says about its field or parameter, if anything."""
        return None

    @abstractmethod
    def describe(self, mode: Mode, /) -> dict[str, Any]:
        """The draft 2020-12 schema of what `build` takes, or of what `serialize` returns."""

    @abstractmethod
    def build(self, data: Any, /) -> Success[_T] | Failure:
        """Make the value from data that has passed the check, running the user's validators."""

    @abstractmethod
    def serialize(self, value: Any, /) -> Any:
        """Turn a value or a plain mapping into data for the output check, coercing nothing."""

    def validate(self, value: Any, /) -> Success[_T] | Failure:
        """Check JSON data against the advertised schema, then build the library's value.

        Args:
            value: The data, which is neither altered nor repaired.

        Returns:
            A `Success` with the value, or a `Failure` with up to 20 issues, sorted by path.
        """
        try:
            return Success(self._port.check_and_load(copy_json(value, PROGRAM_LIMITS)))
        except InvalidData as error:
            return Failure(error.issues)

    def dump(self, value: Any, /) -> Any:
        """Return `value` as JSON data that fits the output schema.

        Args:
            value: The library's own object, or a mapping with wire or Python names.

        Raises:
            StandardToolValidationError: It does not fit.
        """
        try:
            return decode(self._port.dump(value))
        except InvalidData as error:
            raise error.public() from error.__cause__

    def to_json_schema(
        self, *, target: _Target = "draft-2020-12", mode: Mode = "input"
    ) -> dict[str, Any]:
        """Return a fresh copy of the schema.

        Args:
            target: The dialect: `"draft-2020-12"`, `"draft-07"` or `"openapi-3.0"`.
            mode: `"input"` for what `validate` takes, or `"output"` for what `dump` returns.

        Raises:
            SchemaError: The target or the mode is unknown, or the dialect cannot state the schema.
        """
        if target not in TARGETS:
            raise SchemaError(f"unknown target {target!r}; use one of {', '.join(TARGETS)}")
        if mode not in ("input", "output"):
            raise SchemaError(f"unknown mode {mode!r}; use 'input' or 'output'")
        check = self._port.input_check if mode == "input" else self._port.output_check
        schema: Schema = json.loads(check.advertised)
        return schema if target == "draft-2020-12" else convert(schema, target)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe, ()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({getattr(self, 'native', '...')!r})"

    def _compile(self, mode: Mode) -> Check:
        try:
            described = self.describe(mode)
        except SchemaError:
            if mode == "output" or not self._is_for_results:
                raise
            described = self.describe("output")
        schema: Schema = (
            adopt(described, ecma=self._ecma_patterns)
            if self.verbatim
            else canonical(described, mode)
        )
        if self.unknown and (mode == "input" or self.verbatim):
            schema = with_unknown(schema, self.unknown)
        return Check(without_write_only(schema) if mode == "output" else schema)

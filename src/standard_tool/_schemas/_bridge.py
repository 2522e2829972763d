"""The base class of every bridge: the one path from JSON to a library's value, and back."""

import json
from abc import ABC, abstractmethod
from functools import partial
from typing import Any, ClassVar, Generic, Self, TypeVar

from standard_tool._check import Check
from standard_tool._json import (
    PROGRAM_LIMITS,
    InvalidData,
    copy_json,
    decode,
)
from standard_tool._jsonschema import Schema, adopt, canonical, with_unknown
from standard_tool._schemas._discovery import (
    Unknown,
    for_results,
    only_dumping,
    refuse_foreign_markers,
)
from standard_tool._schemas._fields import FieldOptions
from standard_tool._schemas._ports import BridgePort, Mode
from standard_tool.errors import SchemaError
from standard_tool.spec import Failure, Success, _Target

_T = TypeVar("_T")

TARGETS = ("draft-2020-12", "draft-07", "openapi-3.0")


class Bridge(ABC, Generic[_T]):
    """A Standard Schema backed by a validation library.

    A subclass gives `vendor`, `claims`, `describe`, `build` and `serialize`. If it has an
    `__init__`, that calls this one last, because this one asks for the input schema.

    Args:
        native: The library's own model or schema.
        unknown: `"ignore"` or `"forbid"` overrides what happens to undeclared keys, at every level.
        precheck: False leaves the verdict on input to the library.

    Raises:
        SchemaError: The schema cannot be described, or holds another library's constraint.
    """

    vendor: ClassVar[str]
    verbatim: ClassVar[bool] = False
    """Whether `describe` is the user's own JSON Schema, to be neither respelt nor closed."""

    reads_annotations: ClassVar[bool] = False
    """Whether `native` may be a whole annotation, such as `list[S]` or `Annotated[int, marker]`."""

    blocking: bool = False
    """Whether `build` and `serialize` may wait, as on a database, and so must not run in a loop."""

    _composes: ClassVar[bool] = False
    """Whether the reader of types composes `native`, and so sees to other libraries' parts."""

    _ecma_patterns: ClassVar[bool] = True
    """Whether the patterns of a verbatim schema are ECMA-262's, as JSON Schema says."""

    _recipe: "partial[Self]"
    _port_class: ClassVar[type[BridgePort]] = BridgePort

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self._recipe = partial(cls, *args, **kwargs)
        if only_dumping.get():
            self._recipe = partial(for_results, self._recipe)
        return self

    def __init__(
        self, native: Any, *, unknown: Unknown | None = None, precheck: bool = True
    ) -> None:
        if unknown not in (None, "ignore", "forbid"):
            raise SchemaError(f"unknown must be 'ignore', 'forbid' or None, not {unknown!r}")
        self.native = native
        self.unknown = unknown
        self.precheck = precheck
        refuse_foreign_markers(self)
        self._port = self._port_class(self, self._compile)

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
        """The draft 2020-12 schema of what `build` takes, or of what `serialize` gives."""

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
        """Give `value` as JSON data that fits the output schema.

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
        """Give a fresh copy of the schema.

        Args:
            target: The dialect: `"draft-2020-12"`, `"draft-07"` or `"openapi-3.0"`.
            mode: `"input"` for what `validate` takes, or `"output"` for what `dump` gives.

        Raises:
            SchemaError: The target or the mode is unknown, or the dialect cannot state the schema.
        """
        if target not in TARGETS:
            raise SchemaError(f"unknown target {target!r}; use one of {', '.join(TARGETS)}")
        if mode not in ("input", "output"):
            raise SchemaError(f"unknown mode {mode!r}; use 'input' or 'output'")
        check = self._port.input_check if mode == "input" else self._port.output_check
        schema: Schema = json.loads(check.advertised)
        if target == "draft-2020-12":
            return schema
        from standard_tool._jsonschema import convert

        return convert(schema, target)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe, ()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({getattr(self, 'native', '...')!r})"

    def _compile(self, mode: Mode) -> Check:
        try:
            described = self.describe(mode)
        except SchemaError:
            if mode == "output" or not only_dumping.get():
                raise
            described = self.describe("output")
        schema: Schema = (
            adopt(described, ecma=self._ecma_patterns)
            if self.verbatim
            else canonical(described, mode)
        )
        if self.unknown and (mode == "input" or self.verbatim):
            schema = with_unknown(schema, self.unknown)
        return Check(schema)

"""AttrsSchema. The modules that need cattrs are imported when a schema is made."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from standard_tool import Bridge, Failure, SchemaError, Success

try:
    import attrs
except ImportError as error:
    raise ImportError("AttrsSchema needs attrs: pip install 'standard-tool[attrs]'") from error

from standard_tool_bridges.attrs._shapes import Convert, Loading, Mode, Schema, Shape, describe

if TYPE_CHECKING:
    from cattrs import BaseConverter

_T = TypeVar("_T")
_Unknown = Literal["ignore", "forbid"] | None


class AttrsSchema(Bridge[_T]):
    """A schema for an attrs class, or for a type built on one such as `list[Order]`.

    `converter` is a cattrs converter whose renames, omissions and hooks define the wire form.
    """

    vendor = "attrs"

    @overload
    def __init__(
        self,
        native: type[_T],
        converter: "BaseConverter | None" = None,
        *,
        unknown: _Unknown = None,
        precheck: bool = True,
    ) -> None: ...
    @overload
    def __init__(
        self: "AttrsSchema[Any]",
        native: Any,
        converter: "BaseConverter | None" = None,
        *,
        unknown: _Unknown = None,
        precheck: bool = True,
    ) -> None: ...
    def __init__(
        self,
        native: Any,
        converter: "BaseConverter | None" = None,
        *,
        unknown: _Unknown = None,
        precheck: bool = True,
    ) -> None:
        try:
            import cattrs
        except ImportError as error:
            raise SchemaError(
                "attrs classes are built by cattrs: pip install 'standard-tool[attrs]'"
            ) from error
        from standard_tool_bridges.attrs._hooks import Hooks
        from standard_tool_bridges.attrs._issues import explain
        from standard_tool_bridges.attrs._reader import Reader

        if not isinstance(converter, cattrs.BaseConverter | None):
            raise SchemaError(f"converter must be a cattrs converter, not {converter!r}")
        self._reader: Callable[[Mode], Reader] = lambda mode: Reader(Hooks(converter, mode))
        reader = self._reader("input")
        self._input = reader.read_root(native)
        self._explain = partial(explain, key_of=reader.key_of)
        forbid = unknown == "forbid" or (not unknown and reader.hooks.forbids_extra_keys)
        self._load = self._input.loader(
            Loading(precheck, forbid, lambda shape: _Branch(shape, unknown=unknown).accepts)
        )
        super().__init__(native, unknown=unknown, precheck=precheck)

    @classmethod
    def claims(cls, obj: Any) -> bool:
        if isinstance(obj, type):
            return attrs.has(obj)
        return type(obj).__module__.partition(".")[0] in ("attr", "cattrs")

    def describe(self, mode: Mode) -> Schema:
        return describe(self._input if mode == "input" else self._output[0])

    def build(self, data: Any) -> Success[_T] | Failure:
        try:
            return Success(self._load(data) if self._load else data)
        except Exception as error:
            caught = error
        # Outside the except block, so that a bug is raised without cattrs' group as its context.
        return Failure(self._explain(caught))

    def serialize(self, value: Any) -> Any:
        return dump(value) if (dump := self._output[1]) else value

    @cached_property
    def _output(self) -> tuple[Shape, Convert | None]:
        """The output shape with its dumper. Threads that race here share no half-made part."""
        shape = self._reader("output").read_root(self.native)
        return shape, shape.dumper()


class _Branch(Bridge[Any]):
    """One member of a union under the shared check, to tell which member some data is for."""

    vendor = "attrs"

    def __init__(self, shape: Shape, *, unknown: _Unknown) -> None:
        self._shape = shape
        super().__init__(Any, unknown=unknown)

    def accepts(self, data: Any) -> bool:
        return self.validate(data).issues is None

    def describe(self, mode: Mode) -> Schema:
        return describe(self._shape)

    def build(self, data: Any) -> Success[Any]:
        return Success(data)

    def serialize(self, value: Any) -> Any:
        return value

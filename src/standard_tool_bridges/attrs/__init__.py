"""The attrs bridge. The modules that need cattrs are imported when a schema is made."""

from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from standard_tool import SchemaError
from standard_tool.bridging import Form, TypeBridge, TypeReader

try:
    import attrs
except ImportError as error:
    raise ImportError("AttrsSchema needs attrs: pip install 'standard-tool[attrs]'") from error

if TYPE_CHECKING:
    from cattrs import BaseConverter

__all__ = ["AttrsSchema"]

_T = TypeVar("_T")


class AttrsSchema(TypeBridge[_T]):
    """A schema for an attrs class, or for a type built on one such as `list[Order]`.

    Args:
        native: The class or annotation.
        converter: A cattrs converter, which then builds and dumps the values. Its renames,
            omissions and hooks define the wire form.
        unknown: As for `as_schema`.
        precheck: As for `as_schema`.

    Raises:
        SchemaError: Some part has no JSON form, or cattrs is missing or cannot be read.
    """

    vendor = "attrs"

    def __init__(
        self,
        native: type[_T] | Any,
        converter: "BaseConverter | None" = None,
        *,
        unknown: Literal["ignore", "forbid"] | None = None,
        precheck: bool = True,
    ) -> None:
        try:
            import cattrs
        except ImportError as error:
            raise SchemaError(
                "attrs classes are built by cattrs: pip install 'standard-tool[attrs]'"
            ) from error
        from standard_tool_bridges.attrs._describe import Describer

        if not isinstance(converter, cattrs.BaseConverter | None):
            raise SchemaError(f"converter must be a cattrs converter, not {converter!r}")
        if not (precheck or unknown) and getattr(converter, "forbid_extra_keys", False):
            unknown = "forbid"
        self._describer = cache(partial(Describer, converter))  # One for each reader.
        super().__init__(native, unknown=unknown, precheck=precheck)

    @classmethod
    def claims(cls, obj: Any) -> bool:
        if isinstance(obj, type):
            return attrs.has(obj)
        return type(obj).__module__.partition(".")[0] in ("attr", "cattrs")

    def read(self, annotation: Any, reader: TypeReader, /) -> Form | None:
        return self._describer(reader).read(annotation)

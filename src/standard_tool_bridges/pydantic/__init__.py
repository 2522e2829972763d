"""The bridge for pydantic 2: models, dataclasses, type adapters and constrained types."""

import dataclasses
import functools
import operator
import types
import typing
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar, get_args, get_origin, overload

from standard_tool import Bridge, Failure, SchemaError, Success
from standard_tool.bridging import fields_of

try:
    import annotated_types
    import typing_extensions
    from pydantic import (
        PydanticUndefinedAnnotation,
        PydanticUserError,
        TypeAdapter,
        ValidationError,
    )
    from pydantic.fields import FieldInfo
except ImportError as error:
    raise ImportError(
        "The pydantic bridge needs pydantic 2: pip install 'standard-tool[pydantic]'"
    ) from error

from standard_tool_bridges.pydantic._describe import describe
from standard_tool_bridges.pydantic._dump import Dumper
from standard_tool_bridges.pydantic._internals import CoreTree, annotation_of
from standard_tool_bridges.pydantic._load import loader, to_issues
from standard_tool_bridges.pydantic._markers import read_marker
from standard_tool_bridges.pydantic._overrides import with_exclusions

__all__ = ["PydanticSchema"]

_T = TypeVar("_T")
_Unknown = Literal["ignore", "forbid"] | None
_PACKAGES = ("pydantic", "pydantic_core")
_HOOKS = ("__get_pydantic_core_schema__", "__get_pydantic_json_schema__", "__pydantic_config__")
_MARKERS = (FieldInfo, annotated_types.BaseMetadata, annotated_types.Not)


class PydanticSchema(Bridge[_T]):
    """A Standard Schema whose values pydantic builds and dumps.

    Args:
        native: A model, a dataclass, a `TypeAdapter`, or any other type that pydantic validates.
        unknown: `"ignore"` or `"forbid"` overrides what happens to undeclared keys, at every level.
        precheck: False skips the JSON Schema check, and lets pydantic's JSON mode validate alone.

    Raises:
        SchemaError: A field has no JSON form, or pydantic could not read it from JSON.
    """

    vendor = "pydantic"
    reads_annotations = True

    @overload
    def __init__(
        self, native: type[_T] | TypeAdapter[_T], *, unknown: _Unknown = None, precheck: bool = True
    ) -> None: ...
    @overload
    def __init__(
        self: "PydanticSchema[Any]",
        native: object,
        *,
        unknown: _Unknown = None,
        precheck: bool = True,
    ) -> None: ...
    def __init__(self, native: Any, *, unknown: _Unknown = None, precheck: bool = True) -> None:
        self._adapter = _adapter_for(native)
        self._tree = CoreTree(self._adapter)
        # The base class looks for markers that pydantic would ignore, but not inside an adapter.
        super().__init__(annotation_of(native), unknown=unknown, precheck=precheck)
        self.native = native

    @classmethod
    def claims(cls, obj: Any) -> bool:
        return _is_pydantic(obj)

    read_marker = staticmethod(read_marker)

    def describe(self, mode: Literal["input", "output"]) -> dict[str, Any]:
        is_output = mode == "output"
        return describe(self._output_tree if is_output else self._tree, output=is_output)

    def build(self, data: Any) -> Success[_T] | Failure:
        try:
            return Success(self._load(data))
        except ValidationError as error:
            return Failure(to_issues(error, self._tree, data))

    def serialize(self, value: Any) -> Any:
        return self._dumper.dump(value)

    @cached_property
    def _load(self) -> Callable[[Any], Any]:
        return loader(self._adapter, self._tree, checked=self.precheck)

    @cached_property
    def _output_tree(self) -> CoreTree:
        return with_exclusions(self._adapter, self._tree)

    @cached_property
    def _dumper(self) -> Dumper:
        return Dumper(self._output_tree)


class _Undescribed(PydanticSchema[Any]):
    """For a model under `Any`, which needs no JSON Schema and may not have one."""

    def describe(self, mode: Literal["input", "output"]) -> dict[str, Any]:
        return {}


def _is_pydantic(obj: Any) -> bool:
    """Whether `obj` is a class, adapter or marker that only pydantic can honour."""
    cls = obj if isinstance(obj, type) else type(obj)
    if cls is annotated_types.Timezone:  # The one constraint that pydantic ignores.
        return False
    if _is_from_pydantic(cls) or _is_from_pydantic(type(cls)) or issubclass(cls, _MARKERS):
        return True
    if any(hasattr(cls, name) for name in (*_HOOKS, "__is_annotated_types_grouped_metadata__")):
        return True
    if not dataclasses.is_dataclass(cls):
        return False
    # A plain dataclass may use pydantic's decorators. A `Field` default acts on its field alone.
    members = (member for base in cls.__mro__[:-1] for member in vars(base).values())
    return any(_is_from_pydantic(type(m)) and not isinstance(m, FieldInfo) for m in members)


def _is_from_pydantic(cls: type) -> bool:
    return str(cls.__module__).partition(".")[0] in _PACKAGES


def _adapter_for(native: Any) -> TypeAdapter[Any]:
    """Return a fully built adapter, or raise a `SchemaError` that says why there is none."""
    if type(native).__module__.startswith("pydantic.v1"):
        raise SchemaError(f"{_name(native)} is from pydantic 1: define it with pydantic 2")
    try:
        try:
            return _complete(native)
        except PydanticUserError as error:
            if error.code != "typed-dict-version":
                raise
            native = _with_backported_typed_dicts(native, {})
            return _complete(native)
    except (PydanticUndefinedAnnotation, NameError) as error:
        raise SchemaError(
            f"{_name(native)} refers to {error.name!r}, which is not defined: define or import it "
            "in that module, or call model_rebuild() where it is in scope"
        ) from error
    except (TypeError, PydanticUserError) as error:
        if getattr(error, "code", None) == "schema-for-unknown-type":
            # Pydantic does not say which field is at fault. Let the type in, and `describe` will.
            lenient = TypeAdapter(list[native], config={"arbitrary_types_allowed": True})
            describe(CoreTree(lenient), output=False)
        reason = getattr(error, "message", error)
        raise SchemaError(f"pydantic cannot validate {_name(native)}: {reason}") from error


def _name(native: Any) -> str:
    return native.__name__ if isinstance(native, type) else repr(native)


def _complete(native: Any) -> TypeAdapter[Any]:
    adapter = native if isinstance(native, TypeAdapter) else TypeAdapter(native)
    adapter.rebuild()  # Does nothing unless the build was deferred or a name was missing.
    return adapter


def _with_backported_typed_dicts(annotation: Any, backports: dict[type, Any]) -> Any:
    """Replace each `typing.TypedDict`, which pydantic refuses on Python 3.11, with a backport."""
    if typing.is_typeddict(annotation):
        return backports.get(annotation) or _backport(annotation, backports)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is None:
        return annotation
    origin, *changed = (
        _with_backported_typed_dicts(part, backports) for part in (origin, *arguments)
    )
    if origin is get_origin(annotation) and all(map(operator.is_, changed, arguments)):
        return annotation
    if origin is types.UnionType:
        return functools.reduce(operator.or_, changed)
    return origin[changed[0] if len(changed) == 1 else tuple(changed)]


def _backport(cls: Any, backports: dict[type, Any]) -> Any:
    generic: Any = Generic
    parameters = getattr(cls, "__parameters__", ())
    bases = (typing_extensions.TypedDict, *([generic[parameters]] if parameters else []))
    backport: Any = types.new_class(cls.__name__, bases)
    backports[cls] = backport
    for name in ("__doc__", "__module__", "__pydantic_config__"):
        if hasattr(cls, name):
            setattr(backport, name, getattr(cls, name))
    # The fields come last, because they may refer to the backport itself.
    declared = fields_of(cls) or ()
    backport.__annotations__ = {
        field.name: _with_backported_typed_dicts(field.type, backports) for field in declared
    }
    backport.__required_keys__ = {field.name for field in declared if field.required}
    return backport

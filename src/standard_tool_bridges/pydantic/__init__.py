"""The bridge for pydantic 2: models, dataclasses, type adapters and constrained types."""

import contextlib
import dataclasses
import functools
import operator
import types
import typing
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar, get_args, get_origin, overload

import msgspec

from standard_tool import Bridge, Failure, SchemaError, Success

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
from standard_tool_bridges.pydantic._internals import CLASSES, CoreTree
from standard_tool_bridges.pydantic._load import to_issues, validator_for
from standard_tool_bridges.pydantic._markers import read_marker

__all__ = ["PydanticSchema"]

_T = TypeVar("_T")
_Unknown = Literal["ignore", "forbid"] | None


class PydanticSchema(Bridge[_T]):
    """A Standard Schema whose values pydantic builds and dumps.

    Args:
        native: A model, a dataclass, a `TypeAdapter`, or any other type that pydantic validates.
        unknown: `"ignore"` or `"forbid"` overrides what happens to undeclared keys, at every level.
        precheck: False leaves the verdict on input to pydantic's JSON mode.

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
        adapter = adapter_for(native)
        self._tree = CoreTree(adapter)
        refuse_ignored_markers(native, self._tree)
        self._validator = validator_for(adapter, self._tree, checked=precheck)
        # The check is exact already, and strict mode would refuse the JSON form of a date.
        self._strict = False if precheck else None
        self._reads_text = not precheck or self._tree.tells_json_from_python()
        super().__init__(native, unknown=unknown, precheck=precheck)

    @classmethod
    def claims(cls, obj: Any) -> bool:
        return is_pydantic(obj)

    read_marker = staticmethod(read_marker)

    def describe(self, mode: Literal["input", "output"]) -> dict[str, Any]:
        return describe(self._tree, output=mode == "output")

    def build(self, data: Any) -> Success[_T] | Failure:
        try:
            if self._reads_text:
                text = msgspec.json.encode(data)
                return Success(self._validator.validate_json(text, strict=self._strict))
            return Success(self._validator.validate_python(data, strict=False))
        except ValidationError as error:
            return Failure(to_issues(error, self._tree, data))

    def serialize(self, value: Any) -> Any:
        return self._dumper.dump(value)

    @cached_property
    def _dumper(self) -> Dumper:
        return Dumper(self._tree)


_PACKAGES = ("pydantic", "pydantic_core")
_HOOKS = ("__get_pydantic_core_schema__", "__get_pydantic_json_schema__", "__pydantic_config__")
_MARKERS = (FieldInfo, annotated_types.BaseMetadata, annotated_types.Not)


def is_pydantic(obj: Any) -> bool:
    """Tell whether `obj` is a class, adapter or marker that only pydantic can honour."""
    cls = obj if isinstance(obj, type) else type(obj)
    if _is_from_pydantic(cls) or _is_from_pydantic(type(cls)) or issubclass(cls, _MARKERS):
        return True
    if any(hasattr(cls, name) for name in (*_HOOKS, "__is_annotated_types_grouped_metadata__")):
        return True
    if not dataclasses.is_dataclass(cls):
        return False
    # A plain dataclass may use `Field(...)` as a default, or pydantic's decorators.
    members = [field.default for field in dataclasses.fields(cls)]
    members += [member for base in cls.__mro__[:-1] for member in vars(base).values()]
    return any(_is_from_pydantic(type(member)) for member in members)


def _is_from_pydantic(cls: type) -> bool:
    return str(cls.__module__).partition(".")[0] in _PACKAGES


def adapter_for(native: Any) -> TypeAdapter[Any]:
    """Give a complete adapter, or raise a `SchemaError` that says what stands in the way."""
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


def refuse_ignored_markers(native: Any, tree: CoreTree) -> None:
    """Refuse `annotated_types.Timezone`, the one constraint that pydantic drops in silence."""
    annotations = {"": [native]}
    for cls in (node["cls"] for node in tree.nodes if node["type"] in CLASSES and "cls" in node):
        if hasattr(cls, "__pydantic_fields__"):
            hints = {k: [f.annotation, *f.metadata] for k, f in cls.__pydantic_fields__.items()}
        else:
            hints = {}
            with contextlib.suppress(NameError):  # Pydantic sees local names that `typing` cannot.
                hints = {k: [v] for k, v in typing.get_type_hints(cls, include_extras=True).items()}
        annotations |= {f"{cls.__name__}.{name}": parts for name, parts in hints.items()}
    for where, parts in annotations.items():
        for part in parts:
            if isinstance(part, annotated_types.Timezone):
                raise SchemaError(
                    f"{where or _name(native)}: pydantic ignores Timezone: "
                    "use AwareDatetime or NaiveDatetime"
                )
            parts.extend(get_args(part))


def _name(native: Any) -> str:
    return native.__name__ if isinstance(native, type) else repr(native)


def _complete(native: Any) -> TypeAdapter[Any]:
    adapter = native if isinstance(native, TypeAdapter) else TypeAdapter(native)
    adapter.rebuild()  # Does nothing unless the build was deferred or a name was missing.
    return adapter


def _with_backported_typed_dicts(annotation: Any, twins: dict[type, Any]) -> Any:
    """Put a twin in the place of each `typing.TypedDict`, which pydantic refuses on Python 3.11."""
    if typing.is_typeddict(annotation):
        return twins.get(annotation) or _twin(annotation, twins)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is None:
        return annotation
    origin, *changed = (_with_backported_typed_dicts(part, twins) for part in (origin, *arguments))
    if origin is get_origin(annotation) and all(map(operator.is_, changed, arguments)):
        return annotation
    if origin is types.UnionType:
        return functools.reduce(operator.or_, changed)
    return origin[changed[0] if len(changed) == 1 else tuple(changed)]


def _twin(cls: Any, twins: dict[type, Any]) -> Any:
    generic: Any = Generic
    parameters = getattr(cls, "__parameters__", ())
    bases = (typing_extensions.TypedDict, *([generic[parameters]] if parameters else []))
    twin = twins[cls] = types.new_class(cls.__name__, bases)
    for name in ("__doc__", "__module__", "__pydantic_config__", "__required_keys__"):
        if hasattr(cls, name):
            setattr(twin, name, getattr(cls, name))
    # The fields come last, because they may refer to the twin itself.
    hints = typing.get_type_hints(cls, localns={cls.__name__: cls}, include_extras=True)
    twin.__annotations__ = {k: _with_backported_typed_dicts(v, twins) for k, v in hints.items()}
    return twin

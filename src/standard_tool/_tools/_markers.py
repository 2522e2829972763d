"""What a parameter's annotation and default say of the parameter itself, not of its type."""

import copy
import dataclasses
import sys
from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter
from typing import Annotated, Any, get_args, get_origin

from standard_tool._annotations import is_record, mentions, outer_markers, without_aliases
from standard_tool._foreign import injected_by, look_up
from standard_tool._tools._context import ContextParameter, FromContext
from standard_tool.errors import SchemaError

_FIX = "mark a parameter as Annotated[..., FromContext], and pass the value as the call's context"
_OF_THE_TYPE = ("title", "description", "examples", "json_schema_extra", "discriminator")


def _as_context_marker(thing: Any) -> FromContext | None:
    if thing is FromContext:
        return FromContext()
    return thing if isinstance(thing, FromContext) else None


def context_marker(annotation: Any) -> FromContext | None:
    """The marker by which an annotation asks for the context, behind whatever alias."""
    parts = (annotation, *reversed(outer_markers(annotation)))
    return next(filter(None, map(_as_context_marker, parts)), None)


def context_parameter(
    name: str, annotation: Any, default: Any = Parameter.empty
) -> ContextParameter | None:
    """The parameter, if its annotation or its default asks for the context."""
    in_default = _as_context_marker(default)
    if not (marker := context_marker(annotation) or in_default):
        return None
    return ContextParameter(name, marker.key, Parameter.empty if in_default else default)


def refuse_injected(annotation: Any, default: Any) -> None:
    """Refuse what its author meant the program to supply. It must not become model input."""
    found = mentions(annotation, lambda cls: is_record(cls) and not injected_by(cls))
    given = () if default is None or default is Parameter.empty else (default,)
    for thing in (*given, *(mention.thing for mention in found)):
        if _as_context_marker(thing):
            raise SchemaError(f"FromContext cannot stand inside a larger type; {_FIX}")
        if framework := injected_by(thing):
            name = getattr(thing, "__name__", type(thing).__name__)
            raise SchemaError(
                f"{name} is for {framework} to fill in, and must never be a model's input; {_FIX}"
            )


def is_skipped(annotation: Any, default: Any) -> bool:
    """Whether pydantic's `SkipJsonSchema` hides a parameter, which then keeps its default."""
    if default is Parameter.empty or _is_pydantic_field(default) or _is_plain_field(default):
        return False
    markers = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
    return any(look_up({"pydantic.SkipJsonSchema": True}, type(marker)) for marker in markers)


def description_in(annotation: Any) -> str | None:
    """The text in `Annotated[T, "text"]` or `Annotated[T, Doc("text")]`."""
    for part in reversed(outer_markers(annotation)):
        text = getattr(part, "documentation", part)
        if isinstance(text, str):
            return text
    return None


@dataclass(frozen=True)
class Declaration:
    """A parameter, once a field object in its default or its annotation has been taken apart."""

    annotation: Any
    default: Any = Parameter.empty
    """The default to advertise."""
    make_default: Callable[[dict[str, Any]], Any] | None = None
    """Gives the default from the other arguments, where Python's own would not be the value."""
    alias: str | None = None

    @property
    def required(self) -> bool:
        return self.default is Parameter.empty and self.make_default is None


def declaration(annotation: Any, default: Any) -> Declaration:
    """Read pydantic's `Field`, and the `field` of dataclasses and msgspec, for their defaults."""
    plain = without_aliases(annotation)
    base, *markers = get_args(plain) if get_origin(plain) is Annotated else (annotation,)
    fields = [thing for thing in (*markers, default) if _is_pydantic_field(thing)]
    if _is_plain_field(default):
        return _from_plain_field(annotation, default)
    aliases = [field.validation_alias for field in fields if field.validation_alias]
    optional = [field for field in fields if not field.is_required()]
    if not (aliases or optional or _is_pydantic_field(default)):
        return Declaration(annotation, default)
    if _is_pydantic_field(default):
        markers, default = [*markers, default], Parameter.empty
    annotation = Annotated[(base, *(part for marker in markers for part in _type_markers(marker)))]
    alias = _first_name(aliases[-1]) if aliases else None
    if default is not Parameter.empty or not optional:
        return Declaration(annotation, default, alias=alias)
    field = optional[-1]
    advertised = Parameter.empty if field.default_factory else field.default
    validated_as = annotation if any(each.validate_default for each in fields) else None
    return Declaration(annotation, advertised, _PydanticDefault(field, validated_as), alias)


def _is_pydantic_field(thing: Any) -> bool:
    module = sys.modules.get("pydantic.fields")
    return module is not None and isinstance(thing, module.FieldInfo)


def _type_markers(marker: Any) -> list[Any]:
    """A `Field` less its default and its alias, of which pydantic warns outside a model."""
    if not _is_pydantic_field(marker):
        return [marker]
    kept = {name: value for name in _OF_THE_TYPE if (value := getattr(marker, name)) is not None}
    return [*marker.metadata, sys.modules["pydantic.fields"].Field(**kept)]


def _first_name(alias: Any) -> str:
    choices = getattr(alias, "choices", [alias])
    if not (names := [choice for choice in choices if isinstance(choice, str)]):
        raise SchemaError("an alias that is a path has no place among parameters; give it a name")
    return names[0]


@dataclass(frozen=True)
class _PydanticDefault:
    field: Any
    validated_as: Any
    """The parameter's type, if the field has `validate_default`."""

    def __call__(self, arguments: dict[str, Any]) -> Any:
        value = self.field.get_default(call_default_factory=True, validated_data=arguments)
        if self.validated_as is None:
            return value
        return sys.modules["pydantic"].TypeAdapter(self.validated_as).validate_python(value)


def _is_plain_field(default: Any) -> bool:
    cls = type(default)
    return cls is dataclasses.Field or (cls.__name__, cls.__module__[:7]) == ("Field", "msgspec")


def _from_plain_field(annotation: Any, field: Any) -> Declaration:
    missing = dataclasses.MISSING if isinstance(field, dataclasses.Field) else type(field)().default
    alias = field.name or None
    if field.default_factory is not missing:
        return Declaration(annotation, Parameter.empty, lambda _: field.default_factory(), alias)
    if field.default is missing:
        return Declaration(annotation, alias=alias)
    return Declaration(annotation, field.default, lambda _: copy.copy(field.default), alias)

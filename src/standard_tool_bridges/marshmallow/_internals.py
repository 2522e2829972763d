"""What a field or a schema is, and where its author has taken over from marshmallow."""

from typing import TYPE_CHECKING, Any

from marshmallow import Schema, fields

if TYPE_CHECKING:
    Field = fields.Field[Any]
else:
    Field = fields.Field  # It is not generic in marshmallow 3.

VERSION_3 = hasattr(fields, "Inferred")

_BOTH_WAYS = ("num_type", "_format_num")
_LOADING = (
    *_BOTH_WAYS, "deserialize", "_deserialize", "_validated", "_load", "_make_object_from_format",
    "DESERIALIZATION_FUNCS",
)  # fmt: skip
_DUMPING = (*_BOTH_WAYS, "serialize", "_serialize", "_to_string", "SERIALIZATION_FUNCS")


class Collected(fields.List):  # type: ignore[type-arg]
    """A list on the wire, for a set or a `tuple[T, ...]` in an annotation."""

    def __init__(self, inner: Field, container: type) -> None:
        super().__init__(inner)
        self.container = container

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        return self.container(super()._deserialize(value, attr, data, **kwargs))


def kind_of(field: Field) -> type:
    """The nearest of marshmallow's own classes.

    `isinstance` will not do: in marshmallow 3 a Date is a DateTime, and a UUID is a String.
    """
    return next(cls for cls in type(field).__mro__ if cls.__module__ == fields.__name__)


def overrides(instance: object, base: type, *names: str) -> bool:
    cls = type(instance)
    return cls is not base and any(
        getattr(cls, n, None) is not getattr(base, n, None) for n in names
    )


def loads_its_own_way(field: Field) -> bool:
    return overrides(field, kind_of(field), *_LOADING) and not isinstance(field, Collected)


def dumps_its_own_way(field: Field) -> bool:
    return overrides(field, kind_of(field), *_DUMPING)


def is_computed(field: Field) -> bool:
    """Whether the dumped value comes from somewhere other than the attribute of its name."""
    return not field._CHECK_ATTRIBUTE or overrides(field, kind_of(field), "serialize")


def dumps_null(field: Field) -> bool:
    """Whether the author gave None as a value of this field."""
    return field.allow_none or field.load_default is None or field.dump_default is None


def wire_name(name: str, field: Field) -> str:
    return name if field.data_key is None else field.data_key


def label(field: Field) -> str:
    return f"{type(field.root).__name__}.{field.name}" if field.root else "the schema"


def has_hook(schema: Schema, tag: str, *, on_collection: bool = False) -> bool:
    hooks: dict[Any, list[Any]] = schema._hooks
    # Before 3.22 a hook's `pass_many` was part of its key.
    found = [hook[1] for hook in hooks.get(tag, ())]
    found += [many for many in (False, True) if hooks.get((tag, many))]
    return any(found) if on_collection else bool(found)


def reshapes_dump(schema: Schema) -> bool:
    """Whether the author's code gets the dumped fields, and can make anything of them."""
    return has_hook(schema, "post_dump") or overrides(schema, Schema, "dump", "_serialize")

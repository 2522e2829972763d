"""marshmallow's private names, with a self-check that runs on import.

They show which steps the user has overridden, and let the bridge dump without coercion.
"""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from marshmallow import Schema, fields, post_dump

if TYPE_CHECKING:
    Field = fields.Field[Any]
else:
    Field = fields.Field  # It is not generic in marshmallow 3.

VERSION_3 = hasattr(fields, "Inferred")
SAME_KEYS = "two keys of this object mean the same"

_BOTH_WAYS = ("num_type", "_format_num")
_LOADING = (
    *_BOTH_WAYS, "deserialize", "_deserialize", "_validated", "_load", "_make_object_from_format",
    "DESERIALIZATION_FUNCS",
)  # fmt: skip
_DUMPING = (*_BOTH_WAYS, "serialize", "_serialize", "_to_string", "SERIALIZATION_FUNCS")
# A field's attributes that link it to other objects, and are no part of its configuration.
LINKS = frozenset({"parent", "root", "_schema", "_creation_index"})
# The add-ons' field classes whose wire form is known, by package. None of them is imported.
_ADDONS = {
    "marshmallow_dataclass": ("Sequence", "Set", "Union"),
    "marshmallow_enum": ("EnumField",),
    "marshmallow_sqlalchemy": ("Nested", "Related"),
    "webargs": ("DelimitedList", "DelimitedTuple"),
}


def package_of(cls: type) -> str:
    return cls.__module__.partition(".")[0]


def kind_of(field: Field) -> type:
    """The nearest class that is marshmallow's own, or a known add-on's.

    `isinstance` will not do: in marshmallow 3 a Date is a DateTime, and a UUID is a String.
    """
    return next(
        cls
        for cls in type(field).__mro__
        if cls.__module__ == fields.__name__ or cls.__name__ in _ADDONS.get(package_of(cls), ())
    )


def addon_of(field: Field) -> str:
    """The name of the field's kind if that is an add-on's, and otherwise an empty string."""
    kind = kind_of(field)
    return "" if kind.__module__ == fields.__name__ else kind.__name__


def one_of_class(schema: Schema) -> type | None:
    """marshmallow-oneofschema's base class, if `schema` is built on it."""
    classes = type(schema).__mro__
    return next((cls for cls in classes if package_of(cls) == "marshmallow_oneofschema"), None)


def dataclass_of(schema: Schema) -> type | None:
    """The class that marshmallow-dataclass made `schema` for. Only its `load` refers to it."""
    for cls in type(schema).__mro__:
        if package_of(cls) == "marshmallow_dataclass" and (load := vars(cls).get("load")):
            made_for: type = inspect.getclosurevars(load).nonlocals["clazz"]
            return made_for
    return None


def dataclasses_json_options(cls: type) -> dict[str, Any]:
    """Each field's options in dataclasses-json, with the class's and the global ones merged in."""
    from dataclasses_json.core import _user_overrides_or_exts

    return dict(_user_overrides_or_exts(cls))


def overrides(instance: object, base: type | None, *names: str) -> bool:
    cls = type(instance)
    return cls is not base and any(
        getattr(cls, n, None) is not getattr(base, n, None) for n in names
    )


def has_custom_load(field: Field) -> bool:
    return overrides(field, kind_of(field), *_LOADING)


def has_custom_dump(field: Field) -> bool:
    return overrides(field, kind_of(field), *_DUMPING)


def wire_function(field: Field, *, loading: bool) -> Any:
    """The user's function that gets a field's wire value or returns it, or None."""
    step, kind = "deserialize" if loading else "serialize", kind_of(field)
    if overrides(field, kind, step):
        return None
    if overrides(field, kind, f"_{step}"):
        return getattr(field, f"_{step}")
    if name := getattr(field, f"{step}_method_name", None):
        return getattr(field.parent, name, None)
    return getattr(field, f"{step}_func", None)


def is_computed(field: Field) -> bool:
    """Whether the dumped value comes from somewhere other than the attribute of its name."""
    return not field._CHECK_ATTRIBUTE or overrides(field, kind_of(field), "serialize")


def dumps_null(field: Field) -> bool:
    """Whether the user gave None as a value of this field."""
    return field.allow_none or field.load_default is None or field.dump_default is None


def wire_name(name: str, field: Field) -> str:
    return name if field.data_key is None else field.data_key


def label(field: Field) -> str:
    return f"{type(field.root).__name__}.{field.name}" if field.root else "the schema"


def overrides_load_or_dump(schema: Schema) -> bool:
    """Whether the user's code may load and dump in the place of the schema's fields."""
    return overrides(schema, Schema, "load", "_deserialize", "dump")


def reshapes_dump(schema: Schema) -> bool:
    """Whether the user's code gets the dumped fields, and may return anything."""
    return bool(schema._hooks.get("post_dump")) or reshapes_collection(schema)


def reshapes_collection(schema: Schema) -> bool:
    """Whether that code gets the whole list of a schema with `many`."""
    on_collection = any(hook[1] for hook in schema._hooks.get("post_dump", ()))
    if one_of := one_of_class(schema):
        return overrides(schema, one_of, "dump", "_dump")
    return on_collection or overrides(schema, Schema, "dump", "_serialize")


def value_dumper(field: Field) -> Callable[[Any, Any], Any]:
    """The field's own dump of a value, given also the object that holds it."""
    serialize, name = field._serialize, field.name
    return lambda value, holder: serialize(value, name, holder)


def replace_field_step(schema: Schema, step: Callable[..., Any]) -> None:
    """Have `dump` run `step(obj, many=...)` between its hooks, unless the user has a step."""
    if not overrides(schema, Schema, "_serialize"):
        vars(schema)["_serialize"] = step


def replace_load(field: Any, load: Callable[[Any], Any]) -> None:
    """Have a field load a value with `load`. Its validators run afterwards, as usual."""
    field._deserialize = lambda value, *args, **kwargs: load(value)


def replace_dump(field: Any, dump: Callable[[Any, Any], Any]) -> None:
    """Have a field dump a value with `dump`, which also gets the object that holds it."""
    field._serialize = lambda value, name, holder, **kwargs: dump(value, holder)


def after_load(field: Any, correct: Callable[[Any, Any], Any]) -> None:
    """Have a field load `correct(value, loaded)`, where `loaded` is what it would load itself."""
    load = type(field)._deserialize

    def corrected(value: Any, *args: Any, **kwargs: Any) -> Any:
        return correct(value, load(field, value, *args, **kwargs))

    field._deserialize = corrected


def resolved_schema(field: fields.Nested) -> Schema | None:
    """The schema of a Nested field, if it has been set up. Asking `field.schema` would do that."""
    return field._schema


def resolve(field: fields.Nested, schema: Schema) -> None:
    """Make a Nested field use `schema` itself. Left alone, it would set up a copy's fields anew."""
    field._schema = schema


def _self_check() -> None:
    """Test on a small schema each assumption above that could otherwise break unnoticed."""

    class Probe(Schema):
        class Meta:
            register = False

        keep = post_dump(lambda self, data, **kwargs: data)

    probe, nested = Probe(), fields.Nested(Probe)
    replace_field_step(probe, lambda obj, many: "replaced")
    resolve(nested, probe)
    kinds = (fields.Decimal, fields.DateTime, fields.Nested)
    facts = {
        "hooks": reshapes_dump(probe) and not reshapes_collection(probe),
        "dumps": value_dumper(nested)({}, None) == "replaced",
        "fields": is_computed(fields.Function(str))
        and all(any(hasattr(kind, name) for kind in kinds) for name in (*_LOADING, *_DUMPING)),
    }
    if changed := [name for name, holds in facts.items() if not holds]:
        raise ImportError(
            f"marshmallow has changed how its {' and '.join(changed)} work: "
            "upgrade standard-tool, or install an earlier marshmallow"
        )


_self_check()

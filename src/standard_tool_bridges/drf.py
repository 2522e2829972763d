"""The bridge for Django REST Framework's serializers."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import copy, deepcopy
from decimal import Decimal
from typing import Any, Literal

from standard_tool import Bridge, Failure, Issue, SchemaError, Success, ToolCall, current_call
from standard_tool.bridging import (
    Form,
    Property,
    TypeReader,
    describe_rule,
    dump_untyped,
    enum_names,
    in_order,
    may_hide_fields,
    search_pattern,
    tighten,
    tighten_bound,
    tighten_length,
    wire_annotation,
)

try:
    from django.core import validators
    from django.core.exceptions import FieldDoesNotExist, ObjectDoesNotExist, PermissionDenied
    from django.db.models import QuerySet
    from django.http import Http404
    from django.utils.functional import Promise
    from rest_framework import ISO_8601, exceptions, serializers as drf
    from rest_framework.relations import PKOnlyObject
    from rest_framework.settings import api_settings
    from rest_framework.status import is_client_error
    from rest_framework.utils.serializer_helpers import ReturnDict, ReturnList
except ImportError as error:
    raise ImportError("DRFSchema needs the extra: pip install 'standard-tool[drf]'") from error

__all__ = ["DRFSchema", "ValidatedDict", "ValidatedList"]


class ValidatedDict(dict[str, Any]):
    """A serializer's `validated_data`, as in `note: Annotated[ValidatedDict, NoteSerializer]`.

    Attributes:
        serializer: The serializer that validated it, whose `save()` writes it.
    """

    serializer: Any


class ValidatedList(list[Any]):
    """As `ValidatedDict`, for a serializer with `many=True`."""

    serializer: Any


class DRFSchema(Bridge[Any]):
    """A schema for a Django REST Framework serializer.

    The value is the serializer's `validated_data`, on which `.serializer.save()` writes it.

    Args:
        native: A serializer class, or an instance whose options, such as `many`, `partial` and
            `context`, every call gets.
        instance: Finds the row that a call updates. If it returns None, or raises `DoesNotExist`
            or `Http404`, the input is refused. On output, the instance is the returned value.
        context: Returns a call's own entries of the serializer's context, such as `request`.
        partial: Whether the input may leave out any field, as in a PATCH. Output is not affected.
        unknown: "ignore" or "forbid", for undeclared keys at every level.
        precheck: False skips the JSON Schema check, and lets the serializer validate alone.

    Raises:
        SchemaError: If `native` is not a serializer, or its fields cannot be listed.
    """

    vendor = "drf"
    blocking = True  # Validators and relations query the database.

    def __init__(
        self,
        native: Any,
        *,
        instance: Callable[[ToolCall], Any] | None = None,
        context: Callable[[ToolCall], Mapping[str, Any]] | None = None,
        partial: bool = False,
        unknown: Literal["ignore", "forbid"] | None = None,
        precheck: bool = True,
    ) -> None:
        for name, function in (("instance", instance), ("context", context)):
            if function is None:
                continue
            if not callable(function) or inspect.iscoroutinefunction(function):
                raise SchemaError(f"{name}= takes a sync function, as in {name}=lambda call: ...")
            if not precheck:
                raise SchemaError(f"{name}= needs the precheck, or it could run before the hooks")
        self._instance, self._context = instance, context
        self._input_options = {"partial": True} if partial else {}
        super().__init__(native, unknown=unknown, precheck=precheck)

    @classmethod
    def claims(cls, obj: Any) -> bool:
        return issubclass(obj if isinstance(obj, type) else type(obj), drf.BaseSerializer)

    def describe(self, mode: Literal["input", "output"]) -> dict[str, Any]:
        if not self.claims(self.native):
            raise SchemaError(f"{self.native!r} is not a serializer; give it to as_schema")
        if mode == "output" and getattr(self.native, "child", True) is None:
            return {}  # The class of a `many=True` serializer, which a handler has returned.
        try:
            describer = _Describer(mode, has_context=self._context is not None)
            serializer = _fresh(self.native, **(self._input_options if mode == "input" else {}))
            return describer.reader.document(Form(describer.field(serializer)))
        except SchemaError:
            raise
        except Exception as error:
            raise SchemaError(
                f"the fields of {getattr(self.native, '__name__', 'the serializer')} cannot be "
                f"listed ({error!r}); if it needs options such as a context, pass an instance"
            ) from error

    def build(self, data: Any) -> Success[Any] | Failure:
        try:
            options = self._input_options | self._context_option()
            if self._instance:
                options["instance"] = self._row(self._instance)
            serializer = _fresh(self.native, data=data, **options)
            if not serializer.is_valid():
                return Failure(tuple(_issues(serializer.errors, ())))
        except Exception as error:
            return Failure(tuple(_issues(_for_clients(error), ())))
        value = serializer.validated_data
        if isinstance(value, dict | list):
            value = ValidatedDict(value) if isinstance(value, dict) else ValidatedList(value)
            value.serializer = serializer
        return Success(value)

    def serialize(self, value: Any) -> Any:
        maker = value.serializer if isinstance(value, ReturnDict | ReturnList) else value
        value = value.data if isinstance(value, drf.BaseSerializer) else value
        # What another serializer has made goes through this one too, which may mask more.
        declared = _class_of(self.native)
        is_ours = isinstance(maker, drf.BaseSerializer) and issubclass(_class_of(maker), declared)
        is_undeclared = issubclass(declared, drf.ListSerializer)
        if not (is_ours or is_undeclared or isinstance(value, str | int | float | None)):
            row = {"instance": value} if self._instance else {}
            serializer = _fresh(self.native, **row, **self._context_option())
            source = _as_source(serializer, value)
            if _overrides_data(serializer):
                serializer.instance = source
                return _evaluated(serializer.data)
            value = serializer.to_representation(source)
        return _evaluated(value)

    def _context_option(self) -> dict[str, Any]:
        return {"context": dict(self._context(_running_call()))} if self._context else {}

    def _row(self, find: Callable[[ToolCall], Any]) -> Any:
        try:
            row = find(_running_call())
        except ObjectDoesNotExist as error:
            raise Http404(*error.args) from error
        if row is None:  # With no instance, `save()` would create a row.
            model = _model(_class_of(self.native))
            raise Http404(f"{model.__name__ if model else 'The object'} was not found.")
        return row


Schema = dict[str, Any]

_STRING = {"type": "string"}
# The fields whose form is the same in both directions. A subclass comes before its base.
_PLAIN: dict[Any, Schema] = {
    drf.BooleanField: {"type": "boolean"},
    drf.IntegerField: {"type": "integer"},
    drf.FloatField: {"type": "number"},
    drf.DecimalField: {"format": "decimal"},
    drf.UUIDField: _STRING | {"format": "uuid"},
    drf.EmailField: _STRING | {"format": "email", "x-loose-format": True},
    drf.URLField: _STRING | {"format": "uri", "x-loose-format": True},
    (drf.CharField, drf.StringRelatedField, drf.HyperlinkedRelatedField): _STRING,
}
_JSON_TYPES = {str: "string", int: "integer", bool: "boolean", type(None): "null"}
_TIMES = {
    drf.DateTimeField: "date-time",
    drf.DateField: "date",
    drf.TimeField: "time",
    drf.DurationField: "duration",
}
_LIMITS = {
    validators.MinValueValidator: "minimum",
    validators.MaxValueValidator: "maximum",
    validators.MinLengthValidator: "minLength",
    validators.MaxLengthValidator: "maxLength",
}
_ADDRESSES = {validators.EmailValidator: drf.EmailField, validators.URLValidator: drf.URLField}


class _Describer:
    def __init__(self, mode: Literal["input", "output"], *, has_context: bool) -> None:
        self.is_input = mode == "input"
        self.has_context = has_context
        self.reader = TypeReader(mode)

    def field(self, field: Any) -> Schema:
        custom, column = self._custom(field), _column(field)
        schema = dict(self._stock(field) if custom is None else custom)
        if custom is None and not self.is_input and _is_stored(field):
            schema = _without_rules(schema, field)
        elif custom is None:
            _add_limits(schema, field)
        # DRF runs no validator on a blank, and sends one whenever the object has it.
        takes_blank = getattr(field, "allow_blank", False)
        if isinstance(field, drf.CharField) and schema and self.is_input and not takes_blank:
            tighten(schema, "minLength", 1)
            tighten(schema, "pattern", _after_trimming(schema) if field.trim_whitespace else None)
        elif takes_blank or (not self.is_input and getattr(column, "empty_strings_allowed", False)):
            is_text = isinstance(field, drf.CharField | drf.ChoiceField) and "items" not in schema
            if is_text and schema.keys() & {"minLength", "pattern", "format", "enum"}:
                schema = {"anyOf": [schema, {"const": ""}]}
        if schema and (field.allow_null or (not self.is_input and _may_be_none(field, column))):
            schema = {"anyOf": [schema, {"type": "null"}]}
        if field.help_text:
            schema["description"] = f"{field.help_text} {schema.get('description', '')}".strip()
        is_plain = isinstance(field.default, str | int | float | None)
        if self.is_input and is_plain and not (field.root.partial or field.write_only):
            schema["default"] = field.default
        return schema

    def _custom(self, field: Any) -> Schema | None:
        """The schema of a field that the user's code converts or describes, or else None."""
        method = field.to_internal_value if self.is_input else field.to_representation
        # A serializer that prepares its own input still ends by validating its fields.
        is_prepared = self.is_input and isinstance(field, drf.Serializer | drf.ListSerializer)
        is_stock = method.__module__.startswith("rest_framework.")
        is_stock &= self.is_input or not _overrides_data(field)
        if (is_prepared or is_stock) and not hasattr(field, "json_schema"):
            return None
        return getattr(field, "json_schema", None) or self._annotated(method)

    def _annotated(self, function: Any) -> Schema:
        with suppress(SchemaError):
            wire = wire_annotation(function, self.reader.mode)
            return self.reader.read(str if wire is bytes else wire).schema  # DRF decodes bytes.
        return {}

    def _stock(self, field: Any) -> Schema:
        match field:
            case drf.Serializer():
                return self._object(field)
            case drf.ListSerializer() | drf.ListField():
                return {"type": "array", "items": self.field(field.child)}
            case drf.ManyRelatedField():
                return {"type": "array", "items": self.field(field.child_relation)}
            case drf.DictField():
                return {"type": "object", "additionalProperties": self.field(field.child) or True}
            case drf.ChoiceField():
                enum = _choices(field)
                is_multiple = isinstance(field, drf.MultipleChoiceField)
                return {"type": "array", "items": enum} if is_multiple else enum
            case drf.SerializerMethodField():
                return self._annotated(getattr(field.parent, field.method_name))
            case drf.PrimaryKeyRelatedField(pk_field=drf.Field() as key):
                return self._stock(key)
            case drf.PrimaryKeyRelatedField() | drf.SlugRelatedField():
                column = _column(field)
                model = getattr(field.queryset, "model", getattr(column, "related_model", None))
                return self._of_model(model, getattr(field, "slug_field", "pk"))
            case drf.ReadOnlyField():
                return self._of_model(_model(field.parent), field.source)
            case drf.FileField() if self.is_input:
                way = "make it optional or read-only, or give it a to_internal_value"
                raise SchemaError(f"{field.field_name}: JSON cannot carry an upload; {way}")
            case drf.FileField():
                return {"type": ["string", "null"]}
            case drf.JSONField(binary=True) if self.is_input:
                return _STRING
            case drf.UUIDField(uuid_format="hex" | "urn" | "int" as form) if not self.is_input:
                return {"type": "integer"} if form == "int" else _STRING
            case drf.IntegerField() if not self.is_input and field.to_representation(1) == "1":
                return _STRING  # A BigIntegerField can be set to.
        if name := _look_up(_TIMES, type(field)):
            return self._time(field, name)
        return _look_up(_PLAIN, type(field)) or {}

    def _object(self, serializer: Any) -> Schema:
        cls = type(serializer)
        fields = {name: f for name, f in serializer.fields.items() if self._is_shown(f)}
        for name, field in serializer.fields.items() if self.is_input else ():
            needs_user = isinstance(field.default, drf.CurrentUserDefault) and not field.read_only
            if needs_user and not self.has_context and serializer.context.get("request") is None:
                raise SchemaError(
                    f"{cls.__name__}.{name} takes the user from a request; pass an instance with "
                    f"one, or DRFSchema({cls.__name__}, context=lambda call: {{'request': ...}})"
                )

        def read() -> Form:
            properties = [
                Property(name, Form(self.field(f)), required=f.required and not f.root.partial)
                for name, f in fields.items()
            ]
            return self.reader.record(cls, properties)

        # A serializer's constructor may choose its fields, so one class can have several forms.
        variant: Any = tuple(
            (name, type(f), f.required, f.allow_null) for name, f in fields.items()
        )
        return self.reader.define(cls, read, variant).schema

    def _is_shown(self, field: Any) -> bool:
        if not self.is_input:
            return not field.write_only
        is_upload = isinstance(field, drf.FileField) and self._custom(field) is None
        is_optional = field.root.partial or not field.required
        is_hidden = isinstance(field, drf.HiddenField) or (is_upload and is_optional)
        return not (field.read_only or is_hidden)

    def _of_model(self, model: Any, source: str) -> Schema:
        """The form of a column that DRF passes on as it is, or of an annotated property."""
        *relations, name = source.split(".")
        for step in relations:
            model = getattr(_model_field(model, step), "related_model", None)
        if not (column := _model_field(model, name)):
            found = inspect.getattr_static(model, name, None)
            getters = (getattr(found, key, None) for key in ("fget", "real_func", "func"))
            return self._annotated(next(filter(None, getters), found))
        while column.is_relation:
            column = column.target_field
        mapping = drf.ModelSerializer.serializer_field_mapping
        kind = next((mapping[base] for base in type(column).__mro__ if base in mapping), object)
        if not self.is_input and (name := _look_up(_TIMES, kind)):
            return _STRING | {"format": name}
        return _look_up(_PLAIN, kind) or {}

    def _time(self, field: Any, name: str) -> Schema:
        setting = name.replace("-", "").upper()
        if self.is_input:
            usual = getattr(api_settings, f"{setting}_INPUT_FORMATS", [ISO_8601])
            formats = getattr(field, "input_formats", usual)
        else:
            usual = getattr(api_settings, f"{setting}_FORMAT", "django")
            formats = [getattr(field, "format", usual) or ISO_8601]
        if ISO_8601 in map(str.lower, formats):
            # Django would drop the offset of a time of day.
            naive = {"x-offset": False} if self.is_input and name == "time" else {}
            return _STRING | {"format": name, **naive}
        written = " or ".join(formats).replace("django", "[DD] HH:MM:SS[.uuuuuu]")
        return _STRING | {"description": f"Written as {written}."}


def _look_up(table: dict[Any, Any], cls: type) -> Any:
    return next((value for base, value in table.items() if issubclass(cls, base)), None)


def _add_limits(schema: Schema, field: Any) -> None:
    kind = schema.get("type", schema.get("format"))
    if kind in ("array", "object"):
        least = getattr(field, "min_length", None)
        least = least or (None if getattr(field, "allow_empty", True) else 1)
        tighten_length(schema, least, getattr(field, "max_length", None))
    if kind == "decimal" and getattr(field, "max_whole_digits", None) is not None:
        tighten(schema, "exclusiveMaximum", 10**field.max_whole_digits)
        tighten(schema, "exclusiveMinimum", -(10**field.max_whole_digits))
    elif kind == "decimal" and getattr(field, "max_digits", None):
        describe_rule(schema, f"At most {field.max_digits} digits.")
    if kind == "decimal" and getattr(field, "decimal_places", None) is not None:
        describe_rule(schema, f"At most {field.decimal_places} decimal places.")
    if isinstance(field, drf.IPAddressField):
        version = field.protocol.replace("both", "ip").replace("ip", "IP")
        describe_rule(schema, f"Must be an {version} address.")
    is_number = kind in ("integer", "number", "decimal")
    for rule in field.validators if kind and not isinstance(field, drf.Serializer) else ():
        keyword, limit = _LIMITS.get(type(rule), ""), getattr(rule, "limit_value", None)
        if keyword.endswith("Length") and isinstance(limit, int):
            tighten_length(schema, *((limit, None) if keyword == "minLength" else (None, limit)))
        elif keyword.endswith("imum") and is_number == isinstance(limit, int | float | Decimal):
            tighten_bound(schema, keyword, limit)
        elif type(rule) is validators.StepValueValidator and not callable(limit):
            start = f"{rule.offset} plus " if getattr(rule, "offset", None) else ""
            describe_rule(schema, f"Must be {start}a multiple of {limit}.")
        elif type(rule) in _ADDRESSES and kind == "string":
            schema |= _PLAIN[_ADDRESSES[type(rule)]]
        elif type(rule) is validators.RegexValidator and kind == "string":
            pattern = search_pattern(re.compile(rule.regex.pattern, rule.regex.flags))
            tighten(schema, "pattern", None if rule.inverse_match else pattern)
            tighten(schema, "not", {"pattern": pattern} if rule.inverse_match else None)


def _is_stored(field: Any) -> bool:
    """Whether a field is read-only or a column, so that rules on input are no promise about it."""
    if field.read_only or (field.parent and _column(field)):
        return True
    return field.parent is not None and _is_stored(field.parent)


def _without_rules(schema: Schema, field: Any) -> Schema:
    """A stored text need not be an address, nor one of today's choices."""
    if isinstance(field, drf.MultipleChoiceField):
        return {"type": "array"}
    if isinstance(field, drf.ChoiceField):
        kinds = {_JSON_TYPES.get(type(key), "number") for key in schema["enum"]}
        return {"type": sorted(kinds)} if kinds else {}
    return dict(_STRING) if "x-loose-format" in schema else schema


def _after_trimming(schema: Schema) -> str | None:
    """DRF measures a text without the whitespace around it, unless a rule excludes that anyway."""
    least = schema["minLength"]
    if "format" in schema or not re.search(schema.get("pattern", ""), " " * least):
        return None
    return r"\S" if least == 1 else rf"\S[\s\S]{{{least - 2},}}\S"


def _may_be_none(field: Any, column: Any) -> bool:
    """DRF sends null for any attribute that is None, whatever `allow_null` says."""
    if not isinstance(field.parent, drf.Serializer) or field.source == "*":
        return False
    if isinstance(field, drf.ListSerializer | drf.ManyRelatedField):
        return False
    if column is None:
        return field.default is None or (not field.required and field.default is drf.empty)
    return any(getattr(step, "null", True) for step in _columns(field))


def _choices(field: Any) -> Schema:
    # DRF copies a set into a dict, so only the field's arguments show that it had no order.
    given = field._kwargs.get("choices", next(iter(field._args), None))
    keys = in_order(set(field.choices) if isinstance(given, set | frozenset) else field.choices)
    values = [getattr(key, "value", key) for key in keys]
    values = [v if isinstance(v, int | float | None) else str(v) for v in values]
    labels = {
        str(value): str(label)
        for key, value in zip(keys, values, strict=True)
        if (label := field.choices[key]) != key
    }
    return {"enum": values, **({"x-enum-names": labels} if labels else enum_names(keys))}


def _column(field: Any) -> Any:
    """The model's field behind a serializer's field, if there is one."""
    return next(reversed(_columns(field)), None)


def _columns(field: Any) -> list[Any]:
    """The model's fields on the way of a source such as `author.email`, if all its steps are."""
    if isinstance(field.parent, drf.ManyRelatedField):
        field = field.parent
    model, columns = _model(field.parent), []
    for name in (field.source or "").split("."):
        if not (column := _model_field(model, name)):
            return []
        columns.append(column)
        model = column.related_model
    return columns


def _model(serializer: Any) -> Any:
    return getattr(getattr(serializer, "Meta", None), "model", None)


def _model_field(model: Any, name: str) -> Any:
    with suppress(AttributeError, FieldDoesNotExist):
        return model._meta.pk if name == "pk" else model._meta.get_field(name)
    return None


def _overrides_data(field: Any) -> bool:
    """DRF reads `data` only from the outermost serializer, where it may hide a field."""
    getter = getattr(getattr(type(field), "data", None), "fget", None)
    is_users = getter is not None and not getter.__module__.startswith("rest_framework.")
    return is_users and field.parent is None


def _fresh(native: Any, **options: Any) -> Any:
    """A serializer keeps the data and errors of its one use, so each use has its own.

    The options go to its constructor, which may choose fields by them.
    """
    if isinstance(native, type):
        fresh = native(**options)
    else:
        options["context"] = {**native.context, **options.get("context", {})}
        if "child" in native._kwargs:
            options["child"] = _fresh(native.child, context=options["context"])
        if not (options["context"] or "context" in native._kwargs):
            del options["context"]  # Its constructor may not take one.
        template = copy(native)  # DRF's `deepcopy` calls the class again, with these arguments.
        template._kwargs = native._kwargs | options
        fresh = deepcopy(
            template, {id(kept): kept for kept in (native.instance, *options.values())}
        )
        fresh.instance = options.get("instance", native.instance)
    # With a request of None, hyperlinks are relative. With no such key, they fail.
    fresh.context.setdefault("request", None)
    return fresh


def _running_call() -> ToolCall:
    if (call := current_call()) is None:
        raise SchemaError("a DRFSchema with instance= or context= works only inside a tool's call")
    return call


def _for_clients(error: Exception) -> Any:
    """The detail that a DRF view would answer with. Any other exception is raised again."""
    if isinstance(error, Http404):
        error = exceptions.NotFound(*error.args)
    elif isinstance(error, PermissionDenied):
        error = exceptions.PermissionDenied(*error.args)
    if isinstance(error, exceptions.APIException) and is_client_error(error.status_code):
        return error.detail
    raise error


def _issues(errors: Any, path: tuple[str | int, ...]) -> Iterator[Issue]:
    if isinstance(errors, dict):
        for key, inner in errors.items():
            is_own = key == api_settings.NON_FIELD_ERRORS_KEY
            yield from _issues(inner, path if is_own else (*path, key))
    elif isinstance(errors, list):  # Of messages, or of each item's errors.
        for index, inner in enumerate(errors):
            yield from _issues(inner, path if isinstance(inner, str) else (*path, index))
    else:
        yield Issue(str.__str__(errors), path)


def _class_of(serializer: Any) -> type:
    """The class of a serializer, or with `many=True` that of its items."""
    serializer = getattr(serializer, "child", None) or serializer
    return serializer if isinstance(serializer, type) else type(serializer)


def _evaluated(value: Any) -> Any:
    """DRF leaves lazy text, querysets and encoded text for its renderer."""
    if isinstance(value, dict):
        return {key: _evaluated(item) for key, item in value.items()}
    if isinstance(value, tuple) and may_hide_fields(type(value)):
        return dump_untyped(value)
    if isinstance(value, list | tuple | QuerySet | Iterator):
        return list(map(_evaluated, value))
    if isinstance(value, bytes):
        with suppress(UnicodeError):
            return value.decode()
    return str(value) if isinstance(value, Promise) else value


def _as_source(field: Any, value: Any) -> Any:
    """Rewrite a mapping with wire names, or keys of related objects, so that DRF can read it."""
    child = getattr(field, "child", None) or getattr(field, "child_relation", None)
    if child is not None and isinstance(value, list):
        return [_as_source(child, item) for item in value]
    if isinstance(field, drf.PrimaryKeyRelatedField) and isinstance(value, int | str):
        return PKOnlyObject(value)
    if not (isinstance(field, drf.Serializer) and isinstance(value, Mapping)):
        return value
    data = dict(value)
    for name, part in field.fields.items():
        part.required = False  # So that the output check names a missing key, and not a KeyError.
        source = part.source_attrs[0] if part.source_attrs else None
        if source in value and len(part.source_attrs) == 1:
            data[source] = _as_source(part, value[source])
        elif source and source not in value and name in value:
            field.set_value(data, part.source_attrs, _as_source(part, value[name]))
    return data

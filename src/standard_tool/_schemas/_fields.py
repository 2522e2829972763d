"""What markers such as pydantic's `Field` say about a field or a parameter, in one form."""

import copy
import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, replace
from typing import Annotated, Any

from standard_tool._annotations import outer_markers, unwrap
from standard_tool._jsonschema import Schema, walk
from standard_tool._schemas._discovery import claimant

_MASK = "**********"  # What pydantic shows in place of a secret.


@dataclass(frozen=True, kw_only=True)
class FieldOptions:
    """What a library's marker says about the field or the parameter that it is on.

    Attributes:
        input_key: Its wire name on input, if that is not its Python name.
        output_key: Its wire name on output.
        settable: False leaves it out of the input.
        hidden: True leaves it out of results.
        skipped: True leaves it out of both. On a member of a union, only that member is left out.
        omit: Tells from its value whether to leave it out of a result.
        default: The default to advertise, or `dataclasses.MISSING`.
        make_default: Makes the value when none is sent, from the other fields' values by name.
        keywords: Annotations for the value's schema, such as `description` and `examples`.
        markers: The markers that constrain the value, which take this marker's place.
    """

    input_key: str | None = None
    output_key: str | None = None
    settable: bool = True
    hidden: bool = False
    skipped: bool = False
    omit: Callable[[Any], bool] | None = None
    default: Any = field(default_factory=lambda: MISSING)
    make_default: Callable[[dict[str, Any]], Any] | None = None
    keywords: Mapping[str, Any] = field(default_factory=dict)
    markers: tuple[Any, ...] = ()

    @property
    def shapes_field(self) -> bool:
        """Whether the field is renamed, left out or filled in, which its class must then do."""
        is_left_out = self.hidden or self.skipped or self.omit or not self.settable
        return bool(is_left_out or self.input_key or self.output_key or self.make_default)


def read_marker(marker: Any, annotation: Any) -> FieldOptions | None:
    """The options of a marker on `annotation`, or None if it is not a field marker."""
    if isinstance(marker, dataclasses.Field):
        if callable(factory := marker.default_factory):
            return FieldOptions(make_default=lambda _: factory())
        make = None if marker.default is MISSING else lambda _: copy.copy(marker.default)
        return FieldOptions(default=marker.default, make_default=make)
    bridge = None if isinstance(marker, type) else claimant(marker)
    return bridge.read_marker(marker, annotation) if bridge else None


def field_options(annotation: Any, default: Any = MISSING) -> tuple[Any, FieldOptions]:
    """Read the markers of a field or a parameter. Where two disagree, the outer one counts.

    Args:
        annotation: Its evaluated type.
        default: Its default as written, which may be a marker too.

    Returns:
        The type, with any constraints from the default added to it, and the options.
    """
    found = [o for marker in outer_markers(annotation) if (o := read_marker(marker, annotation))]
    if default is not MISSING and (in_default := read_marker(default, annotation)):
        if in_default.markers or in_default.keywords:
            annotation = Annotated[annotation, default]
            in_default = read_marker(default, annotation) or in_default
        found, default = [*found, in_default], MISSING
    options = FieldOptions(default=default, skipped=is_skipped(annotation))
    for each in found:
        options = replace(
            options,
            input_key=each.input_key or options.input_key,
            output_key=each.output_key or options.output_key,
            settable=each.settable and options.settable,
            hidden=each.hidden or options.hidden,
            omit=each.omit or options.omit,
        )
        if each.make_default and default is MISSING:
            options = replace(options, default=each.default, make_default=each.make_default)
    return annotation, options


def is_skipped(annotation: Any) -> bool:
    """Whether a marker leaves out the whole of this type, and not only a member of its union."""
    markers = unwrap(annotation).markers
    return any(o.skipped for marker in markers if (o := read_marker(marker, annotation)))


def is_secret(default: Any, schema: Schema) -> bool:
    """Tell whether a field's default must be kept out of its schema.

    It must if it is masked, or holds something that is, or if any part of the schema is
    `writeOnly` or has the format `password`.

    Args:
        default: The default, as a value or as dumped.
        schema: The field's input schema, with the definitions that it refers to.
    """
    if hasattr(default, "get_secret_value") or _MASK in repr(default):
        return True
    return default is not None and any(
        node.get("writeOnly") is True or node.get("format") == "password"
        for _, node in walk(schema)
    )

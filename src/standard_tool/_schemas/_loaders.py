"""A schema's `build` as a bare converter, for a schema that is one part of a larger one."""

from contextlib import suppress
from typing import Annotated, Any, get_args, get_origin

from standard_tool._json import Convert
from standard_tool._schemas._bridge import Bridge
from standard_tool._schemas._discovery import bridges_in
from standard_tool._schemas._foreign import port_of
from standard_tool._schemas._type_bridge import TypeBridge
from standard_tool._schemas._types import TypeReader, without_pydantic
from standard_tool.errors import SchemaError


def loader_of(schema: Any) -> Convert | None:
    """Give what makes the value, once the larger schema's check has passed.

    It refuses as a form's converter does. None means that the data is the value already.
    """
    if not isinstance(schema, Bridge):
        return port_of(schema).load
    if not schema.precheck:
        return schema._port.check_and_load
    if isinstance(schema, TypeBridge) and type(schema).build is TypeBridge.build:
        return schema._input_side[1]
    if schema.vendor == "pydantic" and get_origin(schema.native) is Annotated:
        # Where a `Field` only describes and bounds plain data, the check has done pydantic's work.
        base, *markers = get_args(schema.native)
        neutral = Annotated[base, None, *without_pydantic(markers)]  # type: ignore[valid-type]
        with suppress(SchemaError):
            if not bridges_in(neutral):
                load = TypeReader("input").read(neutral).convert
                if load is None or load is float:
                    return load
    return schema._port.load

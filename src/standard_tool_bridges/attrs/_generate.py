"""Has cattrs generate the functions that build and dump one class.

cattrs is given stand-ins for the fields, each with its hook chosen already. Given the class, it
would write the resolved annotations into it.
"""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any, cast

import attrs
import cattrs
from cattrs.fns import identity
from cattrs.gen import make_dict_structure_fn_from_attrs, make_dict_unstructure_fn_from_attrs

from standard_tool_bridges.attrs._fields import BLANK_ATTRIBUTE, Field
from standard_tool_bridges.attrs._shapes import Convert

# Overrides are passed by keyword, where a field named `attrs` or `converter` would clash.
STAND_IN_PREFIX = "stand_in__"

_Fields = list[tuple[Field, str, Convert | None]]


@dataclass(frozen=True, eq=False)
class _DumpedBy:
    """Stands for a field's type, and carries its unstructure hook."""

    hook: Convert


_CONVERTER = cattrs.Converter()
_CONVERTER.register_unstructure_hook_factory(lambda t: isinstance(t, _DumpedBy), lambda t: t.hook)
# This hook calls its type on the data. cattrs inlines it, so a loader given as a field's type is
# called directly.
_CALL_THE_TYPE = _CONVERTER.get_structure_hook(int)


def structure_function(cls: type, fields: _Fields, *, detailed: bool) -> Convert:
    """`fields` holds each field with its wire name and its loader."""
    stand_ins = []
    overrides: dict[str, Any] = {}
    by_position = _takes_in_order(cls, [f.alias for f, _, _ in fields if f.init and f.required])
    for field, key, load in fields:
        name = STAND_IN_PREFIX + field.name if field.init else field.name
        stand_ins.append(
            BLANK_ATTRIBUTE.evolve(
                name=name,
                alias=field.alias,
                default=field.default,
                init=field.init,
                kw_only=not by_position,
                type=load,
                # For a preferred field converter, cattrs hands the data over as it is.
                converter=None if load else identity,
            )
        )
        hook = _CALL_THE_TYPE if load else None
        overrides[name] = cattrs.override(rename=key, omit=False, struct_hook=hook)
    function: object = make_dict_structure_fn_from_attrs(
        stand_ins,
        cls,
        _CONVERTER,
        {variable.__name__: Any for variable in getattr(cls, "__parameters__", ())},
        _cattrs_use_linecache=False,
        _cattrs_prefer_attrib_converters=True,
        _cattrs_detailed_validation=detailed,
        **overrides,
    )
    return cast(Convert, function)  # Its second parameter has a default.


def _takes_in_order(cls: Any, arguments: list[str]) -> bool:
    """Whether the required arguments can be passed by position, which is the quicker way."""
    code = getattr(cls.__init__, "__code__", None)
    if code is None or cls.__new__ is not object.__new__ or type(cls) is not type:
        return False
    return list(code.co_varnames[1 : code.co_argcount][: len(arguments)]) == arguments


def unstructure_function(cls: type, fields: _Fields, omit_if_default: Container[str]) -> Convert:
    """`fields` holds each field with its wire name and its dumper."""
    stand_ins = [
        BLANK_ATTRIBUTE.evolve(
            name=field.name,
            alias=key,
            default=field.default if key in omit_if_default else attrs.NOTHING,
            type=_DumpedBy(dump or identity),
        )
        for field, key, dump in fields
    ]
    return make_dict_unstructure_fn_from_attrs(
        stand_ins,
        cls,
        _CONVERTER,
        _cattrs_omit_if_default=True,
        _cattrs_use_linecache=False,
        _cattrs_use_alias=True,
    )

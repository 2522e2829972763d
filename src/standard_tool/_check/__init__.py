"""The shared check: validates data, explains its errors, and repairs a model's input."""

from standard_tool._check._check import Check as Check, without_map_keys as without_map_keys
from standard_tool._check._defaults import with_defaults as with_defaults
from standard_tool._check._engine import compile_schema as compile_schema
from standard_tool._check._parts import (
    ANYTHING as ANYTHING,
    Part as Part,
    Rounded as Rounded,
    all_of as all_of,
    member_chooser as member_chooser,
    possible_parts as possible_parts,
    possibly_inside as possibly_inside,
    specificity as specificity,
    tag_of as tag_of,
    with_digits as with_digits,
)
from standard_tool._check._repair import (
    NO_ARGUMENTS as NO_ARGUMENTS,
    QUOTED_NUMBER as QUOTED_NUMBER,
    Dropped as Dropped,
    Repaired as Repaired,
    repair_data as repair_data,
)

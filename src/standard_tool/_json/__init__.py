"""JSON text and data: parsing, copying and encoding, within limits."""

from standard_tool._json._data import (
    LARGEST as LARGEST,
    Convert as Convert,
    Path as Path,
    copy_json as copy_json,
    in_order as in_order,
    json_form as json_form,
    member_order as member_order,
)
from standard_tool._json._limits import (
    DEEPEST as DEEPEST,
    MAX_ISSUES as MAX_ISSUES,
    OUTPUT_LIMITS as OUTPUT_LIMITS,
    PROGRAM_LIMITS as PROGRAM_LIMITS,
    STACK_EXHAUSTED as STACK_EXHAUSTED,
    InvalidData as InvalidData,
    Limits as Limits,
    too_deep as too_deep,
    too_large as too_large,
)
from standard_tool._json._syntax import parse_with_repair as parse_with_repair
from standard_tool._json._text import (
    INEXACT as INEXACT,
    decode_at as decode_at,
    decoder as decoder,
    encoder as encoder,
    exact_number as exact_number,
    parse as parse,
)

"""JSON text and data: parsing, copying and encoding, within limits."""

from standard_tool._json._data import (
    DEEPEST as DEEPEST,
    INEXACT as INEXACT,
    LARGEST as LARGEST,
    MAX_ISSUES as MAX_ISSUES,
    OUTPUT_LIMITS as OUTPUT_LIMITS,
    PROGRAM_LIMITS as PROGRAM_LIMITS,
    STACK_EXHAUSTED as STACK_EXHAUSTED,
    Convert as Convert,
    InvalidData as InvalidData,
    Limits as Limits,
    Path as Path,
    copy_json as copy_json,
    decode as decode,
    decode_at as decode_at,
    decoder as decoder,
    encode as encode,
    encoder as encoder,
    exact_number as exact_number,
    in_order as in_order,
    json_form as json_form,
    member_order as member_order,
    parse as parse,
    too_deep as too_deep,
    too_large as too_large,
)
from standard_tool._json._syntax import parse_with_repair as parse_with_repair

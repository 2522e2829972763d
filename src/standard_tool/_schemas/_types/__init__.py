"""The reader of Python types. It passes each library's own classes to that library's bridge."""

from standard_tool._annotations import (
    Scope as Scope,
    field_scopes as field_scopes,
    wire_annotation as wire_annotation,
)
from standard_tool._schemas._fields import (
    Field as Field,
    description_in as description_in,
    descriptions as descriptions,
    fields_of as fields_of,
)
from standard_tool._schemas._types._forms import (
    Form as Form,
    convert_entries as convert_entries,
)
from standard_tool._schemas._types._markers import tighten_length as tighten_length
from standard_tool._schemas._types._reader import TypeReader as TypeReader
from standard_tool._schemas._types._records import Property as Property

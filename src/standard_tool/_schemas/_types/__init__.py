"""The one reader of Python types. It composes; each library's own classes go to its bridge."""

from standard_tool._schemas._types._fields import (
    Field as Field,
    descriptions as descriptions,
    fields_of as fields_of,
    hidden_fields as hidden_fields,
)
from standard_tool._schemas._types._forms import (
    Form as Form,
    convert_entries as convert_entries,
    raising as raising,
)
from standard_tool._schemas._types._markers import (
    description_in as description_in,
    tighten_length as tighten_length,
    without_pydantic as without_pydantic,
)
from standard_tool._schemas._types._properties import Property as Property
from standard_tool._schemas._types._reader import TypeReader as TypeReader
from standard_tool._schemas._types._scopes import (
    Scope as Scope,
    field_scopes as field_scopes,
    wire_annotation as wire_annotation,
)

from standard_tool._annotations import (
    Scope as Scope,
    field_scopes as field_scopes,
    wire_annotation as wire_annotation,
)

"""A schema as the fields that a person fills in, for forms, flags and docs."""

from standard_tool._fields._fields import Field as Field, as_json as as_json
from standard_tool._fields._file_names import file_name as file_name

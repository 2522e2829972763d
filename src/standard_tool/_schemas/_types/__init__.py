"""The reader of Python types. It passes each library's own classes to that library's bridge."""

from standard_tool._schemas._types._forms import (
    Form as Form,
    convert_entries as convert_entries,
)
from standard_tool._schemas._types._markers import (
    describe_rule as describe_rule,
    tighten_bound as tighten_bound,
    tighten_length as tighten_length,
)
from standard_tool._schemas._types._reader import TypeReader as TypeReader
from standard_tool._schemas._types._records import Property as Property

"""Standard Schemas from the libraries' own. Private: users import from `standard_tool`."""

from standard_tool.schemas._annotations import Mention as Mention
from standard_tool.schemas._bridge import Bridge as Bridge, Mode as Mode
from standard_tool.schemas._discovery import (
    Loads as Loads,
    as_schema as as_schema,
    claimant as claimant,
    constrainer as constrainer,
)
from standard_tool.schemas._foreign import (
    Foreign as Foreign,
    Gate as Gate,
    Later as Later,
    advertised as advertised,
    gate as gate,
)
from standard_tool.schemas._output import encode as encode, to_data as to_data

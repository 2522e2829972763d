"""Standard Schemas from the libraries' own. Private: users import from `standard_tool`."""

from standard_tool._schemas._as_schema import (
    Loads as Loads,
    as_result_schema as as_result_schema,
    as_schema as as_schema,
)
from standard_tool._schemas._bridge import (
    UNBUILT as UNBUILT,
    Bridge as Bridge,
    BridgePort as BridgePort,
    Mode as Mode,
    Result as Result,
    SchemaPort as SchemaPort,
    as_result as as_result,
)
from standard_tool._schemas._discovery import (
    claimant as claimant,
    constrainer as constrainer,
    field_names as field_names,
    may_hide_fields as may_hide_fields,
)
from standard_tool._schemas._fields import (
    Field as Field,
    FieldOptions as FieldOptions,
    description_in as description_in,
    descriptions as descriptions,
    field_options as field_options,
    fields_of as fields_of,
    is_marked_secret as is_marked_secret,
    is_secret as is_secret,
)
from standard_tool._schemas._output import write_untyped as write_untyped
from standard_tool._schemas._ports import (
    Chained as Chained,
    DataPort as DataPort,
    advertised as advertised,
    loader_of as loader_of,
    port_of as port_of,
)
from standard_tool._schemas._substitutes import (
    as_list as as_list,
    as_mapping as as_mapping,
    dump_as_instance as dump_as_instance,
    dump_or_refuse as dump_or_refuse,
)
from standard_tool._schemas._type_bridge import TypeBridge as TypeBridge
from standard_tool._schemas._types import (
    Form as Form,
    Property as Property,
    TypeReader as TypeReader,
    convert_entries as convert_entries,
    describe_rule as describe_rule,
    tighten_bound as tighten_bound,
    tighten_length as tighten_length,
)
from standard_tool._schemas._untyped import dump_untyped as dump_untyped, to_data as to_data

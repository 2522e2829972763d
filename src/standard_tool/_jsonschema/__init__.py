"""JSON Schema documents: walking, references, the canonical form and the dialects."""

from standard_tool._jsonschema._canonical import canonical as canonical, plain as plain
from standard_tool._jsonschema._dialects import convert as convert
from standard_tool._jsonschema._drafts import upgrade as upgrade
from standard_tool._jsonschema._patterns import for_engine as for_engine
from standard_tool._jsonschema._refs import (
    IDENTIFIERS as IDENTIFIERS,
    embed as embed,
    follow as follow,
    keys_of as keys_of,
    localize as localize,
    merge as merge,
    pointer as pointer,
    resolve as resolve,
)
from standard_tool._jsonschema._unknown import with_unknown as with_unknown
from standard_tool._jsonschema._walk import (
    ANNOTATIONS as ANNOTATIONS,
    Schema as Schema,
    json_type as json_type,
    keywords_in as keywords_in,
    map_subschemas as map_subschemas,
    subschemas as subschemas,
    transform as transform,
    walk as walk,
)

"""JSON Schema documents: walking, references, the view, the canonical form and the dialects."""

from standard_tool._jsonschema._canonical import (
    canonical as canonical,
    with_unknown as with_unknown,
)
from standard_tool._jsonschema._dialects import (
    as_one_object as as_one_object,
    convert as convert,
    keep_loose as keep_loose,
    used_definitions as used_definitions,
    with_items as with_items,
    with_true_formats as with_true_formats,
)
from standard_tool._jsonschema._external import (
    adopt as adopt,
    upgrade as upgrade,
    upgrade_bounds as upgrade_bounds,
)
from standard_tool._jsonschema._merge import both as both, either as either, merge as merge
from standard_tool._jsonschema._refs import (
    IDENTIFIERS as IDENTIFIERS,
    embed as embed,
    follow as follow,
    fresh_name as fresh_name,
    keys_of as keys_of,
    localize as localize,
    pointer as pointer,
    references_in as references_in,
    resolve as resolve,
    wrap as wrap,
)
from standard_tool._jsonschema._repeats import share_repeats as share_repeats
from standard_tool._jsonschema._view import Place as Place, reachable as reachable
from standard_tool._jsonschema._walk import (
    ANNOTATIONS as ANNOTATIONS,
    TYPE_KEYWORDS as TYPE_KEYWORDS,
    Schema as Schema,
    as_dict as as_dict,
    demand as demand,
    identity as identity,
    json_type as json_type,
    keywords_in as keywords_in,
    map_subschemas as map_subschemas,
    nodes_in as nodes_in,
    subschemas as subschemas,
    transform as transform,
    type_list as type_list,
)

from standard_tool._annotations import (
    Mention as Mention,
    extra_items as extra_items,
    is_alias as is_alias,
    is_constraint as is_constraint,
    is_grouped as is_grouped,
    is_record as is_record,
    is_typed_dict as is_typed_dict,
    mentions as mentions,
    own_annotations as own_annotations,
    type_name as type_name,
)

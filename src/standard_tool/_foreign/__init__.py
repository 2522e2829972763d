"""What the core must know of other packages: their class names, and Django's connections.

Nothing here imports a framework: an object of one can only turn up once its user has done that.
"""

from standard_tool._foreign._injected import injected_by as injected_by
from standard_tool._foreign._media import (
    MediaFields as MediaFields,
    block_fields as block_fields,
    is_media_class as is_media_class,
    media_fields as media_fields,
)
from standard_tool._foreign._names import look_up as look_up

"""What the core must know of other packages: their class names, and Django's connections.

Nothing here imports a framework: an object of one can only turn up once its user has done that.
"""

from standard_tool._foreign._classes import (
    MediaFields as MediaFields,
    block_fields as block_fields,
    injected_by as injected_by,
    is_media_class as is_media_class,
    look_up as look_up,
    media_fields as media_fields,
)

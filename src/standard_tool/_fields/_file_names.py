"""What to call a media when a person saves it."""

import mimetypes
import re
from pathlib import PurePosixPath

from standard_tool._schemas import Media

_MAX_STEM = 50
_is_device = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)").match


def file_name(media: Media) -> str:
    """A plain file name on any system. A media's own name is untrusted, and may be a path."""
    name = re.split(r"[/\\]", media.name or "")[-1]
    name = re.sub(r"[^\w .()+,=@-]", "_", name).strip(" .-") or "media"
    path = PurePosixPath(f"_{name}" if _is_device(name) else name)
    suffix = path.suffix[:12] or mimetypes.guess_extension(media.media_type.partition(";")[0])
    return path.stem[:_MAX_STEM] + (suffix or "")

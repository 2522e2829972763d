"""Encoding and naming `Media` for a provider, a framework or a download."""

import mimetypes
import re
from base64 import b64encode
from pathlib import PurePosixPath

from standard_tool._media import Media

COMMON_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
"""The image types that most providers take. Any other, such as SVG, goes as a file."""

_MAX_STEM = 50
_is_device = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)").match


def to_base64(media: Media) -> str:
    return b64encode(media.data).decode()


def data_url(media: Media) -> str:
    return f"data:{media.media_type};base64,{to_base64(media)}"


def file_name(media: Media, default: str = "file") -> str:
    """A name for a model. OpenAI requires one, and tells the file's type by its extension."""
    name = media.name or default
    return name if "." in name else name + _extension(media)


def safe_file_name(media: Media) -> str:
    """A name to save under on any system. `media.name` is untrusted, and may be a path."""
    name = re.split(r"[/\\]", media.name or "")[-1]
    name = re.sub(r"[^\w .()+,=@-]", "_", name).strip(" .-") or "media"
    path = PurePosixPath(f"_{name}" if _is_device(name) else name)
    return path.stem[:_MAX_STEM] + (path.suffix[:12] or _extension(media))


def _extension(media: Media) -> str:
    return mimetypes.guess_extension(media.media_type.partition(";")[0]) or ""

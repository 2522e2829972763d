"""Images and files in a result. Its JSON has a placeholder for each, and the bytes go beside."""

import os
import re
from binascii import b2a_base64
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NoReturn, final

from standard_tool._foreign import is_media_class, media_fields
from standard_tool._running import current_run

MEDIA_SCHEMA: dict[str, Any] = {
    "type": "object",
    "description": "A file, whose content is sent beside this result.",
    "properties": {
        "media_type": {"type": "string"},
        "name": {"type": ["string", "null"]},
        "size": {"type": "integer"},
    },
    "required": ["media_type", "name", "size"],
}

COMMON_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")

_KEYS = tuple(MEDIA_SCHEMA["properties"])
# While media are collected, a placeholder's name is this and its place in the list.
_TICKET = f"media-{os.urandom(16).hex()}-"

# A media type is written into data URLs and headers, so it holds no comma or control character.
_MEDIA_TYPE = r"(?a)[\w!#$&^.+-]+/[\w!#$&^.+-]+( *;[ -+\--~]*)?"
# Python knows these only from 3.13, or from the system's own table.
_NEWER_TYPES = {".webp": "image/webp", ".md": "text/markdown"}
_WINDOWS_DEVICE = r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)"


@final
class Media:
    """An image, a sound or a file, for a handler to return alone or inside its result.

    Every provider and integration sends it in its own native form. In a result's `data` and
    `text` it appears as `{"media_type": ..., "name": ..., "size": ...}`.

    Args:
        data: The content itself, not base64.
        media_type: Such as `"image/png"` or `"application/pdf"`.
        name: A file name, for the model and for a person who saves it.
    """

    # Not a dataclass, or `asdict` and the libraries would dump its bytes as a field.
    __slots__ = ("data", "media_type", "name")
    data: bytes
    media_type: str
    name: str | None

    def __init__(self, data: bytes, media_type: str, name: str | None = None) -> None:
        if not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(
                f"a Media's data is bytes, not {type(data).__name__}; "
                "encode text, or read a file with Media.from_path"
            )
        if not isinstance(media_type, str) or not re.fullmatch(_MEDIA_TYPE, media_type):
            raise ValueError(f"a media type looks like 'image/png', not {media_type!r}")
        if not isinstance(name, str | None):
            raise TypeError(f"a Media's name is a string or None, not {type(name).__name__}")
        object.__setattr__(self, "data", bytes(data))
        object.__setattr__(self, "media_type", media_type)
        object.__setattr__(self, "name", name)

    @classmethod
    def from_path(cls, path: "str | os.PathLike[str]") -> "Media":
        """Read a file. The name is the file's own, and the media type follows from its suffix.

        Raises:
            OSError: The file cannot be read.
        """
        from mimetypes import guess_type

        name = os.path.basename(path)
        suffix = os.path.splitext(name)[1].lower()
        media_type = _NEWER_TYPES.get(suffix) or guess_type(f"file{suffix}")[0]
        with open(path, "rb") as file:
            return cls(file.read(), media_type or "application/octet-stream", name)

    @property
    def kind(self) -> Literal["image", "audio", "video", "file"]:
        """What to send it as. Models take PNG, JPEG, GIF and WebP as images, so SVG is a file."""
        if self.media_type.startswith("audio/"):
            return "audio"
        if self.media_type.startswith("video/"):
            return "video"
        return "image" if self.media_type in COMMON_IMAGES else "file"

    @property
    def base64(self) -> str:
        """The content, in base64."""
        return b2a_base64(self.data, newline=False).decode()

    @property
    def data_url(self) -> str:
        """The type and the content, as a `data:` URL."""
        return f"data:{self.media_type};base64,{self.base64}"

    @property
    def file_name(self) -> str:
        """A name with a suffix, safe to save under on any system. `name` may be None or a path."""
        from mimetypes import guess_extension

        name = re.split(r"[/\\]", self.name or "")[-1]
        name = re.sub(r"[^\w .()+,=@-]", "_", name).strip(" .-") or "media"
        stem, suffix = os.path.splitext(f"_{name}" if re.match(_WINDOWS_DEVICE, name) else name)
        return stem[:50] + (suffix[:12] or guess_extension(self.media_type.partition(";")[0]) or "")

    def __setattr__(self, name: str, value: NoReturn) -> NoReturn:
        raise AttributeError(f"a Media is immutable, so {name!r} cannot be set")

    def __reduce__(self) -> tuple[Any, ...]:
        return Media, (self.data, self.media_type, self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Media) and self.__reduce__() == other.__reduce__()

    def __hash__(self) -> int:
        return hash(self.__reduce__())

    def __repr__(self) -> str:
        return f"Media(<{len(self.data)} bytes>, {self.media_type!r}, {self.name!r})"


def is_media_type(cls: type) -> bool:
    """Whether `cls` is `Media`, or a framework's own class for an image or a file."""
    return cls is Media or is_media_class(cls)


def media_placeholder(value: Any) -> dict[str, Any] | None:
    """Return the placeholder for `value` in JSON, and collect it. None if it holds no media."""
    cls: type = type(value)
    if cls is not Media:
        if not is_media_class(cls) or not (fields := media_fields(value)):
            return None
        value = Media(*fields)
    name = value.name
    if (run := current_run.get()) is not None and (collected := run.media) is not None:
        name = f"{_TICKET}{len(collected)}"
        collected.append(value)
    return {"media_type": value.media_type, "name": name, "size": len(value.data)}


def claim_media(
    data: Any, collected: Sequence[Media], earlier: Sequence[Media]
) -> tuple[Media, ...]:
    """Return the media whose placeholders are in `data`, in order, and fill in their names.

    A dump may meet media that it then withholds, so only the data can say which are sent.
    `earlier` are those of a result that this one replaces. Of two that look alike, neither is kept
    unless both are, since the data cannot tell which was meant.
    """
    placeholders = list(_placeholders(data))
    counts = Counter(tuple(map(placeholder.get, _KEYS)) for placeholder in placeholders)
    alike: dict[tuple[Any, ...], list[Media]] = {}
    for media in earlier:
        alike.setdefault((media.media_type, media.name, len(media.data)), []).append(media)
    kept = {label: iter(each) for label, each in alike.items() if counts[label] == len(each)}
    found = []
    for placeholder in placeholders:
        if (name := str(placeholder["name"])).startswith(_TICKET):
            found.append(collected[int(name.removeprefix(_TICKET))])
            placeholder["name"] = found[-1].name
        elif (label := tuple(map(placeholder.get, _KEYS))) in kept:
            found.append(next(kept[label]))
    return tuple(found)


def _placeholders(data: Any) -> Iterator[dict[str, Any]]:
    pending = [data]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, dict):
            is_flat = not any(isinstance(item, list | dict) for item in value.values())
            if is_flat and value.keys() == set(_KEYS):
                yield value
            else:
                pending += reversed(value.values())

"""What a model reads of an imported tool's result that has several parts."""

from collections.abc import Callable
from typing import Any

from standard_tool import Media
from standard_tool._foreign import MediaFields
from standard_tool._schemas import encode, media_stand_in
from standard_tool._tools import Presented


def present(
    value: Any, parts: list[Any], native: Any = None, *, withholds: bool = False
) -> Presented:
    """Keep `value` for the program, and give the model `parts`, a line each.

    A part is text, JSON data or `Media`, which is sent beside the text and only named at its end.
    """
    if parts == [value]:
        return Presented(value, native=native)
    media = tuple(part for part in parts if isinstance(part, Media))
    words = "\n".join(_line(part) for part in parts if not isinstance(part, Media))
    # A server built on this package has put the stand-ins in its own text already.
    unnamed = [each for each in media if f'"size":{len(each.data)}}}' not in words]
    lines = [words, *(_line(media_stand_in(each)) for each in unnamed)]
    return Presented(value, "\n".join(filter(None, lines)), media, native, withholds)


def media_or(data: Any, read: Callable[[Any], MediaFields | None], block: Any) -> Any:
    """The `Media` that `read` finds in `block`, or else `data`, as for a link."""
    try:
        fields = read(block)
        return data if fields is None else Media(*fields)
    except ValueError:
        # The tool has run, so its other parts must still arrive.
        return "[A file was left out here, because its data or its media type is malformed.]"


def _line(part: Any) -> str:
    return part if isinstance(part, str) else encode(part).decode()

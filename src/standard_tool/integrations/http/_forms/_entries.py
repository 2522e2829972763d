"""What a browser posts: named pieces of text.

A control is named by its path, as in `lines.0.qty`. What the page notes about a control follows
two dots, as in `lines..row`. No key can produce that, since its own dots are escaped.
"""

from bisect import bisect_left
from collections.abc import AsyncIterable, AsyncIterator, Container, Iterable
from urllib.parse import unquote_plus

from standard_tool._secrets import MASK

MAX_ENTRIES = 10_000
# A browser would rewrite the line ends in a name.
_ESCAPES = str.maketrans({"\\": r"\\", ".": r"\.", "\r": r"\r", "\n": r"\n"})
# Room for the names, and for the page's own entries, however small a tool's limit is.
_OVERHEAD = 2**16
# Percent-encoding writes one byte as three.
_ENCODED = 3
# A browser that is answered while it still sends shows an error of its own instead of the page.
_MAX_SKIPPED = 2**28


def inner_name(name: str, key: str) -> str:
    """The name of the control for `key`, within the control called `name`."""
    escaped = key.translate(_ESCAPES) or r"\e"
    return f"{name}.{escaped}" if name else escaped


class Entries:
    """The entries of one post. It remembers which of them were asked for."""

    def __init__(self, pairs: Iterable[tuple[str, str]] = (), *, is_cut: bool = False) -> None:
        self._texts: dict[str, list[str]] = {}
        for name, text in pairs:
            self._texts.setdefault(name, []).append(text)
        self._names = sorted(self._texts)
        self._read: set[str] = set()
        self.is_cut = is_cut
        """Whether something was left out, because the post was too large."""

    def texts(self, name: str) -> list[str]:
        self._read.add(name)
        return self._texts.get(name, [])

    def text(self, name: str) -> str:
        return "".join(self.texts(name)[-1:])

    def any_within(self, name: str) -> bool:
        """Whether a part of this control, or a note about it, was posted."""
        at = bisect_left(self._names, f"{name}.")
        return at < len(self._names) and self._names[at].startswith(f"{name}.")

    def unread(self) -> list[str]:
        """The names of the entries that no control has, the page's own notes aside."""
        return [name for name in self._texts if name not in self._read and ".." not in name]

    def masked(self, secrets: Container[str]) -> "Entries":
        """A copy in which nothing is left of the entries with these names."""
        return Entries(
            (name, MASK if text and name in secrets else text)
            for name, texts in self._texts.items()
            for text in texts
        )

    @property
    def size(self) -> int:
        return sum(len(name) + len(text) for name, texts in self._texts.items() for text in texts)


async def read_entries(body: AsyncIterable[bytes], limit: int) -> Entries:
    """Read a posted form in bounded memory, keeping every entry that fits.

    An entry that is too long is replaced by the note `..dropped`. `limit` is that of the tool's
    arguments as JSON, which the call itself enforces.
    """
    longest = max(limit, _OVERHEAD)
    room = _ENCODED * longest + _OVERHEAD
    pairs: list[tuple[str, str]] = []
    is_cut = False
    async for entry in _split(body, room):
        if len(pairs) == MAX_ENTRIES:
            is_cut = True
            continue
        name, _, text = entry.decode(errors="replace").partition("=")
        name, text = unquote_plus(name), unquote_plus(text).replace("\r\n", "\n")
        if len(entry) > room or len(text) > longest:
            is_cut = True
            pairs.append((f"{name[:1000]}..dropped", "true"))
        elif entry:
            room -= len(entry)
            pairs.append((name, text))
    return Entries(pairs, is_cut=is_cut)


async def _split(body: AsyncIterable[bytes], longest: int) -> AsyncIterator[bytearray]:
    """The parts between ampersands. One that is over `longest` is cut, but stays over it."""
    entry = bytearray()
    unread = longest + _MAX_SKIPPED
    async for chunk in body:
        for i, piece in enumerate(chunk.split(b"&")):
            if i:
                yield entry
                entry = bytearray()
            if len(entry) <= longest:
                entry += piece
        if (unread := unread - len(chunk)) < 0:
            # What is cut off here must not pass for a whole post.
            entry += bytes(longest + 1)
            break
    yield entry

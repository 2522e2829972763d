"""Takes the descriptions of parameters and attributes out of a docstring, and keeps all the rest.

The docstring libraries parse a whole text into one style's sections, and drop what does not fit.
Here a line is removed only if it belongs to an entry for a name that was asked for. So in any
layout, known or not, the model reads every word: in the description, or in the schema.
"""

import inspect
import re
from collections.abc import Container
from dataclasses import dataclass

_TITLES = (
    "arg|argument|param|parameter|kwarg|input|option|attribute|field"
    "|(?:keyword|other|optional|required|named) (?:arg|argument|param|parameter)"
)
_NAME = r"[`*_\\]*?\w+[`*]*"
_BULLETS = ("- ", "* ", "+ ", "• ")
_NAMES = rf"(?P<names>{_NAME}(?:, *{_NAME})*)"
# These are compiled on first use, which most one-line docstrings never get to.
_HEADING = rf"(?i)(?:#+ *)?[*_]*(?:{_TITLES})s?[*_]*(?::[*_]* *(?P<rest>.*))?"
_ENTRY = (
    rf"(?:[-*+•] +|[0-9]+\. +)?{_NAMES}(?: *[(\[](?P<note>.*?)[)\]])?[`*]*"
    r"(?: *[:\uff1a](?:\*\*(?= ))?| +(?:--?|\u2013|\u2014) |$)(?P<text>.*)"
)
_TAG = r"[:@](?:param|parameter|arg|argument|key|keyword|kwarg|ivar|var|cvar) +"
_TAGGED_ENTRIES = (
    rf"{_TAG}(?:[^:]*? )?(?P<names>[*\\]*\w+) *:(?P<text>.*)",
    rf"(?=@){_TAG}(?:{{.*?}} +)?(?P<names>\w+)(?: -)?(?P<text>.*)",
)
_TYPE_TAG = r"[:@](?:type|vartype) +(?P<names>[*\\]*\w+) *:(?P<text>.*)"
_TYPE_WORD = (
    r"[A-Z]\w*[a-z]\w*|\w+(?:\.\w+)+|\.\.\.|UUID|JSON|of|or|optional|required|any|callable|object"
    r"|str(?:ing)?|int(?:eger)?s?|floats?|number|complex|bool(?:ean)?|bytes|list|tuple|dict|set"
    r"|frozenset|iterable|sequence|(?:nd)?array(?:[-_]like)?|date|time|datetime|timedelta"
)


@dataclass(frozen=True)
class _Entry:
    names: list[str]
    text: str
    lines: range


class Docstring:
    """A docstring in the Google, NumPy, reST, Epydoc or Markdown style, or in a mix of them."""

    def __init__(self, docstring: str | None) -> None:
        self._lines = inspect.cleandoc(docstring or "").splitlines()
        self._entries: list[_Entry] = []
        self._headings: list[tuple[range, int]] = []
        """Each heading's lines, and the line at which its entries start."""
        if len(self._lines) > 1 or any(mark in "".join(self._lines) for mark in ":@"):
            at = 0
            while at < len(self._lines):
                at = (
                    self._read_code(at) or self._read_tagged(at) or self._read_section(at) or at + 1
                )

    def description_of(self, name: str) -> str | None:
        """What the entries for a parameter or an attribute say."""
        return "\n".join(e.text for e in self._entries if name in e.names and e.text) or None

    def without(self, names: Container[str]) -> str:
        """The text without the entries for `names`, and without headings that become empty."""
        taken = [entry for entry in self._entries if all(name in names for name in entry.names)]
        gone = {line for entry in taken for line in entry.lines}
        for heading, first in self._headings:
            section = self._section(first)
            if section and all(entry in taken for entry in section):
                gone.update(heading)
        text = "\n".join(line for at, line in enumerate(self._lines) if at not in gone)
        return (re.sub(r"\n\s*\n", "\n\n", text) if gone else text).strip()

    def _section(self, first: int) -> list[_Entry]:
        """The entries that follow one another from this line on."""
        section = []
        for entry in self._entries:
            if entry.lines.start == first:
                section.append(entry)
                first = self._skip_blank(entry.lines.stop)
        return section

    def _read_code(self, at: int) -> int | None:
        """Skip a fenced example, whose lines may look like entries."""
        if not self._lines[at].lstrip().startswith("```"):
            return None
        later = range(at + 1, len(self._lines))
        return next((n + 1 for n in later if self._lines[n].lstrip().startswith("```")), None)

    def _read_tagged(self, at: int) -> int | None:
        line = self._lines[at].strip()
        if not line.startswith((":", "@")):
            return None
        for pattern in (*_TAGGED_ENTRIES, _TYPE_TAG):
            if match := re.fullmatch(pattern, line):
                return self._add(at, self._block_end(at), match, may_be_type=pattern is _TYPE_TAG)
        return None

    def _read_section(self, at: int) -> int | None:
        if not (heading := re.fullmatch(_HEADING, self._lines[at].strip())):
            return None
        below = self._lines[at + 1].strip() if at + 1 < len(self._lines) else ""
        is_underlined = bool(re.fullmatch("-{3,}|={3,}", below))
        start = at if heading["rest"] else self._skip_blank(at + 1 + is_underlined)
        self._headings.append((range(at, start), start))
        margin = self._indent(start) if start < len(self._lines) else 0
        line = start
        if heading["rest"]:  # `Args: city: Where to look.`
            if not (match := re.fullmatch(_ENTRY, heading["rest"])) or not match["text"]:
                return None
            return self._add(at, self._block_end(at), match)
        is_level = margin <= self._indent(at)
        while line < len(self._lines) and self._indent(line) == margin:
            match = re.fullmatch(_ENTRY, self._lines[line].strip())
            if is_level and (not match or self._starts_section(line)):
                break
            end = self._block_end(line)
            if not match:  # It stays in the text, and more entries may follow it.
                line = self._skip_blank(end)
                continue
            while not is_level and self._continues(line, end):
                end = self._block_end(end)
            # In NumPy's style the colon is followed by a type, and the description comes below.
            line = self._skip_blank(self._add(line, end, match, may_be_type=is_underlined))
        return max(line, at + 1)

    def _continues(self, entry: int, at: int) -> bool:
        """Whether a line belongs to the entry above it, though it is not indented under it."""
        line = "".join(self._lines[at : at + 1]).strip()
        if not line or self._indent(at) != self._indent(entry) or line.startswith((":", "@")):
            return False
        first = self._lines[entry].strip()
        is_sublist = line.startswith(_BULLETS) and not first.startswith(_BULLETS)
        return is_sublist or not (re.fullmatch(_ENTRY, line) or re.match(r"\S+( \S+)? ?:", line))

    def _starts_section(self, at: int) -> bool:
        line, below = self._lines[at].strip(), "".join(self._lines[at + 1 : at + 2]).strip()
        return bool(
            re.fullmatch("-{3,}|={3,}", below) or re.fullmatch(r"[*_]*[A-Z]\w*:[*_]*( .*)?", line)
        )

    def _add(self, at: int, end: int, match: re.Match[str], *, may_be_type: bool = False) -> int:
        """Record the entry on these lines, without its type, which the schema already states."""
        beside = match["text"].strip()
        if may_be_type and _is_only_type(beside):
            beside = ""
        below = inspect.cleandoc("\n" + "\n".join(self._lines[at + 1 : end]))
        text = f"{beside}\n{below}".strip()
        if not _is_only_type(note := match.groupdict().get("note") or ""):
            text = f"({note}) {text}".strip()
        names = [name.strip(" `*\\") for name in match["names"].split(",")]
        self._entries.append(_Entry(names, text, range(at, end)))
        return end

    def _block_end(self, at: int) -> int:
        """The line after the last one that is indented under this one."""
        end, margin = at + 1, self._indent(at)
        while (line := self._skip_blank(end)) < len(self._lines) and self._indent(line) > margin:
            end = line + 1
        return end

    def _skip_blank(self, at: int) -> int:
        while at < len(self._lines) and not self._lines[at].strip():
            at += 1
        return at

    def _indent(self, at: int) -> int:
        return len(self._lines[at]) - len(self._lines[at].lstrip())


def _is_only_type(text: str) -> bool:
    """Whether `text` names a type and perhaps a default, unlike "seconds" or "str, ISO 8601"."""
    plain = re.sub(r"\[.*\]|:\w+:|\bdefaults?(?: to| is)?[ :=]*\S+$", " ", text)
    return all(re.fullmatch(_TYPE_WORD, word) for word in re.findall(r"[^\s(),|`~*]+", plain))

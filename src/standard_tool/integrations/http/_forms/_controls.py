"""A form's controls: what each one shows, and the value that it sends."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, ClassVar

from standard_tool._fields import as_json
from standard_tool._json import InvalidData, Limits, Path, keep_digits, parse
from standard_tool._jsonschema import formats
from standard_tool.integrations.http._forms._field import FormField

ABSENT: Any = object()
"""The value of a control that sends nothing, so that the tool's own default applies."""

_PICKERS = {"date": "date", "time": "time", "date-time": "datetime-local"}
_KEYBOARDS = {"email": "email", "uri": "url"}
_ONE_LINE = {*_PICKERS, *_KEYBOARDS, "duration", "decimal", "uuid", "hostname", "ipv4", "ipv6"}
_EXAMPLES = {"time": "09:30+01:00", "date-time": "2030-01-31 09:30+01:00", "duration": "1h 30m"}
_LONG_TEXT = 200
# A picker has no place for a UTC offset or for microseconds, and drops a value with either.
_is_beyond_picker = re.compile(rf"{formats.WITH_OFFSET}|\.[0-9]{{4}}").search
_is_loose_decimal = re.compile(r"\+?[0-9]*\.?[0-9]+|-\.[0-9]+|[+-]?[0-9]+\.").fullmatch

_match_readable = re.compile(
    r"(?=.)(?:(\d+) ?d(?:ays?)? ?)?(?:(\d+) ?h(?:ours?)? ?)?"
    r"(?:(\d+) ?m(?:in(?:ute)?s?)? ?)?(?:(\d+(?:\.\d+)?) ?s(?:ec(?:ond)?s?)?)?"
).fullmatch
_match_iso = re.compile(r"P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?").fullmatch


@dataclass(frozen=True)
class Slot:
    """The place on the page for which a control is built."""

    field: FormField
    name: str
    trail: tuple[str, ...] = ()
    """Its label, after those of the controls around it."""
    depth: int = 0
    is_posted: bool = False
    """Whether it was on the page that was posted, and so shows its entry."""
    start: Any = ABSENT
    """What it shows otherwise: its share of the default of a control around it."""
    in_optional: bool = False
    """Whether it is inside a group that may be left blank."""
    must_show_use: bool = False
    """Whether what is around it is left out unless a control like this one is used."""
    is_secret: bool = False
    is_implied: bool = False
    """Whether it is a row or a kind, and so is there only because the person asked for it."""

    @property
    def may_be_left_out(self) -> bool:
        """Whether a blank here means that there is no value at all."""
        field = self.field
        return (not field.required or field.nullable) and not field.schema.get("default")

    def inner(self, field: FormField, name: str, label: str, start: Any = ABSENT) -> "Slot":
        """The slot for a part of this one's control."""
        below = replace(self, trail=(*self.trail, label), depth=self.depth + 1, is_implied=False)
        return replace(below, field=field, name=name, start=start)


class Control:
    """One field on the page: what it shows, and the value that this stands for."""

    macro: ClassVar[str]
    """The macro in `controls.html` that draws it."""
    when_blank: ClassVar[str] = "Fill this in."

    def __init__(self, slot: Slot) -> None:
        self.slot = slot
        self.field = slot.field
        self.name = slot.name
        self.label = slot.trail[-1] if slot.trail else "Input"
        self.is_required = self.field.required and not self.field.nullable
        self.problems: list[str] = []
        """What the person is told beside it."""
        self.is_ticked_empty = False
        """Whether the box is ticked that sends null or no text, which a blank alone would not."""
        self.as_default: Any = ABSENT
        """What `filled` is while its parts show the field's default."""

    @cached_property
    def filled(self) -> Any:
        """The value of what it shows."""
        raise NotImplementedError

    @cached_property
    def is_blank(self) -> bool:
        """Whether it shows nothing that a person entered."""
        return all(part.is_untouched for part in self.parts)

    @property
    def parts(self) -> list["Control"]:
        """The controls that its value is made from."""
        return []

    def part_at(self, key: str | int) -> "Control | None":
        """The control for one key or index of its value."""
        return None

    def own_errors(self) -> Iterator[str]:
        """The errors that can be found without calling the tool."""
        if self.value is ABSENT and self.is_required:
            yield self.when_blank

    @property
    def shows_default(self) -> bool:
        return self.is_blank if self.as_default is ABSENT else self.filled == self.as_default

    @property
    def is_emptied(self) -> bool:
        """Whether the tick for empty applies. An entry beside it wins, so that none is lost."""
        return self.is_ticked_empty and (self.is_blank or self.shows_default)

    @cached_property
    def is_untouched(self) -> bool:
        return self.shows_default and not self.is_emptied

    @cached_property
    def value(self) -> Any:
        """What is sent for it."""
        if self.is_emptied:
            return None if self.field.nullable else ""
        if not self.is_untouched or self.is_required:
            return self.filled
        return None if self.field.required else ABSENT

    @property
    def can_be_emptied(self) -> bool:
        """Whether null or no text is a choice that a blank alone would not make."""
        has_default = self.field.schema.get("default") is not None
        return self.is_ticked_empty or (self.field.nullable and has_default)

    def in_use(self) -> Iterator["Control"]:
        """This control and those within it, except those inside an omitted value."""
        yield self
        if self.value not in (ABSENT, None):
            for part in self.parts:
                yield from part.in_use()

    def locate(self, path: Path) -> tuple["Control", Path]:
        """The innermost control on a path into its value, and the rest of that path."""
        part = self.part_at(path[0]) if path else None
        return part.locate(path[1:]) if part else (self, path)


class Input(Control):
    """A control whose entry is one piece of text."""

    def __init__(self, slot: Slot, entry: str) -> None:
        super().__init__(slot)
        self.text = entry if slot.is_posted else self._first_text()

    def _first_text(self) -> str:
        start = self.slot.start
        return "" if start in (ABSENT, None) or self.slot.is_secret else self._text_of(start)

    def _text_of(self, value: Any) -> str:
        return value if isinstance(value, str) else as_json(value)

    @cached_property
    def is_blank(self) -> bool:
        return not self.text

    @cached_property
    def filled(self) -> Any:
        return ABSENT if self.is_blank else self._read()

    def _read(self) -> Any:
        raise NotImplementedError


class TextBox(Input):
    """Text, a number, a date or any other scalar."""

    macro = "text_box"

    @cached_property
    def _format(self) -> str:
        return "" if self.field.branches else str(self.field.schema.get("format", ""))

    def _text_of(self, value: Any) -> str:
        text = super()._text_of(value)
        return readable_duration(text) if self._format == "duration" else text

    @cached_property
    def is_free_text(self) -> bool:
        """Whether spaces and line breaks are part of the value."""
        return self.field.takes_text and self._format not in _ONE_LINE

    @property
    def input_type(self) -> str:
        """The type of its `<input>`, or `textarea`, which alone keeps pasted lines.

        Numbers get plain text, since a browser posts nothing for a number that it cannot read.
        """
        if self.slot.is_secret:
            return "password"
        pattern = self.field.schema.get("pattern", formats.WITHOUT_OFFSET)
        fits_picker = pattern == formats.WITHOUT_OFFSET and not _is_beyond_picker(self.text)
        if self._format in _PICKERS and fits_picker:
            return _PICKERS[self._format]
        return "textarea" if self.is_free_text else "text"

    @property
    def is_long(self) -> bool:
        schema = self.field.schema
        is_long = schema.get("maxLength", 0) > _LONG_TEXT or "contentMediaType" in schema
        return is_long or "\n" in str(schema.get("default"))

    @property
    def keyboard(self) -> str:
        """What a phone should offer. Its number pads have no minus sign."""
        schema = self.field.schema
        if max(schema.get("minimum", -1), schema.get("exclusiveMinimum", -1)) >= 0:
            return "numeric" if self.field.types == {"integer"} else "decimal"
        return _KEYBOARDS.get(self._format, "")

    @property
    def example(self) -> str:
        return _EXAMPLES.get(self._format, "") if self.input_type == "text" else ""

    @property
    def can_be_emptied(self) -> bool:
        schema = self.field.schema
        takes_no_text = self.is_free_text and not schema.keys() & {"minLength", "pattern"}
        # Offered late, since a blank in a required field is nearly always an oversight.
        was_refused = self.when_blank in self.problems and not self.slot.is_secret
        blank_is_not_empty = was_refused or bool(schema.get("default"))
        return super().can_be_emptied or (takes_no_text and blank_is_not_empty)

    @cached_property
    def is_blank(self) -> bool:
        return not self._trimmed

    @cached_property
    def _trimmed(self) -> str:
        """Its text, without the white space that is no part of the value."""
        if not self.is_free_text:
            return self.text.strip()
        # The ending of one line in a box for one line came from the Enter key, or with a paste.
        line = self.text.rstrip("\n")
        is_stray = not line or not (self.is_long or "\n" in line)
        return line if is_stray else self.text

    def _read(self) -> Any:
        text = self._trimmed
        if self._format in ("time", "date-time"):
            return formats.completed_time(text) or text
        if self._format == "duration":
            return iso_duration(text)
        if self._format == "decimal" and self.field.takes_text and _is_loose_decimal(text):
            return f"{Decimal(text):f}"
        value = self.field.read(text)
        # The check stops at an infinity, which would hide every other mistake.
        return text if isinstance(value, float) and not math.isfinite(value) else value


class JsonBox(Input):
    """A value of any type, or one that is nested too deeply for controls."""

    macro = "json_box"

    def _text_of(self, value: Any) -> str:
        return as_json(value)

    @cached_property
    def is_blank(self) -> bool:
        return not self.text.strip()

    @cached_property
    def _parsed(self) -> Any:
        try:
            return parse(self.text, Limits(), keep_digits)
        except InvalidData as error:
            return error if self.text.lstrip().startswith(("{", "[", '"')) else self.text

    def _read(self) -> Any:
        return self.text if isinstance(self._parsed, InvalidData) else self._parsed

    def own_errors(self) -> Iterator[str]:
        yield from super().own_errors()
        if isinstance(self._parsed, InvalidData):
            cause = self._parsed.issues[0].message.removeprefix("invalid JSON: ")
            advice = " If it is plain text, put it in double quotes." * self.field.is_any
            yield f"This starts like JSON, but cannot be read as JSON. {cause}.{advice}"


class Select(Input):
    """One of a list of values, or a yes or no that can also be left unset."""

    macro = "select"
    when_blank = "Choose one."

    @cached_property
    def options(self) -> dict[str, Any]:
        return options_of(self.field)

    def _first_text(self) -> str:
        return self._preselected if self.slot.start is ABSENT else super()._first_text()

    @property
    def _preselected(self) -> str:
        return "" if self.slot.must_show_use else self._text_of(self.field.schema.get("default"))

    def _text_of(self, value: Any) -> str:
        return next((t for t, v in self.options.items() if as_json(v) == as_json(value)), "")

    @property
    def shows_default(self) -> bool:
        return self.text in ("", self._preselected)

    @cached_property
    def value(self) -> Any:
        return super().value if self.is_emptied or self.is_blank else self.filled

    def _read(self) -> Any:
        return self.options[self.text] if self.text in self.options else self.field.read(self.text)


class Checkbox(Input):
    """A yes or no that is always sent."""

    macro = "checkbox"

    def _first_text(self) -> str:
        start = self.field.schema.get("default") if self.slot.start is ABSENT else self.slot.start
        return "true" if start is True else ""

    @cached_property
    def is_blank(self) -> bool:
        return self.filled is (self.field.default == "true")

    @cached_property
    def filled(self) -> Any:
        return self.text == "on" or (bool(self.text) and self.field.read(self.text))

    @cached_property
    def value(self) -> Any:
        return self.filled


class TickBoxes(Control):
    """Any number of the values in a list."""

    macro = "tick_boxes"

    def __init__(self, slot: Slot, item: FormField, entries: list[str]) -> None:
        super().__init__(slot)
        self.options = options_of(item)
        start = list(map(as_json, slot.start)) if isinstance(slot.start, list) else []
        first = [text for text, value in self.options.items() if as_json(value) in start]
        self.ticked = entries if slot.is_posted else first

    @cached_property
    def is_blank(self) -> bool:
        return not self.ticked

    @cached_property
    def filled(self) -> Any:
        return [self.options.get(text, text) for text in self.ticked]


def options_of(field: FormField) -> dict[str, Any]:
    """The values to choose from, by their entry. JSON tells `"1"` from `1`, and `""` from none."""
    choices = field.choices or [True, False]
    plain = all(isinstance(each, str) and each.strip() and each.isprintable() for each in choices)
    return {choice if plain else as_json(choice): choice for choice in choices}


class Rows(Control):
    """An array, as rows to add and remove. A row that is left blank is left out."""

    macro = "rows"

    def __init__(self, slot: Slot, rows: dict[str, Control]) -> None:
        super().__init__(slot)
        self.rows = rows
        """By the number in their names, which stays with a row when another is removed."""

    @property
    def is_full(self) -> bool:
        schema = self.field.schema
        most = schema.get("maxItems", schema.get("maxProperties"))
        return most is not None and len(self.field.positions) + len(self.rows) >= most

    @cached_property
    def parts(self) -> list[Control]:
        return [row for row in self.rows.values() if not (row.is_untouched and needs_entry(row))]

    @cached_property
    def is_blank(self) -> bool:
        return not self.parts

    @cached_property
    def filled(self) -> Any:
        return [_or_null(row.value) for row in self.parts]

    def part_at(self, key: str | int) -> Control | None:
        return self.parts[key] if isinstance(key, int) and key < len(self.parts) else None


class Pair(Control):
    """One row of a map."""

    macro = "pair"

    def __init__(self, slot: Slot, key: Control, content: Control) -> None:
        super().__init__(slot)
        self.key, self.content = key, content
        self.is_required = True

    @property
    def parts(self) -> list[Control]:
        return [self.key, self.content]

    @cached_property
    def filled(self) -> Any:
        key = "" if self.key.value is ABSENT else self.key.value
        return key if isinstance(key, str) else as_json(key), _or_null(self.content.value)

    def locate(self, path: Path) -> tuple[Control, Path]:
        return self.content.locate(path)


class Map(Rows):
    """An object with keys of the person's choosing, as rows of a key and a value."""

    @cached_property
    def filled(self) -> Any:
        # The first of a repeated key stays, so that the later one is the one reported.
        found: dict[str, Any] = {}
        for row in self.parts:
            found.setdefault(*row.filled)
        return found

    def part_at(self, key: str | int) -> Control | None:
        return next((row for row in self.parts if row.filled[0] == key), None)


class Group(Control):
    """An object with named properties, and perhaps rows for other keys."""

    macro = "group"

    def __init__(self, slot: Slot, named: dict[Any, Control], others: Rows | None) -> None:
        super().__init__(slot)
        self.named, self.others = named, others

    @property
    def parts(self) -> list[Control]:
        return [*self.named.values(), *([self.others] if self.others else [])]

    @cached_property
    def filled(self) -> Any:
        values = {key: part.value for key, part in self.named.items() if part.value is not ABSENT}
        return {**self.field.tags, **values, **(self.others.filled if self.others else {})}

    def part_at(self, key: str | int) -> Control | None:
        return self.named.get(key) or (self.others.part_at(key) if self.others else None)


class Positions(Group):
    """A tuple, and perhaps rows for further items."""

    @cached_property
    def filled(self) -> Any:
        values = [part.value for part in self.named.values()]
        values += self.others.filled if self.others else []
        while len(values) > self.field.schema.get("minItems", 0) and values[-1] is ABSENT:
            values.pop()
        return list(map(_or_null, values))

    def part_at(self, key: str | int) -> Control | None:
        if self.others and isinstance(key, int) and key >= len(self.named):
            return self.others.part_at(key - len(self.named))
        return self.named.get(key)


class Choice(Control):
    """A union, as a choice of kind. Every kind is on the page, and the chosen one is in view."""

    macro = "choice"
    when_blank = "Choose one."

    def __init__(self, slot: Slot, kinds: list[Control], chosen: Control | None) -> None:
        super().__init__(slot)
        self.kinds, self.chosen = kinds, chosen

    @property
    def parts(self) -> list[Control]:
        return [self.chosen] if self.chosen else []

    @cached_property
    def is_blank(self) -> bool:
        return self.chosen is None

    @cached_property
    def filled(self) -> Any:
        return _or_null(self.chosen.value) if self.chosen else ABSENT

    def in_use(self) -> Iterator[Control]:
        yield self
        if self.chosen and self.value is not ABSENT and not self.is_emptied:
            yield from self.chosen.in_use()

    def locate(self, path: Path) -> tuple[Control, Path]:
        return self.chosen.locate(path) if self.chosen else (self, path)


class Folded(Control):
    """A button that brings a field's controls, where a page cannot hold them all from the start."""

    macro = "folded"

    @cached_property
    def filled(self) -> Any:
        return ABSENT


def needs_entry(row: Control) -> bool:
    """Whether a blank row means nothing. Others stand for null, or for an object's defaults."""
    if isinstance(row, Group) and not any(part.is_required for part in row.parts):
        return False
    return row.is_required


def repeated_keys(controls: list[Control]) -> Iterator[Control]:
    """The key controls among the rows of maps that repeat a key of the same object."""
    named = {each.others: set(each.named) for each in controls if isinstance(each, Group)}
    for rows in controls:
        seen = named.get(rows, set()) if isinstance(rows, Map) else set()
        for row in rows.parts:
            if isinstance(row, Pair) and not row.key.is_blank:
                if row.filled[0] in seen:
                    yield row.key
                seen.add(row.filled[0])


def _or_null(value: Any) -> Any:
    """Keep the place of a blank, so that the issues of the others still find their controls."""
    return None if value is ABSENT else value


def iso_duration(text: str) -> str:
    """The ISO 8601 form of `text`; else `text` itself, for the check to refuse."""
    parts = _match_readable(text.lower())
    return "P{}DT{}H{}M{}S".format(*parts.groups("0")) if parts else text


def readable_duration(text: str) -> str:
    """What `iso_duration` undoes. One that is negative, or has months or years, stays as it is."""
    if not (parts := _match_iso(text)):
        return text
    counts = zip(parts.groups(), "dhms", strict=True)
    return " ".join(count + unit for count, unit in counts if count)

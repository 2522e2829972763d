"""The controls that hold one entry: boxes to type in, lists to choose from and tick boxes."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import Any

from standard_tool._fields import as_json
from standard_tool._json import InvalidData, Limits, parse
from standard_tool._jsonschema import formats
from standard_tool.integrations.http._forms._control import ABSENT, Control, Slot
from standard_tool.integrations.http._forms._durations import duration_in_words, iso_duration
from standard_tool.integrations.http._forms._field import FormField

_PICKERS = {"date": "date", "time": "time", "date-time": "datetime-local"}
_KEYBOARDS = {"email": "email", "uri": "url"}
_ONE_LINE = {*_PICKERS, *_KEYBOARDS, "duration", "decimal", "uuid", "hostname", "ipv4", "ipv6"}
_EXAMPLES = {"time": "09:30+01:00", "date-time": "2030-01-31 09:30+01:00", "duration": "1h 30m"}
_LONG_TEXT = 200
# A picker has no place for a UTC offset or for microseconds, and drops a value with either.
_is_beyond_picker = re.compile(rf"{formats.WITH_OFFSET}|\.[0-9]{{4}}").search
_is_loose_decimal = re.compile(r"\+?[0-9]*\.?[0-9]+|-\.[0-9]+|[+-]?[0-9]+\.").fullmatch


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
        return duration_in_words(text) if self._format == "duration" else text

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
        return not self._meant

    @cached_property
    def _meant(self) -> str:
        """Its text, without the white space that is no part of the value."""
        if not self.is_free_text:
            return self.text.strip()
        # The ending of one line in a box for one line came from the Enter key, or with a paste.
        line = self.text.rstrip("\n")
        is_stray = not line or not (self.is_long or "\n" in line)
        return line if is_stray else self.text

    def _read(self) -> Any:
        text = self._meant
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
            return parse(self.text, Limits())
        except InvalidData as error:
            return error if self.text.lstrip().startswith(("{", "[", '"')) else self.text

    def _read(self) -> Any:
        return self.text if isinstance(self._parsed, InvalidData) else self._parsed

    def own_faults(self) -> Iterator[str]:
        yield from super().own_faults()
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

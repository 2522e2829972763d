"""A form's controls: which one a field gets, what it shows, and the value that it sends.

A control reads its entry, or builds its parts, when it is made. `build` chooses the class.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, ClassVar

from standard_tool._fields import as_json
from standard_tool._json import InvalidData, Limits, Path, keep_digits, parse
from standard_tool._jsonschema import ANNOTATIONS, formats
from standard_tool.integrations.http._forms._entries import Entries, inner_name
from standard_tool.integrations.http._forms._field import FormField, kind_labels, label_of

ABSENT: Any = object()
"""The value of a control that sends nothing, so that the tool's own default applies."""

_MAX_DEPTH = 12
# Shared definitions make the number of nested fields exponential in the depth.
_MAX_UNFOLDED = 300
_MAX_FIRST_ROWS = 10
_is_row_number = re.compile(r"[0-9]{1,9}").fullmatch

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


class Page:
    """What a form's controls share: the posted entries, and the button that was pressed."""

    def __init__(self, entries: Entries) -> None:
        self.entries = entries
        self.to_add = entries.text("..add")
        self.to_remove = entries.text("..remove")
        self.to_unfold = entries.text("..unfold")
        self.edited: Control | None = None
        """The control to focus after that button."""
        self.secrets: set[str] = set()
        """The names of the entries that must never be shown."""
        self.new_controls = 0


@dataclass(frozen=True)
class Slot:
    """The place on the page for which a control is built."""

    page: Page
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

    def note(self, about: str) -> str:
        """What the page posted about this control, beside its entry."""
        return self.page.entries.text(f"{self.name}..{about}")

    def text(self, write: Callable[[Any], str]) -> str:
        """The posted entry, or else `start` as `write` puts it."""
        entry = self.page.entries.text(self.name)
        if self.is_posted:
            return entry
        return "" if self.start in (ABSENT, None) or self.is_secret else write(self.start)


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
        self.text = ""
        """Its entry, if that is one piece of text."""
        self.parts: Sequence[Control] = ()
        """The controls that its value is made from."""
        self.filled: Any = ABSENT
        """The value of what it shows."""
        self.is_blank = True
        """Whether it shows nothing that a person entered."""
        self.as_default: Any = ABSENT
        """What `filled` is while its parts show the field's default."""
        self.is_ticked_empty = False
        """Whether the box is ticked that sends null or no text, which a blank alone would not."""
        self.error = ""
        """Why its entry cannot be sent. The person is told only on pressing Run."""
        self.problems: list[str] = []
        """What the person is told beside it."""

    def part_at(self, key: str | int) -> "Control | None":
        """The control for one key or index of its value."""
        return None

    @property
    def shows_default(self) -> bool:
        return self.is_blank if self.as_default is ABSENT else self.filled == self.as_default

    @property
    def is_emptied(self) -> bool:
        """Whether the tick for empty applies. An entry beside it wins, so that none is lost."""
        return self.is_ticked_empty and (self.is_blank or self.shows_default)

    @property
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


class TextBox(Control):
    """Text, a number, a date or any other scalar."""

    macro = "text_box"

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
        schema = self.field.schema
        self._format = "" if self.field.branches else str(schema.get("format", ""))
        # In free text, spaces and line breaks are part of the value.
        self._is_free_text = self.field.takes_text and self._format not in _ONE_LINE
        may_be_long = schema.get("maxLength", 0) > _LONG_TEXT or "contentMediaType" in schema
        self.is_long = may_be_long or "\n" in str(schema.get("default"))
        self.text = slot.text(lambda start: entry_for(start, self._format))
        if trimmed := self._trimmed():
            self.is_blank = False
            self.filled = self._read(trimmed)

    def _trimmed(self) -> str:
        """Its text, without the white space that is no part of the value."""
        if not self._is_free_text:
            return self.text.strip()
        # The ending of one line in a box for one line came from the Enter key, or with a paste.
        line = self.text.rstrip("\n")
        is_stray = not line or not (self.is_long or "\n" in line)
        return line if is_stray else self.text

    def _read(self, text: str) -> Any:
        if self._format in ("time", "date-time"):
            return formats.completed_time(text) or text
        if self._format == "duration" and (parts := _match_readable(text.lower())):
            return "P{}DT{}H{}M{}S".format(*parts.groups("0"))
        if self._format == "decimal" and self.field.takes_text and _is_loose_decimal(text):
            return f"{Decimal(text):f}"
        value = self.field.read(text)
        # The check stops at an infinity, which would hide every other mistake.
        return text if isinstance(value, float) and not math.isfinite(value) else value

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
        return "textarea" if self._is_free_text else "text"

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
        takes_no_text = self._is_free_text and not schema.keys() & {"minLength", "pattern"}
        # Offered late, since a blank in a required field is nearly always an oversight.
        was_refused = self.when_blank in self.problems and not self.slot.is_secret
        blank_is_not_empty = was_refused or bool(schema.get("default"))
        return super().can_be_emptied or (takes_no_text and blank_is_not_empty)


class JsonBox(Control):
    """A value of any type, or one that is nested too deeply for controls."""

    macro = "json_box"

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
        self.text = slot.text(as_json)
        self.is_blank = not self.text.strip()
        try:
            self.filled = ABSENT if self.is_blank else parse(self.text, Limits(), keep_digits)
        except InvalidData as error:
            self.filled = self.text
            if self.text.lstrip().startswith(("{", "[", '"')):
                cause = error.issues[0].message.removeprefix("invalid JSON: ")
                advice = " If it is plain text, put it in double quotes." * self.field.is_any
                self.error = f"This starts like JSON, but cannot be read as JSON. {cause}.{advice}"


class Select(Control):
    """One of a list of values, or a yes or no that can also be left unset."""

    macro = "select"
    when_blank = "Choose one."

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
        self.options = _options(self.field)
        default = self.field.schema.get("default")
        self._preselected = "" if slot.must_show_use else self._entry_for(default)
        self.text = slot.text(self._entry_for)
        if not slot.is_posted and slot.start is ABSENT:
            self.text = self._preselected
        if text := self.text:
            self.is_blank = False
            self.filled = self.options[text] if text in self.options else self.field.read(text)

    def _entry_for(self, value: Any) -> str:
        return next((t for t, v in self.options.items() if as_json(v) == as_json(value)), "")

    @property
    def shows_default(self) -> bool:
        return self.text in ("", self._preselected)

    @cached_property
    def value(self) -> Any:
        return super().value if self.is_emptied or self.is_blank else self.filled


class Checkbox(Control):
    """A yes or no that is always sent."""

    macro = "checkbox"

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
        # A browser posts nothing for an unticked box, so the page notes that it showed one.
        if entry := slot.page.entries.text(slot.name):
            self.filled = entry == "on" or self.field.read(entry)
        elif slot.note("shown"):
            self.filled = False
        else:
            start = self.field.schema.get("default") if slot.start is ABSENT else slot.start
            self.filled = start is True
        self.value = self.filled
        self.is_blank = self.filled is (self.field.default == "true")


class TickBoxes(Control):
    """Any number of the values in a list."""

    macro = "tick_boxes"

    def __init__(self, slot: Slot, item: FormField) -> None:
        super().__init__(slot)
        self.options = _options(item)
        start = list(map(as_json, slot.start)) if isinstance(slot.start, list) else []
        first = [text for text, value in self.options.items() if as_json(value) in start]
        self.ticked = slot.page.entries.texts(f"{slot.name}..tick") if slot.is_posted else first
        self.is_blank = not self.ticked
        self.filled = [self.options.get(text, text) for text in self.ticked]


def _options(field: FormField) -> dict[str, Any]:
    """The values to choose from, by their entry. JSON tells `"1"` from `1`, and `""` from none."""
    choices = field.choices or [True, False]
    plain = all(isinstance(each, str) and each.strip() and each.isprintable() for each in choices)
    return {choice if plain else as_json(choice): choice for choice in choices}


class Rows(Control):
    """Rows to add and remove. A row that is left blank is left out."""

    macro = "rows"

    def __init__(
        self, slot: Slot, item: FormField, starts: list[Any], build_row: Callable[[Slot], Control]
    ) -> None:
        super().__init__(slot)
        page = slot.page
        rows: dict[str, Control] = {}

        def add(number: object, start: Any = ABSENT, *, is_posted: bool = False) -> Control:
            row = slot.inner(
                item.unfolded(), f"{slot.name}.{number}", f"Row {len(rows) + 1}", start
            )
            row = replace(row, is_posted=is_posted, must_show_use=True, is_implied=True)
            rows[str(number)] = build_row(row)
            return rows[str(number)]

        if slot.is_posted:
            for number in filter(_is_row_number, page.entries.texts(f"{slot.name}..row")):
                if f"{slot.name}.{number}" != page.to_remove:
                    add(number, is_posted=True)
        elif starts:
            for i, start in enumerate(starts):
                add(i, start)
        elif self.is_required and not any(each.recursive for each in (item, *item.branches)):
            # Blank rows from the start save presses of the button.
            for i in range(int(min(self.field.schema.get("minItems") or 1, _MAX_FIRST_ROWS))):
                if not _needs_entry(add(i)):
                    del rows[str(i)]
        if slot.name == page.to_add:
            page.edited = add(max(map(int, rows), default=-1) + 1)
        elif slot.name == page.to_remove.rpartition(".")[0]:
            page.edited = self
        self.rows = rows
        """By the number in their names, which stays with a row when another is removed."""
        self.parts = [row for row in rows.values() if not (row.is_untouched and _needs_entry(row))]
        self.is_blank = not self.parts

    @property
    def is_full(self) -> bool:
        schema = self.field.schema
        most = schema.get("maxItems", schema.get("maxProperties"))
        return most is not None and len(self.field.positions) + len(self.rows) >= most


def _needs_entry(row: Control) -> bool:
    """Whether a blank row means nothing. Others stand for null, or for an object's defaults."""
    if isinstance(row, Group) and not any(part.is_required for part in row.parts):
        return False
    return row.is_required


class Array(Rows):
    def __init__(self, slot: Slot) -> None:
        starts = slot.start if isinstance(slot.start, list) else []
        super().__init__(slot, slot.field.item or FormField.of({}), starts, build)
        self.filled = [_or_null(row.value) for row in self.parts]

    def part_at(self, key: str | int) -> Control | None:
        return self.parts[key] if isinstance(key, int) and key < len(self.parts) else None


class Map(Rows):
    """An object with keys of the person's choosing, other than those that are `taken`."""

    def __init__(self, slot: Slot, taken: Collection[str] = ()) -> None:
        starts = list(slot.start.items()) if isinstance(slot.start, dict) else []
        super().__init__(
            slot, slot.field.other_value, starts, lambda row: Pair(row, slot.field.key)
        )
        self.filled = {}
        used = set(taken)
        for row in self.parts:
            key, value = row.filled
            # The first of a repeated key stays, so that the later one is the one reported.
            self.filled.setdefault(key, value)
            if not row.parts[0].is_blank:
                if key in used:
                    row.parts[0].error = "This key is already used."
                used.add(key)

    def part_at(self, key: str | int) -> Control | None:
        return next((row for row in self.parts if row.filled[0] == key), None)


class Pair(Control):
    """One row of a map. Its parts are the key and the value."""

    macro = "pair"

    def __init__(self, slot: Slot, key_field: FormField) -> None:
        super().__init__(slot)
        key_start, value_start = (ABSENT, ABSENT) if slot.start is ABSENT else slot.start
        key_slot = slot.inner(key_field, f"{slot.name}.key", "Key", key_start)
        value_slot = slot.inner(slot.field, f"{slot.name}.value", "Value", value_start)
        key = build(replace(key_slot, is_secret=False))
        value = build(replace(value_slot, depth=slot.depth))
        self.parts = [key, value]
        self.is_required = True
        self.is_blank = key.is_untouched and value.is_untouched
        self.filled = "" if key.value is ABSENT else entry_for(key.value), _or_null(value.value)

    def locate(self, path: Path) -> tuple[Control, Path]:
        return self.parts[1].locate(path)


class Group(Control):
    """Named parts, and perhaps rows for others."""

    macro = "group"

    def __init__(self, slot: Slot, named: dict[Any, Control], others: Rows | None) -> None:
        super().__init__(slot)
        self.named, self.others = named, others
        self.parts = [*named.values(), *([others] if others else [])]
        self.is_blank = all(part.is_untouched for part in self.parts)


class Record(Group):
    def __init__(self, slot: Slot) -> None:
        field = slot.field
        start = slot.start if isinstance(slot.start, dict) else {}
        parts = {part.path[-1]: part for part in field.all_properties}
        inside = _inside(slot, field.all_properties)
        named = {}
        for key, part in parts.items():
            if key not in field.tags:
                name, first = inner_name(slot.name, key), start.get(key, ABSENT)
                named[key] = build(inside.inner(part, name, label_of(part), first))
        rest = {key: value for key, value in start.items() if key not in parts}
        others = Map(_for_others(inside, rest), named) if field.takes_other_keys else None
        super().__init__(slot, named, others)
        values = {key: part.value for key, part in named.items() if part.value is not ABSENT}
        self.filled = {**field.tags, **values, **(others.filled if others else {})}

    def part_at(self, key: str | int) -> Control | None:
        return self.named.get(key) or (self.others.part_at(key) if self.others else None)


class Tuple(Group):
    def __init__(self, slot: Slot) -> None:
        field, least = slot.field, slot.field.schema.get("minItems", 0)
        start = slot.start if isinstance(slot.start, list) else []
        inside = _inside(slot, field.positions)
        named = {}
        for i, part in enumerate(field.positions):
            part = replace(part, required=i < least)
            label = part.title or f"Item {i + 1}"
            first = start[i] if i < len(start) else ABSENT
            named[i] = build(inside.inner(part, f"{slot.name}.{i}", label, first))
        others = Array(_for_others(inside, start[len(named) :])) if field.item else None
        super().__init__(slot, named, others)
        values = [part.value for part in named.values()] + (others.filled if others else [])
        while len(values) > least and values[-1] is ABSENT:
            values.pop()
        self.filled = list(map(_or_null, values))

    def part_at(self, key: str | int) -> Control | None:
        if self.others and isinstance(key, int) and key >= len(self.named):
            return self.others.part_at(key - len(self.named))
        return self.named.get(key)


def _inside(slot: Slot, parts: list[FormField]) -> Slot:
    """The slot from which those of a group's parts are made."""
    must_be_typed = any(p.required and not p.nullable and p.types != {"boolean"} for p in parts)
    # Either shows whether the group is meant, so that its checkboxes need not.
    use_is_plain = must_be_typed or bool(slot.field.schema.get("default"))
    return replace(
        slot,
        in_optional=slot.in_optional or slot.may_be_left_out,
        must_show_use=(slot.must_show_use or slot.may_be_left_out) and not use_is_plain,
    )


def _for_others(slot: Slot, start: Any) -> Slot:
    """The slot for the rows that follow a group's named parts."""
    rules = {k: v for k, v in slot.field.schema.items() if k not in ANNOTATIONS}
    field = replace(slot.field, schema=rules, required=False, nullable=False)
    return replace(slot.inner(field, f"{slot.name}..more", "More", start), depth=slot.depth)


class Choice(Control):
    """A union, as a choice of kind. Every kind is on the page, and the chosen one is in view."""

    macro = "choice"
    when_blank = "Choose one."

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
        fields = self.field.kinds
        if slot.is_posted:
            number = slot.note("kind")
        else:
            candidates = [] if slot.start in (ABSENT, None) else fields
            number = next((str(i) for i, f in enumerate(candidates) if f.fits(slot.start)), "")
        self.kinds: list[Control] = []
        self.chosen: Control | None = None
        for i, (field, label) in enumerate(zip(fields, kind_labels(fields), strict=True)):
            start = slot.start if str(i) == number else ABSENT
            kind = slot.inner(field, f"{slot.name}..{i}", label, start)
            kind = replace(kind, depth=slot.depth, in_optional=False, is_implied=True)
            self.kinds.append(build(replace(kind, must_show_use=field.is_scalar)))
            if str(i) == number:
                self.chosen = self.kinds[i]
                self.is_blank = False
                self.filled = _or_null(self.chosen.value)

    def in_use(self) -> Iterator[Control]:
        yield self
        if self.chosen and self.value is not ABSENT and not self.is_emptied:
            yield from self.chosen.in_use()

    def locate(self, path: Path) -> tuple[Control, Path]:
        return self.chosen.locate(path) if self.chosen else (self, path)


class Folded(Control):
    """A button that brings a field's controls, where a page cannot hold them all from the start."""

    macro = "folded"


def build(slot: Slot) -> Control:
    """Make the control that suits a slot's field."""
    slot = replace(slot, is_secret=slot.is_secret or slot.field.is_secret)
    control = _single(slot) or _container(slot)
    if slot.is_posted:
        control.is_ticked_empty = bool(slot.note("empty"))
        if slot.note("dropped"):
            control.problems.append("This was too long, and could not be kept.")
    elif slot.start is None:
        control.is_ticked_empty = control.can_be_emptied
    else:
        control.is_ticked_empty = slot.start == "" and slot.field.default != '""'
    if control.slot.is_secret and isinstance(control, TextBox | JsonBox):
        slot.page.secrets.add(slot.name)
    slot.page.new_controls += not slot.is_posted
    return control


def _single(slot: Slot) -> Control | None:
    """The control for a field that takes one entry."""
    field, whole = slot.field, slot.field.unfolded()
    if whole.types and not (whole.choices or whole.is_scalar or whole.is_any):
        return None
    if field.choices:
        return Select(slot)
    if field.types == {"boolean"}:
        # A checkbox has no third state for "not given".
        has_two = not field.nullable and (field.required or field.default in ("true", "false"))
        return Checkbox(slot) if has_two and not slot.must_show_use else Select(slot)
    return TextBox(slot) if field.is_scalar else JsonBox(slot)


def _container(slot: Slot) -> Control:
    page = slot.page
    if slot.depth > _MAX_DEPTH:
        return JsonBox(replace(slot, is_secret=slot.is_secret or slot.field.may_hold_secret))
    was_folded = slot.is_posted and slot.note("state") == "folded"
    was_open = slot.is_posted and page.entries.any_within(slot.name) and not was_folded
    slot = replace(slot, is_posted=was_open)
    if slot.name == page.to_unfold:
        page.edited = _with_default(slot)
        return page.edited
    # A union's kinds are as deep as the union, so depth alone would not stop nested ones.
    is_nested = slot.depth > 1 or (slot.is_implied and bool(slot.field.kinds))
    is_too_much = slot.field.is_folded or (is_nested and page.new_controls > _MAX_UNFOLDED)
    is_new = not was_open and slot.start in (ABSENT, None)
    return Folded(slot) if was_folded or (is_new and is_too_much) else _with_default(slot)


def _with_default(slot: Slot) -> Control:
    """A container that starts from its field's default, and can tell if it still shows that."""
    slot = replace(slot, field=slot.field.unfolded())
    default = slot.field.schema.get("default")
    at_default = replace(slot, is_posted=False, start=default)
    is_at_default = not slot.is_posted and slot.start is ABSENT
    control = _unfolded(at_default if is_at_default else slot)
    if default not in (None, [], {}) and not slot.field.required:
        # Not the default itself, which may write a value differently or leave a checkbox out.
        twin = control if is_at_default else _unfolded(replace(at_default, page=Page(Entries())))
        control.as_default = twin.filled
    return control


def _unfolded(slot: Slot) -> Control:
    field = slot.field
    if field.kinds:
        return Choice(slot)
    if field.positions:
        return Tuple(slot)
    if field.types != {"array"}:
        return Record(slot) if field.is_record else Map(slot)
    if field.item and field.item.choices and not field.item.nullable:
        return TickBoxes(slot, field.item)
    return Array(slot)


def _or_null(value: Any) -> Any:
    """Keep the place of a blank, so that the issues of the others still find their controls."""
    return None if value is ABSENT else value


def entry_for(value: Any, format: str = "") -> str:
    """A value as a person types it. A duration with a sign, months or years stays as it is."""
    text = value if isinstance(value, str) else as_json(value)
    if format != "duration" or not (parts := _match_iso(text)):
        return text
    counts = zip(parts.groups(), "dhms", strict=True)
    return " ".join(count + unit for count, unit in counts if count)

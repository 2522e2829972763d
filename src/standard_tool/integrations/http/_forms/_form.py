"""A tool's input as a form: building its controls, reading its arguments, placing its errors."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from standard_tool._check import Check, messages
from standard_tool._issues import format_path
from standard_tool._json import MAX_ISSUES, Path, decode, encode
from standard_tool._jsonschema import Schema
from standard_tool.errors import SchemaError
from standard_tool.integrations.http._forms._controls import (
    ABSENT,
    Checkbox,
    Choice,
    Control,
    Folded,
    Group,
    Input,
    JsonBox,
    Map,
    Pair,
    Positions,
    Rows,
    Select,
    Slot,
    TextBox,
    TickBoxes,
    needs_entry,
    repeated_keys,
)
from standard_tool.integrations.http._forms._entries import Entries, inner_name
from standard_tool.integrations.http._forms._field import FormField, kind_labels, label_of
from standard_tool.integrations.http._forms._wording import describe_issue
from standard_tool.spec import Issue

_INVALID_KEY = messages.invalid_key("")

MAX_DEPTH = 12
# Shared definitions make the number of nested fields exponential in the depth.
_MAX_UNFOLDED = 300
_MAX_FIRST_ROWS = 10
_is_row_number = re.compile(r"[0-9]{1,9}").fullmatch


class Form:
    """A form with its posted entries. With none, it is the form as it first appears."""

    def __init__(self, schema: Schema | None, entries: Entries | None = None) -> None:
        self._schema = schema
        self._entries = entries or Entries()
        builder = Builder(self._entries)
        self.root = builder.root(FormField.of_input(schema), is_posted=entries is not None)
        self.is_edit = builder.is_edit
        """Whether it was posted to add or remove controls, and not to run the tool."""
        self.focused = builder.edited
        """The control to focus after such an edit."""
        while isinstance(self.focused, Group | Pair) and self.focused.parts:
            self.focused = self.focused.parts[0]
        self.may_have_more_errors = False
        """Whether the check stopped at the most issues that it reports."""
        self._secrets = builder.secrets
        # The page carries its messages, since finding them again could run the tool.
        for control in self.root.in_use() if self.is_edit else ():
            control.problems += self._entries.texts(f"{control.name}..problem")

    @property
    def arguments(self) -> Any:
        return None if self.root.value is ABSENT else self.root.value

    @property
    def arguments_with_defaults(self) -> Any:
        """Its arguments, with the default of each parameter that was left to it."""
        if not isinstance(self.arguments, dict):
            return self.arguments
        fields = [field for field in self.root.field.properties if not field.is_secret]
        defaults = {field.path[-1]: field.schema.get("default") for field in fields}
        left = {k: v for k, v in defaults.items() if v is not None and k not in self.arguments}
        return self.arguments | left

    @property
    def entries_to_keep(self) -> Entries:
        """Its entries, with passwords masked."""
        return self._entries.masked(self._secrets)

    @property
    def invalid(self) -> list[Control]:
        """The controls that have problems, in the order of the page."""
        return [control for control in self.root.in_use() if control.problems]

    def find_errors(self) -> bool:
        """Mark the entries that cannot be sent. If there are any, mark all other errors too."""
        controls = list(self.root.in_use())
        for control in controls:
            control.problems = control.problems or list(control.own_errors())
        for control in repeated_keys(controls):
            control.problems.append("This key is already used.")
        for name in self._entries.unread()[:1]:
            self.root.problems.append(f"The form has no field {format_path([name])}.")
        if not self.invalid:
            return False
        if self._schema is not None:
            # Another library's tool may advertise a schema that only that library can check.
            with suppress(SchemaError):
                self.place(Check(self._schema).issues(decode(encode(self.arguments))))
        return True

    def place(self, issues: Sequence[Issue]) -> None:
        """Put each issue beside the innermost control on its path."""
        self.may_have_more_errors = len(issues) >= MAX_ISSUES
        # The check sees only a placeholder for what could not be read.
        invalid = set(self.invalid)
        for issue in issues:
            control, rest, message = self._locate(issue)
            # A path that no control has is from a kind of union that was not the chosen one.
            is_about_another_kind = rest and not invalid.isdisjoint(control.parts)
            if control not in invalid and not is_about_another_kind:
                control.problems.append(describe_issue(control, message, rest))

    def point_at_longest(self) -> None:
        """Mark the longest entry, when the input as a whole is too large."""
        inputs = [control for control in self.root.in_use() if isinstance(control, Input)]
        if longest := max(inputs, key=lambda control: len(control.text), default=None):
            longest.problems.append("This is the longest entry.")

    def _locate(self, issue: Issue) -> tuple[Control, Path, str]:
        if issue.message.startswith(_INVALID_KEY):
            holder, rest = self.root.locate(issue.path[:-1])
            if not rest and isinstance(row := holder.part_at(issue.path[-1]), Pair):
                return row.key, (), issue.message.removeprefix(_INVALID_KEY)
        return *self.root.locate(issue.path), issue.message


class Builder:
    """Builds the controls of one page, and carries out the button that was pressed, if any."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._to_add, self._to_remove, self._to_unfold = (
            entries.text(f"..{button}") for button in ("add", "remove", "unfold")
        )
        self.is_edit = bool(self._to_add or self._to_remove or self._to_unfold)
        self.edited: Control | None = None
        """The control to focus after that button."""
        self.secrets: set[str] = set()
        """The names of the entries that must never be shown."""
        self._new_controls = 0

    def root(self, field: FormField, *, is_posted: bool) -> Control:
        slot = Slot(field, "", is_posted=is_posted)
        if field.is_record and not field.kinds and "object" in field.types:
            return self._group(replace(slot, field=field.as_given(required=True)))
        return self.build(replace(slot, name="arguments", trail=("Input",)))

    def build(self, slot: Slot) -> Control:
        slot = replace(slot, is_secret=slot.is_secret or slot.field.is_secret)
        control = self._input(slot) if _is_one_entry(slot) else self._container(slot)
        if slot.is_posted:
            control.is_ticked_empty = bool(self._entries.text(f"{slot.name}..empty"))
            if self._entries.text(f"{slot.name}..dropped"):
                control.problems.append("This was too long, and could not be kept.")
        elif slot.start is None:
            control.is_ticked_empty = control.can_be_emptied
        else:
            control.is_ticked_empty = slot.start == "" and slot.field.default != '""'
        if control.slot.is_secret and isinstance(control, TextBox | JsonBox):
            self.secrets.add(slot.name)
        self._new_controls += not slot.is_posted
        return control

    def _input(self, slot: Slot) -> Control:
        field, entry = slot.field, self._entries.text(slot.name)
        if field.types == {"boolean"} and not field.choices:
            # A checkbox has no third state for "not given".
            has_two = not field.nullable and (field.required or field.default in ("true", "false"))
            if not has_two or slot.must_show_use:
                return Select(slot, entry)
            # A browser posts nothing for an unticked box, so the page notes that it showed one.
            was_shown = bool(entry or self._entries.text(f"{slot.name}..shown"))
            return Checkbox(replace(slot, is_posted=was_shown), entry)
        if field.choices:
            return Select(slot, entry)
        return TextBox(slot, entry) if field.is_scalar else JsonBox(slot, entry)

    def _container(self, slot: Slot) -> Control:
        entries, name = self._entries, slot.name
        if slot.depth > MAX_DEPTH:
            holds_secret = slot.is_secret or slot.field.may_hold_secret
            return JsonBox(replace(slot, is_secret=holds_secret), entries.text(name))
        was_folded = slot.is_posted and entries.text(f"{name}..state") == "folded"
        was_open = slot.is_posted and entries.any_within(name) and not was_folded
        slot = replace(slot, is_posted=was_open)
        if name == self._to_unfold:
            self.edited = self._with_default(slot)
            return self.edited
        return Folded(slot) if was_folded or self._starts_folded(slot) else self._with_default(slot)

    def _with_default(self, slot: Slot) -> Control:
        """A container that starts from its field's default, and can tell if it still shows that."""
        slot = replace(slot, field=slot.field.unfolded())
        default = slot.field.schema.get("default")
        at_default = replace(slot, is_posted=False, start=default)
        is_at_default = not slot.is_posted and slot.start is ABSENT
        control = self._unfolded(at_default if is_at_default else slot)
        if default not in (None, [], {}) and not slot.field.required:
            # Not the default itself, which may write a value differently or leave a checkbox out.
            twin = control if is_at_default else Builder(Entries())._unfolded(at_default)
            control.as_default = twin.filled
        return control

    def _starts_folded(self, slot: Slot) -> bool:
        if slot.is_posted or slot.start not in (ABSENT, None):
            return False
        # A union's kinds are as deep as the union, so depth alone would not stop nested ones.
        is_nested = slot.depth > 1 or (slot.is_implied and bool(slot.field.kinds))
        return slot.field.is_folded or (is_nested and self._new_controls > _MAX_UNFOLDED)

    def _unfolded(self, slot: Slot) -> Control:
        field = slot.field
        if field.kinds:
            return self._choice(slot)
        if field.positions:
            return self._positions(slot)
        if field.types == {"array"}:
            if field.item and field.item.choices and not field.item.nullable:
                return TickBoxes(slot, field.item, self._entries.texts(f"{slot.name}..tick"))
            return self._list(slot)
        return self._group(slot) if field.is_record else self._map(slot)

    def _group(self, slot: Slot) -> Control:
        field = slot.field
        start = slot.start if isinstance(slot.start, dict) else {}
        parts = {part.path[-1]: part for part in field.all_properties}
        inside = _inside(slot, list(parts.values()))
        named = {}
        for key, part in parts.items():
            if key not in field.tags:
                name = inner_name(slot.name, key)
                inner = inside.inner(part, name, label_of(part), start.get(key, ABSENT))
                named[key] = self.build(inner)
        others = {key: value for key, value in start.items() if key not in parts}
        rows = self._map(_for_others(inside, others)) if field.takes_other_keys else None
        return Group(slot, named, rows)

    def _positions(self, slot: Slot) -> Control:
        field = slot.field
        start = slot.start if isinstance(slot.start, list) else []
        inside = _inside(slot, field.positions)
        named = {}
        for i, part in enumerate(field.positions):
            part = replace(part, required=i < field.schema.get("minItems", 0))
            label = part.title or f"Item {i + 1}"
            first = start[i] if i < len(start) else ABSENT
            named[i] = self.build(inside.inner(part, f"{slot.name}.{i}", label, first))
        rows = self._list(_for_others(inside, start[len(named) :])) if field.item else None
        return Positions(slot, named, rows)

    def _list(self, slot: Slot) -> Rows:
        item = slot.field.item or FormField.of({})
        starts = slot.start if isinstance(slot.start, list) else []
        return self._rows(Rows, slot, item, starts, self.build)

    def _map(self, slot: Slot) -> Rows:
        def pair(row: Slot) -> Control:
            key, start = (ABSENT, ABSENT) if row.start is ABSENT else row.start
            key_slot = row.inner(slot.field.key, f"{row.name}.key", "Key", key)
            value_slot = row.inner(row.field, f"{row.name}.value", "Value", start)
            return Pair(
                row,
                self.build(replace(key_slot, is_secret=False)),
                self.build(replace(value_slot, depth=row.depth)),
            )

        starts = list(slot.start.items()) if isinstance(slot.start, dict) else []
        return self._rows(Map, slot, slot.field.other_value, starts, pair)

    def _rows(
        self,
        kind: type[Rows],
        slot: Slot,
        item: FormField,
        starts: list[Any],
        build_row: Callable[[Slot], Control],
    ) -> Rows:
        rows: dict[str, Control] = {}

        def add(number: str, start: Any = ABSENT, *, is_posted: bool = False) -> Control:
            name, label = f"{slot.name}.{number}", f"Row {len(rows) + 1}"
            row = replace(slot.inner(item.unfolded(), name, label, start), is_posted=is_posted)
            rows[number] = build_row(replace(row, must_show_use=True, is_implied=True))
            return rows[number]

        if slot.is_posted:
            for number in filter(_is_row_number, self._entries.texts(f"{slot.name}..row")):
                if f"{slot.name}.{number}" != self._to_remove:
                    add(number, is_posted=True)
        else:
            for i, start in enumerate(starts):
                add(str(i), start)
            for i in range(0 if starts else _blank_rows(slot.field, item)):
                if not needs_entry(add(str(i))):
                    del rows[str(i)]
        added = add(str(max(map(int, rows), default=-1) + 1)) if slot.name == self._to_add else None
        control = kind(slot, rows)
        if added or self._to_remove.rpartition(".")[0] == slot.name:
            self.edited = added or control
        return control

    def _choice(self, slot: Slot) -> Control:
        fields = slot.field.kinds
        if slot.is_posted:
            number = self._entries.text(f"{slot.name}..kind")
        else:
            candidates = [] if slot.start in (ABSENT, None) else fields
            number = next((str(i) for i, f in enumerate(candidates) if f.fits(slot.start)), "")
        kinds = {}
        for i, (field, label) in enumerate(zip(fields, kind_labels(fields), strict=True)):
            start = slot.start if str(i) == number else ABSENT
            kind = slot.inner(field, f"{slot.name}..{i}", label, start)
            kind = replace(kind, depth=slot.depth, in_optional=False, is_implied=True)
            kinds[str(i)] = self.build(replace(kind, must_show_use=field.is_scalar))
        return Choice(slot, list(kinds.values()), kinds.get(number))


def _is_one_entry(slot: Slot) -> bool:
    field = slot.field.unfolded()
    return bool(field.choices) or field.is_scalar or field.is_any or not field.types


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
    others = slot.inner(slot.field.for_others, f"{slot.name}..more", "More", start)
    return replace(others, depth=slot.depth)


def _blank_rows(field: FormField, item: FormField) -> int:
    """How many are shown from the start, to save presses of the button."""
    if not field.required or field.nullable or any(f.recursive for f in (item, *item.branches)):
        return 0
    return int(min(field.schema.get("minItems") or 1, _MAX_FIRST_ROWS))

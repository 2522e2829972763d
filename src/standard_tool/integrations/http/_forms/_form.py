"""A tool's input as a form: its controls, its arguments, and its errors beside their controls."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from standard_tool._check import Check, Part, messages
from standard_tool._issues import format_path
from standard_tool._json import MAX_ISSUES, Path, decode, encode
from standard_tool._jsonschema import Schema
from standard_tool._secrets import masked
from standard_tool.errors import SchemaError
from standard_tool.integrations.http._forms._controls import (
    ABSENT,
    Control,
    Group,
    Page,
    Pair,
    Record,
    Slot,
    build,
)
from standard_tool.integrations.http._forms._entries import Entries
from standard_tool.integrations.http._forms._field import FormField
from standard_tool.integrations.http._forms._wording import describe_issue
from standard_tool.spec import Issue

_INVALID_KEY = messages.invalid_key("")


class Form:
    """A form with its posted entries. With none, it is the form as it first appears."""

    def __init__(self, schema: Schema | None, entries: Entries | None = None) -> None:
        self._schema = schema
        self._entries = entries or Entries()
        page, field = Page(self._entries), FormField.of_input(schema)
        slot = Slot(page, field, "", is_posted=entries is not None)
        self.root: Control
        if field.is_record and not field.kinds and "object" in field.types:
            self.root = Record(replace(slot, field=replace(field, nullable=False)))
        else:
            self.root = build(replace(slot, name="arguments", trail=("Input",)))
        self.arguments = None if self.root.value is ABSENT else self.root.value
        self.entries_to_keep = self._entries.masked(page.secrets)
        self.is_edit = bool(page.to_add or page.to_remove or page.to_unfold)
        """Whether it was posted to add or remove controls, and not to run the tool."""
        self.focused = page.edited
        """The control to focus after such an edit."""
        while isinstance(self.focused, Group | Pair) and self.focused.parts:
            self.focused = self.focused.parts[0]
        self.may_have_more_errors = False
        """Whether the check stopped at the most issues that it reports."""
        # The page carries its messages, since finding them again could run the tool.
        for control in self.root.in_use() if self.is_edit else ():
            control.problems += self._entries.texts(f"{control.name}..problem")

    @property
    def arguments_to_approve(self) -> Any:
        """Its arguments with secrets masked, and the default of each that was left to it."""
        arguments = self.arguments
        if isinstance(arguments, dict):
            fields = [field for field in self.root.field.properties if not field.is_secret]
            defaults = {field.path[-1]: field.schema.get("default") for field in fields}
            left = {k: v for k, v in defaults.items() if v is not None and k not in arguments}
            arguments = arguments | left
        return masked(arguments, [Part(self._schema or {})])

    @property
    def invalid(self) -> list[Control]:
        """The controls that have problems, in the order of the page."""
        return [control for control in self.root.in_use() if control.problems]

    def find_errors(self) -> bool:
        """Mark the entries that cannot be sent. If there are any, mark all other errors too."""
        for control in self.root.in_use():
            is_missing = control.is_required and control.value is ABSENT
            if is_missing or control.error:
                control.problems.append(control.error or control.when_blank)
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
        longest = max(self.root.in_use(), key=lambda control: len(control.text))
        if longest.text:
            longest.problems.append("This is the longest entry.")

    def _locate(self, issue: Issue) -> tuple[Control, Path, str]:
        if issue.message.startswith(_INVALID_KEY):
            holder, rest = self.root.locate(issue.path[:-1])
            if not rest and isinstance(row := holder.part_at(issue.path[-1]), Pair):
                return row.parts[0], (), issue.message.removeprefix(_INVALID_KEY)
        return *self.root.locate(issue.path), issue.message

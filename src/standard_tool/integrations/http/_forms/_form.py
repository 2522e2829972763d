"""A tool's input as a form: its controls, the arguments that they make, and what is wrong."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from standard_tool._check import Check, messages
from standard_tool._issues import format_path
from standard_tool._json import MAX_ISSUES, Path
from standard_tool._jsonschema import Schema
from standard_tool.errors import SchemaError
from standard_tool.integrations.http._forms._building import Builder
from standard_tool.integrations.http._forms._containers import Group, Pair, repeated_keys
from standard_tool.integrations.http._forms._control import ABSENT, Control
from standard_tool.integrations.http._forms._entries import Entries
from standard_tool.integrations.http._forms._field import FormField
from standard_tool.integrations.http._forms._inputs import Input
from standard_tool.integrations.http._forms._wording import word_issue
from standard_tool.spec import Issue

_INVALID_KEY = messages.invalid_key("")


class Form:
    """One filling of a form. With no entries, it is the form as it first appears."""

    def __init__(self, schema: Schema | None, entries: Entries | None = None) -> None:
        self._schema = schema
        self._entries = entries or Entries()
        builder = Builder(self._entries)
        self.root = builder.root(FormField.of_input(schema), is_posted=entries is not None)
        self.is_edit = builder.is_edit
        """Whether it was posted to add or remove controls, and not to run the tool."""
        self.focused = builder.edited
        """The control that the person goes on from, after such an edit."""
        while isinstance(self.focused, Group | Pair) and self.focused.parts:
            self.focused = self.focused.parts[0]
        self.may_have_more_faults = False
        """Whether the check stopped at the most issues that it gives."""
        self._secrets = builder.secrets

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
    def faulty(self) -> list[Control]:
        """The controls that have problems, in the order of the page."""
        return [control for control in self.root.in_use() if control.problems]

    def find_faults(self) -> bool:
        """Note what keeps the entries from being sent and, if there is any, all other mistakes."""
        controls = list(self.root.in_use())
        for control in controls:
            control.problems = control.problems or list(control.own_faults())
        for control in repeated_keys(controls):
            control.problems.append("This key is already used.")
        for name in self._entries.unasked()[:1]:
            self.root.problems.append(f"The form has no field {format_path([name])}.")
        if not self.faulty:
            return False
        if self._schema is not None:
            # Another library's tool may advertise a schema that only that library can check.
            with suppress(SchemaError):
                self.place(Check(self._schema).issues(self.arguments))
        return True

    def place(self, issues: Sequence[Issue]) -> None:
        """Put each issue beside the innermost control on its path."""
        self.may_have_more_faults = len(issues) >= MAX_ISSUES
        # The check sees only a stand-in for what could not be read.
        faulty = set(self.faulty)
        for issue in issues:
            control, rest, message = self._locate(issue)
            # A path that no control has is from a kind of union that was not the chosen one.
            is_about_another_kind = rest and not faulty.isdisjoint(control.parts)
            if control not in faulty and not is_about_another_kind:
                control.problems.append(word_issue(control, message, rest))

    def point_at_longest(self) -> None:
        """Say where to begin, when the input as a whole is too large."""
        inputs = [control for control in self.root.in_use() if isinstance(control, Input)]
        if longest := max(inputs, key=lambda control: len(control.text), default=None):
            longest.problems.append("This is the longest entry.")

    def _locate(self, issue: Issue) -> tuple[Control, Path, str]:
        if issue.message.startswith(_INVALID_KEY):
            holder, rest = self.root.locate(issue.path[:-1])
            if not rest and isinstance(row := holder.part_at(issue.path[-1]), Pair):
                return row.key, (), issue.message.removeprefix(_INVALID_KEY)
        return *self.root.locate(issue.path), issue.message

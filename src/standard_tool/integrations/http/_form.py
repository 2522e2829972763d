"""A tool's input as form controls, and a posted form as its input."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from standard_tool._fields import Field, as_json
from standard_tool._json import InvalidData, Limits, parse
from standard_tool._jsonschema import Schema
from standard_tool._jsonschema.formats import completed_time
from standard_tool.errors import _format_issues, _format_path
from standard_tool.spec import Issue

_ABSENT: Any = object()
_INPUT_TYPES = {"date": "date", "email": "email", "uri": "url", "password": "password"}
_PICKERS = {"time": "time", "date-time": "datetime-local"}
_EXAMPLES = {"time": "09:30:00Z", "date-time": "2030-01-31T09:30:00Z", "duration": "P1DT2H30M"}
_LONG_TEXT = 200


class Control:
    """One field on the page.

    Inside an optional group everything starts blank, so that an untouched group is left out.
    """

    def __init__(self, field: Field, *, starts_blank: bool = False) -> None:
        self.field = field
        self._starts_blank = starts_blank
        keys = (key.replace("\\", "\\\\").replace(".", "\\.") for key in field.path)
        self.name = ".".join(keys) or "arguments"
        self.key = field.path[-1] if field.path else self.name
        self.label = field.schema.get("title") or self.key
        self.required = field.required and not field.nullable
        self.example = _EXAMPLES.get(field.schema.get("format", ""), "")
        blank = starts_blank or not self.required
        parts = field.properties if self.kind == "group" else []
        self.children = [Control(part, starts_blank=blank) for part in parts]

    @cached_property
    def kind(self) -> str:
        """`group`, `json`, `select`, `textarea`, or the type of an `<input>`."""
        field, schema = self.field, self.field.schema
        if field.is_group or (field.is_empty and not field.path):
            return "group"
        if field.choices:
            return "select"
        if field.types == {"boolean"}:
            # A checkbox has no third state for "not given".
            has_two = not field.nullable and (field.required or field.default in ("true", "false"))
            return "checkbox" if has_two and not self._starts_blank else "select"
        if not field.is_scalar:
            return "json"
        if field.types <= {"integer", "number"}:
            return "number"
        form = "" if field.branches else schema.get("format", "")
        # A picker cannot give the UTC offset that a pattern may demand.
        if form in _PICKERS and "pattern" not in schema:
            return _PICKERS[form]
        is_long = schema.get("maxLength", 0) > _LONG_TEXT or "\n" in str(schema.get("default"))
        is_long |= "contentMediaType" in schema
        return _INPUT_TYPES.get(form, "textarea" if is_long else "text")

    @cached_property
    def options(self) -> dict[str, Any]:
        """A select's values, by their text. JSON tells `"1"` from `1`, and `""` from no choice."""
        choices = self.field.choices or [True, False]
        plain = all(isinstance(choice, str) and choice.strip() for choice in choices)
        return {choice if plain else as_json(choice): choice for choice in choices}

    @property
    def initial(self) -> str:
        """What the control shows at first. Other defaults are left for the tool to apply."""
        default = self.field.default
        if self.kind == "checkbox":
            return "true" if default == "true" else ""
        if self.kind == "select" and not self._starts_blank:
            return next((t for t, value in self.options.items() if as_json(value) == default), "")
        return ""

    def wording(self, issue: Issue) -> str:
        """An issue as it reads beside this control, with the rest of its path."""
        return _format_issues([Issue(issue.message, issue.path[len(self.field.path) :])])

    def walk(self) -> Iterator["Control"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def read(self, entries: Mapping[str, str], faults: list[Issue]) -> Any:
        if self.kind == "group":
            if self.required or any(entries.get(control.name) for control in self.walk()):
                values = {child.key: child.read(entries, faults) for child in self.children}
                return {key: value for key, value in values.items() if value is not _ABSENT}
        elif text := entries.get(self.name, "").replace("\r\n", "\n"):
            if self.kind != "json":
                return self._scalar(text)
            try:
                return parse(text, Limits()) if text.strip() else self._blank
            except InvalidData as error:
                faults += (Issue(i.message, self.field.path + i.path) for i in error.issues)
        return self._blank

    @property
    def _blank(self) -> Any:
        if self.kind == "checkbox":
            return False
        return None if self.field.required and self.field.nullable else _ABSENT

    def _scalar(self, text: str) -> Any:
        if self.kind == "select" and text in self.options:
            return self.options[text]
        if self.kind == "checkbox" and text == "on":
            return True
        if self.kind in _PICKERS.values():
            return completed_time(text) or text
        return self.field.read(text)


class Form:
    def __init__(self, schema: Schema | None) -> None:
        self.root = Control(Field.of_input(schema))
        self._inputs = {control.name for control in self.root.walk() if control.kind != "group"}

    def initial(self) -> dict[str, str]:
        return {control.name: control.initial for control in self.root.walk()}

    def read(self, entries: Mapping[str, str]) -> tuple[Any, list[Issue]]:
        """Give the tool's arguments, and the faults that keep them from being sent."""
        unknown = [name for name in entries if name not in self._inputs]
        faults = [Issue(f"the form has no field {_format_path([name])}") for name in unknown[:1]]
        value = self.root.read(entries, faults)
        return None if value is _ABSENT else value, faults

    def place(self, issues: Iterable[Issue]) -> dict[Control, list[Issue]]:
        """Put each issue at the innermost control on its path."""
        placed = defaultdict(list)
        for issue in issues:
            control = self.root
            for key in issue.path:
                if not (inner := next((c for c in control.children if c.key == key), None)):
                    break
                control = inner
            placed[control].append(issue)
        return dict(placed)

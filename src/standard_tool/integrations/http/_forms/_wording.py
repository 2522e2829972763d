"""A field's rules and the check's issues, which are worded for a model, in a person's words."""

import re
from collections.abc import Iterator
from typing import Any

from standard_tool._check import messages
from standard_tool._fields import as_json
from standard_tool._issues import format_path
from standard_tool._json import Path
from standard_tool.integrations.http._forms._controls import (
    Control,
    JsonBox,
    Rows,
    TextBox,
    TickBoxes,
    entry_for,
)
from standard_tool.integrations.http._forms._field import FormField, option_label
from standard_tool.integrations.http._forms._patterns import describe_pattern

_PATTERN = "expected a string matching the pattern "
_NUMBERS = ({"integer"}, {"number"})
# The others have a picker, or need no words.
_NAMED_FORMATS = ("decimal", "duration", "email", "uuid")
_GOT = re.compile(r"( or null)?, got (an? \w+|null)$| or null$")
_PLAINER = {
    "an integer": "a whole number",
    "a string in the": "text in the",
    "a string": "text",
    "a boolean": "yes or no",
    "an array": "a list",
    "an object": "keys and values",
    "a URI": "a full address, such as https://example.com",
    "a date-time (YYYY-MM-DDTHH:MM:SS)": "a date and a time",
    "an ISO 8601 duration (such as P1DT2H30M)": "a length of time, such as 1h 30m",
    "a UTC offset (Z or +HH:MM)": "a time that ends in its offset from UTC, such as +01:00 or Z",
    "no UTC offset": "a time with no offset from UTC",
    "unique items": "each item only once",
}
_JARGON = re.compile("|".join(map(re.escape, _PLAINER)))
_SENTENCES = {
    messages.AMBIGUOUS: "These entries fit more than one of the alternatives. Give only one.",
    messages.MISMATCH: "These entries do not fit together.",
    messages.SAME_KEY: "This key is already used, in another spelling.",
    messages.SAME_ITEM: "Enter each item only once.",
    messages.INEXACT_INTEGER: "Enter this number in digits alone.",
    messages.NOT_ALLOWED: "Leave this blank.",
}


def describe_issue(control: Control, message: str, rest: Path = ()) -> str:
    """An issue as it reads beside a control. `rest` is what is left of its path there."""
    if rest and not message.startswith(messages.MISSING):
        return f"At {format_path(rest)}: {message}"
    if rest:
        return f"Add {format_path(rest)}."
    if message.startswith(messages.MISSING) or (control.is_blank and message.endswith("got null")):
        return control.when_blank
    if message in _SENTENCES:
        return _SENTENCES[message]
    if message.startswith(_PATTERN):
        words = describe_pattern(message.removeprefix(_PATTERN))
        return f"Enter {words}." if words else f"This is not in the right form{_such_as(control)}."
    if message.startswith("expected "):
        verb = "Tick" if isinstance(control, TickBoxes) else "Enter"
        return f"{verb} {_plain(control, message)}."
    if message.startswith("required when "):
        return f"Fill this in too, since {message.removeprefix('required when ')}."
    # The message of the author's own validator is kept as it is.
    return message


def rules(control: Control) -> str:
    """What a control takes, and what applies if it is left blank, as a line under its label."""
    found = dict.fromkeys(filter(None, _rules(control)))
    return " ".join(f"{rule[0].upper()}{rule[1:]}." for rule in found)


def undescribed_pattern(control: Control) -> str | None:
    """The control's regular expression, if there are no simple words for it."""
    schema = control.field.schema
    if "pattern" not in schema or not messages.broken(schema, "pattern").startswith(_PATTERN):
        return None
    return None if describe_pattern(schema["pattern"]) else str(schema["pattern"])


def default_label(field: FormField) -> str:
    """A scalar default as a person reads it, or nothing."""
    default: Any = field.schema.get("default")
    if default is None or isinstance(default, dict | list):
        return ""
    return option_label(field, entry_for(default, field.schema.get("format", "")), default)


def _rules(control: Control) -> Iterator[str | None]:
    field, schema = control.field, control.field.schema
    if isinstance(control, JsonBox):
        yield "text, a number or any JSON" if field.is_any else f"JSON: {field.outline}"
    elif field.branches and field.is_scalar and not field.choices:
        yield _plain(control, " or ".join(map(_takes, field.branches)))
    elif not field.choices and (field.types in _NUMBERS or schema.get("format") in _NAMED_FORMATS):
        yield _plain(control, _takes(field))
    for keyword in messages.ASSERTIONS:
        if schema.get(keyword, False) is False or _is_obvious(control, keyword):
            continue
        rule = messages.broken(schema, keyword)
        yield (
            describe_pattern(schema[keyword])
            if rule.startswith(_PATTERN)
            else _plain(control, rule)
        )
    if schema.get("deprecated"):
        yield "deprecated"
    is_typed = isinstance(control, TextBox | JsonBox) and not control.slot.is_secret
    if is_typed and (default := default_label(field)):
        yield f"default: {default}"


def _is_obvious(control: Control, keyword: str) -> bool:
    if keyword.endswith("Items") and control.field.positions:
        return True
    is_least = keyword == "minLength" and control.field.schema[keyword] <= 1
    return is_least or (keyword == "uniqueItems" and isinstance(control, TickBoxes))


def _takes(field: FormField) -> str:
    nouns = map(as_json, field.choices) if field.choices else messages.nouns(field.schema)
    return " or ".join(dict.fromkeys(nouns))


def _plain(control: Control, message: str) -> str:
    text = _GOT.sub("", message.removeprefix("expected "))
    if not text.startswith("one of "):
        text = _JARGON.sub(lambda match: _PLAINER[match[0]], text)
    if isinstance(control, Rows):
        return re.sub(r"(?<=\d )(item|key)", "row", text)
    return re.sub(r"(?<=\d) items?", "", text) if isinstance(control, TickBoxes) else text


def _such_as(control: Control) -> str:
    examples = control.field.schema.get("examples")
    return f", such as {examples[0]}" if isinstance(examples, list) and examples else ""

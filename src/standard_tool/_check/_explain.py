"""Lists the issues of invalid data, lazily and in path order, so the first few cost little."""

from collections.abc import Iterator
from typing import Any

from standard_tool._check import messages
from standard_tool._check._parts import (
    Part,
    accepted,
    alternatives,
    folded,
    has,
    held,
    inside,
    is_same_word,
    parts_of,
    ranked,
    refused_keys,
    tag_of,
)
from standard_tool._json import Path
from standard_tool._jsonschema import formats, json_type
from standard_tool.spec import Issue

# A string that is this long, and too long, is not worth searching for its pattern as well.
_LONG = 1000


def explain(nodes: list[Part], data: Any, path: Path = ()) -> Iterator[Issue]:
    """Yield at least one issue for `data`, which one of `nodes` refuses."""
    union_issues: list[Issue] = []

    def pick(node: Part, keyword: str) -> Part | None:
        outcome = _branch(node.unions[keyword], keyword, data, path)
        if isinstance(outcome, Issue):
            union_issues.append(outcome)
            return None
        return outcome

    parts = parts_of(nodes, data, pick)
    if wrong := next(filter(None, (_wrong_kind(part, data) for part in parts)), None):
        yield Issue(wrong, path)
        return
    own = dict.fromkeys(message for part in parts for message in _broken(part, data))
    found = False
    for issues in (union_issues, [Issue(m, path) for m in own], _within(parts, data, path)):
        for issue in issues:
            found = True
            yield issue
    if not found:
        culprit = next((part for part in reversed(parts) if not part.accepts(data)), parts[0])
        yield Issue(messages.unmet(culprit.schema), path)


def _branch(branches: list[Part], keyword: str, data: Any, path: Path) -> Part | Issue | None:
    """The branch to report on, or the union's own issue, or None if the union is satisfied."""
    fitting = ranked(branches, data)
    matches = [branch for branch in fitting if branch.accepts(data)]
    if matches:
        return Issue(messages.AMBIGUOUS, path) if keyword == "oneOf" and matches[1:] else None
    if not fitting or all(branch.members is not None for branch in fitting):
        return Issue(_expected(branches, data), path)
    tag = tag_of(fitting) if isinstance(data, dict | list) else None
    if tag is None:
        return fitting[0]
    tags = [branch.slots[tag] for branch in fitting]
    if not has(data, tag):
        message = f"{messages.MISSING}; {_expected(tags, None, by_value=True)}"
        return Issue(message, (*path, tag))
    for branch, node in zip(fitting, tags, strict=True):
        if node.accepts(data[tag]):
            return branch
    return Issue(_expected(tags, data[tag], by_value=True), (*path, tag))


def _expected(branches: list[Part], data: Any, *, by_value: bool = False) -> str:
    parts = alternatives(branches)
    members = [member for part in parts for member in part.own_members or ()]
    if by_value:
        return _wrong_value([], sorted(members, key=repr), data)
    nouns = [noun for part in parts if not part.own_members for noun in messages.nouns(part.schema)]
    return _wrong_value(nouns, members, data) if nouns or members else messages.MISMATCH


def _wrong_value(nouns: list[str], members: list[Any], data: Any) -> str:
    message = messages.wrong_value(nouns, members, data)
    if not isinstance(data, str):
        return message
    key = folded(data)
    alike = [member for member in members if isinstance(member, str) and folded(member) == key]
    is_symbol = len(alike) == 1 and not is_same_word(alike[0], data, members)
    return messages.with_hint(message, members, data, alike if is_symbol else [])


def _wrong_kind(node: Part, data: Any) -> str | None:
    """A wrong type or enum value, which makes other issues with the value irrelevant."""
    if node.is_false or node.own_members == []:
        return messages.NOT_ALLOWED
    if node.own_members and not node.holds("const" if "const" in node.schema else "enum", data):
        return _wrong_value([], node.own_members, data)
    if "type" in node.schema and not node.holds("type", data):
        return messages.wrong_value(messages.nouns(node.schema), [], data)
    return None


def _broken(node: Part, data: Any) -> list[str]:
    schema = node.schema
    keywords = []
    if "format" in schema and not node.holds("format", data):
        keywords = ["format"]
    elif json_type(data) == "string" and formats.is_numeral(schema):
        keywords = formats.broken_bounds(schema, data)
    elif isinstance(data, str) and len(data) > max(schema.get("maxLength", len(data)), _LONG):
        keywords = ["maxLength"]
    keywords = keywords or [
        word for word in messages.ASSERTIONS if word in schema and not node.holds(word, data)
    ]
    return [messages.broken(schema, keyword) for keyword in keywords]


def _within(parts: list[Part], data: Any, path: Path) -> Iterator[Issue]:
    if isinstance(data, list):
        for i in refused_keys(parts, data):
            yield from explain(inside(parts, i), data[i], (*path, i))
    elif isinstance(data, dict):
        yield from _keys(parts, data, path)


def _keys(parts: list[Part], data: dict[str, Any], path: Path) -> Iterator[Issue]:
    missing: dict[str, str] = {}
    for part in parts:
        for given, needed in part.schema.get("dependentRequired", {}).items():
            missing |= {key: messages.needed_with(given) for key in needed if given in data}
        missing |= dict.fromkeys(part.schema.get("required", ()), messages.MISSING)
    names = held(parts, "propertyNames")
    for key in sorted(missing.keys() | data.keys()):
        if key not in data:
            yield Issue(missing[key], (*path, key))
        elif (allowed := _allowed_instead(parts, key)) is not None:
            unused = [name for name in allowed if name not in data]
            yield Issue(messages.unknown_key(key, allowed, unused), (*path, key))
        else:
            if names and not accepted(names, key):
                for issue in explain(names, key):
                    yield Issue(messages.invalid_key(issue.message), (*path, key))
            if not accepted(nodes := inside(parts, key), data[key]):
                yield from explain(nodes, data[key], (*path, key))


def _allowed_instead(parts: list[Part], key: str) -> list[str] | None:
    """The keys that are allowed, if `key` is not one of them."""
    for part in parts:
        if part.schema.get("additionalProperties") is False and not part.declared(key):
            return list(part.own_properties)
        if part.schema.get("unevaluatedProperties") is False:
            others = [*parts, *part.alternatives]
            if not inside(others, key):
                return list({name for other in others for name in other.own_properties})
    return None

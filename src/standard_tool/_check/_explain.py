"""Lists the issues of invalid data, lazily and in path order, so the first few cost little."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from standard_tool._check import messages
from standard_tool._check._parts import (
    ANYTHING,
    Part,
    all_of,
    folded,
    has,
    is_same_word,
    ranked,
    tag_of,
)
from standard_tool._json import Path
from standard_tool._jsonschema import ANNOTATIONS, formats, json_type
from standard_tool.spec import Issue

# A string that is this long, and too long, is not worth searching for its pattern as well.
_LONG = 1000


def explain(node: Part, data: Any, path: Path = ()) -> Iterator[Issue]:
    """Yield at least one issue for `data`, which `node` refuses."""
    union_issues: list[Issue] = []

    def pick(part: Part, keyword: str) -> Part | None:
        outcome = _branch(part, keyword, data, path)
        if isinstance(outcome, Issue):
            union_issues.append(outcome)
            return None
        return outcome

    parts = node.applying(data, pick)
    if wrong := next(filter(None, (_wrong_kind(part, data) for part in parts)), None):
        yield Issue(wrong, path)
        return
    own = dict.fromkeys(message for part in parts for message in _broken(part, data))
    issues = chain(union_issues, [Issue(m, path) for m in own], _within(all_of(parts), data, path))
    if first := next(issues, None):
        yield first
        yield from issues
    else:
        culprit = next((part for part in reversed(parts) if not part.accepts(data)), parts[0])
        yield Issue(messages.unmet(culprit.schema), path)


def _branch(part: Part, keyword: str, data: Any, path: Path) -> Part | Issue | None:
    """The branch to report on, or the union's own issue, or None if the union is satisfied."""
    branches = part.unions[keyword]
    fitting = ranked(branches, data)
    # One test of a bare union saves one for each branch, which would each search what they share.
    none_fits = part.schema.keys() - ANNOTATIONS == {"anyOf"} and not part.accepts(data)
    matches = [] if none_fits else [branch for branch in fitting if branch.accepts(data)]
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
    parts = [part for branch in branches for part in branch.alternatives]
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


def _within(node: Part, data: Any, path: Path) -> Iterator[Issue]:
    if isinstance(data, list):
        for i in node.refused_keys(data):
            yield from explain(node.inside(i), data[i], (*path, i))
    elif isinstance(data, dict):
        yield from _keys(node, data, path)


def _keys(node: Part, data: dict[str, Any], path: Path) -> Iterator[Issue]:
    missing: dict[str, str] = {}
    for dependencies in node.values_of("dependentRequired"):
        for given, needed in dependencies.items():
            missing |= {key: messages.needed_with(given) for key in needed if given in data}
    missing |= dict.fromkeys(node.required, messages.MISSING)
    names = node.under("propertyNames")
    for key in sorted(missing.keys() | data.keys()):
        if key not in data:
            yield Issue(missing[key], (*path, key))
        elif (allowed := _allowed_instead(node, key)) is not None:
            unused = [name for name in allowed if name not in data]
            yield Issue(messages.unknown_key(key, allowed, unused), (*path, key))
        else:
            if not names.accepts(key):
                for issue in explain(names, key):
                    yield Issue(messages.invalid_key(issue.message), (*path, key))
            if not (inner := node.inside(key)).accepts(data[key]):
                yield from explain(inner, data[key], (*path, key))


def _allowed_instead(node: Part, key: str) -> list[str] | None:
    """The keys that are allowed, if `key` is not one of them."""
    for part in node.whole:
        if part.schema.get("additionalProperties") is False and not part.declared(key):
            return list(part.own_properties)
        if part.schema.get("unevaluatedProperties") is False:
            evaluating = all_of([node, part.any_branch])
            if evaluating.inside(key) is ANYTHING:
                return list(evaluating.names)
    return None

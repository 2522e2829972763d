"""`standard-tool check`: run the suite on a bridge's models, or audit a user's own schemas."""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from typing import Any

from standard_tool._issues import shorten
from standard_tool._jsonschema import Place
from standard_tool._schemas import as_schema
from standard_tool._tools import Toolset, as_toolset
from standard_tool.cli._module_tools import is_tool
from standard_tool.cli._targets import UsageError, load, stdout_to_stderr
from standard_tool.conformance import Finding, Suite, audit_schema, audit_tool, run_all
from standard_tool.errors import SchemaError
from standard_tool.providers import anthropic, openai_responses

_LARGE = 4000
"""The characters in a definition that get a note: about 1,000 tokens."""
_NO_CONTEXT = "Working outside of"
_STATUSES = {"pass": "passed", "fail": "failed", "deviation": "deviations", "note": "notes"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target",
        metavar="TARGET",
        help="module:attr or file.py:attr, naming a schema, a model, a tool, a Toolset or a "
        "bridge's Suite; without :attr, the module's public tools",
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--fail-on-notes", action="store_true", help="exit with 1 for a note too")
    parser.add_argument(
        "--within",
        metavar="MODULE:ATTR",
        help="a context manager to run validators in, or a function that returns one, such as "
        "app.py:app.app_context",
    )


def run(args: argparse.Namespace) -> int:
    target = load(args.target)
    with stdout_to_stderr(), _context(args.within):
        findings = _findings(args.target, target)
    counts = Counter(finding.status for finding in findings)
    totals = {word: counts[status] for status, word in _STATUSES.items()}  # type: ignore[index]
    is_ok = not (counts["fail"] or (args.fail_on_notes and counts["note"]))
    if args.json:
        report = {"ok": is_ok, **totals, "findings": list(map(_as_data, findings))}
        print(json.dumps(report, indent=2))
    else:
        _print_findings(findings)
        print(", ".join(f"{word}: {count}" for word, count in totals.items()))
        if not args.within and any(_NO_CONTEXT in f.mismatch.got for f in findings if f.mismatch):
            print("Give the application's context with --within, as in app.py:app.app_context.")
    return 0 if is_ok else 1


def _print_findings(findings: list[Finding]) -> None:
    """Of the failures with one cause, only the first is printed whole."""
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(findings):
        if finding.status in ("fail", "note"):
            groups.setdefault(finding.cause or index, []).append(finding)
    for first, *others in groups.values():
        names = shorten(", ".join(other.name for other in others), 200)
        print(f"{first}\n  {len(others)} more:  {names}\n" if others else f"{first}\n")
    unmet = Counter((f.status, f.reason) for f in findings if f.status in ("deviation", "skip"))
    for (status, reason), count in unmet.items():
        print(f"{status.upper()} ({count}) {reason}")


def _context(target: str | None) -> AbstractContextManager[Any]:
    found: Any = nullcontext() if target is None else load(target, again=False)
    is_function = callable(found) and not isinstance(found, AbstractContextManager)
    manager = found() if is_function else found
    if not isinstance(manager, AbstractContextManager):
        raise UsageError(f"--within {target} is not a context manager, and does not return one")
    return manager


def _findings(name: str, target: Any) -> list[Finding]:
    if isinstance(target, Suite):
        return run_all(target)
    tools = list(target) if isinstance(target, Toolset | list | tuple) else [target]
    if all(map(is_tool, tools)):
        return [finding for tool in tools for finding in (*audit_tool(tool), *_notes(tool))]
    try:
        schema = as_schema(target)
    except SchemaError as error:
        raise UsageError(f"{name} is not a schema, a tool, a Toolset or a Suite: {error}") from None
    return audit_schema(name.rpartition(":")[2], schema)


def _notes(tool: Any) -> Iterator[Finding]:
    """What makes a tool hard for a model to use, though its schemas are true."""
    try:
        (definition,) = as_toolset(tool).definitions()
    except SchemaError as error:
        yield Finding(tool.name, "model", "note", reason=f"no model can be offered it: {error}")
        return
    parameters = Place(definition.input_schema).own_properties
    reasons = [] if definition.description.strip() else ["it has no description"]
    if unexplained := [name for name, place in parameters.items() if not _is_described(place)]:
        reasons.append(f"these parameters have no description: {', '.join(unexplained)}")
    for name, provider in {"OpenAI": openai_responses, "Anthropic": anthropic}.items():
        try:
            provider.definitions(tool, strict=True)
        except SchemaError as error:
            reasons.append(f"it has no strict form for {name}: {error}")
    parts = {"the description": _size(definition.description)}
    parts |= {f"the parameter {name}": _size(place.schema) for name, place in parameters.items()}
    shared = definition.input_schema.get("$defs", {})
    parts |= {f"the type {name}": _size(schema) for name, schema in shared.items()}
    total = _size([definition.name, definition.description, definition.input_schema])
    largest = max(parts, key=parts.__getitem__)
    if total > _LARGE:
        size = f"its definition is {total:,} characters in every request"
        reasons.append(f"{size}; the largest part is {largest}, with {parts[largest]:,}")
    yield from (Finding(tool.name, "model", "note", reason=reason) for reason in reasons)


def _is_described(place: Place) -> bool:
    return any(part.schema.get("description", "").strip() for part in place.alternatives)


def _size(data: Any) -> int:
    return len(json.dumps(data, separators=(",", ":"), ensure_ascii=False))


def _as_data(finding: Finding) -> dict[str, Any]:
    data = asdict(finding)
    data |= data.pop("mismatch") or {}
    return {key: value for key, value in data.items() if value is not None}

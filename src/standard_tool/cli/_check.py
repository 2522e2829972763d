"""`standard-tool check`: run the suite on a bridge's models, or audit a user's own schemas."""

import argparse
import json
from collections import Counter
from dataclasses import asdict
from typing import Any

from standard_tool._issues import shorten
from standard_tool._schemas import as_schema
from standard_tool._tools import Toolset
from standard_tool.cli._targets import UsageError, is_tool, load, stdout_to_stderr
from standard_tool.conformance import Finding, Suite, audit_schema, audit_tool, run_all
from standard_tool.errors import SchemaError

_STATUSES = {"pass": "passed", "fail": "failed", "deviation": "deviations", "note": "notes"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target",
        metavar="TARGET",
        help="module:attr or file.py:attr, naming a schema, a model, a tool, a Toolset or a "
        "bridge's Suite; without :attr, the module's public tools",
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def run(args: argparse.Namespace) -> int:
    target = load(args.target)
    with stdout_to_stderr():
        findings = _findings(args.target, target)
    counts = Counter(finding.status for finding in findings)
    totals = {word: counts[status] for status, word in _STATUSES.items()}  # type: ignore[index]
    if args.json:
        report = {"ok": not counts["fail"], **totals, "findings": list(map(_as_data, findings))}
        print(json.dumps(report, indent=2))
    else:
        groups: dict[object, list[Finding]] = {}
        for index, finding in enumerate(findings):
            if finding.status in ("fail", "note"):
                groups.setdefault(finding.cause or index, []).append(finding)
        for first, *others in groups.values():
            names = shorten(", ".join(other.name for other in others), 200)
            print(first, f"\n  {len(others)} more:  {names}" * bool(others), sep="", end="\n\n")
        unmet = Counter((f.status, f.reason) for f in findings if f.status in ("deviation", "skip"))
        for (status, reason), count in unmet.items():
            print(f"{status.upper()} ({count}) {reason}")
        print(", ".join(f"{word}: {count}" for word, count in totals.items()))
    return 1 if counts["fail"] else 0


def _findings(name: str, target: Any) -> list[Finding]:
    if isinstance(target, Suite):
        return run_all(target)
    tools = list(target) if isinstance(target, Toolset | list | tuple) else [target]
    if all(map(is_tool, tools)):
        return [finding for tool in tools for finding in audit_tool(tool)]
    try:
        schema = as_schema(target)
    except SchemaError as error:
        raise UsageError(f"{name} is not a schema, a tool, a Toolset or a Suite: {error}") from None
    return list(audit_schema(name.rpartition(":")[2], schema))


def _as_data(finding: Finding) -> dict[str, Any]:
    data = asdict(finding)
    data |= data.pop("mismatch") or {}
    return {key: value for key, value in data.items() if value is not None}

"""The tables of docs/support.md. `python -m tests.conformance.support` rewrites them."""

import re
from collections import Counter
from functools import cache
from importlib import import_module
from pathlib import Path

from standard_tool.conformance._findings import RULES
from standard_tool.conformance._suite import run_all

PAGE = Path(__file__).parents[2] / "docs" / "support.md"
GENERATED = re.compile("(?<=<!-- generated -->\n).*(?=\n<!-- end -->)", re.DOTALL)
BRIDGES = ("pydantic", "msgspec", "attrs", "marshmallow", "json_schema", "drf", "mashumaro")


@cache
def suite_of(bridge):
    """The bridge's suite, which runs each case once for its test and for the tables."""
    suite = import_module(f"tests.reference.{bridge}_models").suite
    suite._run = cache(suite._run)
    return suite


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def share(findings, rule):
    statuses = [finding.status for finding in findings if finding.rule == rule]
    passed, run = statuses.count("pass"), len(statuses) - statuses.count("skip")
    return f"**{passed} of {run}**" if passed < run else passed or "n/a"


def tables(bridges):
    results = {bridge: run_all(suite_of(bridge)) for bridge in bridges}
    yield row("Rule", "Cases", *bridges)
    yield "|---|" + "--:|" * (len(bridges) + 1)
    for rule in RULES:
        total = sum(finding.rule == rule for finding in results[bridges[0]])
        yield row(rule, total, *(share(findings, rule) for findings in results.values()))
    yield ""
    yield row("Bridge", "Its library has no")
    yield "|---|---|"
    for bridge in bridges:
        if lacks := dict.fromkeys(suite_of(bridge)._lacking.values()):
            yield row(bridge, ", ".join(lacks))
    yield ""
    yield row("Bridge", "Cases", "Why they are not met")
    yield "|---|--:|---|"
    for bridge, findings in results.items():
        reasons = Counter(
            finding.reason for finding in findings if finding.status not in ("pass", "skip")
        )
        yield from (row(bridge, count, reason) for reason, count in reasons.items())


def published_tables(bridge):
    """The page's tables, without the other bridges' columns and rows."""
    counts, *lists = GENERATED.search(PAGE.read_text("utf-8"))[0].split("\n\n")
    header, _, *rules = (line.strip("| ").split(" | ") for line in counts.splitlines())
    assert header[2:] == list(BRIDGES)
    lines = [row(*cells[:2], cells[header.index(bridge)]) for cells in (header, *rules)]
    lines.insert(1, "|---|--:|--:|")
    others = tuple(f"| {other} |" for other in BRIDGES if other != bridge)
    for table in lists:
        lines += ["", *(line for line in table.splitlines() if not line.startswith(others))]
    return lines


if __name__ == "__main__":
    generated = "\n".join(tables(BRIDGES))
    PAGE.write_text(GENERATED.sub(lambda _: generated, PAGE.read_text("utf-8")), "utf-8")

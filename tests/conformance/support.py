"""The tables of docs/support.md. `python -m tests.conformance.support` rewrites them."""

import re
from collections import Counter
from pathlib import Path

from standard_tool.conformance._findings import RULES
from standard_tool.conformance._suite import run_all
from tests.conformance.test_bridges import BRIDGES, suite_of

PAGE = Path(__file__).parents[2] / "docs" / "support.md"


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def share(findings, rule):
    statuses = [finding.status for finding in findings if finding.rule == rule]
    passed, run = statuses.count("pass"), len(statuses) - statuses.count("skip")
    return f"**{passed} of {run}**" if passed < run else passed or "n/a"


def tables():
    results = {bridge: run_all(suite_of(bridge)) for bridge in BRIDGES}
    yield row("Rule", "Cases", *BRIDGES)
    yield "|---|" + "--:|" * (len(BRIDGES) + 1)
    for rule in RULES:
        total = sum(finding.rule == rule for finding in results[BRIDGES[0]])
        yield row(rule, total, *(share(findings, rule) for findings in results.values()))
    yield ""
    yield row("Bridge", "Its library has no")
    yield "|---|---|"
    for bridge in BRIDGES:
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


def current_page():
    generated = "\n".join(["<!-- generated -->", *tables(), "<!-- end -->"])
    block = re.compile("<!-- generated -->.*<!-- end -->", re.DOTALL)
    text, count = block.subn(lambda _: generated, PAGE.read_text("utf-8"))
    assert count == 1
    return text


if __name__ == "__main__":
    PAGE.write_text(current_page(), "utf-8")

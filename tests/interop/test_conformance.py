"""The official MCP conformance tool's scenarios for what the server offers."""

import json

import pytest

from tests.interop.node import HERE, node
from tests.mcp.support import SERVE, listening

TOOL = "node_modules/@modelcontextprotocol/conformance/dist/index.js"
SHARED = [
    "tools-list",
    "tools-call-simple-text",
    "tools-call-image",
    "tools-call-audio",
    "tools-call-embedded-resource",
    "tools-call-mixed-content",
    "tools-call-error",
    "tools-call-with-progress",
    "json-schema-2020-12",
    "dns-rebinding-protection",
]
SCENARIOS = {
    "2025-11-25": [*SHARED, "server-initialize", "ping"],
    "2026-07-28": [
        *SHARED,
        "server-stateless",
        "server-sse-multiple-streams",
        "caching",
        "http-header-validation",
        "http-custom-header-server-validation",
    ],
}
# These checks need prompts, resources, logging, or a tool that asks the client for something.
NOT_OFFERED = {
    "server-stateless": {
        "sep-2575-server-rejects-undeclared-capability",
        "sep-2575-missing-capability-http-400",
        "sep-2575-http-server-no-independent-requests-on-stream",
        "sep-2575-server-no-log-without-loglevel",
    },
    "caching": {
        "sep-2549-prompts-list-caching-hints",
        "sep-2549-resources-list-caching-hints",
        "sep-2549-resources-templates-list-caching-hints",
    },
}


@pytest.fixture(scope="module")
def url():
    with listening(*SERVE, HERE / "scenario_tools.py", "--http", "--port=0") as url:
        yield url


@pytest.mark.parametrize(
    ("revision", "scenario"),
    [(revision, scenario) for revision in SCENARIOS for scenario in SCENARIOS[revision]],
)
def test_scenario(revision, scenario, url, tmp_path):
    options = ["--scenario", scenario, "--spec-version", revision, "--timeout", "180000"]
    done = node(TOOL, "server", "--url", url, "--output-dir", tmp_path, *options)
    reports = list(tmp_path.glob("*/checks.json"))
    assert reports, done.stdout + done.stderr
    checks = json.loads(reports[0].read_bytes())
    faults = {check["id"] for check in checks if check["status"] in ("FAILURE", "WARNING")}
    assert faults == NOT_OFFERED.get(scenario, set()), done.stdout
    assert any(check["status"] == "SUCCESS" for check in checks)

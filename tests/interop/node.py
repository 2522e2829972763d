import os
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
# Mastra reports to PostHog, and may fetch a list of models.
_OFFLINE = {"MASTRA_TELEMETRY_DISABLED": "1", "MASTRA_OFFLINE": "1"}


def node(*arguments):
    assert (HERE / "node_modules").is_dir(), "run these tests with `nox -s interop`"
    return subprocess.run(
        ["node", *arguments],
        cwd=HERE,
        env=os.environ | _OFFLINE,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )

from typing import Literal

from standard_tool import Toolset, report_progress, tool
from tests.frameworks.loops import LOOPS
from tests.frameworks.test_export import count

loop = LOOPS["adk"]


def test_a_huge_output_schema_is_left_out():
    @tool
    def pick() -> Literal[tuple(f"choice-{n}" for n in range(2000))]:
        """Pick."""
        return "choice-1"

    seen = loop.run(loop.export(Toolset([pick, count])), [("pick", {})])
    assert seen.output_schemas == {"pick": None, "count": {"type": "integer"}}
    assert seen.answers == ["choice-1"]


def test_approved_calls_of_one_reply_each_report_their_progress():
    @tool(needs_approval=True)
    def copy(files: int) -> int:
        """Copy files."""
        report_progress(files)
        return files

    reply = [("copy", {"files": n}) for n in (1, 2)]
    seen = loop.run(loop.export(copy), [reply, ("copy", {"files": 3})], approve=lambda _: True)
    assert sorted(seen.progress) == [(n, None, None) for n in (1, 2, 3)]
    assert seen.answers == ["1", "2", "3"]

import asyncio
import json
from typing import Literal

import pydantic
from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai import types

from standard_tool import Toolset, report_progress, tool
from standard_tool.integrations.pydantic import as_pydantic
from tests.frameworks.answers import BAD, STRICT, each_library, message_for_bad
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


def answer(schema, parts, tools=()):
    """Return what an agent stores as its answer, and each request that its model got."""
    requests = []

    class Model(BaseLlm):
        async def generate_content_async(self, request, stream=False):
            requests.append(request)
            yield LlmResponse(content=types.ModelContent([parts.pop(0)]))

    agent = LlmAgent(
        name="agent",
        model=Model(model="scripted"),
        tools=list(tools),
        output_schema=pydantic.create_model("Reply", order=(as_pydantic(schema), ...)),
        output_key="reply",
    )
    events = asyncio.run(InMemoryRunner(agent).run_debug("go", quiet=True))
    return events[-1].actions.state_delta["reply"]["order"], requests


@each_library
def test_any_schema_is_an_answer_as_a_models_field(case):
    text = json.dumps({"order": STRICT | {"note": None}})
    assert answer(case.schema, [types.Part(text=text)])[0] == case.dumped | {"note": None}


@each_library
def test_beside_tools_a_bad_answer_is_retried_with_our_issues(case):
    calls = [{"name": "set_model_response", "args": {"order": order}} for order in (BAD, STRICT)]
    parts = [types.Part(function_call=call) for call in calls]
    stored, (first, second) = answer(case.schema, parts, loop.export(count))
    assert stored == case.dumped
    assert '"qty"' in first.config.tools[0].model_dump_json()
    error = second.contents[-1].parts[0].function_response.response["error"]
    assert f"order.lines.1.qty\n  {message_for_bad(case)}" in error

"""OpenAI's Responses API."""

from typing import Any

from standard_tool.providers._calls import Answer, Call, answer, answer_together, field, items
from standard_tool.providers._definitions import Strict
from standard_tool.providers._openai import functions
from standard_tool.tools import Tools

__all__ = ["arun", "definitions", "run"]


def definitions(tools: Tools, *, strict: Strict = False) -> list[Any]:
    """Give the request's `tools`. With `strict="auto"`, each tool is strict if it can be."""
    return [{"type": "function", **function} for function in functions(tools, strict)]


def run(tools: Tools, response: object, *, meta: object = None) -> list[Any]:
    """Run the response's function calls in turn, and give an input item for each."""
    return list(map(_output, answer(tools, _calls(response), meta)))


async def arun(tools: Tools, response: object, *, meta: object = None) -> list[Any]:
    """Do as `run` does, with the calls running concurrently."""
    return list(map(_output, await answer_together(tools, _calls(response), meta)))


def _calls(response: object) -> list[Call]:
    return [
        Call(
            field(item, "name") or "",
            field(item, "arguments"),
            item,
            is_cut_off=field(item, "status") == "incomplete",
        )
        for item in items(response, "output", "a Response")
        if field(item, "type") == "function_call"
    ]


def _output(answered: Answer) -> dict[str, Any]:
    call, result = answered
    output = {
        "type": "function_call_output",
        "call_id": field(call.source, "call_id"),
        "output": result.text,
    }
    # A call made by the model's own program is answered to that program.
    if program := field(field(call.source, "caller"), "caller_id"):
        output["caller"] = {"type": "program", "caller_id": program}
    return output

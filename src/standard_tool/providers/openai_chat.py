"""OpenAI's Chat Completions API, and the servers that copy it."""

from typing import Any

from standard_tool.providers._calls import Answer, Call, answer, answer_together, field, items
from standard_tool.providers._definitions import Strict
from standard_tool.providers._openai import functions
from standard_tool.tools import Tools

__all__ = ["arun", "definitions", "run"]


def definitions(tools: Tools, *, strict: Strict = False) -> list[Any]:
    """Give the request's `tools`. With `strict="auto"`, each tool is strict if it can be."""
    return [{"type": "function", "function": function} for function in functions(tools, strict)]


def run(tools: Tools, response: object, *, meta: object = None) -> list[Any]:
    """Run the first choice's function calls in turn, and give a tool message for each."""
    return _messages(answer(tools, _calls(response), meta))


async def arun(tools: Tools, response: object, *, meta: object = None) -> list[Any]:
    """Do as `run` does, with the calls running concurrently."""
    return _messages(await answer_together(tools, _calls(response), meta))


def _calls(response: object) -> list[Call]:
    return [
        _call(call, function, field(choice, "finish_reason") in ("length", "content_filter"))
        for choice in items(response, "choices", "a ChatCompletion")[:1]
        for call in field(_message(choice), "tool_calls") or ()
        # Some compatible servers leave `type` out.
        if field(call, "type") in ("function", None) and (function := field(call, "function"))
    ]


def _call(call: object, function: object, stopped: bool) -> Call:
    arguments = field(function, "arguments")
    # Half of a JSON text does not parse, but none of it would pass for "no arguments".
    return Call(field(function, "name") or "", arguments, call, stopped and not arguments)


def _message(choice: object) -> object:
    if field(choice, "message") is None and field(choice, "delta") is not None:
        raise TypeError("got one chunk of a stream; pass stream.get_final_completion()")
    return field(choice, "message")


def _messages(answers: list[Answer]) -> list[dict[str, Any]]:
    return [
        {"role": "tool", "tool_call_id": field(call.source, "id"), "content": result.text}
        for call, result in answers
    ]

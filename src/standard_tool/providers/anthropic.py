"""Anthropic's Messages API."""

from collections import Counter
from typing import Any

from standard_tool._jsonschema import Schema, walk
from standard_tool.providers._calls import Answer, Call, answer, answer_together, field, items
from standard_tool.providers._definitions import (
    STRICT_FORMATS,
    Strict,
    check_key,
    check_name,
    check_strict,
    loose_schema,
    strict_schema,
)
from standard_tool.providers._describe import is_portable
from standard_tool.providers._subset import Dialect, Inexpressible, rewrite
from standard_tool.tools import ToolDescription, Tools, describe_tools

__all__ = ["arun", "definitions", "run"]

_BUDGET = {"strict tools": 20, "optional parameters": 24, "union parameters": 16}
_INTERRUPTIONS = (
    "max_tokens", "model_context_window_exceeded", "refusal", "schema_enforcement_failed",
    "server_timeout",
)  # fmt: skip


def definitions(tools: Tools, *, strict: Strict = False) -> list[Any]:
    """Give the request's `tools`.

    With `strict="auto"`, each tool in turn is strict if it can be, and if it fits in what is left
    of Anthropic's budget for one request.
    """
    check_strict(strict)
    spent: Counter[str] = Counter()
    return [_definition(card, strict, spent) for card in describe_tools(tools)]


def run(tools: Tools, response: object, *, meta: object = None) -> list[Any]:
    """Run the message's tool calls in turn, and give one user message with all the results."""
    return _messages(answer(tools, _calls(response), meta))


async def arun(tools: Tools, response: object, *, meta: object = None) -> list[Any]:
    """Do as `run` does, with the calls running concurrently."""
    return _messages(await answer_together(tools, _calls(response), meta))


def _definition(card: ToolDescription, strict: Strict, spent: Counter[str]) -> dict[str, Any]:
    check_name(card, "Anthropic", r"[A-Za-z0-9_-]{1,64}")
    strict_form = strict_schema(card, strict, lambda card: _strict(card, spent))
    schema = strict_form or loose_schema(card, "Anthropic")
    for _, node in walk(schema):
        for key in node.get("properties", ()):
            check_key(card, key, "Anthropic", r"[A-Za-z0-9_.-]{1,64}")
    definition = {"name": card.name, "description": card.description, "input_schema": schema}
    return {**definition, "strict": True} if strict_form else definition


def _holds(keyword: str, value: Any) -> bool:
    if keyword == "pattern":
        return is_portable(value)
    if keyword == "format":
        return value in STRICT_FORMATS or value == "uri"
    return value <= 1 if keyword == "minItems" else keyword == "enum"


def _strict(card: ToolDescription, spent: Counter[str]) -> Schema:
    """Give the strict schema, and add its cost to `spent`."""
    schema = rewrite(card, Dialect(_holds, optional_keys=True, references=False))
    cost = Counter({"strict tools": 1})
    for _, node in walk(schema):
        optional = node.get("properties", {}).keys() - node.get("required", ())
        cost["optional parameters"] += len(optional)
        cost["union parameters"] += "anyOf" in node
    for what, limit in _BUDGET.items():
        if (total := spent[what] + cost[what]) > limit:
            raise Inexpressible(
                f"brings the request to {total} {what}, and Anthropic allows {limit}; send fewer"
            )
    spent.update(cost)
    return schema


def _calls(response: object) -> list[Call]:
    blocks = items(response, "content", "a Message")
    # The SDK closes the brackets of a streamed call that stops halfway.
    stopped = field(response, "stop_reason") in _INTERRUPTIONS
    return [
        Call(field(block, "name") or "", field(block, "input"), block, stopped and i == len(blocks))
        for i, block in enumerate(blocks, 1)
        # A member of one of Anthropic's own toolsets is not ours, even under the same name.
        if field(block, "type") == "tool_use" and not field(block, "toolset_name")
    ]


def _messages(answers: list[Answer]) -> list[dict[str, Any]]:
    blocks = [
        {
            "type": "tool_result",
            "tool_use_id": field(call.source, "id"),
            "content": result.text,
            "is_error": result.is_error,
        }
        for call, result in answers
    ]
    return [{"role": "user", "content": blocks}] if blocks else []

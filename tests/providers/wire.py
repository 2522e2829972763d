"""Each provider's JSON, as its server would send it, and tools to aim it at."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType

from standard_tool import standard_tool
from standard_tool.providers import anthropic, gemini, openai_chat, openai_responses


def chat_completion(calls):
    message = {"role": "assistant", "content": None if calls else "Done."}
    if calls:
        message["tool_calls"] = [
            {
                "id": f"call_{i}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for i, (name, arguments) in enumerate(calls)
        ]
    choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop", "message": message}
    return {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}


def openai_response(calls):
    output = [
        {"type": "function_call", "call_id": f"call_{i}", "name": name, "arguments": json.dumps(a)}
        for i, (name, a) in enumerate(calls)
    ]
    output.insert(0, {"type": "reasoning", "id": "rs_0", "summary": []})
    return {"id": "r", "object": "response", "created_at": 0, "model": "m", "output": output}


def anthropic_message(calls):
    blocks = [
        {"type": "tool_use", "id": f"call_{i}", "name": name, "input": arguments}
        for i, (name, arguments) in enumerate(calls)
    ]
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [{"type": "text", "text": "One moment."}, *blocks],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def gemini_response(calls):
    parts = [
        {"functionCall": {"id": f"call_{i}", "name": name, "args": arguments}}
        for i, (name, arguments) in enumerate(calls)
    ]
    return {"candidates": [{"content": {"role": "model", "parts": [{"text": "Hm."}, *parts]}}]}


def _gemini_results(contents):
    answers = [part["function_response"] for content in contents for part in content["parts"]]
    values = [next(iter(answer["response"].values())) for answer in answers]
    texts = [v if isinstance(v, str) else json.dumps(v) for v in values]
    return [(answer["id"], text) for answer, text in zip(answers, texts, strict=True)]


@dataclass(frozen=True)
class Provider:
    module: ModuleType
    response: Callable  # [(name, arguments)] -> the response's JSON
    results: Callable  # what `run` gave -> [(call id, text)]
    schema: Callable  # one entry of `definitions` -> its input schema

    def __str__(self):
        return self.module.__name__.rpartition(".")[2]

    def schema_of(self, tool, **options):
        return self.schema(self.module.definitions([tool], **options)[0])

    def call(self, tools, name, arguments):
        [(_, text)] = self.results(self.module.run(tools, self.response([(name, arguments)])))
        return text


CHAT = Provider(
    openai_chat,
    chat_completion,
    lambda messages: [(m["tool_call_id"], m["content"]) for m in messages],
    lambda entry: entry["function"]["parameters"],
)
RESPONSES = Provider(
    openai_responses,
    openai_response,
    lambda items: [(item["call_id"], item["output"]) for item in items],
    lambda entry: entry["parameters"],
)
ANTHROPIC = Provider(
    anthropic,
    anthropic_message,
    lambda messages: [(b["tool_use_id"], b["content"]) for m in messages for b in m["content"]],
    lambda entry: entry["input_schema"],
)
GEMINI = Provider(
    gemini,
    gemini_response,
    _gemini_results,
    lambda entry: (
        (one := entry["function_declarations"][0]).get("parameters")
        or one["parameters_json_schema"]
    ),
)
STRICT = [CHAT, RESPONSES, ANTHROPIC]
ALL = [*STRICT, GEMINI]


def echo(schema, name="echo"):
    return standard_tool(name=name, description="Echo.", input_schema=schema, execute=lambda x: x)


def closed(properties, required=None, **more):
    """An object schema. Every key is required unless `required` says otherwise."""
    required = list(properties) if required is None else required
    keywords = {"properties": properties, "required": required, "additionalProperties": False}
    return {"type": "object", **keywords, **more}

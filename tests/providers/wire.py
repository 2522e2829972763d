"""Each provider's JSON, as its server would send it, and tools to aim it at."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType

from standard_tool import standard_tool
from standard_tool.providers import (
    anthropic,
    bedrock,
    gemini,
    gemini_interactions,
    ollama,
    openai_chat,
    openai_responses,
)


def chat_completion(calls, text="Done."):
    message = {"role": "assistant", "content": None if calls else text}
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


def openai_response(calls, text="Done."):
    output = [
        {"type": "function_call", "call_id": f"call_{i}", "name": name, "arguments": json.dumps(a)}
        for i, (name, a) in enumerate(calls)
    ]
    if not calls:
        part = {"type": "output_text", "text": text, "annotations": []}
        output.append({"type": "message", "id": "msg", "role": "assistant", "content": [part]})
    output.insert(0, {"type": "reasoning", "id": "rs_0", "summary": []})
    return {"id": "r", "object": "response", "created_at": 0, "model": "m", "output": output}


def anthropic_message(calls, text="One moment."):
    blocks = [
        {"type": "tool_use", "id": f"call_{i}", "name": name, "input": arguments}
        for i, (name, arguments) in enumerate(calls)
    ]
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [{"type": "text", "text": text}, *blocks],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def gemini_response(calls, text="Hm."):
    parts = [
        {"functionCall": {"id": f"call_{i}", "name": name, "args": arguments}}
        for i, (name, arguments) in enumerate(calls)
    ]
    content = {"role": "model", "parts": [{"text": text}, *parts]}
    return {"candidates": [{"content": content, "finishReason": "STOP"}]}


def interaction(calls, text="Hm."):
    steps = [
        {"type": "function_call", "id": f"call_{i}", "name": name, "arguments": arguments}
        for i, (name, arguments) in enumerate(calls)
    ]
    steps.insert(0, {"type": "model_output", "content": [{"type": "text", "text": text}]})
    return {"id": "i", "status": "requires_action" if calls else "completed", "steps": steps}


def converse_response(calls, text="One moment."):
    blocks = [
        {"toolUse": {"toolUseId": f"call_{i}", "name": name, "input": arguments}}
        for i, (name, arguments) in enumerate(calls)
    ]
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": text}, *blocks]}},
        "stopReason": "tool_use" if calls else "end_turn",
        "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
        "metrics": {"latencyMs": 1},
    }


def ollama_response(calls, text="Done."):
    message = {"role": "assistant", "content": "" if calls else text}
    if calls:
        message["tool_calls"] = [
            {"id": f"call_{i}", "function": {"name": name, "arguments": arguments}}
            for i, (name, arguments) in enumerate(calls)
        ]
    return {"model": "m", "message": message, "done": True, "done_reason": "stop"}


def _text(content):
    """The text of a result that may be a list of parts."""
    return content if isinstance(content, str) else content[0]["text"]


def _gemini_results(contents):
    answers = [part["function_response"] for content in contents for part in content["parts"]]
    values = [next(iter(answer["response"].values())) for answer in answers]
    texts = [v if isinstance(v, str) else json.dumps(v) for v in values]
    return [(answer["id"], text) for answer, text in zip(answers, texts, strict=True)]


@dataclass(frozen=True)
class Provider:
    module: ModuleType
    response: Callable  # [(name, arguments)], and the model's text -> the response's JSON
    results: Callable  # what `run` gave -> [(call id, text)]
    schema: Callable  # one entry of `definitions` -> its input schema

    def __str__(self):
        return self.module.__name__.rpartition(".")[2]

    def schema_of(self, tool, **options):
        return self.schema(self.module.definitions([tool], **options)[0])

    def names(self, tools):
        entries = self.module.definitions(tools)
        if self.module is gemini:
            entries = entries[0]["function_declarations"]
        return [(e.get("function") or e.get("toolSpec") or e)["name"] for e in entries]

    def call(self, tools, name, arguments):
        [(_, text)] = self.results(self.module.run(tools, self.response([(name, arguments)])))
        return text


CHAT = Provider(
    openai_chat,
    chat_completion,
    lambda messages: [(m["tool_call_id"], m["content"]) for m in messages if m["role"] == "tool"],
    lambda entry: entry["function"]["parameters"],
)
RESPONSES = Provider(
    openai_responses,
    openai_response,
    lambda items: [(item["call_id"], _text(item["output"])) for item in items],
    lambda entry: entry["parameters"],
)
ANTHROPIC = Provider(
    anthropic,
    anthropic_message,
    lambda messages: [
        (b["tool_use_id"], _text(b["content"])) for m in messages for b in m["content"]
    ],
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
INTERACTIONS = Provider(
    gemini_interactions,
    interaction,
    lambda steps: [(step["call_id"], _text(step["result"])) for step in steps],
    lambda entry: entry["parameters"],
)
BEDROCK = Provider(
    bedrock,
    converse_response,
    lambda messages: [
        (block["toolResult"]["toolUseId"], _text(block["toolResult"]["content"]))
        for message in messages
        for block in message["content"]
    ],
    lambda entry: entry["toolSpec"]["inputSchema"]["json"],
)
OLLAMA = Provider(
    ollama,
    ollama_response,
    lambda messages: [(m.get("tool_call_id"), m["content"]) for m in messages],
    CHAT.schema,
)
STRICT = [CHAT, RESPONSES, ANTHROPIC, BEDROCK]
WHOLE_SCHEMAS = [*STRICT, GEMINI, INTERACTIONS]  # Ollama's client keeps only a part.
ALL = [*WHOLE_SCHEMAS, OLLAMA]


def echo(schema, name="echo"):
    return standard_tool(name=name, description="Echo.", input_schema=schema, execute=lambda x: x)


def closed(properties, required=None, **more):
    """An object schema. Every key is required unless `required` says otherwise."""
    required = list(properties) if required is None else required
    keywords = {"properties": properties, "required": required, "additionalProperties": False}
    return {"type": "object", **keywords, **more}

"""A stream through each real client, cut after each of its events in turn.

The model makes two calls. Half of the second is valid, and so is none of it, but would delete more.
"""

import json
from contextlib import suppress

import pytest

from standard_tool import ReplyError, tool
from tests.providers import clients, wire
from tests.providers.clients import QUESTION, Server, event_stream, server_sent

MEANT = [["x"], ["a", "bc"]]
PIECES = [['{"keep": ["x"]}'], ['{"keep": ["a"', ', "b', 'c"]', "}"]]
CALLS = [("purge", {"keep": keep}) for keep in MEANT]


def anthropic_events():
    message = wire.anthropic_message([("purge", {})] * 2)
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, pieces in enumerate(PIECES):
        block = message["content"][index + 1]
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for piece in pieces:
            delta = {"type": "input_json_delta", "partial_json": piece}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": message["usage"]}
    yield {"type": "message_stop"}


def anthropic_reply(events):
    with (
        clients.anthropic_client(Server(server_sent(events, "type"))) as client,
        client.messages.stream(model="m", max_tokens=9, messages=[QUESTION]) as stream,
    ):
        message = stream.get_final_message()
    return message, len(message.content)


def chat_events():
    def chunk(delta, reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return wire.chat_completion([]) | {"object": "chat.completion.chunk", "choices": [choice]}

    yield chunk({"role": "assistant"})
    for index, pieces in enumerate(PIECES):
        function = {"name": "purge", "arguments": ""}
        call = {"index": index, "id": f"call_{index}", "type": "function", "function": function}
        yield chunk({"tool_calls": [call]})
        for piece in pieces:
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, "tool_calls")


def chat_reply(events):
    with (
        clients.openai_client(Server(server_sent(events))) as client,
        client.chat.completions.stream(model="m", messages=[QUESTION]) as stream,
    ):
        completion = stream.get_final_completion()
    return completion, len(completion.choices[0].message.tool_calls or ())


def responses_events():
    final = wire.openai_response(CALLS) | {"status": "completed"}
    final["output"] = [
        item | {"id": f"fc_{i}", "status": "completed"}
        for i, item in enumerate(final["output"][1:])
    ]
    yield {"type": "response.created", "response": final | {"status": "in_progress", "output": []}}
    for index, (item, pieces) in enumerate(zip(final["output"], PIECES, strict=True)):
        at = {"output_index": index, "item_id": item["id"]}
        begun = item | {"arguments": "", "status": "in_progress"}
        yield {"type": "response.output_item.added", "item": begun, **at}
        for piece in pieces:
            yield {"type": "response.function_call_arguments.delta", "delta": piece, **at}
        yield {"type": "response.output_item.done", "item": item, **at}
    yield {"type": "response.completed", "response": final}


def responses_reply(events):
    with (
        clients.openai_client(Server(server_sent(events, "type"))) as client,
        client.responses.stream(model="m", input="Go.") as stream,
    ):
        output = {}
        for event in stream:
            if event.type == "response.function_call_arguments.delta":
                output[event.output_index].arguments = event.snapshot
            elif event.type.startswith("response.output_item."):
                output[event.output_index] = event.item.model_copy()
            else:
                response = event.response.model_copy(update={"output": list(output.values())})
        with suppress(RuntimeError):  # The SDK gives no final response for a cut stream.
            response = stream.get_final_response()
            return response, len(response.output)
    response.output = list(output.values())
    return response, len(output)


def gemini_events():
    [candidate] = wire.gemini_response(CALLS)["candidates"]
    for part in candidate["content"]["parts"]:
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}}]}
    yield {"candidates": [{"content": {"role": "model", "parts": []}, "finishReason": "STOP"}]}


def gemini_reply(events):
    with clients.google_client(Server(server_sent(events))) as client:
        chunks = list(client.models.generate_content_stream(model="m", contents="Go."))
    parts = [part for chunk in chunks for part in chunk.candidates[0].content.parts]
    chunks[-1].candidates[0].content.parts = parts
    return chunks[-1], len(parts) - 1


def interactions_events():
    final = wire.interaction([("purge", {})] * 2)
    yield {"event_type": "interaction.created", "interaction": {"id": "i", "status": "in_progress"}}
    for index, pieces in enumerate(PIECES):
        yield {"event_type": "step.start", "index": index, "step": final["steps"][index + 1]}
        for piece in pieces:
            delta = {"type": "arguments_delta", "arguments": piece}
            yield {"event_type": "step.delta", "index": index, "delta": delta}
        yield {"event_type": "step.stop", "index": index}
    ending = {"id": "i", "status": "requires_action"}
    yield {"event_type": "interaction.completed", "interaction": ending}


def interactions_reply(events):
    reply = {"steps": []}
    with clients.google_client(Server(server_sent(events, "event_type"))) as client:
        for event in client.interactions.create(model="m", input="Go.", stream=True):
            if event.event_type == "step.start":
                reply["steps"].append(event.step.model_dump() | {"arguments": ""})
            elif event.event_type == "step.delta":
                reply["steps"][event.index]["arguments"] += event.delta.arguments
            elif event.event_type.startswith("interaction."):
                reply["status"] = event.interaction.status
    return reply, len(reply["steps"])


def bedrock_events():
    yield {"messageStart": {"role": "assistant"}}
    for index, pieces in enumerate(PIECES):
        at = {"contentBlockIndex": index}
        start = {"toolUse": {"toolUseId": f"call_{index}", "name": "purge"}}
        yield {"contentBlockStart": {"start": start, **at}}
        for piece in pieces:
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": piece}}, **at}}
        yield {"contentBlockStop": at}
    yield {"messageStop": {"stopReason": "tool_use"}}


def bedrock_reply(events):
    blocks = []
    reply = {"output": {"message": {"role": "assistant", "content": blocks}}}
    messages = [{"role": "user", "content": [{"text": "Go."}]}]
    with clients.bedrock_client(Server(event_stream(events))) as client:
        for event in client.converse_stream(modelId="m", messages=messages)["stream"]:
            if start := event.get("contentBlockStart"):
                blocks.append({"toolUse": start["start"]["toolUse"] | {"input": ""}})
            elif delta := event.get("contentBlockDelta"):
                blocks[-1]["toolUse"]["input"] += delta["delta"]["toolUse"]["input"]
            reply |= event.get("messageStop", {})
    return reply, len(blocks)


def ollama_events():
    for call in CALLS:
        yield wire.ollama_response([call]) | {"done": False, "done_reason": None}
    yield wire.ollama_response([], "")


def ollama_reply(events):
    lines = "".join(json.dumps(event) + "\n" for event in events).encode()
    with clients.ollama_client(Server(lines)) as client:
        chunks = list(client.chat(model="m", messages=[QUESTION], stream=True))
    calls = [call for chunk in chunks for call in chunk.message.tool_calls or ()]
    chunks[-1].message.tool_calls = calls
    return chunks[-1], len(calls)


# The last column says how many calls run for each number of events that arrive, from one.
STREAMS = [
    (wire.ANTHROPIC, anthropic_events, anthropic_reply, "000000000022"),
    (wire.CHAT, chat_events, chat_reply, "001111122"),
    (wire.RESPONSES, responses_events, responses_reply, "00011111122"),
    (wire.GEMINI, gemini_events, gemini_reply, "0122"),
    (wire.INTERACTIONS, interactions_events, interactions_reply, "00000000002"),
    (wire.BEDROCK, bedrock_events, bedrock_reply, "00111111222"),
    (wire.OLLAMA, ollama_events, ollama_reply, "002"),
]


@pytest.mark.parametrize(
    ("provider", "events", "assemble", "finished"), STREAMS, ids=[str(row[0]) for row in STREAMS]
)
def test_only_finished_calls_run_and_every_call_is_answered(provider, events, assemble, finished):
    ran = []

    @tool
    def purge(keep: list[str] = []) -> str:  # noqa: B006
        """Delete all but these."""
        ran.append(keep)
        return "purged"

    events = list(events())
    assert len(events) == len(finished)
    for arrived, expected in enumerate(map(int, finished), 1):
        reply, begun = assemble(events[:arrived])
        forms = [reply] if isinstance(reply, dict) else [reply, reply.model_dump()]
        if provider in (wire.CHAT, wire.ANTHROPIC):
            forms.append(reply.model_dump(exclude_none=True))
        for form in forms:
            ran.clear()
            messages = provider.module.run(purge, form)
            assert ran == MEANT[:expected], f"after {arrived} events"
            assert json.dumps(messages).count("cut off") == begun - expected
            assert json.dumps(messages).count("purged") == expected


def test_an_answer_that_the_stream_ended_in():
    start, *_ = anthropic_events()
    block = {"type": "text", "text": '{"result": [1, 2'}
    reply, _ = anthropic_reply(
        [start, {"type": "content_block_start", "index": 0, "content_block": block}]
    )
    with pytest.raises(ReplyError, match="cut off") as caught:
        wire.ANTHROPIC.module.answer(list[int], reply)
    assert caught.value.reason == "incomplete"

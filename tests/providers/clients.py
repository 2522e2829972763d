"""The seven real clients, each on a scripted transport. No request leaves the process."""

import io
import json
import os
import struct
import zlib
from contextlib import contextmanager
from unittest import mock

import boto3
import httpx
import httpx2
import ollama
from anthropic import Anthropic
from botocore.awsrequest import AWSResponse
from google import genai
from openai import OpenAI
from urllib3 import HTTPResponse

from tests.providers import wire

URL = "http://127.0.0.1:9"
QUESTION = {"role": "user", "content": "Go."}


class Server:
    """Sends each of `replies` in turn, as JSON or as the bytes of a stream. It keeps the bodies."""

    def __init__(self, *replies):
        self.replies = list(replies)
        self.bodies = []

    def respond(self, body):
        self.bodies.append(json.loads(body))
        reply = self.replies.pop(0)
        if isinstance(reply, bytes):
            return reply, {"content-type": "text/event-stream"}
        return json.dumps(reply).encode(), {"content-type": "application/json"}

    def transport(self, library):
        def handle(request):
            content, headers = self.respond(request.content)
            return library.Response(200, content=content, headers=headers)

        return library.MockTransport(handle)


def openai_client(server):
    http = httpx2.Client(transport=server.transport(httpx2))
    return OpenAI(api_key="k", base_url=URL, http_client=http)


def anthropic_client(server):
    http = httpx2.Client(transport=server.transport(httpx2))
    return Anthropic(api_key="k", base_url=URL, http_client=http)


def google_client(server):
    http = httpx.Client(transport=server.transport(httpx))
    return genai.Client(api_key="k", http_options={"base_url": URL, "httpx_client": http})


def ollama_client(server):
    return ollama.Client(URL, transport=server.transport(httpx))


@contextmanager
def bedrock_client(server):
    def send(request, **_):
        content, headers = server.respond(request.body)
        raw = HTTPResponse(io.BytesIO(content), preload_content=False)
        return AWSResponse(request.url, 200, headers, raw)

    environment = {key: value for key, value in os.environ.items() if not key.startswith("AWS_")}
    environment |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.devnull}
    environment |= {"AWS_SHARED_CREDENTIALS_FILE": os.devnull}
    with mock.patch.dict(os.environ, environment, clear=True):
        session = boto3.Session("dummy", "dummy", region_name="us-east-1")
        client = session.client("bedrock-runtime", endpoint_url=URL)
        # A reply from this event replaces the HTTP exchange, after validation and signing.
        client.meta.events.register("before-send", send)
        yield client
        client.close()


def _chat(client, history, **options):
    response = client.chat.completions.create(model="m", messages=[QUESTION, *history], **options)
    return response, [response.choices[0].message]


def _responses(client, history, **options):
    response = client.responses.create(model="m", input=[QUESTION, *history], **options)
    return response, response.output


def _messages(client, history, **options):
    messages = [QUESTION, *history]
    response = client.messages.create(model="m", max_tokens=9, messages=messages, **options)
    return response, [{"role": "assistant", "content": response.content}]


def _generate(client, history, tools=None, config=None):
    contents = [{"role": "user", "parts": [{"text": "Go."}]}, *history]
    config = config or {"tools": tools}
    response = client.models.generate_content(model="m", contents=contents, config=config)
    return response, [candidate.content for candidate in response.candidates or ()]


def _interact(client, history, **options):
    earlier = {"previous_interaction_id": "i"} if history else {}
    return client.interactions.create(model="m", input=history or "Go.", **earlier, **options), []


def _converse(client, history, tools=None, **options):
    options |= {"toolConfig": {"tools": tools}} if tools else {}
    messages = [{"role": "user", "content": [{"text": "Go."}]}, *history]
    response = client.converse(modelId="m", messages=messages, **options)
    return response, [response["output"]["message"]]


def _ollama_chat(client, history, **options):
    response = client.chat(model="m", messages=[QUESTION, *history], **options)
    return response, [response.message]


# How to open each client, and how to ask it: that gives the response and the model's own turn.
CLIENTS = {
    wire.CHAT: (openai_client, _chat),
    wire.RESPONSES: (openai_client, _responses),
    wire.ANTHROPIC: (anthropic_client, _messages),
    wire.BEDROCK: (bedrock_client, _converse),
    wire.GEMINI: (google_client, _generate),
    wire.INTERACTIONS: (google_client, _interact),
    wire.OLLAMA: (ollama_client, _ollama_chat),
}


def ask(provider, reply, **options):
    """Make one request. Give the SDK's object for `reply`, and the body that the SDK sent."""
    connect, send = CLIENTS[provider]
    with connect(server := Server(reply)) as client:
        response, _ = send(client, [], **options)
    return response, server.bodies[0]


def exchange(provider, tools, calls, media=None, **options):
    """Have the model make `calls` and then finish. Give the bodies of the two requests."""
    connect, send = CLIENTS[provider]
    definitions = provider.module.definitions(tools, **options)
    with connect(server := Server(provider.response(calls), provider.response([]))) as client:
        first, turn = send(client, [], tools=definitions)
        results = provider.module.run(tools, first, media=media)
        last, _ = send(client, [*turn, *results], tools=definitions)
    assert provider.module.run(tools, last) == []
    return server.bodies


def server_sent(events, name=None):
    """Write events as a stream. `name` is the field that names each, where the API names them."""
    return "".join(
        (f"event: {event[name]}\n" if name else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    ).encode()


def event_stream(events):
    """Write `{name: payload}` events in AWS's binary framing."""
    frames = b""
    for event in events:
        [(name, payload)] = event.items()
        headers = b"".join(
            struct.pack(f">B{len(key)}sBH", len(key), key, 7, len(value)) + value
            for key, value in ((b":event-type", name.encode()), (b":message-type", b"event"))
        )
        body = headers + json.dumps(payload).encode()
        prelude = struct.pack(">II", len(body) + 16, len(headers))
        frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + body
        frames += frame + struct.pack(">I", zlib.crc32(frame))
    return frames

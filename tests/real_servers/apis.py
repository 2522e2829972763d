"""Each API of each server, through its real client."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import ModuleType

import ollama as ollama_sdk
import pytest
from anthropic import Anthropic
from openai import LengthFinishReasonError, OpenAI

from standard_tool.providers import anthropic, ollama, openai_chat, openai_responses

# llama.cpp closes a connection after a stream, without saying that it will.
_OPTIONS = {"max_retries": 0, "default_headers": {"Connection": "close"}}


@cache
def _openai(url):
    return OpenAI(api_key="unused", base_url=f"{url}/v1", **_OPTIONS)


@cache
def _anthropic(url):
    return Anthropic(api_key="unused", base_url=url, **_OPTIONS)


_ollama = cache(ollama_sdk.Client)

# Each of these makes one request, and returns the response and the model's own turn.


def _chat(url, messages, tokens, stream, **options):
    options |= {"model": "smol", "messages": messages, "max_tokens": tokens, "temperature": 0}
    if not stream:
        response = _openai(url).chat.completions.create(**options)
    else:
        with _openai(url).chat.completions.stream(**options) as events:
            try:
                response = events.get_final_completion()
            except LengthFinishReasonError as error:
                response = error.completion
    return response, [response.choices[0].message]


def _responses(url, messages, tokens, stream, **options):
    options |= {"model": "smol", "input": messages, "max_output_tokens": tokens, "temperature": 0}
    response = _openai(url).responses.create(stream=stream, **options)
    if stream:
        response = list(response)[-1].response
    return response, response.output


def _messages(url, messages, tokens, stream, **options):
    options |= {"model": "smol", "messages": messages, "max_tokens": tokens}
    options |= {"extra_body": {"temperature": 0}}
    if not stream:
        response = _anthropic(url).messages.create(**options)
    else:
        with _anthropic(url).messages.stream(**options) as events:
            response = events.get_final_message()
    return response, [{"role": "assistant", "content": response.content}]


def _ollama_chat(url, messages, tokens, stream, **options):
    limit = {"num_predict": tokens}
    response = _ollama(url).chat("smol", messages, stream=stream, options=limit, **options)
    if stream:
        chunks = list(response)
        parts, response = [chunk.message for chunk in chunks], chunks[-1]
        response.message.tool_calls = [call for part in parts for call in part.tool_calls or ()]
        response.message.content = "".join(part.content or "" for part in parts)
    return response, [response.message]


@dataclass(frozen=True)
class Api:
    server: str
    module: ModuleType
    send: Callable
    holds_answers: bool = True  # Whether the server holds the model to an answer's format.

    def __str__(self):
        return f"{self.server}-{self.module.__name__.rpartition('.')[2]}"

    def ask(self, server, messages, *, tokens=1, stream=False, **options):
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        return self.send(server.url, messages, tokens, stream, **options)


APIS = [
    LLAMA_CHAT := Api("llama", openai_chat, _chat),
    Api("llama", openai_responses, _responses, holds_answers=False),
    Api("llama", anthropic, _messages, holds_answers=False),
    OLLAMA_CHAT := Api("ollama", ollama, _ollama_chat),
    Api("ollama", openai_chat, _chat),
    Api("ollama", openai_responses, _responses),
    Api("ollama", anthropic, _messages, holds_answers=False),
]


def on(*apis):
    return pytest.mark.parametrize("api", apis, ids=str)

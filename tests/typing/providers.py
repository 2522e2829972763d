"""For type checkers only: what the providers give goes into each SDK with no cast."""

from dataclasses import dataclass
from typing import assert_type

from anthropic import Anthropic
from anthropic.types import MessageParam
from google import genai
from google.genai import types
from ollama import Client, Message
from openai import OpenAI
from openai.types.chat import ChatCompletionMessageParam
from openai.types.responses import ResponseInputParam

from standard_tool import Toolset
from standard_tool.providers import (
    anthropic,
    gemini,
    gemini_interactions,
    ollama,
    openai_chat,
    openai_responses,
)


def chat(client: OpenAI, tools: Toolset, messages: list[ChatCompletionMessageParam]) -> None:
    definitions = openai_chat.definitions(tools, strict="auto")
    response = client.chat.completions.create(model="m", messages=messages, tools=definitions)
    messages += openai_chat.run(tools, response)


async def responses(client: OpenAI, tools: Toolset, items: ResponseInputParam) -> None:
    definitions = openai_responses.definitions(tools, strict=True)
    response = client.responses.create(model="m", input=items, tools=definitions)
    client.responses.create(model="m", input=await openai_responses.arun(tools, response))


def claude(client: Anthropic, tools: Toolset, messages: list[MessageParam]) -> None:
    definitions = anthropic.definitions(tools)
    response = client.messages.create(model="m", max_tokens=9, messages=messages, tools=definitions)
    messages += anthropic.run(tools, response)
    client.beta.messages.create(model="m", max_tokens=9, messages=[], tools=definitions)


def google(client: genai.Client, tools: Toolset, contents: list[types.ContentUnionDict]) -> None:
    config = types.GenerateContentConfig(tools=gemini.definitions(tools))
    response = client.models.generate_content(model="m", contents=contents, config=config)
    contents += gemini.run(tools, response)
    client.models.generate_content(
        model="m", contents=contents, config={"tools": gemini.definitions(tools)}
    )


def interactions(client: genai.Client, tools: Toolset) -> None:
    definitions = gemini_interactions.definitions(tools)
    response = client.interactions.create(model="m", input="Go.", tools=definitions)
    client.interactions.create(model="m", input=gemini_interactions.run(tools, response))


def local(client: Client, tools: Toolset, messages: list[Message]) -> None:
    response = client.chat(model="m", messages=messages, tools=ollama.definitions(tools))
    approved = {call.id for call in ollama.pending(tools, response)}
    messages += ollama.run(tools, response, approved=approved)


@dataclass
class Invoice:
    total: int


def typed_answer(client: Anthropic) -> None:
    options = anthropic.answer_format(Invoice)
    response = client.messages.create(model="m", max_tokens=9, messages=[], **options)
    assert_type(anthropic.answer(Invoice, response), Invoice)
    assert_type(openai_responses.answer(list[Invoice], response), list[Invoice])

"""For type checkers only: what the providers give goes into each SDK with no cast."""

from anthropic import Anthropic
from anthropic.types import MessageParam
from google import genai
from google.genai import types
from openai import OpenAI
from openai.types.chat import ChatCompletionMessageParam
from openai.types.responses import ResponseInputParam

from standard_tool import Toolset
from standard_tool.providers import anthropic, gemini, openai_chat, openai_responses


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

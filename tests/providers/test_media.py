"""Media in results, as the real clients put it on the wire."""

import base64
import json
import re

import pytest
from anthropic.types import MessageParam
from openai.types.chat import ChatCompletionMessageParam
from openai.types.responses import ResponseInputItemParam
from pydantic import TypeAdapter

from standard_tool import Limits, Media, Toolset, standard_tool
from standard_tool.providers import bedrock, gemini, ollama, openai_chat
from tests.providers import clients, wire
from tests.providers.wire import ANTHROPIC, BEDROCK, CHAT, GEMINI, INTERACTIONS, OLLAMA, RESPONSES

every_provider = pytest.mark.parametrize("provider", wire.ALL, ids=str)
DATA = b"twelve bytes"
ENCODED = base64.b64encode(DATA).decode()
PNG = Media(DATA, "image/png", "chart.png")
PNG_URL = f"data:image/png;base64,{ENCODED}"
GIVE = [("give", {})]
EVERY_TYPE = ["*"]


def giving(value):
    return standard_tool(name="give", description="Give.", execute=lambda: value)


def dicts(data):
    children = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return [data] * isinstance(data, dict) + [each for child in children for each in dicts(child)]


def text_for(provider, value):
    return provider.call(giving(value), "give", {})


@pytest.mark.parametrize(
    ("provider", "part"),
    [
        (CHAT, {"type": "image_url", "image_url": {"url": PNG_URL}}),
        (RESPONSES, {"type": "input_image", "image_url": PNG_URL}),
        (ANTHROPIC, {"type": "base64", "media_type": "image/png", "data": ENCODED}),
        (BEDROCK, {"image": {"format": "png", "source": {"bytes": ENCODED}}}),
        (GEMINI, {"mime_type": "image/png", "data": ENCODED}),
        (INTERACTIONS, {"type": "image", "mime_type": "image/png", "data": ENCODED}),
        (OLLAMA, {"role": "tool", "tool_name": "give", "images": [ENCODED]}),
    ],
    ids=lambda value: str(value) if isinstance(value, wire.Provider) else "",
)
def test_an_image_goes_once_in_its_native_form(provider, part):
    _, body = clients.exchange(provider, giving({"rows": 3, "chart": PNG}), GIVE, EVERY_TYPE)
    text = json.dumps(body).replace("mimeType", "mime_type")
    assert any(part.items() <= each.items() for each in dicts(json.loads(text)))
    assert text.count(ENCODED) == 1
    assert "chart.png" in text


@pytest.mark.parametrize(
    ("media_type", "takers"),
    [
        ("IMAGE/JPG; q=1", wire.ALL),
        ("image/gif", [*wire.STRICT, INTERACTIONS]),
        ("application/pdf", wire.WHOLE_SCHEMAS),
        ("text/csv; charset=utf-8", [RESPONSES, ANTHROPIC, BEDROCK, GEMINI, INTERACTIONS]),
        ("audio/x-wav", [CHAT, RESPONSES, INTERACTIONS]),
        ("video/mp4", [BEDROCK, INTERACTIONS]),
        ("image/svg+xml", []),
        ("application/zip", []),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@every_provider
def test_each_type_is_sent_or_noted(provider, media_type, takers):
    _, body = clients.exchange(provider, giving(Media(DATA, media_type, "a b.c")), GIVE, EVERY_TYPE)
    text = json.dumps(body)
    assert (ENCODED in text or DATA.decode() in text) == (provider in takers)
    assert ("does not take that type" in text) == (provider not in takers)


@pytest.mark.parametrize(
    ("provider", "message_type"),
    [
        (CHAT, ChatCompletionMessageParam),
        (RESPONSES, ResponseInputItemParam),
        (ANTHROPIC, MessageParam),
    ],
    ids=["chat", "responses", "anthropic"],
)
def test_the_parts_fit_the_sdks_own_types(provider, message_type):
    def read(value):  # pydantic checks an Iterable only as it is read.
        if isinstance(value, dict):
            return {key: read(each) for key, each in value.items()}
        return value if isinstance(value, str | int) else list(map(read, value))

    kinds = ("image/png", "application/pdf", "text/csv", "audio/mpeg")
    subject = giving([Media(DATA, kind) for kind in kinds])
    messages = provider.module.run(subject, provider.response(GIVE), media=EVERY_TYPE)
    adapter = TypeAdapter(list[message_type])
    assert read(adapter.validate_python(messages)) == messages


def test_chat_sends_media_after_all_the_tool_messages():
    messages = openai_chat.run(giving(PNG), wire.chat_completion(GIVE * 2), media=["image/*"])
    assert [message["role"] for message in messages] == ["tool", "tool", "user"]
    first, _, second, _ = messages[2]["content"]
    assert ("call_0" in first["text"], "call_1" in second["text"]) == (True, True)


@pytest.mark.parametrize(
    ("provider", "media", "words"),
    [
        (BEDROCK, Media(bytes(3_750_001), "image/png"), "too large"),
        (ANTHROPIC, Media(bytes(7_500_001), "image/png"), "too large"),
        (ANTHROPIC, Media(b"\xff\xfe", "text/plain"), "not UTF-8"),
        (RESPONSES, Media(b"", "image/png"), "empty"),
        (RESPONSES, Media(bytes(15_728_640), "image/png"), "too large"),
        (ANTHROPIC, Media(b"II*\0 a TIFF", "image/png"), "does not take that type"),
    ],
    ids=["bedrock", "anthropic", "encoding", "empty", "responses", "mislabelled"],
)
def test_what_would_fail_the_request_is_noted(provider, media, words):
    messages = provider.module.run(giving(media), provider.response(GIVE))
    assert words in provider.results(messages)[0][1]
    assert len(repr(messages)) < 1000


def test_the_limits_of_a_message_hold_over_all_its_results():
    report = Media(DATA, "application/pdf", "Q3  report.v2.pdf")
    messages = bedrock.run(giving([report] * 3), wire.converse_response(GIVE * 2))
    names = [each["document"]["name"] for each in dicts(messages) if "document" in each]
    assert len(set(names)) == len(names) == 5
    assert all(name.startswith("Q3 report v2 pdf (") for name in names)
    assert ["as much media" in text for _, text in BEDROCK.results(messages)] == [False, True]


@pytest.mark.parametrize(
    ("media_type", "takers"),
    [
        ("image/png", [RESPONSES, ANTHROPIC, BEDROCK, INTERACTIONS, OLLAMA]),
        ("application/pdf", [RESPONSES, ANTHROPIC, BEDROCK, INTERACTIONS]),
        ("audio/wav", []),
        ("video/mp4", []),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@every_provider
def test_by_default_only_what_the_usual_models_take_is_sent(provider, media_type, takers):
    messages = provider.module.run(giving(Media(DATA, media_type)), provider.response(GIVE))
    text = repr(messages)
    assert (ENCODED in text or DATA.decode() in text) == (provider in takers)
    assert ("was not sent" in text) == (provider not in takers)
    assert len(messages) == 1


@every_provider
def test_media_can_be_narrowed_and_takes_only_a_list(provider):
    messages = provider.module.run(giving(PNG), provider.response(GIVE), media=[])
    assert "has not enabled that type" in provider.results(messages)[0][1]
    with pytest.raises(TypeError, match="list of types"):
        provider.module.run(giving(PNG), provider.response(GIVE), media="image/*")


@pytest.mark.parametrize(
    ("start", "true_type"),
    [
        (b"\x89PNG\r\n\x1a\n", "image/png"),
        (b"GIF89a", "image/gif"),
        (b"RIFF\n\0\0\0WEBP", "image/webp"),
        (b"%PDF-1.7", "application/pdf"),
    ],
)
def test_a_mislabelled_image_goes_as_its_true_type(start, true_type):
    messages = ANTHROPIC.module.run(giving(Media(start, "image/jpeg")), ANTHROPIC.response(GIVE))
    [source] = [each["source"] for each in dicts(messages) if "source" in each]
    assert source["media_type"] == true_type


def test_an_output_that_is_too_long_for_responses_is_cut_and_says_so():
    assert text_for(RESPONSES, "a" * 10_485_760) == "a" * 10_485_760
    text = text_for(RESPONSES, ["a" * 10_485_760, Media(DATA, "application/zip")])
    assert len(text) <= 10_485_760
    assert re.search(r"was cut here.*\n.*was not sent", text[-300:])


def test_bedrock_is_sent_no_blank_text():
    assert text_for(BEDROCK, "") == '""'


def test_ollamas_client_cannot_take_an_image_for_a_path():
    [message] = ollama.run(giving(PNG), wire.ollama_response(GIVE))
    assert message["images"] == [DATA]


def test_gemini_reads_the_cut_text_and_not_the_whole_data():
    tools = Toolset([giving({"rows": list(range(1000))})], limits=Limits(max_text=200))
    [content] = gemini.run(tools, wire.gemini_response(GIVE))
    assert content["parts"][0]["function_response"]["response"] == {
        "output": tools.call("give", {}).text
    }

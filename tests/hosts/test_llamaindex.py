import asyncio

import pytest
from llama_index.core.tools.calling import acall_tool, call_tool
from llama_index.core.workflow import HumanResponseEvent

from standard_tool import Media
from tests.frameworks.loops import LOOPS
from tests.frameworks.test_export import Bank, count, payments, returning

loop = LOOPS["llamaindex"]


@pytest.mark.parametrize("call", [call_tool, lambda *given: asyncio.run(acall_tool(*given))])
def test_outside_an_agent_a_tool_runs_but_cannot_ask(call):
    bank = Bank()
    assert call(*loop.export(count), {"labels": {"a": 2}}).content == "2"
    assert "approval" in call(*loop.export(bank.tools), {"amount": 2}).content
    assert bank.paid == []


@pytest.mark.parametrize(("fields", "paid"), [({}, [2]), ({"call": "another"}, [])])
def test_the_only_call_of_a_reply_need_not_be_named(monkeypatch, fields, paid):
    monkeypatch.setattr(loop, "answer", lambda *_: HumanResponseEvent(response="yes", **fields))
    bank = Bank()
    loop.run(loop.export(bank.tools), payments(2), approve=bank.approve)
    assert bank.paid == paid


def test_a_file_that_looks_like_base64_arrives_unchanged():
    seen = loop.run(loop.export(returning(Media(b"abcd", "text/plain"))), [("give", {})])
    assert seen.media == [("text/plain", b"abcd")]


def test_audio_and_video_have_their_own_blocks():
    (native,) = loop.export(returning([Media(b"RIFF", "audio/wav"), Media(b"ftyp", "video/mp4")]))
    _, audio, video = native.call().blocks
    assert (audio.format, audio.resolve_audio().read()) == ("wav", b"RIFF")
    assert (video.video_mimetype, video.resolve_video().read()) == ("video/mp4", b"ftyp")

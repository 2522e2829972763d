import dataclasses
import pickle
from contextlib import contextmanager
from typing import Any, NamedTuple, TypedDict

import pytest

from standard_tool import Media, SchemaError, Toolset, tool, with_formatted_output
from tests.core.support import running

# Alike in all but content, so that only their places tell them apart.
FIRST, SECOND = Media(b"one", "image/png"), Media(b"two", "image/png")
STAND_IN = {"media_type": "image/png", "name": None, "size": 3}


@dataclasses.dataclass
class Report:
    cover: Media
    pages: list[Media]
    tags: set[str]


class Pair(TypedDict):
    a: Media
    b: Media | None


class Row(NamedTuple):
    a: Media
    b: Any


SHAPES = [
    (list[Media], [FIRST, SECOND], [STAND_IN] * 2),
    (tuple[Media, str, Media], (FIRST, "x", SECOND), [STAND_IN, "x", STAND_IN]),
    (dict[str, Any], {"a": FIRST, "b": [SECOND]}, {"a": STAND_IN, "b": [STAND_IN]}),
    (list[str | Media], [FIRST, "x", SECOND], [STAND_IN, "x", STAND_IN]),
    (Pair, {"a": FIRST, "b": SECOND}, {"a": STAND_IN, "b": STAND_IN}),
    (Row, Row(FIRST, SECOND), [STAND_IN] * 2),
    (
        Report,
        Report(FIRST, [SECOND], {"b", "a"}),
        {"cover": STAND_IN, "pages": [STAND_IN], "tags": ["a", "b"]},
    ),
]


@pytest.mark.parametrize("is_annotated", [True, False])
@pytest.mark.parametrize(("annotation", "value", "data"), SHAPES)
def test_media_anywhere_in_a_result(call, annotation, value, data, is_annotated):
    result = call(running(lambda: value, output_schema=annotation if is_annotated else None), "run")
    assert (result.data, result.media) == (data, (FIRST, SECOND))
    assert pickle.loads(pickle.dumps(result)) == result


def test_the_same_media_twice_is_sent_twice(call):
    assert call(running(lambda: [FIRST, FIRST, SECOND]), "run").media == (FIRST, FIRST, SECOND)


def test_media_that_the_schema_withholds_is_not_sent(call):
    class Public(TypedDict):
        shown: Media

    tools = running(lambda: {"shown": FIRST, "private": SECOND}, output_schema=Public)
    assert call(tools, "run").media == (FIRST,)


def test_a_replaced_result_keeps_only_the_media_that_it_still_names(call):
    @contextmanager
    def redact(call):
        yield
        call.respond({"public": call.result.data["public"]})

    public = Media(b"one", "image/png", "public.png")
    tools = running(lambda: {"secret": SECOND, "public": public}).with_hooks(redact)
    assert call(tools, "run").media == (public,)


def test_a_replaced_result_sends_none_that_it_cannot_tell_apart(call):
    @contextmanager
    def redact(call):
        yield
        call.respond(call.result.data[1:])

    assert call(running(lambda: [FIRST, SECOND]).with_hooks(redact), "run").media == ()


def test_media_passes_through_a_formatter_and_through_call_tool(call):
    @tool
    def draw() -> Media:
        return FIRST

    tools = Toolset([with_formatted_output(draw, lambda media: {"done": media})]).searchable()
    assert call(tools, "call_tool", {"name": "draw"}).media == (FIRST,)
    assert draw.execute() is FIRST


def test_a_file_keeps_its_name_and_gets_its_type(tmp_path):
    for name, media_type in (
        ("Ré sumé.PDF", "application/pdf"),
        ("a.webp", "image/webp"),
        ("a", "application/octet-stream"),
    ):
        (tmp_path / name).write_bytes(b"\r\n")
        assert Media.from_path(tmp_path / name) == Media(b"\r\n", media_type, name)


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="bytes, not str"):
        Media("aGk=", "image/png")
    for media_type in "png", "image/png\r\nSet-Cookie: a", "image/png;x,y":
        with pytest.raises(ValueError, match="image/png"):
            Media(b"", media_type)

    def upload(file: Media): ...

    with pytest.raises(SchemaError, match="Media"):
        tool(upload)


@pytest.mark.parametrize(
    ("media_type", "name", "kind", "file_name"),
    [
        ("image/png", None, "image", "media.png"),
        ("image/svg+xml", "../plan", "file", "plan.svg"),
        ("audio/ogg", "C:\\take 1.ogg", "audio", "take 1.ogg"),
        ("video/mp4", "con.mp4", "video", "_con.mp4"),
        ("text/csv; charset=utf-8", "rows", "file", "rows.csv"),
    ],
)
def test_what_an_adapter_needs_to_send_it(media_type, name, kind, file_name):
    media = Media(b"hi", media_type, name)
    assert (media.kind, media.file_name, media.base64) == (kind, file_name, "aGk=")
    assert media.data_url == f"data:{media_type};base64,aGk="

"""What holds for a tool imported from any of the frameworks."""

import asyncio
import collections
import dataclasses
import datetime
import json

import agents
import attrs
import genkit
import msgspec
import pydantic
import pydantic_ai
import pytest
from langchain_core.tools import StructuredTool
from mcp import Client

from standard_tool import Issue, Media, SchemaError
from standard_tool.integrations import (
    genkit as from_genkit,
    langchain as from_langchain,
    mcp,
    openai_agents as from_agents,
    pydantic_ai as from_pydantic_ai,
)
from tests.frameworks.loops import HOSTS, LOOPS


class Stay(pydantic.BaseModel):
    city: str
    start: datetime.date
    nights: int = pydantic.Field(1, ge=1)

    @pydantic.field_validator("city")
    @classmethod
    def served(cls, city):
        if city == "Atlantis":
            raise ValueError("no hotels there")
        return city


class Booking(pydantic.BaseModel):
    booking_id: int = pydantic.Field(serialization_alias="bookingId")
    end: datetime.date


async def book(stay: Stay, guests: int = 2) -> Booking:
    """Book a hotel."""
    if stay.city == "Crash":
        raise OSError("postgres://secret")
    if stay.city == "Bug":
        Booking(booking_id="secret")
    return Booking(booking_id=guests, end=stay.start + datetime.timedelta(stay.nights))


class Arguments(pydantic.BaseModel):
    stay: Stay
    guests: int = 2


async def book_from_model(arguments: Arguments) -> Booking:
    """Book a hotel."""
    return await book(arguments.stay, arguments.guests)


IMPORTS = {
    "langchain": (from_langchain, StructuredTool.from_function(coroutine=book)),
    "pydantic-ai": (from_pydantic_ai, pydantic_ai.Tool(book)),
    "openai-agents": (from_agents, agents.function_tool(book)),
    "genkit": (from_genkit, genkit.tool(book_from_model, name="book")),
}
PARIS = {"city": "Paris", "start": "2026-03-01"}
BOOKED = {"bookingId": 2, "end": "2026-03-02"}


@pytest.fixture(params=IMPORTS)
def tools(request):
    module, native = IMPORTS[request.param]
    return module.tools_from([native])


def test_defaults_apply_and_the_result_is_json(tools):
    assert tools["book"].description == "Book a hotel."
    assert tools.call("book", {"stay": PARIS}).data == BOOKED
    assert asyncio.run(tools.acall("book", {"stay": PARIS, "guests": "2"})).data == BOOKED


def test_bad_input_and_misspelt_keys_are_issues(tools):
    result = tools.call("book", {"stay": PARIS | {"nights": 0, "nigths": 2}, "gusts": 1})
    assert {issue.path for issue in result.issues} == {
        ("gusts",),
        ("stay", "nights"),
        ("stay", "nigths"),
    }


def test_the_tools_own_validator_is_heard(tools):
    result = tools.call("book", {"stay": PARIS | {"city": "Atlantis"}})
    assert result.issues == (Issue("no hotels there", ("stay", "city")),)
    assert result.text == "input validation failed: stay.city: no hotels there"


@pytest.mark.parametrize(("city", "kind"), [("Crash", OSError), ("Bug", pydantic.ValidationError)])
def test_a_crash_is_an_error_and_is_masked(tools, city, kind):
    result = tools.call("book", {"stay": PARIS | {"city": city}})
    assert result.is_error
    assert isinstance(result.exception, kind)
    assert "secret" not in result.text
    assert "booking_id" not in result.text


@pytest.mark.parametrize("loop", HOSTS)
def test_a_tool_of_one_framework_runs_in_another(tools, loop):
    seen = LOOPS[loop].run(LOOPS[loop].export(tools), [("book", {}), ("book", {"stay": PARIS})])
    assert "stay: " in seen.answers[0]
    assert json.loads(seen.answers[1]) == BOOKED


@pytest.mark.parametrize("name", IMPORTS)
def test_one_tool_needs_no_list_and_anything_else_is_named(name):
    module, native = IMPORTS[name]
    assert [t.name for t in module.tools_from(native)] == ["book"]
    with pytest.raises(SchemaError, match=r"cannot import <function book.*it is not a"):
        module.tools_from([book])


PNG = "iVBORw=="
PNG_URL = f"data:image/png;base64,{PNG}"
BINARY = pydantic_ai.BinaryImage(b"\x89PNG", media_type="image/png")
DRAWINGS = [
    ("langchain", ["A cat", {"type": "image", "base64": PNG, "mime_type": "image/png"}]),
    ("langchain", [{"type": "text", "text": "A cat"}, {"type": "image_url", "image_url": PNG_URL}]),
    ("pydantic-ai", ["A cat", BINARY]),
    ("pydantic-ai", pydantic_ai.ToolReturn("A cat", content=[BINARY])),
    (
        "openai-agents",
        [agents.ToolOutputText(text="A cat"), agents.ToolOutputImage(image_url=PNG_URL)],
    ),
    ("openai-agents", [{"type": "text", "text": "A cat"}, {"type": "image", "image_url": PNG_URL}]),
    ("genkit", genkit.response("A cat", parts=[genkit.Part.from_media(PNG_URL)])),
]
MAKERS = {
    "langchain": lambda function: StructuredTool.from_function(coroutine=function),
    "pydantic-ai": pydantic_ai.Tool,
    "openai-agents": agents.function_tool,
    "genkit": genkit.tool,
}


def giving(name, output):
    async def give():
        """Give."""
        return output

    return IMPORTS[name][0].tools_from(MAKERS[name](give), approval=True)


@pytest.mark.parametrize(("name", "output"), DRAWINGS)
def test_an_image_comes_back_as_media_and_never_as_text(name, output):
    tools = giving(name, output)
    result = tools.call("give")
    assert result.media == (Media(b"\x89PNG", "image/png"),)
    # pydantic-ai is sent data and not text, where the two say the same.
    seen = LOOPS["pydantic-ai"].run(LOOPS["pydantic-ai"].export(tools), [("give", {})])
    assert seen.media == [("image/png", b"\x89PNG")]
    for text in (result.text, seen.answers[0]):
        assert "A cat" in text
        assert PNG not in text


class Connection:
    def __str__(self):
        return "connected"


@pytest.mark.parametrize("name", ["langchain", "openai-agents"])
@pytest.mark.parametrize("output", [Connection(), {"db": Connection()}], ids=type)
def test_what_has_no_json_form_is_shown_as_at_home(name, output):
    assert giving(name, output).call("give").data == str(output)


class User(pydantic.BaseModel):
    token: str = pydantic.Field("secret", repr=False)


@dataclasses.dataclass
class Login:
    token: str = dataclasses.field(default="secret", repr=False)


@attrs.define
class Key:
    token: str = attrs.field(default="secret", repr=False)


@dataclasses.dataclass
class Card:
    number: str = "secret"

    def __repr__(self):
        return "Card(number=***)"


class Account(pydantic.BaseModel):
    token: str = "secret"

    def __str__(self):
        return "an account"


class Envelope(pydantic.BaseModel, extra="allow"):
    size: int = 1


class Derived(pydantic.BaseModel):
    size: int = 1

    @pydantic.computed_field(repr=False)
    def token(self) -> str:
        return "secret"


WITH_HIDDEN_FIELDS = [User(), [Login()], {"key": Key()}, collections.deque([Card()]), Account()]
WITH_HIDDEN_FIELDS += [Envelope(user=User()), Derived()]


@pytest.mark.parametrize("name", ["langchain", "openai-agents"])
@pytest.mark.parametrize("output", WITH_HIDDEN_FIELDS, ids=str)
def test_a_field_that_the_model_never_sees_at_home_stays_out_of_the_text(name, output):
    result = giving(name, output).call("give")
    assert result.text == str(output)
    assert "secret" in json.dumps(result.data)
    assert served_again(giving(name, output)).text == str(output)


@pytest.mark.parametrize("name", ["langchain", "openai-agents"])
def test_an_object_that_hides_nothing_is_read_as_json(name):
    class Visit(pydantic.BaseModel):
        on: datetime.date

    visit = Visit(on=datetime.date(2026, 3, 1))
    assert giving(name, [visit]).call("give").text == '[{"on":"2026-03-01"}]'
    assert giving(name, Envelope(to="Ada")).call("give").text == '{"size":1,"to":"Ada"}'
    for record in (
        dataclasses.make_dataclass("Point", ["x", "y"]),
        attrs.make_class("Point", ["x", "y"]),
        msgspec.defstruct("Point", ["x", "y"]),
    ):
        assert giving(name, record(1, 2)).call("give").text == '{"x":1,"y":2}'


def test_an_image_that_is_served_again_is_not_repeated_as_base64():
    block = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
    result = served_again(giving("langchain", [block]))
    assert result.media == (Media(bytes(3), "image/png"),)
    assert "AAAA" not in result.text


def served_again(tools):
    async def call():
        async with Client(mcp.server(tools)) as client:
            return await (await mcp.tools_from(client)).acall("give")

    return asyncio.run(call())


@pytest.mark.parametrize("name", IMPORTS)
def test_records_that_look_like_blocks_stay_json(name):
    records = [{"type": "file", "path": "a.txt"}, {"type": "dir", "path": "b"}]
    assert json.loads(giving(name, records).call("give").text) == records


@pytest.mark.parametrize("name", IMPORTS)
def test_a_pattern_takes_what_it_takes_at_home(name):
    class Person(pydantic.BaseModel):
        name: str = pydantic.Field(pattern=r"^\w+$")

    async def greet(person: Person):
        """Greet."""
        return person.name

    tools = IMPORTS[name][0].tools_from(MAKERS[name](greet))
    is_flat = name in ("pydantic-ai", "genkit")
    for sent, kind in (({"name": "Zoë"}, "ok"), ({"name": "a b"}, "invalid_input")):
        assert tools.call("greet", sent if is_flat else {"person": sent}).kind == kind

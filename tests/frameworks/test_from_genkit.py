import genkit
import pydantic
import pytest

from standard_tool import SchemaError
from standard_tool.integrations.genkit import tools_from
from standard_tool.providers import anthropic


class Node(pydantic.BaseModel):
    children: list["Node"] = []


def size(node):
    return 1 + sum(map(size, node.children))


def call(function, arguments=None, **options):
    tools = tools_from(genkit.tool(function, **options))
    assert anthropic.definitions(tools)[0]["input_schema"]["type"] == "object"
    return tools.call(function.__name__, arguments)


def test_a_tool_that_takes_the_context_is_refused():
    async def whoami(_: str, context: genkit.ToolRunContext) -> str:
        return context.context["user"]

    with pytest.raises(SchemaError, match=r"'whoami'.*live run context"):
        tools_from(genkit.tool(whoami))


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (genkit.Interrupt({"confirm": True}), "needs approval"),
        (genkit.PublicError("NOT_FOUND", "no such city"), "no such city"),
    ],
)
def test_its_signals_are_errors_for_the_model(error, text):
    async def fail():
        raise error

    result = call(fail)
    assert result.is_error
    assert text in result.text


def test_a_bare_value_goes_under_input():
    async def shout(text: str = "hi") -> str:
        return text.upper()

    async def sizes(nodes: list[Node]) -> list[int]:
        return [size(node) for node in nodes]

    assert call(shout, {"input": "a"}).data == "A"
    assert call(shout, {"input": 1}).issues[0].path == ("input",)
    assert call(sizes, {"input": [{}, {"children": [{}]}]}).data == [1, 2]


def test_a_recursive_model_stays_flat():
    async def count(node: Node) -> int:
        return size(node)

    assert call(count, {"children": [{"children": [{}]}]}).data == 3


def test_no_input_untyped_input_and_a_raw_schema():
    async def now():
        return "noon"

    async def echo(sent):
        return sent

    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    assert call(now).data == "noon"
    assert call(now, {"zone": "UTC"}).is_error
    assert call(echo, {"a": 1}).data == {"a": 1}
    assert call(echo, {"n": 1, "other": 2}, input_schema=schema).data == {"n": 1, "other": 2}
    assert call(echo, {"n": "many"}, input_schema=schema).issues[0].path == ("n",)


def test_extra_parts_are_kept():
    async def draw():
        return genkit.response({"id": 1}, parts=[genkit.Part.from_text("A cat")])

    assert call(draw).data == {"output": {"id": 1}, "content": [{"text": "A cat"}]}

import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

from standard_tool import standard_tool
from standard_tool.integrations.docs import markdown, prompt
from tests.cli import shop

STRING = {"type": "string"}


def tool_of(schema, description="A tool."):
    return standard_tool(name="t", description=description, input_schema=schema, execute=lambda: 1)


def record(**properties):
    return {"type": "object", "properties": properties}


def render(tools):
    return MarkdownIt().enable(["table", "strikethrough"]).render(markdown(tools))


def rows(tools):
    """The table rows that a reader sees."""
    return [
        [unescape(re.sub("</?code>", "", cell)) for cell in re.findall("<td>(.*?)</td>", row)]
        for row in render(tools).split("<tr>")
        if "<td>" in row
    ]


def test_the_command_prints_what_the_functions_give(cli):
    tools = [shop.place_order, shop.forecast, shop.ping]
    assert cli("docs", "shop").out == markdown(tools)
    assert cli("docs", "shop", "--prompt").out == prompt(tools)


def test_nested_fields_constraints_and_defaults():
    found = rows(shop.place_order)
    assert ["ship_to", "object", "yes", "", "", "Where the parcel goes."] in found
    assert ["ship_to.zip", "string", "yes", "", "pattern ^[0-9]{3,5}$", ""] in found
    assert ["lines[].qty", "integer", "no", "1", "at least 1", ""] in found
    assert ["speed", '"standard" or "express"', "no", '"standard"', "", ""] in found
    assert ["items", "integer", "yes", "", "", ""] in found


def test_prompt():
    assert prompt([shop.forecast, shop.ping]) == (
        "forecast: The weather in a city.\n"
        "  city (string, required): The city's name.\n"
        "  days (integer, default 3, at least 1, at most 14)\n"
        "  returns map of (string or integer)\n"
        "\n"
        "ping: Say that the shop is open.\n"
        "  returns string\n"
    )


@pytest.mark.parametrize(
    ("schema", "facts"),
    [
        (True, "any, optional"),
        ({"type": ["integer", "null"], "minimum": 0}, "integer or null, optional, at least 0"),
        ({"enum": ["a", None]}, '"a" or null, optional'),
        ({"oneOf": [{"const": 1}, {"const": 2}]}, "1 or 2, optional"),
        ({"allOf": [STRING, {"maxLength": 2}]}, "string, optional, at most 2 characters"),
        (
            {"type": "array", "items": {**STRING, "format": "date"}},
            "array of date string, optional",
        ),
        ({"type": "array", "prefixItems": [STRING, {}]}, "[string, any], optional"),
        (
            {"type": "array", "items": {"type": "number", "exclusiveMinimum": 0}, "minItems": 1},
            "array of number, optional, at least 1 item, each: more than 0",
        ),
        (
            {"type": "object", "additionalProperties": STRING, "propertyNames": {"enum": ["k"]}},
            'map of string, optional, each key: "k"',
        ),
    ],
)
def test_types_in_words(schema, facts):
    assert prompt(tool_of(record(x=schema))) == f"t: A tool.\n  x ({facts})\n"


def test_the_fields_of_unions_maps_and_root_arrays():
    pets = {"anyOf": [record(meows=STRING), record(barks=STRING)]}
    schema = {"type": "array", "items": record(by={"type": "object", "additionalProperties": pets})}
    assert [(row[0], row[4]) for row in rows(tool_of(schema))] == [
        ("[].by", ""),
        ("[].by.*.meows", "in option 1"),
        ("[].by.*.barks", "in option 2"),
    ]
    assert "  takes array of object\n" in prompt(tool_of(schema))


def test_recursion_ends():
    tree = tool_of(record(children={"type": "array", "items": {"$ref": "#"}}))
    assert rows(tree)[-1][::4] == ["children[]", "same shape as the whole value"]
    nested = {"anyOf": [STRING, {"type": "array", "items": {"$ref": "#/$defs/n"}}]}
    schema = {**record(x={"$ref": "#/$defs/n"}), "$defs": {"n": nested}}
    assert rows(tool_of(schema))[-1][::4] == ["x[]", "same shape as x"]


def test_a_recursive_model_is_spelt_out_once():
    node = record(kids={"type": "array", "items": {"$ref": "#/$defs/Node"}})
    assert prompt(tool_of({"$ref": "#/$defs/Node", "$defs": {"Node": node}})).splitlines()[1:] == [
        "  kids (array of object, optional)",
        "  kids[] (object, same shape as the whole value)",
    ]


def test_a_shared_definition_is_spelt_out_once():
    links = ({"$ref": f"#/$defs/{i + 1}"} for i in range(40))
    levels = {str(i): record(a=link, b=link) for i, link in enumerate(links)} | {"40": STRING}
    assert len(rows(tool_of({"$ref": "#/$defs/0", "$defs": levels}))) == 80


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        r"a | b \| c",
        "![x](y) *a* _b_ ~~c~~ &amp; snake_case",
        "# heading",
        "``` fence",
        "> quote",
        "---",
        "one ` tick <b>",
    ],
)
def test_text_stays_text(text):
    tool = tool_of(record(**{text: {"const": text, "description": text}}), f"First\n{text}")
    [(name, *_, description)] = rows(tool)
    assert name == description == text
    [paragraph] = re.findall("<p>First\n([^<]*)</p>", render(tool))
    assert unescape(paragraph) == text

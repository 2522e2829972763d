"""The model reads every word of a docstring, in the description or on a parameter."""

import functools
import re
from typing import Annotated

import msgspec
import pytest

from standard_tool import FromContext, tool


def read(docstring):
    def weather(city: str, days: int = 1): ...

    weather.__doc__ = docstring
    made = tool(weather)
    properties = made.input_schema.to_json_schema()["properties"]
    return made.description, *(each.get("description") for each in properties.values())


SECTIONS = [
    "Args:\n    city: Where to look.\n    days: How far ahead.",
    "Args:\n  city (str): Where to look.\n\n  days (dict[str, (int)], optional): How far ahead.",
    "Args:\ncity: Where to look.\ndays: How far ahead.",
    "Arguments:\n    city -- Where to look.\n    days - How far ahead.",
    "Args:\n    city:\n        Where to look.\nKeyword Args:\n    days: How far ahead.",
    "PARAMETERS:\n- city: Where to look.\n- `days` (int): How far ahead.",
    "## Parameters\n\n* **city**: Where to look.\n* **days:** How far ahead.",
    "**Args:**\n    `city`: Where to look.\n    days [int]: How far ahead.",
    "Parameters\n----------\ncity : str\n    Where to look.\ndays : int or None\n  How far ahead.",
    "Parameters\n----------\ncity\n    Where to look.\n\ndays: How far ahead.",
    ":param str city: Where to look.\n:param days: How far ahead.\n:type days: int",
    "@param city: Where to look.\n@param days How far ahead.",
    "Args: city: Where to look.\n:param days: How far ahead.",
]
AFTER = [
    "",
    "Never call it twice.",
    "Warning:\n    It costs money.",
    "Returns:\n    Degrees Celsius.\n\nRaises:\n    ToolError: For a city: unknown.",
    "Returns\n-------\nfloat\n    Degrees Celsius.",
    ":returns: Degrees Celsius.",
    "Note: days: are whole.",
    "Example:\n```\nArgs:\n    city: Paris\n```",
]


@pytest.mark.parametrize("after", AFTER)
@pytest.mark.parametrize("section", SECTIONS)
def test_entries_move_to_their_parameters_and_the_rest_stays(section, after):
    expected = f"Give the weather.\n\n{after}".strip(), "Where to look.", "How far ahead."
    text = f"Give the weather.\n\n{section}\n\n{after}"
    assert read(text) == expected
    assert read(text.replace("\n", "\r\n    ")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Args:\n    city: Where to\n        look, as in: Paris.\n\n        Or Rome.",
        "Args:\n    city: Where to\n    look, badly indented.\n    days: Ahead.",
        "Args:\n    town: No such parameter.\n    city: Where.",
        "Args:\n    All are optional.\n    city: Where.",
        "Find it.\nParameters\n----------\ncity : {'Paris', 'Rome'}\n    Where.",
        "Find it.\nParameters\n----------\ncity : the name of a town\n    Where.",
        "Find it. Args: none that matter.",
        "Find it.\n\nArgs:",
        "Find it.\n\nInput:\n    A question in plain words.",
        ":param city: Where.\n:param city: Spelt out.",
        "Args:\n    city (str, ISO 3166): Where.\n    days (weekdays): Ahead.",
        ":param city: Where.\n:type city: a name in lower case",
        "Parameters\n----------\ndays : int, default the whole week\n    Ahead.",
    ],
)
def test_no_word_is_lost_in_an_odd_layout(text):
    markup = {"Args", "Parameters", "param", "type", "city", "days"}
    words = set(re.findall(r"\w+", text)) - markup
    assert words <= set(re.findall(r"\w+", " ".join(filter(None, read(text)))))


@pytest.mark.parametrize("more", ["which is wrapped.", "- Paris: France\n    - Rome: Italy"])
def test_an_entry_goes_on_in_lines_that_are_not_indented(more):
    description, city, days = read(f"Go.\n\nArgs:\n    city: A name\n    {more}\n    days: Ahead.")
    assert (description, city.split(), days) == ("Go.", f"A name {more}".split(), "Ahead.")


def test_a_type_alone_is_no_description():
    assert read("Go.\n\nParameters\n----------\ncity : str\ndays : int") == ("Go.", None, None)


def test_what_is_said_of_a_hidden_parameter_is_hidden():
    def search(index: str, query: str, key: str, user: Annotated[str, FromContext]):
        """Search.

        Args:
            index: Internal.
            query: Words.
            key: From the vault.
            user: Who asks.
        """

    assert tool(functools.partial(search, "docs", key="k")).description == "Search."


def test_an_entry_with_no_place_in_the_schema_stays_in_the_description():
    class Order(msgspec.Struct):
        sku: str

    @tool
    def buy(order: Order):
        """Buy.

        Args:
            order: Only what is in stock.
        """

    @tool
    def sell(sku: Annotated[str, "The code."]):
        """:param sku: In capitals."""

    assert "Only what is in stock." in buy.description
    assert "In capitals." in sell.description
    assert sell.input_schema.to_json_schema()["properties"]["sku"]["description"] == "The code."


def test_entries_go_on_after_a_line_that_is_none():
    description, city, days = read(
        "\nArgs:\n    city: Where,\n    e.g. Paris: France.\n    days: When."
    )
    assert (description, city, days) == ("e.g. Paris: France.", "Where,", "When.")

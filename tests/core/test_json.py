"""Parsing and copying JSON, as a call sees them."""

import enum
import json

import pytest

from standard_tool import Limits, StandardToolValidationError, Toolset, as_schema, standard_tool


def echo(**options):
    made = standard_tool(name="t", description="", input_schema={}, execute=lambda data: data)
    return Toolset([made], **options)


def returning(value, schema=None):
    made = standard_tool(name="t", description="", output_schema=schema, execute=lambda: value)
    return Toolset([made]).call("t")


def lists(levels):
    return json.loads("[" * levels + "1" + "]" * levels)


@pytest.mark.parametrize(
    "text",
    [
        '{"cents": 1, "cents": 5000}',
        '{"cents": 1, "cents": 1}',
        '[{"a": {"cents": 1, "\\u0063ents": 5000}}]',
        '{"cents": 0.12345678901234567890, "cents": 5000}',
        "{'cents': 1, cents: 5000,}",
    ],
)
@pytest.mark.parametrize("repair", [True, False])
def test_a_repeated_key_is_refused(text, repair):
    assert echo(repair=repair).call("t", text).kind == "invalid_json"


def test_the_error_names_a_repeated_key_briefly():
    assert '"cents"' in echo().call("t", '{"cents": 1, "cents": 5000}').text
    key = json.dumps("k" * 100_000)
    assert len(echo().call("t", f"{{{key}: 1, {key}: 2}}").issues[0].message) < 300


@pytest.mark.parametrize("number", ["1e400", "-1E+400", "9" * 400, "NaN", "-Infinity"])
def test_a_number_that_no_float_holds_is_located(number):
    (issue,) = echo().call("t", f'{{"a": [0, {number}]}}').issues
    assert issue.path == ("a", 1)
    assert "finite" in issue.message


def test_a_byte_order_mark_is_skipped():
    assert echo(repair=False).call("t", b'\xef\xbb\xbf{"a": 1}').data == {"a": 1}


def test_the_greatest_depth_goes_in_and_out():
    tools = echo(limits=Limits(max_depth=200))
    assert tools.call("t", json.dumps(lists(200))).data == lists(200)
    assert tools.call("t", lists(200)).data == lists(200)
    with pytest.raises(ValueError, match="max_depth must be an integer from 1 to 200"):
        Limits(max_depth=201)


@pytest.mark.parametrize("schema", [None, {}, list, {"type": "array"}])
def test_a_result_is_readable_or_refused(schema):
    assert returning(lists(200), schema).data == lists(200)
    assert returning(lists(210), schema).kind == "invalid_output"


def test_keys_are_copied_as_plain_strings():
    class Name(str):
        pass

    class Color(str, enum.Enum):  # noqa: UP042 - Its `str` is not its value.
        RED = "red"

    for key, text in (Name("a"), "a"), (Color.RED, "red"):
        (copied,) = as_schema({}).validate({key: 1}).value
        assert (type(copied), copied) == (str, text)


def test_a_shared_list_is_copied_for_each_place():
    shared = [1]
    first, second = as_schema({}).validate([shared, shared]).value
    assert first == second == shared
    assert len({id(first), id(second), id(shared)}) == 3


def test_a_user_sees_only_the_public_error():
    assert type(echo().call("t", "{").exception) is StandardToolValidationError
    assert type(returning(object()).exception) is StandardToolValidationError
    with pytest.raises(StandardToolValidationError) as caught:
        as_schema(int).dump("a")
    assert (type(caught.value), caught.value.target) == (StandardToolValidationError, "output")


def test_a_cycle_is_refused_when_it_is_first_met():
    class Counted(dict):
        walks = 0

        def items(self):
            self.walks += 1
            return super().items()

    cyclic = Counted()
    cyclic["self"] = cyclic
    assert "cycle" in returning(cyclic).text
    assert cyclic.walks == 1

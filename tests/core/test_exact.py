"""A value arrives as it was sent, or the call fails with a reason."""

from dataclasses import dataclass, make_dataclass
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal

import pytest
from msgspec import Meta

from standard_tool import Toolset, as_schema, standard_tool, tool

LONG = "12345678901234567.89"


def call(annotation, arguments, **options):
    """The result of a call, and the values that its handler got."""
    received = []
    keep = standard_tool(
        name="keep", description="", input_schema=annotation, execute=lambda v: received.append(v)
    )
    return Toolset([keep], **options).call("keep", arguments), received


@dataclass
class Coins:
    kind: Literal["coins"]
    amount: Decimal


@dataclass
class Grain:
    kind: Literal["grain"]
    amount: float


@dataclass
class Bill:
    total: Decimal | None = None
    parts: list[Coins | Grain] | None = None
    count: int = 0
    other: Any = None


@pytest.mark.parametrize(
    "text",
    [
        f'{{"total": {LONG}}}',
        f"```json\n{{total: {LONG},}}\n```",
        f'{{"arguments": {{"total": {LONG}}}}}',
        f'"{{\\"total\\": {LONG}}}"',
    ],
)
def test_a_decimal_and_its_hooks_get_every_digit(text):
    seen = []
    _, received = call(Bill, text, hooks=[lambda call: seen.append(call.arguments["total"])])
    assert (received, seen) == ([Bill(Decimal(LONG))], [LONG])


def test_any_other_long_number_is_the_nearest_plain_float():
    parts = f'[{{"kind": "grain", "amount": {LONG}}}, {{"kind": "coins", "amount": {LONG}}}]'
    _, [bill] = call(Bill, f'{{"parts": {parts}, "other": [5.0000000000000000001]}}')
    assert bill.parts == [Grain("grain", float(LONG)), Coins("coins", Decimal(LONG))]
    assert (bill.other, type(bill.other[0])) == ([5.0], float)


def test_a_decimal_that_the_caller_has_rounded_is_refused():
    assert "as a string" in call(Bill, {"total": float(LONG)})[0].text
    assert call(Bill, {"total": 1e20})[1] == call(Bill, {"total": 10**20})[1] == [Bill(10**20)]


def test_bounds_apply_to_the_digits():
    at_most_one = {"type": ["number", "string"], "format": "decimal", "maximum": 1}
    assert call(at_most_one, "1.00000000000000000001")[0].kind == "invalid_input"
    assert call(at_most_one, "0.99999999999999999999")[1] == ["0.99999999999999999999"]


def test_a_decimal_that_cannot_be_text_refuses_a_long_number():
    result, _ = call({"type": "number", "format": "decimal"}, LONG)
    assert "at most 15 significant digits" in result.text


def test_call_tool_passes_the_digits_on():
    @tool
    def pay(amount: Decimal, weight: float) -> list:
        """Pay."""
        return [amount, weight]

    text = f'{{"name": "pay", "arguments": {{"amount": {LONG}, "weight": {LONG}}}}}'
    assert Toolset([pay]).searchable().call("call_tool", text).data == [LONG, float(LONG)]


@pytest.mark.parametrize("number", ["4503599627370497.5", "1e-400", "-1e-99999999999999999999"])
@pytest.mark.parametrize("form", ['{"count": N}', '{"count": "N"}', '{"args": {"count": N}}'])
def test_an_integer_has_no_fraction_however_small(form, number):
    result, received = call(Bill, form.replace("N", number))
    assert (result.kind, received) == ("invalid_input", [])


@pytest.mark.parametrize(
    "text",
    [
        '{"count": 1, "count": 5000}',
        "{count: 1, 'count': 5000,}",
        '{"count": 1, "\\u0063ount": 5000}',
        '"{\\"count\\": 1, \\"count\\": 5000}"',
        '{"arguments": "{\\"count\\": 1, \\"count\\": 5000}"}',
    ],
)
def test_a_repeated_key_is_refused(text):
    result, received = call(Bill, text)
    assert (result.is_error, received) == (True, [])


@pytest.mark.parametrize(
    ("sent", "member"),
    [("MW", "mW"), ("M", "m"), ("mb", "MB"), ("MBps", "Mbps"), ("MWH", "mWh"), ("MB/s", "Mb/s")],
)
def test_the_case_of_a_symbol_is_not_guessed(sent, member):
    result, received = call(list[Literal[member, "other"] | None], [sent])
    assert result.text.endswith(f'did you mean "{member}"?') and not received


@pytest.mark.parametrize(
    ("sent", "member"),
    [("Express", "express"), ("usd", "USD"), ("paypal", "PayPal"), (" m ", "m"), ("Red", "red")],
)
def test_the_case_of_a_word_is_repaired(sent, member):
    assert call(list[Literal[member, "other"]], [sent])[1] == [[member]]


def test_the_nearest_member_of_a_long_list_is_suggested():
    members = (*(f"language{i}" for i in range(600)), "python")
    assert call(list[Literal[members]], ["pyton"])[0].text.endswith('did you mean "python"?')


def test_an_empty_string_never_becomes_another_string():
    @dataclass
    class Clean:
        folder: Annotated[str, Meta(min_length=1)] = "/"
        depth: int = 1

    assert call(Clean, {"folder": ""})[0].issues[0].path == ("folder",)
    result, received = call(Clean, {"depth": ""})
    assert (result.text, received) == ("null", [Clean()])


@pytest.mark.parametrize(
    ("annotation", "data"),
    [
        (list[datetime], ["2026-03-01T09:30:00.0000001Z"]),
        (dict[bytes, int], {"YQ==": 1, "YR==": 2}),
        (set[bytes], ["YQ==", "YR=="]),
        (set[int | bool], [1, True]),
        (frozenset[Any], [0, False]),
    ],
)
def test_what_python_would_cut_or_merge_is_refused(annotation, data):
    assert as_schema(annotation).validate(data).issues


@pytest.fixture(params=["dataclasses", "pydantic"])
def share(request):
    if request.param == "pydantic":
        return pytest.importorskip("pydantic").create_model("Share", parts=list[Fraction | None])
    return make_dataclass("Share", [("parts", list[Fraction | None])])


@pytest.mark.parametrize("repair", [True, False])
@pytest.mark.parametrize("number", [LONG, "-0.12345678901234567890123", "1e-400", "0.1"])
def test_a_fraction_gets_every_digit(share, number, repair):
    _, [value] = call(share, f'{{"parts": [{number}]}}', repair=repair)
    assert value.parts == [Fraction(number)]


def test_a_fraction_too_small_to_work_out_is_refused(share):
    result, received = call(share, '{"parts": [1e-999999999]}')
    assert "parts.0: expected a number of at most 15" in result.text
    assert received == []


def test_a_long_number_never_becomes_the_text_beside_a_fraction():
    result, received = call(make_dataclass("Note", [("x", Fraction | str)]), f'{{"x": {LONG}}}')
    assert "x: expected a number of at most 15" in result.text
    assert received == []


@pytest.mark.parametrize("digits", ["0.30000000000000004", "1234567890123.456", "1e-7", "19.99"])
def test_a_long_decimal_is_taken_from_text_but_not_from_a_float(digits):
    assert call(Bill, f'{{"total": {digits}}}')[1] == [Bill(Decimal(digits))]
    result, received = call(Bill, {"total": float(digits)})
    if len(digits) > 15:
        assert "as a string" in result.text and not received
    else:
        assert received == [Bill(Decimal(digits))]
    assert call(list[Decimal | float], [float(digits)])[1] == [[float(digits)]]


@pytest.mark.parametrize(
    ("members", "sent", "is_repaired"),
    [
        (("GB", "US", "DE"), "gb", True),
        (("en", "fr"), "EN", True),
        (("on", "off", "auto"), "ON", True),
        (("GB", "MB", "TB"), "gb", False),
        (("GB", "US", "DE"), "Gb", False),
        (("ml", "mg"), "ML", False),
        (("ms", "s", "min"), "MS", False),
    ],
)
def test_the_case_of_a_code_is_repaired_but_not_that_of_a_unit(members, sent, is_repaired):
    assert call(list[Literal[members]], [sent])[1] == [[members[0]]] * is_repaired

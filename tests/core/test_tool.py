import asyncio
import contextvars
import datetime as dt
import inspect
import threading
from typing import Any

import msgspec
import pytest

from standard_tool import (
    FromContext,
    Issue,
    SchemaError,
    StandardToolV0,
    StandardToolValidationError,
    Tool,
    standard_tool,
    with_formatted_output,
)


class City(msgspec.Struct):
    city: str
    day: dt.date | None = None


class Weather(msgspec.Struct):
    temp_c: float | None


def make(execute, **options):
    options = {"input_schema": City, "output_schema": Weather, **options}
    return standard_tool(name="weather", description="Weather", execute=execute, **options)


async def fetch(city):
    return Weather(len(city.city))


def test_execute_gives_what_the_handler_returned():
    returned = {"temp_c": 21}
    tool = make(lambda city: returned)
    assert isinstance(tool, StandardToolV0)
    assert tool.execute({"city": "Paris"}) is returned


def test_input_may_hold_dates_or_be_an_instance():
    tool, city = make(lambda city: city, output_schema=None), City("Paris", dt.date(2026, 1, 2))
    assert tool.execute({"city": "Paris", "day": dt.date(2026, 1, 2)}) == city
    assert tool.execute(city) is city
    with pytest.raises(StandardToolValidationError, match=r"^input validation failed: city: "):
        tool.execute(City(5))


@pytest.mark.parametrize("returned", [Weather("hot"), Weather(float("inf")), Weather(object()), {}])
def test_output_is_checked(returned):
    with pytest.raises(StandardToolValidationError) as caught:
        make(lambda: returned).execute({"city": "Paris"})
    assert caught.value.target == "output"
    assert [issue.path for issue in caught.value.issues] == [("temp_c",)]


def test_the_error_is_worded_with_paths():
    error = StandardToolValidationError("input", [Issue("a", ("lines", 0, "qty")), Issue("b")])
    assert str(error) == "input validation failed: lines.0.qty: a; b"


@pytest.mark.parametrize(
    ("execute", "expected"),
    [
        (lambda: "nothing", "nothing"),
        (lambda value: value, "in"),
        (lambda value, context: context, "meta"),
        (lambda value, context=None: context, "meta"),
        (lambda value, *, context: context, "meta"),
        (lambda value, unit="C": unit, "C"),
        (str, "in"),
    ],
)
def test_a_handler_gets_as_much_as_it_takes(execute, expected):
    assert make(execute, input_schema=None, output_schema=None).execute("in", "meta") == expected


def test_bad_definitions():
    with pytest.raises(TypeError, match=r"\(input, context\)"):
        make(lambda a, b, c: None)
    with pytest.raises(SchemaError, match=r"'weather', output_schema: .*Lock"):
        make(fetch, output_schema=asyncio.Lock)
    with pytest.raises(ValueError, match="timeout"):
        make(fetch, timeout=0)
    with pytest.raises(TypeError, match="@tool"):
        Tool()


def test_a_tool_is_immutable():
    tool = make(fetch, annotations={"readOnlyHint": True})
    with pytest.raises(AttributeError):
        tool.name = "other"
    with pytest.raises(TypeError):
        tool.annotations["readOnlyHint"] = False


def test_a_handlers_exception_passes_through():
    with pytest.raises(StopIteration):
        make(lambda: next(iter(()))).execute({"city": "Paris"})


def test_execute_is_async_if_the_handler_is():
    assert inspect.iscoroutinefunction(make(fetch).execute)
    assert not inspect.iscoroutinefunction(make(lambda: None).execute)
    for tool in make(fetch), make(lambda city: fetch(city)):
        assert asyncio.run(tool.execute({"city": "Rome"})) == Weather(4)
        assert asyncio.run(tool.aexecute({"city": "Rome"})) == Weather(4)


@pytest.mark.parametrize("threaded", [True, False])
def test_aexecute_runs_a_sync_handler_with_its_context(threaded):
    user = contextvars.ContextVar("user")
    tool = make(lambda: (user.get(), threading.get_ident()), output_schema=Any, threaded=threaded)

    async def main():
        user.set("ada")
        return await tool.aexecute({"city": "Paris"})

    name, thread = asyncio.run(main())
    assert name == "ada"
    assert (thread != threading.get_ident()) is threaded


def test_timeout():
    with pytest.raises(TimeoutError, match=r"'weather' timed out after 0.01 s"):
        asyncio.run(make(lambda: asyncio.Event().wait(), timeout=0.01).aexecute({"city": "Paris"}))


def test_formatting_replaces_only_execute():
    tool = make(lambda: Weather(1), title="Weather")
    formatted = with_formatted_output(tool)
    assert (formatted.title, formatted.input_schema) == ("Weather", tool.input_schema)
    assert formatted.execute({"city": "Paris"}) == Weather(1)
    error = "input validation failed: city: required key is missing"
    assert formatted.execute({}) == asyncio.run(formatted.aexecute({})) == {"error": error}
    with pytest.raises(TypeError, match="already formatted"):
        with_formatted_output(formatted)


@pytest.mark.parametrize("handler", [fetch, lambda: Weather(4)])
def test_an_async_formatter(handler):
    async def describe(outcome):
        return type(outcome).__name__

    formatted = with_formatted_output(make(handler), describe)
    assert asyncio.run(formatted.execute({"city": "Rome"})) == "Weather"
    assert asyncio.run(formatted.execute({})) == "StandardToolValidationError"


def test_a_formatter_runs_once_and_what_it_raises_propagates():
    seen = []

    def broken(outcome):
        seen.append(outcome)
        raise KeyError

    with pytest.raises(KeyError):
        with_formatted_output(make(lambda: Weather(1)), broken).execute({"city": "Paris"})
    assert seen == [Weather(1)]


def test_a_default_asks_for_the_context_even_if_its_type_is_not_defined():
    def handler(input, user: "OnlyForTypeCheckers" = FromContext("user")):  # noqa: B008, F821
        return user

    whoami = standard_tool(name="whoami", description="", execute=handler)
    assert whoami.execute({}, {"user": "ada"}) == "ada"

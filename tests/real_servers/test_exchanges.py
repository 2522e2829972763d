"""Whole exchanges. The model is too small to be right, so these assert on form alone."""

from typing import Annotated, Literal

import msgspec
import pytest

from standard_tool import ReplyError, StandardToolValidationError, tool
from tests.real_servers.apis import APIS, on

QUESTION = {"role": "user", "content": "Weather in Paris?"}
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@pytest.fixture
def cities():
    return []


@pytest.fixture
def weather(cities):
    @tool
    def weather(city: Annotated[str, msgspec.Meta(max_length=5000)] = "anywhere") -> str:
        """Tell the weather."""
        cities.append(city)
        return "Sunny."

    return weather


@both_ways
@on(*APIS)
def test_a_call_its_result_and_the_next_turn(api, server, stream, weather, cities):
    options = {"tools": api.module.definitions(weather), "stream": stream}
    response, turn = api.ask(server, [QUESTION], tokens=40, **options)
    results = api.module.run(weather, response)
    assert len(cities) == 1
    assert "Sunny." in str(results)

    # Three tokens are too few for another call.
    response, _ = api.ask(server, [QUESTION, *turn, *results], tokens=3, **options)
    assert api.module.run(weather, response) == []


@both_ways
@on(*APIS)
def test_a_call_that_is_cut_by_max_tokens_does_not_run(api, server, stream, weather, cities):
    options = {"tools": api.module.definitions(weather), "stream": stream}
    # These end just after the call's name, and inside its arguments.
    for tokens in (11, 19) if api.server == "llama" else (7, 14):
        response, turn = api.ask(server, [QUESTION], tokens=tokens, **options)
        assert "weather" in str(turn)
        results = api.module.run(weather, response)
        assert cities == []
        assert bool(results) == (api.server == "llama")  # Ollama returns half a call as text.


class Parcel(msgspec.Struct):
    code: Annotated[str, msgspec.Meta(pattern=r"^(?:AB|CD)\-\d{2}\.?$")]
    at: tuple[Literal["a"], Literal["a"]]


@on(*(api for api in APIS if api.holds_answers))
def test_the_grammar_holds_the_model_to_a_rewritten_schema(api, server):
    options = api.module.answer_format(Parcel)
    response, _ = api.ask(server, [QUESTION], tokens=60, **options)
    assert isinstance(api.module.answer(Parcel, response), Parcel)

    response, _ = api.ask(server, [QUESTION], tokens=4, **options)
    with pytest.raises((ReplyError, StandardToolValidationError)):
        api.module.answer(Parcel, response)

"""The reference models, behind every bridge, in every restricted dialect."""

import functools
import importlib

import pytest
from google.genai import types
from hypothesis import given, settings, strategies as st

from standard_tool import SchemaError, Toolset, as_schema, standard_tool
from tests.providers import decoder, dialects, obedient
from tests.providers.wire import ANTHROPIC, CHAT, GEMINI

LIBRARIES = ["pydantic", "msgspec", "attrs", "marshmallow", "json_schema"]
MODELS = ["Item", "Event", "Order", "Tree", "Trip", "Extras", "Loose"]


@functools.cache
def tool_for(library, model):
    models = importlib.import_module(f"tests.reference.{library}_models").suite.models
    if model == "Loose" and model not in models:  # The class itself cannot say so.
        schema = as_schema(models["Item"], unknown="ignore")
    else:
        schema = models[model]
    return standard_tool(
        name="take", description="Take.", input_schema=schema, execute=lambda: "taken"
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("library", LIBRARIES)
def test_each_dialects_rules(library, model):
    tool = tool_for(library, model)
    assert dialects.openai_faults(CHAT.schema_of(tool, strict=True)) == []
    if model == "Tree":
        for provider, option in ((ANTHROPIC, "strict"), (GEMINI, "openapi_subset")):
            with pytest.raises(SchemaError, match=r"'take'.*children.* is recursive"):
                provider.schema_of(tool, **{option: True})
        return
    assert dialects.anthropic_faults(ANTHROPIC.schema_of(tool, strict=True)) == []
    subset = GEMINI.schema_of(tool, openapi_subset=True)
    assert dialects.gemini_faults(subset) == []
    assert types.Schema.model_validate(subset).model_dump(mode="json", exclude_none=True) == subset


# Trip is left out, since its own validators refuse more than any schema shows.
@pytest.mark.parametrize("model", [model for model in MODELS if model != "Trip"])
@pytest.mark.parametrize("library", LIBRARIES)
def test_what_fits_the_strict_schema_is_accepted(library, model):
    tools = Toolset([tool_for(library, model)], repair=False)
    providers = [CHAT] if model == "Tree" else [CHAT, ANTHROPIC]
    calls = [
        st.tuples(
            st.just(provider), obedient.arguments(provider.schema_of(tools["take"], strict=True))
        )
        for provider in providers
    ]

    @settings(obedient.SETTINGS, max_examples=10)
    @given(st.one_of(calls))
    def round_trip(call):
        provider, arguments = call
        assert provider.call(tools, "take", arguments) == "taken"

    round_trip()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("library", LIBRARIES)
def test_what_a_constrained_decoder_writes_comes_back(library, model):
    tool = tool_for(library, model)
    for provider in [CHAT] if model == "Tree" else [CHAT, ANTHROPIC]:
        if model == "Trip":
            decoder.grammar(provider.schema_of(tool, strict=True))
        else:
            decoder.round_trip(provider, tool, samples=3)


def test_the_decoder_can_refuse_a_schema():
    with pytest.raises(AssertionError, match="uniqueItems"):
        decoder.grammar({"type": "array", "items": {"type": "string"}, "uniqueItems": True})

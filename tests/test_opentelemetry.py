import asyncio
import pickle

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode

from standard_tool import ToolError, Toolset, tool
from standard_tool.integrations.opentelemetry import tracing
from standard_tool.providers import anthropic


@tool
def pay(card: str) -> str:
    """Pay."""
    if card == "stolen":
        raise ToolError("the card stolen is blocked")
    return f"paid with {card}"


@pytest.fixture
def traced(monkeypatch):
    monkeypatch.delenv("OTEL_SDK_DISABLED")  # The spans go no further than this list.
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider, exporter.get_finished_spans


def test_a_call_is_the_standard_span_with_nothing_private(traced):
    provider, spans = traced
    block = {"type": "tool_use", "id": "c1", "name": "pay", "input": {"card": "4242"}}
    tools = Toolset([pay], hooks=[tracing(tracer_provider=provider)])
    anthropic.run(tools, {"role": "assistant", "stop_reason": "tool_use", "content": [block]})
    (span,) = spans()
    assert (span.name, span.kind, span.status.is_ok) == (
        "execute_tool pay",
        SpanKind.INTERNAL,
        True,
    )
    assert dict(span.attributes) == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "pay",
        "gen_ai.tool.type": "function",
        "gen_ai.tool.description": "Pay.",
        "gen_ai.tool.call.id": "c1",
    }


@pytest.mark.parametrize(("card", "kind"), [("stolen", "tool_error"), (5, "invalid_input")])
def test_a_failure_gives_only_its_kind(traced, card, kind):
    provider, spans = traced
    Toolset([pay], hooks=[tracing(tracer_provider=provider)]).call("pay", {"card": card})
    (span,) = spans()
    assert (span.status.status_code, span.attributes["error.type"]) == (StatusCode.ERROR, kind)
    assert "stolen" not in span.to_json()


def test_arguments_and_results_on_request(traced):
    provider, spans = traced
    hook = tracing(tracer_provider=provider, record_arguments=True, record_result=True)
    Toolset([pay], hooks=[hook]).call("pay", {"card": "4242"})
    assert spans()[0].attributes["gen_ai.tool.call.arguments"] == '{"card": "4242"}'
    assert spans()[0].attributes["gen_ai.tool.call.result"] == "paid with 4242"


def test_a_handlers_span_is_a_child_even_in_a_thread(traced):
    provider, spans = traced

    @tool
    def query() -> None:
        provider.get_tracer("db").start_span("SELECT").end()

    tools = Toolset([query], hooks=[tracing(tracer_provider=provider)])
    tools.call("query")
    asyncio.run(tools.acall("query"))
    finished = spans()
    assert [s.parent.span_id for s in finished[::2]] == [s.context.span_id for s in finished[1::2]]
    assert len(finished) == 4


def test_a_traced_toolset_pickles():
    tools = pickle.loads(pickle.dumps(Toolset([pay], hooks=[tracing()])))
    assert tools.call("pay", {"card": "1"}).data == "paid with 1"

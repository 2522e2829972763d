"""A hook that traces each call as OpenTelemetry's `execute_tool` span."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from standard_tool._extras import needs_extra
from standard_tool._tools import ToolCall

with needs_extra("opentelemetry"):
    from opentelemetry import trace

__all__ = ["tracing"]


def tracing(
    *,
    tracer_provider: trace.TracerProvider | None = None,
    record_arguments: bool = False,
    record_result: bool = False,
) -> Callable[[ToolCall], AbstractContextManager[None]]:
    """Make a hook that runs each call in a span, named by the GenAI semantic conventions.

    The span is current while the handler runs, so the handler's own spans are its children. A
    failed call has an error status, with `result.kind` as its `error.type`. Put the hook first, so
    that it also sees the calls which other hooks refuse.

    Args:
        tracer_provider: By default, the global one.
        record_arguments: Whether to record the arguments, which may be private.
        record_result: Whether to record the text that the model reads, which may be private too.
    """
    # It holds no tracer, so that a toolset with the global provider still pickles.
    return partial(_span, tracer_provider, record_arguments, record_result)


@contextmanager
def _span(
    provider: trace.TracerProvider | None, with_arguments: bool, with_result: bool, call: ToolCall
) -> Iterator[None]:
    known = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.name,
        "gen_ai.tool.type": "function",
        "gen_ai.tool.description": getattr(call.tool, "description", None),
        "gen_ai.tool.call.id": call.id,
    }
    if with_arguments:
        known["gen_ai.tool.call.arguments"] = json.dumps(call.arguments, ensure_ascii=False)
    with trace.get_tracer("standard_tool", tracer_provider=provider).start_as_current_span(
        f"execute_tool {call.name}",
        attributes={name: value for name, value in known.items() if value},
        # An exception's message may be private, so only the result is recorded.
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        try:
            yield
        finally:
            assert call.result is not None
            if call.result.is_error:
                span.set_attribute("error.type", call.result.kind)
                span.set_status(trace.StatusCode.ERROR, call.result.text if with_result else None)
            elif with_result:
                span.set_attribute("gen_ai.tool.call.result", call.result.text)

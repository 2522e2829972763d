"""Standard tools in LlamaIndex."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from standard_tool import Media, ToolCall, ToolResult, approval_question
from standard_tool._extras import needs_extra
from standard_tool.integrations._exporting import (
    ASK_ALONE,
    DECLINED,
    Export,
    Tools,
    exports,
    fingerprint,
    is_yes,
)

with needs_extra("llamaindex"):
    from llama_index.core.base.llms.types import (
        AudioBlock,
        ContentBlock,
        DocumentBlock,
        ImageBlock,
        TextBlock,
        VideoBlock,
    )
    from llama_index.core.tools import FunctionTool, ToolMetadata, ToolOutput
    from llama_index.core.workflow import Context, Event, HumanResponseEvent, InputRequiredEvent

__all__ = ["export"]

# An agent passes its context among the model's arguments, under this key.
_CONTEXT = "standard_tool_context"


def export(tools: Tools, *, context: Callable[[Any], Any] | None = None) -> list[FunctionTool]:
    """Return tools as LlamaIndex's own, whose every call goes through the Toolset.

    A call that needs approval streams an `InputRequiredEvent`. It runs on a
    `HumanResponseEvent(response="yes", call=event.call)`.

    Args:
        tools: A Toolset, a list of tools or one tool.
        context: A function, sync or async, from the run's `Context` to what handlers and
            hooks get. By default they get the `Context` itself.

    Returns:
        Tools for an agent, or for `predict_and_call`, where the `Context` is None.

    Raises:
        SchemaError: A tool's input is not an object.
        TypeError: Something is not a tool.
    """
    return [_Exported(each) for each in exports(tools, context)]


class ProgressEvent(Event):
    """One `report_progress`, in the run's stream."""


@dataclass
class _Metadata(ToolMetadata):
    parameters: dict[str, Any] = field(default_factory=dict)

    def get_parameters_dict(self) -> dict[str, Any]:
        return deepcopy(self.parameters)  # LlamaIndex's model classes change it in place.


class _Exported(FunctionTool):
    """`self` is positional throughout, so that it can be an argument's name too."""

    def __init__(self, source: Export) -> None:
        tool = source.tool
        metadata = _Metadata(tool.description, tool.name, parameters=tool.input_schema)
        super().__init__(self.call, metadata, self.acall)
        self.requires_context, self.ctx_param_name = True, _CONTEXT
        self._source = source

    def call(self, /, **arguments: Any) -> ToolOutput:  # type: ignore[override,unused-ignore]
        run = _take_context(arguments)
        return self._output(arguments, self._source.call(run, arguments).run())

    __call__ = call

    async def acall(self, /, **arguments: Any) -> ToolOutput:  # type: ignore[override,unused-ignore]
        run = _take_context(arguments)
        call = await self._source.acall(run, arguments)
        if run is None:
            return self._output(arguments, await call.arun())
        if (waiting := await call.apending()) and (reason := await _ask(run, waiting)):
            return ToolOutput(self.metadata.get_name(), reason, None, arguments, reason, True)
        result = await call.arun(
            waiting is not None, lambda report: run.write_event_to_stream(ProgressEvent(**report))
        )
        return self._output(arguments, result)

    def _output(self, arguments: dict[str, Any], result: ToolResult) -> ToolOutput:
        return ToolOutput(
            self.metadata.get_name(),
            blocks=[TextBlock(text=result.text), *map(_block, result.media)],
            raw_input=arguments,
            raw_output=result.for_model,
            is_error=result.is_error,
        )


def _take_context(arguments: dict[str, Any]) -> Context | None:
    return arguments.pop(_CONTEXT) if isinstance(arguments.get(_CONTEXT), Context) else None


async def _ask(run: Context, waiting: ToolCall) -> str | None:
    """Wait for a person. Return why the call must not run, or None for a yes."""
    name = fingerprint(waiting)  # LlamaIndex does not tell a tool its call's id.
    # An answer that names no call would reach every waiting one.
    is_alone = await run.store.get("num_tool_calls", None) == 1
    question = {
        "prefix": approval_question(waiting),
        "name": waiting.name,
        "arguments": waiting.arguments,
        "call": name,
    }
    answer = await run.wait_for_event(
        HumanResponseEvent,
        waiter_event=InputRequiredEvent(**question),
        requirements={} if is_alone else {"call": name},
        timeout=None,
    )
    if answer.get("call", name) != name or not is_yes(answer.get("response")):
        return DECLINED
    if answer.get("used"):  # Equal calls of one reply get the same answer.
        return ASK_ALONE
    answer["used"] = True
    return None


def _block(media: Media) -> ContentBlock:
    # Given bytes, a block guesses whether they are base64 already.
    data, media_type = media.base64.encode(), media.media_type
    if media.kind == "image":
        return ImageBlock(image=data, image_mimetype=media_type)
    if media.kind == "audio":
        format = media_type.partition(";")[0].removeprefix("audio/").removeprefix("x-")
        return AudioBlock(audio=data, format="mp3" if format == "mpeg" else format)
    if media.kind == "video":
        return VideoBlock(video=data, video_mimetype=media_type)
    return DocumentBlock(data=data, document_mimetype=media_type, title=media.file_name)

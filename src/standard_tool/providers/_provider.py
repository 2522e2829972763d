"""What every provider does with a reply: run its calls, list those that wait, read its answer."""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar, overload

from standard_tool._schemas import Bridge, Loads
from standard_tool._tools import (
    CallOptions,
    Request,
    ToolCall,
    ToolResult,
    Tools,
    as_toolset,
    digest,
    not_run,
    tool_called,
)
from standard_tool.providers._aliases import Aliases, UndoStrict
from standard_tool.providers._answers import read_answer
from standard_tool.providers._media import Attacher, MediaKind
from standard_tool.providers._replies import Call, FinalText, Outcome, reported_error, stopped

_T = TypeVar("_T")


def _no_messages(response: object) -> list[Any]:
    return []


@dataclass(frozen=True)
class Provider:
    """How one API writes calls and results. Its module exports these methods as functions."""

    names: str
    """The pattern of the tool names that it takes."""
    calls: Callable[[object], list[Call]]
    messages: Callable[[list[Outcome]], list[Any]]
    """Writes the results of one or more calls."""
    final_text: Callable[[object], FinalText]
    media: Collection[MediaKind]
    max_media_bytes: int
    """The most media that one request may hold."""
    without_calls: Callable[[object], list[Any]] = _no_messages
    """Returns the messages for a response in which there is no call to answer."""
    undo_strict: UndoStrict | None = None

    def run(
        self,
        tools: Tools,
        response: object,
        *,
        context: object = None,
        approved: Collection[str | None] = (),
        media: Collection[str] | None = None,
    ) -> list[Any]:
        """Run a response's function calls in turn, and write their results for the model.

        Every call is answered. One that failed, that needs an approval it does not have, or that
        the provider did not finish or did not mean to be run, is answered with an error text.

        Args:
            tools: A toolset, a list of tools, or one tool.
            response: The SDK's response, or its dict.
            context: What handlers and hooks receive as the call's context.
            approved: The ids, from `pending`, of the calls that a person has approved.
            media: The media types that your model takes, such as `["image/*"]`. By default, those
                that this API's usual models take. The model reads a note in place of any other.

        Returns:
            What to append to the conversation after the model's own turn. It is empty when the
            model called nothing.

        Raises:
            ReplyError: The response holds only the server's report of an error.
            RuntimeError: A tool is async, and an event loop is running. No call has run.
            TypeError: `response` is not a whole response of this API.
        """
        turn = _Turn(self, tools, response, context, approved, media)
        for request in turn.runnable():  # Or a retry with `arun` would repeat the earlier calls.
            request.refuse_if_async_in_loop()
        return turn.messages([step.run() for step in turn.steps])

    async def arun(
        self,
        tools: Tools,
        response: object,
        *,
        context: object = None,
        approved: Collection[str | None] = (),
        media: Collection[str] | None = None,
    ) -> list[Any]:
        """The async version of `run`. Calls run concurrently, unless a tool is `sequential`."""
        turn = _Turn(self, tools, response, context, approved, media)
        called = (tool_called(turn.toolset, step.request.name) for step in turn.steps)
        if any(tool and tool.sequential for tool in called):
            return turn.messages([await step.arun() for step in turn.steps])
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(step.arun()) for step in turn.steps]
        return turn.messages([task.result() for task in tasks])

    def pending(self, tools: Tools, response: object, *, context: object = None) -> list[ToolCall]:
        """List the response's calls that would stop for approval. No hook or handler runs.

        Args:
            tools: A toolset, a list of tools, or one tool.
            response: The SDK's response, or its dict.
            context: What a `needs_approval` predicate finds as `call.context`.

        Returns:
            The calls, with checked arguments and an `id` to pass in `run(approved=...)`. Where
            the provider gave no id, it is made from the call's place, name and arguments.

        Raises:
            ReplyError: The response holds only the server's report of an error.
            TypeError: `response` is not a whole response of this API.
        """
        turn = _Turn(self, tools, response, context)
        found = (request.pending() for request in turn.runnable())
        return [call for call in found if call is not None]

    async def apending(
        self, tools: Tools, response: object, *, context: object = None
    ) -> list[ToolCall]:
        """The async version of `pending`, for a predicate or a validator that is async."""
        turn = _Turn(self, tools, response, context)
        found = [await request.apending() for request in turn.runnable()]
        return [call for call in found if call is not None]

    @overload
    def answer(self, schema: type[Loads], response: object) -> Any: ...
    @overload
    def answer(self, schema: type[_T] | Bridge[_T], response: object) -> _T: ...
    @overload
    def answer(self, schema: object, response: object) -> Any: ...
    def answer(self, schema: object, response: object) -> Any:
        """Read the final answer to a request that was made with `answer_format(schema)`.

        Strict mode is undone, and the data is repaired and checked, as a call's arguments are.

        Args:
            schema: Anything that `as_schema` takes.
            response: The SDK's response, or its dict.

        Returns:
            The value that the schema's library builds.

        Raises:
            ReplyError: The model refused, was cut off, or called a tool instead of answering.
            StandardToolValidationError: The answer is not JSON, or does not fit the schema.
            TypeError: `response` is not a whole response of this API.
        """
        if error := reported_error(response):
            raise error
        final = self.final_text(response)
        if final.stop is None and self.calls(response):
            final = FinalText("", "tool_call", "the model called a tool, so `run` comes first")
        return read_answer(schema, final, self.undo_strict)


class _Step(NamedTuple):
    call: Call
    request: Request
    approval_id: str

    def run(self) -> ToolResult:
        return _held_back(self.call) or self.request.run()

    async def arun(self) -> ToolResult:
        return _held_back(self.call) or await self.request.arun()


class _Turn:
    """One response's calls, as requests to a toolset."""

    def __init__(
        self,
        provider: Provider,
        tools: Tools,
        response: object,
        context: object,
        approved: Collection[str | None] = (),
        media: Collection[str] | None = None,
    ) -> None:
        self.provider = provider
        self.response = response
        self.toolset = as_toolset(tools)
        self.aliases = Aliases(self.toolset)
        self.attacher = Attacher(provider.media, provider.max_media_bytes, media)
        self.steps: list[_Step] = []
        approved_ids = _as_ids(approved)
        calls = _calls(provider, response)
        for call, approval_id in zip(calls, _approval_ids(calls), strict=True):
            is_approved = approval_id in approved_ids
            undo_strict = provider.undo_strict if call.may_be_strict else None
            name, arguments = self.aliases.undo(call.name, call.arguments, undo_strict)
            call_id = approval_id if is_approved else call.id
            options = CallOptions(call_id, is_approved, undo_strict=True)
            request = Request(self.toolset, name, arguments, context, options)
            self.steps.append(_Step(call, request, approval_id))

    def runnable(self) -> list[Request]:
        """Return the requests that are not held back, each with the id that would approve it."""
        return [
            replace(request, options=replace(request.options, id=approval_id))
            for call, request, approval_id in self.steps
            if not call.held_back
        ]

    def messages(self, results: list[ToolResult]) -> list[Any]:
        if not results:
            return self.provider.without_calls(self.response)
        outcomes = [
            self.attacher.attach(step.call, self._with_aliases(step, result))
            for step, result in zip(self.steps, results, strict=True)
        ]
        return self.provider.messages(outcomes)

    def _with_aliases(self, step: _Step, result: ToolResult) -> ToolResult:
        """Suggest tools by their aliases, except to `call_tool`, which takes the real names."""
        if result.kind == "unknown_tool" and step.request.name not in self.toolset:
            return not_run(result.kind, self.aliases.in_text(result.text, self.provider.names))
        return result


def _calls(provider: Provider, response: object) -> list[Call]:
    if (error := reported_error(response)) is None:
        return provider.calls(response)
    with suppress(TypeError):  # An error's body may have none of a response's fields.
        if calls := provider.calls(response):
            return [call._replace(held_back=stopped(error.reason)) for call in calls]
    raise error


def _held_back(call: Call) -> ToolResult | None:
    return not_run("invalid_json", call.held_back) if call.held_back else None


def _as_ids(approved: Collection[str | None]) -> list[str | None]:
    # Read as a collection, the mapping `{id: False}` would approve that call.
    is_mapping = isinstance(approved, Mapping) and len(approved) > 0
    if not is_mapping and not isinstance(approved, str | bool):
        ids = list(approved or ())
        if all(isinstance(each, str | None) for each in ids):
            return ids
    raise TypeError(f"approved takes ids, such as {{call.id for call in ...}}, not {approved!r}")


def _approval_ids(calls: list[Call]) -> list[str]:
    """Assign each call an id of its own, so that approving one never approves another."""
    uses = Counter(call.id for call in calls)
    return [
        call.id if call.id and uses[call.id] == 1 else digest(place, call.name, call.arguments)
        for place, call in enumerate(calls)
    ]

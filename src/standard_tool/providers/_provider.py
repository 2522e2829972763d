"""What every provider does with a reply: run its calls, list those that wait, read its answer."""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar, overload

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
from standard_tool.providers._aliases import UndoStrict, own_arguments, with_name_aliases
from standard_tool.providers._answers import read_answer
from standard_tool.providers._media import Attacher, MediaKind
from standard_tool.providers._replies import Outcome, Reply, reported_error, stopped

_T = TypeVar("_T")


@dataclass(frozen=True)
class Provider:
    """How one API writes calls and results. Its module exports these methods as functions."""

    names: str
    """The pattern of the tool names that it takes."""
    read: Callable[[object], Reply]
    write: Callable[[list[Outcome]], list[Any]]
    """Writes the results of one or more calls."""
    media: Collection[MediaKind]
    max_media_bytes: int
    """The most media that one request may hold."""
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
        turn = _Turn(self, tools, response, context, media)
        requests = turn.requests(_as_ids(approved))
        for request in requests:  # Or a retry with `arun` would repeat the earlier calls.
            request.refuse_if_async_in_loop()
        return turn.messages([request.run() for request in requests])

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
        turn = _Turn(self, tools, response, context, media)
        requests = turn.requests(_as_ids(approved))
        called = (tool_called(turn.toolset, request.name) for request in requests)
        if any(tool and tool.sequential for tool in called):
            return turn.messages([await request.arun() for request in requests])
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(request.arun()) for request in requests]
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
        requests = _Turn(self, tools, response, context).requests(None)
        return [call for request in requests if (call := request.pending())]

    async def apending(
        self, tools: Tools, response: object, *, context: object = None
    ) -> list[ToolCall]:
        """The async version of `pending`, for a predicate or a validator that is async."""
        requests = _Turn(self, tools, response, context).requests(None)
        return [call for request in requests if (call := await request.apending())]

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
        return read_answer(schema, self.read(response), self.undo_strict)


class _Turn:
    """One response's calls, as requests to a toolset."""

    def __init__(
        self,
        provider: Provider,
        tools: Tools,
        response: object,
        context: object,
        media: Collection[str] | None = None,
    ) -> None:
        self.provider = provider
        self.context = context
        self.toolset = as_toolset(tools)
        self.attacher = Attacher(provider.media, provider.max_media_bytes, media)
        self.reply = _read(provider, response)

    def requests(self, approved: list[str | None] | None) -> list[Request]:
        """Return the calls that are not held back. With None, they are to be put to a person."""
        requests, uses = [], Counter(call.id for call in self.reply.calls)
        for place, call in enumerate(self.reply.calls):
            if call.held_back:
                continue
            # Each call needs an id of its own, so that approving one never approves another.
            is_unique = call.id and uses[call.id] == 1
            own_id = call.id if is_unique else digest(place, call.name, call.arguments)
            is_approved = own_id in (approved or ())
            call_id = own_id if is_approved or approved is None else call.id
            options = CallOptions(call_id, is_approved, undo_strict=True)
            undo_strict = self.provider.undo_strict if call.may_be_strict else None
            arguments = own_arguments(self.toolset, call.name, call.arguments, undo_strict)
            requests.append(Request(self.toolset, call.name, arguments, self.context, options))
        return requests

    def messages(self, results: list[ToolResult]) -> list[Any]:
        """Answer every call, given the results of the `requests`."""
        if not self.reply.calls:
            return [self.reply.retry] if self.reply.retry else []
        outcomes, remaining = [], iter(results)
        for call in self.reply.calls:
            result = not_run("invalid_json", call.held_back) if call.held_back else next(remaining)
            # Tools are suggested by their aliases, except to `call_tool`, which takes real names.
            if result.kind == "unknown_tool" and tool_called(self.toolset, call.name) is None:
                text = with_name_aliases(result.text, self.toolset, self.provider.names)
                result = not_run(result.kind, text)
            outcomes.append(self.attacher.attach(call, result))
        return self.provider.write(outcomes)


def _read(provider: Provider, response: object) -> Reply:
    if (error := reported_error(response)) is None:
        return provider.read(response)
    with suppress(TypeError):  # An error's body may have none of a response's fields.
        if (reply := provider.read(response)).calls:
            held_back = [call._replace(held_back=stopped(error.reason)) for call in reply.calls]
            return reply._replace(calls=held_back)
    raise error


def _as_ids(approved: Collection[str | None]) -> list[str | None]:
    # Read as a collection, the mapping `{id: False}` would approve that call.
    is_mapping = isinstance(approved, Mapping) and len(approved) > 0
    if not is_mapping and not isinstance(approved, str | bool):
        ids = list(approved or ())
        if all(isinstance(each, str | None) for each in ids):
            return ids
    raise TypeError(f"approved takes ids, such as {{call.id for call in ...}}, not {approved!r}")

"""The pipeline's fast path, for an async call with no hook, approval, timeout or thread.

It takes the same steps through the same ports, but keeps no `Run`, which saves a quarter of a
small call's time. It decides nothing: whatever is out of the ordinary goes to the pipeline.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from inspect import isawaitable
from typing import Any

from standard_tool._json import Convert, copy_json, json_form, parse
from standard_tool._schemas import BridgePort, Media, dumped_media, encode, to_data
from standard_tool._tools._calling import Entry, Terms, acall
from standard_tool._tools._formatting import Formatted
from standard_tool._tools._outcomes import result_of
from standard_tool._tools._result import Presented, ToolResult
from standard_tool._tools._running import ON_LOOP
from standard_tool._tools._stages import Run, Stage

Call = Callable[[Any, Any, Terms], Awaitable[ToolResult]]
"""Takes a call's arguments, its context and its terms."""


def quickest_call(entry: Entry) -> Call:
    """The way to call a tool from async code: the shortcut if it can take that, or the pipeline."""
    tool, limits, in_full = entry.tool, entry.limits, partial(acall, entry)
    if entry.hooks or tool.needs_approval or tool._target is not None or type(tool) is Formatted:
        return in_full
    if tool._needs_thread or tool.timeout is not None or limits.max_text is not None:
        return in_full
    takes, gives = tool._input, tool._output
    is_bridged = isinstance(gives, BridgePort | None)
    if not (is_bridged and isinstance(takes, BridgePort) and takes.precheck):
        return in_full
    check, load, handler, is_async = takes.check, takes.load, tool._handler, tool._is_async
    dump: Convert = gives.dump if gives else lambda output: encode(to_data(output))

    async def shortcut(arguments: Any, context: Any, terms: Terms) -> ToolResult:
        try:
            if type(arguments) is dict:
                data = check(copy_json(arguments, limits, json_form))
            else:
                data = check(parse(arguments, limits)) if type(arguments) is str else None
        except Exception:
            data = None
        if data is None or terms.hooks:  # None of the user's code has run yet.
            return await in_full(arguments, context, terms)
        stage: Stage = "input"
        media: list[Media] = []
        try:
            value = load(data)
            stage = "handler"
            output = handler(value, context)
            if is_async or isawaitable(output):
                output = await output
            stage = "output"
            if type(output) is Presented:
                (run := Run(tool, context, ON_LOOP)).dump(output)
                return result_of(run)
            collecting = dumped_media.set(media)
            try:
                text = dump(output)
            finally:
                dumped_media.reset(collecting)
        except BaseException as error:
            run = Run(tool, context, ON_LOOP, contains_exit=True)
            run.stage = stage
            run.fail(error)
            return result_of(run)
        if not media:
            return ToolResult(text)
        run = Run(tool, context, ON_LOOP)
        run.text, run.media = text, media
        return result_of(run)

    return shortcut

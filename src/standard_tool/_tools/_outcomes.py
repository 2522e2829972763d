"""A finished run, as the `ToolResult` that a model may read."""

import logging
from typing import cast

from standard_tool._check import without_map_keys
from standard_tool._issues import shorten
from standard_tool._json import InvalidData
from standard_tool._schemas import claim_media, encode
from standard_tool._tools._result import Kind, ToolResult
from standard_tool._tools._running import TimedOut
from standard_tool._tools._stages import Run
from standard_tool.errors import StandardToolValidationError, ToolError
from standard_tool.spec import Issue

_log = logging.getLogger("standard_tool")
_MAX_TOOL_ERROR = 4000
# A model takes an error for a reason to try again, which would repeat a write.
_HAS_RUN = "The tool did run, so do not repeat the call if it changes anything."
_STILL_RUNNING = "The tool may still finish, so check its effect before you repeat the call."


def result_of(run: Run) -> ToolResult:
    if run.error is not None:
        return failure(run, run.error)
    result = ToolResult(run.text, run.repairs)
    if run.media or run.earlier_media:
        result._media = claim_media(result.data, run.media, run.earlier_media)
        result._json = encode(result.data)
    if presented := run.presented:
        result._text, result._native = presented.text, presented.native
        result._withholds = presented.withholds
        result._media += tuple(presented.media)
    return result


def failure(run: Run, error: Exception, *, has_run: bool | None = None) -> ToolResult:
    """Word an error of this run. `has_run` says whether the handler returned before it."""
    name = run.tool.name
    issues: tuple[Issue, ...] = ()
    if isinstance(error, InvalidData):
        kind, issues = error.kind, error.issues
        error = error.public()
    elif isinstance(error, StandardToolValidationError) and (
        run.stage == "output" or (run.stage == "handler" and run.tool._is_foreign)
    ):
        kind, issues = f"invalid_{error.target}", error.issues
    elif isinstance(error, ToolError | TimedOut):
        kind = "timeout" if isinstance(error, TimedOut) else "tool_error"
    else:
        kind = "crash"
    if kind in ("crash", "invalid_output"):
        _log.error("tool %r failed", name, exc_info=error)
    shown = error
    if kind == "invalid_output":
        port = run.output_port
        check = (port.output_check or port.input_check) if port else None
        shown = StandardToolValidationError("output", without_map_keys(issues, check))
    text = shorten(str(shown), _MAX_TOOL_ERROR) if kind != "crash" else ""
    text = text or f"tool {name!r} failed with an internal error"
    if has_run is None:
        has_run = kind == "invalid_output" or (run.stage == "output" and kind != "timeout")
    if run.driver.left_running:
        text = f"{text.removesuffix('.')}. {_STILL_RUNNING}"
    elif has_run:
        text = f"{text.removesuffix('.')}. {_HAS_RUN}"
    return ToolResult(b"null", run.repairs, cast(Kind, kind), text, issues, error)


def needs_approval(run: Run) -> ToolResult:
    text = f"tool {run.tool.name!r} was not run: it needs a person's approval, which was not given"
    return ToolResult(b"null", run.repairs, "needs_approval", text)


def cut(result: ToolResult, length: int) -> ToolResult:
    """Give `result` with no more than `length` characters of text, and a note if it had more."""
    text = result.text
    if len(text) <= length:
        return result
    note = f"[The text was cut here, after {length:,} of its {len(text):,} characters.]"
    warnings = [warning for warning in (_HAS_RUN, _STILL_RUNNING) if text.endswith(warning)]
    return result._replace(text="\n".join([text[:length], note, *warnings]), native=None)

"""The state of one call, and the steps that `execute`, `aexecute`, `call` and `acall` share.

    read or accept -> check -> repair -> build -> handler -> dump -> result

A step does not raise an ordinary exception. It stores it as `error`, which `execute` raises and
`call` turns into a result.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import Token
from dataclasses import dataclass
from functools import partial
from inspect import isawaitable
from typing import Any, Literal, Protocol

from standard_tool._check import (
    ANYTHING,
    NO_ARGUMENTS,
    QUOTED_NUMBER,
    Dropped,
    Repaired,
    Rounded,
    repair_data,
    with_digits,
    without_map_keys,
)
from standard_tool._issues import shorten
from standard_tool._json import (
    PROGRAM_LIMITS,
    ExactNumber,
    InvalidData,
    Path,
    copy_json,
    encode,
    json_form,
    parse,
)
from standard_tool._json_repair import repair_syntax
from standard_tool._media import Media, claim_media
from standard_tool._running import current_run
from standard_tool._schemas import UNBUILT, Chained, SchemaPort, write_untyped
from standard_tool._tools._binding import BoundPort
from standard_tool._tools._guards import Guards
from standard_tool._tools._loop import LoopIsRunning, running_loop
from standard_tool._tools._progress import OnProgress
from standard_tool._tools._result import (
    HAS_RUN,
    MAY_BE_UNDONE,
    STILL_RUNNING,
    STOPPED,
    Presented,
    ToolResult,
)
from standard_tool._tools._threads import (
    ON_LOOP,
    InThread,
    Runner,
    TimedOut,
    is_stray_cancellation,
    within,
)
from standard_tool.errors import StandardToolValidationError, ToolError
from standard_tool.spec import Issue

_TEXT = (str, bytes, bytearray)
_MAX_ERROR_TEXT = 4000


class _NoInput:
    def __repr__(self) -> str:
        return "<no input>"


NO_INPUT: Any = _NoInput()


@dataclass(frozen=True, slots=True)
class CallOptions:
    """What a caller says about one call, beside its arguments and its context."""

    id: str | None = None
    approved: bool = False
    on_progress: OnProgress | None = None
    undo_strict: bool = False
    """Whether to undo strict mode's encodings, even if the toolset repairs nothing else."""
    guarded: bool = False
    reads_notes: bool = True
    """False if the caller gets only the data. A repair that needs a note is then not made."""


NO_OPTIONS = CallOptions()


@dataclass(frozen=True, slots=True)
class Handler:
    """A tool's function of the input and the context, and how a call treats it."""

    function: Callable[[Any, Any], Any]
    is_async: bool
    takes_json: bool = False
    """Whether it gets the JSON data, rather than the value built from it."""
    validates: bool = False
    """Whether it validates its input too, so that a model may read the issues that it raises."""
    formatter: Callable[[Any], Any] | None = None
    """Turns its output or its exception into what the caller gets."""
    forwards_to: Mapping[str, Any] | None = None
    """For a `call_tool`, the tools that it calls."""


class Runnable(Protocol):
    """What a call needs of a tool."""

    name: str
    timeout: float | None
    threaded: bool
    sequential: bool
    needs_approval: Any
    _guards: Guards
    _handler: Handler
    _is_async: bool
    _has_blocking_schema: bool
    _needs_thread: bool

    @property
    def _input(self) -> SchemaPort | None: ...
    @property
    def _output(self) -> SchemaPort | None: ...
    @property
    def _as_given(self) -> Any: ...
    def _with_guards(self, guards: Guards, timeout: float | None) -> "Runnable": ...


class Escaped(RuntimeError):
    """Wraps a `SystemExit` or a stray `CancelledError`, so that it ends only one call."""

    @classmethod
    def by(cls, error: BaseException) -> "Escaped":
        escaped = cls(f"{error!r} was raised")
        escaped.__cause__ = error
        return escaped


class Run:
    """One call on its way through the steps.

    Attributes:
        contains_exit: Whether `sys.exit` fails the call, rather than ending the program.
        data: The arguments as JSON data, checked and repaired once those steps have passed.
        value: The handler's input, if it was built before `work`.
        output: What the handler returned.
        dumped: The output as a result, once it has passed the output check.
        error: The first exception that ended the call.
        media: While a result is dumped, collects each `Media` that the dump meets.
        outer: The call from inside which this one was made.
        is_refused: Whether it failed before its hooks.
        is_interrupted: Whether the handler timed out or was cancelled.
        arguments: `data` as JSON text, once a `ToolCall` has been made.
        call: The `ToolCall` of the innermost hook, or of the approval rule while that runs.
        outcome: The result so far, as hooks see it.
        raised: What to raise into the hooks that are still open.
        response: A `respond` whose output check has yet to be awaited.
    """

    output: Any
    dumped: ToolResult
    # Few calls set these, and a default here costs the others nothing.
    options = NO_OPTIONS
    report: Callable[..., None] | None = None
    rounded: Rounded | None = None
    is_refused = False
    hides_bound = False
    is_interrupted = False
    arguments: bytes | None = None
    call: Any = None
    outcome: ToolResult | None = None
    raised: BaseException | None = None
    response: "tuple[Run, Awaitable[None]] | None" = None

    def __init__(
        self, tool: Runnable, context: Any, runner: Runner, contains_exit: bool = False
    ) -> None:
        """`runner` is `BLOCKING` for a sync caller, and `ON_LOOP` for an async one."""
        self.tool = tool
        self.context = context
        self.outer: Run | None = current_run.get()
        self.media: list[Media] | None = None
        if tool._needs_thread and runner is ON_LOOP:
            runner = InThread(tool.name, tool.timeout, is_exempt=self._is_awaited_by_worker())
        self.runner = runner
        self.contains_exit = contains_exit
        self.input_port = tool._input
        self.output_port = tool._output
        self.stage: Literal["input", "handler", "output"] = "input"
        self.data: Any = None
        self.repairs: tuple[Issue, ...] = ()
        self.value: Any = UNBUILT
        self.error: Exception | None = None

    def _is_awaited_by_worker(self) -> bool:
        """If so, this call must not wait for a free thread: the outer call may hold the last."""
        run = self.outer
        while run is not None and getattr(run.runner, "worker", None) is None:
            run = run.outer
        return run is not None

    @property
    def handler_thread(self) -> InThread | None:
        """The runner, if the handler runs in its worker. Sync hooks and rules run there too."""
        runner = self.runner
        return runner if isinstance(runner, InThread) and not self.tool._handler.is_async else None

    def with_bound(self, arguments: Any) -> Any:
        """The arguments, with those that `Tool.bind` has fixed."""
        port = self.input_port
        if isinstance(port, BoundPort) and not self.hides_bound and isinstance(arguments, dict):
            return arguments | port.known_values(self.context)
        return arguments

    @property
    def has_run(self) -> bool:
        """Whether the handler has returned."""
        return self.stage == "output"

    @property
    def has_run_warning(self) -> str:
        """What a failure says if the handler has returned. Any hook may be a transaction."""
        return MAY_BE_UNDONE if self.tool._guards.hooks else HAS_RUN

    def end(self, result: ToolResult) -> None:
        """Set the result that hooks see, and with it what is raised into them."""
        self.outcome, error = result, result.exception
        if isinstance(error, Escaped):
            self.raised = error.__cause__
        else:
            self.raised = (
                error if error is not None or not result.is_error else ToolError(result.text)
            )

    def read(self, arguments: Any) -> bool:
        """Parse and check what a model sent. Return whether it may need repair."""
        limits = self.tool._guards.limits
        try:
            if type(arguments) is dict or not isinstance(arguments, _TEXT):
                self.data = copy_json(arguments, limits, json_form, self._digits)
            else:
                try:
                    self.data = parse(arguments, limits, self._digits, self._has_decimals)
                except InvalidData as error:
                    self._read_malformed(arguments, error)
            return self._check()
        except Exception as error:
            self.error = error
            return False

    def _read_malformed(self, text: str | bytes | bytearray, error: InvalidData) -> None:
        """Take blank text as no arguments, and repair other text if the call allows it."""
        guards = self.tool._guards
        if not text or text.isspace():
            return
        if self.options.guarded or not guards.repair:
            raise error
        self.data, repairs = repair_syntax(text, error, guards.limits, self._digits)
        self.repairs += tuple(repairs)

    def _has_decimals(self) -> bool:
        """Whether the input may hold a decimal. A `call_tool` cannot tell."""
        check = self.input_port and self.input_port.input_check
        return self.tool._handler.forwards_to is not None or bool(check and check.has_decimals)

    def _digits(self, data: Any, path: Path, number: ExactNumber) -> Any:
        if self.tool._handler.forwards_to is not None and path[1:] and path[0] == "arguments":
            return number  # The tool that is called knows what it is for.
        check = self.input_port and self.input_port.input_check
        self.rounded = self.rounded or {}
        return with_digits(self.rounded, check.root if check else ANYTHING, data, path, number)

    def as_written(self, data: Any) -> Any:
        """Put the digits back into the arguments' floats, for a handler that only sends them on."""
        if not self.rounded:
            return data
        if isinstance(data, dict):
            return {key: self.as_written(item) for key, item in data.items()}
        if isinstance(data, list):
            return [self.as_written(item) for item in data]
        return self.rounded[id(data)][1] if id(data) in self.rounded else data

    def accept(self, input: Any) -> None:
        """Check what a program passed, which may be JSON-like data or hold built instances."""
        if (port := self.input_port) is None:
            self.value = None if input is NO_INPUT else input
            return
        try:
            if input is NO_INPUT or (input is None and _takes_only_objects(port)):
                input = {}
            self.value = port.keep(input)
            if self.value is UNBUILT:
                self.data = copy_json(input, PROGRAM_LIMITS, json_form)
                self._check()
        except Exception as error:
            self.error = error

    def _check(self) -> bool:
        """Check `data`, and return whether it breaks the advertised schema."""
        if (port := self.input_port) is None:
            return False
        try:
            self.data = port.check(self.data)
        except InvalidData as error:
            self.error = error
        if port.precheck:
            return self.error is not None
        return not port.input_check.accepts(self.data) if port.input_check else self.data is None

    async def repair(self, *, is_absent: bool) -> None:
        """Repair data that the schema rejects, and check it again.

        Args:
            is_absent: Whether the caller passed no arguments at all.
        """
        port = self.input_port
        assert port is not None
        if not port.precheck:  # The library may accept more than it advertises, so ask it first.
            await self._build_early(port)
        if isinstance(self.error, InvalidData) and (repaired := self._repaired(port, is_absent)):
            if repaired.repairs:
                self.data, self.error = repaired.data, None
                self._check()
                if not port.precheck and repaired.issues:
                    await self._build_early(port)
            if self.error is None and (self.tool._guards.repair or self.options.undo_strict):
                self.repairs += tuple(repaired.repairs)
            elif repaired.issues and isinstance(self.error, InvalidData):
                self.error = InvalidData(*repaired.explained(self.error.issues))
        self.arguments = None  # In case a validator asked for them before they were repaired.

    def _repaired(self, port: SchemaPort, is_absent: bool) -> Repaired | None:
        """The data with its repairs, or None if this call may not have the ones that it needs."""
        check, guards, options = port.input_check, self.tool._guards, self.options
        if is_absent and (check is None or "object" in check.root.types):
            return Repaired({}, repairs=[NO_ARGUMENTS])
        if check is None or not (guards.repair or options.undo_strict):
            return None
        self.rounded = self.rounded or {}
        repaired = repair_data(
            check,
            self.data,
            guards.limits,
            self.rounded,
            strict_only=not guards.repair,
            name=self.tool.name,
        )
        messages = [repair.message for repair in repaired.repairs]
        if options.guarded and any(message != QUOTED_NUMBER for message in messages):
            return None
        if not options.reads_notes and any(isinstance(message, Dropped) for message in messages):
            return None
        return repaired

    async def _build_early(self, port: SchemaPort) -> None:
        try:
            value = await self.runner.run(port.load, self.data)
            self.value = await self.runner.wait(value) if type(value) is Chained else value
        except BaseException as error:
            self.fail(error)

    async def work(self, always_dump: bool = True) -> None:
        """Build the input, call the handler, and dump and check its output.

        Each step calls the next, so that all three are one job for a worker thread: an ORM's
        sessions and connections belong to one thread. A step that meets an awaitable returns it
        instead, and the next is called from here.
        """
        runner = self.runner
        try:
            if runner is not ON_LOOP and runner.has_thread:
                pending = await runner.run(self._build, always_dump)
            else:
                pending = self._build(always_dump)
            if pending is not None and self.stage == "input":
                self.value = await runner.wait(pending)
                pending = await runner.run(self._build, always_dump)
            if pending is not None and self.stage == "handler":
                if runner is not ON_LOOP:
                    await runner.release()  # An async handler needs no thread while it waits.
                    pending = runner.wait(pending)
                output = await pending
                if self.tool._has_blocking_schema:
                    pending = await runner.run(self.dump, output, always_dump)
                else:
                    pending = self.dump(output, always_dump)
            if pending is not None:
                await runner.wait(pending)
        except BaseException as error:
            is_own = isinstance(error, Exception | SystemExit) and not isinstance(error, TimedOut)
            self.is_interrupted = self.stage == "handler" and not is_own
            self.fail(error)

    def _build(self, always_dump: bool) -> Awaitable[Any] | None:
        tool, value = self.tool, self.value
        if value is UNBUILT:
            value = self.data if self.input_port is None else self.input_port.load(self.data)
            if type(value) is Chained:
                return value
        self.stage, handler = "handler", tool._handler
        if (runner := self.runner) is not ON_LOOP and isinstance(runner, InThread):
            output = runner.call_handler(handler.function, value, self.context)
        else:
            output = handler.function(value, self.context)
        if not (handler.is_async or isawaitable(output)):
            return None if runner.abandoned_for else self.dump(output, always_dump)
        if tool.timeout is not None:
            return Chained(output, partial(within, tool.timeout, tool.name))
        return output  # type: ignore[no-any-return]

    def dump(
        self, output: Any, always: bool = True, earlier_media: Sequence[Media] = ()
    ) -> Awaitable[None] | None:
        """Set `dumped`, or return an awaitable that will if the output schema is async.

        Args:
            output: The value to dump.
            always: Whether to dump it even if there is no output schema to check it against.
            earlier_media: The media of a result that this one replaces. Each is kept if the new
                output holds its placeholder.
        """
        self.stage = "output"
        self.output = value = output.value if type(output) is Presented else output
        port = self.output_port
        if port is None and not always:
            return None
        media: list[Media] = []
        running = current_run.get()  # Not `self`, if that only dumps a replacement.
        running.media = media
        try:
            text = write_untyped(value) if port is None else port.dump(value)
        finally:
            running.media = None
        if not isinstance(text, bytes):
            return Chained(text, partial(self._finish_dump, output, media, earlier_media))
        if media or earlier_media or value is not output:
            self.dumped = _presented(text, output, media, earlier_media)
        else:
            self.dumped = ToolResult(text)
        return None

    async def _finish_dump(
        self, output: Any, media: Sequence[Media], earlier: Sequence[Media], text: Awaitable[bytes]
    ) -> None:
        self.dumped = _presented(await text, output, media, earlier)

    def for_replacement(self) -> "Run":
        """A run that only dumps what a hook or a formatter returns in place of the output."""
        run = Run(self.tool, self.context, self.runner, self.contains_exit)
        run.stage, run.repairs, run.is_interrupted = "output", self.repairs, self.is_interrupted
        if self.tool._handler.formatter is not None:  # No schema describes a formatter's value.
            run.output_port = None
        return run

    def fail(self, error: BaseException) -> None:
        """Store the first error that ends the call."""
        error = self.contain(error)
        if self.error is None:
            self.error = error

    def contain(self, error: BaseException) -> Exception:
        """Return `error` as the cause of a failed call, or raise it if it must reach the caller."""
        if isinstance(error, Exception):
            if isinstance(error, LoopIsRunning) and not self.runner.is_async and running_loop():
                raise error
            return error
        is_exit = isinstance(error, SystemExit)
        if not (self.contains_exit if is_exit else is_stray_cancellation(error)):
            raise error
        return Escaped.by(error)

    def returned(self) -> Any:
        """For a program: return the output, or raise what ended the call."""
        error = self.error
        if error is None:
            return self.output
        if isinstance(error, Escaped) and error.__cause__:
            raise error.__cause__
        raise error.public() if isinstance(error, InvalidData) else error

    def result(self) -> ToolResult:
        """For a model: the dumped output, or what ended the call as a message."""
        if self.error is not None:
            return self.failure(self.error)
        return self.dumped._replace(repairs=self.repairs) if self.repairs else self.dumped

    def failure(self, error: Exception, *, has_run: bool | None = None) -> ToolResult:
        """The result for an error. `has_run` says whether the handler had returned before it."""
        kind = self._kind_of(error)
        if self.tool._handler.validates and isinstance(bound := self.input_port, BoundPort):
            # An imported tool's errors may quote its arguments.
            if kind == "invalid_input" and isinstance(error, StandardToolValidationError):
                error = bound.masked_error(error)
            elif kind == "tool_error":
                error = ToolError(bound.masked(str(error)))
        error = error.public() if isinstance(error, InvalidData) else error
        issues: tuple[Issue, ...] = ()
        shown = error
        if isinstance(error, StandardToolValidationError) and kind != "crash":
            issues = error.issues
        if kind == "invalid_output":
            port = self.output_port
            check = (port.output_check or port.input_check) if port else None
            shown = StandardToolValidationError("output", without_map_keys(issues, check))
        text = "" if kind == "crash" else shorten(str(shown), _MAX_ERROR_TEXT)
        text = text or f"tool {self.tool.name!r} failed with an internal error"
        if has_run is None:
            has_run = kind == "invalid_output" or (self.stage == "output" and kind != "timeout")
        warning = self.has_run_warning if has_run else ""
        # Cancelling an imported tool does not stop the server that it called.
        if self.runner.abandoned_for or (self.is_interrupted and self.tool._handler.validates):
            warning = STILL_RUNNING
        elif self.is_interrupted:
            warning = STOPPED
        if warning not in text and STILL_RUNNING not in text:
            text = f"{text.removesuffix('.')}. {warning}"
        return ToolResult()._replace(
            kind=kind, _text=text, issues=issues, repairs=self.repairs, exception=error
        )

    def _kind_of(self, error: Exception) -> str:
        if isinstance(error, InvalidData):
            return error.kind
        if isinstance(error, StandardToolValidationError) and (
            self.stage == "output" or (self.stage == "handler" and self.tool._handler.validates)
        ):
            return f"invalid_{error.target}"
        if isinstance(error, TimedOut):
            return "timeout"
        return "tool_error" if isinstance(error, ToolError) else "crash"


def leave(token: Token[Any]) -> None:
    """Undo `current_run.set` at the end of a coroutine."""
    try:  # noqa: SIM105 (`suppress` would cost a twentieth of a small call.)
        current_run.reset(token)
    except ValueError:  # The garbage collector is closing the coroutine, from another context.
        pass


def _takes_only_objects(port: SchemaPort) -> bool:
    check = port.input_check
    return port.precheck and check is not None and check.root.types == {"object"}


def _presented(
    text: bytes, output: Any, media: Sequence[Media], earlier_media: Sequence[Media]
) -> ToolResult:
    """The result for a dumped output, with its media and whatever a `Presented` adds."""
    result = ToolResult(text)
    if media or earlier_media:
        claimed = claim_media(result.data, media, earlier_media)
        result = result._replace(_json=encode(result.data), media=claimed)
    if type(output) is not Presented:
        return result
    return result._replace(
        media=(*result.media, *output.media),
        _text=output.text,
        _native=output.native,
        _withholds=output.withholds,
    )

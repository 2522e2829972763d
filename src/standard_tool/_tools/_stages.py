"""The stages that `execute`, `aexecute`, `call` and `acall` all run, and one call's state.

    check, repair -> build -> handler -> dump and check

No stage raises an ordinary exception. It keeps it as `error`, for `execute` to raise and for
`call` to put in words.
"""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Literal, Protocol

from standard_tool._check import NO_ARGUMENTS, Mended, repair_data
from standard_tool._json import InvalidData, Limits
from standard_tool._schemas import (
    UNBUILT,
    Chained,
    Media,
    SchemaPort,
    dumped_media,
    encode,
    to_data,
)
from standard_tool._tools._result import Presented, ToolResult
from standard_tool._tools._running import (
    BLOCKING,
    ON_LOOP,
    Driver,
    Flow,
    LoopIsRunning,
    is_stray_cancellation,
    within,
)
from standard_tool.spec import Issue

Repair = Literal["all", "strict", "none"]
"""What may be mended: all that repair knows, only strict mode's encodings, or nothing."""
Stage = Literal["input", "handler", "output"]


class Runnable(Protocol):
    """What the stages need of a tool."""

    name: str
    timeout: float | None
    _handler: Callable[[Any, Any], Any]
    _is_async: bool
    _is_foreign: bool
    _has_blocking_schema: bool
    _needs_thread: bool

    @property
    def _input(self) -> SchemaPort | None: ...
    @property
    def _output(self) -> SchemaPort | None: ...


def async_driver(tool: Runnable) -> Driver:
    """The driver for one call of `tool` from async code."""
    if not tool._needs_thread:
        return ON_LOOP
    from standard_tool._tools._threads import InThread

    return InThread(tool.name, tool.timeout, always=tool._has_blocking_schema)


class Escaped(RuntimeError):
    """Stands for a `SystemExit` or a stray `CancelledError`, so that it ends only one call."""


class Run:
    """One call on its way through the stages."""

    # Python reads and writes slots several times as fast as attributes with a class's default.
    __slots__ = (
        "contains_exit", "context", "data", "driver", "earlier_media", "error", "input_port",
        "is_formatted", "media", "output", "output_port", "presented", "repairs", "stage", "text",
        "tool", "value",
    )  # fmt: skip

    def __init__(
        self,
        tool: Runnable,
        context: Any,
        driver: Driver,
        contains_exit: bool = False,
        is_formatted: bool = False,
    ) -> None:
        self.tool = tool
        self.context = context
        self.driver = driver
        self.contains_exit = contains_exit
        """Whether `sys.exit` fails the call, rather than ending the program."""
        self.is_formatted = is_formatted
        """Whether a formatter has the last word on the output, so that no schema describes it."""
        self.input_port = tool._input
        self.output_port = tool._output
        self.stage: Stage = "input"
        self.data: Any = None
        """The arguments as JSON data: checked and repaired, once that stage has passed."""
        self.repairs: tuple[Issue, ...] = ()
        self.value: Any = UNBUILT
        """What the handler is given, if that is made before `work`."""
        self.output: Any = None
        """What the handler returned."""
        self.text = b"null"
        """The output as checked JSON."""
        self.presented: Presented | None = None
        self.media: Sequence[Media] = ()
        """The media that dumping the output met."""
        self.earlier_media: Sequence[Media] = ()
        """Those of a result that this one replaces."""
        self.error: Exception | None = None

    def check(self) -> bool:
        """Hold `data` to the input schema, and tell whether repair has work to do.

        It has if the data breaks the advertised schema, be that the verdict or only a guide.
        """
        if (port := self.input_port) is None:
            return False
        try:
            self.data = port.check(self.data)
        except InvalidData as error:
            self.error = error
        if port.precheck:
            return self.error is not None
        return not port.input_check.accepts(self.data) if port.input_check else self.data is None

    async def repair(self, extent: Repair, limits: Limits, *, is_absent: bool) -> None:
        """Mend data that the schema refuses, and check it again."""
        assert self.input_port is not None
        is_guide = not self.input_port.precheck
        if is_guide:  # The library may take more than it advertises, so it is asked first.
            await self._beside_handler(self._build_early())
        if not isinstance(self.error, InvalidData):
            return
        check = self.input_port.input_check
        if is_absent and (check is None or "object" in check.root.types):
            mended = Mended({}, repairs=[NO_ARGUMENTS])
        elif check is None or extent == "none":
            return
        else:
            name = self.tool.name
            mended = repair_data(
                check, self.data, limits, strict_only=extent == "strict", name=name
            )
        if mended.repairs:
            self.data, self.error = mended.data, None
            self.check()
            if is_guide and mended.issues:
                await self._beside_handler(self._build_early())
        if self.error is None and extent != "none":
            self.repairs += tuple(mended.repairs)
        elif mended.issues and isinstance(self.error, InvalidData):
            self.error = InvalidData(*mended.explained(self.error.issues))

    async def _build_early(self) -> None:
        assert self.input_port is not None
        try:
            value = self.input_port.load(self.data)
            is_pending = type(value) is Chained
            self.value = await self.driver.wait_beside_handler(value) if is_pending else value
        except BaseException as error:
            self.fail(error)

    async def _beside_handler(self, flow: Flow[None]) -> None:
        try:
            await self.driver.beside_handler(flow)
        except Exception as error:  # A timeout, or no thread to be had.
            self.fail(error)

    async def work(self, always_dump: bool = True, is_beside_handler: bool = False) -> None:
        """Build the input, run the handler, and dump and check its output.

        They are one step, because an ORM's sessions and connections belong to one thread.
        """
        tool, driver, value = self.tool, self.driver, self.value
        if not (is_beside_handler or driver is ON_LOOP or driver is BLOCKING):
            return await self._beside_handler(self.work(always_dump, is_beside_handler=True))
        try:
            if value is UNBUILT:
                value = self.data if self.input_port is None else self.input_port.load(self.data)
                if type(value) is Chained:
                    value = await driver.wait_beside_handler(value)
            if self.error is not None:  # The caller gave up meanwhile.
                return None
            self.stage = "handler"
            output = driver.call_handler(tool._handler, value, self.context)
            if tool._is_async or inspect.isawaitable(output):
                if tool.timeout is not None:
                    output = Chained(output, partial(within, tool.timeout, tool.name))
                output = await driver.wait_beside_handler(output)
            if checking := self.dump(output, always_dump):
                self.text = await driver.wait_beside_handler(checking)
        except BaseException as error:
            self.fail(error)
        return None

    def dump(self, output: Any, always: bool = True) -> Awaitable[bytes] | None:
        """Set `text`, or give an awaitable of it if the output schema's `validate` is async."""
        if type(output) is Presented:
            self.presented, output = output, output.value
        self.stage, self.output = "output", output
        port = self.output_port
        if port is None and not always:
            return None
        media: list[Media] = []
        self.media = media
        collecting = dumped_media.set(media)
        try:
            text = encode(to_data(output)) if port is None else port.dump(output)
        finally:
            dumped_media.reset(collecting)
        if not isinstance(text, bytes):
            return text
        self.text = text
        return None

    def in_place_of_output(self, replaced: ToolResult | None) -> "Run":
        """A run that will only dump a value that a hook or a formatter gives instead.

        The media of the result that it replaces stay, if their stand-ins do.
        """
        run = Run(self.tool, self.context, self.driver, self.contains_exit)
        run.stage, run.repairs = "output", self.repairs
        run.earlier_media = replaced.media if replaced else ()
        if self.is_formatted:
            run.output_port = None
        return run

    def fail(self, error: BaseException) -> None:
        """Keep the first error that ends the call. An abandoned handler may raise another."""
        error = self.contain(error)
        if self.error is None:
            self.error = error

    def contain(self, error: BaseException) -> Exception:
        """Give `error` as the cause of a failed call, or raise it if it is not the call's own."""
        if isinstance(error, Exception):
            if isinstance(error, LoopIsRunning) and self.driver is BLOCKING:
                raise error
            return error
        if not (
            self.contains_exit if isinstance(error, SystemExit) else is_stray_cancellation(error)
        ):
            raise error
        escaped = Escaped(f"{error!r} was raised")
        escaped.__cause__ = error
        return escaped

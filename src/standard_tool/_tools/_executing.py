"""The two ends of `execute`, where the caller is a program: it passes values, and is raised at."""

from collections.abc import Awaitable
from typing import Any

from standard_tool._json import PROGRAM_LIMITS, InvalidData, copy_json, json_form
from standard_tool._schemas import UNBUILT, SchemaPort
from standard_tool._tools._running import Driver
from standard_tool._tools._stages import Escaped, Run, Runnable


class _NoInput:
    def __repr__(self) -> str:
        return "<no input>"


NO_INPUT: Any = _NoInput()


def admit(tool: Runnable, input: Any, context: Any, driver: Driver) -> Run:
    """Check a program's input, which may be JSON-like data or hold ready instances."""
    run, port = Run(tool, context, driver), tool._input
    if port is None:
        run.value = None if input is NO_INPUT else input
        return run
    try:
        if input is NO_INPUT or (input is None and _takes_only_objects(port)):
            input = {}
        run.value = port.keep(input)
        if run.value is UNBUILT:
            run.data = copy_json(input, PROGRAM_LIMITS, json_form)
            run.check()
    except InvalidData as error:
        run.error = error
    return run


def _takes_only_objects(port: SchemaPort) -> bool:
    return (
        port.precheck and port.input_check is not None and port.input_check.root.types == {"object"}
    )


def output_of(run: Run) -> Any:
    """Give what the handler returned, or raise what ended the run."""
    if isinstance(run.error, InvalidData):
        raise run.error.public()
    if isinstance(run.error, Escaped) and run.error.__cause__:
        raise run.error.__cause__
    if run.error is not None:
        raise run.error
    return run.output


async def output_after(rest: Awaitable[None], run: Run) -> Any:
    """`output_of`, once the rest of the run has been awaited."""
    await rest
    return output_of(run)

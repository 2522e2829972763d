"""`with_formatted_output`: a tool whose every outcome becomes a value."""

import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Never, Self, TypeVar, overload

from standard_tool._tools._builder import adopt
from standard_tool._tools._running import LoopIsRunning, is_async
from standard_tool._tools._tool import Tool
from standard_tool.spec import StandardToolV0

_R = TypeVar("_R")
_F = TypeVar("_F")
_M = TypeVar("_M")
_Async = Coroutine[Any, Any, _R]


class Formatted(Tool[Any, Any]):
    _inner: Tool[Any, Any]
    _format: Callable[[Any], Any]

    def _execute(self, input: Any, context: Any) -> Any:
        try:
            outcome = self._inner.execute(input, context)
        except LoopIsRunning:
            raise
        except Exception as error:
            outcome = error
        return self._finish(outcome) if inspect.isawaitable(outcome) else self._format(outcome)

    async def _aexecute(self, input: Any, context: Any) -> Any:
        return await self._finish(self._inner.aexecute(input, context))

    def replace(self, **changes: Any) -> Self:
        return super().replace(**changes)._replace(_inner=self._inner.replace(**changes))

    async def _finish(self, running: Awaitable[Any]) -> Any:
        try:
            outcome = await running
        except Exception as error:
            outcome = error
        formatted = self._format(outcome)
        return await formatted if inspect.isawaitable(formatted) else formatted


def _error_as_data(outcome: Any) -> Any:
    return {"error": str(outcome)} if isinstance(outcome, Exception) else outcome


@overload
def with_formatted_output(  # type: ignore[overload-overlap]
    tool: Tool[Never, _M], format: None = None
) -> Tool[dict[str, str], _M]: ...
@overload
def with_formatted_output(
    tool: Tool[Awaitable[_R], _M], format: None = None
) -> Tool[_Async[_R | dict[str, str]], _M]: ...
@overload
def with_formatted_output(
    tool: Tool[_R, _M], format: None = None
) -> Tool[_R | dict[str, str], _M]: ...
@overload
def with_formatted_output(  # type: ignore[overload-overlap]
    tool: Tool[Never, _M], format: Callable[[Exception], _F]
) -> Tool[_F, _M]: ...
@overload
def with_formatted_output(
    tool: Tool[Awaitable[_R], _M], format: Callable[[_R | Exception], Awaitable[_F]]
) -> Tool[_Async[_F], _M]: ...
@overload
def with_formatted_output(
    tool: Tool[Awaitable[_R], _M], format: Callable[[_R | Exception], _F]
) -> Tool[_Async[_F], _M]: ...
@overload
def with_formatted_output(
    tool: Tool[_R, _M], format: Callable[[_R | Exception], _F]
) -> Tool[_F, _M]: ...
@overload
def with_formatted_output(
    tool: StandardToolV0, format: Callable[[Any], Any] | None = None
) -> Tool[Any, Any]: ...
def with_formatted_output(tool: Any, format: Any = None) -> Any:
    """Give `tool` with an `execute` that passes its output, or its exception, to `format`.

    In a Toolset, the formatter's value is what the model reads, and no output schema is advertised.

    Args:
        tool: Any Standard Tool.
        format: A sync or async function of the outcome. It sees every exception unmasked. The
            default gives the output as it is, or `{"error": str(exception)}`.

    Raises:
        TypeError: The tool is formatted already.
    """
    if isinstance(tool, Formatted):
        raise TypeError(f"tool {tool.name!r} is already formatted; format the original instead")
    inner = adopt(tool)
    format = _error_as_data if format is None else format
    shared = {key: value for key, value in vars(inner).items() if key in Tool.__annotations__}
    return Formatted._of(shared)._replace(
        _inner=inner,
        _target=None,
        _format=format,
        _recipe=(with_formatted_output, (tool, format)),
        _is_async=inner._is_async or is_async(format),
    )

"""One way for a tool to use any schema: ours directly, others through their public methods."""

import inspect
from collections.abc import Awaitable, Callable, Generator
from functools import cached_property
from typing import Any, TypeVar

from standard_tool._check import Check, compile_schema
from standard_tool._json import MAX_ISSUES, OUTPUT_LIMITS, copy_json
from standard_tool._jsonschema import Schema, plain, upgrade
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.schemas._bridge import Bridge, Mode
from standard_tool.schemas._output import encode, to_data
from standard_tool.spec import Failure, Issue, Success

_T = TypeVar("_T")
Result = Success[Any] | Failure


def advertised(schema: Any, mode: Mode) -> Schema:
    """The draft 2020-12 schema of one side of any Standard Schema."""
    if isinstance(schema, Bridge):
        return schema.to_json_schema(mode=mode)
    options = {"mode": mode} if mode == "output" and hasattr(schema, "dump") else {}
    try:
        document = schema.to_json_schema(target="draft-2020-12", **options)
    except Exception as error:
        raise SchemaError(f"to_json_schema raised {error!r}") from error
    if not isinstance(document := plain(document), dict):
        raise SchemaError(f"to_json_schema gave a {type(document).__name__}, not a dict")
    compile_schema(document := upgrade(document))  # Refuses a malformed schema.
    return document


class Later(Awaitable[_T]):
    """`step` of what `first` gives. Unlike a coroutine, it lets whoever drops it close `first`."""

    def __init__(self, first: Awaitable[Any], step: Callable[[Any], _T]) -> None:
        self.first = first
        self._step = step

    def __await__(self) -> Generator[Any, None, _T]:
        return self._finish().__await__()

    async def _finish(self) -> _T:
        return self._step(await self.first)


def then(value: Any, step: Callable[[Any], _T]) -> _T | Later[_T]:
    """Apply `step` now, or once `value` is awaited."""
    return Later(value, step) if inspect.isawaitable(value) else step(value)


class Foreign:
    """The private side of `Bridge`, for a schema that has only the protocol's methods.

    With `keep_data`, an accepted value is the JSON data itself, which is what a foreign tool takes.
    """

    def __init__(self, schema: Any, *, keep_data: bool = False) -> None:
        self._schema = schema
        self._keep_data = keep_data

    @cached_property
    def _check(self) -> Check | None:
        """Only a guide for repair, so a schema that cannot be compiled just goes without."""
        if isinstance(self._schema, Bridge):
            return self._schema._check
        try:
            return Check(advertised(self._schema, "input"))
        except Exception:
            return None

    @cached_property
    def _output_check(self) -> Check | None:
        return Check(advertised(self._schema, "output")) if hasattr(self._schema, "dump") else None

    def _accept(self, data: Any) -> Result | Awaitable[Result]:
        schema = self._schema
        validate = schema._accept if isinstance(schema, Bridge) else schema.validate

        def finish(result: Any) -> Result:
            if result.issues is not None:
                return Failure(_issues(result.issues))
            if not self._keep_data:
                return Success(result.value)
            return Success(schema._check.tidy(data) if isinstance(schema, Bridge) else data)

        # The schema may alter what it is given, and repair or the tool still needs the original.
        return then(validate(copy_json(data, OUTPUT_LIMITS)), finish)

    def _encode(self, value: Any) -> bytes | Awaitable[bytes]:
        check = self._output_check
        data = to_data(self._schema.dump(value) if check else value)
        text = encode(data)

        def finish(issues: Any) -> bytes:
            if issues is not None:
                raise StandardToolValidationError("output", _issues(issues))
            return text

        if check:
            return finish(check.issues(data) or None)
        return then(self._schema.validate(data), lambda result: finish(result.issues))

    def _is_instance(self, value: Any) -> bool:
        return False


def _issues(foreign: Any) -> tuple[Issue, ...]:
    issues = [
        Issue(str(issue.message), tuple(getattr(issue, "path", None) or ()))
        for issue in list(foreign)[:MAX_ISSUES]
    ]
    return tuple(issues) or (Issue("refused by the schema"),)


Gate = Bridge[Any] | Foreign


def gate(schema: Any) -> Gate:
    return schema if isinstance(schema, Bridge) else Foreign(schema)

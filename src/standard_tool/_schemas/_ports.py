"""Schemas from elsewhere, which have only the methods of `StandardSchemaV1`."""

import inspect
import logging
from collections.abc import Awaitable, Callable, Generator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from standard_tool._check import Check, compile_schema
from standard_tool._json import MAX_ISSUES, OUTPUT_LIMITS, Convert, InvalidData, copy_json, encode
from standard_tool._jsonschema import Schema, adopt
from standard_tool._schemas._bridge import UNBUILT, Bridge, Mode, SchemaPort
from standard_tool._schemas._type_bridge import TypeBridge
from standard_tool._schemas._untyped import to_data
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.spec import Issue

_T = TypeVar("_T")


def advertised(schema: Any, mode: Mode) -> Schema:
    """The draft 2020-12 schema of one side of any Standard Schema."""
    if isinstance(schema, Bridge):
        return schema.to_json_schema(mode=mode)
    options = {"mode": mode} if mode == "output" and hasattr(schema, "dump") else {}
    try:
        document = schema.to_json_schema(target="draft-2020-12", **options)
    except Exception as error:
        raise SchemaError(f"to_json_schema raised {error!r}") from error
    if not isinstance(document, Mapping):
        raise SchemaError(f"to_json_schema returned a {type(document).__name__}, not a dict")
    compile_schema(adopted := adopt(dict(document), ecma=False))  # Refuses a malformed schema.
    return adopted


class Chained(Awaitable[_T]):
    """An awaitable for `finish(first)`, where `finish` is an async function that awaits `first`.

    Unlike that coroutine, it lets whoever drops it close `first`.
    """

    def __init__(
        self, first: Awaitable[Any], finish: Callable[[Awaitable[Any]], Awaitable[_T]]
    ) -> None:
        self.first = first
        self._finish = finish

    def __await__(self) -> Generator[Any, None, _T]:
        return self._finish(self.first).__await__()


def _then(value: Any, step: Callable[[Any], _T]) -> _T | Chained[_T]:
    """Apply `step` to `value` now, or to its result if it has to be awaited."""
    if not inspect.isawaitable(value):
        return step(value)

    async def finish(first: Awaitable[Any]) -> _T:
        return step(await first)

    return Chained(value, finish)


class ForeignPort:
    """The port of a schema that is no bridge. Its own `validate` does all the validation."""

    precheck = False

    def __init__(self, schema: Any) -> None:
        self._schema = schema

    @cached_property
    def input_check(self) -> Check | None:
        try:
            return Check(advertised(self._schema, "input"))
        except SchemaError as error:
            logging.getLogger("standard_tool").warning(
                "arguments for %r cannot be repaired: %s", self._schema, error
            )
            return None

    @cached_property
    def output_check(self) -> Check | None:
        return Check(advertised(self._schema, "output")) if hasattr(self._schema, "dump") else None

    def check(self, data: Any, /) -> Any:
        return data

    def load(self, data: Any, /) -> Any:
        def value_in(result: Any) -> Any:
            if result.issues is not None:
                raise InvalidData(*_issues(result.issues))
            return result.value

        # The schema may alter what it is given, and repair still needs the original.
        return _then(self._schema.validate(copy_json(data, OUTPUT_LIMITS)), value_in)

    def keep(self, value: Any, /) -> Any:
        return UNBUILT

    def dump(self, value: Any, /) -> bytes | Awaitable[bytes]:
        check = self.output_check
        try:
            data = to_data(self._schema.dump(value) if check else value)
        except StandardToolValidationError as error:
            raise InvalidData(*error.issues, kind="invalid_output") from error.__cause__
        text = encode(data)

        def finish(issues: Any) -> bytes:
            if issues is not None:
                raise InvalidData(*_issues(issues), kind="invalid_output")
            return text

        if check:
            return finish(check.issues(data) or None)
        return _then(self._schema.validate(data), lambda result: finish(result.issues))


class DataPort:
    """Validates with another port, but returns the data: a foreign tool takes JSON."""

    def __init__(self, port: SchemaPort) -> None:
        self._port = port
        self.precheck = port.precheck
        self.check = port.check
        self.dump = port.dump

    @property
    def input_check(self) -> Check | None:
        return self._port.input_check

    @property
    def output_check(self) -> Check | None:
        return self._port.output_check

    def load(self, data: Any, /) -> Any:
        value = self._port.load(copy_json(data, OUTPUT_LIMITS))
        return _then(value, lambda _: data) if type(value) is Chained else data

    def keep(self, value: Any, /) -> Any:
        return UNBUILT


def _issues(foreign: Any) -> tuple[Issue, ...]:
    issues = [
        Issue(str(issue.message), tuple(map(_key, getattr(issue, "path", None) or ())))
        for issue in list(foreign)[:MAX_ISSUES]
    ]
    return tuple(issues) or (Issue("refused by the schema"),)


def _key(segment: Any) -> str | int:
    """One step of a foreign issue's path, which Standard Schema allows to be `{key: ...}`."""
    key = segment.get("key") if isinstance(segment, Mapping) else getattr(segment, "key", segment)
    return key if type(key) is int else str(key)


def port_of(schema: Any) -> SchemaPort:
    """The port of any Standard Schema."""
    return schema._port if isinstance(schema, Bridge) else ForeignPort(schema)


def loader_of(schema: Any) -> Convert | None:
    """The `load` of a schema that is part of a larger one, whose check has passed.

    None means that the data is the value already.
    """
    if not isinstance(schema, Bridge):
        return ForeignPort(schema).load
    if not schema.precheck:
        return schema._port.check_and_load
    if isinstance(schema, TypeBridge) and type(schema).build is TypeBridge.build:
        return schema._input_side[1]
    return schema._port.load

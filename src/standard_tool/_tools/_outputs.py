"""A function's return annotation as a tool's output schema. A generator's items are one list."""

import inspect
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
)
from contextlib import aclosing, closing
from dataclasses import dataclass
from typing import Any, Never, NoReturn, get_args, get_origin

from standard_tool._annotations import without_aliases
from standard_tool._tools._builder import as_output_schema, defining
from standard_tool._tools._signature import Source
from standard_tool.errors import SchemaError
from standard_tool.spec import StandardSchemaV1

_STREAMS = (Iterable, Iterator, Generator, AsyncIterable, AsyncIterator, AsyncGenerator)
_MAX_ITEMS = 1_000_000


def output_schema(source: Source, annotation: Any) -> StandardSchemaV1 | None:
    # A class has the signature of its __init__, but calling it does not give None.
    if annotation is inspect.Signature.empty or isinstance(source.target, type):
        return None
    with defining("return type"):
        annotation = source.resolve(annotation)
        if get_origin(annotation) in (Awaitable, Coroutine):
            annotation = get_args(annotation)[-1]
        if annotation in (Any, object, NoReturn, Never):
            return None
        if getattr(get_origin(annotation), "_name", None) in ("TypeGuard", "TypeIs"):
            annotation = bool
        if _is_generator(source):
            annotation = without_aliases(annotation)
            origin = get_origin(annotation) or annotation
            if origin in _STREAMS:
                annotation = list[(*get_args(annotation), Any)[0]]  # type: ignore[misc]
            elif origin is not list:
                raise SchemaError(
                    "a generator's result is the list of its items; write Iterator[...]"
                )
        return as_output_schema(source.in_scope(annotation))


def _is_generator(source: Source) -> bool:
    function = source.function
    return inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)


def collecting(
    source: Source,
) -> Callable[[Callable[[Any, Any], Any]], Callable[[Any, Any], Any]] | None:
    """What turns the handler of a generator function into one that gives a list."""
    if not _is_generator(source):
        return None
    return _AsyncCollector if inspect.isasyncgenfunction(source.function) else _Collector


@dataclass(frozen=True, slots=True)
class _Collector:
    handler: Callable[[Any, Any], Any]

    def __call__(self, value: Any, context: Any) -> Any:
        generator = self.handler(value, context)
        if not inspect.isgenerator(generator):  # A decorator has collected it already.
            return generator
        items: list[Any] = []
        with closing(generator):
            for item in generator:
                _append(items, item)
        return items


@dataclass(frozen=True, slots=True)
class _AsyncCollector:
    handler: Callable[[Any, Any], Any]

    async def __call__(self, value: Any, context: Any) -> Any:
        generator = self.handler(value, context)
        if not inspect.isasyncgen(generator):
            return await generator if inspect.isawaitable(generator) else generator
        items: list[Any] = []
        async with aclosing(generator):
            async for item in generator:
                _append(items, item)
        return items


def _append(items: list[Any], item: Any) -> None:
    if len(items) == _MAX_ITEMS:
        raise RuntimeError(f"the generator gave more than {_MAX_ITEMS:,} items, and may never end")
    items.append(item)

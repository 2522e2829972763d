"""One direction of the user's converter: its hooks, and the types that it cannot load."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from types import NoneType, UnionType
from typing import Annotated, Any, Optional, Union, get_args, get_origin

import cattrs
from cattrs.fns import raise_error

from standard_tool import SchemaError
from standard_tool.bridging import Form, TypeReader, wire_annotation
from standard_tool_bridges.attrs import _internals
from standard_tool_bridges.attrs._dump import Dumper
from standard_tool_bridges.attrs._internals import Hook, Mode
from standard_tool_bridges.attrs._load import by_hook


@dataclass(frozen=True, eq=False)
class Opaque(Form):
    """The form of what the user's own function converts. No validator sees it as it is sent."""


@dataclass(eq=False)
class Part:
    """A part of the type. The converter cannot load a part that holds one which it cannot."""

    is_loadable: bool = True
    holders: set["Part"] = field(default_factory=set)

    def leave_to_reader(self) -> None:
        self.is_loadable = False
        while self.holders:
            self.holders.pop().leave_to_reader()


class Converter:
    """Stands for the user's converter, or for the lack of one."""

    def __init__(self, converter: cattrs.BaseConverter | None, mode: Mode) -> None:
        if converter is not None:
            _internals.self_check()
        self.cattrs: Any = converter
        self.mode = mode
        self.dumper = Dumper(converter, self.hook)
        self.factory_errors: dict[type, Exception] = {}
        self.part = Part()
        self._parts: dict[Any, Part] = {}

    def hook(self, tp: Any, mode: Mode | None = None) -> Any:
        """The converter's hook for a type, or None if it cannot make one."""
        if self.cattrs is None:
            return None
        method = "get_structure_hook" if (mode or self.mode) == "input" else "get_unstructure_hook"
        try:
            return None if (hook := getattr(self.cattrs, method)(tp)) is raise_error else hook
        except Exception as error:
            if mode in (None, self.mode) and _is_from_factory(error, tp):
                self.factory_errors[get_origin(tp) or tp] = error
            return None

    @contextmanager
    def inside(self, key: Any) -> Iterator[Part]:
        """Read a part of the current part. With a key of None, it has no bearing on that one."""
        holder, part = self.part, Part()
        if key is not None:
            with suppress(TypeError):  # Annotated takes any object, hashable or not.
                part = self._parts.setdefault(key, part)
            part.holders.add(holder)
            if not part.is_loadable:
                holder.leave_to_reader()
        self.part = part
        try:
            yield part
        finally:
            self.part = holder

    def running(self, tp: Any, hook: Hook | None = None) -> Any:
        """Convert with one hook, or else with the converter's own `structure` or `unstructure`."""
        if self.mode == "input":
            return by_hook(hook or self.cattrs.structure, tp, self.hook)
        run = hook or partial(self.cattrs.unstructure, unstructure_as=tp)
        return self.dumper.by_hook(run, _runtime_class(tp))

    def opaque(self, tp: Any, function: Hook, hook: Hook | None = None) -> Opaque:
        """The form of what `function` converts: as its annotation says, or else open."""
        self.dumper.open_places += 1
        is_text = function is str or _internals.is_preset(function)  # A preset's, for bytes.
        wire = str if is_text else wire_annotation(function, self.mode)
        reader, schema = TypeReader(self.mode), {}
        with suppress(SchemaError):
            is_optional = is_union(tp) and NoneType in get_args(tp)
            schema = reader.document(reader.read(Optional[wire] if is_optional else wire))  # noqa: UP045
        return Opaque(schema, self.running(tp, hook), _runtime_class(tp))


def is_union(tp: Any) -> bool:
    return get_origin(tp) in (Union, UnionType)


def underlying(tp: Any) -> Any:
    """The type behind `Annotated`, NewTypes and `type` statements."""
    named = getattr(tp, "__supertype__", getattr(tp, "__value__", None))
    inner = get_args(tp)[0] if get_origin(tp) is Annotated else named
    return tp if inner is None else underlying(inner)


def _runtime_class(tp: Any) -> type:
    cls = get_origin(tp := underlying(tp)) or tp
    with suppress(TypeError):  # Any, a TypedDict or a protocol.
        isinstance(None, cls)
        return cls if isinstance(cls, type) and not is_union(tp) else object
    return object


def _is_from_factory(error: Exception, tp: Any) -> bool:
    """Whether the user's own code was making the hook, whose wire form then stays unknown."""
    frames = _internals.frames_of(error)[1:]
    while frames and not _internals.is_cattrs_code(frames[-1]):
        frames.pop()
    users = (frame for frame in frames if not _internals.is_cattrs_code(frame))
    return any(value is tp for frame in users for value in frame.f_locals.values())

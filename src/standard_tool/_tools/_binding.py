"""The input schema of a tool whose arguments `Tool.bind` has fixed."""

import json
import os
import re
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NoReturn

from standard_tool._check import Check
from standard_tool._issues import format_issues, quoted
from standard_tool._json import PROGRAM_LIMITS, InvalidData, copy_json, json_form
from standard_tool._jsonschema import Schema, as_dict, embed, follow, used_definitions
from standard_tool._running import current_run
from standard_tool._schemas import (
    UNBUILT,
    Bridge,
    BridgePort,
    Chained,
    DataPort,
    Mode,
    Result,
    SchemaPort,
    as_result,
    port_of,
)
from standard_tool._tools._context import ContextParameter, context_parameter
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.spec import Failure, Issue, Success

# These cannot be restated without a key that they mention. The original schema enforces them.
_CONDITIONS = ("if", "then", "else", "not", "dependentSchemas", "discriminator", "enum", "const")
_OF_THE_WHOLE = ("minProperties", "maxProperties", "default", "examples")


class BoundPort(BridgePort):
    """Checks what the model sent, then adds the bound values and loads by the original schema."""

    _bridge: "BoundSchema"

    def check(self, data: Any) -> Any:
        data = self.input_check.input_data(data)
        if sent := [name for name in self._bridge.bound if name in data]:  # An open object.
            raise InvalidData(*(Issue("unknown key", (name,)) for name in sent))
        return data

    def load(self, data: Any, /) -> Any:
        original = self._bridge.original
        try:
            value = original.load(original.check(data | self._values()))
        except InvalidData as error:
            self._fail(error)
        return Chained(value, self._finish) if type(value) is Chained else value

    async def _finish(self, value: Awaitable[Any]) -> Any:
        try:
            return await value
        except InvalidData as error:
            self._fail(error)

    def keep(self, value: Any, /) -> Any:
        if not isinstance(value, Mapping) or not value.keys().isdisjoint(self._bridge.bound):
            return UNBUILT
        return self._bridge.original.keep({**value, **self._values()})

    def _fail(self, error: InvalidData) -> NoReturn:
        """A bound value that is refused is the program's error, which no model can correct."""
        if own := [i for i in error.issues if i.path and i.path[0] in self._bridge.bound]:
            raise ValueError(f"a bound argument is invalid: {format_issues(own)}") from None
        raise self.masked_error(error) from None

    def _values(self) -> dict[str, Any]:
        run = current_run.get()
        return {name: self._value(name, run and run.context) for name in self._bridge.bound}

    def _value(self, name: str, context: Any) -> Any:
        value = self._bridge.bound[name]
        return _as_json(
            name, value.value_from(context) if isinstance(value, ContextParameter) else value
        )

    def known_values(self, context: Any) -> dict[str, Any]:
        """The bound values, without those that an inner hook has yet to put in the context."""
        values = {}
        for name in self._bridge.bound:
            with suppress(LookupError, SchemaError):
                values[name] = self._value(name, context)
        return values

    def masked(self, message: str) -> str:
        """Replace each bound value that a validator or a remote server has quoted."""
        run = current_run.get()
        texts = set(_texts(self.known_values(run and run.context)))
        for text in sorted(texts, key=len, reverse=True):
            if len(text) <= len(message):  # A long value's pattern is slow to compile.
                pattern = quoted(text, as_word=len(text) <= 3)
                message = re.sub(pattern, "***", message, flags=re.IGNORECASE)
        return message

    def masked_error(self, error: StandardToolValidationError) -> InvalidData:
        return InvalidData(*(Issue(self.masked(i.message), i.path) for i in error.issues))


class BoundSchema(Bridge[Any]):
    """Another schema without some top-level keys, whose values come from the program.

    Args:
        native: The tool's input schema, which may be bound already.
        values: By wire name, a JSON-like value or a `FromContext`.
        takes_json: Whether the handler gets the JSON data, rather than the value built from it.
    """

    vendor = "standard-tool"
    _port_class = BoundPort

    def __init__(self, native: Any, values: Mapping[str, Any], takes_json: bool) -> None:
        port = port_of(native)
        check = native and port.input_check
        keys = [key for p in check.root.alternatives for key in p.own_properties] if check else []
        if unknown := [name for name in values if name not in keys]:
            known = ", ".join(dict.fromkeys(keys)) or "none"
            raise SchemaError(f"it has no argument {unknown[0]!r} to bind; it has {known}")
        self.bound: dict[str, Any] = {
            name: context_parameter(name, Any, value) or _as_json(name, value)
            for name, value in values.items()
        }
        self.original: SchemaPort = DataPort(port) if takes_json else port
        if isinstance(native, BoundSchema):
            self.bound = native.bound | self.bound
            native, self.original = native.native, native.original
        self.blocking = getattr(native, "blocking", False)
        super().__init__(None)
        self.native = native

    def describe(self, mode: Mode, /) -> Schema:
        assert self.original.input_check is not None
        definitions: Schema = {}
        # Embedded, so that a recursive model's inner instances keep these keys.
        body = embed(self.original.input_check.schema, "Input", definitions)
        root = self._narrowed({**body, "$defs": definitions}, body) | {"type": "object"}
        used = used_definitions(root, definitions)
        return root | ({"$defs": used} if used else {})

    def _narrowed(self, document: Schema, schema: Schema | bool) -> Schema:
        """Return `schema` without the bound keys, or raise if a fixed value does not fit it."""
        node = dict(follow(document, as_dict(schema)))
        for name, value in self.bound.items():
            if name in node.get("properties", ()) and not isinstance(value, ContextParameter):
                part = {"allOf": [node["properties"][name]], "$defs": document["$defs"]}
                if issues := Check(part).issues(value):
                    raise SchemaError(f"the value for {name!r} is invalid: {format_issues(issues)}")
        if "properties" in node:
            node["properties"] = {
                k: v for k, v in node["properties"].items() if k not in self.bound
            }
        needs = dict(node.pop("dependentRequired", {}))
        required = [*node.pop("required", ()), *(k for n in self.bound for k in needs.pop(n, ()))]
        if required := [key for key in dict.fromkeys(required) if key not in self.bound]:
            node["required"] = required
        if needs:
            node["dependentRequired"] = {
                key: [each for each in others if each not in self.bound]
                for key, others in needs.items()
            }
        if "allOf" in node:
            node["allOf"] = [self._narrowed(document, each) for each in node["allOf"]]
        # Without its tag, several members of a `oneOf` may fit.
        for union in [node.pop(word) for word in ("anyOf", "oneOf") if word in node]:
            members = {"anyOf": self._members(document, union)}
            node |= {"allOf": [*node.get("allOf", ()), members]} if "anyOf" in node else members
        conditions = json.dumps([node.get(word) for word in _CONDITIONS])
        is_tied = any(json.dumps(name) in conditions for name in self.bound)
        dropped = (*_OF_THE_WHOLE, *((*_CONDITIONS, "unevaluatedProperties") if is_tied else ()))
        return {word: value for word, value in node.items() if word not in dropped}

    def _members(self, document: Schema, union: list[Any]) -> list[Schema]:
        """The members of a union that the fixed values fit."""
        members, errors = [], []
        for member in union:
            try:
                members.append(self._narrowed(document, member))
            except SchemaError as error:
                errors.append(error)
        if not members:
            raise errors[0]
        return members

    def _compile(self, mode: Mode) -> Check:
        return Check(self.describe(mode))

    def build(self, data: Any, /) -> Result:
        return as_result(self._port.load, data)

    def validate(self, value: Any, /) -> Any:
        result = super().validate(value)
        return _awaited(result.value) if type(result.value) is Chained else result

    def serialize(self, value: Any, /) -> Any:
        return value


async def _awaited(value: Awaitable[Any]) -> Result:
    try:
        return Success(await value)
    except InvalidData as error:
        return Failure(error.issues)


def _as_json(name: str, value: Any) -> Any:
    try:
        return copy_json(value, PROGRAM_LIMITS, _wire_form)
    except InvalidData as error:
        problem = format_issues(error.issues)
        raise SchemaError(f"bind {name!r} to the JSON that a model would send: {problem}") from None


def _wire_form(value: Any) -> Any:
    if hasattr(value, "get_secret_value"):
        return value.get_secret_value()
    return os.fspath(value) if isinstance(value, os.PathLike) else json_form(value)


def _texts(data: Any) -> Iterator[str]:
    """Yield each string and number in `data`, as text."""
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _texts(item)
    elif type(data) in (int, float) or (isinstance(data, str) and data):
        yield str(data)

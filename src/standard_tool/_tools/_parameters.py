"""A function's parameters as one object schema, each still built by its own library."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

from standard_tool._check import Check
from standard_tool._json import (
    PROGRAM_LIMITS,
    STACK_EXHAUSTED,
    Convert,
    InvalidData,
    copy_json,
    in_order,
    json_form,
)
from standard_tool._jsonschema import Schema, embed, localize
from standard_tool._schemas import (
    UNBUILT,
    Bridge,
    BridgePort,
    Mode,
    Result,
    advertised,
    as_result,
    convert_entries,
    loader_of,
    port_of,
)
from standard_tool.errors import StandardToolValidationError
from standard_tool.spec import Issue, StandardSchemaV1, Success

Arguments = dict[str, Any]


@dataclass(frozen=True)
class Parameter:
    schema: StandardSchemaV1
    required: bool
    annotations: Schema

    @property
    def prechecked(self) -> bool:
        return isinstance(self.schema, Bridge) and self.schema.precheck

    def describe(self, mode: Mode) -> Schema:
        schema = self.schema
        if isinstance(schema, Bridge):
            return (
                schema._port.input_check if mode == "input" else schema._port.output_check
            ).schema
        return localize(advertised(schema, mode))


class _ParametersPort(BridgePort):
    _bridge: "Parameters"

    @cached_property
    def load(self) -> Convert:
        return self._bridge._load  # Saves a `Success`, and the calls around it.

    def keep(self, value: Any, /) -> Any:
        return self._bridge._keep(value)


class Parameters(Bridge[Arguments]):
    vendor = "standard-tool"
    _port_class = _ParametersPort

    def __init__(
        self,
        parameters: Mapping[str, Parameter],
        others: Parameter | None = None,
        hidden: frozenset[str] = frozenset(),
    ) -> None:
        """`others` is what `**kwargs` takes, under any name but the `hidden` ones."""
        self._parameters = parameters
        self._others = others
        self._hidden = hidden
        every = [*parameters.values(), *([others] if others else [])]
        self.blocking = any(getattr(p.schema, "blocking", False) for p in every)
        self._partial_checks: dict[frozenset[str], Check] = {}
        super().__init__(list(parameters), precheck=all(p.prechecked for p in every))

    @cached_property
    def _loaders(self) -> list[tuple[str, Convert]]:
        """Most parameters are their checked data already, and a call does not visit those."""
        loaders = {name: loader_of(each.schema) for name, each in self._parameters.items()}
        return [(name, load) for name, load in loaders.items() if load]

    @cached_property
    def _load_other(self) -> Convert | None:
        return loader_of(self._others.schema) if self._others else None

    def describe(self, mode: Mode, /) -> Schema:
        return self._object(lambda _, parameter: parameter.describe(mode))

    def _compile(self, mode: Mode) -> Check:
        return Check(self.describe(mode))  # Each part is in its final form already.

    def _object(self, describe: Callable[[str, Parameter], Schema]) -> Schema:
        definitions: Schema = {}

        def member(name: str, parameter: Parameter) -> Schema:
            return embed(describe(name, parameter), name, definitions) | parameter.annotations

        properties = {name: member(name, each) for name, each in self._parameters.items()}
        others = (member("kwargs", self._others) or True) if self._others else False
        required = [name for name, parameter in self._parameters.items() if parameter.required]
        return {
            "type": "object",
            "properties": properties,
            **({"required": required} if required else {}),
            "additionalProperties": others,
            **({"$defs": definitions} if definitions else {}),
        }

    def _check_without(self, ready: frozenset[str]) -> Check:
        """The check, less the parameters that are `ready` or left to their own schema."""
        if ready not in self._partial_checks:
            schema = self._object(
                lambda name, p: p.describe("input") if p.prechecked and name not in ready else {}
            )
            self._partial_checks[ready] = Check(schema)
        return self._partial_checks[ready]

    def build(self, data: Any, /) -> Result:
        return as_result(self._load, data)

    def _load(self, data: Any, ready: Arguments | None = None) -> Arguments:
        """Make the arguments, of which a program may have some `ready`, or raise `InvalidData`."""
        try:
            if ready or not self.precheck:
                data = self._check_without(frozenset(ready or ())).input_data(data)
            loaders = self._loaders + self._other_loaders(data) if self._others else self._loaders
            if not ready:
                return convert_entries(data.copy(), loaders)
            return convert_entries({k: data[k] for k in data if k not in ready}, loaders) | ready
        except StandardToolValidationError as error:
            raise InvalidData(*in_order(error.issues)) from None
        except RecursionError:
            raise InvalidData(STACK_EXHAUSTED) from None

    def _other_loaders(self, data: Arguments) -> list[tuple[str, Convert]]:
        others = (name for name in data if name not in self._parameters)
        loaders = {name: _refuse if name in self._hidden else self._load_other for name in others}
        return [(name, load) for name, load in loaders.items() if load]

    def _keep(self, input: Any) -> Any:
        """Take JSON-like data in which a parameter may be given as an instance of its class."""
        ready, issues = {}, []
        for name, value in input.items() if isinstance(input, Mapping) else ():
            try:
                known = self._parameters.get(name)
                if known and port_of(known.schema).keep(value) is not UNBUILT:
                    ready[name] = value
            except InvalidData as error:
                issues += error.under(name).issues
        if issues:
            raise InvalidData(*in_order(issues))
        if not ready:
            return UNBUILT
        data = copy_json({**input, **dict.fromkeys(ready)}, PROGRAM_LIMITS, json_form)
        return self._load(data, ready)

    def serialize(self, value: Any, /) -> Any:
        if not isinstance(value, Mapping):
            return value
        schemas: dict[str, Any] = {name: p.schema for name, p in self._parameters.items()}
        return {
            name: schemas[name].serialize(item) if isinstance(schemas.get(name), Bridge) else item
            for name, item in value.items()
        }


def _refuse(data: Any) -> NoReturn:
    raise StandardToolValidationError("input", [Issue("unknown key")])


class OptionalModel(Bridge[Any]):
    """A flattened model whose parameter has a default, which applies when no key is sent."""

    vendor = "standard-tool"

    def __init__(
        self,
        model: Bridge[Any],
        default: Any,
        make_default: Callable[[Arguments], Any] | None,
        annotations: Schema,
    ) -> None:
        self._model = model
        self._default = default
        self._make_default = make_default
        self._annotations = (
            {"default": annotations["default"]} if annotations.get("default") else {}
        )
        self.blocking = getattr(model, "blocking", False)
        super().__init__(None, precheck=model.precheck)
        self.native = model.native

    def describe(self, mode: Mode, /) -> Schema:
        schema = Parameter(self._model, False, {}).describe(mode)
        if mode == "output":
            return schema
        definitions: Schema = {}
        # Embedded, so that a recursive model's inner instances keep their required keys.
        root = embed(schema, "Model", definitions) | self._annotations
        required = root.pop("required", [])
        needs = {key: [r for r in required if r != key] for key in root["properties"]}
        if needs := {key: others for key, others in needs.items() if others}:
            root["dependentRequired"] = needs
        return root | ({"$defs": definitions} if definitions else {})

    def _compile(self, mode: Mode) -> Check:
        return Check(self.describe(mode))

    def build(self, data: Any, /) -> Result:
        if data == {}:
            return Success(self._make_default({}) if self._make_default else self._default)
        return as_result(self._model._port.check_and_load, data)

    def serialize(self, value: Any, /) -> Any:
        return self._model.serialize(value)

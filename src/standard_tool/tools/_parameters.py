"""A function's parameters as one object schema, each still built by its own library."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from standard_tool._check import Check
from standard_tool._json import (
    PROGRAM_LIMITS,
    STACK_EXHAUSTED,
    InvalidData,
    copy_json,
    in_order,
    json_form,
)
from standard_tool._jsonschema import Schema, embed, localize
from standard_tool.schemas import Bridge, BridgePort, Mode, Result, advertised, port_of
from standard_tool.spec import Failure, Issue, StandardSchemaV1, Success

Arguments = dict[str, Any]


@dataclass(frozen=True)
class Parameter:
    schema: StandardSchemaV1
    required: bool
    annotations: Schema

    @property
    def prechecked(self) -> bool:
        return isinstance(self.schema, Bridge) and self.schema.precheck

    def builder(self) -> Callable[[Any], Any]:
        schema = self.schema
        if isinstance(schema, Bridge):
            return schema.build if schema.precheck else schema._port.accept
        return port_of(schema).build

    def describe(self, mode: Mode) -> Schema:
        schema = self.schema
        if isinstance(schema, Bridge):
            return (
                schema._port.input_check if mode == "input" else schema._port.output_check
            ).schema
        return localize(advertised(schema, mode))


class _ParametersPort(BridgePort):
    _bridge: "Parameters"

    def keep(self, value: Any, /) -> Result | None:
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
        # What the whole object's check has passed needs only building.
        self._builders: dict[str, Any] = {name: p.builder() for name, p in parameters.items()}
        self._build_other = others and others.builder()
        super().__init__(list(parameters), precheck=all(p.prechecked for p in every))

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

    def build(self, data: Any, /) -> Success[Arguments] | Failure:
        if not self.precheck:
            return self._check_and_build(self._check_without(frozenset()), data, {})
        return self._build(data, {})

    def _check_and_build(
        self, check: Check, data: Any, ready: Arguments
    ) -> Success[Arguments] | Failure:
        try:
            data = check.input_data(data)
            return self._build({k: v for k, v in data.items() if k not in ready}, ready)
        except InvalidData as error:
            return Failure(error.issues)
        except RecursionError:
            return Failure((STACK_EXHAUSTED,))

    def _build(self, data: Arguments, arguments: Arguments) -> Success[Arguments] | Failure:
        issues: list[Issue] = []
        for name, value in data.items():
            if build := self._builders.get(name) or (
                name not in self._hidden and self._build_other
            ):
                result = build(value)
            else:
                result = Failure((Issue("unknown key"),))
            if result.issues is None:
                arguments[name] = result.value
            else:
                issues += [Issue(issue.message, (name, *issue.path)) for issue in result.issues]
        return Failure(in_order(issues)) if issues else Success(arguments)

    def _keep(self, input: Any) -> Result | None:
        """Take JSON-like data in which a parameter may be given as an instance of its class."""
        ready, issues = {}, []
        for name, value in input.items() if isinstance(input, Mapping) else ():
            if name in self._parameters and (
                kept := port_of(self._parameters[name].schema).keep(value)
            ):
                ready[name] = value
                issues += [Issue(issue.message, (name, *issue.path)) for issue in kept.issues or ()]
        if issues:
            return Failure(in_order(issues))
        if not ready:
            return None
        data = copy_json({**input, **dict.fromkeys(ready)}, PROGRAM_LIMITS, json_form)
        return self._check_and_build(self._check_without(frozenset(ready)), data, ready)

    def serialize(self, value: Any, /) -> Any:
        if not isinstance(value, Mapping):
            return value
        schemas: dict[str, Any] = {name: p.schema for name, p in self._parameters.items()}
        return {
            name: schemas[name].serialize(item) if isinstance(schemas.get(name), Bridge) else item
            for name, item in value.items()
        }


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
        return self._model._port.accept(data)

    def serialize(self, value: Any, /) -> Any:
        return self._model.serialize(value)

"""A function's parameters: which a model fills, their schema, and how they are passed."""

import copy
import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from inspect import Parameter as Declared
from types import FrameType, NoneType
from typing import (
    Annotated,
    Any,
    Never,
    NoReturn,
    ParamSpecArgs,
    ParamSpecKwargs,
    TypeVarTuple,
    get_args,
    get_origin,
)

from standard_tool._annotations import (
    Scope,
    evaluate,
    has_forward_reference,
    is_record,
    mentions,
    outer_markers,
    signature_of as signature_of,
    unwrap,
    without_aliases,
)
from standard_tool._check import Check
from standard_tool._docstrings import Docstring
from standard_tool._foreign import injected_by, look_up
from standard_tool._json import (
    PROGRAM_LIMITS,
    STACK_EXHAUSTED,
    Convert,
    InvalidData,
    copy_json,
    in_order,
    json_form,
)
from standard_tool._jsonschema import Schema, embed, localize, walk
from standard_tool._schemas import (
    UNBUILT,
    Bridge,
    BridgePort,
    Mention,
    Mode,
    Result,
    advertised,
    as_result,
    as_schema,
    constrainer,
    convert_entries,
    extra_items,
    field_scopes,
    fields_of,
    is_typed_dict,
    loader_of,
    port_of,
)
from standard_tool._tools._context import ContextParameter, FromContext
from standard_tool._tools._threads import is_async
from standard_tool._tools._tool import calling_frame
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.spec import Issue, StandardSchemaV1, Success


@contextmanager
def defining(place: str) -> Iterator[None]:
    try:
        yield
    except SchemaError as error:
        raise SchemaError(f"{place}: {error}") from error.__cause__


def takes(signature: inspect.Signature, /, *args: Any, **kwargs: Any) -> bool:
    """Whether a function of this signature can be called with these arguments."""
    try:
        signature.bind(*args, **kwargs)
    except TypeError:
        return False
    return True


@dataclass(frozen=True)
class Source:
    """The function or object behind any partials, and the keywords that they bind."""

    target: Any
    bound: frozenset[str]
    frame: FrameType | None

    @classmethod
    def of(cls, function: Any, frame: FrameType) -> "Source":
        bound: set[str] = set()
        while isinstance(function, partial):
            bound |= function.keywords.keys()
            function = function.func
        return cls(function, frozenset(bound), frame)

    @property
    def function(self) -> Any:
        target = self.target
        if isinstance(target, type):
            return target.__init__  # type: ignore[misc]
        return inspect.unwrap(target if hasattr(target, "__name__") else type(target).__call__)

    @property
    def name(self) -> str:
        return str(getattr(self.target, "__name__", type(self.target).__name__))

    @property
    def docstring(self) -> str | None:
        """A method with none has that of the method which it overrides."""
        own = self.function.__doc__ if not isinstance(self.target, type) else None
        if inspect.ismethod(self.target):
            return own or inspect.getdoc(self.target)
        text: str | None = own or self.target.__doc__
        return text

    def parameter_names(self) -> set[str]:
        """The names of all its parameters, with `self` and those that a partial binds."""
        code = getattr(self.function, "__code__", None)
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] if code else ()
        return {*names, *self.bound}

    def resolve(self, annotation: Any) -> Any:
        """Evaluate one annotation. The type of the context need not exist at run time."""
        if annotation is None:
            return NoneType
        if not has_forward_reference(annotation):
            return annotation
        module = getattr(self.function, "__globals__", {})
        value, missing = evaluate(annotation, module, self._locals())
        if missing and not context_marker(value):
            raise SchemaError(
                f"the name {missing[0]!r} is not defined when the tool is; define it before the "
                "tool, import it outside TYPE_CHECKING, or mark the parameter FromContext"
            )
        return value

    def in_scope(self, annotation: Any) -> Any:
        """A resolved annotation, with the module in which a recursive alias finds its own name."""
        module = getattr(self.function, "__module__", None) or "builtins"
        return Scope(module).attached_to(annotation)

    def _locals(self) -> dict[str, Any]:
        """The type parameters in scope, and the names of the body that the tool is defined in."""
        qualname = getattr(self.function, "__qualname__", "")
        names: dict[str, Any] = {}
        frame = self.frame
        while frame and "." in qualname:
            if qualname.startswith(frame.f_code.co_qualname + "."):
                names = {**frame.f_locals, **names}
            frame = frame.f_back
        classes = type(getattr(self.target, "__self__", self.target)).__mro__
        variables = [
            *names.get("__type_params__", ()),  # Those of a class whose body is still running.
            *(each for cls in classes for each in _type_parameters(cls)),
            *_type_parameters(self.function),
        ]
        names |= {variable.__name__: variable for variable in variables}
        # A method may be named like the type in its own annotation.
        return {name: value for name, value in names.items() if not hasattr(type(value), "__get__")}


def _type_parameters(owner: Any) -> tuple[Any, ...]:
    variables = getattr(owner, "__type_params__", ())
    return variables if isinstance(variables, tuple) else ()  # Built-in classes have a descriptor.


_FIX = "mark a parameter as Annotated[..., FromContext], and pass the value as the call's context"
_OF_THE_TYPE = ("title", "description", "examples", "json_schema_extra", "discriminator")


def _as_context_marker(thing: Any) -> FromContext | None:
    if thing is FromContext:
        return FromContext()
    return thing if isinstance(thing, FromContext) else None


def context_marker(annotation: Any) -> FromContext | None:
    """The marker by which an annotation asks for the context, behind whatever alias."""
    parts = (annotation, *reversed(outer_markers(annotation)))
    return next(filter(None, map(_as_context_marker, parts)), None)


def context_parameter(
    name: str, annotation: Any, default: Any = Declared.empty
) -> ContextParameter | None:
    """The parameter, if its annotation or its default asks for the context."""
    in_default = _as_context_marker(default)
    if not (marker := context_marker(annotation) or in_default):
        return None
    return ContextParameter(name, marker.key, Declared.empty if in_default else default)


def refuse_injected(annotation: Any, default: Any) -> None:
    """Refuse what its author meant the program to supply. It must not become model input."""
    found = mentions(annotation, lambda cls: is_record(cls) and not injected_by(cls))
    given = () if default is None or default is Declared.empty else (default,)
    for thing in (*given, *(mention.thing for mention in found)):
        if _as_context_marker(thing):
            raise SchemaError(f"FromContext cannot stand inside a larger type; {_FIX}")
        if framework := injected_by(thing):
            name = getattr(thing, "__name__", type(thing).__name__)
            raise SchemaError(
                f"{name} is for {framework} to fill in, and must never be a model's input; {_FIX}"
            )


def is_skipped(annotation: Any, default: Any) -> bool:
    """Whether pydantic's `SkipJsonSchema` hides a parameter, which then keeps its default."""
    if default is Declared.empty or _is_pydantic_field(default) or _is_plain_field(default):
        return False
    markers = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
    return any(look_up({"pydantic.SkipJsonSchema": True}, type(marker)) for marker in markers)


def description_in(annotation: Any) -> str | None:
    """The text in `Annotated[T, "text"]` or `Annotated[T, Doc("text")]`."""
    for part in reversed(outer_markers(annotation)):
        text = getattr(part, "documentation", part)
        if isinstance(text, str):
            return text
    return None


@dataclass(frozen=True)
class Declaration:
    """A parameter, once a field object in its default or its annotation has been taken apart."""

    annotation: Any
    default: Any = Declared.empty
    """The default to advertise."""
    make_default: Callable[[dict[str, Any]], Any] | None = None
    """Gives the default from the other arguments, where Python's own would not be the value."""
    alias: str | None = None

    @property
    def required(self) -> bool:
        return self.default is Declared.empty and self.make_default is None


def declaration(annotation: Any, default: Any) -> Declaration:
    """Read pydantic's `Field`, and the `field` of dataclasses and msgspec, for their defaults."""
    plain = without_aliases(annotation)
    base, *markers = get_args(plain) if get_origin(plain) is Annotated else (annotation,)
    fields = [thing for thing in (*markers, default) if _is_pydantic_field(thing)]
    if _is_plain_field(default):
        return _from_plain_field(annotation, default)
    aliases = [field.validation_alias for field in fields if field.validation_alias]
    optional = [field for field in fields if not field.is_required()]
    if not (aliases or optional or _is_pydantic_field(default)):
        return Declaration(annotation, default)
    if _is_pydantic_field(default):
        markers, default = [*markers, default], Declared.empty
    annotation = Annotated[(base, *(part for marker in markers for part in _type_markers(marker)))]
    alias = _first_name(aliases[-1]) if aliases else None
    if default is not Declared.empty or not optional:
        return Declaration(annotation, default, alias=alias)
    field = optional[-1]
    advertised = Declared.empty if field.default_factory else field.default
    validated_as = annotation if any(each.validate_default for each in fields) else None
    return Declaration(annotation, advertised, _PydanticDefault(field, validated_as), alias)


def _is_pydantic_field(thing: Any) -> bool:
    module = sys.modules.get("pydantic.fields")
    return module is not None and isinstance(thing, module.FieldInfo)


def _type_markers(marker: Any) -> list[Any]:
    """A `Field` less its default and its alias, of which pydantic warns outside a model."""
    if not _is_pydantic_field(marker):
        return [marker]
    kept = {name: value for name in _OF_THE_TYPE if (value := getattr(marker, name)) is not None}
    return [*marker.metadata, sys.modules["pydantic.fields"].Field(**kept)]


def _first_name(alias: Any) -> str:
    choices = getattr(alias, "choices", [alias])
    if not (names := [choice for choice in choices if isinstance(choice, str)]):
        raise SchemaError("an alias that is a path has no place among parameters; give it a name")
    return names[0]


@dataclass(frozen=True)
class _PydanticDefault:
    field: Any
    validated_as: Any
    """The parameter's type, if the field has `validate_default`."""

    def __call__(self, arguments: dict[str, Any]) -> Any:
        value = self.field.get_default(call_default_factory=True, validated_data=arguments)
        if self.validated_as is None:
            return value
        return sys.modules["pydantic"].TypeAdapter(self.validated_as).validate_python(value)


def _is_plain_field(default: Any) -> bool:
    cls = type(default)
    return cls is dataclasses.Field or (cls.__name__, cls.__module__[:7]) == ("Field", "msgspec")


def _from_plain_field(annotation: Any, field: Any) -> Declaration:
    missing = dataclasses.MISSING if isinstance(field, dataclasses.Field) else type(field)().default
    alias = field.name or None
    if field.default_factory is not missing:
        return Declaration(annotation, Declared.empty, lambda _: field.default_factory(), alias)
    if field.default is missing:
        return Declaration(annotation, alias=alias)
    return Declaration(annotation, field.default, lambda _: copy.copy(field.default), alias)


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


_ABSENT: Any = object()
_MASK = "**********"
"""What pydantic dumps in place of a secret."""


@dataclass(frozen=True, slots=True)
class Spread:
    """Calls a function with the built input as its arguments."""

    function: Callable[..., Any]
    sole: str | None = None
    """The parameter that takes the whole input, if it is flattened."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """The parameter for each key that is not its name."""
    defaults: Mapping[str, Callable[[Arguments], Any]] = field(default_factory=dict)
    contexts: tuple[ContextParameter, ...] = ()
    positional: tuple[Declared, ...] = ()
    """The parameters that cannot be given by name."""

    def call(self, value: Any, context: Any) -> Any:
        arguments = value if self.sole is None else {self.sole: value}
        if self.aliases:
            arguments = {self.aliases.get(key, key): item for key, item in arguments.items()}
        for name, make in self.defaults.items():
            if name not in arguments:
                arguments[name] = make(arguments)
        for parameter in self.contexts:
            arguments[parameter.name] = parameter.value_from(context)
        leading = []
        for each in self.positional:
            if each.kind is each.VAR_POSITIONAL:
                leading += arguments.pop(each.name, ())
            else:
                leading.append(arguments.pop(each.name, each.default))
        return self.function(*leading, **arguments)

    def call_by_name(self, value: Any, context: Any) -> Any:
        return self.function(**value)

    def call_with_input(self, value: Any, context: Any) -> Any:
        return self.function(value)

    @property
    def handler(self) -> Callable[[Any, Any], Any]:
        """`call`, or a shorter way to the same end."""
        function = self.function
        if self.aliases or self.defaults or self.contexts:
            return self.call
        if self.sole is None:
            return self.call if self.positional else self.call_by_name
        # A wrapper may want its arguments by name, whatever signature it shows.
        is_plain = inspect.isfunction(function) and not hasattr(function, "__wrapped__")
        return (
            self.call_with_input if is_plain and function.__code__.co_argcount == 1 else self.call
        )


class Inputs:
    """Reads the parameters of a function, less its `self` and what a partial binds."""

    def __init__(self, source: Source, declared: list[Declared], docstring: Docstring) -> None:
        self._hidden = source.parameter_names() - {parameter.name for parameter in declared}
        self._source = source
        self._declared = declared
        self._docstring = docstring
        self._parameters: dict[str, Parameter] = {}
        self._declarations: dict[str, Declaration] = {}
        self._others: Parameter | None = None
        self._contexts: list[ContextParameter] = []
        self.documented = set(self._hidden)
        """The names whose entries in the docstring are in the schema, or are not for a model."""
        if [(p.kind, p.annotation) for p in declared] == _ONLY_STARS:
            raise SchemaError(
                "it takes only *args and **kwargs, which tell a model nothing; if it is a "
                "decorator's wrapper, give it functools.wraps"
            )
        for parameter in declared:
            with defining(f"parameter {parameter.name!r}"):
                self._read(parameter)

    def _read(self, declared: Declared) -> None:
        name, default = declared.name, declared.default
        annotation = Any
        if declared.annotation is not declared.empty:
            annotation = self._source.resolve(declared.annotation)
        if _is_variadic(annotation):
            annotation = Any
        if context := context_parameter(name, annotation, default):
            self._contexts.append(context)
            self.documented.add(name)
        elif is_skipped(annotation, default):
            self._hidden.add(name)
            self.documented.add(name)
        elif declared.kind is declared.VAR_POSITIONAL:
            self._add(name, declaration(_as_array(annotation), declared.empty), required=False)
        elif declared.kind is not declared.VAR_KEYWORD:
            refuse_injected(annotation, default)
            self._add(name, declaration(annotation, default))
        elif not _is_unpack(annotation):
            self._others = self._parameter(name, Declaration(annotation), required=False)
        else:
            self._unpack(without_aliases(get_args(annotation)[0]))

    def _unpack(self, keywords: Any) -> None:
        """Take each key of a TypedDict as a parameter."""
        cls = get_origin(keywords) or keywords
        if not is_typed_dict(cls):
            raise SchemaError(f"Unpack on **kwargs takes a TypedDict, not {keywords!r}")
        scopes, docstring = field_scopes(keywords), Docstring(cls.__doc__)
        for key in fields_of(keywords) or ():
            with defining(f"key {key.name!r}"):
                annotation = unwrap(scopes[key.name].resolve(key.annotation)).annotated
                if context := context_parameter(key.name, annotation):
                    self._contexts.append(context)
                    self.documented.add(key.name)
                elif key.name not in self._hidden:
                    declared = declaration(annotation, Declared.empty)
                    self._add(key.name, declared, key.required, docstring.description_of(key.name))
        if (others := extra_items(cls)) is not Never:
            others = unwrap(Scope.of(keywords).resolve(others)).annotated
            self._others = self._parameter("", Declaration(others), required=False)

    def _add(
        self, name: str, declared: Declaration, required: bool = True, text: str | None = None
    ) -> None:
        key = declared.alias or name
        if key in self._parameters:
            raise SchemaError(f"another parameter is called {key!r} too; rename one")
        self._declarations[name] = declared
        self._parameters[key] = self._parameter(
            name, declared, required and declared.required, text
        )

    def _parameter(
        self, name: str, declared: Declaration, required: bool, text: str | None = None
    ) -> Parameter:
        refuse_injected(declared.annotation, None)
        try:
            schema = as_schema(self._source.in_scope(declared.annotation))
        except SchemaError as error:
            if "has no JSON form" not in str(error):
                raise
            raise SchemaError(
                f"{error}. If your program supplies it, not the model, mark the parameter as "
                "Annotated[..., FromContext]"
            ) from None
        description = description_in(declared.annotation)
        documented = self._docstring.description_of(name)
        if description in (None, documented):
            self.documented.add(name)
        description = description or documented or text
        annotations = {"description": description} if description else {}
        if (default := _advertised_default(schema, declared.default)) is not _ABSENT:
            annotations["default"] = default
        return Parameter(schema, required, annotations)

    def finish(self, function: Any, *, flatten: bool) -> tuple[StandardSchemaV1, Spread]:
        """Give the input schema, and the way to call `function` with what that builds."""
        contexts, positional = tuple(self._contexts), tuple(self._positional())
        if flatten and (sole := self._sole_model()):
            self.documented.discard(sole)  # No property is left to hold its description.
            return self._flattened(sole), Spread(function, sole, {}, {}, contexts, positional)
        for key, parameter in self._parameters.items():
            if is_async(parameter.schema.validate):
                raise SchemaError(
                    f"parameter {key!r}: a schema with an async validate must be the whole input; "
                    "make it the only parameter, or use standard_tool(input_schema=...)"
                )
        declarations = self._declarations.items()
        aliases = {each.alias: name for name, each in declarations if each.alias}
        defaults = {name: each.make_default for name, each in declarations if each.make_default}
        hidden = frozenset({*self._hidden, *aliases.values(), *(c.name for c in contexts)})
        schema = Parameters(self._parameters, self._others, hidden)
        return schema, Spread(function, None, aliases, defaults, contexts, positional)

    def _positional(self) -> Iterator[Declared]:
        has_star = any(p.kind is p.VAR_POSITIONAL for p in self._declared)
        last = Declared.VAR_POSITIONAL if has_star else Declared.POSITIONAL_ONLY
        # functools.singledispatch chooses by the first argument, and will not take it by name.
        dispatches = all(hasattr(self._source.target, name) for name in ("dispatch", "registry"))
        return (p for i, p in enumerate(self._declared) if p.kind <= last or (dispatches and not i))

    def _sole_model(self) -> str | None:
        """The one parameter, if it is an object with fields of its own."""
        if len(self._parameters) != 1 or any(p.kind is p.VAR_KEYWORD for p in self._declared):
            return None
        (parameter,) = self._parameters.values()
        is_model = "properties" in advertised(parameter.schema, "input")
        return next(iter(self._declarations)) if is_model else None

    def _flattened(self, name: str) -> StandardSchemaV1:
        (parameter,) = self._parameters.values()
        schema, declared = parameter.schema, self._declarations[name]
        if declared.required or not isinstance(schema, Bridge):
            return schema
        if declared.default is None and schema._port.input_check.accepts({}):
            return schema
        return OptionalModel(schema, declared.default, declared.make_default, parameter.annotations)


_ONLY_STARS = [(Declared.VAR_POSITIONAL, Declared.empty), (Declared.VAR_KEYWORD, Declared.empty)]


def _is_unpack(annotation: Any) -> bool:
    return getattr(get_origin(annotation), "_name", None) == "Unpack"  # The backport's too.


def _as_array(annotation: Any) -> Any:
    """The type of all of `*args`, whose annotation is that of one item, or an unpacked tuple."""
    if getattr(annotation, "__unpacked__", False) is True:
        return tuple[*get_args(annotation)]  # type: ignore[misc]
    return get_args(annotation)[0] if _is_unpack(annotation) else list[annotation]


def _is_variadic(annotation: Any) -> bool:
    """Whether this is `*Ts`, `P.args` or `P.kwargs`, which say nothing of the values."""
    inner = get_args(annotation)[0] if _is_unpack(annotation) else annotation
    return isinstance(inner, TypeVarTuple | ParamSpecArgs | ParamSpecKwargs)


def _advertised_default(schema: Any, default: Any) -> Any:
    """A default as JSON data, unless it is a secret or the schema would refuse it."""
    if default is Declared.empty:
        return _ABSENT
    check = port_of(schema).input_check
    if default is not None and check and any(_is_secret(node) for _, node in walk(check.schema)):
        return _ABSENT
    data = default
    if default is not None and type(default) not in (str, int, bool):
        try:
            data = schema.dump(default) if isinstance(schema, Bridge) else []
        except (StandardToolValidationError, SchemaError):
            if constrainer(Mention(default, "default", "")):
                raise SchemaError(
                    f"a {type(default).__name__} as the default would be passed on as a value; "
                    "put it in the annotation: Annotated[type, ...] = default"
                ) from None
            return _ABSENT
    if data in ([], {}) or _MASK in repr(data) or (check and not check.accepts(data)):
        return _ABSENT
    return data


def _is_secret(node: Schema) -> bool:
    return node.get("writeOnly") is True or node.get("format") == "password"


@dataclass(frozen=True, slots=True)
class _Passing:
    """The ways to call a handler. They are methods, not closures, so that they pickle."""

    handler: Callable[..., Any]
    contexts: tuple[ContextParameter, ...] = ()

    def nothing(self, input: Any, context: Any) -> Any:
        return self.handler()

    def input(self, input: Any, context: Any) -> Any:
        return self.handler(input)

    def input_and_keywords(self, input: Any, context: Any) -> Any:
        return self.handler(input, **{p.name: p.value_from(context) for p in self.contexts})


def with_two_arguments(handler: Callable[..., Any], name: str) -> Callable[[Any, Any], Any]:
    """Give the handler of the tool of this name as a function of the input and the context."""
    if not callable(handler):
        raise TypeError(f"tool {name!r}: execute must be callable, not {handler!r}")
    try:
        signature = signature_of(handler)
    except ValueError:  # A builtin with no signature.
        return _Passing(handler).input
    later = list(signature.parameters.values())[1:]
    marked = _marked(handler, later)
    # In `lambda city, unit="C"` the second parameter is the author's own, not the context.
    is_second = takes(signature, None, None) and (not later or _may_be_context(later[0]))
    if is_second and all(each.key is None and each.name == later[0].name for each in marked):
        return handler
    named = [p.name for p in later if p.name == "context" and _may_be_context(p)]
    contexts = marked or [ContextParameter(each, None, Declared.empty) for each in named]
    if contexts and takes(signature, None, **{each.name: None for each in contexts}):
        return _Passing(handler, tuple(contexts)).input_and_keywords
    if takes(signature, None):
        return _Passing(handler).input
    if takes(signature):
        return _Passing(handler).nothing
    raise TypeError(
        f"tool {name!r}: execute must take (), (input) or (input, context), not {signature}; "
        "to spread the input over parameters, use @tool"
    )


def _may_be_context(parameter: Declared) -> bool:
    return parameter.default is None or parameter.default is Declared.empty


def _marked(handler: Callable[..., Any], parameters: list[Declared]) -> list[ContextParameter]:
    """Those of the parameters that are marked `FromContext`."""
    source = Source.of(handler, calling_frame())
    found = []
    for parameter in parameters:
        with suppress(SchemaError):  # A handler's other annotations need not resolve.
            annotation = source.resolve(parameter.annotation)
            found.append(context_parameter(parameter.name, annotation, parameter.default))
    return [parameter for parameter in found if parameter]

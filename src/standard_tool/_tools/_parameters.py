"""A function's parameters: which of them a model fills, and their schema.

Each parameter has a schema of its own, because it may be any Standard Schema, with its own options.
"""

import inspect
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import MISSING
from functools import cache, cached_property, partial
from inspect import Parameter as Declared
from types import FrameType, NoneType
from typing import Any, NamedTuple, Never, NoReturn, get_args, get_origin

from typing_inspection import typing_objects

from standard_tool._annotations import (
    Mention,
    Scope,
    evaluate,
    extra_items,
    has_forward_reference,
    is_typed_dict,
    unwrap,
    without_aliases,
)
from standard_tool._check import Check
from standard_tool._docstrings import Docstring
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
from standard_tool._running import current_run
from standard_tool._schemas import (
    UNBUILT,
    Bridge,
    BridgePort,
    FieldOptions,
    Mode,
    Result,
    TypeBridge,
    advertised,
    as_result,
    as_schema,
    constrainer,
    convert_entries,
    description_in,
    dump_untyped,
    field_options,
    fields_of,
    is_secret,
    loader_of,
    port_of,
)
from standard_tool._tools._context import (
    ContextParameter,
    context_marker,
    context_parameter,
    refuse_injected,
)
from standard_tool._tools._threads import is_async
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.spec import Issue, StandardSchemaV1, Success

Arguments = dict[str, Any]
_Loaders = list[tuple[str, Convert]]

_ONLY_STARS = [(Declared.VAR_POSITIONAL, Declared.empty), (Declared.VAR_KEYWORD, Declared.empty)]


@contextmanager
def defining(place: str) -> Iterator[None]:
    """Start the message of any `SchemaError` in the block with `place`."""
    try:
        yield
    except SchemaError as error:
        raise SchemaError(f"{place}: {error}") from error.__cause__


def calling_frame() -> FrameType:
    """The nearest frame outside this package."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("standard_tool."):
        frame = frame.f_back
    return frame


class Source:
    """The function or object behind any partials, and the scope of its annotations."""

    def __init__(self, function: Any) -> None:
        self.bound: set[str] = set()
        """The keywords that the partials bind."""
        while isinstance(function, partial):
            self.bound |= function.keywords.keys()
            function = function.func
        self.target: Any = function
        if isinstance(function, type):
            function = function.__init__  # type: ignore[misc]
        elif not hasattr(function, "__name__"):
            function = type(function).__call__
        self.function: Any = inspect.unwrap(function)
        """The function whose code runs."""
        self._frame = calling_frame()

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
        if annotation is Declared.empty:
            return Any
        if not has_forward_reference(annotation):
            return NoneType if annotation is None else annotation
        module = getattr(self.function, "__globals__", {})
        value, undefined = evaluate(annotation, module, self._locals)
        if undefined and not context_marker(value):
            raise SchemaError(
                f"the name {undefined[0]!r} is not defined when the tool is; define it before the "
                "tool, import it outside TYPE_CHECKING, or mark the parameter FromContext"
            )
        return value

    def context_of(self, parameter: Declared) -> ContextParameter | None:
        """The parameter, if it is marked `FromContext`. Its annotation need not be valid."""
        annotation = Any
        with suppress(SchemaError):
            annotation = self.resolve(parameter.annotation)
        return context_parameter(parameter.name, annotation, parameter.default)

    def in_scope(self, annotation: Any) -> Any:
        """A resolved annotation, with the module in which a recursive alias finds its own name."""
        module = getattr(self.function, "__module__", None) or "builtins"
        return Scope(module).attached_to(annotation)

    @cached_property
    def _locals(self) -> dict[str, Any]:
        """The type parameters in scope, and the names of the body that the tool is defined in."""
        qualname = getattr(self.function, "__qualname__", "")
        names: dict[str, Any] = {}
        frame: FrameType | None = self._frame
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


class Parameter(NamedTuple):
    """A parameter that a model fills."""

    name: str
    schema: StandardSchemaV1
    required: bool
    keywords: Schema
    """Its description and its default, where it has them."""

    @property
    def prechecked(self) -> bool:
        return isinstance(self.schema, Bridge) and self.schema.precheck


def _described(schema: StandardSchemaV1, mode: Mode) -> Schema:
    """One side of a schema, with a bridge's hints for the check."""
    if not isinstance(schema, Bridge):
        return localize(advertised(schema, mode))
    return (schema._port.input_check if mode == "input" else schema._port.output_check).schema


class Inputs:
    """Sorts a function's parameters by who fills them: the model, the context or nobody.

    Args:
        source: The function.
        declared: Its parameters, without `self` and those that a partial binds.
        docstring: Its docstring.
        only: The parameters that a model may fill, or None for all of them.
    """

    def __init__(
        self,
        source: Source,
        declared: list[Declared],
        docstring: Docstring,
        only: Collection[str] | None,
    ) -> None:
        names = [parameter.name for parameter in declared]
        if unknown := [name for name in only or () if name not in names]:
            raise SchemaError(
                f"only: it has no parameter {unknown[0]!r}; it has {', '.join(names)}"
            )
        offered = [p for p in declared if only is None or p.name in only]
        if [(p.kind, p.annotation) for p in offered] == _ONLY_STARS:
            raise SchemaError(
                "it takes only *args and **kwargs, which tell a model nothing; if it is a "
                "decorator's wrapper, give it functools.wraps"
            )
        self._source = source
        self._docstring = docstring
        self._has_keywords = any(p.kind is p.VAR_KEYWORD for p in offered)
        self._others: Parameter | None = None
        self._options: dict[str, FieldOptions] = {}
        self.parameters: dict[str, Parameter] = {}
        """Those that a model fills, by wire name."""
        self.contexts: list[ContextParameter] = []
        self.hidden = source.parameter_names().difference(names)
        """The names that a model must neither see nor fill."""
        self.described: set[str] = set()
        """The names whose entries in the docstring are in the schema."""
        for parameter in declared:
            with defining(f"parameter {parameter.name!r}"):
                if only is None or parameter.name in only:
                    self._read(parameter)
                else:
                    self._leave_out(parameter)
        self.hidden.update(context.name for context in self.contexts)
        self.defaults = {n: o.make_default for n, o in self._options.items() if o.make_default}
        """What makes each default that is in a marker, and so is not Python's own."""

    def _read(self, declared: Declared) -> None:
        name, annotation = declared.name, self._source.resolve(declared.annotation)
        if context := context_parameter(name, annotation, declared.default):
            self.contexts.append(context)
        elif declared.kind is declared.VAR_POSITIONAL:
            self._add(name, _as_array(annotation), required=False)
        elif declared.kind is not declared.VAR_KEYWORD:
            self._add(name, annotation, _default_of(declared))
        elif typing_objects.is_unpack(get_origin(annotation)):
            self._unpack(without_aliases(get_args(annotation)[0]))
        else:
            self._add_others(name, annotation)

    def _leave_out(self, declared: Declared) -> None:
        """Keep a parameter's default or its context, whatever its type is."""
        self.hidden.add(declared.name)
        if context := self._source.context_of(declared):
            self.contexts.append(context)
        elif declared.kind not in (declared.VAR_POSITIONAL, declared.VAR_KEYWORD):
            refuse_injected(Any, _default_of(declared))
            _, options = field_options(Any, _default_of(declared))  # It may be in a `Field(...)`.
            if options.default is MISSING and not options.make_default:
                raise SchemaError(
                    "only= leaves it out, so it needs a default; or offer it and bind it"
                )
            self._options[declared.name] = options

    def _unpack(self, keywords: Any) -> None:
        """Take each key of a TypedDict as a parameter."""
        cls = get_origin(keywords) or keywords
        if not is_typed_dict(cls):
            raise SchemaError(f"Unpack on **kwargs takes a TypedDict, not {keywords!r}")
        docstring = Docstring(cls.__doc__)
        for key in fields_of(keywords) or ():
            with defining(f"key {key.name!r}"):
                if context := context_parameter(key.name, key.type, Declared.empty):
                    self.contexts.append(context)
                elif key.name not in self.hidden:
                    text = docstring.description_of(key.name)
                    self._add(key.name, key.type, required=key.required, text=text)
        if (others := extra_items(cls)) is not Never:
            self._add_others("", unwrap(Scope.of(keywords).resolve(others)).annotated)

    def _add(
        self,
        name: str,
        annotation: Any,
        default: Any = MISSING,
        *,
        required: bool = True,
        text: str | None = None,
    ) -> None:
        marked, options = field_options(annotation, default)
        self._options[name] = options
        required = required and options.default is MISSING and not options.make_default
        if options.skipped or not options.settable:
            if required:
                raise SchemaError("a marker leaves it out of the input, so it needs a default")
            self.hidden.add(name)
            return
        if (key := options.input_key or name) in self.parameters:
            raise SchemaError(f"another parameter is called {key!r} too; rename one")
        schema = self._schema_of(marked, default)
        keywords = self._description(name, marked, text)
        if options.default is not MISSING and not options.hidden:
            keywords |= _default_keyword(schema, options.default)
        self.parameters[key] = Parameter(name, schema, required, keywords)

    def _add_others(self, name: str, annotation: Any) -> None:
        """Take any other key, as `**kwargs` does."""
        annotation = Any if typing_objects.is_paramspeckwargs(annotation) else annotation
        schema = self._schema_of(annotation)
        self._others = Parameter(name, schema, False, self._description(name, annotation))

    def _schema_of(self, annotation: Any, default: Any = MISSING) -> StandardSchemaV1:
        refuse_injected(annotation, default)
        try:
            schema: StandardSchemaV1 = as_schema(self._source.in_scope(annotation))
        except SchemaError as error:
            raise SchemaError(
                f"{error}. If your program supplies it, not the model, mark the parameter as "
                "Annotated[..., FromContext]"
            ) from error.__cause__
        return schema

    def _description(self, name: str, annotation: Any, fallback: str | None = None) -> Schema:
        text, entry = description_in(annotation), self._docstring.description_of(name)
        if text in (None, entry):
            self.described.add(name)
        return {"description": text} if (text := text or entry or fallback) else {}

    def sole_model(self) -> Parameter | None:
        """The only parameter, if it is an object with fields of its own."""
        if len(self.parameters) != 1 or self._has_keywords:
            return None
        (parameter,) = self.parameters.values()
        return parameter if "properties" in _described(parameter.schema, "input") else None

    def flattened(self, sole: Parameter) -> StandardSchemaV1:
        """The input schema, with the fields of the sole model at the top level."""
        schema, options = sole.schema, self._options[sole.name]
        if sole.required or not isinstance(schema, Bridge):
            return schema
        if options.default is None and schema._port.input_check.accepts({}):
            return schema
        return OptionalModel(schema, options.default, options.make_default, sole.keywords)

    def schema(self) -> StandardSchemaV1:
        """The input schema, with a key for each parameter."""
        for key, parameter in self.parameters.items():
            if not isinstance(parameter.schema, Bridge) and is_async(parameter.schema.validate):
                raise SchemaError(
                    f"parameter {key!r}: a schema with an async validate must be the whole input; "
                    "make it the only parameter, or use standard_tool(input_schema=...)"
                )
        reserved = frozenset(self.hidden | self._options.keys())
        return Parameters(self.parameters, self._others, reserved)


def _default_of(parameter: Declared) -> Any:
    return MISSING if parameter.default is Declared.empty else parameter.default


def _as_array(annotation: Any) -> Any:
    """The type of all of `*args`, whose annotation is that of one item, or an unpacked tuple."""
    if getattr(annotation, "__unpacked__", False) is True:
        return tuple[*get_args(annotation)]  # type: ignore[misc]
    if typing_objects.is_unpack(get_origin(annotation)):
        (inner,) = get_args(annotation)
        return list[Any] if typing_objects.is_typevartuple(inner) else inner
    return list[Any] if typing_objects.is_paramspecargs(annotation) else list[annotation]


def _default_keyword(schema: Any, default: Any) -> Schema:
    """Advertise a default, unless it is a secret or the schema would refuse it."""
    check = port_of(schema).input_check
    if is_secret(default, check.schema if check else {}):
        return {}
    data = default
    if type(default) not in (str, int, bool, NoneType):
        if not isinstance(schema, Bridge):
            return {}
        try:
            data = schema.dump(default)
        except (StandardToolValidationError, SchemaError):
            if constrainer(Mention(default, "default", "")):
                raise SchemaError(
                    f"a {type(default).__name__} as the default would be passed on as a value; "
                    "put it in the annotation: Annotated[type, ...] = default"
                ) from None
            return {}
    if data in ([], {}) or is_secret(data, {}):  # A mask may show only once it is dumped.
        return {}
    return {"default": data} if not check or check.accepts(data) else {}


class _ParametersPort(BridgePort):
    _bridge: "Parameters"

    @cached_property
    def load(self) -> Convert:
        return self._bridge._loader(frozenset())  # Saves a `Success`, and the calls around it.

    def keep(self, input: Any, /) -> Any:
        """Take JSON-like data in which a parameter may be given as an instance of its class."""
        if not isinstance(input, Mapping):
            return UNBUILT
        keeps = [(key, port_of(p.schema).keep) for key, p in self._bridge._parameters.items()]
        kept = _convert(keeps, {key: input[key] for key, _ in keeps if key in input})
        if not (built := {key: item for key, item in kept.items() if item is not UNBUILT}):
            return UNBUILT
        data = copy_json({**input, **dict.fromkeys(built)}, PROGRAM_LIMITS, json_form)
        if run := current_run.get():
            run.data = data  # For a validator that reads `current_call().arguments`.
        return self._bridge._loader(frozenset(built))(data) | built


class Parameters(TypeBridge[Arguments]):
    """The parameters as one object. Its value has each argument under its wire name.

    Args:
        parameters: By wire name.
        others: What `**kwargs` takes.
        reserved: The Python names that `**kwargs` must not reach.
    """

    _port_class = _ParametersPort

    def __init__(
        self,
        parameters: Mapping[str, Parameter],
        others: Parameter | None = None,
        reserved: frozenset[str] = frozenset(),
    ) -> None:
        self._parameters = parameters
        self._others = others
        self._reserved = reserved
        self._loader = cache(self._make_loader)
        every = [*parameters.values(), *([others] if others else [])]
        self.blocking = any(getattr(p.schema, "blocking", False) for p in every)
        super().__init__(list(parameters), precheck=all(p.prechecked for p in every))

    def _read_side(self, mode: Mode) -> tuple[Schema, Convert | None]:
        schema = self._object(lambda _, parameter: _described(parameter.schema, mode))
        return schema, self._loader(frozenset()) if mode == "input" else self._dump

    def _compile(self, mode: Mode) -> Check:
        """Each part is in its canonical form already."""
        return Check((self._input_side if mode == "input" else self._output_side)[0], lazy=True)

    def _object(self, describe: Callable[[str, Parameter], Schema]) -> Schema:
        definitions: Schema = {}

        def member(name: str, parameter: Parameter) -> Schema:
            return embed(describe(name, parameter), name, definitions) | parameter.keywords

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

    def _make_loader(self, built: frozenset[str]) -> Convert:
        """Load each argument that is not `built` already. Most need nothing, and are skipped."""
        loaders = [
            (key, load)
            for key, parameter in self._parameters.items()
            if key not in built and (load := loader_of(parameter.schema))
        ]
        convert: Convert = partial(_convert, loaders)
        if self._others:
            convert = partial(self._convert_with_others, loaders, loader_of(self._others.schema))
        if self.precheck and not built:
            return convert
        # The whole check has not run. What is built, or is checked by its own schema, is exempt.
        schema = self._object(
            lambda key, p: (
                _described(p.schema, "input") if p.prechecked and key not in built else {}
            )
        )
        check = Check(schema)
        return lambda data: convert(check.input_data(data))

    def _convert_with_others(self, loaders: _Loaders, load: Convert | None, data: Arguments) -> Any:
        loaders = loaders.copy()
        for key in data:
            if key in self._parameters:
                continue
            if convert := _refuse_key if key in self._reserved else load:
                loaders.append((key, convert))
        return _convert(loaders, data)

    def _dump(self, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return dump_untyped(value)
        known = ((key, self._parameters.get(key, self._others)) for key in value)
        dumpers = [(key, getattr(p.schema, "dump", dump_untyped)) for key, p in known if p]
        return convert_entries(dict(value), dumpers)


def _convert(loaders: _Loaders, data: Arguments) -> Arguments:
    """Convert a copy's entries as a record's are, and fail as a port must."""
    try:
        return convert_entries(data.copy(), loaders)
    except StandardToolValidationError as error:
        raise InvalidData(*in_order(error.issues)) from None
    except RecursionError:
        raise InvalidData(STACK_EXHAUSTED) from None


def _refuse_key(data: Any) -> NoReturn:
    raise InvalidData(Issue("unknown key"))


class OptionalModel(Bridge[Any]):
    """A flattened model whose parameter has a default, which applies when no key is sent."""

    vendor = "standard-tool"

    def __init__(
        self,
        model: Bridge[Any],
        default: Any,
        make_default: Callable[[Arguments], Any] | None,
        keywords: Schema,
    ) -> None:
        self._model = model
        self._default = default
        self._make_default = make_default
        self._keywords = {"default": keywords["default"]} if keywords.get("default") else {}
        self.blocking = getattr(model, "blocking", False)
        super().__init__(None, precheck=model.precheck)
        self.native = model.native

    def describe(self, mode: Mode, /) -> Schema:
        schema = _described(self._model, mode)
        if mode == "output":
            return schema
        definitions: Schema = {}
        # Embedded, so that a recursive model's inner instances keep their required keys.
        root = embed(schema, "Model", definitions) | self._keywords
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

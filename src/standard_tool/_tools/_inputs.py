"""A function's parameters as a tool's input: its schema, and how to call the function with it."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from inspect import Parameter as Declared
from typing import Any, Never, ParamSpecArgs, ParamSpecKwargs, TypeVarTuple, get_args, get_origin

from standard_tool._annotations import unwrap, without_aliases
from standard_tool._docstrings import Docstring
from standard_tool._jsonschema import Schema, walk
from standard_tool._schemas import (
    Bridge,
    Mention,
    Scope,
    advertised,
    as_schema,
    constrainer,
    extra_items,
    field_scopes,
    fields_of,
    is_typed_dict,
    port_of,
)
from standard_tool._tools._builder import defining
from standard_tool._tools._context import ContextParameter
from standard_tool._tools._markers import (
    Declaration,
    context_parameter,
    declaration,
    description_in,
    is_skipped,
    refuse_injected,
)
from standard_tool._tools._parameters import Arguments, OptionalModel, Parameter, Parameters
from standard_tool._tools._running import is_async
from standard_tool._tools._signature import Source
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.spec import StandardSchemaV1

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

"""The caller's context: how a parameter asks for it, and how it is handed over."""

from collections.abc import Mapping
from dataclasses import dataclass
from inspect import Parameter
from typing import Any


@dataclass(frozen=True, slots=True)
class FromContext:
    """Marks a parameter that receives the caller's context. A model never sees it or fills it.

    `session: Annotated[Session, FromContext]` receives the context itself, and
    `user: Annotated[User, FromContext("user")]` that key or attribute of it. If there is none,
    the parameter's default applies. The value is not validated, so its type can be anything.

    Args:
        key: The key or the attribute to take, or None for the whole context.
    """

    key: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.key, str | None):
            raise TypeError(
                f"FromContext takes the name of a key or an attribute, not {self.key!r}"
            )


@dataclass(frozen=True, slots=True)
class ContextParameter:
    """A function's parameter that is marked `FromContext`."""

    name: str
    key: str | None
    default: Any

    def value_from(self, context: Any) -> Any:
        if self.key is None:
            return (
                context if context is not None or self.default is Parameter.empty else self.default
            )
        if isinstance(context, Mapping) and self.key in context:
            return context[self.key]
        # A request can be a mapping that has attributes too, but a dict's methods are not values.
        is_method = isinstance(context, Mapping) and hasattr(dict, self.key)
        value = self.default if is_method else getattr(context, self.key, self.default)
        if value is Parameter.empty:
            given = (
                "no context was given"
                if context is None
                else f"the {type(context).__name__} given as context has none"
            )
            raise LookupError(
                f"parameter {self.name!r} needs the context's {self.key!r}, but {given}"
            )
        return value

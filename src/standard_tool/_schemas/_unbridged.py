"""Libraries of dataclasses that have no bridge. Their classes are refused, not taken as plain."""

from dataclasses import dataclass
from typing import Any

from standard_tool._schemas._annotations import is_record, mentions
from standard_tool.errors import SchemaError


@dataclass(frozen=True)
class _Unbridged:
    """Stands where a library's bridge would, and refuses whatever it is asked to make."""

    vendor: str
    package: str
    """The package that its base classes come from."""
    mark: str
    """An attribute that it gives to its classes."""
    _composes = True

    def claims(self, obj: Any) -> bool:
        if not (isinstance(obj, type) and hasattr(obj, "__dataclass_fields__")):
            return False
        packages = (base.__module__.partition(".")[0] for base in obj.__mro__)
        return hasattr(obj, self.mark) or self.package in packages

    def __call__(self, native: Any, **options: Any) -> Any:
        name = next(m.thing.__name__ for m in mentions(native, is_record) if self.claims(m.thing))
        raise SchemaError(
            f"{name} belongs to {self.vendor}, which has no bridge, and as a plain dataclass it "
            "would lose that library's names and rules; take and return a dict or a TypedDict, "
            f"and let {self.vendor} convert it in the handler"
        )


_LIBRARIES = (
    _Unbridged("dataclass-wizard", "dataclass_wizard", "__dataclass_wizard_from_dict__"),
    _Unbridged("pyserde", "serde", "__serde__"),
)


def unbridged_library(thing: Any) -> _Unbridged | None:
    return next((library for library in _LIBRARIES if library.claims(thing)), None)

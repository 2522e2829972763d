"""Libraries of dataclasses that have no bridge. Their classes are refused, not taken as plain."""

from dataclasses import dataclass, is_dataclass
from typing import Any

from standard_tool.errors import SchemaError
from standard_tool.schemas._annotations import is_record, mentions


@dataclass(frozen=True)
class _Unbridged:
    """Stands in for the bridge of a library that has none, so that its classes are refused."""

    vendor: str
    mark: str
    """An attribute of its classes, or a key in their fields' metadata."""
    way_out: str
    _composes = True

    def claims(self, obj: Any) -> bool:
        if not (isinstance(obj, type) and is_dataclass(obj)):
            return False
        packages = {base.__module__.partition(".")[0] for base in obj.__mro__}
        is_marked = any(self.mark in field.metadata for field in obj.__dataclass_fields__.values())
        methods = (getattr(obj, name, None) for name in ("to_dict", "to_json", self.mark))
        packages |= {str(getattr(m, "__module__", "")).partition(".")[0] for m in methods}
        return is_marked or hasattr(obj, self.mark) or self.vendor.replace("-", "_") in packages

    def __call__(self, native: Any, **options: Any) -> Any:
        name = next(m.thing.__name__ for m in mentions(native, is_record) if self.claims(m.thing))
        raise SchemaError(
            f"{name} belongs to {self.vendor}, which has no bridge, and as a plain dataclass it "
            f"would lose that library's names and rules; {self.way_out.format(name)}"
        )


_OTHERWISE = "use a plain dataclass of its wire fields, and convert to {} in the handler"
_UNBRIDGED = (
    _Unbridged(
        "dataclasses-json",
        "dataclasses_json",
        "write Annotated[{0}, {0}.schema()], or use dicts with from_dict and to_dict",
    ),
    _Unbridged("dataclass-wizard", "__dataclass_wizard_from_dict__", _OTHERWISE),
    _Unbridged("pyserde", "__serde__", _OTHERWISE),
)


def unbridged_library(thing: Any) -> _Unbridged | None:
    if not (isinstance(thing, type) and is_dataclass(thing)):
        return None
    return next((library for library in _UNBRIDGED if library.claims(thing)), None)

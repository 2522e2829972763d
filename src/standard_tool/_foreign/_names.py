from collections.abc import Mapping
from typing import TypeVar

_Entry = TypeVar("_Entry")


def look_up(table: Mapping[str, _Entry], cls: type) -> _Entry | None:
    """Find the entry for a class or its nearest base, under the key `package.ClassName`.

    Only the top package counts, since frameworks move classes between their private modules.
    """
    for base in cls.__mro__:
        package = str(base.__module__).partition(".")[0]
        if (entry := table.get(f"{package}.{base.__name__}")) is not None:
            return entry
    return None

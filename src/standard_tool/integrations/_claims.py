"""The only state that approval keeps, so that one yes runs one call, once."""

from collections.abc import Hashable
from threading import Lock

_MAX_KEPT = 10_000


class Claims:
    """Who first claimed each key in this process. Beyond a limit, the oldest are forgotten."""

    def __init__(self) -> None:
        self._owners: dict[str, Hashable] = {}
        self._lock = Lock()

    def claim(self, key: str, claimant: Hashable) -> bool:
        """Give `key` to `claimant` unless another has it, and tell whether it is theirs."""
        with self._lock:
            owner = self._owners.setdefault(key, claimant)
            if len(self._owners) > _MAX_KEPT:
                del self._owners[next(iter(self._owners))]
        return owner == claimant

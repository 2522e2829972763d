"""Patterns, each compiled once for all schemas, at a bounded cost in memory and time."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, cached_property, lru_cache
from typing import Any

from standard_tool._issues import shorten
from standard_tool._jsonschema import Regex
from standard_tool.errors import SchemaError

MAX_BACKTRACKS = 200_000
MAX_SIZE = 2**24
# The engine's own copy of a pattern this small costs less than calling Python for each string.
_INLINE_SIZE = 2**15
# The linear engine writes `\w{1,255}` out as 255 copies of a class of 50 kB. Past this, we count.
_WRITTEN_OUT_SIZE = 2**17
_SIZES = (_INLINE_SIZE, _WRITTEN_OUT_SIZE, 2**20, MAX_SIZE)
_MAX_LENGTH = 200_000
_MAX_REPEATS = 1_000_000
# How many characters all the steps back in one string may read again.
_RESCAN_BUDGET = 2**24
_MIN_BACKTRACKS = 64
MAX_RESCANNED_KEY = 1000

Search = Callable[[str], bool]

ran_out: ContextVar[bool] = ContextVar("ran_out", default=False)
"""Set when a search runs out of steps back, so that its "no" is no answer."""


class _Malformed(Exception):
    """No engine takes the pattern, even with `MAX_SIZE`."""


class Pattern:
    """One pattern, on the cheapest engine that can run it. Get it from `compiled_pattern`."""

    def __init__(self, source: str, ecma: bool) -> None:
        if len(source) > _MAX_LENGTH:
            raise _too_costly(source, f"is longer than {_MAX_LENGTH:,} characters")
        self._regex = regex = Regex(source, ecma=ecma)
        if regex.least_repeats > _MAX_REPEATS:
            raise _too_costly(source, f"repeats one part more than {_MAX_REPEATS:,} times")
        self._within = cache(lambda steps: _validator(self.text, self._size_limit, steps))
        # `text` is spelt for the backtracking engine, which is the one that runs whole schemas.
        self.text, self._size_limit, self._linear = self._choose_engine()
        self.is_inline = (
            self._linear is not None
            and self._size_limit == _INLINE_SIZE
            and not regex.has_ascii_boundary
        )
        """Whether a schema's validator should hold its own copy of `text`."""
        self.size = self._size_limit * (1 + regex.backtracking_parts // 4)
        """An estimate of its bytes. Each part between two lookarounds is compiled by itself."""

    def _choose_engine(self) -> tuple[str, int, Search | None]:
        """Give the pattern's spelling, a size it fits in, and a linear search if it has one."""
        regex = self._regex
        text, counting = regex.text(), regex.counting_text()
        for size in _SIZES:
            if size > _WRITTEN_OUT_SIZE and text != counting:
                break
            if regex.has_ascii_boundary and (search := _compile(regex.text(linear=True), size)):
                return text, size, search
            if search := _compile(text, size, MAX_BACKTRACKS):
                is_linear = not regex.backtracking_parts and not regex.has_ascii_boundary
                return text, size, search if is_linear else None
        for size in _SIZES[1:] if text != counting else ():
            if _compile(counting, size, MAX_BACKTRACKS):
                return counting, size, None
        raise _Malformed

    @property
    def may_be_quadratic(self) -> bool:
        """Whether `text` needs the care that `search` takes over long strings."""
        return (self._linear is None or self._regex.has_ascii_boundary) and self._regex.may_rescan

    @property
    def key_text(self) -> str:
        """`text` for `patternProperties`, which the engine runs itself, without that care."""
        is_short = rf"\A(?!(?:[\s\S](?=)){{{MAX_RESCANNED_KEY + 1}}})"
        return rf"{is_short}[\s\S]*?(?:{self.text})" if self.may_be_quadratic else self.text

    @property
    def decided_key_text(self) -> str | None:
        """A pattern that takes each key on which `key_text` does not run out, if it ever could."""
        if self._linear and not self._regex.has_ascii_boundary:
            return None
        start = "" if self.may_be_quadratic else r"[\s\S]*?"
        return rf"\A(?:{start}(?:{self.key_text})|)"

    @cached_property
    def _linear_on_ascii(self) -> Search | None:
        regex = self._regex
        return None if regex.backtracking_parts else _compile(regex.ascii_text(), _WRITTEN_OUT_SIZE)

    def search(self, text: str) -> bool:
        """Whether the pattern is found in `text`, before its steps back run out."""
        if search := self._linear or (text.isascii() and self._linear_on_ascii):
            return search(text)
        cost = max(self._regex.least_repeats, len(text) if self._regex.may_rescan else 0)
        # Rounded up to a power of four, since each limit needs a compiled pattern of its own.
        steps = _RESCAN_BUDGET // 4 ** ((cost.bit_length() + 1) // 2)
        validator = self._within(min(max(steps, _MIN_BACKTRACKS), MAX_BACKTRACKS))
        if validator is not None and validator.is_valid(text):
            return True
        if validator is None or _runs_out(validator, text):
            ran_out.set(True)
        return False


def _runs_out(validator: Any, text: str) -> bool:
    from jsonschema_rs import ValidationErrorKind

    errors = validator.iter_errors(text)
    return not all(isinstance(error.kind, ValidationErrorKind.Pattern) for error in errors)


@lru_cache(maxsize=4096)
def compiled_pattern(source: str, ecma: bool) -> Pattern | None:
    """Give the pattern, or None if it is malformed. Raises `SchemaError` if it costs too much."""
    try:
        return Pattern(source, ecma)
    except _Malformed:
        return None


def _compile(text: str, size_limit: int, backtrack_limit: int | None = None) -> Search | None:
    validator = _validator(text, size_limit, backtrack_limit)
    return None if validator is None else validator.is_valid


def _validator(text: str, size_limit: int, backtrack_limit: int | None) -> Any:
    """Compile for the backtracking engine, or with no `backtrack_limit` for the linear one."""
    import jsonschema_rs

    options: Any = jsonschema_rs.RegexOptions(size_limit, syntax="engine")
    if backtrack_limit:
        options = jsonschema_rs.FancyRegexOptions(backtrack_limit, size_limit, syntax="engine")
    try:
        return jsonschema_rs.Draft202012Validator({"pattern": text}, pattern_options=options)
    except ValueError:
        return None


def _too_costly(source: str, cause: str) -> SchemaError:
    return SchemaError(f"the pattern {shorten(source, 80)} {cause}; simplify it")

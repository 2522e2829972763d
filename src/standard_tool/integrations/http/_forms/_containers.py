"""The controls that hold other controls: groups, rows and a choice of kind."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from standard_tool._fields import as_json
from standard_tool._json import Path
from standard_tool.integrations.http._forms._control import ABSENT, Control, Slot


class Rows(Control):
    """An array, as rows to add and remove. A row that is left blank is left out."""

    macro = "rows"

    def __init__(self, slot: Slot, rows: dict[str, Control]) -> None:
        super().__init__(slot)
        self.rows = rows
        """By the number in their names, which stays with a row when another is removed."""

    @property
    def is_full(self) -> bool:
        schema = self.field.schema
        most = schema.get("maxItems", schema.get("maxProperties"))
        return most is not None and len(self.field.positions) + len(self.rows) >= most

    @cached_property
    def parts(self) -> list[Control]:
        return [row for row in self.rows.values() if not (row.is_untouched and needs_entry(row))]

    @cached_property
    def is_blank(self) -> bool:
        return not self.parts

    @cached_property
    def filled(self) -> Any:
        return [_or_null(row.value) for row in self.parts]

    def part_at(self, key: str | int) -> Control | None:
        return self.parts[key] if isinstance(key, int) and key < len(self.parts) else None


class Pair(Control):
    """One row of a map."""

    macro = "pair"

    def __init__(self, slot: Slot, key: Control, content: Control) -> None:
        super().__init__(slot)
        self.key, self.content = key, content
        self.is_required = True

    @property
    def parts(self) -> list[Control]:
        return [self.key, self.content]

    @cached_property
    def filled(self) -> Any:
        key = "" if self.key.value is ABSENT else self.key.value
        return key if isinstance(key, str) else as_json(key), _or_null(self.content.value)

    def locate(self, path: Path) -> tuple[Control, Path]:
        return self.content.locate(path)


class Map(Rows):
    """An object with keys of the person's choosing, as rows of a key and a value."""

    @cached_property
    def filled(self) -> Any:
        # The first of a repeated key stays, so that the later one is the one to be told of.
        found: dict[str, Any] = {}
        for row in self.parts:
            found.setdefault(*row.filled)
        return found

    def part_at(self, key: str | int) -> Control | None:
        return next((row for row in self.parts if row.filled[0] == key), None)


class Group(Control):
    """An object with named properties, and perhaps rows for other keys."""

    macro = "group"

    def __init__(self, slot: Slot, named: dict[Any, Control], others: Rows | None) -> None:
        super().__init__(slot)
        self.named, self.others = named, others

    @property
    def parts(self) -> list[Control]:
        return [*self.named.values(), *([self.others] if self.others else [])]

    @cached_property
    def filled(self) -> Any:
        values = {key: part.value for key, part in self.named.items() if part.value is not ABSENT}
        return {**self.field.tags, **values, **(self.others.filled if self.others else {})}

    def part_at(self, key: str | int) -> Control | None:
        return self.named.get(key) or (self.others.part_at(key) if self.others else None)


class Positions(Group):
    """A tuple, and perhaps rows for further items."""

    @cached_property
    def filled(self) -> Any:
        values = [part.value for part in self.named.values()]
        values += self.others.filled if self.others else []
        while len(values) > self.field.schema.get("minItems", 0) and values[-1] is ABSENT:
            values.pop()
        return list(map(_or_null, values))

    def part_at(self, key: str | int) -> Control | None:
        if self.others and isinstance(key, int) and key >= len(self.named):
            return self.others.part_at(key - len(self.named))
        return self.named.get(key)


class Choice(Control):
    """A union, as a choice of kind. Every kind is on the page, and the chosen one is in view."""

    macro = "choice"
    when_blank = "Choose one."

    def __init__(self, slot: Slot, kinds: list[Control], chosen: Control | None) -> None:
        super().__init__(slot)
        self.kinds, self.chosen = kinds, chosen

    @property
    def parts(self) -> list[Control]:
        return [self.chosen] if self.chosen else []

    @cached_property
    def is_blank(self) -> bool:
        return self.chosen is None

    @cached_property
    def filled(self) -> Any:
        return _or_null(self.chosen.value) if self.chosen else ABSENT

    def in_use(self) -> Iterator[Control]:
        yield self
        if self.chosen and self.value is not ABSENT and not self.is_emptied:
            yield from self.chosen.in_use()

    def locate(self, path: Path) -> tuple[Control, Path]:
        return self.chosen.locate(path) if self.chosen else (self, path)


class Folded(Control):
    """A button that brings a field's controls, where a page cannot hold them all from the start."""

    macro = "folded"

    @cached_property
    def filled(self) -> Any:
        return ABSENT


def needs_entry(row: Control) -> bool:
    """Whether a blank row means nothing. Others stand for null, or for an object's defaults."""
    if isinstance(row, Group) and not any(part.is_required for part in row.parts):
        return False
    return row.is_required


def repeated_keys(controls: list[Control]) -> Iterator[Control]:
    """The key controls among the rows of maps that repeat a key of the same object."""
    named = {each.others: set(each.named) for each in controls if isinstance(each, Group)}
    for rows in controls:
        seen = named.get(rows, set()) if isinstance(rows, Map) else set()
        for row in rows.parts:
            if isinstance(row, Pair) and not row.key.is_blank:
                if row.filled[0] in seen:
                    yield row.key
                seen.add(row.filled[0])


def _or_null(value: Any) -> Any:
    """Keep the place of a blank, so that the issues of the others still find their controls."""
    return None if value is ABSENT else value

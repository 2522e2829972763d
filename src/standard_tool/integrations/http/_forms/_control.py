"""What every control on a form has in common."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

from standard_tool._json import Path
from standard_tool.integrations.http._forms._field import FormField

ABSENT: Any = object()
"""The value of a control that sends nothing, so that the tool's own default applies."""


@dataclass(frozen=True)
class Slot:
    """The place on the page for which a control is built."""

    field: FormField
    name: str
    trail: tuple[str, ...] = ()
    """Its label, after those of the controls around it."""
    depth: int = 0
    is_posted: bool = False
    """Whether it was on the page that was posted, and so shows its entry."""
    start: Any = ABSENT
    """What it shows otherwise: its share of the default of a control around it."""
    in_optional: bool = False
    """Whether it is inside a group that may be left blank."""
    must_show_use: bool = False
    """Whether what is around it is left out unless a control like this one is used."""
    is_secret: bool = False
    is_implied: bool = False
    """Whether it is a row or a kind, and so is there only because the person asked for it."""

    @property
    def may_be_left_out(self) -> bool:
        """Whether a blank here means that there is no value at all."""
        field = self.field
        return (not field.required or field.nullable) and not field.schema.get("default")

    def inner(self, field: FormField, name: str, label: str, start: Any = ABSENT) -> "Slot":
        """The slot for a part of this one's control."""
        below = replace(self, trail=(*self.trail, label), depth=self.depth + 1, is_implied=False)
        return replace(below, field=field, name=name, start=start)


class Control:
    """One field on the page: what it shows, and the value that this stands for."""

    macro: ClassVar[str]
    """The macro in `controls.html` that draws it."""
    when_blank: ClassVar[str] = "Fill this in."

    def __init__(self, slot: Slot) -> None:
        self.slot = slot
        self.field = slot.field
        self.name = slot.name
        self.label = slot.trail[-1] if slot.trail else "Input"
        self.is_required = self.field.required and not self.field.nullable
        self.problems: list[str] = []
        """What the person is told beside it."""
        self.is_ticked_empty = False
        """Whether the box is ticked that sends null or no text, which a blank alone would not."""
        self.as_default: Any = ABSENT
        """What `filled` is while its parts show the field's default."""

    @cached_property
    def filled(self) -> Any:
        """The value of what it shows."""
        raise NotImplementedError

    @cached_property
    def is_blank(self) -> bool:
        """Whether it shows nothing that a person entered."""
        return all(part.is_untouched for part in self.parts)

    @property
    def parts(self) -> list["Control"]:
        """The controls that its value is made from."""
        return []

    def part_at(self, key: str | int) -> "Control | None":
        """The control for one key or index of its value."""
        return None

    def own_faults(self) -> Iterator[str]:
        """What is wrong with it, of the things that are plain without asking the tool."""
        if self.value is ABSENT and self.is_required:
            yield self.when_blank

    @property
    def shows_default(self) -> bool:
        return self.is_blank if self.as_default is ABSENT else self.filled == self.as_default

    @property
    def is_emptied(self) -> bool:
        """Whether that tick holds. What a person enters beside it is never thrown away."""
        return self.is_ticked_empty and (self.is_blank or self.shows_default)

    @cached_property
    def is_untouched(self) -> bool:
        return self.shows_default and not self.is_emptied

    @cached_property
    def value(self) -> Any:
        """What is sent for it."""
        if self.is_emptied:
            return None if self.field.nullable else ""
        if not self.is_untouched or self.is_required:
            return self.filled
        return None if self.field.required else ABSENT

    @property
    def can_be_emptied(self) -> bool:
        """Whether null or no text is a choice that a blank alone would not make."""
        has_default = self.field.schema.get("default") is not None
        return self.is_ticked_empty or (self.field.nullable and has_default)

    def in_use(self) -> Iterator["Control"]:
        """This control and those within it, but for the inside of what is left out."""
        yield self
        if self.value not in (ABSENT, None):
            for part in self.parts:
                yield from part.in_use()

    def locate(self, path: Path) -> tuple["Control", Path]:
        """The innermost control on a path into its value, and the rest of that path."""
        part = self.part_at(path[0]) if path else None
        return part.locate(path[1:]) if part else (self, path)

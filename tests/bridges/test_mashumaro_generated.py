"""Seeded dataclasses, built and dumped here as mashumaro's own `from_dict` and `to_dict` do."""

import copy
import enum
import json
import sys
from collections import deque
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, Optional, Self
from uuid import UUID

import pytest
from mashumaro import DataClassDictMixin, field_options
from mashumaro.config import BaseConfig
from mashumaro.exceptions import InvalidFieldValue
from mashumaro.types import Discriminator

from standard_tool import as_schema
from tests.bridges.generating import Dice

Colour = enum.Enum("Colour", {"RED": "red", "BLUE": "blue"})


class Stay(NamedTuple):
    room: int
    length: timedelta


# A type, and data for it. mashumaro refuses the last date and the last colour.
LEAVES = [
    (int, [0, -3]),
    (float, [1.5, 2]),
    (bool, [True, False]),
    (str, ["", "é"]),
    (bytes, ["YQ==", ""]),
    (timedelta, [90, 0.5]),
    (UUID, [str(UUID(int=1))]),
    (Decimal, ["1.10"]),
    (Literal["a", 1], ["a", 1]),
    (Any, [None, {"a": [1, "b"]}]),
    (int | str, [1, "1"]),
    (frozenset[int], [[], [4]]),
    (Stay, [[1, 60]]),
    (date, ["2026-03-01", "2026-03-02", "2026-02-30"]),
    (Colour, ["red", "blue", "green"]),
]
HEX = {"serialize": hex, "deserialize": lambda text: int(text, 16)}


class Generator(Dice):
    """Makes types, each with a function that gives data for it."""

    def __init__(self, seed, monkeypatch):
        super().__init__(seed)
        self.monkeypatch = monkeypatch

    def annotation(self, depth):
        choice = self.rng.choice
        nested = ["list", "deque", "map", "row", "null", "class", "plain", "union"]
        kind = choice(["leaf"] * 6 + nested * (depth > 0))
        if kind == "leaf":
            leaf, samples = choice(LEAVES)
            return leaf, lambda: choice(samples)
        if kind in ("class", "plain"):
            return self.record(depth - 1, is_plain=kind == "plain")
        if kind == "union":
            (a, make_a), (b, make_b) = (self.record(depth - 1, tag=tag) for tag in "ab")
            tagged = Annotated[a | b, Discriminator(field="kind", include_supertypes=True)]
            return tagged, lambda: choice([make_a, make_b])()
        inner, make = self.annotation(depth - 1)
        if kind in ("list", "deque"):
            return (list if kind == "list" else deque)[inner], lambda: self.several(make)
        if kind == "map":
            return dict[choice([int, str]), inner], lambda: {"1": make(), "20": make()}
        if kind == "row":
            return tuple[inner, int], lambda: [make(), 1]
        return Optional[inner], lambda: choice([None, make()])  # noqa: UP045

    def record(self, depth, *, is_plain=False, tag=None):
        annotations, namespace, required, optional = {}, {}, {}, {}

        def add(name, annotation, make, default=None, **options):
            key = f"{name} alias" if self.chance(0.3) else name
            metadata = field_options(alias=None if key == name else key, **options)
            annotations[name], namespace[name] = (
                annotation,
                field(metadata=metadata, **default or {}),
            )
            (optional if default else required)[key] = make

        def data():
            chosen = required | {key: make for key, make in optional.items() if self.chance(0.4)}
            return {key: make() for key, make in chosen.items()}

        for i in range(self.rng.randint(1, 3)):
            hidden = {"serialize": "omit"} if self.chance(0.15) else {}
            add(f"field_{i}", *self.annotation(depth), **hidden)
        if self.chance(0.3):
            add("code", int, lambda: self.rng.choice(["0x1f", "0x2", "many"]), **HEX)
        if self.chance(0.4):
            add("count", int, lambda: self.rng.choice([7, 8, 13]), {"default": 7})
            namespace["__post_init__"] = refuse_thirteen
        if self.chance(0.3):
            add("notes", list[str], lambda: self.several(lambda: "a"), {"default_factory": list})
        if self.chance(0.3):
            add("next_one", Optional[Self], data, {"default": None})  # noqa: UP045
        if tag:
            annotations["kind"], namespace["kind"] = Literal[tag], tag
            required["kind"] = lambda: tag
        names = ("serialize_by_alias", "omit_none", "omit_default")
        config = type("Config", (BaseConfig,), {name: self.chance(0.4) for name in names})
        namespace |= {"__annotations__": annotations, "__module__": __name__, "Config": config}
        name = f"Generated{next(self.numbers)}"
        cls = dataclass(type(name, () if is_plain else (DataClassDictMixin,), namespace))
        # mashumaro's generated code finds a class through its module.
        self.monkeypatch.setattr(sys.modules[__name__], name, cls, raising=False)
        return cls, data


def refuse_thirteen(self):
    if self.count == 13:
        raise ValueError("unlucky")


@pytest.mark.parametrize("batch", range(3))
def test_generated_classes_load_and_dump_as_in_mashumaro(batch, monkeypatch):
    accepted = refused = 0
    for seed in range(100 * batch, 100 * (batch + 1)):
        cls, make = Generator(seed, monkeypatch).record(2)
        native, wrap = (list[cls], lambda item: [item]) if seed % 3 else (cls, lambda item: item)
        schema = as_schema(native)
        for data in (make() for _ in range(4)):
            result = schema.validate(wrap(data))
            try:
                own = cls.from_dict(copy.deepcopy(data))
            except (InvalidFieldValue, ValueError):
                assert result.issues, (seed, data)
                refused += 1
                continue
            assert result.issues is None, (seed, data)
            assert repr(result.value) == repr(wrap(own)), (seed, data)
            assert schema.dump(wrap(own)) == wrap(json.loads(json.dumps(own.to_dict()))), seed
            accepted += 1
    assert accepted > 200
    assert refused > 40

"""Seeded Structs, built and dumped here as msgspec's own decode and encode do."""

import dataclasses
import enum
import json
import random
import sys
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal, Optional
from uuid import UUID

import msgspec
import pytest
from msgspec import UNSET, Meta, UnsetType

from standard_tool_bridges.msgspec import MsgspecSchema

Colour = enum.Enum("Colour", {"RED": "red", "BLUE": "blue"})


@dataclasses.dataclass
class Square:
    side: int
    area: int = dataclasses.field(init=False, default=0)

    def __post_init__(self):
        self.area = self.side**2


HOOKS = {"dec_hook": lambda cls, text: cls(text), "enc_hook": str}
# Before this version, msgspec's own `inspect` and `schema` fail on them.
INSPECTS_MIXED_LITERALS = tuple(map(int, msgspec.__version__.split(".")[:2])) >= (0, 22)
# A type, and data for it. Where there are constraints, the last breaks them.
LEAVES = [
    (int, [0, -3]),
    (float, [1.5, 2]),
    (bool, [True, False]),
    (str, ["", "é"]),
    (bytes, ["YQ==", ""]),
    (date, ["2026-03-01"]),
    (UUID, ["12345678-1234-5678-1234-567812345678"]),
    (Decimal, ["1.10"]),
    (Colour, ["red", "blue"]),
    (Literal["a", 1], ["a", 1]) if INSPECTS_MIXED_LITERALS else (Literal["a"], ["a"]),
    (Any, [None, {"a": [1, "b"]}]),
    (Fraction, ["1/3", "2", "5/7", "third"]),
    (Square, [{"side": 3}]),
    (int | str, [1, "1"]),
    (frozenset[int], [[], [4]]),
    (Annotated[int, Meta(ge=1, lt=10)], [1, 5, 9, 10]),
    (Annotated[float, Meta(multiple_of=0.5)], [1.5, 2, 0, 0.7]),
    (Annotated[str, Meta(pattern="b+c$", max_length=4)], ["abc", "bc", "bbbc", "bcd"]),
    (Annotated[bytes, Meta(max_length=1)], ["YQ==", "", "Yg==", "YWI="]),
    (Annotated[list[int], Meta(min_length=1)], [[1], [1, 2], [3], []]),
]


class Generator:
    """Makes types, each with a function that gives data for it."""

    def __init__(self, seed, monkeypatch):
        self.random = random.Random(seed)
        self.monkeypatch = monkeypatch
        self.count = 0

    def annotation(self, depth):
        choice = self.random.choice
        kind = choice(
            ["leaf"] * 5 + ["list", "map", "row", "null", "struct", "union"] * (depth > 0)
        )
        if kind == "leaf":
            leaf, samples = choice(LEAVES)
            return leaf, lambda: choice(samples)
        if kind == "struct":
            return self.struct(depth - 1)
        if kind == "union":
            options = {"tag": True, "array_like": self.chance(0.3)}
            (a, make_a), (b, make_b) = (self.struct(depth - 1, **options) for _ in "ab")
            return a | b, lambda: choice([make_a, make_b])()
        inner, make = self.annotation(depth - 1)
        if kind == "list":
            return list[inner], lambda: [make() for _ in range(choice([0, 1, 2]))]
        if kind == "map":
            return dict[choice([int, str]), inner], lambda: {"1": make(), "20": make()}
        if kind == "row":
            return tuple[inner, int], lambda: [make(), 1]
        return Optional[inner], lambda: choice([None, make()])  # noqa: UP045

    def chance(self, odds):
        return self.random.random() < odds

    def struct(self, depth, **options):
        self.count += 1
        name = f"Generated{self.count}"
        fields, makers = [], []
        for i in range(self.random.randint(1, 3)):
            annotation, make = self.annotation(depth)
            default = msgspec.field(name=f"own {i}") if self.chance(0.2) else msgspec.NODEFAULT
            fields.append((f"field_{i}", annotation, default))
            makers.append(make)
        required = len(fields)
        optional = [
            (("with_default", int, 7), lambda: self.random.choice([7, 8, 13])),
            (("may_be_unset", str | UnsetType, UNSET), lambda: "set"),
            (("from_factory", list[Any], []), lambda: self.random.choice([[], [{"a": 1}]])),
            (("next_one", f"{name} | None", None), lambda: data() if self.chance(0.3) else None),
        ]
        for field, make in optional:
            is_unset_in_array = field[2] is UNSET and options.get("array_like")
            if self.chance(0.4) and not is_unset_in_array:
                fields.append(field)
                makers.append(make)
        cls = msgspec.defstruct(
            name,
            fields,
            module=__name__,
            namespace={"__post_init__": refuse_thirteen} if self.chance(0.4) else {},
            rename=self.random.choice([None, "camel", "kebab", "upper"]),
            omit_defaults=self.chance(0.4),
            **options,
        )
        self.monkeypatch.setattr(sys.modules[__name__], name, cls, raising=False)

        def data():
            values = [make() for make in makers[: self.random.randint(required, len(makers))]]
            entries = dict(zip(cls.__struct_encode_fields__, values, strict=False))
            entries = ({"type": name} if options.get("tag") else {}) | entries
            return list(entries.values()) if options.get("array_like") else entries

        return cls, data


def refuse_thirteen(self):
    if getattr(self, "with_default", None) == 13:
        raise ValueError("unlucky")


@pytest.mark.parametrize("batch", range(4))
def test_generated_structs_load_and_dump_as_in_msgspec(batch, monkeypatch):
    accepted = refused = 0
    for seed in range(100 * batch, 100 * (batch + 1)):
        generator = Generator(seed, monkeypatch)
        cls, make = generator.struct(2)
        native, wrap = (list[cls], lambda data: [data]) if seed % 3 else (cls, lambda data: data)
        schema = MsgspecSchema(native, **HOOKS)
        for data in (wrap(make()) for _ in range(4)):
            result = schema.validate(data)
            try:
                own = msgspec.json.decode(json.dumps(data), type=native, dec_hook=HOOKS["dec_hook"])
            except msgspec.ValidationError:
                assert result.issues, (seed, data)
                refused += 1
                continue
            assert result.issues is None, (seed, data)
            assert repr(result.value) == repr(own), (seed, data)
            assert schema.dump(own) == json.loads(msgspec.json.encode(own, enc_hook=str)), seed
            accepted += 1
    assert accepted > 200
    assert refused > 40

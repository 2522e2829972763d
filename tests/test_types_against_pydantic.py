"""Plain annotations against pydantic's `TypeAdapter`: generated ones, and two SDKs' TypedDicts."""

import dataclasses
import enum
import importlib
import ipaddress
import json
import os
import pkgutil
import random
import re
from collections import Counter, OrderedDict, abc, defaultdict, deque
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, NamedTuple, NewType, NotRequired, Union
from uuid import UUID
from zoneinfo import ZoneInfo

import annotated_types
import pydantic
import pytest
from typing_extensions import TypeAliasType, TypedDict, is_typeddict

from standard_tool import SchemaError, as_schema

Colour = enum.Enum("Colour", {"RED": "red", "BLUE": "blue"})
Level = enum.IntEnum("Level", {"LOW": 1, "HIGH": 2})

# Each type with data for it. bytes and abc.Set are left out: docs/types.md lists how they differ.
TEXTS = [
    (date, ["2026-03-01"]),
    (datetime, ["2026-03-01T09:30:00Z", "2026-03-01T09:30:00.5+02:00"]),
    (time, ["09:30:00"]),
    (timedelta, ["P1DT2H"]),
    (UUID, ["12345678-1234-5678-1234-567812345678"]),
    (Colour, ["red", "blue"]),
    (Literal["today"], ["today"]),
    (ipaddress.IPv4Address, ["192.0.2.1"]),
    (ipaddress.IPv6Address, ["2001:db8::1"]),
]
# These take some of the others' strings too, so a union has at most one of them, and no other text.
OPEN_TEXTS = [
    (str, ["", "é"]),
    (Path, ["a/b"]),
    (PurePosixPath, ["/a"]),
    (ZoneInfo, ["UTC"]),
    (re.Pattern, ["a+"]),
    (ipaddress.IPv4Network, ["192.0.2.0/24"]),
    (ipaddress.IPv6Interface, ["2001:db8::1/32"]),
    (NewType("Name", str), ["a"]),
    (Annotated[str, annotated_types.MaxLen(3)], ["abc"]),
]
NUMBERS = [
    (int, [0, -7]),
    (float, [1.5, 2.25]),
    (Level, [1, 2]),
    (Annotated[int, annotated_types.Gt(0)], [3]),
]
OTHERS = [
    (bool, [True, False]),
    (Decimal, ["1.10", 2]),
    (Fraction, ["1/3", 2]),
    (complex, ["1+2j"]),
    (Literal[0.5], [0.5]),
    (Any, [None, 1, "a"]),
]
SEQUENCES = [list, deque, abc.Sequence, abc.Iterable, abc.MutableSequence]
MAPS = [dict, OrderedDict, abc.Mapping]


class Generator:
    """Makes annotations, each with a function that gives data for it."""

    def __init__(self, seed):
        self.choice = (rng := random.Random(seed)).choice
        self.sample, self.count = rng.sample, 0

    def leaf(self, leaves):
        annotation, samples = self.choice(leaves)
        return annotation, lambda: self.choice(samples)

    def annotation(self, depth):
        if not depth:
            return self.leaf(TEXTS + OPEN_TEXTS + NUMBERS + OTHERS)
        kinds = [self.array, self.set, self.row, self.map, self.record, self.union, self.alias]
        return self.choice(kinds)(depth - 1)

    def array(self, depth):
        item, make = self.annotation(depth)
        annotation = self.choice([*(cls[item] for cls in SEQUENCES), tuple[item, ...]])
        return annotation, lambda: [make() for _ in range(self.choice([1, 2]))]

    def set(self, depth):
        item, make = self.leaf(TEXTS + OPEN_TEXTS + NUMBERS)
        return self.choice([set, frozenset])[item], lambda: [make()]

    def row(self, depth):
        (a, make_a), (b, make_b) = self.annotation(depth), self.annotation(0)
        annotation = self.choice([tuple[a, b], NamedTuple("Row", [("a", a), ("b", b)])])
        return annotation, lambda: [make_a(), make_b()]

    def map(self, depth):
        key, make_key = self.leaf(TEXTS + OPEN_TEXTS + NUMBERS + OTHERS[:1])
        value, make = self.annotation(depth)
        annotation, make = self.choice(
            [
                *((cls[key, value], make) for cls in MAPS),
                (defaultdict[key, list[value]], lambda make=make: [make()]),
                (Counter[key], lambda: 2),
            ]
        )
        return annotation, lambda: json.loads(json.dumps({make_key(): make()}))

    def record(self, depth, tagged=False):
        self.count += 1
        name, own = f"Record{self.count}", "shared" if tagged else f"field{self.count}"
        annotation, make = self.annotation(depth)
        fields = {own: annotation} | ({"kind": Literal[name]} if tagged else {})
        cls = self.choice(
            [
                TypedDict(name, fields | {"extra": NotRequired[date]}),
                dataclasses.make_dataclass(name, [*fields.items(), ("extra", date | None, None)]),
            ]
        )
        tag = {"kind": name} if tagged else {}
        return cls, lambda: {own: make()} | tag | self.choice([{}, {"extra": "2026-03-01"}])

    def union(self, depth):
        texts = self.choice([self.sample(TEXTS, 2), self.sample(OPEN_TEXTS, 1)])
        tagged = self.choice([True, False])
        members = [
            *(self.leaf([text]) for text in texts),
            # Before it tries an enum, pydantic reads a number as a date or a duration.
            self.leaf([number for number in NUMBERS if number[0] is not Level]),
            (None, lambda: None),
            *(self.record(depth, tagged) for _ in range(2)),
            (list[int], lambda: [1]),
            (list[date], lambda: ["2026-03-01"]),
        ]
        chosen = self.sample(members, self.choice([2, 3, 4]))
        return Union[tuple(m for m, _ in chosen)], lambda: self.choice(chosen)[1]()  # noqa: UP007

    def alias(self, depth):
        self.count += 1
        annotation, make = self.annotation(depth)
        return TypeAliasType(f"Alias{self.count}", annotation), make


def comparable(value):
    """A value with the class of each of its parts. pydantic gives an Iterable as an iterator."""
    if dataclasses.is_dataclass(value):
        return type(value), [comparable(getattr(value, name)) for name in value.__annotations__]
    if isinstance(value, abc.Mapping):
        return type(value), {comparable(key): comparable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | deque | abc.Iterator):
        cls = list if isinstance(value, abc.Iterator) else type(value)
        return cls, [comparable(item) for item in value]
    return type(value), value


@pytest.mark.parametrize("batch", range(4))
def test_generated_annotations_give_the_values_that_pydantic_gives(batch):
    for seed in range(300 * batch, 300 * (batch + 1)):
        annotation, make = Generator(seed).annotation(1 + seed % 3)
        schema, adapter = as_schema(annotation), pydantic.TypeAdapter(annotation)
        for data in (make(), make()):
            result = schema.validate(data)
            assert result.issues is None, (seed, annotation, data)
            expected = comparable(adapter.validate_json(json.dumps(data)))
            assert comparable(result.value) == expected, (seed, annotation, data)
            returned = schema.validate(schema.dump(result.value))
            assert comparable(returned.value) == expected, (seed, annotation, data)


def typed_dicts(package):
    root = importlib.import_module(package)
    for found in pkgutil.walk_packages(root.__path__, f"{package}."):
        module = importlib.import_module(found.name)
        for cls in vars(module).values():
            if is_typeddict(cls) and cls.__module__ == found.name:
                yield cls


def pydantic_describes(cls):
    try:
        pydantic.TypeAdapter(cls).json_schema()
    except (pydantic.PydanticUserError, pydantic.PydanticUndefinedAnnotation):
        return False
    return True


@pytest.mark.parametrize("package", ["openai.types", "anthropic.types"])
def test_the_typed_dicts_of_an_sdk_are_usable(package):
    """Every fortieth class, or with SURVEY_STEP=1 all of them, which takes minutes."""
    pytest.importorskip(package)
    classes = list(typed_dicts(package))[:: int(os.environ.get("SURVEY_STEP", 40))]
    describable, refused = list(filter(pydantic_describes, classes)), []
    for cls in describable:
        try:
            as_schema(cls).to_json_schema(mode="output")
        except SchemaError as error:
            refused.append(f"{cls.__name__}: {error}")
    print(f"{package}: {len(describable) - len(refused)} of {len(describable)}", *refused, sep="\n")
    assert len(describable) > 10
    assert len(refused) <= 0.02 * len(describable), refused

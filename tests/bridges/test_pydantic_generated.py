"""Generated models, against pydantic's own load and dump.

The data always has the advertised keys and JSON types, where the bridge is exact and pydantic
coerces. It breaks a constraint or a validator now and then, and both must then refuse it.
"""

import dataclasses
import enum
import json
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import new_class
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Optional
from uuid import UUID

import pydantic as p
import pytest
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

from standard_tool import as_schema
from tests.bridges.generating import Dice

MODELS = 300
SAMPLES = 6
Color = enum.Enum("Color", {"RED": "red", "BLUE": "blue"})
Level = enum.IntEnum("Level", "LOW HIGH")


def odd(number):
    if number % 2 == 0:
        raise ValueError("must be odd")
    return number + 2


# An annotation, the values that it takes, and values of the right type that it refuses.
LEAVES = [
    (int, [0, -3, 2**70], []),
    (float, [1.5, -2, 1e22], []),
    (bool, [True, False], []),
    (str, ["", "Zoë", "null"], []),
    (Color, ["red", "blue"], ["green"]),
    (Level, [1, 2], [3]),
    (Literal["a", 1], ["a", 1], ["b"]),
    (date, ["2026-03-01"], ["2026-02-30"]),
    (datetime, ["2026-03-01T09:30:00Z", "2026-03-01T09:30:00.250000+01:00"], []),
    (time, ["09:30:00"], ["25:00:00"]),
    (timedelta, ["PT1M30S", "-P2D"], []),
    (UUID, ["3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b"], ["3f2b"]),
    (Any, [None, 1, "a", [1.5, {"b": None}]], []),
    (p.SecretStr, ["hunter2"], []),
    (p.HttpUrl, ["https://example.com/a?b=1"], ["ftp://example.com/"]),
    (p.Base64Bytes, ["YWJj"], []),
    (p.AwareDatetime, ["2026-03-01T09:30:00Z"], ["2026-03-01T09:30:00"]),
    (Annotated[int, p.Field(gt=0, le=9, multiple_of=3)], [3, 9], [0, 4, 12]),
    (Annotated[float, p.Field(ge=0, lt=1)], [0, 0.5], [1, -0.5]),
    (Annotated[str, p.Field(min_length=2, max_length=3, pattern="^a")], ["ab", "aüü"], ["a", "ba"]),
    (Annotated[Decimal, p.Field(max_digits=4, decimal_places=2)], ["1.50", 12], ["1.555", 100]),
    (Annotated[date, p.Field(ge=date(2026, 1, 1))], ["2026-01-01"], ["2025-12-31"]),
    (Annotated[str, p.StringConstraints(to_upper=True, strip_whitespace=True)], [" a "], []),
    (Annotated[int, p.AfterValidator(odd)], [1, 7], [2]),
    (Annotated[int, p.AfterValidator(abs), p.Field(lt=5)], [-4, 4], [5]),
    (Annotated[str, p.BeforeValidator(str.title)], ["ada king"], []),
    (Annotated[int, p.WrapValidator(lambda value, load: load(value) * 2)], [4], []),
    (Annotated[int, p.PlainSerializer(hex, return_type=str)], [255], []),
    (Annotated[date, p.WrapSerializer(lambda day, dump: [dump(day)])], ["2026-03-01"], []),
    (int | str, [1, "1"], []),
    (datetime | date, ["2026-03-01", "2026-03-01T09:30:00"], []),
]
KEYS = [(str, ["a", "type"]), (int, ["1", "-2"]), (Color, ["red"]), (date, ["2026-03-01"])]


class Shape(NamedTuple):
    annotation: Any
    sample: Callable[[], Any]


class Generator(Dice):
    def shape(self, depth):
        if depth == 0 or self.chance(0.45):
            annotation, good, bad = self.rng.choice(LEAVES)
            return Shape(
                annotation, lambda: self.rng.choice(bad if bad and self.chance(0.08) else good)
            )
        makers = [self.optional, self.array, self.pair, self.map, self.record, self.union]
        return self.rng.choice(makers)(depth - 1)

    def optional(self, depth):
        inner = self.shape(depth)
        return Shape(
            Optional[inner.annotation],  # noqa: UP045
            lambda: inner.sample() if self.chance(0.7) else None,
        )

    def array(self, depth):
        item, sample = self.shape(depth)
        bounded = Annotated[list[item], p.Field(max_length=1)]
        kinds = [list[item], tuple[item, ...], Sequence[item], bounded, p.RootModel[list[item]]]
        return Shape(self.rng.choice(kinds), lambda: self.several(sample))

    def pair(self, depth):
        first, second = self.shape(depth), self.shape(depth)
        annotation = tuple[first.annotation, second.annotation]
        return Shape(annotation, lambda: [first.sample(), second.sample()])

    def map(self, depth):
        (key, keys), value = self.rng.choice(KEYS), self.shape(depth)
        return Shape(dict[key, value.annotation], lambda: {k: value.sample() for k in keys})

    def union(self, depth):
        tagged = self.chance(0.5)
        members = [self.record(depth, tag if tagged else None) for tag in ("cat", "dog")]
        annotation = members[0].annotation | members[1].annotation
        if tagged and self.chance(0.7):
            annotation = Annotated[annotation, p.Field(discriminator="kind")]
        return Shape(annotation, lambda: self.rng.choice(members).sample())

    def record(self, depth, tag=None):
        name = f"Model{next(self.numbers)}"
        kind = self.rng.choice(["model", "model", "dataclass", "typed dict"])
        config = p.ConfigDict(alias_generator=to_camel) if self.chance(0.3) else p.ConfigDict()
        annotations, members, samples, optional = {}, {}, {}, set()
        for position in range(self.rng.randint(1, 4)):
            field, shape = f"field_{next(self.numbers)}", self.shape(depth)
            key, options = self.options(field, to_camel(field) if config else field)
            is_optional = position and self.chance(0.3)
            annotation = Optional[shape.annotation] if is_optional else shape.annotation  # noqa: UP045
            annotations[field] = Annotated[annotation, p.Field(**options)]
            samples[key] = shape.sample
            if is_optional:
                optional.add(key)
                if kind == "typed dict":
                    annotations[field] = NotRequired[annotations[field]]
                else:
                    members[field] = None
        if tag:
            annotations["kind"], samples["kind"] = Literal[tag], lambda: tag

        def sample():
            return {
                k: make() for k, make in samples.items() if k not in optional or self.chance(0.5)
            }

        if kind == "model" and self.chance(0.3):
            annotations["children"], members["children"] = f"list[{name}]", []
            samples["children"] = lambda: [sample()] if self.chance(0.5) else []
        if kind != "typed dict":
            members |= self.hooks(next(iter(annotations)))
        return Shape(make_class(kind, name, annotations, members, config), sample)

    def options(self, field, key):
        """Give a field's key in the input, and the arguments of its `Field`."""
        return self.rng.choice(
            [
                (key, {}),
                (key, {}),
                (key, {"exclude": True}),
                (f"${field}", {"alias": f"${field}"}),
                (f"in-{field}", {"validation_alias": f"in-{field}", "serialization_alias": key}),
                (f"a-{field}", {"validation_alias": p.AliasChoices(f"a-{field}", "other")}),
            ]
        )

    def hooks(self, field):
        def refuse_true(self):
            if getattr(self, field) is True:
                raise ValueError("not that")
            return self

        def kind_of_value(self) -> str:
            return type(getattr(self, field)).__name__

        def mask(self, value) -> str:
            return "***"

        hooks = {
            "refuse_true": p.model_validator(mode="after")(refuse_true),
            "look": p.model_validator(mode="before")(classmethod(lambda cls, data: data)),
            f"kind_of_{field}": p.computed_field(kind_of_value),
            "mask": p.field_serializer(field)(mask),
        }
        return {name: hook for name, hook in hooks.items() if self.chance(0.2)}


def make_class(kind, name, annotations, members, config):
    namespace = {"__annotations__": annotations, "__module__": __name__, **members}
    if kind == "model":
        return type(name, (p.BaseModel,), namespace | {"model_config": config})
    if kind == "dataclass":
        cls = dataclasses.dataclass(type(name, (), namespace), kw_only=True)
    else:
        cls = new_class(name, (TypedDict,), exec_body=lambda body: body.update(namespace))
    return p.with_config(config)(cls)


@pytest.mark.parametrize("batch", range(6))
def test_a_generated_model_loads_and_dumps_as_in_pydantic(batch):
    verdicts = set()
    for seed in range(batch, MODELS, 6):
        native, sample = Generator(seed).record(depth=2)
        own, schema = p.TypeAdapter(native), as_schema(native)
        for data in (sample() for _ in range(SAMPLES)):
            result = schema.validate(data)
            verdicts.add(result.issues is None)
            try:
                value = own.validate_json(json.dumps(data))
            except p.ValidationError:
                assert result.issues, (seed, data)
                continue
            assert result.issues is None, (seed, data, result.issues)
            assert (result.value, repr(result.value)) == (value, repr(value)), (seed, data)
            dumped = own.dump_python(value, mode="json", by_alias=True, warnings=False)
            assert schema.dump(value) == dumped, (seed, data)
    assert verdicts == {True, False}

"""Generated schemas, against marshmallow's own load and dump.

The data always has the advertised keys and JSON types, where the bridge is exact and marshmallow
coerces. It breaks a validator now and then, and both must then refuse it.
"""

import enum
import json
from collections.abc import Callable
from types import SimpleNamespace
from typing import Annotated, Any, NamedTuple

import pytest
from marshmallow import (
    EXCLUDE,
    Schema,
    ValidationError,
    fields,
    post_dump,
    post_load,
    pre_dump,
    pre_load,
    validate as v,
    validates_schema,
)

from standard_tool import as_schema
from tests.bridges.generating import Dice

MODELS = 300
SAMPLES = 6
Color = enum.Enum("Color", {"RED": "red", "BLUE": "blue"})


def odd(number):
    if number % 2 == 0:
        raise ValidationError("must be odd")


class Words(fields.Field):
    def _deserialize(self, value, attr, data, **kwargs):
        return value.split()

    def _serialize(self, value, attr, obj, **kwargs):
        return value and "+".join(value)


class Masked(fields.Str):
    def _serialize(self, value, attr, obj, **kwargs):
        return "***"


# A field's class and arguments, the values that it takes, and values of that type that it refuses.
LEAVES = [
    (fields.Int, {}, [0, -3, 2**70], []),
    (fields.Float, {}, [1.5, -2], []),
    (fields.Bool, {}, [True, False], []),
    (fields.Str, {}, ["", "Zoë", "null"], []),
    (fields.Raw, {}, [1, "a", [1.5, {"b": None}]], []),
    (fields.Enum, {"enum": Color}, ["RED"], ["red"]),
    (fields.Enum, {"enum": Color, "by_value": True}, ["blue"], ["BLUE"]),
    (fields.Date, {}, ["2026-03-01"], ["2026-02-30"]),
    (fields.Date, {"format": "%d/%m/%Y"}, ["01/03/2026"], ["30/02/2026", "2026-03-01"]),
    (fields.DateTime, {}, ["2026-03-01T09:30:00", "2026-03-01T09:30:00.250000+01:00"], []),
    (fields.DateTime, {"format": "rfc"}, ["Sun, 01 Mar 2026 09:30:00 +0100"], []),
    (fields.AwareDateTime, {}, ["2026-03-01T09:30:00-05:00"], ["2026-03-01T09:30:00"]),
    (fields.Time, {}, ["09:30:00"], ["25:00:00"]),
    (fields.TimeDelta, {"precision": "minutes"}, [90, -1], []),
    (fields.UUID, {}, ["3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b"], ["3f2b"]),
    (fields.IP, {}, ["192.0.2.1", "2001:db8::1"], ["192.0.2"]),
    (fields.Email, {}, ["ada@example.com"], ["ada"]),
    (fields.Url, {}, ["https://example.com/a?b=1"], ["mailto:ada@example.com"]),
    (fields.Decimal, {"places": 2, "as_string": True}, ["1.5", "1.555", 12], []),
    (fields.Decimal, {"validate": v.Range(0, 10)}, ["1.50", 10], ["10.5", -1]),
    (fields.Int, {"as_string": True}, ["5", 5], []),
    (fields.Int, {"validate": v.Range(0, 9, min_inclusive=False)}, [1, 9], [0, 10]),
    (fields.Int, {"validate": [odd, v.NoneOf([5])]}, [1, 7], [2, 5]),
    (fields.Str, {"validate": [v.Length(2, 3), v.Regexp("a|b")]}, ["ab", "büü"], ["a", "cab"]),
    (fields.Str, {"validate": v.OneOf(["a", "b"])}, ["a"], ["c"]),
    (Words, {}, ["green tea"], []),
    (Masked, {}, ["hunter2"], []),
]
KEYS = [(fields.Str, ["a", "value"]), (fields.Int, ["1", "-2"]), (fields.Date, ["2026-03-01"])]


class Shape(NamedTuple):
    make: Callable[..., Any]
    sample: Callable[[], Any]


class Generator(Dice):
    def field(self, depth, **options):
        """Give a field, and a function that samples its input."""
        makers = [self.array, self.pair, self.map, self.nested, self.pluck]
        maker = self.leaf if depth == 0 or self.chance(0.5) else self.rng.choice(makers)
        make, sample = maker(depth - 1)
        if self.chance(0.8):
            return make(**options), sample
        return make(allow_none=True, **options), lambda: sample() if self.chance(0.7) else None

    def leaf(self, depth):
        kind, arguments, good, bad = self.rng.choice(LEAVES)
        return Shape(
            lambda **options: kind(**arguments, **options),
            lambda: self.rng.choice(bad if bad and self.chance(0.08) else good),
        )

    def array(self, depth):
        item, sample = self.field(depth)
        rule = self.rng.choice([None, None, v.Length(max=1)])
        return Shape(
            lambda **options: fields.List(item, validate=rule, **options),
            lambda: self.several(sample),
        )

    def pair(self, depth):
        items, samples = zip(self.field(depth), self.field(depth), strict=True)
        return Shape(
            lambda **options: fields.Tuple(items, **options), lambda: [make() for make in samples]
        )

    def map(self, depth):
        (key, keys), (value, sample) = self.rng.choice(KEYS), self.field(depth)
        return Shape(
            lambda **options: fields.Dict(key, value, **options),
            lambda: {key: sample() for key in keys},
        )

    def nested(self, depth):
        schema, sample = self.schema(depth)
        many = self.chance(0.4)
        return Shape(
            lambda **options: fields.Nested(schema, many=many, **options),
            lambda: self.several(sample) if many else sample(),
        )

    def pluck(self, depth):
        make, sample = self.leaf(depth)
        schema = Schema.from_dict({"id": make(data_key="ID"), "other": fields.Str()})
        many = self.chance(0.4)
        return Shape(
            lambda **options: fields.Pluck(schema, "id", many=many, **options),
            lambda: self.several(sample) if many else sample(),
        )

    def schema(self, depth, tag=None, builds=None):
        members, samples, optional = {}, {}, set()
        for position in range(self.rng.randint(1, 4)):
            name = f"field_{next(self.numbers)}"
            options = self.options(name) | {"required": not position or self.chance(0.6)}
            members[name], sample = self.field(depth, **options)
            samples[key := options.get("data_key", name)] = sample
            if not options["required"]:
                optional.add(key)

        def sample():
            return {
                k: make() for k, make in samples.items() if k not in optional or self.chance(0.5)
            }

        if tag:
            members["kind"], samples["kind"] = fields.Constant(tag), lambda: tag
        if self.chance(0.2):
            members["children"] = fields.List(fields.Nested(lambda: cls()), load_default=list)
            samples["children"] = lambda: [sample()] if self.chance(0.5) else []
            optional.add("children")
        if self.chance(0.2) and not builds:
            members["Meta"] = type("Meta", (), {"unknown": EXCLUDE})
            samples["stray"] = lambda: 1
        members |= self.extras()
        if builds := builds or self.rng.choice([None, SimpleNamespace]):
            members["build"] = post_load(lambda self, data, **kwargs: builds(**data))
        cls = type(f"Model{next(self.numbers)}", (Schema,), members)
        return Shape(cls, sample)

    def options(self, name):
        renamed = {"data_key": f"${name}"}
        moved = {"attribute": f"_{name}"}
        return self.rng.choice([{}, {}, renamed, moved, renamed | moved, {"load_only": True}])

    def extras(self):
        def refuse_true(self, data, **kwargs):
            if any(value is True for value in data.values()):
                raise ValidationError("not that")

        def count_keys(self, data, **kwargs):
            return {**data, "keys": len(data)}

        extras = {
            "refuse_true": validates_schema(refuse_true),
            "look": pre_load(lambda self, data, **kwargs: data),
            "peek": pre_dump(lambda self, data, **kwargs: data),
            "count_keys": post_dump(count_keys),
            "holder": fields.Function(lambda obj: type(obj).__name__),
            "version": fields.Int(dump_only=True, dump_default=2),
        }
        return {name: extra for name, extra in extras.items() if self.chance(0.2)}


def compare(schema, own, data, seed):
    """Hold `schema` to marshmallow's `own` on `data`, and tell whether they accept it."""
    result = schema.validate(data)
    try:
        value = own.load(data)
    except ValidationError:
        assert result.issues, (seed, data)
        return False
    assert result.issues is None, (seed, data, result.issues)
    assert (result.value, repr(result.value)) == (value, repr(value)), (seed, data)
    assert schema.dump(value) == json.loads(own.dumps(value, default=str)), (seed, data)
    return True


@pytest.mark.parametrize("batch", range(6))
def test_a_generated_schema_loads_and_dumps_as_in_marshmallow(batch):
    verdicts = set()
    for seed in range(batch, MODELS, 6):
        native, sample = Generator(seed).schema(depth=2)
        schema = as_schema(native)
        verdicts |= {compare(schema, native(), sample(), seed) for _ in range(SAMPLES)}
    assert verdicts == {True, False}


class Cat(SimpleNamespace):
    pass


class Dog(SimpleNamespace):
    pass


@pytest.mark.parametrize("tags", [("cat", "dog"), (None, None)], ids=["tagged", "untagged"])
def test_a_union_of_generated_schemas_goes_by_the_member_that_the_data_is_for(tags):
    for seed in range(30):
        generator = Generator(seed)
        cat, dog = map(generator.schema, (1, 1), tags, (Cat, Dog))
        schema = as_schema(Annotated[Cat, cat.make] | Annotated[Dog, dog.make])
        for native, sample in (cat, dog) * 2:
            compare(schema, native(), sample(), seed)

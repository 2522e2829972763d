"""Generated models, against cattrs' own `structure` and `unstructure`.

The judge is a second converter, set up as the bridge's is. It is also told what the manual says
that the bridge adds: aliases as wire names, and hooks for a UUID and for `int | str`.
"""

import enum
import json
import random
from collections import Counter
from typing import Literal, NewType
from uuid import UUID

import attrs
import cattrs
import pytest
from attrs import validators as v
from cattrs import override
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn
from cattrs.strategies import configure_tagged_union

from standard_tool_bridges.attrs import AttrsSchema

STYLES = ("none", "plain", "registered", "factory", "subclass")
MODELS_PER_STYLE, SAMPLES = 70, 6
Token = NewType("Token", str)
Color = enum.Enum("Color", {"RED": "red", "GREEN": "green"})


@attrs.frozen
class Money:
    cents: int


def lucky(instance, attribute, number):
    if number == 13:
        raise ValueError("unlucky")


class Model:
    """A random class, with `make` for its data and all that a converter must be told."""

    def __init__(self, rng, style):
        self.rng, self.style = rng, style
        self.is_customised = style not in ("none", "plain")
        self.overrides, self.tagged, self.features = {}, [], Counter()
        self.cls, self.make = self.record(depth=0)

    def one_of(self, *values):
        """The last value is rare. It is the one that a validator refuses, if there is one."""
        return lambda: self.rng.choice(values[:-1] * 12 + values[-1:])

    def scalar(self):
        """A type, a maker of its data, and the options of a field."""
        one_of = self.one_of
        scalars = [
            (int, one_of(1, 9, 0), {"validator": [v.ge(1), v.le(9)]}),
            (int, one_of(1, 2, 13), {"validator": lucky}),
            (float, one_of(0.5, 2, 0), {"validator": v.gt(0)}),
            (str, one_of("ab", "abc", "a"), {"validator": v.min_len(2)}),
            (str, one_of("a1", "b22", "a1!"), {"validator": v.matches_re(r"[ab]\d+")}),
            (str, one_of("S", "m", "x"), {"converter": str.lower, "validator": v.in_(["s", "m"])}),
            (bool, one_of(True, False, True), {}),
            (Color, one_of("red", "green", "blue"), {}),
            (Literal["a", 1], one_of("a", 1, 2), {}),
            (Token, one_of("hush", "psst"), {}),
            (UUID, one_of(str(UUID(int=1)), "x"), {}),
            (int | str, one_of(1, "1", "a"), {}),
        ]
        if self.style != "none":
            scalars.append((Money, one_of({"c": 5}, {"c": "7"}, {}), {}))
        return self.rng.choice(scalars)

    def part(self, depth):
        kinds = ["scalar"] * 4 + ["list", "map", "optional", "pair", "set", "record", "union"]
        kind = self.rng.choice(kinds) if depth < 3 else "scalar"
        self.features[kind] += 1
        if kind == "scalar":
            return self.scalar()
        if kind == "record":
            return *self.record(depth + 1), {}
        if kind == "union":
            return *self.union(depth + 1), {}
        if kind == "set":
            return frozenset[int], self.one_of([], [1, 2], [3]), {}
        tp, make, _ = self.part(depth + 1)
        if kind == "list":
            sizes = self.one_of(0, 1, 2, 3)
            return list[tp], lambda: [make() for _ in range(sizes())], {"validator": v.max_len(2)}
        if kind == "map":
            return dict[int, tp], lambda: {"7": make()}, {}
        if kind == "pair" or hasattr(tp, "__args__"):
            return tuple[tp, int], lambda: [make(), 1], {}
        return tp | None, lambda: self.rng.choice([make(), None]), {}

    def union(self, depth):
        by_strategy = self.style != "none" and self.rng.random() < 0.5
        tags = [None, None] if by_strategy else ["a", "b"]
        members = [self.record(depth, tag) for tag in tags]
        union = members[0][0] | members[1][0]
        if by_strategy:
            self.tagged.append(union)
            self.overrides[union] = None
            self.features["strategy"] += 1

        def make():
            cls, make_member = self.rng.choice(members)
            return make_member() | ({"_type": cls.__name__} if by_strategy else {})

        return union, make

    def record(self, depth, tag=None):
        rng, fields, overrides, makers = self.rng, {}, {}, {}
        if tag:
            fields["kind"], makers["kind"] = attrs.field(type=Literal[tag]), lambda: tag
        for i in range(rng.randint(1, 4)):
            tp, make, options = self.part(depth)
            trait = rng.choice(["plain", "plain", "private", "alias", "renamed", "hooked"])
            self.features[trait] += 1
            name = f"_f{i}" if trait == "private" else f"f{i}"
            key = f"alias{i}" if trait == "alias" else f"f{i}"
            if trait == "renamed" and self.is_customised:
                overrides[name] = override(rename=(key := f"F-{i}"))
            if trait == "hooked" and self.is_customised:
                tp, make, options = int, self.one_of("ff", "1", "zz"), {}
                overrides[name] = override(struct_hook=lambda s, _: int(s, 16), unstruct_hook=hex)
            alias = key if trait == "alias" else None
            fields[name], makers[key] = attrs.field(type=tp, alias=alias, **options), make
        fields["cache"] = attrs.field(type=str, init=False, default="hidden")
        fields["note"] = attrs.field(type=str, default="none")
        if self.is_customised:
            choices = [override(omit=True), override(omit_if_default=True), override()]
            overrides["note"] = rng.choice(choices)
        name, is_recursive = f"C{len(self.overrides)}", rng.random() < 0.25
        if is_recursive:
            self.features["recursive"] += 1
            fields["kids"] = attrs.field(type=f"list[{name}]", factory=list)
        cls = attrs.make_class(name, fields)
        attrs.resolve_types(cls, localns={name: cls})
        self.overrides[cls] = overrides

        def make_record():
            data = {key: make() for key, make in makers.items()}
            if not overrides.get("note", override()).omit and rng.random() < 0.5:
                data["note"] = "given"
            if is_recursive and rng.random() < 0.3:
                data["kids"] = [make_record()]
            return data

        return cls, make_record

    def converter(self, *, is_judge):
        def generate(make_hook, cls, converter):
            aliases = {a.name: override(rename=a.alias) for a in attrs.fields(cls) if is_judge}
            given = self.overrides[cls]
            given = {n: o for n, o in given.items() if o != override()}
            return make_hook(cls, converter, **aliases | given)

        class Subclass(cattrs.Converter):
            def gen_structure_attrs_fromdict(self, cl):
                return generate(make_dict_structure_fn, cl, self)

            def gen_unstructure_attrs_fromdict(self, cl):
                return generate(make_dict_unstructure_fn, cl, self)

        is_subclass = is_judge or self.style == "subclass"
        detailed = is_judge or self.rng.random() < 0.7
        c = (Subclass if is_subclass else cattrs.Converter)(detailed_validation=detailed)
        if self.style != "none":
            c.register_structure_hook(Money, lambda data, _: Money(int(data.pop("c"))))
            c.register_unstructure_hook(Money, lambda money: f"{money.cents}c")
            c.register_unstructure_hook(Token, lambda _: "***")
        if is_judge or self.is_customised or self.tagged:
            c.register_structure_hook(UUID, lambda text, _: UUID(text))
            c.register_structure_hook(int | str, lambda data, _: data)
        if self.style == "factory" and not is_judge:
            c.register_structure_hook_factory(
                attrs.has, lambda cls: generate(make_dict_structure_fn, cls, c)
            )
            c.register_unstructure_hook_factory(
                attrs.has, lambda cls: generate(make_dict_unstructure_fn, cls, c)
            )
        for tp in self.overrides:  # The innermost first, as cattrs needs them.
            if tp in self.tagged:
                configure_tagged_union(tp, c)
            elif self.style == "registered" and not is_judge:
                c.register_structure_hook(tp, generate(make_dict_structure_fn, tp, c))
                c.register_unstructure_hook(tp, generate(make_dict_unstructure_fn, tp, c))
        return c


def as_json(data):
    def default(other):
        return sorted(other) if isinstance(other, frozenset) else str(other)

    return json.loads(json.dumps(data, default=default))


@pytest.mark.parametrize("style", STYLES)
def test_the_bridge_gives_what_cattrs_gives(style):
    verdicts, features = Counter(), Counter()
    for seed in range(MODELS_PER_STYLE):
        model = Model(random.Random(f"{style} {seed}"), style)
        judge = model.converter(is_judge=True)
        schema = AttrsSchema(
            model.cls, None if style == "none" else model.converter(is_judge=False)
        )
        features += model.features
        for data in (model.make() for _ in range(SAMPLES)):
            result = schema.validate(data)
            verdicts[result.issues is None] += 1
            try:
                expected = judge.structure(as_json(data), model.cls)
            except cattrs.BaseValidationError:
                assert result.issues, (seed, data)
                continue
            assert (result.issues, repr(result.value)) == (None, repr(expected)), (seed, data)
            assert schema.dump(expected) == as_json(judge.unstructure(expected)), (seed, data)
    assert verdicts[True] > 250 and verdicts[False] > 20
    assert all(features[name] > 5 for name in ("alias", "hooked", "union", "recursive"))

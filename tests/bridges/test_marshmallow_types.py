"""What the marshmallow bridge takes, and that it leaves those things alone."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from types import SimpleNamespace
from typing import Annotated, Any, Literal, NewType

import pytest
from jsonschema import Draft202012Validator
from marshmallow import Schema, ValidationError, fields, post_load, validate as v

from standard_tool import Issue, SchemaError, StandardToolValidationError, Toolset, as_schema, tool
from standard_tool_bridges.marshmallow import MarshmallowSchema

ORDER = {"sku": "a", "qty": 2}


class OrderSchema(Schema):
    sku = fields.Str(required=True)
    qty = fields.Int(validate=v.Range(min=1))


@dataclass
class Cat:
    name: str


@dataclass
class Dog:
    name: str


class CatSchema(Schema):
    kind = fields.Constant("cat")
    name = fields.Str(required=True)

    @post_load
    def make(self, data, **kwargs):
        if data["name"] == "Rex":
            raise ValidationError("That is a dog's name.", "name")
        return Cat(data["name"])


class DogSchema(Schema):
    kind = fields.Constant("dog")
    name = fields.Str(required=True)


@pytest.mark.parametrize(
    ("native", "good", "bad", "path"),
    [
        (OrderSchema, ORDER, {}, ("sku",)),
        (OrderSchema(many=True), [ORDER], [{}], (0, "sku")),
        (Annotated[dict[str, Any], OrderSchema], ORDER, None, ()),
        (Annotated[dict | None, OrderSchema(partial=True)], None, {"qty": 0}, ("qty",)),
        (Annotated[list[dict], OrderSchema(many=True)], [ORDER], ORDER, ()),
        (OrderSchema | None, None, {}, ("sku",)),
        (list[OrderSchema], [ORDER], [None], (0,)),
        (list[Annotated[dict, OrderSchema] | None], [ORDER, None], [{}], (0, "sku")),
        (dict[str, OrderSchema], {"a": ORDER}, {"a": {}}, ("a", "sku")),
        (dict[date, OrderSchema], {"2026-03-21": ORDER}, {"a": ORDER}, ("a",)),
        (tuple[OrderSchema, Literal["a"], Any], [ORDER, "a", None], [ORDER, "b", 1], (1,)),
        (tuple[OrderSchema, ...], [ORDER], [{}], (0, "sku")),
        (set[Annotated[int, fields.Int()]], [1, 2], [1, 1], ()),
        (list[NewType("Order", OrderSchema)], [ORDER], [{}], (0, "sku")),
        (fields.Int(validate=v.Range(min=1)), 1, 0, ()),
        (Annotated[int, fields.Int(validate=v.Range(min=1))], 1, 0, ()),
        (Annotated[int | None, fields.Int], None, "1", ()),
        (Annotated[int, v.Range(min=1)], 1, 0, ()),
        (OrderSchema | int | None, 5, "5", ()),
        (list[OrderSchema | str], [ORDER, "a"], [{}], (0, "sku")),
    ],
)
def test_a_type_is_checked_built_and_dumped(native, good, bad, path):
    schema = as_schema(native)
    assert schema.vendor == "marshmallow"
    result = schema.validate(good)
    assert result.issues is None
    assert schema.dump(result.value) == good
    assert [issue.path for issue in schema.validate(bad).issues] == [path]


def test_containers_are_built_as_annotated():
    assert as_schema(tuple[OrderSchema, ...]).validate([ORDER]).value == (ORDER,)
    assert as_schema(frozenset[Annotated[int, fields.Int]]).validate([1]).value == frozenset({1})


def test_a_tagged_union_picks_its_member_by_the_tag_or_the_class():
    schema = as_schema(Annotated[Cat, CatSchema] | Annotated[Dog, DogSchema])
    dog = {"kind": "dog", "name": "Rex"}
    assert schema.validate({"kind": "cat", "name": "Tom"}).value == Cat("Tom")
    assert schema.validate(dog).value == schema.dump(dog) == schema.dump(Dog("Rex")) == dog
    assert as_schema(CatSchema | DogSchema).dump(SimpleNamespace(**dog)) == dog
    assert schema.validate({"name": "Tom"}).issues[0].path == ("kind",)
    assert schema.validate(dog | {"kind": "cat"}).issues == (
        Issue("That is a dog's name.", ("name",)),
    )
    with pytest.raises(StandardToolValidationError, match="kind"):
        schema.dump({"kind": "cow", "name": "Bess"})


def test_an_untagged_union_dumps_by_the_member_that_keeps_the_most():
    class Brief(Schema):
        sku = fields.Str()

    schema = as_schema(Brief | OrderSchema)
    assert schema.dump(schema.validate(ORDER).value) == ORDER
    with pytest.raises(StandardToolValidationError, match="sku"):
        schema.dump({"sku": 5})


@dataclass
class Basket:
    order: Annotated[dict, OrderSchema]


def test_a_plain_dataclass_may_hold_a_schema():
    schema = as_schema(Basket)
    assert schema.validate({"order": ORDER}).value == Basket(ORDER)
    assert schema.dump(Basket(ORDER | {"stray": 1})) == {"order": ORDER}


@pytest.mark.parametrize(
    ("native", "good", "bad"),
    [
        (Annotated[list[OrderSchema], v.Length(max=1)], [ORDER], [ORDER, ORDER]),
        (Annotated[list[str] | None, v.ContainsOnly(["a"])], ["a"], ["b"]),
        (Annotated[str | None, "Prose.", v.Regexp("a")], None, "ba"),
        (Annotated[NewType("Count", int), v.Range(min=1)], 1, 0),
        (Annotated[date, v.OneOf([date(2026, 3, 1)])], "2026-03-01", "2026-03-02"),
    ],
)
def test_a_validator_on_a_plain_type_is_advertised(native, good, bad):
    schema = as_schema(native)
    judge = Draft202012Validator(schema.to_json_schema())
    assert judge.is_valid(good) and not judge.is_valid(bad)
    assert schema.dump(schema.validate(good).value) == good


def test_a_validator_that_has_no_keyword_runs_on_the_built_value():
    schema = as_schema(list[Annotated[date, v.Range(min=date(2026, 1, 1), error="too early")]])
    assert schema.validate(["2026-01-01", "2025-01-01"]).issues == (Issue("too early", (1,)),)


def test_without_the_check_marshmallow_coerces_plain_scalars():
    schema = MarshmallowSchema(tuple[OrderSchema, int], precheck=False)
    assert schema.validate([ORDER, "5"]).value == (ORDER, 5)


class NeedsArguments(Schema):
    def __init__(self, currency):
        super().__init__()


@pytest.mark.parametrize(
    ("native", "message"),
    [
        (NeedsArguments, "NeedsArguments.*pass an instance"),
        (Annotated[list[dict], OrderSchema], "many=True"),
        (Annotated[dict, OrderSchema, CatSchema], "keep one"),
        (fields.Method(deserialize="parse"), "use Function"),
    ],
)
def test_a_type_that_cannot_work_is_refused_with_the_fix(native, message):
    with pytest.raises(SchemaError, match=message):
        as_schema(native)


def test_a_tool_takes_and_returns_marshmallow_types():
    @tool
    def repeat(
        order: Annotated[dict[str, Any], OrderSchema],
        times: Annotated[int, fields.Int(validate=v.Range(max=3))] = 2,
    ) -> list[OrderSchema]:
        """Repeat an order."""
        return [order] * times

    tools = Toolset([repeat])
    assert tools.call("repeat", {"order": ORDER}).data == [ORDER, ORDER]
    assert tools.call("repeat", {"order": ORDER, "times": 4}).issues[0].path == ("times",)


def snapshot(thing, seen):
    """Every attribute of every schema and field that can be reached, by identity."""
    if isinstance(thing, Schema | fields.Field) and id(thing) not in seen:
        seen.add(id(thing))
        return id(thing), snapshot(vars(thing), seen)
    if isinstance(thing, dict):
        return {key: snapshot(value, seen) for key, value in thing.items()}
    if isinstance(thing, list | tuple | set):
        return [snapshot(item, seen) for item in thing]
    return id(thing)


def test_the_users_objects_are_not_modified():
    class Inner(Schema):
        counts = fields.Dict(fields.Int(strict=True), fields.Time())

    inner = Inner()

    class Outer(Schema):
        one = fields.Nested(inner)
        some = fields.List(fields.Nested(lambda: inner, exclude=["counts"]))

    instance, field = Outer(), fields.Nested(inner)
    things = [instance, field, Outer._declared_fields, Inner._declared_fields]
    before = snapshot(things, set())
    data = {"one": {"counts": {"1": "09:30:00"}}, "some": [{}]}
    for native, sent in (
        (Outer, data),
        (instance, data),
        (Annotated[dict | None, field, v.Length(0)], {}),
    ):
        schema = as_schema(native, unknown="forbid", precheck=False)
        assert schema.dump(schema.validate(sent).value) == sent
    assert snapshot(things, set()) == before


def test_what_an_instance_did_to_its_own_fields_is_kept():
    class Prefixed(OrderSchema):
        def on_bind_field(self, name, field):
            field.data_key = f"_{field.data_key or name}"

    instance = Prefixed()
    del instance.load_fields["qty"]
    assert list(as_schema(instance).to_json_schema()["properties"]) == ["_sku"]


def test_one_bridge_serves_many_threads_from_its_first_call():
    class Tree(Schema):
        n = fields.Int()
        below = fields.List(fields.Nested(lambda: Tree()))

    schema = as_schema(Tree)
    trees = [{"n": n, "below": [{"below": [{"n": -n}]}]} for n in range(200)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda tree: schema.dump(schema.validate(tree).value), trees)) == trees


def test_a_bridge_pickles():
    schema = pickle.loads(pickle.dumps(MarshmallowSchema(list[OrderSchema], unknown="ignore")))
    assert schema.validate([ORDER | {"extra": 1}]).value == [ORDER]


@pytest.mark.parametrize(
    ("absent", "error"), [("marshmallow", "ImportError"), ("apispec", "SchemaError")]
)
def test_a_missing_library_names_the_extra(absent, error):
    script = f"""
import sys
sys.modules[{absent!r}] = None
from standard_tool_bridges.marshmallow import MarshmallowSchema
from marshmallow import fields
MarshmallowSchema(fields.Int())
"""
    stderr = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert f"{error}: {absent} is missing: install standard-tool[marshmallow]" in stderr

"""A user's cattrs converter: its renames, omissions, hooks and strategies."""

import enum
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple, NewType, TypedDict
from uuid import UUID

import attrs
import cattrs
import pytest
from cattrs import override
from cattrs.cols import namedtuple_dict_structure_factory, namedtuple_dict_unstructure_factory
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, typeddicts
from cattrs.preconf.json import make_converter
from cattrs.strategies import configure_tagged_union, include_subclasses

from standard_tool import SchemaError
from standard_tool_bridges.attrs import AttrsSchema
from tests.bridges.attrs_support import dump_paths, holder, issues, paths, schema_of_x, value

STR, NULL = {"type": "string"}, {"type": "null"}


def lucky(instance, attribute, number):
    if number == 13:
        raise ValueError("unlucky")


@attrs.define
class User:
    user_id: int = attrs.field(validator=[attrs.validators.ge(1), lucky])
    full_name: str = "anon"
    secret: str = "hidden"


@attrs.define
class Team:
    team_lead: User
    members: list[User] = attrs.Factory(list)


class Money:
    def __init__(self, cents):
        self.cents = cents


@attrs.define
class Cat:
    name: str


@attrs.define
class Dog:
    name: str
    tricks: int = attrs.field(default=0, validator=lucky)


def customize(converter, cls, **overrides):
    converter.register_structure_hook(cls, make_dict_structure_fn(cls, converter, **overrides))
    converter.register_unstructure_hook(cls, make_dict_unstructure_fn(cls, converter, **overrides))
    return converter


def camel_case(converter):
    def renames(cls):
        words = {a.name: a.name.split("_") for a in attrs.fields(cls)}
        return {n: override(rename=w[0] + "".join(map(str.title, w[1:]))) for n, w in words.items()}

    converter.register_structure_hook_factory(
        attrs.has, lambda cls: make_dict_structure_fn(cls, converter, **renames(cls))
    )
    converter.register_unstructure_hook_factory(
        attrs.has, lambda cls, c: make_dict_unstructure_fn(cls, c, **renames(cls))
    )
    return converter


@pytest.mark.parametrize("detailed", [True, False])
def test_renames_are_in_the_schema_the_paths_and_the_output(detailed):
    schema = AttrsSchema(Team, camel_case(cattrs.Converter(detailed_validation=detailed)))
    assert schema.to_json_schema()["required"] == ["teamLead"]
    team = value(schema, {"teamLead": {"userId": 1}})
    assert team == Team(User(1))
    lead = {"userId": 1, "fullName": "anon", "secret": "hidden"}
    assert schema.dump(team) == {"teamLead": lead, "members": []}
    assert schema.dump({"team_lead": {"user_id": 1}}) == {"teamLead": {"userId": 1}}
    assert schema.dump({"teamLead": User(1)}) == {"teamLead": lead}
    assert paths(schema, {"teamLead": {"userId": 0}}) == [("teamLead", "userId")]
    data = {"teamLead": {"userId": 1}, "members": [{"userId": 13}]}
    assert issues(schema, data) == [(("members", 0, "userId"), "unlucky")]


def test_omissions():
    overrides = {"secret": override(omit=True), "full_name": override(omit_if_default=True)}
    schema = AttrsSchema(User, customize(cattrs.Converter(), User, **overrides))
    assert paths(schema, {"user_id": 1, "secret": "x"}) == [("secret",)]
    assert schema.dump(User(1, secret="x")) == {"user_id": 1}
    assert schema.dump({"user_id": 1, "secret": "x"}) == {"user_id": 1}
    assert schema.dump(User(1, "Ada")) == {"user_id": 1, "full_name": "Ada"}


def test_omitting_a_required_field_fails_at_definition():
    with pytest.raises(SchemaError, match=r"User\.user_id: .*needs a default"):
        AttrsSchema(User, customize(cattrs.Converter(), User, user_id=override(omit=True)))


def test_two_fields_of_one_wire_name_fail_at_definition():
    with pytest.raises(SchemaError, match="two fields of User are sent as 'secret'"):
        AttrsSchema(User, customize(cattrs.Converter(), User, user_id=override(rename="secret")))


def test_options_of_the_converter_and_of_a_generated_hook():
    for converter in (
        cattrs.Converter(omit_if_default=True),
        cattrs.Converter(type_overrides={str: override(omit=True)}),
    ):
        assert AttrsSchema(User, converter).dump(User(1)) == {"user_id": 1}
    converter = cattrs.Converter()
    hook = make_dict_unstructure_fn(User, converter, _cattrs_omit_if_default=True)
    converter.register_unstructure_hook(User, hook)
    assert AttrsSchema(User, converter).dump(User(1)) == {"user_id": 1}
    strict = AttrsSchema(User, cattrs.Converter(forbid_extra_keys=True), precheck=False)
    assert paths(strict, {"user_id": 1, "x": 1}) == [("x",)]
    assert value(AttrsSchema(User, cattrs.BaseConverter()), {"user_id": 1}) == User(1)


def test_a_computed_field_is_dumped_only_when_asked_for():
    @attrs.define
    class Square:
        side: int
        area: int = attrs.field(init=False)

        def __attrs_post_init__(self):
            self.area = self.side**2

    assert AttrsSchema(Square).dump(Square(2)) == {"side": 2}
    converter = cattrs.Converter()
    hook = make_dict_unstructure_fn(Square, converter, _cattrs_include_init_false=True)
    converter.register_unstructure_hook(Square, hook)
    schema = AttrsSchema(Square, converter)
    assert paths(schema, {"side": 2, "area": 1}) == [("area",)]
    assert schema.dump(value(schema, {"side": 2})) == {"side": 2, "area": 4}
    assert schema.to_json_schema(mode="output")["required"] == ["side", "area"]


def test_an_override_in_annotated():
    schema = holder(Annotated[int, override(rename="y")])
    assert schema.dump(value(schema, {"y": 1})) == {"y": 1}


def test_an_alias_is_the_wire_name_under_any_converter():
    schema = holder(int, cattrs.Converter(), alias="y")
    assert schema.dump(value(schema, {"y": 1})) == {"y": 1}


def test_typed_dicts_and_named_tuples_follow_their_hooks():
    class Row(TypedDict):
        row_id: int

    class Cell(NamedTuple):
        row: Row

    c = cattrs.Converter()
    rename = {"row_id": override(rename="row-id")}
    c.register_structure_hook(Row, typeddicts.make_dict_structure_fn(Row, c, **rename))
    c.register_unstructure_hook(Row, typeddicts.make_dict_unstructure_fn(Row, c, **rename))
    c.register_structure_hook_factory(lambda t: t is Cell, namedtuple_dict_structure_factory)
    c.register_unstructure_hook_factory(lambda t: t is Cell, namedtuple_dict_unstructure_factory)
    schema, data = AttrsSchema(Cell, c), {"row": {"row-id": 1}}
    assert value(schema, data) == Cell({"row_id": 1})
    assert schema.dump(Cell({"row_id": 1})) == data


def money_converter():
    converter = cattrs.Converter()
    converter.register_structure_hook(Money, lambda text, _: Money(int(text.removesuffix("c"))))
    converter.register_unstructure_hook(Money, lambda money: f"{money.cents}c")
    return converter


def test_a_hook_leaves_the_schema_open_and_decides():
    schema = holder(list[Money], money_converter())
    assert schema_of_x(schema) == schema_of_x(schema, "output") == {"type": "array"}
    assert schema.dump(value(schema, {"x": ["5c"]})) == {"x": ["5c"]}
    assert schema.dump({"x": [Money(5)]}) == {"x": ["5c"]}
    assert dump_paths(schema, {"x": [Money(5), "6c"]}) == [("x", 1)]
    assert paths(schema, {"x": ["5c", "five", 5, None]}) == [("x", 1), ("x", 2), ("x", 3)]


def test_a_bug_in_a_hook_propagates():
    converter = cattrs.Converter()
    converter.register_structure_hook(Money, lambda data, _: {}["rate"])
    with pytest.raises(KeyError, match="rate"):
        holder(Money, converter).validate({"x": 1})


def test_a_wire_type_is_declared_in_metadata():
    declared = STR | {"pattern": "^[0-9]+c$"}
    schema = holder(Money | None, money_converter(), metadata={"json_schema": declared})
    assert schema_of_x(schema) == schema_of_x(schema, "output") == {"anyOf": [declared, NULL]}
    assert value(schema, {"x": None}).x is None
    assert value(schema, {"x": "5c"}).x.cents == 5
    assert issues(schema, {"x": 5}) == [(("x",), "expected a string or null, got an integer")]
    assert dump_paths(schema, {"x": Money(-5)}) == [("x",)]


def test_a_wire_type_is_declared_by_the_hooks_annotations():
    converter = cattrs.Converter()

    @converter.register_structure_hook
    def read(cents: int, _) -> Money:
        return Money(cents)

    @converter.register_unstructure_hook
    def write(money: Money) -> Decimal:
        return Decimal(money.cents) / 100

    schema = holder(Money, converter)
    assert schema_of_x(schema) == {"type": "integer"}
    assert schema_of_x(schema, "output") == schema_of_x(holder(Decimal), "output")
    assert schema.dump(value(schema, {"x": 150})) == {"x": "1.5"}


def test_a_hook_for_one_direction_leaves_the_other_as_it_is():
    converter = cattrs.Converter()
    converter.register_structure_hook(datetime, lambda n, _: datetime.fromtimestamp(n, UTC))
    schema = holder(datetime, converter, metadata={"json_schema": {"type": "number"}})
    assert schema_of_x(schema) == {"type": "number"}
    assert schema.dump(value(schema, {"x": 0})) == {"x": "1970-01-01T00:00:00Z"}


def test_declared_keywords_add_to_a_known_type():
    schema = holder(str, metadata={"json_schema": {"examples": ["a"]}})
    assert schema_of_x(schema) == STR | {"examples": ["a"]}


def test_a_declared_field_converter_gets_the_data_as_sent():
    field = attrs.field(
        type=list[str], converter=lambda text: text.split(), metadata={"json_schema": STR}
    )
    schema = AttrsSchema(attrs.make_class("Holder", {"x": field}))
    assert schema.dump(value(schema, {"x": "a b"})) == {"x": ["a", "b"]}


def test_hooks_on_one_field():
    hooks = override(struct_hook=lambda text, _: int(text, 16), unstruct_hook=hex)
    schema = AttrsSchema(User, customize(cattrs.Converter(), User, user_id=hooks))
    assert schema.to_json_schema()["properties"]["user_id"] == {}
    assert schema.dump(value(schema, {"user_id": "ff"}))["user_id"] == "0xff"
    assert issues(schema, {"user_id": "d"}) == [(("user_id",), "unlucky")]


def test_hooks_on_new_types_predicates_and_fallbacks():
    Code = NewType("Code", str)
    converter = cattrs.Converter(structure_fallback_factory=lambda tp: lambda data, _: tp(data))
    converter.register_structure_hook(Code, lambda text, _: text.upper())
    converter.register_structure_hook_func(lambda tp: tp == list[int], lambda n, _: [n])
    schema = AttrsSchema(tuple[Code, str, list[int], complex], converter)
    assert value(schema, ["a", "a", 1, "1j"]) == ("A", "a", [1], 1j)


def test_a_hook_on_int_does_not_catch_its_subclasses():
    class Level(enum.IntEnum):
        LOW = 1

    converter = cattrs.Converter()
    converter.register_structure_hook(int, lambda text, _: int(text, 16))
    number, level, flag = value(AttrsSchema(tuple[int, Level, bool], converter), ["f", 1, True])
    assert number == 15
    assert level is Level.LOW
    assert flag is True


def test_types_that_the_converter_lacks_still_work():
    schema = holder(tuple[UUID, Decimal, int | str], cattrs.Converter())
    assert value(schema, {"x": [str(UUID(int=1)), 1, "a"]}).x == (UUID(int=1), Decimal(1), "a")


def test_a_factory_that_lacks_a_hook_fails_at_definition():
    with pytest.raises(SchemaError, match=r"Holder\.x: .*Money.*register a structure hook"):
        holder(list[Money], camel_case(cattrs.Converter()))


def test_the_json_preset_keeps_its_forms():
    tp = tuple[date, datetime, int | str, set[int]]
    assert schema_of_x(holder(tp, make_converter())) == schema_of_x(holder(tp))
    schema = holder(bytes, make_converter())
    base85 = make_converter().unstructure(b"hi")
    assert schema_of_x(schema) == STR
    assert value(schema, {"x": base85}).x == b"hi"
    assert schema.dump({"x": b"hi"}) == {"x": base85}


def test_classes_as_arrays():
    converter = cattrs.Converter(unstruct_strat=cattrs.UnstructureStrategy.AS_TUPLE)
    schema = AttrsSchema(Dog, converter)
    assert schema.dump(value(schema, ["Rex", 1])) == ["Rex", 1]


@pytest.mark.parametrize("forbid", [True, False])
def test_the_tagged_union_strategy(forbid):
    converter = cattrs.Converter(forbid_extra_keys=forbid)
    configure_tagged_union(Cat | Dog, converter, tag_name="kind")
    schema = AttrsSchema(tuple[Cat | Dog, Cat], converter)
    data = [{"kind": "Dog", "name": "Rex", "tricks": 0}, {"name": "Tom"}]
    assert value(schema, data) == (Dog("Rex"), Cat("Tom"))
    assert schema.dump((Dog("Rex"), Cat("Tom"))) == schema.dump(data) == data
    assert paths(schema, [{"name": "Rex"}, {"kind": "Cat", "name": "Tom"}]) == [
        (0, "kind"),
        (1, "kind"),
    ]


def test_the_tagged_union_strategy_with_a_default():
    converter = cattrs.Converter()
    configure_tagged_union(Cat | Dog, converter, default=Dog)
    schema = AttrsSchema(Cat | Dog, converter)
    assert value(schema, {"name": "Rex"}) == Dog("Rex")
    assert value(schema, {"_type": "Cat", "name": "Tom"}) == Cat("Tom")


@pytest.mark.parametrize("strategy", [None, configure_tagged_union])
def test_subclasses(strategy):
    @attrs.define
    class Figure:
        name: str

    @attrs.define
    class Circle(Figure):
        radius: int = attrs.field(validator=attrs.validators.ge(0))

    converter = cattrs.Converter()
    include_subclasses(Figure, converter, (Circle,), strategy)
    schema = holder(list[Figure], converter)
    figures = [Figure("a"), Circle("b", 1)]
    data = converter.unstructure(figures, list[Figure])
    assert value(schema, {"x": data}).x == figures
    assert schema.dump({"x": figures}) == {"x": data}
    assert issues(schema, {"x": [data[1] | {"radius": -1}]}) == [
        (("x", 0, "radius"), "expected at least 0")
    ]


def test_a_union_hook_chooses_among_the_members():
    converter = camel_case(cattrs.Converter())
    converter.register_structure_hook(
        User | Dog, lambda data, _: converter.structure(data, Dog if data.get("barks") else User)
    )
    schema = holder(User | Dog, converter)
    assert value(schema, {"x": {"name": "Rex", "barks": True}}).x == Dog("Rex")
    assert paths(schema, {"x": 5}) == [("x",)]
    assert issues(schema, {"x": {"userId": 13}}) == [(("x", "userId"), "unlucky")]
    assert issues(schema, {"x": {"name": "Rex"}}) == [(("x", "userId"), "required key is missing")]
    assert schema.dump({"x": Dog("Rex")}) == {"x": {"name": "Rex", "tricks": 0}}


def test_the_members_of_a_hooked_union_stay_closed_when_they_have_tags():
    tagged = [attrs.make_class(k, {"kind": attrs.field(type=Literal[k])}) for k in "ab"]
    converter = cattrs.Converter()
    converter.register_structure_hook(tagged[0] | tagged[1], lambda data, _: data["kind"])
    schema = AttrsSchema(tagged[0] | tagged[1], converter)
    assert value(schema, {"kind": "a"}) == "a"
    assert paths(schema, {"kind": "a", "other": 1}) == [("other",)]


def test_a_union_hook_is_not_promised_aliases_that_its_converter_ignores():
    private = attrs.make_class("Private", {"_key": attrs.field(type=int)})
    converter = cattrs.Converter()
    converter.register_structure_hook(private | int, lambda d, _: converter.structure(d, private))
    assert value(AttrsSchema(private | int, converter), {"_key": 1}) == private(1)


def test_a_hook_for_a_whole_class():
    converter = cattrs.Converter(forbid_extra_keys=True)
    generated = converter.get_structure_hook(Team)

    def hook(data: dict, cls):
        return generated({key.lower(): item for key, item in data.items()}, cls)

    converter.register_structure_hook(Team, hook)
    schema = AttrsSchema(Team, converter)
    assert schema.to_json_schema()["type"] == "object"
    assert value(schema, {"TEAM_LEAD": {"user_id": 1}}) == Team(User(1))
    assert issues(schema, {"members": [{"user_id": 13}], "other": 1}) == [
        (("members", 0, "user_id"), "unlucky"),
        (("other",), "unknown key"),
        (("team_lead",), "required key is missing"),
    ]


def test_the_converter_is_not_modified():
    converter = cattrs.Converter()
    schema = holder(tuple[UUID, bytes], converter, alias="y")
    built = value(schema, {"y": [str(UUID(int=1)), "aGk="]})
    schema.dump(built)
    assert converter.unstructure(built) == {"x": (UUID(int=1), b"hi")}
    with pytest.raises(cattrs.StructureHandlerNotFoundError):
        converter.structure("x", UUID)


def test_what_is_not_a_converter_is_refused():
    with pytest.raises(SchemaError, match="must be a cattrs converter"):
        AttrsSchema(User, "ignore")

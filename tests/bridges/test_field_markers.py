"""A library's marker on a field of a plain record renames or hides that field, wherever it sits."""

import dataclasses
from datetime import date
from typing import Annotated, Any, Generic, NamedTuple, NotRequired, TypedDict, TypeVar

import pytest

from standard_tool import SchemaError, Toolset, as_schema, standard_tool
from standard_tool.bridging import fields_of

attrs = pytest.importorskip("attrs")
cattrs = pytest.importorskip("cattrs")
fields = pytest.importorskip("marshmallow").fields
p = pytest.importorskip("pydantic")
presets = pytest.importorskip("cattrs.preconf.json")
msgspec_presets = pytest.importorskip("cattrs.preconf.msgspec")
AttrsSchema = pytest.importorskip("standard_tool_bridges.attrs").AttrsSchema

# pydantic says so when cattrs has it load one field's value, without the class.
pytestmark = pytest.mark.filterwarnings("ignore:The 'exclude' attribute")

T = TypeVar("T")
Excluded = Annotated[str, p.Field(exclude=True)]
LoadOnly = Annotated[str, fields.Str(load_only=True)]
DumpOnly = Annotated[int, fields.Int(dump_only=True)]
CONVERTERS = [
    lambda: None,
    cattrs.Converter,
    cattrs.BaseConverter,
    presets.make_converter,
    msgspec_presets.make_converter,
]


def login_with(annotation):
    return dataclasses.make_dataclass("Login", [("name", str), ("password", annotation)])


LOGINS = [login_with(Excluded), login_with(LoadOnly), login_with(LoadOnly | None)]


@attrs.define
class Box(Generic[T]):
    item: T


@dataclasses.dataclass
class User:
    name: Annotated[str, fields.Str(data_key="userName")]
    password: "LoadOnly"
    id: DumpOnly = 0


def sent(schema, value):
    made = standard_tool(name="get", description="", output_schema=schema, execute=lambda: value)
    return Toolset([made]).call("get").data


def test_a_marshmallow_field_keeps_its_key_and_its_direction():
    schema = as_schema(User)
    assert list(schema.to_json_schema()["properties"]) == ["userName", "password"]
    assert schema.validate({"userName": "ada", "password": "hush"}).value == User("ada", "hush")
    issues = schema.validate({"userName": "ada", "password": "hush", "id": 7}).issues
    assert [issue.path for issue in issues] == [("id",)]
    assert schema.dump(User("ada", "hush", 7)) == {"userName": "ada", "id": 7}


@pytest.mark.parametrize("login", LOGINS)
@pytest.mark.parametrize("unknown", [None, "ignore"])
def test_a_hidden_field_is_not_sent(login, unknown):
    schema = as_schema(list[login], unknown=unknown)
    values = [login("ada", "hush"), {"name": "ada", "password": "hush"}]
    assert sent(schema, values) == [{"name": "ada"}] * 2
    assert sent(None, values[:1]) == [{"name": "ada"}]


@pytest.mark.parametrize("hidden", [Excluded, LoadOnly])
def test_nor_is_a_hidden_key(hidden):
    keys = TypedDict("keys", {"name": str, "password": hidden})  # noqa: UP013
    value = {"name": "ada", "password": "hush"}
    assert sent(Box[keys], Box(value)) == {"item": {"name": "ada"}}


@pytest.mark.parametrize("login", LOGINS)
@pytest.mark.parametrize("converter", CONVERTERS)
@pytest.mark.parametrize("is_declared", [True, False])
def test_cattrs_does_not_give_it_out(login, converter, is_declared):
    schema = AttrsSchema(Box[list[login] if is_declared else Any], converter())
    for value in (Box([login("ada", "hush")]), {"item": [login("ada", "hush")]}):
        assert sent(schema, value) == {"item": [{"name": "ada"}]}


@pytest.mark.parametrize("is_declared", [True, False])
def test_the_converter_still_masks_and_renames_beside_it(is_declared):
    login, converter = login_with(Excluded), cattrs.Converter()
    overrides = {
        "name": cattrs.override(unstruct_hook=lambda name: name[0] + "**"),
        "password": cattrs.override(rename="pw"),
    }
    hook = cattrs.gen.make_dict_unstructure_fn(login, converter, **overrides)
    converter.register_unstructure_hook(login, hook)
    schema = AttrsSchema(Box[login if is_declared else Any], converter)
    assert sent(schema, Box(login("ada", "hush"))) == {"item": {"name": "a**"}}


def test_it_is_left_out_of_a_row_too():
    converter = cattrs.Converter(unstruct_strat=cattrs.UnstructureStrategy.AS_TUPLE)
    assert sent(AttrsSchema(list[Any], converter), [LOGINS[0]("ada", "hush")]) == [["ada"]]


def test_what_cannot_be_left_out_is_refused():
    class Row(NamedTuple):
        password: LoadOnly

    with pytest.raises(SchemaError, match=r"Row\.password: a marker cannot rename it or hide it"):
        as_schema(Row).dump(Row("hush"))
    with pytest.raises(SchemaError, match=r"Login\.password: .*dump_only.* needs a default"):
        as_schema(login_with(DumpOnly))


def test_a_generic_pydantic_model_is_refused_as_any_other_would_be():
    class Page(p.BaseModel, Generic[T]):
        item: T

    with pytest.raises(SchemaError, match=r"Login\.password belongs to marshmallow"):
        as_schema(Page[LOGINS[1]])
    assert sent(Page[LOGINS[0]], {"item": LOGINS[0]("ada", "hush")}) == {"item": {"name": "ada"}}


def test_a_bridge_can_ask_which_fields_are_hidden():
    def hidden_fields(cls):
        return {field.name for field in fields_of(cls) or () if field.options.hidden}

    assert hidden_fields(User) == hidden_fields(LOGINS[0]) == {"password"}
    assert hidden_fields(login_with(str)) == hidden_fields(Box) == set()


def test_a_field_has_its_evaluated_type_and_its_markers():
    class Row(TypedDict):
        day: "NotRequired[Annotated[date, 'When']]"
        later: "Annotated[Undefined, 'Kept']"  # noqa: F821

    day, later = fields_of(Row)
    assert (day.type, day.required, day.markers) == (Annotated[date, "When"], False, ["When"])
    assert later.markers == ["Kept"]
    with pytest.raises(SchemaError, match="'Undefined' is not defined"):
        _ = later.type

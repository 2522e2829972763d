"""Another library's marker on a plain record that the attrs bridge reads."""

import dataclasses
from typing import Annotated, Any, Generic, TypedDict, TypeVar

import attrs
import cattrs
import pytest
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn
from cattrs.preconf.json import make_converter

from standard_tool import SchemaError
from standard_tool_bridges.attrs import AttrsSchema
from tests.bridges.attrs_support import paths, value

fields = pytest.importorskip("marshmallow").fields
pydantic = pytest.importorskip("pydantic")

T = TypeVar("T")
Name = Annotated[str, fields.Str(data_key="userName")]
Admin = Annotated[bool, fields.Bool(dump_only=True)]


@attrs.define
class Box(Generic[T]):
    item: T


@dataclasses.dataclass
class User:
    name: Name
    admin: Admin = False


class UserDict(TypedDict):
    name: Name
    admin: Admin


@dataclasses.dataclass
class Team:
    lead: User


@pytest.fixture(params=[lambda: None, cattrs.Converter, cattrs.BaseConverter, make_converter])
def converter(request):
    return request.param()


@pytest.mark.parametrize(("cls", "built"), [(User, User("ada")), (UserDict, {"name": "ada"})])
def test_a_dump_only_field_cannot_be_set(cls, built, converter):
    data = {"item": [{"userName": "ada", "admin": True}]}
    assert paths(AttrsSchema(Box[list[cls]], converter), data) == [("item", 0, "admin")]
    for options in ({"unknown": "ignore"}, {"precheck": False}):
        assert value(AttrsSchema(Box[list[cls]], converter, **options), data) == Box([built])


@pytest.mark.parametrize("is_declared", [True, False])
def test_a_data_key_names_the_output(is_declared, converter):
    schema = AttrsSchema(Box[Team if is_declared else Any], converter)
    dumped = schema.dump(Box(Team(User("ada", True))))
    assert dumped == {"item": {"lead": {"userName": "ada", "admin": True}}}


@pytest.mark.skipif(not hasattr(pydantic.Field(), "exclude_if"), reason="from pydantic 2.12")
@pytest.mark.parametrize("is_declared", [True, False])
def test_exclude_if_goes_by_the_value(is_declared, converter):
    text = Annotated[str, pydantic.Field(exclude_if=lambda text: text.startswith("secret"))]
    note = dataclasses.make_dataclass("Note", [("text", text)])
    schema = AttrsSchema(Box[list[note] if is_declared else Any], converter)
    assert schema.dump(Box([note("secret plan"), note("hi")])) == {"item": [{}, {"text": "hi"}]}


def test_a_marker_gives_a_default_and_a_bound(converter):
    @dataclasses.dataclass
    class Page:
        tags: Annotated[list[str], pydantic.Field(default_factory=list)]
        size: int = pydantic.Field(20, ge=1)

    schema = AttrsSchema(Box[Page], converter)
    assert value(schema, {"item": {}}) == Box(Page([], 20))
    assert paths(schema, {"item": {"size": 0}}) == [("item", "size")]


def test_the_converters_overrides_apply_beside_a_marker():
    converter, login = cattrs.Converter(), cattrs.override(rename="login", unstruct_hook=str.upper)
    converter.register_structure_hook(User, make_dict_structure_fn(User, converter, name=login))
    converter.register_unstructure_hook(User, make_dict_unstructure_fn(User, converter, name=login))
    schema = AttrsSchema(Box[User], converter)
    assert paths(schema, {"item": {"login": "ada", "admin": True}}) == [("item", "admin")]
    built = value(schema, {"item": {"login": "ada"}})
    assert schema.dump(built) == {"item": {"login": "ADA", "admin": False}}


def test_a_required_field_cannot_be_dump_only(converter):
    with pytest.raises(SchemaError, match=r"Role\.admin: .*needs a default"):
        AttrsSchema(Box[dataclasses.make_dataclass("Role", [("admin", Admin)])], converter)


def test_a_union_hook_that_would_ignore_a_marker_is_refused():
    converter = cattrs.Converter()
    converter.register_structure_hook(Team | Box, lambda data, _: converter.structure(data, Team))
    with pytest.raises(SchemaError, match=r"could ignore the marker on User\.name"):
        AttrsSchema(Team | Box, converter)


def test_a_converter_that_sends_marked_classes_as_arrays_is_refused():
    converter = cattrs.Converter(unstruct_strat=cattrs.UnstructureStrategy.AS_TUPLE)
    with pytest.raises(SchemaError, match="AS_TUPLE would ignore a field's marker"):
        AttrsSchema(Box[Team], converter)

"""Another library's object, where a pydantic model or a marshmallow schema says nothing."""

import dataclasses
from typing import Annotated, Any

import pytest

from standard_tool import (
    Media,
    SchemaError,
    StandardToolValidationError,
    Toolset,
    as_schema,
    standard_tool,
)

attrs = pytest.importorskip("attrs")
marshmallow = pytest.importorskip("marshmallow")
p = pytest.importorskip("pydantic")
fields = marshmallow.fields


@p.dataclasses.dataclass
class Login:
    name: str
    password: str = p.Field("hush", exclude=True)


@attrs.define
class Session:
    name: str
    token: str = attrs.field(init=False, default="hush")


@dataclasses.dataclass
class Box:
    item: Any


@dataclasses.dataclass
class Marked:
    name: str
    password: Annotated[str, p.Field(exclude=True)] = "hush"


class Inner(p.BaseModel):
    item: Any


class Open(p.BaseModel, extra="allow"):
    pass


class Computed(p.BaseModel):
    _item: Any

    @p.computed_field
    def it(self) -> Any:
        return self._item


def computed(value):
    model = Computed()
    model._item = value
    return Computed, model


def in_model(annotation):
    model = p.create_model("Model", it=(annotation, ...))
    return lambda value: (model, model.model_construct(it=value))


def in_schema(field):
    return lambda value: (marshmallow.Schema.from_dict({"it": field}), {"it": value})


HOLDERS = {
    "Any": in_model(Any),
    "SerializeAsAny": in_model(p.SerializeAsAny[Any]),
    "serializer": in_model(Annotated[int, p.PlainSerializer(lambda value: value)]),
    "Any in a mapping": lambda value: (p.create_model("Model", it=(Any, ...)), {"it": value}),
    "extra": lambda value: (Open, Open(it=value)),
    "extra in a mapping": lambda value: (Open, {"it": value}),
    "computed": computed,
    "Raw": in_schema(fields.Raw()),
    "Function": in_schema(fields.Function(lambda obj: obj["it"])),
}


@pytest.mark.parametrize("cls", [Login, Session, Marked])
@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
def test_what_its_own_library_hides_stays_hidden(hold, cls):
    obj, shown = cls("ada"), {"name": "ada"}
    for value, data in [
        (obj, shown),
        ({"a": (obj,)}, {"a": [shown]}),
        (Box(obj), {"item": shown}),
        (Inner(item=obj), {"item": shown}),
    ]:
        native, holder = hold(value)
        assert as_schema(native).dump(holder) == {"it": data}


@pytest.mark.parametrize("hold", [in_model(dict), in_schema(fields.Dict())])
def test_a_bare_map_hides_it_too(hold):
    native, holder = hold({"a": Login("ada"), "b": Session("bob")})
    assert as_schema(native).dump(holder) == {"it": {"a": {"name": "ada"}, "b": {"name": "bob"}}}


@pytest.mark.parametrize("hold", [HOLDERS["Any"], HOLDERS["Raw"]])
def test_its_fault_is_reported_at_the_whole_path(hold):
    native, holder = hold([Session(5)])
    with pytest.raises(StandardToolValidationError) as caught:
        as_schema(native).dump(holder)
    assert [issue.path for issue in caught.value.issues] == [("it", 0, "name")]


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("wrap", [lambda value: value, Box, lambda value: Inner(item=[value])])
def test_a_model_with_a_marker_that_pydantic_ignores_is_refused_as_if_declared(hold, wrap):
    @dataclasses.dataclass
    class User:
        password: Annotated[str, fields.Str(load_only=True)]

    class Team(p.BaseModel):
        lead: User

    for declared in (Team, p.TypeAdapter(Team)):
        with pytest.raises(SchemaError, match=r"User\.password belongs to marshmallow"):
            as_schema(declared)
    native, holder = hold(wrap(Team(lead=User("hush"))))
    with pytest.raises(StandardToolValidationError, match=r"User\.password belongs to marshmallow"):
        as_schema(native).dump(holder)


def test_pydantic_keeps_its_own_wire_forms_under_any():
    class Wrapped(Inner):
        @p.model_serializer(mode="wrap")
        def unwrap(self, dump):
            return dump(self)["item"]["item"]

    value = Wrapped(item=Inner(item=Box([b"text", p.SecretStr("hush"), {3, 20, 1}])))
    assert as_schema(Wrapped).dump(value) == {"item": ["text", "**********", [1, 3, 20]]}


@pytest.mark.parametrize("hold", [HOLDERS["Any"], HOLDERS["Raw"]])
def test_media_in_an_open_place_is_sent_as_media(hold):
    image = Media(b"\x89PNG", "image/png")
    native, holder = hold([image])
    made = standard_tool(name="draw", description="", output_schema=native, execute=lambda: holder)
    result = Toolset([made]).call("draw")
    assert result.data == {"it": [{"media_type": "image/png", "name": None, "size": 4}]}
    assert result.media == (image,)

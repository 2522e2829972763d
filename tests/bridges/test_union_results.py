"""A value in a union is dumped whole and unchanged, whichever member comes first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated
from uuid import UUID

import attrs
import msgspec
import pydantic
import pytest
from mashumaro import DataClassDictMixin
from typing_extensions import TypeAliasType

from standard_tool import as_schema

NANOSECONDS = "2026-01-01T00:00:00.123456789Z"
REX = {"name": "Rex", "breed": "collie"}
Trie = TypeAliasType("Trie", "dict[str, Trie]")
Outline = TypeAliasType("Outline", "dict[str, Outline]")
LIBRARIES = {
    "dataclass": (dataclass, ()),
    "pydantic": (lambda cls: cls, (pydantic.BaseModel,)),
    "msgspec": (lambda cls: cls, (msgspec.Struct,)),
    "attrs": (attrs.define, ()),
    "mashumaro": (dataclass, (DataClassDictMixin,)),
}
# msgspec takes no two arrays or strings in one union of a Struct.
HOLDERS = [name for name in LIBRARIES if name != "msgspec"]


@pytest.fixture
def record(monkeypatch):
    def make(library, cls_name, /, **annotations):
        decorate, bases = LIBRARIES[library]
        namespace = {"__annotations__": annotations, "__module__": __name__}
        cls = decorate(type(cls_name, bases, namespace))
        monkeypatch.setitem(globals(), cls_name, cls)  # mashumaro looks for it by name.
        return cls

    return make


CONTAINERS = [
    (lambda item: list[item], lambda item: [item]),
    (lambda item: dict[str, item], lambda item: {"key": item}),
    (lambda item: tuple[item, int], lambda item: (item, 1)),
    (lambda item: tuple[item, ...], lambda item: (item,)),
]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(("of", "holding"), CONTAINERS)
def test_a_container_of_the_second_class_loses_no_field(record, library, of, holding):
    cat, dog = record(library, "Cat", name=str), record(library, "Dog", name=str, breed=str)
    whole = msgspec.json.decode(msgspec.json.encode(holding(REX)))
    assert as_schema(of(cat) | of(dog)).dump(holding(dog(**REX))) == whole
    if library in HOLDERS:
        home = record(library, "Home", pets=of(cat) | of(dog))
        pets = {"pets": holding(dog(**REX))}
        for value in home(**pets), pets, {"pets": holding(REX)}:
            assert as_schema(home).dump(value) == {"pets": whole}


def test_a_models_containers_may_hold_unions_and_themselves(record):
    cat, dog = record("pydantic", "Cat", name=str), record("pydantic", "Dog", name=str, breed=str)
    home = record("pydantic", "Home", pets=list[cat] | list[dog | int], index=Trie | Outline)
    dumped = as_schema(home).dump({"pets": [dog(**REX)], "index": {"r": {"e": {}}}})
    assert dumped == {"pets": [REX], "index": {"r": {"e": {}}}}


@pytest.mark.parametrize(("of", "holding"), CONTAINERS)
def test_an_instance_is_not_dumped_by_another_class_with_the_same_keys(record, of, holding):
    secret = Annotated[str, pydantic.PlainSerializer(lambda _: "*", return_type=str)]
    masked, shown = (record("dataclass", "Pet", name=tp) for tp in (secret, str))
    for schema in map(as_schema, [of(masked) | of(shown), of(shown) | of(masked)]):
        assert "Rex" in str(schema.dump(holding(shown("Rex"))))
        assert "Rex" not in str(schema.dump(holding(masked("Rex"))))


@pytest.mark.parametrize("library", HOLDERS)
@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (Sequence[str] | str, "abc"),
        (list[UUID] | dict[str, int], {}),
        (set[int] | list[int], [5, 3]),
        (datetime | str, NANOSECONDS),
    ],
)
def test_plain_data_is_not_changed_into_an_earlier_member(record, library, annotation, value):
    holder = record(library, "Holder", value=annotation, tags=set[str])
    instance = holder(value=value, tags={"b", "a"})
    object.__setattr__(instance, "value", value)  # pydantic would have converted it.
    assert as_schema(holder).dump(instance) == {"value": value, "tags": ["a", "b"]}


@dataclass
class User(DataClassDictMixin):
    name: str
    password: str = field(metadata={"serialize": "omit"})


@dataclass
class Post(DataClassDictMixin):
    author: UUID | Path | User


@dataclass
class Blog(DataClassDictMixin):
    posts: list[Post]


def test_mashumaro_does_not_send_a_dataclass_as_its_repr():
    blog = Blog([Post(User("Ada", "hush"))])
    assert "hush" in str(blog.to_dict())
    assert as_schema(Blog).dump(blog) == {"posts": [{"author": {"name": "Ada"}}]}

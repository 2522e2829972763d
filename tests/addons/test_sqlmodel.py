"""SQLModel tables, on a SQLite file."""

import asyncio
from datetime import date
from typing import Any

import pydantic
import pytest
from sqlalchemy import NullPool
from sqlmodel import Field, Relationship, Session, SQLModel, create_engine, select

from standard_tool import Issue, Toolset, as_schema, tool
from tests.addons.support import assert_strict, paths

RUNS = []
ADA = {"name": "ada", "born": "1815-12-10", "password": "hush"}
SAVED = {"id": 1, "name": "Ada", "born": "1815-12-10", "team_id": None}


class Team(SQLModel, table=True):
    id: int | None = Field(None, primary_key=True)
    heroes: list["Hero"] = Relationship(back_populates="team")


class Hero(SQLModel, table=True):
    id: int | None = Field(None, primary_key=True)
    name: str = Field(max_length=8)
    born: date
    password: str = Field("", exclude=True)
    team_id: int | None = Field(None, foreign_key="team.id")
    team: Team | None = Relationship(back_populates="heroes")

    @pydantic.field_validator("name")
    @classmethod
    def title(cls, name):
        if name == "root":
            raise ValueError("is reserved")
        return name.title()

    @pydantic.model_validator(mode="after")
    def count(self):
        RUNS.append(self)
        return self


class TeamView(SQLModel):
    id: int


class HeroView(SQLModel):
    name: str
    team: TeamView | None


class Page(pydantic.BaseModel):
    rows: list[Hero]
    first: Any = None


@pytest.fixture
def engine(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path / 'heroes.db'}", poolclass=NullPool)
    SQLModel.metadata.create_all(engine)
    return engine


@pytest.fixture
def session(engine):
    with Session(engine) as session:
        yield session


@pytest.mark.parametrize("precheck", [True, False])
def test_a_table_is_built_as_model_validate_builds_it(precheck):
    schema = as_schema(Hero, precheck=precheck)
    RUNS.clear()
    hero = schema.validate(ADA).value
    assert len(RUNS) == 1
    assert (hero.name, hero.born) == ("Ada", date(1815, 12, 10))
    assert hero.model_dump() == Hero.model_validate(ADA).model_dump()
    assert schema.validate(ADA | {"name": "root"}).issues == (Issue("is reserved", ("name",)),)
    assert_strict(Hero)


def test_a_table_is_validated_inside_other_types():
    assert as_schema(list[Team | Hero]).validate([ADA]).value[0].name == "Ada"
    assert paths(dict[str, Hero | None], {"a": ADA | {"name": "root"}}) == [("a", "name")]


@pytest.mark.skipif(pydantic.VERSION < "2.13", reason="pydantic reuses each model's own validator")
def test_a_table_is_validated_inside_a_model():
    assert as_schema(Page).validate({"rows": [ADA]}).value.rows[0].born == date(1815, 12, 10)
    assert paths(Page, {"rows": [ADA | {"name": "root"}]}) == [("rows", 0, "name")]


@pytest.mark.parametrize(
    ("returns", "wrap", "data"),
    [
        (Hero, lambda hero: hero, SAVED),
        (Team | Hero | None, lambda hero: hero, SAVED),
        (HeroView, lambda hero: hero, {"name": "Ada", "team": None}),
        (list[Hero], lambda hero: [hero], [SAVED]),
        (Any, lambda hero: {"hero": hero}, {"hero": SAVED}),
        (Page, lambda hero: Page(rows=[hero]), {"rows": [SAVED], "first": None}),
        (Page, lambda hero: Page(rows=[], first=hero), {"rows": [], "first": SAVED}),
        (Hero, lambda hero: SAVED | {"password": "hush"}, SAVED),
    ],
)
def test_a_row_can_be_returned_after_a_commit(session, returns, wrap, data):
    @tool
    def save(hero: Hero) -> returns:
        """Save a hero."""
        session.add(hero)
        session.commit()
        return wrap(hero)

    assert asyncio.run(Toolset([save]).acall("save", ADA)).data == data
    assert session.exec(select(Hero)).one().model_dump(mode="json") == SAVED


def test_another_model_may_show_a_row_with_its_relationship(session):
    session.add(hero := Hero(name="Ada", born=date.min, team=Team(id=7)))
    session.commit()
    assert as_schema(HeroView).dump(hero) == {"name": "Ada", "team": {"id": 7}}


def test_a_row_that_outlives_its_session_says_how_to_keep_it(engine):
    @tool
    def save(hero: Hero) -> Hero:
        """Save a hero."""
        with Session(engine) as session:
            session.add(hero)
            session.commit()
            return hero

    result = Toolset([save]).call("save", ADA)
    assert result.kind == "invalid_output"
    assert "session.refresh(row)" in result.text

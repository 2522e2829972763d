"""marshmallow-sqlalchemy, on a SQLite file."""

import asyncio
import enum
from datetime import date
from decimal import Decimal
from typing import Annotated

import pytest
import sqlalchemy as sa
from marshmallow import fields
from marshmallow_sqlalchemy import SQLAlchemyAutoSchema, auto_field
from marshmallow_sqlalchemy.fields import Nested
from sqlalchemy.orm import (
    DeclarativeBase,
    Mapped,
    mapped_column,
    relationship,
    scoped_session,
    sessionmaker,
)
from sqlalchemy.util import ThreadLocalRegistry

from standard_tool import Toolset, as_schema, tool
from tests.addons.support import agrees, assert_strict, paths, properties

Cover = enum.Enum("Cover", "HARD SOFT")
session = scoped_session(sessionmaker())


class Base(DeclarativeBase):
    pass


class Author(Base):
    __tablename__ = "authors"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(sa.String(8))
    password: Mapped[str | None]
    books: Mapped[list["Book"]] = relationship(back_populates="author")


class Shelf(Base):
    __tablename__ = "shelves"
    room: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)


class Book(Base):
    __tablename__ = "books"
    __table_args__ = (sa.ForeignKeyConstraint(["room", "number"], [Shelf.room, Shelf.number]),)
    isbn: Mapped[str] = mapped_column(primary_key=True)
    published: Mapped[date | None]
    cover: Mapped[Cover | None]
    price: Mapped[Decimal | None] = mapped_column(sa.Numeric(6, 2))
    author_id: Mapped[int] = mapped_column(sa.ForeignKey(Author.id))
    room: Mapped[str | None]
    number: Mapped[int | None]
    author: Mapped[Author] = relationship(back_populates="books")
    shelf: Mapped[Shelf | None] = relationship()


class Options:
    sqla_session = session
    load_instance = True
    include_relationships = True


class AuthorSchema(SQLAlchemyAutoSchema):
    class Meta(Options):
        model = Author

    password = auto_field(load_only=True)


class BookSchema(SQLAlchemyAutoSchema):
    class Meta(Options):
        model = Book

    cover = fields.Enum(Cover, allow_none=True)  # Older versions cannot load their own.


class DeepSchema(AuthorSchema):
    books = Nested(BookSchema, many=True, exclude=["author", "shelf"])


@pytest.fixture(autouse=True)
def engine(tmp_path):
    engine = sa.create_engine(f"sqlite:///{tmp_path / 'books.db'}", poolclass=sa.NullPool)
    Base.metadata.create_all(engine)
    session.registry = ThreadLocalRegistry(session.session_factory)  # Threads outlive a test.
    session.configure(bind=engine, autoflush=False)
    session.add_all([Author(id=1, name="Ada", books=[Book(isbn="a")]), Shelf(room="A", number=2)])
    session.commit()
    yield engine
    session.remove()


BOOK = {"isbn": "a", "published": "2026-03-01", "cover": "HARD", "price": "9.50", "author": 1}


@pytest.mark.parametrize(
    ("native", "data"),
    [
        (AuthorSchema, {"id": 1, "name": "Ada", "password": "hush", "books": ["a"]}),
        (BookSchema, BOOK | {"shelf": {"room": "A", "number": 2}}),
        (BookSchema, BOOK | {"shelf": None}),
        (DeepSchema, {"id": 1, "name": "Ada", "books": [{"isbn": "a", "cover": "SOFT"}]}),
    ],
)
def test_a_row_is_loaded_and_dumped_with_its_relationships(native, data):
    assert "password" not in agrees(native, native(), data)
    assert_strict(native)


def test_a_relationship_is_the_key_of_the_other_row():
    assert properties(BookSchema)["author"] == {
        "type": "integer",
        "description": "The id of the Author.",
    }
    assert properties(AuthorSchema)["books"]["items"]["type"] == "string"
    wrong = BOOK | {"author": "Ada", "shelf": {"room": "A"}}
    assert paths(BookSchema, wrong) == [("author",), ("shelf", "number")]
    assert paths(AuthorSchema, {"name": "Ada Lovelace"}) == [("name",)]


def test_a_mapping_may_hold_the_keys_already():
    assert as_schema(BookSchema).dump(BOOK) == BOOK


def test_a_session_that_is_given_to_an_instance_reaches_the_nested_schemas(engine):
    with sa.orm.Session(engine) as own:
        data = {"id": 1, "name": "Ada", "books": [{"isbn": "a"}]}
        assert as_schema(DeepSchema(session=own)).validate(data).value.books == [own.get(Book, "a")]


@pytest.mark.parametrize("timeout", [None, 60])
def test_a_row_from_a_scoped_session_is_saved_under_acall(engine, timeout):
    Row = Annotated[Author, AuthorSchema]

    @tool(timeout=timeout)
    def rename(author: Row) -> Row:
        """Save an author."""
        session.commit()
        return author

    result = asyncio.run(Toolset([rename]).acall("rename", {"id": 1, "name": "Augusta"}))
    assert result.data == {"id": 1, "name": "Augusta", "books": ["a"]}
    with engine.connect() as connection:
        assert connection.scalar(sa.select(Author.name)) == "Augusta"

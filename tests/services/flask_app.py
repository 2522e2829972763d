"""A Flask and SQLAlchemy application, with the manual's hook."""

from contextlib import contextmanager
from typing import Annotated

from flask import Flask
from flask_sqlalchemy import SQLAlchemy
from marshmallow import Schema, fields
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError
from werkzeug.exceptions import HTTPException

from standard_tool import ToolError, Toolset, tool
from tests.services.endings import end

app = Flask(__name__)
app.config["SQLALCHEMY_DATABASE_URI"] = "postgresql+psycopg://"
db = SQLAlchemy(app)


class Order(db.Model):
    __tablename__ = "orders"
    number = db.Column(db.Integer, primary_key=True)
    follows = db.Column(db.Integer)


class OrderSchema(Schema):
    number = fields.Integer(required=True)
    follows = fields.Integer(allow_none=True)


@contextmanager
def unit_of_work(call):
    with app.app_context():
        try:
            yield
            db.session.commit()
        except HTTPException as error:
            raise ToolError(f"{error.code}: {error.description}") from error
        except IntegrityError as error:
            raise ToolError("409: that conflicts with a saved row") from error


@tool
def place(order: Annotated[dict, OrderSchema], ending: str) -> OrderSchema:
    """Place an order."""
    db.session.add(row := Order(**order))
    db.session.flush()
    if ending == "miss":
        db.get_or_404(Order, -1)
    end(ending, row.number, lambda sql: db.session.execute(text(sql)))
    return row


@tool
def borrowed() -> int:
    """Count the connections that are out of the pool."""
    return db.engine.pool.checkedout()


tools = Toolset([place, place.replace(name="hurry", timeout=0.05), borrowed], hooks=[unit_of_work])

"""An existing Flask app as tools, each call as its own user. It needs flask-smorest and SQLAlchemy.

    standard-tool serve examples/flask_service.py:by_schemas --http
    standard-tool serve examples/flask_service.py:by_openapi --http

Send `Authorization: Bearer ada-token`, or `bob-token`. The data is in `$DATABASE`, or `flask.db`.
"""

import os
from contextlib import contextmanager
from typing import Annotated

import httpx
from flask import Flask, g, request
from flask_smorest import Api, Blueprint, abort
from marshmallow import Schema, fields, validate
from sqlalchemy import create_engine, func, select
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, sessionmaker
from werkzeug.exceptions import HTTPException

from standard_tool import ToolCall, ToolError, Toolset, tool
from standard_tool.integrations.openapi import tools_from

# The app, which knows nothing of tools

USERS = {"Bearer ada-token": "ada", "Bearer bob-token": "bob"}
PAGE_SIZE, MAX_TASKS = 2, 3


class Base(DeclarativeBase):
    pass


class Task(Base):
    __tablename__ = "tasks"
    id: Mapped[int] = mapped_column(primary_key=True)
    owner: Mapped[str]
    title: Mapped[str]
    done: Mapped[bool]


class TaskSchema(Schema):
    id = fields.Integer(dump_only=True)
    title = fields.String(required=True, validate=validate.Length(1, 80))
    done = fields.Boolean(load_default=False)


class PagingSchema(Schema):
    page = fields.Integer(load_default=1, validate=validate.Range(1, 10_000))


class PageSchema(Schema):
    count = fields.Integer(required=True)
    results = fields.Nested(TaskSchema, many=True, required=True)


engine = create_engine(f"sqlite:///{os.environ.get('DATABASE', 'flask.db')}")
Session = sessionmaker(engine)
Base.metadata.create_all(engine)


def authenticate(headers):
    return USERS.get(headers.get("Authorization")) or abort(401, message="Invalid token.")


def count_tasks():
    return g.db.scalar(select(func.count()).where(Task.owner == g.user))


def page_of_tasks(page):
    query = select(Task).filter_by(owner=g.user).order_by(Task.id)
    rows = g.db.scalars(query.limit(PAGE_SIZE).offset((page - 1) * PAGE_SIZE))
    return {"count": count_tasks(), "results": rows.all()}


def add_task(values):
    g.db.add(task := Task(owner=g.user, **values))
    if count_tasks() > MAX_TASKS:  # The row is written by now, so this needs a rollback.
        abort(409, message="You have too many tasks.")
    return task


def change_task(id, changes):
    task = g.db.get(Task, id)
    if task is None or task.owner != g.user:
        abort(404, message="No Task matches the given query.")
    for name, value in changes.items():
        setattr(task, name, value)
    return task


app = Flask(__name__)
app.config.update(API_TITLE="Tasks", API_VERSION="1", OPENAPI_VERSION="3.1.0")
views = Blueprint("tasks", __name__)


@app.before_request
def begin():
    g.db = Session()
    g.user = authenticate(request.headers)


@app.after_request
def end(response):
    with g.db:
        if response.status_code < 400:
            g.db.commit()
    return response


@views.get("/tasks")
@views.doc(operationId="tasks_list", summary="List your tasks, a page at a time.")
@views.arguments(PagingSchema, location="query")
@views.response(200, PageSchema)
def list_view(paging):
    return page_of_tasks(**paging)


@views.post("/tasks")
@views.doc(operationId="tasks_create", summary="Add a task.")
@views.arguments(TaskSchema)
@views.response(201, TaskSchema)
def create_view(values):
    return add_task(values)


@views.patch("/tasks/<int:id>")
@views.doc(operationId="tasks_partial_update", summary="Change some fields of a task.")
@views.arguments(TaskSchema(partial=True))
@views.response(200, TaskSchema)
def update_view(changes, id):
    return change_task(id, changes)


api = Api(app)
api.register_blueprint(views)


# Glue: through the schemas


@contextmanager
def as_user(call: ToolCall):
    with app.app_context(), Session.begin() as g.db:  # Rolls back unless the call succeeds.
        try:
            g.user = authenticate(call.context.request.headers)
            yield
        except HTTPException as error:
            raise ToolError(error.data["message"]) from error


@tool(annotations={"readOnlyHint": True})
def tasks_list(paging: Annotated[dict, PagingSchema]) -> PageSchema:
    """List your tasks, a page at a time."""
    return page_of_tasks(**paging)


@tool
def tasks_create(task: Annotated[dict, TaskSchema]) -> TaskSchema:
    """Add a task."""
    return add_task(task)


@tool
def tasks_partial_update(id: int, changes: Annotated[dict, TaskSchema(partial=True)]) -> TaskSchema:
    """Change some fields of a task."""
    return change_task(id, changes)


by_schemas = Toolset([tasks_list, tasks_create, tasks_partial_update], hooks=[as_user])

# Glue: through OpenAPI

by_openapi = tools_from(
    api.spec.to_dict(),
    httpx.Client(transport=httpx.WSGITransport(app), base_url="http://app"),
    headers=lambda context: {"Authorization": context.request.headers.get("Authorization", "")},
)

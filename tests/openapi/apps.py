"""One small pet shop, three times over. Each function gives the document and a client."""

from typing import Annotated

import fastapi
import flask
import flask_smorest
import httpx
import litestar
import marshmallow
import msgspec
import pydantic
from litestar.exceptions import NotAuthorizedException, NotFoundException
from litestar.params import FromPath, FromQuery, JSONBody
from marshmallow import fields, validate
from starlette.testclient import TestClient

KEY = "key-of-the-client"


def in_process(app):
    return httpx.AsyncClient(
        transport=httpx.ASGITransport(app), base_url="http://shop", headers={"X-Key": KEY}
    )


class PetModel(pydantic.BaseModel):
    name: str
    age: int = pydantic.Field(1, gt=0)
    owner: str | None = None
    young: list["PetModel"] = []

    @pydantic.field_validator("name")
    @classmethod
    def free(cls, name):
        if name == "Taken":
            raise ValueError("that name is in use")
        return name


def fastapi_app():
    def authorize(
        key: Annotated[str, fastapi.Depends(fastapi.security.APIKeyHeader(name="X-Key"))],
    ):
        if key != KEY:
            raise fastapi.HTTPException(401)

    app = fastapi.FastAPI(dependencies=[fastapi.Depends(authorize)])

    @app.get("/pets", operation_id="search")
    def search(tags: Annotated[list[str], fastapi.Query()] = (), sold: bool = False):
        return {"tags": tags, "sold": sold}

    @app.get("/pets/all", operation_id="dump")
    def dump():
        return {"route": "all"}

    @app.get("/pets/{name}", operation_id="find")
    def find(name: str):
        if name == "Nobody":
            raise fastapi.HTTPException(404, "no such pet")
        return {"found": name}

    @app.get("/pets/{name}/notes", operation_id="notes")
    def notes(name: str):
        return {"route": "notes"}

    @app.put("/pets/{name}", operation_id="replace")
    def replace(name: str, pet: PetModel, notify: bool = False):
        return {"was": name, "notify": notify, "pet": pet}

    @app.delete("/pets/{name}", operation_id="remove", status_code=204)
    def remove(name: str):
        pass

    return app


def with_fastapi():
    app = fastapi_app()
    return app.openapi(), in_process(app)


def with_test_client():
    app = fastapi_app()
    return app.openapi(), TestClient(app, headers={"X-Key": KEY})


class PetStruct(msgspec.Struct):
    name: str
    age: Annotated[int, msgspec.Meta(gt=0)] = 1
    owner: str | None = None
    young: list["PetStruct"] = []

    def __post_init__(self):
        if self.name == "Taken":
            raise ValueError("that name is in use")


def with_litestar():
    async def guard(connection, _):
        if connection.headers.get("X-Key") != KEY:
            raise NotAuthorizedException

    @litestar.get("/pets", operation_id="search")
    async def search(
        tags: FromQuery[list[str] | None] = None, sold: FromQuery[bool] = False
    ) -> dict:
        return {"tags": tags or [], "sold": sold}

    @litestar.get("/pets/all", operation_id="dump")
    async def dump() -> dict:
        return {"route": "all"}

    @litestar.get("/pets/{name:str}", operation_id="find")
    async def find(name: FromPath[str]) -> dict:
        if name == "Nobody":
            raise NotFoundException("no such pet")
        return {"found": name}

    @litestar.get("/pets/{name:str}/notes", operation_id="notes")
    async def notes(name: FromPath[str]) -> dict:
        return {"route": "notes"}

    @litestar.put("/pets/{name:str}", operation_id="replace")
    async def replace(
        name: FromPath[str], data: JSONBody[PetStruct], notify: FromQuery[bool] = False
    ) -> dict:
        return {"was": name, "notify": notify, "pet": data}

    @litestar.delete("/pets/{name:str}", operation_id="remove")
    async def remove(name: FromPath[str]) -> None:
        pass

    handlers = [search, dump, find, notes, replace, remove]
    app = litestar.Litestar(handlers, guards=[guard], logging_config=None)
    return app.openapi_schema.to_schema(), in_process(app)


class PetSchema(marshmallow.Schema):
    id = fields.Integer(dump_only=True, required=True)
    name = fields.String(required=True)
    age = fields.Integer(load_default=1, validate=validate.Range(min=1))
    owner = fields.String(load_default=None)
    young = fields.List(fields.Nested(lambda: PetSchema), load_default=list)

    @marshmallow.validates("name")
    def free(self, name, **_):
        if name == "Taken":
            raise marshmallow.ValidationError("that name is in use")


class SearchSchema(marshmallow.Schema):
    tags = fields.List(fields.String(), load_default=list)
    sold = fields.Boolean(load_default=False)


class NotifySchema(marshmallow.Schema):
    notify = fields.Boolean(load_default=False)


def with_smorest(version):
    app = flask.Flask(__name__)
    app.config.update(API_TITLE="Shop", API_VERSION="1", OPENAPI_VERSION=version)
    api = flask_smorest.Api(app)
    pets = flask_smorest.Blueprint("pets", __name__)

    @pets.before_request
    def authorize():
        if flask.request.headers.get("X-Key") != KEY:
            flask_smorest.abort(401)

    @pets.get("/pets")
    @pets.doc(operationId="search")
    @pets.arguments(SearchSchema, location="query")
    def search(query):
        return query

    @pets.get("/pets/all")
    @pets.doc(operationId="dump")
    def dump():
        return {"route": "all"}

    @pets.get("/pets/<name>")
    @pets.doc(operationId="find")
    def find(name):
        if name == "Nobody":
            flask_smorest.abort(404, message="no such pet")
        return {"found": name}

    @pets.get("/pets/<name>/notes")
    @pets.doc(operationId="notes")
    def notes(name):
        return {"route": "notes"}

    @pets.put("/pets/<name>")
    @pets.doc(operationId="replace")
    @pets.arguments(PetSchema)
    @pets.arguments(NotifySchema, location="query")
    def replace(pet, query, name):
        return {"was": name, "pet": pet, **query}

    @pets.delete("/pets/<name>")
    @pets.doc(operationId="remove")
    @pets.response(204)
    def remove(name):
        pass

    api.register_blueprint(pets)
    client = httpx.Client(
        transport=httpx.WSGITransport(app), base_url="http://shop", headers={"X-Key": KEY}
    )
    return api.spec.to_dict(), client


APPS = {
    "fastapi": with_fastapi,
    "fastapi-test-client": with_test_client,
    "litestar": with_litestar,
    "flask-smorest-3.0": lambda: with_smorest("3.0.3"),
    "flask-smorest-3.1": lambda: with_smorest("3.1.0"),
}

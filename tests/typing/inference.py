"""What users' type checkers infer. mypy and pyright check this file; nothing runs it."""

from collections.abc import AsyncGenerator, Generator
from contextlib import asynccontextmanager, contextmanager
from typing import Annotated, Any, Literal, assert_type

import marshmallow
import msgspec
import pydantic

from standard_tool import (
    Bridge,
    FromContext,
    Issue,
    Media,
    StandardSchemaV1,
    StandardToolV0,
    Tool,
    ToolCall,
    ToolResult,
    Toolset,
    as_schema,
    standard_tool,
    tool,
    with_formatted_output,
)


class City(msgspec.Struct):
    name: str


class Model(pydantic.BaseModel):
    n: int


class Loaded(marshmallow.Schema):
    pass


class Session:
    pass


def schemas() -> None:
    assert_type(as_schema(City), Bridge[City])
    assert_type(as_schema(Model), Bridge[Model])
    assert_type(as_schema(list[City]), Bridge[list[City]])
    assert_type(as_schema(Loaded), Bridge[Any])
    assert_type(as_schema({"type": "string"}), Bridge[Any])
    result = as_schema(City).validate({})
    if result.issues is None:
        assert_type(result.value, City)
    else:
        assert_type(result.issues, tuple[Issue, ...])


async def fetch(city: City, session: Session) -> int:
    return len(city.name)


def encoded(outcome: str | Exception) -> bytes:
    return str(outcome).encode()


async def built() -> None:
    named = standard_tool(name="", description="", input_schema=City, execute=lambda c: c.name)
    assert_type(named, Tool[str, object])
    assert_type(named.execute({}), str)
    assert_type(await named.aexecute({}), str)
    assert_type(with_formatted_output(named).execute({}), str | dict[str, str])
    assert_type(with_formatted_output(named, encoded).execute({}), bytes)

    fetched = standard_tool(name="", description="", input_schema=City, execute=fetch)
    assert_type(await fetched.execute({}, Session()), int)
    assert_type(await fetched.aexecute({}, Session()), int)
    assert_type(await with_formatted_output(fetched).execute({}), int | dict[str, str])
    await fetched.execute({}, "not a session")  # type: ignore[arg-type]

    loaded = standard_tool(name="", description="", input_schema=Loaded, execute=lambda d: len(d))
    assert_type(loaded.execute({}), int)
    standard_tool(name="", description="", input_schema=Annotated[int, ""], execute=lambda n: n)
    standard_tool(name="", description="", input_schema=Literal[1], execute=lambda n: n)
    standard_tool(name="", description="", input_schema=City | None, execute=lambda c, meta: c)
    standard_tool(name="", description="", input_schema={"type": "string"}, execute=lambda s: s)
    standard_tool(name="", description="", input_schema=pydantic.TypeAdapter(int), execute=str)
    standard_tool(name="", description="", input_schema=Loaded(), execute=lambda d: d)
    standard_tool(name="", description="", input_schema=City, execute=lambda c, m: c).execute({}, 1)
    assert_type(standard_tool(name="", description="", execute=lambda: b"").execute(), bytes)
    assert_type(await Toolset([named, fetched]).acall("name"), ToolResult)


@tool
def add(a: int, b: int = 1) -> int:
    return a + b


@tool(timeout=1)
async def greet(name: str, session: Annotated[Session, FromContext]) -> str:
    return name


class Shop:
    @tool
    def price(self, sku: str) -> float:
        return 1.0


async def decorated() -> None:
    assert_type(add(1), int)
    assert_type(with_formatted_output(add).execute({}), int | dict[str, str])
    assert_type(add.execute({}), int)
    add("1")  # type: ignore[arg-type]
    assert_type(await greet("", Session()), str)
    assert_type(await greet.aexecute({}), str)
    assert_type(Shop().price("sku"), float)


class Verdict:
    value: object = None
    issues: None = None


class OwnSchema:
    def validate(self, data: object) -> Verdict:
        return Verdict()

    def to_json_schema(self, *, target: str) -> dict[str, Any]:
        return {}


class OwnTool:
    name = "own"
    title = None
    description = ""
    input_schema = OwnSchema()
    output_schema = None

    def execute(self, arguments: dict[str, int], context: object = None) -> int:
        return 1


conforming_schemas: list[StandardSchemaV1] = [OwnSchema(), as_schema(City)]
conforming_tools: list[StandardToolV0] = [OwnTool(), add, greet, Shop().price]


@contextmanager
def audit(call: ToolCall) -> Generator[None]:
    yield
    assert_type(call.result, ToolResult | None)


@asynccontextmanager
async def throttle(call: ToolCall) -> AsyncGenerator[None]:
    yield


async def guard(call: ToolCall) -> None:
    assert_type(call.id, str | None)


@tool(needs_approval=lambda call: call.arguments["cents"] > 100, meta={"owner": "billing"})
def refund(cents: int, user: Annotated[str, FromContext("user")]) -> Media:
    return Media.from_path("receipt.pdf")


def guarded() -> None:
    renamed = refund.replace(name="pay_back", needs_approval=lambda call: call.context is None)
    assert_type(renamed(1, "ada"), Media)
    assert_type(renamed.execute({}, context={"user": "ada"}), Media)
    refund.replace(nmae="pay_back")  # type: ignore[call-arg]
    tools = Toolset([renamed, add], hooks=[audit, throttle, guard, lambda call: None])
    result = tools.with_hooks(audit).searchable(keep=["add"]).call("add", approved=True)
    assert_type(result.media, tuple[Media, ...])
    tools.with_hooks(encoded)  # type: ignore[arg-type]

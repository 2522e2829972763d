import asyncio
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import Annotated

import msgspec
import pytest

from standard_tool import (
    FromContext,
    SchemaError,
    StandardToolValidationError,
    ToolError,
    Toolset,
    standard_tool,
    tool,
    with_formatted_output,
)


class Pair(msgspec.Struct):
    a: int
    b: int


class Awkward(Exception):
    def __init__(self, code, reason):
        super().__init__(f"{code} {reason}")


@tool
async def whoami(n: int, user: Annotated[int, FromContext]) -> tuple[int, int]:
    await asyncio.sleep(0)
    return n, user


@tool
def explode():
    raise Awkward(500, "no")


class Shop:
    def __init__(self, stock):
        self.stock = stock

    @tool
    def left(self, sold: int) -> int:
        return self.stock - sold


def multiply(pair):
    return pair.a * pair.b


add = standard_tool(name="add", description="", input_schema=Pair, execute=lambda p: p.a + p.b)
TOOLS = Toolset([add, explode, standard_tool(name="one", description="", execute=lambda: 1)])


def test_tools_results_and_errors_cross_to_a_spawned_process():
    pair = {"a": 2, "b": 3}
    times = standard_tool(name="times", description="", input_schema=Pair, execute=multiply)
    made_later = Toolset([add, whoami, with_formatted_output(times), Shop(9).left]).prefixed("")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(add.execute, pair).result() == 5
        assert pool.submit(TOOLS.call, "one").result() == TOOLS.call("one")
        assert pool.submit(made_later.call, "add", pair).result().data == 5
        assert pool.submit(made_later.call, "times", pair).result().data == 6
        assert pool.submit(made_later.call, "left", {"sold": 2}).result().data == 7
        assert pool.submit(made_later.call, "whoami", {"n": "1"}, 2).result().data == [1, 2]
        assert "500 no" in str(pool.submit(TOOLS.call, "explode").result().exception)
        with pytest.raises(StandardToolValidationError) as caught:
            pool.submit(add.execute, {"a": 1}).result()
    assert (caught.value.target, caught.value.issues[0].path) == ("input", ("b",))


@pytest.mark.parametrize("error", [ToolError("no"), SchemaError("no")])
def test_errors_pickle(error):
    assert repr(pickle.loads(pickle.dumps(error))) == repr(error)


def test_meta_never_crosses_between_calls():
    tools = Toolset([whoami])

    async def batch(start):
        # Every other call needs repair, whose lazy caches are shared.
        users = range(start, start + 50)
        calls = (tools.acall("whoami", {"n": str(u) if u % 2 else u}, u) for u in users)
        return [result.data for result in await asyncio.gather(*calls)]

    with ThreadPoolExecutor(8) as pool:
        batches = pool.map(lambda start: asyncio.run(batch(start)), range(0, 800, 50))
    assert [pair for batch in batches for pair in batch] == [[u, u] for u in range(800)]


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def test_importing_loads_only_the_required_packages():
    code = """
import sys
before = set(sys.modules)
import standard_tool
new = {name.partition(".")[0] for name in set(sys.modules) - before}
generated = ("_sysconfig", "_missing_stdlib")  # Parts of Python that are written when it is built.
print(sorted(name for name in new - sys.stdlib_module_names if not name.startswith(generated)))
"""
    required = ["jiter", "msgspec", "standard_tool", "typing_extensions", "typing_inspection"]
    assert run(code).stdout.strip() == repr(required)


def test_a_plain_tool_loads_no_other_validator():
    code = """
import sys
from standard_tool import tool
@tool
def f(n: int) -> int: return n
f.execute({"n": 1})
print({"pydantic", "attr", "cattrs", "marshmallow"} & set(sys.modules))
"""
    assert run(code).stdout.strip() == "set()"


class Files:
    @tool
    def delete(self, name: str) -> str:
        return name

    delete_if_approved = delete.replace(needs_approval=True)


def test_a_method_under_a_second_name_keeps_its_own_options():
    tools = pickle.loads(pickle.dumps(Toolset([Files().delete_if_approved])))
    assert tools.call("delete", {"name": "a"}).kind == "needs_approval"
    assert tools.call("delete", {"name": "a"}, approved=True).data == "a"

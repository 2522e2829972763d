"""What it costs to get going: the import with a first call, and a thousand definitions."""

import os
import statistics
import subprocess
import sys
import tempfile

ROUNDS = 9
PROGRAMS = {
    "import, first msgspec tool and call": '''
import msgspec
from standard_tool import Toolset, tool

class City(msgspec.Struct):
    name: str

@tool
def echo(city: City) -> City:
    """Give the city back."""
    return city

assert Toolset([echo]).call("echo", '{"name": "Paris"}').data == {"name": "Paris"}
''',
    "import pydantic-ai": "import pydantic_ai",
}

# Each tool has bounds of its own, so that no cache can stand in for the work.
FUNCTIONS = '''
from typing import Annotated, Literal
import msgspec, pydantic

def with_model(n, base, bound):
    fields = dict(city=str, days=Annotated[int, bound(le=n)], units=Literal["metric", "imperial"])
    fields |= dict(hourly=bool, min_rain=float)
    model = type(base)(f"Query{n}", (base,), {"__annotations__": fields, "__module__": __name__})

    async def forecast(query: model) -> str:
        """Give the forecast."""

    return forecast

def with_parameters(n, base, bound):
    async def forecast(
        city: str,
        days: Annotated[int, bound(le=n)],
        units: Literal["metric", "imperial"],
        hourly: bool,
        min_rain: float,
    ) -> str:
        """Give the forecast."""

    return forecast
'''
LIBRARIES = {
    "msgspec": "msgspec.Struct, msgspec.Meta",
    "pydantic": "pydantic.BaseModel, pydantic.Field",
}
OURS = (
    "from standard_tool import Toolset, tool\nfrom standard_tool.providers import openai_chat",
    "listed = openai_chat.definitions(Toolset(tool(f, name=n) for n, f in functions.items()))",
)
THEIRS = (
    "from pydantic_ai import FunctionToolset, Tool",
    "tools = FunctionToolset([Tool(f, name=n) for n, f in functions.items()]).tools\n"
    "listed = [each.tool_def for each in tools.values()]",
)


def medians(programs, rounds):
    """Time each (setup, code) in fresh processes, in turn, with the bytecode already cached."""
    samples = {name: [] for name in programs}
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        for _ in range(rounds + 1):
            for name, (setup, code) in programs.items():
                clock = "time.process_time()"
                program = f"import time\n{setup}\nstart = {clock}\n{code}\nprint({clock} - start)"
                command = [sys.executable, "-W", "ignore", "-c", program]  # Of over 128 tools.
                output = subprocess.check_output(command, env=env)
                samples[name].append(float(output))
    return {name: statistics.median(times[1:]) for name, times in samples.items()}


def defining(program, form, library):
    imports, code = program
    made = f'functions = {{f"t{{n}}": {form}(n, {LIBRARIES[library]}) for n in range(1000)}}'
    return f"{imports}\n{FUNCTIONS}\n{made}", f"{code}\nassert len(listed) == 1000"


def row(name, ours, theirs):
    print(f"| {name} | {ours * 1e3:.0f} | {theirs * 1e3:.0f} | {ours / theirs:.2f} |")


def run():
    print("| Job | standard-tool (ms) | pydantic-ai (ms) | Ratio |\n|---|--:|--:|--:|")
    times = medians({name: ("", code) for name, code in PROGRAMS.items()}, ROUNDS)
    row(next(iter(PROGRAMS)), *times.values())
    for form, label in ("with_model", "a model"), ("with_parameters", "five parameters"):
        programs = {library: defining(OURS, form, library) for library in LIBRARIES}
        times = medians(programs | {"theirs": defining(THEIRS, form, "pydantic")}, ROUNDS)
        for library in LIBRARIES:
            row(f"1,000 tools of {label}, {library}", times[library], times["theirs"])

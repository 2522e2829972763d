"""Makes docs/api.md from the public names' docstrings: python -m tests.api_reference"""

import ast
import inspect
import pkgutil
import re
import textwrap
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import standard_tool
import standard_tool_bridges

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
INTRODUCTION = """\
# API reference

Every public name, made from its docstring by `python -m tests.api_reference`. Later releases keep
these working. What is not listed here is private, with or without an underscore."""
CONSTANTS = {"CASES": "Every case of the suite, to parametrize a test that calls `Suite.test`."}
SECTION = re.compile(r"^(Args|Attributes|Returns|Raises|Yields):\n((?:    .*\n?)+)", re.MULTILINE)


def load(name):
    """Import a module. An export whose framework is not in `all` is read from its source."""
    if name.rpartition(".")[2] not in ("adk", "llamaindex", "strands"):
        return import_module(name)
    source = ast.parse(Path(find_spec(name).origin).read_text("utf-8"))
    statements = [
        "from __future__ import annotations",
        *(line for line in map(ast.unparse, source.body) if line.startswith("__all__")),
        *(ast.unparse(node) for node in source.body if isinstance(node, ast.FunctionDef)),
    ]
    module = ModuleType(name, ast.get_docstring(source))
    exec("\n".join(statements), vars(module))
    return module


def public_modules():
    for package in (standard_tool, standard_tool_bridges):
        found = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        modules = [package, *(load(each.name) for each in found if "._" not in each.name)]
        yield from (module for module in modules if hasattr(module, "__all__"))


def as_markdown(docstring):
    def section(match):
        body = textwrap.dedent(match[2])
        if match[1] in ("Returns", "Yields"):
            return f"{match[1]}: {body}"
        entries = re.sub(r"^(\S+):", r"- `\1`:", body, flags=re.MULTILINE)
        return f"{match[1]}:\n\n{entries}"

    return SECTION.sub(section, inspect.cleandoc(docstring))


def heading(name, thing):
    """The name as it is called. What users never construct has no parameters."""
    function = thing.__init__ if isinstance(thing, type) else thing
    is_made_by_users = inspect.isroutine(function) and "Private" not in (function.__doc__ or "")
    if (
        not is_made_by_users
        or not hasattr(function, "__code__")
        or getattr(thing, "_is_protocol", 0)
    ):
        return name
    declared = inspect.signature(function).parameters.values()
    public = (each for each in declared if each.name != "self" and not each.name.startswith("_"))
    parameters = [each.replace(annotation=each.empty) for each in public]
    signature = re.sub(r"=<.*?>|=Ellipsis", "=...", str(inspect.Signature(parameters)))
    return f"{'await ' * inspect.iscoroutinefunction(thing)}{name}{signature}"


def members(cls):
    """The public methods and properties that a class adds to its public bases."""
    inherited = {name for base in cls.__mro__[1:] for name in dir(base)}
    for name, member in vars(cls).items():
        is_member = isinstance(member, property | classmethod) or inspect.isfunction(member)
        if is_member and not name.startswith("_") and name not in inherited:
            yield name, member if isinstance(member, property) else getattr(cls, name)


def entries():
    """Yield the level, the heading and the docstring of each part. A name is described once."""
    described = {}
    for module in list(public_modules()):  # Held, so that no id is used twice.
        yield 2, module.__name__, module.__doc__
        repeats = {}
        for name in sorted(module.__all__, key=str.lower):
            thing = getattr(module, name)
            home = described.setdefault(id(getattr(thing, "__func__", thing)), module.__name__)
            if home != module.__name__:
                repeats.setdefault(home, []).append(f"`{name}`")
            elif callable(thing):
                yield 3, heading(name, thing), thing.__doc__
                for key, member in members(thing) if isinstance(thing, type) else ():
                    yield 4, heading(f"{name}.{key}", member), member.__doc__
            else:
                yield 3, name, CONSTANTS.get(name)
        for home, names in repeats.items():
            yield 0, "", f"{', '.join(names)}: as in `{home}`."


def reference():
    parts = [INTRODUCTION]
    for level, title, docstring in entries():
        parts += [f"{'#' * level} `{title}`"] * bool(level) + [as_markdown(docstring or "").strip()]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")

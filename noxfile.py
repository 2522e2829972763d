"""`nox` runs lint, typing, the conformance matrix and the tests. `.ci/run` runs the rest too."""

import os
import re
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv|virtualenv"
nox.options.parallel = "auto"

# The tests start hundreds of processes, and each would compile the SDKs again without a cache.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

PROJECT = nox.project.load_toml("pyproject.toml")
EXTRAS = PROJECT["project"]["optional-dependencies"]
BRIDGES = ["pydantic", "msgspec", "attrs", "marshmallow", "drf", "mashumaro", "json_schema"]
HOSTS = ["adk", "strands", "llamaindex"]
EXPORTS = ["langchain", "pydantic-ai", "openai-agents", "genkit", "fastmcp", *HOSTS]
PYTHONS = ["3.12", "3.13", "3.14", "3.15"]
REAL_PACKAGES = {
    "lsprotocol": ["lsprotocol==2025.0.0"],
    "aiotgbot": ["aiotgbot==0.18.6"],
    "pygitguardian": ["pygitguardian==1.35.0"],
    "mcp_types": ["mcp-types"],
    "oscar_api": ["django-oscar-api==3.3.0", "factory-boy"],
}
# Integrations whose lowest versions go together: their extras, their tests, and what those need.
FLOORS = {
    "web": (
        "http openapi opentelemetry pydantic",
        "http test_opentelemetry.py hosts/test_old_fastapi.py frameworks/test_as_pydantic.py "
        "openapi/test_bodies.py openapi/test_exchange.py openapi/test_users.py",
        "fastapi==0.115.0 flask-smorest httpx2 openapi-spec-validator opentelemetry-sdk "
        "python-multipart",
    ),
    "mcp": (
        "mcp fastmcp openapi",
        "mcp/test_server.py mcp/test_approval.py mcp/test_tools_from.py frameworks/test_fastmcp.py",
        "",
    ),
    "frameworks": (
        "langchain pydantic-ai openai-agents genkit",
        "frameworks/test_tools_from.py frameworks/test_from_langchain.py "
        "frameworks/test_from_pydantic_ai.py frameworks/test_from_openai_agents.py "
        "frameworks/test_from_genkit.py",
        "langchain",
    ),
    "hosts": (" ".join(HOSTS), " ".join(f"hosts/test_{host}.py" for host in HOSTS), ""),
}
VALIDATORS = {
    "pydantic": "pydantic",
    "attrs": "cattrs",
    "marshmallow": "marshmallow",
    "drf": "rest_framework",
    "mashumaro": "mashumaro",
}
MATRIX = "tests/conformance/test_bridges.py"
CORE_TESTS = ["tests/core", "tests/bridges", "tests/conformance", "tests/test_mixing.py"]
IN_PARALLEL = ["-n", "auto", "--maxprocesses=8", "--dist=loadfile", "--no-loadscope-reorder"]


def install(session, *extras, groups=("test",), also=()):
    project = f".[{','.join(extras)}]" if extras else "."
    session.install("-e", project, *nox.project.dependency_groups(PROJECT, *groups), *also)


def lowest_pins(needs):
    return [re.sub(r">=([\d.]+).*", r"==\1", need) for need in needs]


def assert_no_validator_but(session, bridge):
    # attrs itself comes with jsonschema, the suite's judge.
    others = [module for name, module in VALIDATORS.items() if name != bridge]
    absent = f"import importlib.util as u; assert not any(map(u.find_spec, {others}))"
    session.run("python", "-c", absent)


def install_bridge(session, bridge, pins=()):
    install(session, "conformance", *([bridge] if bridge in EXTRAS else []), also=pins)
    assert_no_validator_but(session, bridge)


# The longest session comes first, and the others run beside it.
@nox.session(allow_parallel=True)
def tests(session):
    """All bridges together, with the providers, the integrations and the manual's examples."""
    install(session, "all", groups=("test", "peers"))
    session.run("pytest", "-q", *(session.posargs or [*IN_PARALLEL, f"--ignore={MATRIX}"]))


@nox.session(allow_parallel=True)
def lint(session):
    """ruff and import-linter."""
    install(session, groups=("lint",))
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("lint-imports")


@nox.session(allow_parallel=True)
def typing(session):
    """Strict mypy on the source; mypy and pyright on what users' code infers."""
    install(session, "all", groups=("test", "typing", "peers"))
    session.run("mypy", "src", "tests/typing")
    session.run("pyright", "tests/typing", env={"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"})


@nox.session(allow_parallel=True)
@nox.parametrize("bridge", BRIDGES, ids=BRIDGES)
def conformance(session, bridge):
    """The conformance suite on one bridge, with no other optional validator installed."""
    install_bridge(session, bridge)
    session.run("pytest", "-q", MATRIX, "-k", bridge)


@nox.session(default=False, tags=["ci"])
@nox.parametrize("bridge", BRIDGES, ids=BRIDGES)
def lowest(session, bridge):
    """The suite and a bridge's own tests, at the lowest versions that pyproject.toml declares."""
    declared = PROJECT["project"]["dependencies"] + EXTRAS.get(bridge, []) + EXTRAS["conformance"]
    install_bridge(session, bridge, lowest_pins(declared))
    session.run("pytest", "-q", MATRIX, "-k", bridge)
    if own := sorted(Path("tests/bridges").glob(f"test_{bridge}*.py")):
        session.run("pytest", "-q", *own)


@nox.session(default=False, tags=["ci"])
@nox.parametrize("group", list(FLOORS), ids=list(FLOORS))
def floors(session, group):
    """The integrations' tests, at the lowest versions that pyproject.toml declares."""
    extras, paths, peers = map(str.split, FLOORS[group])
    pins = lowest_pins(need for extra in extras for need in EXTRAS[extra])
    install(session, "bridges", "conformance", *extras, also=[*pins, *peers])
    tests = [f"tests/{path}" for path in paths]
    if exports := [extra for extra in extras if extra in EXPORTS]:
        tests.append("tests/frameworks/test_export.py")
    # Old versions use what is since deprecated, and Starlette's test client leaves streams open.
    ignored = "DeprecationWarning", "PendingDeprecationWarning", "ResourceWarning"
    options = ["-q", *(f"-Wignore::{warning}" for warning in ignored)]
    # FastMCP 4.0's client builds no object for a recursive schema, whoever serves it.
    options += ["-k", "not test_its_client_unwraps", *session.posargs]
    session.run("pytest", *options, *tests, env={"STANDARD_TOOL_HOSTS": " ".join(exports)})


@nox.session(default=False, tags=["ci"])
def reader(session):
    """The conformance suite on the reader of plain types, with no optional validator installed."""
    install(session, "conformance", also=["annotated-types"])
    assert_no_validator_but(session, None)
    names = "types_conformance", "types", "results"
    session.run("pytest", "-q", *(f"tests/core/test_{name}.py" for name in names))


@nox.session(default=False, tags=["ci"])
def no_extras(session):
    """The core, from a wheel with only its required dependencies."""
    session.install(".", *nox.project.dependency_groups(PROJECT, "test"))
    session.run("pytest", "-q", "tests/core", "tests/bridges/test_msgspec.py")


@nox.session(default=False, tags=["ci"])
def plugin(session):
    """A third party's bridge, installed as its own package and found by its entry point."""
    install(session, "conformance")
    session.install("--no-deps", "examples/voluptuous_bridge", "voluptuous")
    session.run("pytest", "-q", "examples/voluptuous_bridge")


@nox.session(default=False, tags=["ci"])
@nox.parametrize("also", [[], ["dataclasses-json>=0.6.7"]], ids=["marshmallow-4", "marshmallow-3"])
def addons(session, also):
    """marshmallow's add-ons and SQLModel, on SQLite. dataclasses-json holds marshmallow at 3."""
    install(session, "bridges", "conformance", groups=("test", "addons"), also=also)
    session.run("pytest", "-q", "tests/addons", "tests/bridges/test_pydantic_values.py")
    session.run("pytest", "-q", "tests/test_mixing.py", "-k", "no_bridge")


@nox.session(default=False, tags=["ci"])
@nox.parametrize("host", HOSTS, ids=HOSTS)
def hosts(session, host):
    """An export whose framework is not in `all`: the shared suite, its own tests, and mypy."""
    install(session, "bridges", host, also=["jsonschema", "mypy"])
    tests = "tests/frameworks/test_export.py", f"tests/hosts/test_{host}.py"
    session.run("pytest", "-q", *tests, env={"STANDARD_TOOL_HOSTS": host})
    session.run("mypy", "--follow-imports=silent", f"src/standard_tool/integrations/{host}.py")


@nox.session(default=False, tags=["ci"])
def recipes(session):
    """The manual's recipes for LiteLLM and the Claude Agent SDK."""
    install(session, "mcp", also=["litellm", "claude-agent-sdk"])
    session.run("pytest", "-q", "tests/hosts/test_recipes.py")


@nox.session(python=PYTHONS, default=False, tags=["ci"])
def pythons(session):
    """The core and every bridge on each newer Python."""
    install(session, "bridges", "drf", "mashumaro", "conformance")
    session.run("pytest", "-q", *IN_PARALLEL, *CORE_TESTS)


@nox.session(default=False, tags=["ci"])
@nox.parametrize("package", list(REAL_PACKAGES), ids=list(REAL_PACKAGES))
def real_schemas(session, package):
    """Every model of a published package, at the library versions that it allows."""
    needs = [*REAL_PACKAGES[package], "openapi-schema-validator"]
    install(session, "bridges", "conformance", also=needs)
    session.run("pytest", "-q", "-s", f"tests/real/test_{package}.py")


@nox.session(default=False)
def public_data(session):
    """Dialects, providers and OpenAPI on public files: nox -s public_data -- FOLDER. Needs npm."""
    if len(session.posargs) != 1:
        session.error("give the folder that holds the public files, as CONTRIBUTING.md lists")
    install(session, "bridges", "conformance", groups=("test", "peers"))
    pytest = ["pytest", "-q", "-s", f"--public-data={session.posargs[0]}"]
    session.run(*pytest, "tests/public_data", "--ignore=tests/public_data/test_openapi.py")
    # openapi-core holds two of the peers at older versions, so it comes last.
    session.install("openapi-core>=0.23.1", "qs-codec", "rstr")
    folder, github = session.create_tmp(), "package/generated/api.github.com.json"
    package = "@octokit/openapi@23.0.2"
    session.run("npm", "pack", "--silent", "--pack-destination", folder, package, external=True)
    archive = f"{folder}/octokit-openapi-23.0.2.tgz"
    session.run("tar", "-xzf", archive, "-C", folder, github, external=True)
    env = {"GITHUB_OPENAPI": f"{folder}/{github}"}
    session.run(*pytest, "tests/public_data/test_openapi.py", env=env)


@nox.session(default=False)
def real_servers(session):
    """The providers on llama.cpp and Ollama, which must be on PATH: -- [FOLDER of public files]."""
    also = ["anthropic", "huggingface-hub", "ollama", "openai"]
    install(session, "bridges", "drf", "mashumaro", "conformance", also=also)
    data = [f"--public-data={folder}" for folder in session.posargs]
    session.run("pytest", "-q", "tests/real_servers", *data, env={"HF_HUB_DISABLE_TELEMETRY": "1"})


@nox.session(default=False, tags=["ci"])
def browser(session):
    """The forms in Chromium, which must be on PATH."""
    install(session, "bridges", "http", also=["playwright"])
    session.run("pytest", "-q", "tests/browser")


@nox.session(default=False, tags=["ci"])
def interop(session):
    """MCP's conformance tool, and the Vercel AI SDK's and Mastra's clients. Needs Node 22.13."""
    install(session, "bridges", "mcp")
    with session.chdir("tests/interop"):
        session.run("npm", "install", "--no-package-lock", "--ignore-scripts", external=True)
    session.run("pytest", "-q", "tests/interop")


@nox.session(default=False, tags=["ci"])
def services(session):
    """A Flask and a Django application over MCP, on PostgreSQL, whose pg_ctl must be on PATH."""
    install(session, "mcp", "marshmallow", "drf", also=["flask-sqlalchemy", "psycopg[binary]"])
    session.run("pytest", "-q", "tests/services")


@nox.session(default=False)
def benchmarks(session):
    """Speed, start-up, scaling, memory and bad input. Arguments name the ones to run."""
    install(session, "all", groups=("peers",), also=["matplotlib"])
    session.run("python", "-m", "benchmarks", *session.posargs)

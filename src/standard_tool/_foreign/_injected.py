"""Parameters that a framework fills in itself, and that a model must never be offered."""

from typing import get_origin

from standard_tool._foreign._names import look_up

_CLASSES = {
    "OpenAI Agents": ["agents.RunContextWrapper"],
    "pydantic-ai": ["pydantic_ai.RunContext"],
    "LangChain": [
        "langchain_core.InjectedToolArg",
        "langchain_core.RunnableConfig",
        "langchain_core.BaseRunManager",
        "langchain_core.BaseCallbackManager",
        "langchain_core.BaseCallbackHandler",
        "langchain_core._DirectlyInjectedToolArg",
        "langgraph.ToolRuntime",
        "langgraph.Runtime",
        "langgraph.BaseStore",
    ],
    "Genkit": ["genkit.ActionRunContext"],
    "FastMCP": [
        "fastmcp.Context",
        "fastmcp.ProgressLike",
        # The base of `Depends(...)`, `CurrentContext()`, `Progress()` and their kin.
        "uncalled_for.Dependency",
    ],
    "the MCP SDK": ["mcp.Context", "mcp.ServerRequestContext", "mcp.Resolve"],
    "FastAPI": ["fastapi.Depends"],
}
_FRAMEWORKS = {name: framework for framework, names in _CLASSES.items() for name in names}


def injected_by(thing: object) -> str | None:
    """Name the framework that would inject a parameter, given one part of its declaration.

    A part is a class, a generic alias such as `RunContext[Deps]`, one `Annotated` marker or the
    parameter's default. Unions, `Annotated` and type aliases are the caller's to take apart.
    """
    thing = get_origin(thing) or thing
    return look_up(_FRAMEWORKS, thing if isinstance(thing, type) else type(thing))

"""Every public name is a promise to users. Add to this list with care, and never take from it."""

import inspect
import pkgutil

import standard_tool
from standard_tool.conformance import Suite
from tests import api_reference

PROVIDER = "answer answer_format apending arun definitions pending run"
FRAMEWORK = "export tools_from"
MODULES = {
    "standard_tool": (
        "Bridge Failure FromContext Issue Limits Media ReplyError SchemaError StandardSchemaV1 "
        "StandardToolV0 StandardToolValidationError Success Tool ToolCall ToolDefinition "
        "ToolError ToolResult Toolset approval_question as_schema as_toolset current_call "
        "report_progress run_sync standard_tool tool with_formatted_output"
    ),
    "standard_tool.bridging": (
        "Field FieldOptions Form Property TypeBridge TypeReader as_list as_mapping claimant "
        "describe_rule descriptions dump_as_instance dump_or_refuse dump_untyped "
        "enum_names fields_of free_name in_order is_secret may_hide_fields search_pattern tighten "
        "tighten_bound tighten_length wire_annotation"
    ),
    "standard_tool.cli": "main",
    "standard_tool.conformance": "CASES Suite check_guest",
    "standard_tool.errors": "ReplyError SchemaError StandardToolValidationError ToolError",
    "standard_tool.integrations.adk": "export",
    "standard_tool.integrations.docs": "markdown prompt",
    "standard_tool.integrations.fastmcp": "export",
    "standard_tool.integrations.genkit": FRAMEWORK,
    "standard_tool.integrations.http": "app",
    "standard_tool.integrations.langchain": FRAMEWORK,
    "standard_tool.integrations.llamaindex": "export",
    "standard_tool.integrations.mcp": "server tools_from",
    "standard_tool.integrations.openai_agents": FRAMEWORK,
    "standard_tool.integrations.openapi": "tools_from",
    "standard_tool.integrations.opentelemetry": "tracing",
    "standard_tool.integrations.pydantic": "as_pydantic",
    "standard_tool.integrations.pydantic_ai": FRAMEWORK,
    "standard_tool.integrations.strands": "export",
    "standard_tool.providers.anthropic": PROVIDER,
    "standard_tool.providers.bedrock": PROVIDER,
    "standard_tool.providers.gemini": PROVIDER,
    "standard_tool.providers.gemini_interactions": PROVIDER,
    "standard_tool.providers.ollama": PROVIDER,
    "standard_tool.providers.openai_chat": PROVIDER,
    "standard_tool.providers.openai_responses": PROVIDER,
    "standard_tool.spec": "Failure Issue StandardSchemaV1 StandardToolV0 Success",
    "standard_tool_bridges.attrs": "AttrsSchema",
    "standard_tool_bridges.drf": "DRFSchema ValidatedDict ValidatedList",
    "standard_tool_bridges.json_schema": "JsonSchema",
    "standard_tool_bridges.marshmallow": "MarshmallowSchema",
    "standard_tool_bridges.mashumaro": "MashumaroSchema",
    "standard_tool_bridges.msgspec": "MsgspecSchema",
    "standard_tool_bridges.pydantic": "PydanticSchema",
}
TOOL_OPTIONS = "annotations timeout threaded meta needs_approval sequential"
PARAMETERS = {
    "standard_tool:as_schema": "native unknown precheck",
    "standard_tool:standard_tool": (
        f"name description execute input_schema output_schema title {TOOL_OPTIONS}"
    ),
    "standard_tool:tool": f"function name description title {TOOL_OPTIONS} flatten only",
    "standard_tool:with_formatted_output": "tool format",
    "standard_tool:Toolset": "tools repair limits hooks",
    "standard_tool:Limits": "max_bytes max_depth max_text",
    "standard_tool.conformance:Suite": "models bridge deviations lacks",
    "standard_tool.providers.openai_chat:definitions": "tools strict",
    "standard_tool.providers.gemini:definitions": "tools openapi_subset",
    "standard_tool.integrations.http:app": "tools context allowed_hosts",
    "standard_tool.integrations.mcp:server": ("tools name context request_state_security options"),
    "standard_tool.integrations.langchain:export": "tools context",
    "standard_tool.integrations.langchain:tools_from": "tools approval",
    "standard_tool.integrations.openapi:tools_from": (
        "document client operations offer_headers multi_segment max_answer_bytes "
        "headers encode_slashes"
    ),
    "standard_tool.integrations.opentelemetry:tracing": (
        "tracer_provider record_arguments record_result"
    ),
}


def members(thing):
    return " ".join(name for name in dir(thing) if not name.startswith("_"))


def test_the_modules_and_their_names():
    found = {}
    for module in api_reference.public_modules():
        found[module.__name__] = " ".join(sorted(module.__all__))
        assert all(hasattr(module, name) for name in module.__all__)
    assert found == MODULES


def test_the_reference_is_current_and_leaves_no_name_undescribed():
    assert [title for _, title, docstring in api_reference.entries() if not docstring] == []
    current = api_reference.PAGE.read_text("utf-8") == api_reference.reference()
    assert current, "run: python -m tests.api_reference"


def test_the_parameters():
    for name, parameters in PARAMETERS.items():
        signature = inspect.signature(pkgutil.resolve_name(name))
        assert sorted(signature.parameters) == sorted(parameters.split()), name


def test_the_members():
    made = standard_tool.standard_tool(name="t", description="", input_schema=int, execute=str)
    tools = standard_tool.Toolset([made])
    assert members(made) == (
        "aexecute annotations bind description execute input_schema meta name needs_approval "
        "output_schema replace sequential threaded timeout title"
    )
    assert members(made.input_schema) == (
        "blocking build claims describe dump dumps_untyped native precheck read read_marker "
        "reads_annotations serialize to_json_schema unknown validate vendor verbatim"
    )
    assert members(tools) == (
        "acall apending call definitions filter pending prefixed search searchable with_hooks"
    )
    assert members(tools.call("t", "1")) == (
        "data exception for_model is_error issues kind media repairs text"
    )
    assert members(standard_tool.ToolCall) == "arguments context id name respond result tool"
    assert members(standard_tool.Media(b"", "a/b")) == (
        "base64 data data_url file_name from_path kind media_type name"
    )
    assert members(Suite({})) == "deviations models test"

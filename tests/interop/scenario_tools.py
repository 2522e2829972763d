"""The tools that the conformance scenarios call, under the names that they expect."""

from typing import Annotated, Any

from standard_tool import FromContext, Media, ToolError, standard_tool, tool


@tool
def test_simple_text() -> str:
    """Give a text."""
    return "Some text."


IMAGE = Media(b"\x89PNG", "image/png")


@tool
def test_image_content() -> Media:
    """Give an image."""
    return IMAGE


@tool
def test_audio_content() -> Media:
    """Give a sound."""
    return Media(b"RIFF", "audio/wav")


@tool
def test_embedded_resource() -> Media:
    """Give a file."""
    return Media(b"%PDF", "application/pdf", "a.pdf")


@tool
def test_multiple_content_types() -> list[Media]:
    """Give an image and a file."""
    return [IMAGE, Media(b"{}", "application/json", "a.json")]


@tool
def test_error_handling() -> None:
    """Fail."""
    raise ToolError("It failed.")


@tool
async def test_tool_with_progress(context: Annotated[Any, FromContext]) -> str:
    """Report progress."""
    for done in (0, 50, 100):
        await context.session.report_progress(done, 100)
    return "Done."


contact = standard_tool(
    name="json_schema_2020_12_tool",
    description="Take a schema with each keyword that a listing must keep.",
    input_schema={
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
        "properties": {
            "address": {"$ref": "#/$defs/address"},
            "contactMethod": {"enum": ["phone", "email"]},
            "phone": {"type": "string"},
            "email": {"type": "string"},
        },
        "additionalProperties": False,
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"properties": {"contactMethod": {"const": "phone"}}},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
    },
    execute=lambda contact: contact,
)
routed = standard_tool(
    name="routed",
    description="Take an argument that clients repeat in a header.",
    input_schema={
        "type": "object",
        "properties": {"region": {"type": "string", "x-mcp-header": "Region"}},
    },
    execute=lambda route: route,
)

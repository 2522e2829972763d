"""MCP's hints, and their names in pydantic-ai's `ToolAnnotations`."""

HINTS = {
    "readOnlyHint": "read_only",
    "destructiveHint": "destructive",
    "idempotentHint": "idempotent",
    "openWorldHint": "open_world",
}

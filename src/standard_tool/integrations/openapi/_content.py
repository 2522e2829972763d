"""Content types, and uploaded files. A model sends a file as base64; no disk is ever read."""

import base64
import mimetypes
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from standard_tool._json import Path
from standard_tool._jsonschema import Schema, type_list
from standard_tool.integrations.openapi._styles import input_error

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
BYTES = "application/octet-stream"

_JSON_LINES = ("ndjson", "jsonl", "jsonlines", "json-seq")
_TEXT = ("/xml", "+xml", "yaml", "toml", "javascript", "graphql", "sql", "jwt", *_JSON_LINES)
_NEVER_TEXT = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip", BYTES)

FILE: Schema = {
    "type": "object",
    "properties": {
        "filename": {"type": "string", "description": "Its name, with no folder."},
        "base64": {"type": "string", "contentEncoding": "base64", "description": "Its content."},
    },
    "required": ["filename", "base64"],
    "additionalProperties": False,
}

# Servers join the name to a folder of their own.
_NOT_A_PLAIN_NAME = re.compile(r"[/\\\x00-\x1f\x7f]|^[. ]*$")


def media_type(content_type: str) -> str:
    """The type alone, without parameters such as `charset`."""
    return content_type.partition(";")[0].strip().lower()


def is_json(content_type: str) -> bool:
    return media_type(content_type).endswith(("/json", "+json"))


def is_json_lines(content_type: str) -> bool:
    return media_type(content_type).endswith(_JSON_LINES)


def is_text(content_type: str) -> bool:
    kind = media_type(content_type)
    if kind.startswith("text/") or kind.endswith(_TEXT) or kind == FORM or is_json(kind):
        return True
    # A vendor's own type shows that it is text by its charset, which some servers put on any type.
    is_office_file = kind.startswith(("application/vnd.openxml", "application/vnd.ms-"))
    return "charset=" in content_type.lower() and not (
        kind.startswith(_NEVER_TEXT) or is_office_file
    )


def is_event_stream(content_type: str) -> bool:
    return media_type(content_type) == "text/event-stream"


def describes_bytes(schema: Schema) -> bool:
    """Whether a document's schema stands for raw bytes, in any version of OpenAPI."""
    if schema.get("format") == "binary" or "file" in type_list(schema):
        return True
    content_type = schema.get("contentMediaType")
    return bool(content_type) and "contentEncoding" not in schema and not is_text(str(content_type))


def is_file(value: Any) -> bool:
    has_the_keys = isinstance(value, dict) and value.keys() == FILE["properties"].keys()
    return has_the_keys and all(isinstance(each, str) for each in value.values())


def read_file(file: dict[str, str], accepted: Sequence[str], path: Path) -> tuple[str, bytes, str]:
    """Return the name, the bytes and the content type of `file`, which stands at `path`.

    The type is the one that the name suggests, if that is among the `accepted`, which may have
    wildcards. Otherwise it is the first of those that has none.
    """
    name = file["filename"]
    if _NOT_A_PLAIN_NAME.search(name):
        raise input_error("must be a file's name, with no folder", *path, "filename")
    try:
        data = base64.b64decode("".join(file["base64"].split()), validate=True)
    except ValueError:
        raise input_error("must be base64 text", *path, "base64") from None
    suggested = mimetypes.guess_type(f"./{name}")[0] or BYTES
    if any(fnmatchcase(suggested, media_type(pattern)) for pattern in accepted):
        return name, data, suggested
    return name, data, next((each for each in accepted if "*" not in each), BYTES)

"""What a content type says of a body."""

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
BYTES = "application/octet-stream"

_JSON_LINES = ("ndjson", "jsonl", "jsonlines", "json-seq")
_TEXT = ("/xml", "+xml", "yaml", "toml", "javascript", "graphql", "sql", "jwt", *_JSON_LINES)
_NEVER_TEXT = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip", BYTES)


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


def is_endless(content_type: str) -> bool:
    return media_type(content_type) == "text/event-stream"

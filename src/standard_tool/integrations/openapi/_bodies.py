"""Chooses the media type of a request's body, and says how to describe and write a body of it."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from standard_tool import SchemaError
from standard_tool._jsonschema import ANNOTATIONS, Place, as_dict
from standard_tool.integrations.openapi._document import Document
from standard_tool.integrations.openapi._files import FILE, describes_bytes, read_file
from standard_tool.integrations.openapi._flatten import Fields, flatten
from standard_tool.integrations.openapi._forms import Form
from standard_tool.integrations.openapi._media_types import (
    FORM,
    MULTIPART,
    is_json,
    is_json_lines,
    is_text,
    media_type,
)
from standard_tool.integrations.openapi._schemas import Schemas
from standard_tool.integrations.openapi._styles import json_text, query_text, refusal

Content = tuple[str, bytes]
"""A content type and a body."""

# The kinds of body, the one that a model writes best first.
_KINDS = ("plain json", "json", "doubtful json", "form", "multipart", "lines", "text", "file")


class Body(NamedTuple):
    schema: Any
    fields: Fields | None
    """The same as a list of fields, if it is a plain object."""
    write: Callable[[Any], Content]
    is_form: bool = False


def read_body(document: Document, schemas: Schemas, declared: dict[str, Any]) -> Body:
    """Describe a request body in the best of the media types that it is offered in."""
    offered = document.content(declared) or {"*/*": {}}
    places = {t: document.view.of(media.get("schema", True)) for t, media in offered.items()}
    kinds = {t: kind for t in offered if (kind := _kind(t, places[t]))}
    if not kinds:
        raise SchemaError(f"its body is {' or '.join(offered)}, which cannot be written")
    content_type = min(kinds, key=lambda t: _KINDS.index(kinds[t]))
    if kinds[content_type] == "form":
        # Only a multipart form can carry a file.
        with_files = (t for t in kinds if kinds[t] == "multipart" and _has_file(places[t]))
        content_type = next(with_files, content_type)
    kind, media = kinds[content_type], offered[content_type]

    if kind == "file":
        accepted = [t for t in kinds if kinds[t] == "file"]
        return Body(FILE, None, partial(_write_file, accepted))
    if kind == "text" and places[content_type].types != {"string"}:
        # The schema describes the parsed text, as of XML, and so is only a guide to writing it.
        keys = ", ".join(map(str, places[content_type].slots))
        note = f"{media_type(content_type)} text" + (f", which holds: {keys}" if keys else "")
        return Body(
            {"type": "string", "description": note}, None, partial(_write_text, content_type)
        )
    schema = schemas.convert(_schema_of(kind, media), "body", files=kind == "multipart")
    fields = flatten(schemas, schema)
    if kind not in ("form", "multipart"):
        writers: dict[str, Callable[[str, Any], Content]] = {
            "text": _write_text,
            "lines": _write_lines,
        }
        return Body(schema, fields, partial(writers.get(kind, _write_json), content_type))
    form = Form(media.get("encoding") or {})
    if kind == "multipart" and fields:
        parts = {name: _part(name, each, form) for name, each in fields.properties.items()}
        fields = fields._replace(properties=parts)
    return Body(schema, fields, partial(_write_form, form, content_type), is_form=True)


def _kind(content_type: str, place: Place) -> str | None:
    name = media_type(content_type)
    if name == "application/json":
        return "plain json"
    if name == "application/json-patch+json" and place.types != {"array"}:
        return "doubtful json"  # A JSON Patch is a list, so this schema was meant for another type.
    if name.endswith("yaml") and place.types != {"string"}:
        return "doubtful json"  # Any JSON text is YAML.
    if name in ("*/*", "application/*"):
        return "file" if describes_bytes(place.merged.schema) else "json"
    if is_json(name):
        return "json"
    if name == FORM:
        return "form"
    if name.startswith("multipart/"):
        return "multipart" if name == MULTIPART else None
    if is_json_lines(name) and place.types != {"string"}:
        return "lines"
    return "text" if is_text(content_type) else "file"


def _schema_of(kind: str, media: dict[str, Any]) -> Any:
    schema = media.get("schema", {})
    if kind != "lines" or (as_dict(schema).get("type") == "array" and "itemSchema" not in media):
        return schema
    return {"type": "array", "items": media.get("itemSchema", schema)}


def _has_file(place: Place) -> bool:
    fields = (each.merged_without_null.schema for each in place.slots.values())
    return any(describes_bytes(f) or describes_bytes(as_dict(f.get("items", {}))) for f in fields)


def _part(name: str, schema: Any, form: Form) -> Any:
    """Let a multipart field be a file where the document suggests one, but does not say so."""
    own = as_dict(schema)
    notes = {key: own[key] for key in own if key == "description"}
    declared = form.content_types.get(name)
    if own.get("type") == "array" and own.get("items", {}) in ({}, True):
        return own | {"items": FILE}
    if declared and any(map(is_text, declared)):
        return schema
    is_string = own.get("type") == "string" and "contentEncoding" not in own
    # Since 3.1, a part with no type is raw bytes.
    if own.keys() <= ANNOTATIONS or (is_string and (declared or name == "file")):
        text = {"type": "string"} | {key: own[key] for key in own if key not in notes}
        return {"anyOf": [FILE, text], **notes}
    return schema


def _write_json(content_type: str, value: Any) -> Content:
    return "application/json" if "*" in content_type else content_type, json.dumps(value).encode()


def _write_lines(content_type: str, items: list[Any] | None) -> Content:
    return content_type, "".join(f"{json_text(item)}\n" for item in items or ()).encode()


def _write_text(content_type: str, text: str | None) -> Content:
    text = text or ""
    name = "text/plain" if "*" in content_type else media_type(content_type)
    # Without the parameter, older servers read text as Latin-1.
    return name if text.isascii() else f"{name}; charset=utf-8", text.encode()


def _write_file(accepted: list[str], file: dict[str, str]) -> Content:
    _, data, content_type = read_file(file, accepted, ())
    return content_type, data


def _write_form(form: Form, content_type: str, fields: Any) -> Content:
    if not isinstance(fields, dict):
        raise refusal("must be an object, since it is sent as a form", ())
    if media_type(content_type) == MULTIPART:
        return form.multipart(fields)
    return content_type, query_text(form.url_encoded(fields)).encode()

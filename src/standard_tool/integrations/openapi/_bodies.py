"""Request bodies: choosing a media type, describing it to the model, and encoding it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx
import msgspec

from standard_tool import SchemaError
from standard_tool._json import Path, encode
from standard_tool._jsonschema import ANNOTATIONS, Place, as_dict
from standard_tool.integrations.openapi._content import (
    FILE,
    FORM,
    MULTIPART,
    describes_bytes,
    is_file,
    is_json,
    is_json_lines,
    is_text,
    media_type,
    read_file,
)
from standard_tool.integrations.openapi._document import Document
from standard_tool.integrations.openapi._schemas import Fields, Schemas, flatten, with_notes
from standard_tool.integrations.openapi._styles import (
    Pairs,
    Parameter,
    input_error,
    json_text,
    plain_text,
    query_text,
    refuse_empty,
)

_STYLE_FIELDS = ("style", "explode", "allowReserved")

Content = tuple[str, bytes]
"""A content type and a body."""

# The kinds of body, the one that a model writes best first.
_KINDS = ("plain json", "json", "doubtful json", "form", "multipart", "lines", "text", "file")


class Form:
    """A field with a style is written as a query parameter would be. Any other is written by its
    content type: an object as JSON, a scalar as text, and a list as one field for each item."""

    def __init__(self, encoding: dict[str, dict[str, Any]]) -> None:
        self._styled = {
            name: Parameter(rules | {"in": "query", "name": name}, name, brackets_lists=True)
            for name, rules in encoding.items()
            if any(field in rules for field in _STYLE_FIELDS)
        }
        self.content_types = {
            name: [each.strip() for each in rules["contentType"].split(",")]
            for name, rules in encoding.items()
            if "contentType" in rules
        }

    def url_encoded(self, fields: dict[str, Any]) -> Pairs:
        """Return the names, and the values percent-encoded."""
        pairs = []
        for name, value in fields.items():
            if name in self._styled:
                pairs += self._styled[name].in_query(value)
            else:
                texts = (self._text(name, item)[0] for item in _items(name, value).values())
                pairs += [(name, quote(text, safe="")) for text in texts]
        return pairs

    def write(self, content_type: str, fields: Any) -> Content:
        if not isinstance(fields, dict):
            raise input_error("must be an object, since it is sent as a form")
        if media_type(content_type) == FORM:
            return content_type, query_text(self.url_encoded(fields)).encode()
        name = MULTIPART if "*" in content_type else media_type(content_type)
        if not (parts := self._parts(fields)):
            return f"{name}; boundary=none", b"--none--\r\n"
        encoded = httpx.Request("POST", "/", files=parts)
        return encoded.headers["content-type"].replace(MULTIPART, name), encoded.read()

    def _parts(self, fields: dict[str, Any]) -> list[tuple[str, Any]]:
        """The parts of a multipart body, as httpx takes them."""
        parts: list[tuple[str, Any]] = []
        for name, value in fields.items():
            items = _items(name, value)
            if name in self._styled and not any(map(is_file, items.values())):
                parts += [(key, (None, text)) for key, text in self._styled[name].pairs(value)]
                continue
            for path, item in items.items():
                if is_file(item):
                    part = read_file(item, self.content_types.get(name, ["*/*"]), path)
                    parts.append((name, part))
                else:
                    parts.append((name, (None, *self._text(name, item))))
        return parts

    def _text(self, name: str, item: Any) -> tuple[str, str | None]:
        """One item's text, and the content type that it needs, if any."""
        if item is None or item == []:
            refuse_empty(item, name)
        declared = next((t for t in self.content_types.get(name, ()) if "*" not in t), None)
        if declared and is_json(declared):
            return json_text(item), declared
        return plain_text(item), "application/json" if isinstance(item, dict | list) else declared


def _items(name: str, value: Any) -> dict[Path, Any]:
    """A field's value, or each of its items, by its path."""
    if isinstance(value, list) and value:
        return {(name, i): item for i, item in enumerate(value)}
    return {(name,): value}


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
    kinds = {t: kind for t in offered if (kind := _kind(t, offered[t], places[t]))}
    if not kinds:
        raise SchemaError(f"its body is {' or '.join(offered)} with parts that have no names")
    best = min(kinds, key=lambda t: _KINDS.index(kinds[t]))
    kind, place = kinds[best], places[best]
    if kind == "file":
        return Body(FILE, None, partial(_write_file, [t for t in kinds if kinds[t] == "file"]))
    if kind == "text" and place.types != {"string"}:
        # The schema describes the parsed text, as of XML, and so is only a guide to writing it.
        keys = ", ".join(map(str, place.slots))
        note = f"{media_type(best)} text" + (f", which holds: {keys}" if keys else "")
        return Body({"type": "string", "description": note}, None, partial(_write_text, best))

    body = _described(schemas, kind, best, offered[best])
    # Only a multipart form can carry a file.
    upload = next((t for t in kinds if kinds[t] == "multipart" and _file_fields(places[t])), best)
    if upload == best:
        return body
    multipart = _described(schemas, "multipart", upload, offered[upload])
    return multipart if body.is_form else _or_upload(body, multipart, _file_fields(places[upload]))


def with_form_parameters(
    document: Document, declared: dict[str, Any], parameters: list[dict[str, Any]]
) -> dict[str, Any]:
    """Return the request body with these parameters among its fields.

    `in: formData` is Swagger 2's, but flask-smorest writes it for a form beside an upload.
    """
    offered = document.content(declared) or {FORM: {}}
    media = offered.get(MULTIPART, offered.get(FORM))
    if media is None:
        raise SchemaError("it has formData parameters beside a body that is not a form")
    fields = {
        "properties": {p["name"]: with_notes(p.get("schema", {}), p) for p in parameters},
        "required": [p["name"] for p in parameters if p.get("required")],
    }
    media = media | {"schema": {"allOf": [media.get("schema", {}), fields]}}
    is_required = bool(declared.get("required") or fields["required"])
    return declared | {"required": is_required, "content": {FORM: media, MULTIPART: media}}


def _described(schemas: Schemas, kind: str, content_type: str, media: dict[str, Any]) -> Body:
    """A body that the model sends as its schema describes it."""
    is_patch = media_type(content_type) == "application/merge-patch+json"
    schema = schemas.convert(
        _schema_of(kind, media), "body", files=kind == "multipart", patch=is_patch
    )
    fields = flatten(schemas, schema)
    if kind not in ("form", "multipart"):
        write = _write_text if kind == "text" else _write_lines if kind == "lines" else _write_json
        return Body(schema, fields, partial(write, content_type))
    form = Form(media.get("encoding", {}))
    if kind == "multipart" and fields:
        parts = {name: _part(name, each, form) for name, each in fields.properties.items()}
        fields = fields._replace(properties=parts)
    return Body(schema, fields, partial(form.write, content_type), is_form=True)


def _or_upload(body: Body, multipart: Body, file_fields: list[str]) -> Body:
    """Let a JSON body have the files of a like multipart one, which is sent if any is given."""
    if not (body.fields and body.fields.properties and multipart.fields):
        return body
    properties, parts = dict(body.fields.properties), multipart.fields.properties
    if parts.keys() - properties.keys() - set(file_fields):
        return body
    for name in filter(parts.__contains__, file_fields):
        in_json = properties.get(name)
        properties[name] = parts[name] if in_json is None else {"anyOf": [parts[name], in_json]}

    def write(fields: Any) -> Content:
        items = (item for name in file_fields for item in _items(name, fields.get(name)).values())
        return (multipart if any(map(is_file, items)) else body).write(fields)

    return Body(body.schema, body.fields._replace(properties=properties), write)


def _kind(content_type: str, media: dict[str, Any], place: Place) -> str | None:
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
        return "multipart" if "object" in place.types and "itemSchema" not in media else None
    if is_json_lines(name) and place.types != {"string"}:
        return "lines"
    return "text" if is_text(content_type) else "file"


def _schema_of(kind: str, media: dict[str, Any]) -> Any:
    schema = media.get("schema", {})
    if kind != "lines" or (as_dict(schema).get("type") == "array" and "itemSchema" not in media):
        return schema
    return {"type": "array", "items": media.get("itemSchema", schema)}


def _file_fields(place: Place) -> list[str]:
    """The names of the fields that are a file, or a list of files."""
    fields = {str(name): each.merged_without_null.schema for name, each in place.slots.items()}
    return [
        name
        for name, field in fields.items()
        if describes_bytes(field) or describes_bytes(as_dict(field.get("items", {})))
    ]


def _part(name: str, schema: Any, form: Form) -> Any:
    """Let a multipart field be a file where the document suggests one, but does not say so."""
    own = as_dict(schema)
    notes = {key: own[key] for key in own if key in ("description", "default")}
    declared = form.content_types.get(name)
    if own.get("type") == "array" and own.get("items", {}) in ({}, True):
        return own | {"items": FILE}
    if declared and any(map(is_text, declared)):
        return schema
    is_string = own.get("type") == "string" and "contentEncoding" not in own
    is_untyped = own.keys() <= ANNOTATIONS
    rest = {key: own[key] for key in own if key not in notes}
    if (is_string or is_untyped) and (declared or name == "file"):
        return {"anyOf": [FILE, {"type": "string"} | rest], **notes}
    # Since 3.1, a part with no type is raw bytes. Generators also write it for any JSON value.
    return {"anyOf": [FILE, rest], **notes} if is_untyped else schema


def _write_json(content_type: str, value: Any) -> Content:
    text = msgspec.json.format(encode(value), indent=0)  # YAML 1.1 wants the spaces.
    return "application/json" if "*" in content_type else content_type, text


def _write_lines(content_type: str, items: list[Any] | None) -> Content:
    start = "\x1e" if media_type(content_type).endswith("json-seq") else ""
    return content_type, "".join(f"{start}{json_text(item)}\n" for item in items or ()).encode()


def _write_text(content_type: str, text: str | None) -> Content:
    text = text or ""
    name = "text/plain" if "*" in content_type else media_type(content_type)
    # Without the parameter, older servers read text as Latin-1.
    return name if text.isascii() else f"{name}; charset=utf-8", text.encode()


def _write_file(accepted: list[str], file: dict[str, str]) -> Content:
    _, data, content_type = read_file(file, accepted, ())
    return content_type, data

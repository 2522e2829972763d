"""One flat input for an operation's parameters and body, and the way back to a request's parts."""

from collections.abc import Collection
from typing import Any
from urllib.parse import quote

from standard_tool import SchemaError, StandardToolValidationError
from standard_tool._jsonschema import Schema
from standard_tool.integrations.openapi._bodies import (
    Body,
    Content,
    Form,
    read_body,
    with_form_parameters,
)
from standard_tool.integrations.openapi._content import FORM, is_json, media_type
from standard_tool.integrations.openapi._document import Document, Operation
from standard_tool.integrations.openapi._paths import Route
from standard_tool.integrations.openapi._schemas import Fields, Schemas, with_notes
from standard_tool.integrations.openapi._styles import (
    Parameter,
    input_error,
    json_text,
    plain_text,
    query_text,
)


class Input:
    """Holds the root of the tool's `schema`, and where each of its keys goes in the request."""

    def __init__(
        self,
        document: Document,
        schemas: Schemas,
        operation: Operation,
        offered: list[dict[str, Any]],
    ) -> None:
        """`offered` are the declarations of the parameters that the model may set."""
        self.schema: Schema = {
            "type": "object",
            "properties": {},
            "required": [],
            "additionalProperties": False,
        }
        self._parameters: dict[str, Parameter] = {}
        self._whole_query: tuple[str, str, Form] | None = None
        self._body: Body | None = None
        self._body_required = False
        self._body_key: str | None = None
        self._field_names: dict[str, str] = {}

        # Only a server that reads brackets has a use for a list in the style `deepObject`.
        self._brackets_lists = any(
            "items" in document.view.of(declared.get("schema", {})).merged_without_null.schema
            for declared in offered
            if declared.get("style") == "deepObject"
        )
        for declared in offered:
            siblings = [other["name"] for other in offered if other["in"] == declared["in"]]
            self._add_parameter(document, schemas, declared, siblings)
        self._parameter_keys = frozenset(self.schema["properties"])
        body = document.follow(operation.fields.get("requestBody", {}))
        if in_form := [p for p in document.parameters(operation).values() if p["in"] == "formData"]:
            body = with_form_parameters(document, body, in_form)
        if body:
            self._add_body(read_body(document, schemas, body), body, operation)
        if not self.schema["required"]:
            del self.schema["required"]
        # A filter that is left out of these would remove or change more than was meant.
        self._omits_defaults = operation.method not in ("DELETE", "PATCH")
        self._view = schemas.view

    def without_empty_defaults(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Leave out a null or `[]` that only JSON could write, if it is the server's default."""
        return {key: value for key, value in arguments.items() if not self._is_omitted(key, value)}

    def _is_omitted(self, key: str, value: Any) -> bool:
        is_optional = self._omits_defaults and key not in self.schema.get("required", ())
        if not is_optional or value not in (None, [], {}):
            return False
        if key in self._parameters:
            is_json = self._parameters[key].as_json
        else:
            is_json = not (self._body and self._body.is_form)
        place = self._view.of(self.schema["properties"].get(key, True))
        return not is_json and value == place.merged.schema.get("default")

    def path(self, arguments: dict[str, Any], route: Route) -> str:
        given = self._given("path", arguments)
        texts = {parameter.name: parameter.in_path(value) for parameter, value in given}
        return route.fill(texts, matrix=[p.name for p, _ in given if p.style == "matrix"])

    def query(self, arguments: dict[str, Any], reserved: Collection[str]) -> str:
        """Return the encoded query. Only the client may send the `reserved` names, in any case."""
        written = {p.key: p.in_query(value) for p, value in self._given("query", arguments)}
        if self._whole_query and self._whole_query[0] in arguments:
            key, content_type, form = self._whole_query
            if media_type(content_type) != FORM or not isinstance(arguments[key], dict):
                text = (json_text if is_json(content_type) else plain_text)(arguments[key])
                return quote(text, safe="")
            written[key] = form.url_encoded(arguments[key])
        for key, pairs in written.items():
            # The keys of an exploded object are the model's to choose.
            names = {name for name, _ in pairs}
            names |= {name.partition("[")[0] for name in names if name != key}
            if any(name.lower() in reserved for name in names):
                raise input_error("must not set a parameter that the client sends", key)
        return query_text([pair for pairs in written.values() for pair in pairs])

    def headers(self, arguments: dict[str, Any]) -> dict[str, str]:
        return {p.name.lower(): p.in_header(value) for p, value in self._given("header", arguments)}

    def _given(self, location: str, arguments: dict[str, Any]) -> list[tuple[Parameter, Any]]:
        located = (p for p in self._parameters.values() if p.location == location)
        return [(p, arguments[p.key]) for p in located if p.key in arguments]

    def body(self, arguments: dict[str, Any]) -> Content | None:
        if self._body is None:
            return None
        if self._body_key is not None:
            value, is_given = arguments.get(self._body_key), self._body_key in arguments
        else:
            rest = (key for key in arguments if key not in self._parameter_keys)
            value = {self._field_names.get(key, key): arguments[key] for key in rest}
            is_given = bool(value) or self._body_required
        try:
            return self._body.write(value) if is_given else None
        except StandardToolValidationError as error:
            # Its path is within the body, and must be within the tool's input.
            message, path = error.issues[0].message, error.issues[0].path
            if self._body_key is not None:
                raise input_error(message, self._body_key, *path) from None
            key = next((k for k, name in self._field_names.items() if name == path[0]), path[0])
            raise input_error(message, key, *path[1:]) from None

    def _add(self, location: str, name: str, schema: Any, siblings: Collection[str] = ()) -> str:
        key = name
        while key in self.schema["properties"] or (key != name and key in siblings):
            key = f"{location}_{key}"
        self.schema["properties"][key] = schema
        return key

    def _add_parameter(
        self, document: Document, schemas: Schemas, declared: dict[str, Any], siblings: list[str]
    ) -> None:
        name, location = declared["name"], declared["in"]
        content = document.content(declared)
        content_type = next(filter(is_json, content), next(iter(content), ""))
        holder = content.get(content_type, declared)
        schema = schemas.convert(holder.get("schema", {}), name)
        key = self._add(location, name, with_notes(schema, declared), siblings)
        if declared.get("required"):
            self.schema["required"].append(key)
        if location == "querystring":
            self._whole_query = key, content_type, Form(holder.get("encoding", {}))
            return
        as_json = is_json(content_type) or "*" in content_type
        self._parameters[key] = parameter = Parameter(
            declared, key, brackets_lists=self._brackets_lists, as_json=as_json
        )
        if not as_json and parameter.style != "deepObject" and _is_nested_list(schemas, schema):
            raise SchemaError(f"its style cannot write {name}, which is a list of lists or objects")

    def _add_body(self, body: Body, declared: dict[str, Any], operation: Operation) -> None:
        self._body, self._body_required = body, bool(declared.get("required"))
        fields = body.fields
        if fields and fields.properties:
            self._add_fields(fields)
        elif fields and body.is_form and (fields.others is False or operation.is_read_only):
            pass  # A form with no fields, which some documents give to every operation.
        else:
            self._body_key = self._add("body", "body", with_notes(body.schema, declared))
            if self._body_required:
                self.schema["required"].append(self._body_key)

    def _add_fields(self, body: Fields) -> None:
        tag, variants = body.tagged or ("", {})
        named = [name for each in (body, *variants.values()) for name in each.required]
        fields: Schema = {
            name: body.properties.get(name, {}) for name in (*body.properties, *named)
        }
        keys = {name: self._add("body", name, schema, fields) for name, schema in fields.items()}
        self._field_names = {key: name for name, key in keys.items()}
        self.schema["additionalProperties"] = False if body.others is None else body.others
        required = [keys[name] for name in body.required]
        if self._body_required:
            self.schema["required"] += required
        elif required:
            # The body may be left out, but not in part.
            self.schema["dependentRequired"] = {
                key: others
                for key in keys.values()
                if (others := [r for r in required if r != key])
            }
        if variants:
            rules = [
                {
                    "if": {"properties": {keys[tag]: {"const": value}}},
                    "then": {
                        "properties": {keys[name]: each for name, each in more.properties.items()},
                        "required": [keys[name] for name in more.required],
                    },
                }
                for value, more in variants.items()
            ]
            self.schema["dependentSchemas"] = {keys[tag]: {"allOf": rules}}


def _is_nested_list(schemas: Schemas, schema: Any) -> bool:
    """Whether a converted schema is a list that holds only lists or objects."""
    if not isinstance(schema, dict) or schema.keys().isdisjoint({"items", "$ref", "allOf"}):
        return False
    items = schemas.view.of(schema).merged.schema.get("items", {})
    return schemas.view.of(items).merged.schema.get("type") in ("array", "object")

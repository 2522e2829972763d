"""One flat input for an operation's path, query and body, and the way back to the three."""

from collections.abc import Collection
from typing import Any

from standard_tool import SchemaError
from standard_tool._jsonschema import Schema
from standard_tool.integrations.openapi._document import Document, Operation, is_json
from standard_tool.integrations.openapi._paths import variables
from standard_tool.integrations.openapi._schemas import Schemas
from standard_tool.integrations.openapi._styles import Parameter


class Input:
    """Holds the tool's `schema`, and where each of its keys goes in the request."""

    def __init__(self, document: Document, operation: Operation, reserved: Collection[str]) -> None:
        """`reserved` names the query parameters that only the client may send."""
        self.schema: Schema = {
            "type": "object",
            "properties": {},
            "required": [],
            "additionalProperties": False,
        }
        self.parameters: dict[str, Parameter] = {}
        self.content_type = ""
        self._schemas = Schemas(document)
        self._body_required = False
        self._body_key: str | None = None
        self._body_fields: dict[str, str] = {}

        # An operation's own parameter comes later, and replaces its path's.
        declared = {
            (p["in"], p["name"]): p for p in map(document.follow, operation.fields["parameters"])
        }
        for location, name in declared:
            if location not in ("path", "query", "header", "cookie"):
                raise SchemaError(f"the parameter {name} has the unknown location {location}")
        for name in variables(operation.path):
            undeclared = {"in": "path", "name": name, "schema": {"type": "string"}}
            self._add_parameter(declared.get(("path", name), undeclared) | {"required": True})
        query = {n: p for (at, n), p in declared.items() if at == "query" and n not in reserved}
        for parameter in query.values():
            self._add_parameter(parameter, query)
        if body := operation.fields.get("requestBody"):
            self._add_body(document.follow(body))
        if not self.schema["required"]:
            del self.schema["required"]
        if definitions := self._schemas.definitions(self.schema):
            self.schema["$defs"] = definitions

    def body(self, arguments: dict[str, Any]) -> list[Any]:
        """Give the request's body as a list of one, or of none, since null is a body too."""
        if self._body_key is not None:
            return [arguments[self._body_key]] if self._body_key in arguments else []
        fields = {
            self._body_fields.get(key, key): value
            for key, value in arguments.items()
            if key not in self.parameters
        }
        return [fields] if fields or self._body_required else []

    def _add(self, location: str, name: str, schema: Any, siblings: Collection[str] = ()) -> str:
        key = name
        while key in self.schema["properties"] or (key != name and key in siblings):
            key = f"{location}_{key}"
        self.schema["properties"][key] = schema
        return key

    def _add_parameter(self, declared: dict[str, Any], siblings: Collection[str] = ()) -> None:
        name, location = declared["name"], declared["in"]
        holder = declared
        if content := declared.get("content"):
            holder = content[_json_type(content, f"the parameter {name}")]
        schema = self._schemas.convert(holder.get("schema", {}), name)
        if not content and self._schemas.is_nested_list(schema):
            raise SchemaError(f"no style can write {name}, which is a list of lists or objects")
        key = self._add(location, name, _described(schema, declared), siblings)
        self.parameters[key] = Parameter.read(declared, key)
        if declared.get("required"):
            self.schema["required"].append(key)

    def _add_body(self, body: dict[str, Any]) -> None:
        content = body.get("content") or {"*/*": {}}
        declared = _json_type(content, "its body")
        self.content_type = "application/json" if "*" in declared else declared
        self._body_required = bool(body.get("required"))
        schema = self._schemas.convert(content[declared].get("schema", {}), "body")
        flat = self._schemas.as_object(schema)
        if flat and flat["properties"]:
            self._add_fields(flat)
            return
        self._body_key = self._add("body", "body", _described(schema, body))
        if self._body_required:
            self.schema["required"].append(self._body_key)

    def _add_fields(self, body: Schema) -> None:
        fields = body["properties"] | {
            k: {} for k in body["required"] if k not in body["properties"]
        }
        keys = {name: self._add("body", name, schema, fields) for name, schema in fields.items()}
        self._body_fields = {key: name for name, key in keys.items()}
        self.schema["additionalProperties"] = body.get("additionalProperties", False)
        required = [keys[name] for name in body["required"]]
        if self._body_required:
            self.schema["required"] += required
        elif required:
            # The body may be left out, but not in part.
            self.schema["dependentRequired"] = {
                key: others
                for key in keys.values()
                if (others := [r for r in required if r != key])
            }


def _json_type(content: dict[str, Any], what: str) -> str:
    if "application/json" in content:
        return "application/json"
    for content_type in content:
        if is_json(content_type) or content_type in ("*/*", "application/*"):
            return content_type
    raise SchemaError(f"{what} is {' or '.join(content)}, and only JSON can be sent")


def _described(schema: Any, owner: dict[str, Any]) -> Any:
    notes = {key: owner[key] for key in ("description", "deprecated") if owner.get(key)}
    return schema | notes if isinstance(schema, dict) else schema

"""Each provider's rules for a schema, written apart from the code under test.

This module imports nothing of standard-tool. A checker returns the rules that are broken.
"""

import re

FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
TYPES = {"object", "array", "string", "integer", "number", "boolean", "null"}
COMMON = {"title", "description", "type", "enum", "anyOf", "properties", "required", "items"}
COMMON |= {"additionalProperties", "pattern", "format", "minItems", "$ref", "$defs"}
OPENAI = COMMON | {"maxItems", "multipleOf"}
OPENAI |= {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
GEMINI = {"title", "description", "type", "enum", "any_of", "properties", "required", "items"}
GEMINI |= {"pattern", "format", "nullable", "minimum", "maximum"}
GEMINI |= {"min_items", "max_items", "min_length", "max_length"}


def nodes(schema, depth=0):
    depth += schema.get("type") in ("object", "array")
    yield schema, depth
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    children += schema.get("any_of", ())
    children += [schema["items"]] if "items" in schema else []
    for child in children:
        yield from nodes(child, depth)
    for definition in schema.get("$defs", {}).values():
        yield from nodes(definition)


def _strict_faults(schema, keywords, formats):
    if schema.get("type") != "object" or "anyOf" in schema:
        yield "the root is not an object"
    for node, _ in nodes(schema):
        yield from (f"uses {keyword}" for keyword in node.keys() - keywords)
        if len(node.keys() & {"type", "anyOf", "$ref"}) != 1:
            yield f"needs exactly one of type, anyOf and $ref: {node}"
        if "type" in node and str(node["type"]) not in TYPES:
            yield f"has the type {node['type']}"
        if node.get("type") == "object" and node.get("additionalProperties") is not False:
            yield "an object is open"
        if node.get("type") == "object" and not node["properties"].keys() >= {*node["required"]}:
            yield "requires a key that it does not list"
        if node.get("type") == "array" and "items" not in node:
            yield "an array has no items"
        if "format" in node and (node["format"] not in formats or node["type"] != "string"):
            yield f"uses the format {node['format']}"
        if any(isinstance(member, list | dict) for member in node.get("enum", ())):
            yield "an enum holds a container"
        if re.search(r"(?<!\\)\(\?[^:]|\\[AZz]", node.get("pattern", "").replace("\\\\", "")):
            yield f"uses the pattern {node['pattern']}"


def openai_faults(schema):
    faults = list(_strict_faults(schema, OPENAI, FORMATS))
    found = list(nodes(schema))
    targets = [f"#/$defs/{name}" for name in schema.get("$defs", ())]
    for node, depth in found:
        if "properties" in node and set(node["properties"]) != set(node["required"]):
            faults.append("a key is optional")
        if "$ref" in node and (len(node) > 1 or node["$ref"] not in targets):
            faults.append(f"has the reference {node}")
        if depth > 10:
            faults.append("is too deep")
    if sum(len(node.get("properties", ())) for node, _ in found) > 5000:
        faults.append("has too many properties")
    if sum(len(node.get("enum", ())) for node, _ in found) > 1000:
        faults.append("has too many enum values")
    return faults


def _ends(schema, definitions):
    names = {node["$ref"].removeprefix("#/$defs/") for node, _ in nodes(schema) if "$ref" in node}
    return names <= definitions.keys() and all(
        _ends(definitions[name], {k: v for k, v in definitions.items() if k != name})
        for name in names
    )


def anthropic_faults(*schemas):
    """Check all the strict schemas of one request."""
    keywords = COMMON | {"$ref", "$defs"}
    faults = [f for schema in schemas for f in _strict_faults(schema, keywords, FORMATS | {"uri"})]
    for schema in schemas:
        targets = [None, *(f"#/$defs/{name}" for name in schema.get("$defs", ()))]
        faults += [
            f"has the reference {n}" for n, _ in nodes(schema) if n.get("$ref") not in targets
        ]
    found = [node for schema in schemas for node, _ in nodes(schema)]
    if not all(_ends(schema, schema.get("$defs", {})) for schema in schemas):
        faults.append("has a reference that loops, or points at nothing")
    for node in found:
        if "$ref" in node and node.keys() - {"$ref", "description"}:  # All that its SDK keeps.
            faults.append(f"has the reference {node}")
        if node.get("minItems", 0) > 1:
            faults.append("minItems is over 1")
        if re.search(r"\\[bB1-9]", node.get("pattern", "").replace("\\\\", "")):
            faults.append(f"uses the pattern {node['pattern']}")
    # What is behind a reference is not counted.
    found = [node for schema in schemas for node, _ in nodes(schema | {"$defs": {}})]
    optional = [
        k for node in found for k in node.get("properties", ()) if k not in node["required"]
    ]
    if len(schemas) > 20 or len(optional) > 24 or sum("anyOf" in node for node in found) > 16:
        faults.append("is over the request's budget")
    return faults


def strict_faults(provider, schema):
    """Check a strict schema by the name of a provider's module."""
    return openai_faults(schema) if provider.startswith("openai") else anthropic_faults(schema)


def gemini_faults(schema):
    faults = []
    for node, _ in nodes(schema):
        faults += [f"uses {keyword}" for keyword in node.keys() - GEMINI]
        if "any_of" in node and len(node) > 1:
            faults.append("any_of has a sibling")
        if "any_of" not in node and node.get("type") not in [name.upper() for name in TYPES]:
            faults.append(f"has no single type: {node}")
        if not all(isinstance(member, str) and member for member in node.get("enum", ())):
            faults.append("an enum holds more than text")
        if node.get("type") == "ARRAY" and "items" not in node:
            faults.append("an array has no items")
    return faults

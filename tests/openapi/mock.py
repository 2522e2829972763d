"""Small documents, and a client that records what it is asked to send."""

import httpx

from standard_tool.integrations.openapi import tools_from

STRING = {"type": "string"}
INTEGER = {"type": "integer"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def parameter(location, name, schema=STRING, **fields):
    return {"in": location, "name": name, "schema": schema, **fields}


def body(schema, content_type="application/json", required=True):
    return {"required": required, "content": {content_type: {"schema": schema}}}


def document(paths, version="3.1.0", **components):
    return {"openapi": version, "paths": paths, "components": components}


class Server:
    def __init__(self, respond=lambda request: httpx.Response(204), **options):
        self.requests = []

        def handle(request):
            self.requests.append(request)
            return respond(request)

        options.setdefault("base_url", "http://api.test")
        self.client = httpx.Client(transport=httpx.MockTransport(handle), **options)

    def offer(self, path="/x", components=None, version="3.1.0", options=None, **operation):
        """Import a document whose one operation is named `op`."""
        paths = {path: {"post": {"operationId": "op", **operation}}}
        api = document(paths, version, **components or {})
        self.tools = tools_from(api, self.client, operations=["op"], **options or {})
        self.schema = self.tools["op"].input_schema.to_json_schema()
        return self

    def call(self, arguments=None):
        return self.tools.call("op", arguments)

    def sent(self, arguments=None):
        result = self.call(arguments)
        assert not result.is_error, result.text
        return self.requests[-1]

    def refuses(self, arguments):
        """Give the paths of the issues."""
        return [issue.path for issue in self.call(arguments).issues]

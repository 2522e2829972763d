"""Four real API descriptions as tools. Every request goes to a mock transport.

openapi-core judges each sampled request against the document. It reads only one level of a
`deepObject`, so those parts are kept from it. qs-codec and Werkzeug read the whole request back,
and must find the arguments that went in.
"""

import base64
import gzip
import io
import json
import os
import random
import warnings
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import httpx
import pytest
import qs_codec
from jsonschema_path import SchemaPath
from openapi_core import V30RequestValidator
from openapi_core.templating.paths.finders import APICallPathFinder
from openapi_core.testing import MockRequest
from werkzeug.wrappers import Request

from standard_tool import Toolset
from standard_tool.integrations.openapi import tools_from
from tests.providers import wire
from tests.public_data.openapi_samples import sample

HOST = "https://api.test"
FORM = "application/x-www-form-urlencoded"
METHODS = ("get", "put", "post", "delete", "patch", "head", "options")
IN_ONE_REQUEST = 128
FILES = {"Stripe": "stripe", "Twilio": "twilio", "Kubernetes": "k8s_apps", "GitHub": None}
OPERATIONS = {"Stripe": 415, "Twilio": 197, "Kubernetes": 77, "GitHub": 1223}
ON_ANOTHER_SERVER = {"Stripe": ["PostFiles"], "GitHub": ["repos_upload-release-asset"]}
# The document gives this route twice, as `{base}...{head}` and as `{basehead}`.
SAME_ROUTE = {"repos/compare-commits": "repos/compare-commits-with-basehead"}


class Api(NamedTuple):
    name: str
    document: dict
    tools: Toolset
    warnings: list[str]
    requests: list[httpx.Request]


@pytest.fixture(scope="module", params=FILES)
def api(request, public_data):
    if file := FILES[request.param]:
        text = gzip.decompress((public_data / f"openapi/{file}.json.gz").read_bytes())
    else:
        path = os.environ.get("GITHUB_OPENAPI") or pytest.fail("set GITHUB_OPENAPI to the file")
        text = Path(path).read_bytes()
    document, requests = json.loads(text), []
    transport = httpx.MockTransport(lambda sent: requests.append(sent) or httpx.Response(204))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tools = tools_from(document, httpx.Client(transport=transport, base_url=HOST))
    said = [line for warning in caught for line in str(warning.message).splitlines()]
    return Api(request.param, document, tools, said, requests)


def operations(document):
    items = document["paths"].values()
    return [item[method] for item in items for method in item if method in METHODS]


def test_the_operations_become_tools_and_the_rest_are_named(api, caplog):
    total = len(operations(api.document))
    refused = [line for line in api.warnings if " cannot be a tool: " in line]
    print(f"\n{api.name}: {len(api.tools)} tools of {total} operations", *api.warnings, sep="\n")
    assert total == OPERATIONS[api.name] == len(api.tools) + len(refused)
    assert len(api.tools) >= 0.97 * total
    elsewhere = [line.split()[0] for line in api.warnings if " is served by " in line]
    assert elsewhere == ON_ANOTHER_SERVER.get(api.name, [])

    for tool in api.tools:
        tool.input_schema.to_json_schema()
    assert caplog.messages == [], "no schema had to be loosened"


@pytest.mark.parametrize("provider", wire.ALL, ids=str)
def test_every_provider_takes_every_tool(api, provider):
    tools = list(api.tools)
    for start in range(0, len(tools), IN_ONE_REQUEST):
        batch = tools[start : start + IN_ONE_REQUEST]
        definitions = json.loads(json.dumps(provider.module.definitions(batch)))
        if provider is wire.GEMINI:
            definitions = definitions[0]["function_declarations"]
        assert len(definitions) == len(batch)


@pytest.mark.filterwarnings("ignore:.* is deprecated:DeprecationWarning")
def test_a_sampled_request_of_each_operation_is_right(api):
    rng = random.Random(0)
    spec = SchemaPath.from_dict(for_openapi_core(api.document))
    as_json = dict.fromkeys(["*/*", "application/merge-patch+json"], json.loads)
    validator = V30RequestValidator(spec, extra_media_type_deserializers=as_json)
    finder = APICallPathFinder(spec)
    for tool, operation in zip(api.tools, operations(api.document), strict=True):
        tools = api.tools
        if tool.name in ON_ANOTHER_SERVER.get(api.name, ()):
            transport = httpx.MockTransport(lambda r: api.requests.append(r) or httpx.Response(204))
            client = httpx.Client(transport=transport, base_url=operation["servers"][0]["url"])
            tools = tools_from(api.document, client, operations=[tool.name])
        arguments = call_with_a_sample(tools, tool, rng)
        request = api.requests[-1]
        path = request.url.raw_path.decode().partition("?")[0]
        found = finder.find(request.method.lower(), HOST + path)
        meant = operation["operationId"]
        assert found.operation["operationId"] == SAME_ROUTE.get(meant, meant)
        judged = MockRequest(
            HOST,
            request.method,
            unquote(path).replace("?", "%3F").replace("#", "%23"),
            args=request.url.params.multi_items(),
            data=request.content,
            content_type=request.headers.get("content-type", ""),
        )
        assert [error.__cause__ or error for error in validator.iter_errors(judged)] == [], meant
        in_path = found.path_result.variables
        if meant in SAME_ROUTE:
            in_path["base"], in_path["head"] = in_path.pop("basehead").split("...")
        assert as_text(read_back(request, in_path, arguments)) == as_text(arguments), meant


def call_with_a_sample(tools, tool, rng):
    schema = tool.input_schema.to_json_schema()
    for _ in range(50):
        arguments = sample(schema, rng)
        if tool.input_schema.validate(arguments).issues is None:
            result = tools.call(tool.name, arguments)
            assert not result.is_error, (tool.name, arguments, result.text)
            return arguments
    raise AssertionError(f"no sample fits {tool.name}: {tool.input_schema.validate(arguments)}")


def for_openapi_core(document):
    """A copy that is served at `HOST` with no credentials, and has no `deepObject`."""
    document = json.loads(json.dumps(document)) | {"servers": [{"url": HOST}], "security": []}
    # GitHub's paths take this number, which openapi-core refuses because it is marked read-only.
    document["components"]["schemas"].get("alert-number", {}).pop("readOnly", None)
    for item in document["paths"].values():
        item.pop("servers", None)
    for operation in operations(document):
        operation.pop("servers", None)
        operation.pop("security", None)
        declared = operation.get("parameters", ())
        operation["parameters"] = [p for p in declared if p.get("style") != "deepObject"]
        for media in operation.get("requestBody", {}).get("content", {}).values():
            for name in [n for n, e in media.get("encoding", {}).items() if "style" in e]:
                del media["schema"]["properties"][name]
                if name in media["schema"].get("required", ()):
                    media["schema"]["required"].remove(name)
    return document


def read_back(request, in_path, arguments):
    """Rebuild a tool's flat input from its request."""
    read = {name: unquote(text) for name, text in in_path.items()}
    query, content_type = (
        decode(request.url.query.decode()),
        request.headers.get("content-type", ""),
    )
    if content_type == FORM:
        body = decode(request.content.decode())
    elif content_type.startswith("multipart/"):
        body = decode_multipart(request)
    elif content_type.endswith("json"):
        body = json.loads(request.content)
    elif content_type == "application/octet-stream":
        body = arguments["body"] | {"base64": base64.b64encode(request.content).decode()}
    else:
        body = request.content.decode() or {}
    if "body" in arguments and not (isinstance(body, dict) and "body" in body):
        body = {"body": body}
    for prefix, part in ("query_", query), ("body_", body):
        read |= {prefix + k if prefix + k in arguments else k: v for k, v in part.items()}
    return read


def decode(text):
    options = qs_codec.DecodeOptions(depth=20, parameter_limit=10_000)
    return qs_codec.decode(text, options)


def decode_multipart(request):
    stream, content_type = io.BytesIO(request.content), request.headers["content-type"]
    with Request.from_values(input_stream=stream, content_type=content_type, method="POST") as form:
        files = {
            name: {"filename": file.filename, "base64": base64.b64encode(file.read()).decode()}
            for name, file in form.files.items()
        }
        return decode(str(httpx.QueryParams(list(form.form.items(multi=True))))) | files


def as_text(value):
    """A query or a form has only text, and cannot tell a list of one from its item."""
    if isinstance(value, dict):
        return {key: as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return as_text(value[0]) if len(value) == 1 else list(map(as_text, value))
    return value if isinstance(value, str) else json.dumps(value)

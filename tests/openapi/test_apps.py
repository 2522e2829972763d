import copy
import inspect
import json
import random

import httpx
import pytest
from jsonschema import Draft202012Validator

from standard_tool.integrations.openapi import tools_from
from standard_tool.providers import openai_chat
from tests.openapi.apps import APPS, KEY


@pytest.fixture(params=APPS, scope="module")
def app(request):
    return APPS[request.param]()


@pytest.fixture(scope="module")
def tools(app):
    return tools_from(*app)


def test_every_operation_is_a_tool_with_a_valid_schema(app, tools):
    assert {t.name for t in tools} == {"search", "dump", "find", "notes", "replace", "remove"}
    for definition in openai_chat.definitions(tools, strict=True):
        Draft202012Validator.check_schema(definition["function"]["parameters"])
    shown = json.dumps(openai_chat.definitions(tools))
    assert "X-Key" not in shown
    assert "readOnly" not in shown
    assert '"title"' not in shown


def test_the_document_is_not_changed(app):
    document = copy.deepcopy(app[0])
    tools_from(document, app[1])
    assert document == app[0]


def test_a_tool_is_async_as_the_client_is(app, tools):
    result = tools["dump"].execute({})
    assert inspect.iscoroutine(result) == isinstance(app[1], httpx.AsyncClient)
    if inspect.iscoroutine(result):
        result.close()


def test_the_query(tools):
    sent = {"tags": ["a,b", "c&sold=false", "é +#"], "sold": True}
    assert tools.call("search", sent).data == sent
    assert tools.call("search").data == {"tags": [], "sold": False}


def test_path_query_and_a_recursive_body_are_one_input(tools):
    sent = {"name": "Rex", "notify": True, "body_name": "Max", "owner": None}
    kid = {"name": "Kid", "age": 1, "owner": None, "young": []}
    assert tools.call("replace", sent | {"young": [{"name": "Kid"}]}).data == {
        "was": "Rex",
        "notify": True,
        "pet": kid | {"name": "Max", "young": [kid]},
    }


def test_bad_input_is_caught_before_it_is_sent(tools):
    result = tools.call("replace", {"name": "Rex", "id": 1, "young": [{"name": "Kid", "age": 0}]})
    assert {i.path for i in result.issues} == {("body_name",), ("id",), ("young", 0, "age")}


def test_the_apps_own_refusals_reach_the_model(tools):
    invalid = tools.call("replace", {"name": "Rex", "body_name": "Taken"})
    missing = tools.call("find", {"name": "Nobody"})
    assert invalid.is_error
    assert "that name is in use" in invalid.text
    assert missing.is_error
    assert "HTTP 404 Not Found" in missing.text
    assert "no such pet" in missing.text


def test_no_content_is_null(tools):
    result = tools.call("remove", {"name": "Rex"})
    assert (result.is_error, result.data) == (False, None)


def test_the_apps_own_auth_applies(app, tools):
    app[1].headers["X-Key"] = "expired"
    try:
        assert "HTTP 401" in tools.call("dump").text
        assert tools.call("dump", {"X-Key": KEY}).issues[0].path == ("X-Key",)
    finally:
        app[1].headers["X-Key"] = KEY


@pytest.mark.parametrize(
    "name",
    [
        *("", " ", ".", "..", "%2e%2E", "../pets", "/", "Rex/", "Rex/notes", "Rex\\notes"),
        *("Rex%2Fnotes", "Rex%252Fnotes", "Rex%2525252Fnotes", "all", "ALL", "all\n", "%61ll"),
    ],
)
def test_a_path_value_that_could_change_the_route_is_refused(tools, name):
    result = tools.call("find", {"name": name})
    assert [issue.path for issue in result.issues] == [("name",)]


@pytest.mark.parametrize(
    "name", ["a b", "a?b=c", "a#b", "a;b", "100%", "...", "a.b", "{name}", "a+b"]
)
def test_any_other_path_value_arrives_whole(tools, name):
    assert tools.call("find", {"name": name}).data == {"found": name}


def test_no_mixture_reaches_another_route(tools):
    rng = random.Random(0)
    parts = ["all", "notes", "/", ".", "%", "2F", "25", "2e", "?", "#", ";", " ", "\n", "%0A"]
    names = ["".join(rng.choices(parts, k=rng.randint(1, 4))) for _ in range(120)]
    results = [tools.call("find", {"name": name}) for name in names]
    answered = [result.data for result in results if not result.is_error]
    assert len(answered) > 30
    assert all(list(data) == ["found"] for data in answered)
    assert all("validation failed: name" in r.text for r in results if r.is_error)

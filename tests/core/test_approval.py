import asyncio
import json
import pickle
from typing import Annotated

import pytest

from standard_tool import (
    FromContext,
    SchemaError,
    Success,
    Toolset,
    approval_question,
    standard_tool,
    tool,
    with_formatted_output,
)
from standard_tool._tools import CallOptions, Request


@tool(needs_approval=True, meta={"owner": "ops"})
def delete(id: int, log: Annotated[list, FromContext]) -> None:
    """Delete a record."""
    log.append(id)


TOOLS = Toolset([delete])


@pytest.mark.parametrize(
    "tools",
    [TOOLS, TOOLS.prefixed(""), Toolset([with_formatted_output(delete)]), Toolset([tool(delete)])],
)
def test_it_runs_only_once_approved(call, tools):
    log = []
    for approved in False, "yes", {"id"}:
        assert call(tools, "delete", {"id": 1}, log, approved=approved).kind == "needs_approval"
    assert call(tools, "delete", {"id": 1, "approved": True}, log).kind == "invalid_input"
    assert call(tools, "delete", {"id": 2}, log, approved=True).kind == "ok"
    assert log == [2]


async def above_ten(call):
    return call.arguments["id"] > 10


@pytest.mark.parametrize("rule", [above_ten, lambda call: call.arguments["id"] > 10])
def test_a_rule_sees_the_repaired_arguments(call, rule):
    tools = Toolset([delete.replace(needs_approval=rule)])
    kinds = [call(tools, "delete", {"id": id}, []).kind for id in ("1", "11")]
    assert kinds == ["ok", "needs_approval"]
    assert tools.pending("delete", {"id": "1"}) is None
    waiting = tools.pending("delete", {"id": "11"}, id="c1")
    assert (waiting.id, waiting.arguments, waiting.result) == ("c1", {"id": 11}, None)


def test_a_broken_rule_runs_nothing_unasked(call):
    log, tools = [], Toolset([delete.replace(needs_approval=lambda call: 1 / 0)])
    assert (call(tools, "delete", {"id": 1}, log).kind, log) == ("crash", [])
    assert tools.pending("delete", {"id": 1})


@pytest.mark.parametrize("run", [Request.run, lambda request: asyncio.run(request.arun())])
def test_a_request_keeps_its_id_and_its_approval(run):
    log = []
    tools = TOOLS.with_hooks(lambda call: log.append(call.id))
    approved = CallOptions("c1", approved=True)
    assert run(Request(tools, "functions.delete", {"id": 1}, log, approved)).kind == "ok"
    assert log == ["c1", 1]
    assert run(Request(tools, "delete", {"id": 1}, log, CallOptions())).kind == "needs_approval"


def test_a_handlers_own_call_does_not_inherit_its_approval():
    @tool(needs_approval=True)
    def again(depth: int) -> str:
        return tools.call("again", {"depth": 1}, []).kind if depth == 0 else "ran"

    tools = Toolset([again])
    assert tools.call("again", {"depth": 0}, [], approved=True).data == "needs_approval"


def test_replace_gives_a_copy():
    copy = pickle.loads(pickle.dumps(delete.replace(name="drop", needs_approval=False, timeout=3)))
    assert (copy.name, copy.timeout, copy.meta, delete.name) == (
        "drop",
        3,
        {"owner": "ops"},
        "delete",
    )
    assert Toolset([copy]).call("drop", {"id": 1}, []).kind == "ok"
    with pytest.raises(TypeError, match="cannot change 'execute'"):
        delete.replace(execute=print)
    with pytest.raises(ValueError, match="timeout"):
        delete.replace(timeout=0)
    with pytest.raises(TypeError):
        delete.meta["owner"] = "me"


@tool(needs_approval=True)
def wipe() -> str:
    return "wiped"


def test_an_approved_call_is_not_pending():
    assert Request(Toolset([wipe]), "wipe", {}, None, CallOptions(approved=True)).pending() is None


MASK = "••••••••"
SECRET = {"type": "string", "writeOnly": True}
ONE_OF_TWO = {
    "anyOf": [{"properties": {"key": {"enum": ["auto"]}}}, {"properties": {"key": SECRET}}]
}


def shown(schema, sent):
    waits = standard_tool(
        name="waits", description="", input_schema=schema, execute=repr, needs_approval=True
    )
    return json.loads(approval_question(Toolset([waits]).pending("waits", sent)).partition("?")[2])


def test_there_is_no_question_if_a_malformed_schema_cannot_say_what_is_secret():
    class Foreign:
        vendor = "other"

        def validate(self, value):
            return Success(value)

        def to_json_schema(self, **options):
            return {"type": "object", "properties": {"pin": SECRET, "n": {"minimum": "1"}}}

    with pytest.raises(SchemaError, match=r"invalid schema at properties\.n"):
        shown(Foreign(), {"pin": "1234", "n": 2})


def test_the_question_masks_each_place_that_a_secret_schema_applies_to():
    schema = {
        "type": "object",
        "properties": {
            "pin_old": {"type": "string"},
            "row": {"type": "array", "prefixItems": [{}], "items": {"$ref": "#/$defs/secret"}},
            "either": {"anyOf": [{"type": "null"}, {"additionalProperties": SECRET}]},
        },
        "patternProperties": {"^pin_": SECRET},
        "$defs": {"secret": SECRET},
    }
    sent = {"pin_old": "1", "pin_new": "2", "row": ["a", "3"], "either": {"k": "4"}, "note": "b"}
    masked = {"pin_old": MASK, "pin_new": MASK, "row": ["a", MASK], "either": {"k": MASK}}
    assert shown(schema, sent) == sent | masked


@pytest.mark.parametrize(
    ("schema", "sent", "expected"),
    [
        (ONE_OF_TWO, {"key": "auto"}, {"key": "auto"}),
        (ONE_OF_TWO, {"key": "hunter2"}, {"key": MASK}),
        ({"properties": {"key": {"writeOnly": True}}}, {"key": [None, 7]}, {"key": [None, MASK]}),
        ({"properties": {"password": {"enum": ["a"]}}}, {"password": "a"}, {"password": "a"}),
        ({"unevaluatedProperties": SECRET}, {"key": "hunter2"}, {"key": MASK}),
        ({"type": "object"}, {"db": {"password": "hunter2"}}, {"db": {"password": MASK}}),
    ],
)
def test_the_question_shows_a_secret_only_if_its_schema_lists_that_value(schema, sent, expected):
    assert shown(schema, sent) == expected

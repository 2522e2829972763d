"""No derived tool or toolset loses a guard, and a guard sees what will run."""

import copy
import json
import pickle
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from types import SimpleNamespace
from typing import Annotated, Any, Literal, Optional

import pytest

from standard_tool import FromContext, Limits, ToolError, Toolset, tool, with_formatted_output
from tests.core.support import running


@tool(needs_approval=lambda call: call.name == "wipe" and call.arguments["rows"] > 9)
def wipe(rows: int, log: Annotated[list, FromContext], note: str = "") -> int:
    """Delete rows."""
    log.append("ran")
    return rows


def guard(call):
    call.context.append("guard")
    if call.tool is wipe and call.name == "wipe" and call.arguments == {"rows": 7, "note": ""}:
        raise ToolError("not allowed")


def each(change):
    return lambda tools: Toolset(map(change, tools))


DERIVATIONS = {
    "iterate": lambda tools: Toolset([*tools]),
    "index": lambda tools: Toolset(tools[t.name] for t in tools),
    "wrap": lambda tools: Toolset(tools, hooks=[lambda call: None], limits=Limits(max_text=999)),
    "add": lambda tools: Toolset([]) + tools,
    "filter": lambda tools: tools.filter(bool),
    "search": lambda tools: tools.search("delete rows, run a tool"),
    "prefixed": lambda tools: tools.prefixed("x."),
    "searchable": lambda tools: tools.searchable(),
    "with_hooks": lambda tools: tools.with_hooks(lambda call: None),
    "replace": each(lambda t: t.replace(title="Title", timeout=60)),
    "decorate": each(lambda t: tool(t, title="Title")),
    "format": each(lambda t: t if t._handler.formatter else with_formatted_output(t)),
    "copy": each(copy.copy),
    "adopt": each(lambda t: SimpleNamespace(
        name=t.name, description=t.description, execute=t.execute,
        input_schema=t.input_schema, output_schema=t.output_schema,
    )),
}  # fmt: skip


@pytest.mark.parametrize("first", DERIVATIONS)
def test_every_pair_of_derivations_keeps_every_guard(first):
    guarded = Toolset([wipe], hooks=[guard], repair=False, limits=Limits(max_bytes=99))
    for second, approved in product(DERIVATIONS, (False, True)):
        tools, path = guarded, []
        for step in first, second:
            path += [[t.name for t in tools][-1]] if step == "searchable" else []
            tools = DERIVATIONS[step](tools)
        path.append(max((t.name for t in tools), key=lambda name: "call_tool" in name))
        for arguments, kind in [
            ({"rows": 1}, "ok"),
            ({"rows": 7}, "tool_error"),
            ({"rows": 10}, "ok" if approved else "needs_approval"),
            ({"rows": "1"}, "invalid_input"),
            ({"rows": 1, "note": "x" * 99}, "too_large"),
        ]:
            sent, log = json.dumps(arguments), []
            for name in path[:-1]:
                sent = {"name": name, "arguments": sent}
            result = tools.call(path[-1], sent, log, approved=approved)
            assert (second, result.kind, log) == (
                second,
                kind,
                ["guard"] + ["ran"] * (kind == "ok"),
            )


def test_a_tool_that_is_taken_out_pickles_with_its_guards():
    taken = pickle.loads(pickle.dumps(Toolset([wipe], hooks=[guard]).prefixed("x_")["x_wipe"]))
    assert Toolset([taken]).call("x_wipe", {"rows": 7}, []).text == "not allowed"
    assert Toolset([taken]).pending("x_wipe", {"rows": 10}).name == "x_wipe"


def test_a_tool_that_is_taken_out_is_equal_to_the_original_which_stays_bare():
    tools = Toolset([wipe], hooks=[guard])
    assert wipe in tools
    assert {tools["wipe"]} == {wipe}
    assert len(tools.filter(lambda t: t is not wipe)) == 0
    assert tools["wipe"](7, []) == Toolset([wipe]).call("wipe", {"rows": 7}, []).data == 7


def test_a_foreign_tool_keeps_its_hooks():
    foreign = SimpleNamespace(name="run", description="", execute=lambda input, context=None: 1)
    seen = []
    tools = Toolset([*Toolset([foreign], hooks=[lambda call: seen.append(call.tool)])])
    assert tools.call("run").data == 1
    assert seen[0] is Toolset([foreign])["run"] is foreign


def test_a_wrapper_of_execute_keeps_the_guards_whatever_its_schemas():
    taken = Toolset([wipe], hooks=[guard])["wipe"]
    wrapper = SimpleNamespace(name="wipe", execute=taken.execute, input_schema=taken.input_schema)
    for tools in Toolset([wrapper]), pickle.loads(pickle.dumps(Toolset([wrapper]))):
        kinds = [tools.call("wipe", {"rows": rows}, []).kind for rows in (1, 7, 10)]
        assert kinds == ["ok", "tool_error", "needs_approval"]


def test_a_hook_that_is_added_again_runs_once():
    log = []
    Toolset([*Toolset([wipe], hooks=[guard])], hooks=[guard]).call("wipe", {"rows": 1}, log)
    assert log == ["guard", "ran"]


def test_a_rule_on_call_tool_sees_the_call_that_will_run():
    def rule(call):
        return call.arguments == {"name": "wipe", "arguments": {"rows": 1, "note": ""}}

    tools = Toolset([Toolset([wipe]).searchable()["call_tool"].replace(needs_approval=rule)])
    sent = {"name": "functions.wipe", "arguments": '{"rows": "1"}'}
    assert tools.call("call_tool", sent, []).kind == "needs_approval"
    assert tools.call("call_tool", sent, [], approved=True).data == 1


def test_hooks_outside_a_formatted_call_tool_see_the_inner_tool(call):
    formatted = with_formatted_output(Toolset([wipe]).searchable()["call_tool"], "<{}>".format)
    tools = Toolset([formatted], hooks=[guard])
    sent = [{"name": "wipe", "arguments": {"rows": rows}} for rows in (1, 7)]
    assert [call(tools, "call_tool", each, []).text for each in sent] == ["<1>", "<not allowed>"]


@dataclass
class Rows:
    kind: Literal["rows"]
    scope: str = "all"


@dataclass
class Files:
    kind: Literal["files"]
    depth: int = 3
    tags: list[str] = field(default_factory=list)


def test_a_guard_sees_defaults_at_any_depth_and_the_handler_gets_what_was_sent(call):
    def purge(targets: dict[str, list[Rows | Files]], extra: Rows | None = None, dry: bool = False):
        """Purge."""

    sent = {"targets": {"a": [{"kind": "rows"}, {"kind": "files", "tags": []}]}}
    waiting = Toolset([tool(purge, needs_approval=True)]).pending("purge", sent)
    filled = [{"kind": "rows", "scope": "all"}, {"kind": "files", "depth": 3, "tags": []}]
    assert waiting.arguments == {"targets": {"a": filled}, "extra": None, "dry": False}

    schema = {"type": "object", "properties": {"scope": {"default": "all"}}}
    tools = running(
        lambda data: data,
        input_schema=schema,
        needs_approval=lambda call: call.arguments.get("scope") == "all",
    )
    assert call(tools, "run", {}).kind == "needs_approval"
    assert call(tools, "run", {}, approved=True).data == {}


async def forgets(call):
    pass


@pytest.mark.parametrize("rule", [lambda call: None, forgets])
def test_a_rule_that_returns_nothing_waits(call, rule):
    tools = running(lambda: 1, needs_approval=rule)
    assert (call(tools, "run").kind, tools.pending("run").name) == ("needs_approval", "run")


@pytest.mark.parametrize(
    ("annotation", "kind"),
    [(int, "crash"), ("Unknown", "crash"), (int | None, "ok"), (Optional["Unknown"], "ok"),  # noqa: F821
     (Any, "ok")],
    ids=["int", "unresolved", "nullable", "nullable unresolved", "any"],
)  # fmt: skip
def test_a_missing_context_fails_the_call_unless_none_is_allowed(call, annotation, kind):
    def whoami(user: Annotated[annotation, FromContext]):
        return user

    assert call(Toolset([tool(whoami)]), "whoami").kind == kind


def test_the_default_formatter_masks_a_crash_only_in_a_toolset(call):
    [formatted] = map(with_formatted_output, running(lambda: {}["secret"]))
    result = call(Toolset([formatted]), "run")
    assert result.data == {"error": "tool 'run' failed with an internal error"}
    assert formatted.execute() == {"error": "'secret'"}


@pytest.mark.parametrize("responds", [False, True])
def test_data_and_text_agree_after_a_hook_changes_the_data(call, responds):
    @contextmanager
    def redact(call):
        yield
        call.result.data.pop("key")
        if responds:
            call.respond(call.result.data)

    result = call(running(lambda: {"key": 1}).with_hooks(redact), "run")
    assert result.data == json.loads(result.text) == ({} if responds else {"key": 1})

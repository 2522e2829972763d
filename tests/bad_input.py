"""Input that could crash or hang a naive check. `python -m tests.bad_input CASE BRIDGE` runs one.

The tests run each case for its verdict, and the benchmark for its time.
"""

import json
import resource
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

from standard_tool import Toolset, standard_tool

BRIDGES = ["pydantic", "msgspec", "attrs", "marshmallow", "json_schema"]
MILLION = 10**6


def nested(levels, leaf, wrap):
    for _ in range(levels):
        leaf = wrap(leaf)
    return leaf


def cycle():
    data = {"children": []}
    data["children"].append(data)
    return data


def branch(name, **properties):
    child = {"$ref": "#/$defs/node"}
    properties = {"child": child, name: {"type": "integer"}, **properties}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def union(branches):
    return {"$ref": "#/$defs/node", "$defs": {"node": {"anyOf": branches}}}


TAGGED = union([branch(name, kind={"const": name}) | {"required": ["kind"]} for name in "abc"])
UNTAGGED = union([branch(name) for name in "abc"])
DEEP_TEXT = '{"children":[' * 50_000 + "]}" * 50_000

# Each case: its arguments, words of the refusal, and its own schema if it has one.
CASES = {
    "deep text": (lambda: DEEP_TEXT, "max_depth=64"),
    "deep data": (lambda: nested(50_000, {}, lambda x: {"children": [x]}), "max_depth=64"),
    "deep text in a string": (lambda: {"children": f"[{DEEP_TEXT}]"}, "max_depth=64"),
    "cycle": (cycle, "cycle"),
    "shared lists": (lambda: {"ids": nested(60, [], lambda x: [x, x])}, "max_bytes"),
    "100 MB of text": (lambda: '{"word":"' + "a" * 100 * MILLION + '"}', "max_bytes"),
    "100 MB of data": (lambda: {"word": "a" * 100 * MILLION}, "max_bytes"),
    "a million wrong items": (lambda: json.dumps({"ids": ["x"] * MILLION}), "ids.19: expected"),
    "a million wrong items as data": (lambda: {"ids": ["x"] * MILLION}, "ids.19: expected"),
    "a million items to repair": (lambda: json.dumps({"ids": ["1"] * MILLION}), "an integer"),
    "the last of a million wrong": (
        lambda: json.dumps({"ids": [1] * MILLION + ["x"]}),
        "ids.1000000: expected",
    ),
    "300,000 unknown keys": (
        lambda: json.dumps({f"key{i}": 1 for i in range(300_000)}),
        "key0: unknown key",
    ),
    "a huge key": (lambda: {"k" * 5 * MILLION: 1}, "unknown key"),
    "a million digits": (lambda: '{"ids":[' + "9" * MILLION + "]}", "ids.0: expected a finite"),
    "a million digits in a string": (lambda: {"ids": ["9" * MILLION]}, "ids.0: expected an int"),
    "not UTF-8": (lambda: b'{"word":"\xff\xfe"}', "not UTF-8"),
    "cut-off JSON": (lambda: '{"ids":[' + "1," * MILLION, "invalid JSON"),
    "backtracking": (lambda: {"word": "a" * 100_000 + "!"}, "word: expected a string matching"),
    "backtracking with a backreference": (
        lambda: ["a" * 5000 + "!"] * 1000,
        "0: expected a string matching",
        {"items": {"pattern": r"^(a+)+\1$"}},
    ),
    "deep tagged union": (
        lambda: nested(50, {"kind": "c", "c": []}, lambda x: {"kind": "c", "child": x}),
        "child.c: expected an integer",
        TAGGED,
    ),
    "deep untagged union": (
        lambda: nested(50, {"c": []}, lambda x: {"child": x}),
        "child.c: expected an integer",
        UNTAGGED,
    ),
}


def outcome(case, bridge):
    """Run one case in a process of its own, with 2 GiB of address space."""
    command = [sys.executable, "-m", "tests.bad_input", case, bridge]
    root = Path(__file__).parents[1]
    done = subprocess.run(command, cwd=root, capture_output=True, check=True, timeout=300)
    return json.loads(done.stdout)


def main(case, bridge):
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    make, _, *own = CASES[case]
    schema = own[0] if own else import_module("tests.trees").TREES[bridge]
    tools = Toolset([standard_tool(name="t", description="", input_schema=schema, execute=str)])
    arguments = make()
    start = time.perf_counter()
    result = tools.call("t", arguments)
    seconds = time.perf_counter() - start
    print(json.dumps({"issues": len(result.issues), "text": result.text, "seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])

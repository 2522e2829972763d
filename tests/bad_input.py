"""Input that could crash or hang a naive check.

The tests run each case for its verdict, and the benchmark for its time.
"""

import json
import multiprocessing
import resource
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated

from standard_tool import SchemaError, Toolset, standard_tool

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


def refer(i):
    return {"$ref": f"#/$defs/d{i}"}


def doubling(keyword, levels, last=None):
    definitions = {f"d{i}": {keyword: [refer(i + 1), refer(i + 1)]} for i in range(levels)}
    return {**refer(0), "$defs": {**definitions, f"d{levels}": last or {"type": "integer"}}}


def words(lengths, character):
    return [{"type": "string", "pattern": f"^{character}{{1,{n}}}$"} for n in lengths]


def library_words(lengths, character):
    """In Python `\\w` is every letter of Unicode, which makes a far larger pattern."""
    import msgspec

    patterns = [schema["pattern"] for schema in words(lengths, character)]
    return [Annotated[str, msgspec.Meta(pattern=pattern)] for pattern in patterns]


def dynamic_scopes(levels):
    def scope(name, i):
        onward = {"anyOf": [{"$ref": f"{side}{i + 1}"} for side in "ab"]} if i + 1 < levels else {}
        return {"$id": name, "$dynamicAnchor": name, "items": {"$dynamicRef": f"#{name}"}, **onward}

    scopes = {f"{side}{i}": scope(f"{side}{i}", i) for side in "ab" for i in range(levels)}
    return {"$id": "https://example.org/root", "$ref": "a0", "$defs": scopes}


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def levels_of(count, wrap):
    """An object whose one key leads through `count` definitions, each wrapped round the next."""
    definitions = {f"d{i}": wrap(refer(i + 1)) for i in range(count)}
    return {**record(a=refer(0)), "$defs": {**definitions, f"d{count}": {"type": "integer"}}}


def pair(first, second):
    return {"type": "array", "prefixItems": [first, second]}


LINKED = {
    "anyOf": [refer(i) for i in range(1000)],
    "$defs": {
        f"d{i}": {"type": "object", "properties": {"next": refer((i + 1) % 1000)}}
        for i in range(1000)
    },
}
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
    "a million digits": (lambda: '{"ids":[' + "9" * MILLION + "]}", "number out of range"),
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
    "10,000 times one long string": (lambda: {"ids": ["a" * MILLION] * 10_000}, "max_bytes"),
    "10,000 times one long key": (lambda: {"ids": [{"k" * MILLION: 1}] * 10_000}, "max_bytes"),
    "a megabyte of slips, cut off": (lambda: "{ids: [" + "'1', " * 200_000, "invalid JSON"),
    "a megabyte of open comments": (lambda: "{" + "/* " * 300_000, "invalid JSON"),
    "a megabyte of backticks": (lambda: "`" * 500_000 + "{" + "` " * 250_000, "invalid JSON"),
    "lookaheads on a megabyte": (
        lambda: json.dumps("a" * MILLION),
        "a string matching",
        {"pattern": r"(?=.*\d)(?=.*[A-Z])"},
    ),
    "lookaheads on a megabyte, with maxLength": (
        lambda: json.dumps("a" * MILLION),
        "at most 64 characters",
        {"pattern": r"(?=.*\d)(?=.*[A-Z])", "maxLength": 64},
    ),
    "lookaheads on a long key": (
        lambda: {"a" * 100_000: 1},
        "unknown key",
        {"patternProperties": {r"(?=.*\d)(?=.*[A-Z])": True}, "additionalProperties": False},
    ),
    "a repeat among 200,000 large integers": (
        lambda: [2**64 + i for i in (*range(200_000), 199_999)],
        "unique items",
        {"uniqueItems": True},
    ),
    "60 levels of anyOf that each refer twice": (list, "an integer", doubling("anyOf", 60)),
    "60 levels of allOf that each refer twice": (list, "an integer", doubling("allOf", 60)),
    "a union of 1,000 linked definitions": (lambda: {"next": 1}, "next: expected", LINKED),
    "20 unions of arrays of one another": (
        lambda: nested(50, "x", lambda x: [x]),
        "expected an array",
        {
            **refer(0),
            "$defs": {
                f"d{i}": {"anyOf": [{"type": "array", "items": refer(j)} for j in range(20)]}
                for i in range(20)
            },
        },
    ),
    "5,000 near misses among 50,000 members": (
        lambda: [" v1"] * 5000 + ["w"],
        "5000: expected one of",
        {"items": {"enum": [f"v{i}" for i in range(50_000)]}},
    ),
}

# Each case: schemas from outside, and words of their SchemaError, or None if they must load.
SCHEMAS = {
    "100 patterns of up to 255 word characters": (lambda: words(range(156, 256), r"[\w-]"), None),
    "the same in a library's model": (lambda: library_words(range(156, 256), r"[\w-]"), None),
    "100 patterns of up to 2,000 letters": (lambda: words(range(1901, 2001), r"\p{L}"), None),
    "5,000 patterns": (lambda: [{"anyOf": words(range(1, 5001), r"\p{L}")}], "64 MiB"),
    "a pattern of a billion repeats": (lambda: [{"pattern": "((a{999}){999}){999}"}], "1,000,000"),
    "600 levels that each refer twice": (lambda: [doubling("anyOf", 600)], "chain of over 200"),
    "references that loop": (lambda: [doubling("allOf", 30, refer(0))], "loop on one value"),
    "a loop under an unknown keyword": (
        lambda: [json.loads(json.dumps(doubling("allOf", 30, refer(0))).replace("$defs", "x"))],
        "loop on one value",
    ),
    "a schema nested 400 deep": (lambda: [nested(400, {}, lambda x: {"not": x})], "max_depth=200"),
    "a schema of shared dicts": (
        lambda: [nested(18, {}, lambda x: {"anyOf": [x, x]})],
        "over 100,000 subschemas",
    ),
    "20,000 definitions in a row": (
        lambda: [{"$defs": {f"d{i}": {"items": refer((i + 1) % 20_000)} for i in range(20_000)}}],
        "over 10,000 definitions",
    ),
    "30 nested unevaluatedProperties": (
        lambda: [nested(30, {}, lambda x: {"anyOf": [x], "unevaluatedProperties": False})],
        "over 10 unevaluated",
    ),
    "60 dynamic anchors": (lambda: [dynamic_scopes(30)], "$dynamicAnchor"),
}

# Schemas that load, and that have no end if they are written out in full.
SPRAWLING = {
    "unions that refer twice": lambda: levels_of(40, lambda x: {"anyOf": [x, x]}),
    "tuples that refer twice": lambda: levels_of(40, lambda x: pair(x, x)),
    "objects that refer 40 times": lambda: levels_of(
        8, lambda x: record(**{f"k{i}": x for i in range(40)})
    ),
    "1,000 arrays in a row": lambda: levels_of(1000, lambda x: {"type": "array", "items": x}),
    "45 nested tuples": lambda: record(
        a=nested(45, {"type": "integer"}, lambda x: pair(x, {"type": "string"}))
    ),
    "40 unions at once": lambda: record(
        a={"allOf": [{"anyOf": [record(**{f"{k}{i}": {}}) for k in "xy"]} for i in range(40)]}
    ),
    "wide unions at the root": lambda: {
        **levels_of(3, lambda x: {"anyOf": [x | {"minProperties": i} for i in range(200)]}),
        "anyOf": [refer(0), {}],
    },
}


# Each process is a copy of one that has imported these, which takes longer than most cases do.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [__name__, "tests.trees", "pytest", "starlette.testclient", "standard_tool.integrations.http"]
)


def outcome(case, bridge="json_schema"):
    """Run one case in a process of its own, with 2 GiB of address space."""
    with PROCESSES.Pool(1) as pool:
        return pool.apply_async(run, (case, bridge)).get(timeout=120)


def toolset(schema):
    return Toolset([standard_tool(name="t", description="", input_schema=schema, execute=str)])


def call(case, bridge):
    make, _, *own = CASES[case]
    tools = toolset(own[0] if own else import_module("tests.trees").TREES[bridge])
    arguments = make()
    start = time.process_time()
    result = tools.call("t", arguments)
    seconds = time.process_time() - start
    return {"issues": len(result.issues), "text": result.text, "seconds": seconds}


def peak_megabytes():
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MILLION
    # On Linux, `ru_maxrss` starts from the parent's peak, and would hide any growth below it.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000


def define(case):
    """Make a tool of each schema, and give it good and bad input, so that all is compiled."""
    schemas, text = SCHEMAS[case][0](), None
    toolset({"pattern": "a"}).call("t", "1")
    start, before = time.process_time(), peak_megabytes()
    try:
        for tools in list(map(toolset, schemas)):
            assert not tools.call("t", '"word"').is_error
            assert tools.call("t", '"é!"').is_error
    except SchemaError as error:
        text = str(error)
    megabytes = peak_megabytes() - before
    return {"text": text, "seconds": time.process_time() - start, "megabytes": megabytes}


def write_out(case):
    """Give the size of each form that a schema is shown in. A dialect may refuse it instead."""
    from starlette.testclient import TestClient

    from standard_tool.cli._flags import Flags
    from standard_tool.integrations import docs, http
    from standard_tool.providers import ollama, openai_chat

    tools = toolset(schema := SPRAWLING[case]())
    forms = {
        "strict": openai_chat.definitions(tools, strict="auto"),
        "ollama": ollama.definitions(tools),
        "markdown": docs.markdown(tools),
        "flags": list(Flags(schema).describe()),
        "form": TestClient(http.app(tools)).get("/tools/t").raise_for_status().text,
    }
    with suppress(SchemaError):
        forms["openapi"] = tools["t"].input_schema.to_json_schema(target="openapi-3.0")
    return {name: len(json.dumps(form)) for name, form in forms.items()}


def run(case, bridge):
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    if case in CASES:
        return call(case, bridge)
    return define(case) if case in SCHEMAS else write_out(case)

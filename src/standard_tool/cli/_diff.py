"""`standard-tool diff`: list the changes between two versions of some tools."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from standard_tool._issues import shorten
from standard_tool.cli._changes import Change, schema_changes, text_change
from standard_tool.cli._schema import DIALECTS, OPENAPI, Form, definitions
from standard_tool.cli._snapshots import Contract, Snapshot, read
from standard_tool.cli._targets import UsageError, load_tools
from standard_tool.errors import SchemaError

_EFFECTS = {"input": "takes less", "output": "may give more"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name in ("old", "new"):
        what = "a TARGET, or a file that `standard-tool schema` wrote"
        parser.add_argument(name, metavar=name.upper(), help=what)
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument(
        "--target", choices=DIALECTS, help="the dialect of the file, where it cannot be told"
    )


def run(args: argparse.Namespace) -> int:
    readings = [_report(old, new) for old, new in _load_both(args.old, args.new, args.target)]
    # A wrong dialect adds changes. That matters only where it decides what is breaking.
    rows = min(readings, key=len)
    if any(_broken(other) != _broken(rows) for other in readings):
        raise UsageError(
            f"the file may have been written with `schema --target {OPENAPI}` or without, which "
            f"decides what is breaking; add --target {OPENAPI} or --target {DIALECTS[0]}"
        )
    breaks = sum(row["breaking"] for row in rows)
    if args.json:
        print(json.dumps({"ok": not breaks, "changes": rows}, indent=2, ensure_ascii=False))
    else:
        for row in sorted(rows, key=lambda row: not row["breaking"]):
            place = ".".join([row["tool"], *row["path"]])
            print(f"{'BREAKING' if row['breaking'] else 'changed':8} {place}: {row['message']}")
            if "example" in row:
                print(f"{'':8} for example: {shorten(json.dumps(row['example']), 600)}")
        print(f"breaking: {breaks}, other changes: {len(rows) - breaks}" if rows else "no changes")
    return 1 if breaks else 0


def _load_both(
    old_name: str, new_name: str, dialect: str | None
) -> list[tuple[Snapshot, Snapshot]]:
    """A TARGET is put in each form that the file on the other side may have."""
    old, new = _from_file(old_name), _from_file(new_name)
    if old and new:
        return [(old, new)]
    if new:
        return [(found, new) for found in _from_target(old_name, new.forms, dialect)]
    old = old or _from_other_process(old_name)
    return [(old, found) for found in _from_target(new_name, old.forms, dialect)]


def _from_other_process(target: str) -> Snapshot:
    """In one process, the second version would get the modules that the first had imported."""
    command = [sys.executable, "-m", "standard_tool", "schema", "--", target]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode or not done.stdout:
        raise UsageError(f"cannot load {target}")
    data, _ = json.JSONDecoder().raw_decode(done.stdout.decode())  # An exit hook may print too.
    return read(data, Form())


def _from_target(target: str, forms: list[Form], dialect: str | None) -> list[Snapshot]:
    tools = load_tools(target)
    first, *others = [form for form in forms if form.dialect == dialect] or forms
    found = [read(definitions(tools, first), first)]
    with suppress(SchemaError):  # A recursive schema has no OpenAPI form.
        found += [read(definitions(tools, form), form) for form in others]
    return found


def _from_file(name: str) -> Snapshot | None:
    is_file = os.path.exists(name) and not os.path.isdir(name)
    if name.endswith(".py") or not (is_file or name.endswith(".json")):
        return None
    try:
        # Given bytes, `loads` finds the encoding: PowerShell's `>` writes UTF-16.
        return read(json.loads(Path(name).read_bytes()))
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        cause = f"invalid JSON: {error}" if isinstance(error, json.JSONDecodeError) else error
        raise UsageError(f"{name} is not a snapshot from `standard-tool schema`: {cause}") from None


def _report(old: Snapshot, new: Snapshot) -> list[dict[str, Any]]:
    return [
        _as_data(name, change)
        for name in old.tools | new.tools
        for change in _changes(old.tools.get(name), new.tools.get(name))
    ]


def _broken(rows: list[dict[str, Any]]) -> set[str]:
    return {row["tool"] for row in rows if row["breaking"]}


def _changes(old: Contract | None, new: Contract | None) -> Iterator[Change]:
    if old is None or new is None:
        yield Change((), "the tool was added" if new else "the tool was removed", breaking=not new)
        return
    yield from text_change((), "title", old.title, new.title)
    yield from text_change((), "description", old.description, new.description)
    yield from schema_changes("input", old.input, new.input)
    yield from schema_changes("output", old.output, new.output)


def _as_data(tool: str, change: Change) -> dict[str, Any]:
    message = change.message
    if change.breaking and change.path:
        effect = f"the {change.path[0]} {_EFFECTS[change.path[0]]}"
        message += f" (cannot be decided whether {effect})" if change.undecided else f" ({effect})"
    row: dict[str, Any] = {"tool": tool, "path": change.path, "message": message}
    row |= {"breaking": change.breaking, "undecided": change.undecided}
    return row | {"example": change.example[0]} if change.example else row

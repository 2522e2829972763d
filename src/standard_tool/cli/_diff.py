"""`standard-tool diff`: list the changes between two versions of some tools."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from standard_tool._issues import shorten
from standard_tool.cli._changes import Change, schema_changes, text_change
from standard_tool.cli._schema import Form, definitions
from standard_tool.cli._snapshots import Contract, Snapshot, read
from standard_tool.cli._targets import UsageError, load_tools

_EFFECTS = {"input": "takes less", "output": "may give more"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name in ("old", "new"):
        what = "a TARGET, or a file that `standard-tool schema` wrote"
        parser.add_argument(name, metavar=name.upper(), help=what)
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def run(args: argparse.Namespace) -> int:
    old, new = _load_both(args.old, args.new)
    rows = [
        _as_data(name, change)
        for name in old.tools | new.tools
        for change in _changes(old.tools.get(name), new.tools.get(name))
    ]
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


def _load_both(old_name: str, new_name: str) -> tuple[Snapshot, Snapshot]:
    """A TARGET is put in the form of the file that it is compared with."""
    old, new = _from_file(old_name), _from_file(new_name)
    if old:
        return old, new or _from_target(new_name, old.form)
    if new:
        return _from_target(old_name, new.form), new
    # In one process, the second version would get the modules that the first had imported.
    command = [sys.executable, "-m", "standard_tool", "schema", "--", old_name]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode or not done.stdout:
        raise UsageError(f"cannot load {old_name}")
    data, _ = json.JSONDecoder().raw_decode(done.stdout.decode())  # An exit hook may print too.
    return read(data, Form()), _from_target(new_name, Form())


def _from_target(target: str, form: Form) -> Snapshot:
    return read(definitions(load_tools(target), form), form)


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

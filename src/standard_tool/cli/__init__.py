"""The `standard-tool` command.

Each command is a module with `add_arguments(parser)` and `run(args)`. Only the one that is asked
for is imported, so none needs another's extras.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from standard_tool.cli._targets import UsageError, summarize
from standard_tool.errors import SchemaError

__all__ = ["main"]

_COMMANDS = {
    "list": "list the tools",
    "schema": "print the tools' schemas, or a provider's definitions",
    "call": "run one tool",
    "docs": "write a Markdown reference, or a description for a prompt",
    "check": "test that schemas accept what they advertise",
    "diff": "compare two versions of the tools, and fail if a caller could break",
    "serve": "serve the tools over MCP, or as web forms and an HTTP API",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line.

    Args:
        argv: The words after the command's name. By default, those of this process.

    Returns:
        The exit status: 0 for success, 1 for a failed call or check or a breaking change, and 2
        for bad usage.

    Raises:
        SystemExit: After `--help`, or for words that the parser refuses.
    """
    # A pipe's default encoding on Windows cannot hold most of Unicode, and JSON is UTF-8.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _run(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would fail again on its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        # The target's own code runs at many points: in a property, a generator, a foreign schema.
        is_expected = isinstance(error, UsageError | SchemaError | ImportError)
        print(
            f"standard-tool: error: {error if is_expected else summarize(error)}", file=sys.stderr
        )
        return 2
    return status


def _run(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="standard-tool",
        usage="%(prog)s [-h] [--version] COMMAND ...",
        description="List, call, document, check, compare and serve tools.",
        epilog="Exit status: 0 success, 1 a failed call, check or comparison, 2 a usage error.",
    )
    if "--version" in argv[:1]:
        from importlib.metadata import version

        print(f"standard-tool {version('standard-tool')}")
        return 0
    commands = parser.add_subparsers(
        title="commands", metavar="COMMAND", prog=parser.prog, required=True
    )
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if name in argv[:1]:
            module = import_module(f"standard_tool.cli._{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    status: int = args.run(args)
    return status

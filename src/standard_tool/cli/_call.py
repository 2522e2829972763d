import argparse
import logging
import os
import re
import sys
from contextlib import nullcontext
from typing import Any

from standard_tool._check.messages import unknown_tool
from standard_tool.cli._console import stdout_to_stderr, summarize
from standard_tool.cli._flags import Flags, HelpWanted
from standard_tool.cli._targets import UsageError, add_target, load_tools
from standard_tool.errors import _format_issues
from standard_tool.tools import Toolset, describe_tools, max_bytes

_ARGUMENTS = "[JSON | @FILE | - | FLAG...]"
_JSON_HINT = "Quote JSON for the shell, name a file as @FILE, or use the flags that --help lists."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = f"%(prog)s TARGET NAME {_ARGUMENTS}"
    add_target(parser)
    parser.add_argument("name", metavar="NAME", help="the tool")
    words = parser.add_argument(
        "words",
        metavar="...",
        nargs=argparse.REMAINDER,
        help="JSON, @FILE, - for stdin, or flags; --help after NAME lists that tool's flags",
    )
    words.required = False


def run(args: argparse.Namespace) -> int:
    tools = load_tools(args.target)
    if args.name not in tools:
        raise UsageError(unknown_tool(args.name, [tool.name for tool in tools]))
    arguments: Any
    # No JSON starts with a dash, but for a negative number.
    if args.words[1:] or re.match(r"-\D", "".join(args.words)):
        [card] = describe_tools(tools.filter(lambda tool: tool.name == args.name))
        flags = Flags(card.input_schema)
        try:
            arguments = flags.parse(args.words)
        except HelpWanted:
            usage = f"usage: standard-tool call {args.target} {args.name} {_ARGUMENTS}"
            parts = (usage, card.title, card.description, "\n".join(flags.describe()))
            print("\n\n".join(filter(None, parts)))
            return 0
    else:
        arguments = _read(args.words[0], max_bytes(tools, args.name)) if args.words else None
    return _call(tools, args.name, arguments)


def _read(source: str, limit: int) -> str | bytes:
    if source != "-" and not source.startswith("@"):
        return source
    # A shell leaves the tilde in `@~/file` alone.
    path = os.path.expanduser(source[1:])
    try:
        with nullcontext(sys.stdin.buffer) if source == "-" else open(path, "rb") as file:
            # One byte over the limit is enough for the call to refuse it.
            return file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path!r}: {error.strerror}") from None


def _call(tools: Toolset, name: str, arguments: Any) -> int:
    # With no handler at all, logging would print a crash's whole traceback.
    logging.getLogger("standard_tool").addHandler(logging.NullHandler())
    try:
        with stdout_to_stderr():
            result = tools.call(name, arguments)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        # A handler's sys.exit(0) must not pass for a result.
        print(f"tool {name!r} gave no result: {summarize(error)}", file=sys.stderr)
        return 1
    if arguments is not None and result.repairs:
        print(f"repaired: {_format_issues(result.repairs)}", file=sys.stderr)
    print(result.text, file=sys.stderr if result.is_error else sys.stdout)
    if result._kind == "crash" and result.exception:
        print(summarize(result.exception), file=sys.stderr)
    if result._kind == "invalid_json" and isinstance(arguments, str):
        print(_JSON_HINT, file=sys.stderr)
    return int(result.is_error)

import argparse
import logging
import re
import sys
from contextlib import nullcontext
from typing import Any

from standard_tool.cli._console import stdout_to_stderr, summarize
from standard_tool.cli._flags import Flags, HelpWanted
from standard_tool.cli._targets import UsageError, add_target, load_tools
from standard_tool.errors import _format_issues
from standard_tool.integrations._fields import Field
from standard_tool.schemas._messages import unknown_tool
from standard_tool.tools._cards import cards
from standard_tool.tools._toolset import max_bytes

_ARGUMENTS = "[JSON | @FILE | - | FLAG...]"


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
    [card] = cards(tools.filter(lambda tool: tool.name == args.name))
    flags = Flags(Field.of(card.input_schema or {}))
    try:
        arguments = _arguments(args.words, flags, max_bytes(tools, args.name))
    except HelpWanted:
        usage = f"usage: standard-tool call {args.target} {args.name} {_ARGUMENTS}"
        listing = "\n".join(flags.describe())
        parts = (usage, card.title, card.description, listing and f"flags:\n{listing}")
        print("\n\n".join(filter(None, parts)))
        return 0
    # With no handler at all, logging would print a crash's whole traceback.
    logging.getLogger("standard_tool").addHandler(logging.NullHandler())
    with stdout_to_stderr():
        result = tools.call(args.name, arguments)
    if args.words and result.repairs:
        print(f"repaired: {_format_issues(result.repairs)}", file=sys.stderr)
    print(result.text, file=sys.stderr if result.is_error else sys.stdout)
    if result._kind == "crash" and result.exception:
        print(summarize(result.exception), file=sys.stderr)
    return int(result.is_error)


def _arguments(words: list[str], flags: Flags, limit: int) -> Any:
    if not words:
        return None
    source = words[0]
    # No JSON starts with a dash, but for a negative number.
    if words[1:] or re.match(r"-\D", source):
        return flags.parse(words)
    if source != "-" and not source.startswith("@"):
        return source
    try:
        with nullcontext(sys.stdin.buffer) if source == "-" else open(source[1:], "rb") as file:
            # One byte over the limit is enough for the call to refuse it.
            return file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"cannot read {source[1:]!r}: {error.strerror}") from None

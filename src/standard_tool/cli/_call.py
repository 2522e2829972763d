"""`standard-tool call`: run one tool, on JSON or on flags."""

import argparse
import logging
import os
import re
import sys
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from typing import Any

from standard_tool._check.messages import unknown_tool
from standard_tool._issues import format_issues
from standard_tool._media import Media
from standard_tool._secrets import shown_arguments
from standard_tool._tools import (
    ToolDescription,
    ToolResult,
    Toolset,
    describe_tools,
    max_bytes,
)
from standard_tool.cli._flags import Flags, HelpRequested
from standard_tool.cli._targets import (
    UsageError,
    add_target,
    load_tools,
    stdout_to_stderr,
    summarize,
)

_ARGUMENTS = "[JSON | @FILE | - | FLAG...]"
_OPTIONS = "[--yes] [--save-media FOLDER]"
_JSON_HINT = "Quote JSON for the shell, name a file as @FILE, or use the flags that --help lists."
_APPROVAL_HINT = "To approve it, write: standard-tool call --yes TARGET NAME ..."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = f"%(prog)s {_OPTIONS} TARGET NAME {_ARGUMENTS}"
    parser.add_argument("--yes", action="store_true", help="approve the call, if it needs that")
    parser.add_argument("--save-media", metavar="FOLDER", help="save the result's images and files")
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
    arguments: Any = None
    if _has_flags(args.words):
        [tool] = describe_tools(tools.filter(lambda tool: tool.name == args.name))
        flags = Flags(tool.input_schema)
        _take_own_options(args, flags)
        try:
            arguments = flags.parse(args.words) if _has_flags(args.words) else None
        except HelpRequested:
            print(_help(args.target, tool, flags))
            return 0
    if args.words and arguments is None:
        arguments = _read(args.words[0], max_bytes(tools, args.name))
    folder = None if args.save_media is None else prepare_folder(args.save_media)
    return _call(tools, args.name, arguments, args.yes, folder)


def _has_flags(words: list[str]) -> bool:
    # No JSON starts with a dash, but for a negative number.
    return bool(words[1:] or re.match(r"-\D", "".join(words)))


def _take_own_options(args: argparse.Namespace, flags: Flags) -> None:
    """Take this command's options from after NAME too, unless the tool has a flag of that name."""
    words, args.words = iter(args.words), []
    for word in words:
        flag, equals, attached = word.partition("=")
        if word == "--yes" and flag not in flags:
            args.yes = True
        elif flag == "--save-media" and flag not in flags:
            args.save_media = attached if equals else next(words, "")
            if not args.save_media or (args.save_media.startswith("--") and not equals):
                raise UsageError("--save-media needs a folder")
        else:
            args.words.append(word)


def _help(target: str, tool: ToolDescription, flags: Flags) -> str:
    usage = f"usage: standard-tool call {target} {tool.name} {_ARGUMENTS}"
    approval = "It may ask for approval, which --yes before TARGET gives." * tool.may_need_approval
    parts = (usage, tool.title, tool.description, approval, "\n".join(flags.describe()))
    return "\n\n".join(filter(None, parts))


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


def _call(tools: Toolset, name: str, arguments: Any, approved: bool, folder: Path | None) -> int:
    # With no handler at all, logging would print a crash's whole traceback.
    logging.getLogger("standard_tool").addHandler(logging.NullHandler())
    try:
        with stdout_to_stderr():
            approved = approved or _asked_and_approved(tools, name, arguments)
            result = tools.call(name, arguments, approved=approved, on_progress=_show_progress)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return _no_result(name, error)
    # The toolset wraps what is no Exception, such as a stray cancellation, to end only that call.
    cause = result.exception.__cause__ if result.exception and result.kind == "crash" else None
    if cause and not isinstance(cause, Exception):
        return _no_result(name, cause)
    _report(result, arguments)
    if folder:
        for media in result.media:
            print(f"saved {save(media, folder)}", file=sys.stderr)
    elif result.media:
        print("The result has media, which --save-media FOLDER saves.", file=sys.stderr)
    return int(result.is_error)


def _show_progress(done: float, total: float | None, message: str | None) -> None:
    amount = f"{done:.15g}" if total is None else f"{done:.15g}/{total:.15g}"
    # A terminal would act on control characters, and the message may come from a remote tool.
    text = "".join(c if c.isprintable() else " " for c in message or "")
    print(f"progress: {amount} {text}".rstrip(), file=sys.stderr, flush=True)


def _no_result(name: str, error: BaseException) -> int:
    """A handler's `sys.exit(0)` must not pass for a result."""
    print(f"tool {name!r} gave no result: {summarize(error)}", file=sys.stderr)
    return 1


def _asked_and_approved(tools: Toolset, name: str, arguments: Any) -> bool:
    """Ask about a call that needs approval, if a person is there. Piped text is no person's yes."""
    if not (sys.stdin and sys.stdin.isatty()) or (call := tools.pending(name, arguments)) is None:
        return False
    shown = shown_arguments(call)
    print(f"Run {call.name} with {shown}? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _report(result: ToolResult, arguments: Any) -> None:
    if arguments is not None and result.repairs:
        print(f"repaired: {format_issues(result.repairs)}", file=sys.stderr)
    print(result.text, file=sys.stderr if result.is_error else sys.stdout)
    if result.kind == "crash" and result.exception:
        print(summarize(result.exception), file=sys.stderr)
    if result.kind == "invalid_json" and isinstance(arguments, str):
        print(_JSON_HINT, file=sys.stderr)
    if result.kind == "needs_approval":
        print(_APPROVAL_HINT, file=sys.stderr)


def prepare_folder(name: str) -> Path:
    """Make the folder before the tool runs, so that a mistake in its name loses no result."""
    folder = Path(os.path.expanduser(name))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot save media in the folder {name!r}: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise UsageError(f"cannot save media in the folder {name!r}: it is not writable")
    return folder


def save(media: Media, folder: Path) -> Path:
    """Write a new file, with a number in its name if that name is taken."""
    wanted = path = folder / media.file_name
    numbers = count(2)
    while True:
        try:
            with path.open("xb") as file:
                file.write(media.data)
        except FileExistsError:
            path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
        else:
            return path

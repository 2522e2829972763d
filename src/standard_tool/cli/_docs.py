"""`standard-tool docs`: write a Markdown reference, or a description for a prompt."""

import argparse

from standard_tool.cli._targets import add_target, load_tools
from standard_tool.integrations.docs import markdown, prompt


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target(parser)
    parser.add_argument(
        "--prompt", action="store_true", help="write compact text for a system prompt"
    )


def run(args: argparse.Namespace) -> int:
    write = prompt if args.prompt else markdown
    print(write(load_tools(args.target)), end="")
    return 0

"""`standard-tool list`: print each tool's name and summary."""

import argparse

from standard_tool.cli._targets import add_target, load_tools


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target(parser)


def run(args: argparse.Namespace) -> int:
    tools = load_tools(args.target)
    width = max((len(tool.name) for tool in tools), default=0)
    for tool in tools:
        summary = " ".join(tool.description.strip().partition("\n\n")[0].split())
        print(f"{tool.name:{width}}  {summary}".rstrip())
    return 0

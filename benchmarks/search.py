"""How well and how fast tools are found: python -m benchmarks.search FOLDER

FOLDER holds `metatool/search.json` and `github-mcp-tools/tools.json`.
"""

import argparse
import json
import statistics
import time
from itertools import cycle, islice
from pathlib import Path

from standard_tool import Toolset, standard_tool

# Model-labelled, as requests that a person might make, most of them not in the tool's own words.
GITHUB_QUERIES = {
    "read the README of a repo": "get_file_contents",
    "open a new pull request from my branch": "create_pull_request",
    "merge PR 42 with squash": "merge_pull_request",
    "who am I logged in as": "get_me",
    "which branches does this repository have": "list_branches",
    "start a new branch from main": "create_branch",
    "show the commit history": "list_commits",
    "what changed in commit abc123": "get_commit",
    "find where a function is defined in the code": "search_code",
    "look for repositories about machine learning": "search_repositories",
    "leave a comment on an issue": "add_issue_comment",
    "list the open issues labelled bug": "list_issues",
    "make my own fork of a project": "fork_repository",
    "remove a file from the repository": "delete_file",
    "commit several files at once": "push_files",
    "what is the newest release": "get_latest_release",
    "why did the CI job fail, show the logs": "get_job_logs",
    "rerun a workflow": "actions_run_trigger",
    "show my unread notifications": "list_notifications",
    "mark everything as read": "mark_all_notifications_read",
    "give a repo a star": "star_repository",
    "share a code snippet as a gist": "create_gist",
    "vulnerable dependencies with critical severity": "list_dependabot_alerts",
    "were any secrets leaked in this repository": "list_secret_scanning_alerts",
    "who is in the platform team": "get_team_members",
    "find a user by location": "search_users",
    "bring the PR up to date with its base branch": "update_pull_request_branch",
    "see the diff of a pull request": "pull_request_read",
    "create a private repository": "create_repository",
    "list the git tags": "list_tags",
}


def toolset(descriptions):
    return Toolset(
        standard_tool(name=name, description=text, input_schema=schema, execute=lambda _: None)
        for name, text, schema in descriptions
    )


def recall(tools, queries, limit):
    return statistics.mean(right in tools.search(query, limit) for query, right in queries)


def milliseconds(tools, query):
    start = time.process_time()
    tools.search(query)
    return (time.process_time() - start) * 1e3


def run(folder):
    metatool = json.loads((folder / "metatool/search.json").read_bytes())
    github = json.loads((folder / "github-mcp-tools/tools.json").read_bytes())
    sets = {
        "MetaTool": (
            [(name, text, None) for name, text in metatool["tools"].items()],
            metatool["queries"],
        ),
        "GitHub's MCP server": (
            [(tool["name"], tool["description"], tool["inputSchema"]) for tool in github],
            list(GITHUB_QUERIES.items()),
        ),
    }
    print("| Set | Tools | Queries | Recall at 1 | Recall at 5 |", end="")
    print(" First query of 1,000 tools (ms) | Later, mean (ms) | Later, slowest (ms) |")
    print("|---|" + "--:|" * 7)
    for label, (descriptions, queries) in sets.items():
        tools = toolset(descriptions)
        # The set is repeated under new names to make up the thousand.
        repeated = enumerate(islice(cycle(descriptions), 1000))
        thousand = toolset((f"{name}_{n}", *rest) for n, (name, *rest) in repeated)
        first = milliseconds(thousand, "anything")
        later = [milliseconds(thousand, query) for query, _ in queries]
        print(
            f"| {label} | {len(tools)} | {len(queries):,} | {recall(tools, queries, 1):.2f}"
            f" | {recall(tools, queries, 5):.2f} | {first:.0f} | {statistics.mean(later):.2f}"
            f" | {max(later):.1f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    run(parser.parse_args().folder)

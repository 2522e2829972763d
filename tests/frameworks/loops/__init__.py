"""Each framework's real agent loop, driven by a model that makes scripted calls.

`run(tools, calls, context, approve, forbids)` makes one call a turn, or a list of them together.
Where a run pauses for approval, `approve` gets the call's arguments and plays the person.
`forbids` gets them inside a guard of the framework's own.
"""

import base64
import json
import os
from dataclasses import dataclass, field
from importlib import import_module
from itertools import count
from typing import Any

FORBIDDEN = "The guard forbids this."
HOSTS = os.environ.get(
    "STANDARD_TOOL_HOSTS", "langchain langchain-async pydantic-ai openai-agents genkit fastmcp"
).split()
"""The hosts to test. The others are heavy or clash with these, so each has a nox session."""


class Loops(dict):
    def __missing__(self, name):
        module = import_module(f"{__name__}.{name.removesuffix('-async').replace('-', '_')}")
        self[name] = module.AsyncLoop() if name.endswith("-async") else module.Loop()
        self[name].name = name
        return self[name]


LOOPS = Loops()


def replies(calls):
    """Each reply's calls, as a name, the arguments and an id."""
    ids = map(str, count())
    turns = (turn if isinstance(turn, list) else [turn] for turn in calls)
    return [[(*call, next(ids)) for call in turn] for turn in turns]


def as_text(output):
    return output if isinstance(output, str) else json.dumps(output)


@dataclass
class Seen:
    """What the model was given."""

    schemas: dict[str, Any] = field(default_factory=dict)
    answers: list[str] = field(default_factory=list)
    failed: list[bool] | None = None
    """None where the framework has no way to mark an error."""
    media: list[tuple[str, bytes]] = field(default_factory=list)
    output_schemas: dict[str, Any] = field(default_factory=dict)
    progress: list[tuple] = field(default_factory=list)
    """What the program was told, unlike the rest."""

    def add_progress(self, report):
        self.progress.append((report["done"], report["total"], report["message"]))

    def add_url(self, url):
        media_type, data = url.removeprefix("data:").split(";base64,")
        self.media.append((media_type, base64.b64decode(data)))

"""Tool search, ranked by SQLite's BM25, and the two tools that let a model search and call."""

import os
import re
import threading
import unicodedata
import weakref
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Annotated, Any, Protocol, runtime_checkable

from standard_tool._json import DEEPEST, Limits
from standard_tool._jsonschema import Schema, share_repeats, subschemas
from standard_tool._schemas import advertised
from standard_tool._tools import _function
from standard_tool._tools._builder import standard_tool
from standard_tool._tools._call import find, run_call
from standard_tool._tools._guards import Guards
from standard_tool._tools._result import Presented
from standard_tool._tools._steps import NO_OPTIONS
from standard_tool._tools._threads import ON_LOOP
from standard_tool._tools._tool import Tool
from standard_tool.errors import SchemaError, ToolError

AnyTool = Tool[Any, Any]

# FTS5 discounts a match by the length of its whole row, so in a single table a tool with many
# parameters would lose even on its own name. Each part has a table, and a weight in the sum.
_WEIGHTS = {"heading": 2.0, "prose": 1.0, "parameters": 0.25}
_MAX_SUBSCHEMAS = 100
_MAX_QUERY_WORDS = 200

_WORD = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Thai, kana and Han are written without spaces, and are searched by pairs of characters.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+)")
_STOP_WORDS = frozenset(
    _WORD.findall(
        """a about also am an and any are as at be been being but by can could did do does for from
        had has have he her his how i i'd i'll i'm i've if in into is it it's its me my of on or our
        please she should so some such than that the their them then there these they this those to
        us was we were what when where which who whom why will with would you your"""
    )
)

_FOUND_AT_ONCE = 5
_CALL_INPUT = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "description": "The tool's name, as the search gave it."},
        # Text is allowed because strict mode cannot describe an object with unknown keys.
        "arguments": {
            "description": "Arguments that fit its input schema: an object, or its JSON text.",
            "anyOf": [
                {"type": "object"},
                {"type": "string", "contentMediaType": "application/json"},
            ],
        },
    },
    "required": ["name"],
    "additionalProperties": False,
}


@runtime_checkable
class Outlined(Protocol):
    """A schema that is costly to produce whole, and offers its outer parts to be indexed."""

    def outline(self) -> Schema: ...


class SearchIndex:
    """Finds the tools that best match a query. Nothing is read or indexed until the first one.

    It may be shared by threads and survives a fork. It pickles if its tools do.
    """

    def __init__(self, tools: Mapping[str, AnyTool]) -> None:
        self.tools = tools
        # SQLite's connections must not cross a fork, nor may a lock that another thread holds.
        self._by_process: dict[int, _Database] = {}

    def best(self, query: str, limit: int) -> list[AnyTool]:
        """Return at most `limit` tools that share a word with `query`, best first.

        A query that is a tool's exact name puts that tool first.
        """
        if not isinstance(query, str):
            raise TypeError(f"the query must be a string, not {type(query).__name__}")
        if not isinstance(limit, int) or isinstance(limit, bool):
            raise TypeError(f"limit must be an integer, not {limit!r}")
        if limit < 0:
            raise ValueError(f"limit must not be negative, and is {limit}")
        process = os.getpid()
        if process not in self._by_process:
            self._by_process.setdefault(process, _Database(self.tools.values()))
        found = self._by_process[process].matches(_query_words(query), limit)
        if (name := query.strip()) in self.tools:
            found = list(dict.fromkeys([name, *found]))
        return [self.tools[name] for name in found[:limit]]

    def search_tools(self, query: Annotated[str, "A few words on what you want to do."]) -> Any:
        found = self.best(query, _FOUND_AT_ONCE)
        return [
            {"name": t.name, "description": t.description, "input_schema": s and share_repeats(s)}
            for t, s in zip(found, map(_input_schema, found), strict=True)
        ]

    async def call_tool(self, input: Any, context: Any) -> Presented:
        """Call the named tool. This is for `execute`: a Toolset goes to that tool directly."""
        found = find(self.tools, input["name"], input.get("arguments"), NO_OPTIONS)
        result = await run_call(found, context, NO_OPTIONS, ON_LOOP)
        if result.is_error:
            raise ToolError(result.text)
        return Presented(result.data, result._text, result.media, result._native, result._withholds)

    def __reduce__(self) -> tuple[Any, ...]:
        return SearchIndex, (self.tools,)


class _Database:
    """The full-text tables, in memory. A row's id is the position of its tool in `_names`."""

    def __init__(self, tools: Collection[AnyTool]) -> None:
        import sqlite3  # Most programs never search, and some builds of Python lack it.

        self._names = [tool.name for tool in tools]
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, _close, self._connection, os.getpid())
        for table in _WEIGHTS:
            self._connection.execute(
                f"CREATE VIRTUAL TABLE {table} USING fts5(words, content='', tokenize=porter)"
            )
        for row, tool in enumerate(tools):
            summary = tool.title or _SENTENCE_END.split(tool.description, maxsplit=1)[0]
            texts = {
                "heading": f"{tool.name} {tool.name} {summary}",  # The name counts double.
                "prose": f"{tool.name} {tool.description}",
                "parameters": " ".join(_parameter_texts(tool)),
            }
            for table, text in texts.items():
                # Only the prose keeps the commonest words, for a query that has no others.
                words = (w for w in _words(text) if table == "prose" or w not in _STOP_WORDS)
                self._connection.execute(
                    f"INSERT INTO {table}(rowid, words) VALUES (?, ?)", (row, " ".join(words))
                )
        self._connection.commit()

    def matches(self, words: list[str], limit: int) -> list[str]:
        if not words:
            return []
        scores = " UNION ALL ".join(
            f"SELECT rowid AS tool, {weight} * rank AS score FROM {table}(:words)"
            for table, weight in _WEIGHTS.items()
        )
        # A word holds only letters and digits, and in quotes it is never an operator.
        any_word = " OR ".join(f'"{word}"' for word in words)
        with self._lock:
            rows = self._connection.execute(
                f"SELECT tool FROM ({scores}) GROUP BY tool ORDER BY sum(score), tool LIMIT :limit",
                {"words": any_word, "limit": min(limit, len(self._names))},
            ).fetchall()
        return [self._names[row] for (row,) in rows]


def _close(connection: Any, owner: int) -> None:
    if os.getpid() == owner:
        connection.close()


def _query_words(query: str) -> list[str]:
    """The distinct words of `query`, less the commonest of English unless it has no others."""
    words = list(dict.fromkeys(islice(_words(query), _MAX_QUERY_WORDS)))
    return [word for word in words if word not in _STOP_WORDS] or words


def _words(text: str) -> Iterator[str]:
    """Yield each word in lower case. One in camelCase comes whole and also in its parts."""
    for position, stretch in enumerate(_UNSPACED.split(unicodedata.normalize("NFKC", text))):
        if position % 2:
            yield from (stretch[i : i + 2] for i in range(max(len(stretch) - 1, 1)))
            continue
        for word in _WORD.findall(stretch):
            yield word.lower()
            if not word[1:].islower() and len(parts := _CAMEL_HUMP.split(word)) > 1:
                yield from map(str.lower, parts)


def _parameter_texts(tool: AnyTool) -> Iterator[str]:
    """Yield the keys, descriptions and enum members of the outermost parts of a tool's input."""
    schema = tool.input_schema
    nodes = [schema.outline() if isinstance(schema, Outlined) else _input_schema(tool) or {}]
    for node in islice(nodes, _MAX_SUBSCHEMAS):
        for keys, child in subschemas(node):
            nodes.append(child)
            if keys[0] == "properties":
                yield str(keys[1])
        members = node.get("enum")
        texts = [node.get("description"), *(members if isinstance(members, list) else ())]
        yield from (text for text in texts if isinstance(text, str))


def _input_schema(tool: AnyTool) -> Schema | None:
    if tool.input_schema is None:
        return {"type": "object", "properties": {}}
    try:
        return advertised(tool.input_schema, "input")
    except SchemaError:  # One tool that cannot describe itself must not stop the search.
        return None


def search_and_call(index: SearchIndex) -> list[AnyTool]:
    """`search_tools` and `call_tool`, for the tools of an index."""
    tools = index.tools.values()
    search = _function.tool(
        index.search_tools,
        description=(
            "Find tools for a task, among many that are not listed. Gives the best matches, each "
            "with its name, description and input schema. Run one with call_tool. If none fits, "
            "search again with other words."
        ),
        annotations={"readOnlyHint": True},
    )
    call = standard_tool(
        name="call_tool",
        description="Run a tool that search_tools found, and give its result.",
        input_schema=_CALL_INPUT,
        sequential=any(tool.sequential for tool in tools),
        execute=index.call_tool,
    )._with_handler(forwards_to=index.tools)
    # Wide enough for any tool's arguments, one level down. Each then applies its own.
    max_bytes = max((tool._guards.limits.max_bytes for tool in tools), default=1)
    max_depth = max((tool._guards.limits.max_depth for tool in tools), default=1)
    limits = Limits(max_bytes + 1024, min(max_depth + 1, DEEPEST))
    return [tool._as_plain_tool(_guards=Guards(limits=limits)) for tool in (search, call)]

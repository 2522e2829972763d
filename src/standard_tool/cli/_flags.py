"""A tool's input as flags.

argparse would take `-1e5` or `-PT1H` for an option, and has no room for a field named `help`.
"""

import shutil
import textwrap
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from standard_tool._fields import Field
from standard_tool._jsonschema import Schema
from standard_tool.cli._targets import UsageError, suggest


class HelpRequested(Exception):
    pass


class Flags:
    def __init__(self, schema: Schema | None) -> None:
        self._root = Field.of_input(schema)
        self._fields = list(self._root.descendants())
        self._by_flag: dict[str, Field] = {}
        # Where two fields could be spelt alike, the exact name wins, and then the shallower field.
        for to_flag in (_exact, _dashed):
            for field in sorted(self._fields, key=lambda field: len(field.path)):
                self._by_flag.setdefault(to_flag(field), field)
        self._negations = {
            f"--no-{flag[2:]}": field for flag, field in self._by_flag.items() if _is_switch(field)
        }

    def __contains__(self, flag: str) -> bool:
        return flag in self._by_flag or flag in self._negations

    def parse(self, words: Sequence[str]) -> dict[str, Any]:
        given: dict[tuple[str, ...], tuple[Field, list[str]]] = {}
        for field, texts in self._split(deque(words)):
            given.setdefault(field.path, (field, []))[1].extend(texts)
        data: dict[str, Any] = {}
        for path, (field, texts) in given.items():
            holder = data
            for depth, key in enumerate(path[:-1], 1):
                if whole := given.get(path[:depth]):
                    raise UsageError(
                        f"give {self._name(whole[0])} or {self._name(field)}, not both"
                    )
                holder = holder.setdefault(key, {})
            holder[path[-1]] = self._value(field, texts)
        return data

    def _split(self, words: deque[str]) -> Iterator[tuple[Field, list[str]]]:
        while words:
            word = words.popleft()
            flag, equals, attached = word.partition("=")
            texts = [attached] if equals else []
            field = self._by_flag.get(flag)
            if field is None and word in self._negations:
                yield self._negations[word], ["false"]
                continue
            if field is None:
                raise HelpRequested if word in ("-h", "--help") else UsageError(self._unknown(flag))
            while words and not words[0].startswith("--") and _takes(field, texts, words[0]):
                texts.append(words.popleft())
            if not texts and flag == "--help":
                raise HelpRequested
            if not texts and not _is_switch(field):
                raise UsageError(f"{flag} needs a value; write {flag}=VALUE if it starts with --")
            yield field, texts or ["true"]

    def _unknown(self, word: str) -> str:
        if not word.startswith("-"):
            return f"unexpected argument {word!r}; give either one JSON argument or flags"
        names = map(self._name, self._fields)
        return f"unknown flag {word}{suggest(word, names) or '; --help lists the flags'}"

    def _value(self, field: Field, texts: list[str]) -> Any:
        whole = field.read(texts[0])
        if not _is_list(field):
            if texts[1:]:
                raise UsageError(f"{self._name(field)} is given more than once")
            return whole
        if not texts[1:] and (isinstance(whole, list) or (whole is None and field.nullable)):
            return whole
        items = [*field.positions, *[field.item or Field.of({})] * len(texts)]
        return [item.read(text) for item, text in zip(items, texts, strict=False)]

    def _name(self, field: Field) -> str:
        return _dashed(field) if self._by_flag[_dashed(field)] is field else _exact(field)

    def describe(self) -> Iterator[str]:
        """The lines of `--help`."""
        if self._fields:
            yield "flags:"
        elif not self._root.is_empty:
            yield f"It has no flags. Give JSON: {self._root.outline}."
        width = max(40, min(shutil.get_terminal_size().columns, 100) - 8)
        for field in self._fields:
            flag = self._name(field)
            if not _is_switch(field):
                value = "VALUE..." if _is_list(field) else "VALUE" if field.is_scalar else "JSON"
                yield f"  {flag} {value}"
            else:
                yield f"  {flag}{'=true' * (flag == '--help')}, --no-{flag[2:]}"
            facts = [field.outline, *["required"] * field.required]
            facts += [f"default {field.default}"] if field.default else []
            for text in (field.description, f"({', '.join(facts + field.constraints)})"):
                yield from (f"      {line}" for line in textwrap.wrap(text, width))


def _exact(field: Field) -> str:
    return "--" + ".".join(field.path)


def _dashed(field: Field) -> str:
    return _exact(field).replace("_", "-")


def _is_switch(field: Field) -> bool:
    return field.types == {"boolean"}


def _is_list(field: Field) -> bool:
    return field.types == {"array"} and not field.branches


def _takes(field: Field, texts: list[str], word: str) -> bool:
    """Whether `word` is one more value for this flag."""
    if not texts:
        return word != "-h" or not _is_switch(field)
    return _is_list(field) and word != "-h"

"""One model behind the bridge under test, and each entry point that reaches it."""

import json
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from standard_tool._json import Limits, Path
from standard_tool._schemas import as_schema
from standard_tool._tools import Toolset, standard_tool
from standard_tool.conformance._findings import Mismatch, render, render_error, render_issues, show
from standard_tool.conformance._judge import Judge, judge_of
from standard_tool.conformance._models import value_at
from standard_tool.errors import StandardToolValidationError
from standard_tool.spec import Issue


@dataclass
class Answer:
    """The result from one entry point."""

    through: str
    sent: Any
    value: Any = None
    issues: tuple[Issue, ...] | None = None
    repairs: tuple[Issue, ...] = ()
    error: BaseException | None = None

    def expect(self, expected: str, got: str) -> None:
        if got != expected:
            raise Mismatch(self.through, show(self.sent), expected, got) from self.error

    @property
    def outcome(self) -> str:
        if self.error is not None:
            return f"raised {render_error(self.error)}"
        return "accepted" if self.issues is None else f"refused: {render_issues(self.issues)}"

    def expect_issues(self, *issues: Issue) -> None:
        expected = f"refused: {render_issues(issues)}" if issues else "accepted"
        self.expect(_sort_choices(expected), _sort_choices(self.outcome))

    def expect_value(self, value: Any, path: Path = ()) -> None:
        self.expect_issues()
        self.expect(render(value), render(value_at(self.value, path)))

    @contextmanager
    def watching(self) -> Iterator[Any]:
        """Yield a copy of the input, check that it stays unchanged, and record any exception."""
        copy = self.sent
        # Copying a library's own object could run the user's validators.
        with suppress(RecursionError):
            copy = deepcopy(copy) if isinstance(copy, dict | list) else copy
        before = show(copy, 10**6)
        try:
            yield copy
        except Mismatch:
            raise
        except StandardToolValidationError as error:
            self.issues = error.issues
        except Exception as error:
            self.error = error
        if show(copy, 10**6) != before:
            self.expect("the caller's data, unchanged", f"changed to {show(copy)}")


def _sort_choices(text: str) -> str:
    """A reference model may list its choices in any order."""
    return re.sub(r'"\w+"(, "\w+")+', lambda found: ", ".join(sorted(found[0].split(", "))), text)


def expect_issues(answers: Iterable[Answer], *issues: Issue) -> None:
    """Every answer has exactly these issues or, with none, is accepted."""
    for answer in answers:
        answer.expect_issues(*issues)


def expect_value(answers: Iterable[Answer], value: Any, path: Path = ()) -> None:
    """Every answer is accepted, and has `value` at `path`."""
    for answer in answers:
        answer.expect_value(value, path)


class Subject:
    def __init__(self, name: str, native: Any, bridge: Callable[..., Any], **options: Any) -> None:
        self._name, self._native, self._bridge, self._options = name, native, bridge, options

    def with_options(self, **options: Any) -> "Subject":
        return Subject(self._name, self._native, self._bridge, **options)

    def within(self, larger: Callable[[Any], Any]) -> "Subject":
        """The model inside the type that `larger` makes of it, as a user would write it."""
        # Only an installed bridge is found by its model, and a union cannot hold a dict.
        schema, is_found = self.schema, self._bridge is as_schema
        part = self._native if is_found and isinstance(self._native, Hashable) else schema
        annotation = part if isinstance(part, type) else Annotated[dict, part]
        return Subject(self._name, larger(annotation), as_schema)

    @cached_property
    def schema(self) -> Any:
        if self._native is None:
            raise Mismatch("Suite", None, f"a model named {self._name}", "none")
        return self._bridge(self._native, **self._options)

    def describe(self, mode: str = "input", target: str = "draft-2020-12") -> Any:
        return self.schema.to_json_schema(target=target, mode=mode)

    @cached_property
    def judge(self) -> Judge:
        return judge_of(self.describe())

    @cached_property
    def output_judge(self) -> Judge:
        return judge_of(self.describe("output"))

    @cached_property
    def _receiver(self) -> Any:
        return standard_tool(
            name="receive",
            description="Keep the input.",
            input_schema=self.schema,
            execute=lambda value, received: received.append(value),
        )

    @cached_property
    def _sender(self) -> Any:
        return standard_tool(
            name="send",
            description="Return what the caller holds.",
            output_schema=self.schema,
            execute=lambda _, held: held,
        )

    def answers(self, data: Any, *, repair: bool = False) -> Iterator[Answer]:
        """Send `data` through every entry point, as JSON text too if possible."""
        yield self.validate(data)
        yield self.execute(data)
        yield from self.calls(data, repair=repair)

    def validate(self, data: Any) -> Answer:
        schema, answer = self.schema, Answer("validate", data)
        with answer.watching() as copy:
            result = schema.validate(copy)
            answer.value, answer.issues = result.value, result.issues
        return answer

    def built(self, data: Any) -> Any:
        answer = self.validate(data)
        answer.expect_issues()
        return answer.value

    def execute(self, data: Any) -> Answer:
        tool, answer = self._receiver, Answer("Tool.execute", data)
        received: list[Any] = []
        with answer.watching() as copy:
            tool.execute(copy, received)
        return _with_received(answer, received)

    def calls(self, data: Any, **options: Any) -> Iterator[Answer]:
        if isinstance(data, dict):
            yield self.call(data, **options)
        try:
            text = json.dumps(data)
            json.dumps(data, ensure_ascii=False).encode()  # A lone surrogate is a syntax error.
        except (TypeError, ValueError, RecursionError):
            return
        yield self.call(text, **options)
        yield self.call(text.encode(), **options)

    def call(self, arguments: Any, *, repair: bool, limits: Limits | None = None) -> Answer:
        tools = Toolset([self._receiver], repair=repair, limits=limits or Limits())
        answer = Answer(f"Toolset.call with {type(arguments).__name__}, {repair=}", arguments)
        received: list[Any] = []
        with answer.watching() as copy:
            result = tools.call("receive", copy, received)
            answer.repairs = tuple(result.repairs)
            if result.is_error:
                answer.issues = tuple(result.issues)
                answer.error = None if result.issues else result.exception
        return _with_received(answer, received)

    def dumps(self, value: Any) -> Iterator[Answer]:
        """Dump `value` in every way. An answer's value is the JSON data, where there is any."""
        schema, tool = self.schema, self._sender
        answer = Answer("dump", value)
        with answer.watching() as copy:
            answer.value = schema.dump(copy)
        yield answer
        dumped, answer = answer.value, Answer("Tool.execute", value)
        with answer.watching() as copy:
            if tool.execute(None, copy) is not copy:
                answer.expect("the very object that the handler returned", "another")
            answer.value = dumped
        yield answer
        answer = Answer("Toolset.call", value)
        with answer.watching() as copy:
            result = Toolset([tool]).call("send", None, copy)
            if result.is_error:
                raise result.exception or StandardToolValidationError("output", result.issues)
            answer.value = result.data
            answer.expect(show(result.data), show(json.loads(result.text)))
        yield answer


def _with_received(answer: Answer, received: list[Any]) -> Answer:
    runs = int(answer.issues is None and answer.error is None)
    answer.expect(f"{runs} runs of the handler", f"{len(received)} runs of the handler")
    answer.value = received[0] if received else None
    return answer

import logging
import re
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

from standard_tool._schemas import as_schema
from standard_tool.conformance._cases import BY_NAME, CAPABILITIES, CASES
from standard_tool.conformance._findings import Finding, Mismatch, Tolerated, render_error
from standard_tool.conformance._models import OPTIONAL_MODELS, SAMPLES
from standard_tool.conformance._subject import Subject


class Suite:
    """The cases, bound to one library's versions of the reference models.

    Args:
        models: Each reference model by its name. Without an optional one, its cases are skipped.
        bridge: Makes a schema of a model, and takes `unknown=` and `precheck=`.
        lacks: What the library cannot express, such as `"unions"`. Those cases are skipped.
        deviations: Case names, in which `*` stands for anything, with the reason why they fail.
            A case that is listed must fail.

    Raises:
        ValueError: For a name that is no reference model or capability, or a deviation with no
            case or reason.
    """

    def __init__(
        self,
        models: Mapping[str, Any],
        *,
        bridge: Callable[..., Any] = as_schema,
        lacks: Iterable[str] = (),
        deviations: Mapping[str, str] | None = None,
    ) -> None:
        if unknown := sorted(models.keys() - SAMPLES.keys()):
            raise ValueError(f"{unknown[0]!r} is not a reference model; use {', '.join(SAMPLES)}")
        self.models = dict(models)
        self.deviations = dict(deviations or {})
        self._reasons = {
            case: reason
            for pattern, reason in self.deviations.items()
            for case in _deviating(pattern, reason)
        }
        self._lacking = {case: name for name in lacks for case in _needing(name)}
        self._first_failures: dict[str | None, str] = {}
        self._subjects = {name: Subject(name, self.models.get(name), bridge) for name in SAMPLES}

    def test(self, case: str) -> None:
        """Run a case inside a pytest test. A deviation is an expected failure.

        Args:
            case: One of `CASES`.

        Raises:
            AssertionError: With the rule, the input, what was expected and what came. Further
                failures with the same cause only name the first.
        """
        __tracebackhide__ = True
        finding = self._run(case)
        if finding.status == "fail":
            first = self._first_failures.setdefault(finding.cause, case)
            if finding.cause and first != case:
                raise AssertionError(f"FAIL {case}, as {first} did: {finding.cause}")
            raise AssertionError(finding) from finding.mismatch and finding.mismatch.__cause__
        if finding.status == "deviation" or case in self._lacking:
            import pytest

            (pytest.skip if case in self._lacking else pytest.xfail)(str(finding.reason))

    def _run(self, name: str) -> Finding:
        finding = self._try(name)
        if finding.status == "fail" and finding.mismatch:
            return replace(finding, cause=self._cause(finding, finding.mismatch))
        return finding

    def _cause(self, finding: Finding, mismatch: Mismatch) -> str:
        """The most specific thing that a failure may share with others."""
        if mismatch.through == "Suite":
            return f"the suite needs {mismatch.expected}"
        if error := mismatch.__cause__:
            frames = traceback.extract_tb(error.__traceback__)[-1:]
            place = "".join(f" at {frame.filename}:{frame.lineno}" for frame in frames)
            return f"{type(error).__name__} is raised{place}"
        if finding.rule == "threads":
            return "calls share state"
        words = re.findall(r"\w+", f"{finding.name} {mismatch.expected} {mismatch.got}")
        for place in self._misdescribed:
            if place.partition(".")[2] in words:
                return f"the schema of {place} is not that of the reference model"
        if mismatch.expected == "accepted" and mismatch.got.startswith("refused"):
            return f"valid data is {mismatch.got.partition(';')[0]}"
        return f"the rule {finding.rule!r} is broken"

    @cached_property
    def _misdescribed(self) -> list[str]:
        """The fields whose schema is wrong. Those of nested models come first."""
        findings = [self._try(name) for name in _matching("schemas/*/is canonical")]
        return [
            BY_NAME[found.name].place
            for found in findings
            if found.status == "fail" and found.mismatch and not found.mismatch.__cause__
        ]

    def _try(self, name: str) -> Finding:
        case, reason = BY_NAME[name], self._reasons.get(name)
        if capability := self._lacking.get(name):
            return Finding(name, case.rule, "skip", reason=f"The library has no {capability}.")
        if case.model in OPTIONAL_MODELS and case.model not in self.models:
            return Finding(name, case.rule, "skip", reason=f"The suite has no {case.model} model.")
        try:
            with _quiet():
                case.run(self._subjects[case.model])
        except Mismatch as error:
            if isinstance(error, Tolerated) and reason is None:
                return Finding(name, case.rule, "pass")
            mismatch = error
        except Exception as error:
            mismatch = Mismatch(f"the model {case.model}", None, "no error", render_error(error))
            mismatch.__cause__ = error
        else:
            if reason is None:
                return Finding(name, case.rule, "pass")
            stale = f"passes, so take it out of the deviations ({reason})"
            return Finding(name, case.rule, "fail", reason=stale)
        return Finding(name, case.rule, "deviation" if reason else "fail", mismatch, reason)


def run_all(suite: Suite) -> list[Finding]:
    return [suite._run(case) for case in CASES]


@contextmanager
def _quiet() -> Iterator[None]:
    """The cases make tools fail on purpose, and a toolset logs each failure."""
    logger = logging.getLogger("standard_tool")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _matching(pattern: str) -> list[str]:
    return list(filter(re.compile(".*".join(map(re.escape, pattern.split("*")))).fullmatch, CASES))


def _needing(capability: str) -> list[str]:
    if capability not in CAPABILITIES:
        raise ValueError(f"{capability!r} is not a capability; use {', '.join(CAPABILITIES)}")
    return [case for pattern in CAPABILITIES[capability] for case in _matching(pattern)]


def _deviating(pattern: str, reason: str) -> list[str]:
    if not isinstance(reason, str) or not reason.strip():
        raise ValueError(f"the deviation {pattern!r} needs a reason")
    if not (cases := _matching(pattern)):
        raise ValueError(f"the deviation {pattern!r} matches no case; the names are in CASES")
    return cases

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from standard_tool._schemas import as_schema
from standard_tool.conformance._cases import BY_NAME, CASES
from standard_tool.conformance._findings import Finding, Mismatch, Tolerated, render_error
from standard_tool.conformance._models import OPTIONAL_MODELS, SAMPLES
from standard_tool.conformance._subject import Subject


class Suite:
    """The cases, bound to one library's versions of the reference models.

    Args:
        models: Each reference model by its name. Without `Account`, its cases are skipped.
        bridge: Makes a schema of a model, and takes `unknown=` and `precheck=`.
        deviations: Case names, in which `*` stands for anything, with the reason why they fail.
            A case that is listed must fail.

    Raises:
        ValueError: For a name that is no reference model, or a deviation with no case or reason.
    """

    def __init__(
        self,
        models: Mapping[str, Any],
        *,
        bridge: Callable[..., Any] = as_schema,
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
        self._subjects = {name: Subject(name, self.models.get(name), bridge) for name in SAMPLES}

    def test(self, case: str) -> None:
        """Run a case inside a pytest test. A deviation is an expected failure.

        Args:
            case: One of `CASES`.

        Raises:
            AssertionError: With the rule, the input, what was expected and what came.
        """
        __tracebackhide__ = True
        finding = self._run(case)
        if finding.status == "fail":
            raise AssertionError(finding) from finding.mismatch and finding.mismatch.__cause__
        if finding.status == "deviation":
            import pytest

            pytest.xfail(str(finding.reason))

    def _run(self, name: str) -> Finding:
        case, reason = BY_NAME[name], self._reasons.get(name)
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


def _deviating(pattern: str, reason: str) -> list[str]:
    if not isinstance(reason, str) or not reason.strip():
        raise ValueError(f"the deviation {pattern!r} needs a reason")
    matches = re.compile(".*".join(map(re.escape, pattern.split("*")))).fullmatch
    if not (cases := list(filter(matches, CASES))):
        raise ValueError(f"the deviation {pattern!r} matches no case; the names are in CASES")
    return cases

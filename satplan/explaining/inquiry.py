"""What `explain` is asked."""

from typing import NamedTuple

from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.model.request import UsageError
from satplan.model.source import Diagnostic, InputError, Source
from satplan.plans.validation import WrittenPlan
from satplan.readers.plan import read_plan

TIME_LIMIT = 10.0
"""Seconds. There is no end to the fixes that could be tried, so there is always a limit."""


class Inquiry(NamedTuple):
    seconds: float
    horizon: int | None = None
    steps: tuple[Step, ...] | None = None
    """The valid plan that the questions are about, if one was given."""
    why: Atom | None = None
    why_not: Atom | None = None

    def allowance(self, share: float) -> float:
        return 1e6 * self.seconds * share


def read_call(model: Model, option: str, text: str) -> Atom:
    """One action, written as in a plan file. Raises `InputError` or `UsageError`."""
    lines = read_plan(Source(option, text), model)
    if len(lines) != 1:
        raise UsageError(f"{option} takes one action, written as in a plan")
    return lines[0].call


def read_steps(model: Model, source: Source) -> tuple[Step, ...]:
    """Raises `InputError` unless the plan replays."""
    findings, trace = WrittenPlan(model, source).judge()
    if trace:
        return trace.steps
    assert findings.failure
    at, fact, _, _ = findings.failure
    message = f"the plan does not hold: {at.action if at else 'the goal'} needs {fact}"
    hint = "`satplan validate` says more"
    raise InputError([Diagnostic("error", message, source.name, at and at.line, hint=hint)])

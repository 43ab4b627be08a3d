"""What `explain` is asked."""

from typing import NamedTuple

from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.model.source import InputError, Source
from satplan.plans.retiming import net_of_valid_plan
from satplan.plans.temporal_net import TimedNet
from satplan.plans.timed_validation import WrittenTimedPlan
from satplan.plans.validation import WrittenPlan
from satplan.readers.plan import read_plan

TIME_LIMIT = 10.0
"""Seconds. There is no end to the fixes that could be tried, so there is always a limit."""


class Inquiry(NamedTuple):
    seconds: float
    horizon: int | None = None
    plan: Source | None = None
    """The plan that the questions are about, if one was given."""
    why: str | None = None
    why_not: str | None = None

    def allowance(self, share: float) -> float:
        return 1e6 * self.seconds * share


def read_call(model: Model, option: str, text: str | None) -> Atom | None:
    """One action, written as in a plan file, if the option is given. Raises `InputError`."""
    if text is None:
        return None
    lines = read_plan(Source(option, text), model)
    if len(lines) != 1:
        raise InputError.saying(f"{option} takes one action", "write it as in a plan")
    return lines[0].call


def read_steps(model: Model, source: Source) -> tuple[Step, ...] | TimedNet:
    """Raises `InputError` unless the plan replays."""
    if model.temporal:
        written = WrittenTimedPlan(model, source)
        if (findings := written.judge()).valid:
            return net_of_valid_plan(written.course, source)
    else:
        findings, trace = WrittenPlan(model, source).judge()
        if trace:
            return trace.steps
    at, fault = None, "it has conflicting events, or a wrong duration"
    if findings.failure:
        at, fact, _, _ = findings.failure
        fault = f"{at.action if at else 'the goal'} needs {fact}"
    message, hint = f"the plan does not hold: {fault}", "`satplan validate` says more"
    raise InputError.saying(message, hint, source.name, at.line if at else None)

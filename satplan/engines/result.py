"""The outcome of solving a task."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, TypeAlias

from satplan.engines.gap import Gap
from satplan.meansends.reasoning import DeadEnd, TraceLine
from satplan.model.request import Measure
from satplan.model.source import Diagnostic
from satplan.plans.plan import Plan

Status: TypeAlias = Literal[
    "solved",
    "unsolvable",
    "gave_up",
    "no_plan_within_horizon",
    "out_of_memory",
    "timeout",
    "interrupted",
    "error",
    "internal_error",
    "unsupported",
]
REFUSALS = ("error", "unsupported")
"""The statuses of input that was not taken on. Diagnostics say why."""


@dataclass(frozen=True)
class Result:
    status: Status
    plan: Plan | None = None
    optimal: tuple[Measure, ...] = ()
    """What is proven best over all plans."""
    optimal_within_horizon: tuple[Measure, ...] = ()
    """What is proven least only among the plans that fit the horizon."""
    lower_bounds: Mapping[Measure, Fraction] = field(default_factory=dict)
    """Proven of all plans."""
    reason: str | None = None
    """Why there is no plan, or why the search for a better or a further one stopped."""
    diagnostics: tuple[Diagnostic, ...] = ()
    stats: Mapping[str, float] = field(default_factory=dict)
    first_plan_seconds: float | None = field(default=None, compare=False)
    further_plans: tuple[Plan, ...] = ()
    plans_wanted: int = 1
    trace: tuple[TraceLine, ...] = ()
    """This and the dead end come only from the means-ends engine."""
    dead_end: DeadEnd | None = None
    upper_bounds: Mapping[Measure, Fraction] = field(default_factory=dict)
    """Proven of all plans, for a metric to maximise."""
    measure: Measure | None = None
    """What was optimised; or else the cost if the task states one, the makespan or the actions."""
    can_optimize: bool = False
    """Whether that was not optimised, and could be under the same options."""

    @property
    def gap(self) -> Gap | None:
        """The gap in `measure`, if there are a plan and a bound."""
        return self.gap_in(self.measure) if self.measure else None

    def gap_in(self, measure: Measure) -> Gap | None:
        bound = {**self.lower_bounds, **self.upper_bounds}.get(measure)
        if self.plan is None or bound is None:
            return None
        return Gap(measure, self.plan.value(measure), bound)

"""The outcome of solving a task."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, TypeAlias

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

"""A project: the multi-mode resource-constrained project scheduling problem, with calendars."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import NamedTuple, TypeAlias

from satplan.analysis.timing import Timing
from satplan.model.components import reachable
from satplan.scheduling.compressed import EventTiming
from satplan.scheduling.pools import Pools, Use
from satplan.scheduling.tabled import TableTiming

PlanTiming: TypeAlias = EventTiming | TableTiming
"""A timing that can make a checked plan of its actions."""

MILESTONE = -1
"""In the place of an action: a job that only joins precedences."""

NEAR = 30


class Mode(NamedTuple):
    """One way to do a job."""

    action: int
    length: int
    uses: tuple[Use, ...] = ()
    earliest: int = 0
    latest: float = inf
    tail: int = 0
    """These three are for a part of a project: bounds on its start, and what must follow it."""


class Precedence(NamedTuple):
    """An event of `target` comes at least `lag` after one of `source`, which it needs."""

    source: int
    target: int
    lag: int
    from_end: bool = True
    to_end: bool = False


class Reward(NamedTuple):
    """A soft goal: unless all these jobs are done, the plan costs `weight` more."""

    jobs: tuple[int, ...]
    weight: Fraction


class Run(NamedTuple):
    mode: Mode
    start: int

    @property
    def end(self) -> int:
        return self.start + self.mode.length


Solution: TypeAlias = dict[int, Run]
"""The run of each job that is done."""


@dataclass(frozen=True, eq=False)
class Project:
    """Jobs, precedences and resources. Times are ticks, and precedences lead to later jobs."""

    timing: Timing
    gap: int
    jobs: list[list[Mode]]
    precedences: list[Precedence]
    capacities: list[int]
    required: set[int]
    """The jobs that must be done, with all that precede them. The others serve `rewards`."""
    rewards: Sequence[Reward] = ()
    is_relaxation: bool = False
    """Whether every valid plan that keeps the `gap` has a solution, no later and no dearer."""

    @cached_property
    def incoming(self) -> list[list[Precedence]]:
        found: list[list[Precedence]] = [[] for _ in self.jobs]
        for precedence in self.precedences:
            found[precedence.target].append(precedence)
        return found

    @cached_property
    def has_choices(self) -> bool:
        """Whether there is anything to choose. If not, the earliest times are the best."""
        return bool(self.rewards or any(own[1:] or own[0].uses for own in self.jobs))

    @cached_property
    def costs(self) -> dict[int, Fraction]:
        scope = self.timing.scope
        actions = {mode.action for modes in self.jobs for mode in modes} - {MILESTONE}
        costs = {
            at: Fraction(int(scope.task.costs[at]), scope.grounding.cost_scale) for at in actions
        }
        return costs | {MILESTONE: Fraction(0)}

    def counts(self, mode: Mode) -> bool:
        """Whether the makespan includes it."""
        return mode.action not in self._uncounted

    @cached_property
    def _uncounted(self) -> set[int]:
        return {MILESTONE, *self.timing.by_clock.nonzero()[0].tolist()}

    def makespan(self, solution: Solution) -> int:
        return max((run.end for run in solution.values() if self.counts(run.mode)), default=0)

    def is_near(self, solution: Solution, best: Solution) -> bool:
        """Whether it ends as soon but for some gaps. Gaps alone must not keep a search in place."""
        return self.makespan(solution) <= self.makespan(best) + NEAR * self.gap

    def score(self, solution: Solution, time_cost: Fraction | None) -> tuple[Fraction, int]:
        """Its cost, unless `time_cost` is None, and its makespan."""
        makespan = self.makespan(solution)
        if time_cost is None:
            return Fraction(0), makespan
        missed = (weight for jobs, weight in self.rewards if not all(j in solution for j in jobs))
        spent = sum((self.costs[run.mode.action] for run in solution.values()), sum(missed))
        return spent + time_cost * self.timing.tick * makespan, makespan

    def needed(self, solution: Solution) -> Solution:
        """The solution without the jobs that serve only soft goals that are missed."""
        met = (jobs for jobs, _ in self.rewards if all(job in solution for job in jobs))
        wanted = with_ancestors(self.incoming, self.required.union(*met))
        return {job: run for job, run in solution.items() if job in wanted}


def with_ancestors(incoming: Sequence[Sequence[Precedence]], jobs: set[int]) -> set[int]:
    return set(reachable(jobs, lambda job: (each.source for each in incoming[job])))


def with_uses(
    pools: Pools, jobs: list[list[Mode]], gap: int
) -> tuple[list[list[Mode]], list[int], bool]:
    """The jobs with what their modes use; and the rest of `Demands`."""
    runs = [mode[:2] for modes in jobs for mode in modes if mode.action != MILESTONE]
    uses, capacities, necessary = pools.demands(runs, gap)
    rest = iter(uses)
    filled = [
        [m if m.action == MILESTONE else m._replace(uses=next(rest)) for m in own] for own in jobs
    ]
    return filled, capacities, necessary

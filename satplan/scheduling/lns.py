"""LNS, large neighbourhood search (Shaw), on a sequence of actions. A subclass varies it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from satplan.analysis.timing import Timing
from satplan.grounding.rows import Doubles, Ints

LATE_BIAS = 4
PATIENCE, SETBACK = 40, 1.15
"""After so many tries without gain, the search goes on from a plan up to this much worse."""
TRIES_PER_ACTION = 50
"""Without a new best plan, before it gives up."""


class Objective(NamedTuple):
    """What is minimised. The sum of the squared ends rewards gains off the critical path."""

    lateness: float
    value: float
    squares: float


class Candidate(NamedTuple):
    actions: list[int]
    ends: Doubles
    objective: Objective


class Lns(ABC):
    """The loop of LNS. A plan's value is its actions' `prices`, and `rate` for each tick."""

    def __init__(
        self, timing: Timing, random: Random, prices: Doubles | None = None, rate: float = 1
    ) -> None:
        self.timing, self.random, self.rate = timing, random, rate
        self.prices = np.zeros(timing.scope.task.action_count) if prices is None else prices
        self.late_bias = LATE_BIAS if rate and timing.accesses.stamps > 1 else 0

    @abstractmethod
    def varied(self, plan: Candidate, bound: float) -> Generator[float, None, Candidate | None]:
        """Another plan. One whose value is above the bound is of no use."""

    def improve(
        self,
        plan: list[int],
        found: Callable[[list[int]], object],
        incumbent: Callable[[], list[int] | None] = lambda: None,
    ) -> Iterator[float]:
        """Passes on each plan that seems better than all before it, and than the `incumbent`."""
        current = self.rated(seen := plan)
        best, stalled, fruitless = current.objective, 0, 0
        while fruitless < TRIES_PER_ACTION * len(current.actions):
            if (news := incumbent()) is not None and news is not seen:
                current = min(current, self.rated(seen := news), key=lambda each: each.objective)
                best = min(best, current.objective)
            stalled, fruitless = stalled + 1, fruitless + 1
            setback = Objective(best.lateness * SETBACK, best.value * SETBACK, 0)
            bearable = max(current.objective, setback) if stalled > PATIENCE else current.objective
            if other := (yield from self.varied(current, bearable.value)):
                if other.objective < bearable:
                    current, stalled = other, 0
                if other.objective[:2] < best[:2]:
                    best, fruitless = other.objective, 0
                    found(other.actions)

    def rated(self, plan: list[int]) -> Candidate:
        """The plan as a candidate, in the order of the actions' ends where that runs."""
        placement = self.timing.placed(plan)
        order = self.timing.running_order(plan, ends := placement.ends)
        return self.candidate(
            np.array(plan, np.int64)[order], np.array(ends)[order], placement.lateness
        )

    def candidate(self, actions: Ints, ends: Doubles, lateness: float = 0) -> Candidate:
        counted = ends[~self.timing.by_clock[actions]]
        value = self.prices[actions].sum() + self.rate * counted.max(initial=0)
        return Candidate(
            actions.tolist(), ends, Objective(lateness, value, float(counted @ counted))
        )

    def late_goals(self, plan: Candidate, count: int) -> Ints:
        """Some goals, mostly of those that the plan reaches last."""
        task = self.timing.scope.task
        given, times = (
            task.effects.take(np.array(plan.actions, np.int64)),
            np.zeros(2 * task.fact_count),
        )
        np.maximum.at(times, given.values, plan.ends[given.owners])
        weights = (times[task.goal] / (plan.ends.max() or 1)) ** self.late_bias + 1e-9
        return np.array(self.random.choices(task.goal, weights.tolist(), k=count), np.int64)

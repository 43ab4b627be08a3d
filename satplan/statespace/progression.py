"""Progression: a planning task as a forward search problem for the toolkit, run in slices."""

from collections.abc import Callable, Generator
from functools import cache
from typing import NamedTuple

import numpy as np

from satplan.grounding.rows import Ints, Rows, run_starts
from satplan.grounding.simulator import Simulator, satisfies
from satplan.heuristics.interpreted import RelaxedEstimates
from satplan.search.methods import Search
from satplan.search.problem import Problem

MICROSECONDS_PER_TRIAL = 0.8
WORK_PER_PAUSE = 1_600


class Progression:
    """The successor generator over states that are integers, with a bit for each fact."""

    def __init__(self, simulator: Simulator, weights: Ints) -> None:
        self.work = 0.0
        """An estimate of the microseconds used, which is the same in every run."""
        self._simulator, self._weights = simulator, weights
        always, by_fact = _candidates(simulator)
        self._always = _with_needs(simulator, always)
        self._by_fact = cache(lambda fact: _with_needs(simulator, by_fact[fact]))
        self._watched = sum(1 << fact for fact, actions in enumerate(by_fact) if actions)
        self._trials_per_successor = 2 + len(simulator.task.rule_heads)
        if numbers := simulator.task.numbers:
            reads = [len(numbers.readers[u.variable]) for own in numbers.updates for u in own]
            self._trials_per_successor += 4 + sum(reads) // max(len(numbers.updates), 1)
        self.estimates = RelaxedEstimates(weights, self)

    def problem(self) -> Problem[int]:
        goal, prices = self._simulator.goal, self._weights.tolist()
        unit = bool((self._weights == 1).all())
        return Problem(
            self._simulator.init,
            self.successors,
            is_goal=lambda state: satisfies(state, goal),
            cost=None if unit else lambda _, action, __: prices[action],
        )

    def successors(self, state: int) -> list[tuple[int, int]]:
        by_fact, apply = self._by_fact, self._simulator.apply
        actions, rest = self._always.copy(), state & self._watched
        while rest:
            actions += by_fact(fact := rest.bit_length() - 1)
            rest ^= 1 << fact
        found = [
            (a, after)
            for a, needs in actions
            if state & needs == needs and (after := apply(state, a)) is not None
        ]
        trials = 5 + len(actions) + len(found) * self._trials_per_successor
        self.work += trials * MICROSECONDS_PER_TRIAL
        return found


def _with_needs(simulator: Simulator, actions: list[int]) -> list[tuple[int, int]]:
    """Testing the positive preconditions first spares most calls of `apply`."""
    return [(action, simulator.operator(action).needs.true) for action in actions]


def _candidates(simulator: Simulator) -> tuple[list[int], list[list[int]]]:
    """Files each action under its least common positive precondition, if it has one."""
    task = simulator.task
    needs = task.preconditions.where(task.preconditions.values & 1 == 0)
    order = np.lexsort((np.bincount(needs.values)[needs.values], needs.owners))
    rarest = order[run_starts(needs.owners[order])]
    by_fact = Rows.grouped(needs.values[rarest] >> 1, needs.owners[rarest], task.fact_count)
    return (needs.lengths == 0).nonzero()[0].tolist(), by_fact.lists()


class SearchProgress(NamedTuple):
    """How far the search has come: no plan is cheaper than `cost`."""

    cost: int
    states: int
    work: float


def uniform_cost(
    simulator: Simulator, weights: Ints
) -> Generator[SearchProgress, None, list[int] | None]:
    """Ends with a cheapest plan, or None once every reachable state has been seen."""
    forward = Progression(simulator, weights)
    return in_slices(Search(forward.problem(), "uniform-cost"), lambda: forward.work)


def in_slices(
    search: Search, work: Callable[[], float]
) -> Generator[SearchProgress, None, list[int] | None]:
    """Runs a search with no depth limit, pausing as `work` counts up the microseconds."""
    steps, reported = search.steps(), 0.0
    try:
        while True:
            bound = next(steps)
            if (done := work()) - reported > WORK_PER_PAUSE:
                yield SearchProgress(int(bound), search.stats.stored, done - reported)
                reported = done
    except StopIteration as end:
        return list(end.value.actions) if end.value.status == "solved" else None

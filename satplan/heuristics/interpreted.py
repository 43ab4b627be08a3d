"""hmax and hff without Numba, from the relaxed planning graph, for the searches in Python."""

from math import inf
from typing import Protocol

from satplan.analysis.relaxation import UNREACHED, Distances, Relaxation
from satplan.grounding.rows import Ints, distinct
from satplan.grounding.simulator import to_facts

MICROSECONDS_PER_ELEMENT = 0.012


class _Worker(Protocol):
    work: float


class RelaxedEstimates:
    """The estimates of one search, to whose `work` they add their microseconds."""

    def __init__(self, weights: Ints, search: _Worker) -> None:
        self._least_weight = int(weights.min()) if len(weights) else 0
        self._search = search

    def cost_of_layers(self, layers: int) -> float:
        """An admissible cost: each relaxed layer takes an action, at the least weight of any."""
        return inf if layers >= UNREACHED else layers * self._least_weight

    def least_cost(self, relaxation: Relaxation, state: int) -> float:
        """hmax, with every action at the least weight."""
        return self.cost_of_layers(self._explore(relaxation, state)[0])

    def relaxed_plan(self, relaxation: Relaxation, state: int) -> Ints | None:
        """The actions of a relaxed plan; None if the goal is out of reach."""
        layers, distances = self._explore(relaxation, state)
        if layers >= UNREACHED:
            return None
        plan = relaxation.relaxed_plan(distances, relaxation.task.goal)
        return distinct(relaxation.actions_of(plan))

    def relaxed_plan_length(self, relaxation: Relaxation, state: int) -> float:
        """hff"""
        return inf if (plan := self.relaxed_plan(relaxation, state)) is None else len(plan)

    def _explore(self, relaxation: Relaxation, state: int) -> tuple[int, Distances]:
        task = relaxation.task
        distances = relaxation.explore(to_facts(state, task.given_size), to_goal=True)
        self._search.work += distances.work * MICROSECONDS_PER_ELEMENT
        return int(distances.literal_layers[task.goal].max(initial=0)), distances

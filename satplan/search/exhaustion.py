"""Uniform-cost search over all reachable states: the proof of last resort for small tasks."""

from collections.abc import Generator
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from satplan.grounding.rows import Ints, Rows, run_starts
from satplan.grounding.simulator import Simulator, satisfies

TRIALS_PER_PAUSE = 2_000
MICROSECONDS_PER_TRIAL = 0.8


class Frontier(NamedTuple):
    """How far the search has come: no plan is cheaper than `cost`."""

    cost: int
    states: int
    work: float


def uniform_cost(
    simulator: Simulator, weights: Ints
) -> Generator[Frontier, None, list[int] | None]:
    """Ends with a cheapest plan, or None once every reachable state has been seen."""
    always, by_fact = _candidates(simulator)
    watched = sum(1 << fact for fact, actions in enumerate(by_fact) if actions)
    prices, apply = weights.tolist(), simulator.apply
    best: dict[int, tuple[int, int, int]] = {simulator.init: (0, -1, -1)}
    queue, trials = [(0, simulator.init)], 0
    while queue:
        cost, state = heappop(queue)
        if cost > best[state][0]:
            continue
        if satisfies(state, simulator.goal):
            return _path(best, state)
        if trials > TRIALS_PER_PAUSE:
            yield Frontier(cost, len(best), trials * MICROSECONDS_PER_TRIAL)
            trials = 0
        actions, rest = always.copy(), state & watched
        while rest:
            actions += by_fact[fact := rest.bit_length() - 1]
            rest ^= 1 << fact
        trials += len(actions) + 5
        for action in actions:
            if (after := apply(state, action)) is not None:
                trials += 2 + len(simulator.task.rule_heads)
                total = cost + prices[action]
                if after not in best or total < best[after][0]:
                    best[after] = total, state, action
                    heappush(queue, (total, after))
    return None


def _candidates(simulator: Simulator) -> tuple[list[int], list[list[int]]]:
    """Files each action under its least common positive precondition, if it has one."""
    task = simulator.task
    needs = task.preconditions.where(task.preconditions.values & 1 == 0)
    order = np.lexsort((np.bincount(needs.values)[needs.values], needs.owners))
    rarest = order[run_starts(needs.owners[order])]
    by_fact = Rows.grouped(needs.values[rarest] >> 1, needs.owners[rarest], task.fact_count)
    return (needs.lengths == 0).nonzero()[0].tolist(), by_fact.lists()


def _path(best: dict[int, tuple[int, int, int]], state: int) -> list[int]:
    plan = []
    while (entry := best[state])[2] >= 0:
        _, state, action = entry
        plan.append(action)
    return plan[::-1]

"""Shortens a plan, stretch by stretch: SAT is asked to do in fewer actions what the rest needs."""

from satplan.analysis.action_elimination import trimmed
from satplan.meansends.recommender import Recommender
from satplan.meansends.stations import Surveyor
from satplan.meansends.stretches import needed_by, redone

STRETCHES = (16, 8, 24, 12)
"""Actions in a stretch, sweep after sweep. Each length finds shortcuts that the others miss."""
WIDTH = 2


def with_shortcuts(recommender: Recommender, plan: list[int], allowance: float) -> list[int]:
    """Works for about `allowance` microseconds. The result is no longer and no dearer."""
    scope = recommender.scope
    simulator, costs = scope.simulator, scope.task.costs
    surveyor = Surveyor(scope, exhaustive=True)
    for length in STRETCHES:
        plan = trimmed(simulator, simulator.init, plan, simulator.goal)
        state, start = simulator.init, 0
        while surveyor.work < allowance and start + length // 2 < len(plan):
            stretch, rest = plan[start : start + length], plan[start + length :]
            needed = needed_by(simulator, simulator.run(state, stretch), rest, simulator.goal)
            distances = surveyor.distances(state)
            other = redone(recommender, surveyor, distances, state, stretch, needed, WIDTH)
            if (
                other is not None
                and len(other) < len(stretch)
                and costs[other].sum() <= costs[stretch].sum()
                and simulator.reaches_goal(state, other + rest)
            ):
                plan = plan[:start] + other + rest
            state = simulator.run(state, plan[start : start + length // 2])
            start += length // 2
            surveyor.work += len(rest)
        if surveyor.work >= allowance:
            break
    return plan

"""Local search on a sequence, for a metric that has no price for each action."""

from collections.abc import Iterator
from random import Random

from satplan.analysis.timing import Timing

MOST_MOVES, TRIES = 3, 20
COPIES = 0, 1, 1, 1, 2


def neighbour(timing: Timing, plan: list[int], random: Random) -> list[int] | None:
    """Another sequence that reaches the goal, a few random moves away. It may have no times."""
    return next(filter(timing.scope.simulator.is_plan, _tries(timing, plan, random)), None)


def _tries(timing: Timing, plan: list[int], random: Random) -> Iterator[list[int]]:
    """Each move shifts an action, or puts up to two in its place that give the same."""
    task = timing.scope.task
    for _ in range(TRIES):
        other = plan.copy()
        for _ in range(min(random.randint(1, MOST_MOVES), len(plan))):
            action = other.pop(place := random.randrange(len(other)))
            new = [action]
            if not timing.by_clock[action] and random.random() < 0.5:
                givers = task.effects.owners[task.achievers.take(task.effects[action]).values]
                alike = givers.tolist() or range(task.action_count)
                new = [random.choice(alike)] * random.choice(COPIES)
            for each in new:
                other.insert(random.choice([place, random.randint(0, len(other))]), each)
        if other != plan:
            yield other

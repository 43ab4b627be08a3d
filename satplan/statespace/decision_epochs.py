"""Decision-epoch search: plans with times as a problem whose cheapest path ends soonest.

Some best schedule starts each action at 0 or as another ends, so time moves from end to end. An
action takes effect as it starts: nothing that could tell the difference may run beside it.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from satplan.encodings.timed import TimedTask
from satplan.grounding.rows import Rows
from satplan.grounding.simulator import satisfies
from satplan.search.problem import Problem
from satplan.statespace.progression import Progression

MICROSECONDS_PER_MOVE = 4


class TimedState(NamedTuple):
    facts: int
    running: tuple[tuple[int, int], ...]
    """The ticks left and the action, for each one under way, sorted."""


def decision_epochs(timed: TimedTask) -> tuple[Problem[TimedState], Callable[[], float]]:
    """The problem, in which the move -n waits for n ticks, and a meter of its microseconds."""
    lengths, simulator = timed.lengths, timed.scope.simulator
    forward = Progression(simulator, np.ones(len(lengths), np.int64))
    pools = [({*users}, units) for users, units in timed.pools if units > 1]
    holds = (
        Rows.of([side for sides in timed.exclusions for side in sides])
        .inverse(len(lengths))
        .lists()
    )

    def successors(now: TimedState) -> Iterator[tuple[int, TimedState]]:
        facts, running = now
        busy = [action for _, action in running]
        full = [users for users, units in pools if sum(a in users for a in busy) >= units]
        barred = {side ^ 1 for action in busy for side in holds[action]}
        for action, after in forward.successors(facts):
            forward.work += MICROSECONDS_PER_MOVE
            free = barred.isdisjoint(holds[action]) and not any(action in u for u in full)
            if free and after != facts:
                started = [(lengths[action], action)] if lengths[action] else []
                yield action, TimedState(after, tuple(sorted([*running, *started])))
        if running:
            passed = running[0][0]
            left = tuple((n - passed, action) for n, action in running if n > passed)
            yield -passed, TimedState(facts, left)

    problem = Problem(
        TimedState(simulator.init, ()),
        successors,
        is_goal=lambda now: not now.running and satisfies(now.facts, simulator.goal),
        cost=lambda now, move, _: max(-move, 0),
    )
    return problem, lambda: forward.work

"""Decision-epoch search: plans with times as a problem whose cheapest path ends soonest.

Some best schedule starts each action at 0 or as another ends or as a window opens, so time moves
from one such epoch to the next. An action takes effect as it starts: nothing that could tell the
difference may run beside it.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from satplan.grounding.rows import Ints, Rows
from satplan.grounding.simulator import satisfies
from satplan.model.calendars import cycle, first_window
from satplan.scheduling.tabled import TableTiming
from satplan.search.problem import Problem
from satplan.statespace.progression import Progression

MICROSECONDS_PER_MOVE = 4


class TimedState(NamedTuple):
    facts: int
    running: tuple[tuple[int, int], ...]
    """The ticks left and the action, for each one under way, sorted."""
    clock: int = 0
    """The earliest time from which the calendars look as they do from now on."""


def decision_epochs(
    timed: TableTiming, prices: Ints | None = None
) -> tuple[Problem[TimedState], Callable[[], float]]:
    """The problem, in which the move -n waits for n ticks, and a meter of its microseconds.

    With `prices`, a path costs those of its actions, and time is free.
    """
    lengths, simulator = timed.lengths, timed.scope.simulator
    forward = Progression(simulator, np.ones(len(lengths), np.int64))
    pools = [({*users}, units) for users, units in timed.pools if units > 1]
    holds = (
        Rows.of([side for sides in timed.exclusions for side in sides])
        .inverse(len(lengths))
        .lists()
    )

    calendars, needs = timed.stated[0], list(map(tuple, timed.stated[1].lists()))
    tick = timed.tick
    settled, period = (time // tick for time in cycle(calendars))

    @cache
    def fits(own: tuple[int, ...], clock: int, length: int) -> bool:
        window = first_window([calendars[at] for at in own], clock * tick, length * tick)
        return bool(window and window.opens <= clock * tick)

    @cache
    def until_openings(clock: int) -> list[int]:
        later = ((w.opens // tick - clock for w in own.since(clock * tick)) for own in calendars)
        return [wait for waits in later if (wait := next((n for n in waits if n > 0), 0))]

    def moved(clock: int, passed: int) -> int:
        # At `settled` itself, a window may still be open for what takes no time.
        beyond = clock + passed - settled - 1
        return clock + passed if beyond < 0 else settled + 1 + beyond % (period or 1)

    def successors(now: TimedState) -> Iterator[tuple[int, TimedState]]:
        facts, running, clock = now
        busy = [action for _, action in running]
        full = [users for users, units in pools if sum(a in users for a in busy) >= units]
        barred = {side ^ 1 for action in busy for side in holds[action]}
        for action, after in forward.successors(facts):
            forward.work += MICROSECONDS_PER_MOVE
            free = barred.isdisjoint(holds[action]) and not any(action in u for u in full)
            if (
                free
                and after != facts
                and (not needs[action] or fits(needs[action], clock, lengths[action]))
            ):
                started = [(lengths[action], action)] if lengths[action] else []
                yield action, TimedState(after, tuple(sorted([*running, *started])), clock)
        if passed := min([*(n for n, _ in running[:1]), *until_openings(clock)], default=0):
            left = tuple((n - passed, action) for n, action in running if n > passed)
            yield -passed, TimedState(facts, left, moved(clock, passed) if calendars else 0)

    problem = Problem(
        TimedState(simulator.init, ()),
        successors,
        is_goal=lambda now: not now.running and satisfies(now.facts, simulator.goal),
        cost=lambda now, move, _: (
            max(-move, 0) if prices is None else 0 if move < 0 else int(prices[move])
        ),
    )
    return problem, lambda: forward.work

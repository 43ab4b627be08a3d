"""Decision-epoch search: plans with times as a problem whose cheapest path ends soonest.

Some best schedule starts each action at 0 or as another ends, so time moves from end to end. An
action takes effect as it starts: nothing that could tell the difference may run beside it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from satplan.encodings.timed import TimedTask
from satplan.grounding.simulator import satisfies
from satplan.search.problem import Problem
from satplan.statespace.progression import Progression

WAIT = -1
MICROSECONDS_PER_MOVE = 4


class TimedState(NamedTuple):
    facts: int
    running: tuple[tuple[int, int], ...]
    """The ticks left and the action, for each one under way, sorted."""


class DecisionEpochs:
    def __init__(self, timed: TimedTask) -> None:
        count = len(timed.lengths)
        self._lengths, self._simulator = timed.lengths, timed.scope.simulator
        self._forward = Progression(self._simulator, np.ones(count, np.int64))
        self._holds: list[set[int]] = [set() for _ in range(count)]
        for lock, sides in enumerate(timed.locks):
            for side, actions in enumerate(sides):
                for action in actions:
                    self._holds[action].add(2 * lock + side)
        self._pools = [({*users}, units) for users, units in timed.pools if units > 1]

    def work(self) -> float:
        return self._forward.work

    def problem(self) -> Problem[TimedState]:
        goal = self._simulator.goal
        return Problem(
            TimedState(self._simulator.init, ()),
            self._successors,
            is_goal=lambda now: not now.running and satisfies(now.facts, goal),
            cost=lambda now, move, _: now.running[0][0] if move == WAIT else 0,
        )

    def makespan(self, moves: Sequence[int]) -> int:
        now, ends = 0, [0]
        for move in moves:
            if move == WAIT:
                now = min(end for end in ends if end > now)
            else:
                ends.append(now + self._lengths[move])
        return now

    def _successors(self, now: TimedState) -> Iterator[tuple[int, TimedState]]:
        facts, running = now
        busy = [action for _, action in running]
        full = [users for users, units in self._pools if sum(a in users for a in busy) >= units]
        barred = {side ^ 1 for action in busy for side in self._holds[action]}
        for action, after in self._forward.successors(facts):
            self._forward.work += MICROSECONDS_PER_MOVE
            free = barred.isdisjoint(self._holds[action]) and not any(action in u for u in full)
            if free and after != facts:
                started = [(self._lengths[action], action)] if self._lengths[action] else []
                yield action, TimedState(after, tuple(sorted([*running, *started])))
        if running:
            passed = running[0][0]
            yield WAIT, TimedState(facts, tuple((n - passed, a) for n, a in running if n > passed))

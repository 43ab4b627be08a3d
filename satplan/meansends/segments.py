"""Means-ends SAT: a long plan as a string of short segments, each from a small formula.

The first episode never ends. While it makes no headway, half of the work goes to fresh episodes
that take back every segment and start with the goals that got lost, or else were left over.
"""

from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

import numpy as np

from satplan.grounding.rows import Ints
from satplan.meansends.nodes import NodeEvaluator, SearchNode
from satplan.meansends.recommender import Recommender
from satplan.meansends.successors import SegmentGenerator, Segments

PATIENCE = 100_000
"""Microseconds without headway. Fresh episodes get 1, 2, 1, 4, 1, 2, 1, 8, ... halves of this."""
HEADWAY_DISCOUNT = 0.15
"""While segments succeed they report less work than they do, so that other engines wait."""
RESTART_SHARE = 0.5


def plan_in_segments(
    recommender: Recommender, count: Callable[[str, int], None]
) -> Generator[float, None, list[int]]:
    surveyor = NodeEvaluator(recommender.scope, exhaustive=recommender.written)
    mover = SegmentGenerator(recommender, surveyor)
    urgency = np.zeros(len(recommender.scope.task.goal), np.int64)
    first = latest = episode = SegmentSearch(surveyor, mover, urgency)
    # On a large task a single segment can take longer than the usual patience.
    patience = max(PATIENCE, 30 * surveyor.work)
    restarts, credit = 0, 0.0
    while not episode.solved:
        if credit <= 0:
            episode = first
        else:
            if latest is first or latest.stalled > patience * (restarts & -restarts) / 2:
                urgency = urgency + (surveyor.lost if surveyor.lost.any() else ~latest.best.done)
                surveyor.lost[:] = False
                latest, restarts = SegmentSearch(surveyor, mover, urgency), restarts + 1
            episode = latest
        work = episode.step()
        if episode is not first:
            credit -= work
        elif first.stalled > patience:
            credit += RESTART_SHARE * work
        count("conflicts", surveyor.conflicts)
        surveyor.conflicts = 0
        yield work * (1 if first.stalled > patience / 2 else HEADWAY_DISCOUNT)
    return episode.best.plan()


LIVE_FORMULAS = 40
LEVELS_PER_GOAL = 3
"""A station is widened this many times before one with a goal fewer gets its turn."""
HEAD_START = 5
"""After a new goal, the first queue and the one that found it get this many steps' work alone."""


@dataclass
class _Expansion:
    """A station's moves of one kind, which are worked out when they are first asked for."""

    station: SearchNode
    moves: Segments
    level: int = 0
    started: bool = False


@dataclass(eq=False)
class _OpenList:
    share: float
    work: float = 0
    entries: list[tuple[tuple[int, ...], int, _Expansion]] = field(default_factory=list)


class SegmentSearch:
    """Four queues of stations take turns, each for its share of the work since the last new goal.

    While segments keep adding goals, only the first runs, and the episode commits to each. Where
    they stop, the others pursue one goal through several segments, take back goals for a shorter
    relaxed plan, and widen the choice of operators.
    """

    def __init__(self, surveyor: NodeEvaluator, mover: SegmentGenerator, urgency: Ints) -> None:
        self.stalled = 0.0
        """The work since the last station that was better than all before it."""
        self._surveyor, self._mover, self._urgency = surveyor, mover, urgency
        self._queues = [_OpenList(1), _OpenList(1.0), _OpenList(1.0), _OpenList(0.3)]
        self._most_goals, self._pursuing, self._nearest, self._widening = self._queues
        self._tickets = count()
        self._live: deque[_Expansion] = deque()
        self._facts_seen: dict[int, int] = {}
        start = surveyor.scope.simulator.init
        self._seen = {start}
        first = surveyor.station(start, None, [], urgency)
        assert first, "pruning leaves only tasks whose goal seems reachable"
        self.best = first
        self._enqueue(first)

    @property
    def solved(self) -> bool:
        return bool(self.best.done.all())

    def step(self) -> float:
        """Looks at one more segment, and returns the work that this took."""
        queue = min((q for q in self._queues if q.entries), key=lambda q: q.work / q.share)
        visit = queue.entries[0][2]
        if not visit.started:
            self._start(visit)
        segment = next(visit.moves, None)
        if segment is None:
            heappop(queue.entries)
            if queue is self._widening:
                self._widen(visit.station, visit.level + 1)
        station = self._arrive(visit.station, segment) if segment else None
        work, self._surveyor.work = self._surveyor.work + 10, 0
        queue.work += work
        self.stalled += work
        if station and (station.score, -station.distance) > (self.best.score, -self.best.distance):
            if station.score > self.best.score:
                for other in self._queues:
                    other.work = 0 if other in (self._most_goals, queue) else HEAD_START * work
                self._surveyor.lost[:] = False
            self.best, self.stalled = station, 0
        return work

    def _arrive(self, parent: SearchNode, segment: list[int]) -> SearchNode | None:
        state = self._surveyor.scope.simulator.run(parent.state, segment)
        if state in self._seen:
            return None
        self._seen.add(state)
        if station := self._surveyor.station(state, parent, segment, self._urgency):
            self._enqueue(station)
        return station

    def _enqueue(self, station: SearchNode) -> None:
        score, distance, pursuit = station.score, station.distance, station.pursuit
        seen = self._facts_seen.get(score, 0)
        self._facts_seen[score] = seen | station.state
        familiar = not station.state & ~seen
        aims = station.differences if self._urgency.any() else self._surveyor.scope.task.goal
        onward = _Expansion(
            station, self._mover.follow(station, station.differences, aims, single=False)
        )
        self._push(self._most_goals, (familiar, -score, distance), onward)
        self._push(self._nearest, (distance, -score), onward)
        open_goals = pursuit.goals[~self._surveyor.holding(station.state, pursuit.goals)]
        narrow = _Expansion(
            station, self._mover.follow(station, open_goals, open_goals, single=True)
        )
        progress = -pursuit.score, -station.passed.bit_count(), station.remaining, distance
        self._push(self._pursuing, progress, narrow)
        self._widen(station, 0)

    def _widen(self, station: SearchNode, level: int) -> None:
        visit = _Expansion(station, self._mover.widen(station, level), level)
        key = level - LEVELS_PER_GOAL * station.score, -level, station.distance
        self._push(self._widening, key, visit)

    def _push(self, queue: _OpenList, key: tuple[int, ...], visit: _Expansion) -> None:
        heappush(queue.entries, (key, next(self._tickets), visit))

    def _start(self, visit: _Expansion) -> None:
        """A started visit holds a solver, so the oldest is given up to bound the memory."""
        visit.started = True
        self._live.append(visit)
        if len(self._live) > LIVE_FORMULAS:
            self._live.popleft().moves = iter(())

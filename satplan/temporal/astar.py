"""The least makespan, by A* over snap actions.

The estimate is the temporal h^max (Haslum and Geffner, 2001): the critical path to the goal if
nothing is ever undone. No plan ends sooner, so the first goal that A* takes ends soonest.
"""

from collections.abc import Callable, Iterator

import numpy as np

from satplan.grounding.rows import Ints, integer_type, marked
from satplan.grounding.simulator import to_facts
from satplan.grounding.task import true_literals
from satplan.search.problem import Problem
from satplan.temporal.state_space import Node, SnapStateSpace
from satplan.temporal.stn import LAST, ZERO

MICROSECONDS_PER_ESTIMATE, MICROSECONDS_PER_LITERAL = 100, 0.1

Bounded = tuple[int, Node]
"""A lower bound on the makespan of every plan through a node, and the node."""


class MakespanAStar:
    """The search problem of plans that end before `best()`. A path costs the bound at its end."""

    def __init__(self, space: SnapStateSpace, best: Callable[[], int]) -> None:
        self._space, self._best, self._paths = space, best, _TemporalHMax(space, best())
        self.sure_until = best()
        """Beyond this, a plan in which some action overlaps itself may have been missed."""
        self.problem = Problem[Bounded](
            (0, space.root),
            self._successors,
            is_goal=lambda reached: space.is_goal(reached[1]),
            cost=lambda parent, _, child: child[0] - parent[0],
        )

    def _successors(self, parent: Bounded) -> Iterator[tuple[Bounded, Bounded]]:
        space, best, (least, node) = self._space, self._best(), parent
        for action, state in space.progression.successors(node.state) if least < best else ():
            child = space.child(node, action, state)
            if child and space.visits(child) and (time := self._paths.bound(child)) < best:
                yield (bounded := (max(least, time), child)), bounded
        if space.missed_overlap:
            self.sure_until = min(self.sure_until, least)


class _TemporalHMax:
    def __init__(self, space: SnapStateSpace, limit: int) -> None:
        self._space, events = space, space.task
        self._relaxation = relaxation = events.scope.relaxation
        gap, gives, task = space.gap, relaxation.gives, events.scope.task
        by_clock = {
            action: events.instants.moments[event.step.action].time
            for action, (event, *_) in enumerate(events.events)
            if event.kind == "literals"
        }
        self._never = max([limit, *by_clock.values()]) + 2 * gap + 1
        kind = integer_type(4 * self._never)
        floors = np.array([by_clock.get(operator, 0) for operator in range(len(gives))], kind)
        self._floors: Ints = floors[gives.owners]
        # What an invariant may need is of use at once.
        guarded = {fact for touch in events.touches.values() for fact in touch.guarded}
        lags = np.array([0 if atom in guarded else gap for atom in events.atoms], kind).repeat(2)
        lags[2 * task.state_size :] = 0
        self._opened = {}
        for step, running in events.running.items():
            self._opened[running.end] = literal = 2 * events.fact_under_way(step)
            lags[literal] = min(running.lengths[0], self._never)
        moments = np.array(list(by_clock), np.int64)
        self._lags = np.where(np.isin(gives.owners, moments), 0, lags[gives.values])
        self._points = {
            point: (2 * fact + (not adds), int(lags[2 * fact]))
            for fact, atom in enumerate(events.atoms[: task.state_size])
            for adds in (True, False)
            if atom
            for point in space.points.writes(atom, adds)
        }
        timed = marked(task.effects.gather(moments), 2 * task.fact_count)
        self._goal = task.goal[~timed[task.goal] & ~task.is_derived(task.goal)]
        self._goal_lags = lags[self._goal]

    def bound(self, node: Node) -> int:
        """The estimate. The time of a literal is that from which it can be used."""
        space, task, paths = self._space, self._relaxation.task, node.frontier[ZERO]
        holding = true_literals(to_facts(node.state, task.state_size))
        times: Ints = np.zeros(2 * task.fact_count, self._floors.dtype)
        for point, time in paths.items():
            if point in self._points:
                literal, lag = self._points[point]
                times[literal] = max(times[literal], min(time + lag, self._never))
        ends = [space.earliest_end(node.frontier, each, ZERO) for each in node.running]
        for each, end in zip(node.running, ends, strict=True):
            times[self._opened[each.end]] = min(end, self._never)
        times[holding ^ 1] = self._never
        times[2 * task.state_size :: 2] = self._never
        times = self._relaxation.critical_times(times, self._lags, self._floors)
        space.progression.work += MICROSECONDS_PER_ESTIMATE + MICROSECONDS_PER_LITERAL * task.size
        return max(paths[LAST], *ends, int((times[self._goal] - self._goal_lags).max(initial=0)))

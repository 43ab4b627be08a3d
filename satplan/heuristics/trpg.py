"""The temporal relaxed planning graph (TRPG; Do and Kambhampati, Coles and Coles) of a state.

It has the soonest time of each literal if nothing is undone, after what the state has kept busy
and within the calendars. Operators that it cannot place are dead. The others are priced by their
waits and lengths, so that hff then prefers what is idle and quick.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from satplan.analysis.relaxation import UNREACHED
from satplan.compiled.heaps import drop_least, push
from satplan.compiled.kernels import Array, index, kernel
from satplan.compiled.layout import WORK, Buffers, FlatTask
from satplan.compiled.times import FlatTimes, earliest_start

MAX_PRICE = 1 << 12


class Trpg(NamedTuple):
    arrivals: Array
    """For each literal."""
    starts: Array
    """For each operator; `inf` if it is dead."""
    rates: Array
    fees: Array
    """An operator's price is its fee, and its rate for each tick."""

    @classmethod
    def of(cls, task: FlatTask) -> "Trpg":
        return cls(np.zeros(len(task.is_goal)), *np.zeros((3, len(task.unmet))))


@kernel
def soonest_goal(
    task: FlatTask, buffers: Buffers, times: FlatTimes, graph: Trpg, deadline: float
) -> float:
    """When the last goal may be reached by actions that end before `deadline`, or `inf`.

    It puts the prices into `task.unmet`, where `additive_costs` finds them.
    """
    arrivals, starts, missing, heap = graph.arrivals, graph.starts, buffers.sums, buffers.heap
    needs, users, gives, ready = task.needs, task.users, task.gives, buffers.stack
    for operator in range(len(missing)):
        missing[operator] = index(needs.at[operator + 1]) - index(needs.at[operator])
        task.unmet[operator], starts[operator] = (missing[operator] + 1) * UNREACHED, inf
    heap[0, 0] = 0
    for literal in task.watched:
        arrivals[literal] = inf
        is_fact = literal < 2 * task.fact_count
        if is_fact and (buffers.truth[literal] or (literal & 1 and literal >= 2 * task.state_size)):
            arrivals[literal] = 0
            push(heap, 0, index(literal))
    top, now, work = len(task.free), 0.0, len(missing) // 2
    for place in range(top):
        ready[place] = task.free[place]
    while True:
        for operator in ready[:top]:
            start, length, action = now, 0.0, index(task.actions[operator])
            if operator < task.first_rule:
                start, length = earliest_start(times, action, now), times.lengths[action]
                if start == inf or (start + length >= deadline and times.counted[action]):
                    continue
            price = graph.fees[operator] + graph.rates[operator] * (start - now + length)
            task.unmet[operator] += int(min(price, MAX_PRICE)) - UNREACHED
            starts[operator] = start
            for place in range(gives.at[operator], gives.at[operator + 1]):
                given, time = gives.values[place], start if times.early[place] else start + length
                if time < arrivals[given]:
                    arrivals[given] = time
                    push(heap, int(time), index(given))
        work += 30 * top
        top = 0
        if heap[0, 0] == 0:
            break
        now, reached = float(heap[1, 0]), heap[1, 1]
        drop_least(heap)
        if now == arrivals[reached]:
            for user in users.values[users.at[reached] : users.at[reached + 1]]:
                missing[user] -= 1
                ready[top] = user
                top += missing[user] == 0
            work += 30 + users.at[reached + 1] - users.at[reached]
    buffers.counters[WORK] += work
    last = 0.0
    for literal in task.goal:
        if arrivals[literal] == inf or not times.awaited[literal]:
            last = max(last, arrivals[literal])
    return last

"""A* with the landmark-cut estimate: a cheapest plan, and a rising lower bound on the way.

A state is queued with its parent's bound and estimated only when it comes up, so the many states
beyond the optimum are never estimated.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from satplan.analysis.scope import Scope
from satplan.compiled.heaps import drop_least, push
from satplan.compiled.layout import (
    APPLICABLE,
    EXHAUSTED,
    MICROSECONDS_PER_WORK,
    PAUSED,
    WORK,
    WORK_PER_PAUSE,
    Array,
    Buffers,
    FlatTask,
    enlarged,
    index,
    kernel,
    lay_out,
)
from satplan.compiled.states import (
    StateRegistry,
    all_hold,
    build_successor,
    enter,
    list_applicable,
    unpack,
)
from satplan.grounding.rows import Ints
from satplan.heuristics.lmcut import DEAD_END, Cuts, landmark_cut
from satplan.statespace.progression import SearchProgress

COST, ESTIMATE, EXPANDED_AT = range(3)
"""Columns of `Open.values`. The last two are -1 until known."""
STATE_BITS = 32
MAX_TIE = 1 << 30


class Open(NamedTuple):
    heap: Array
    """Keys are bounds. Values hold the state, and above it what is left of the bound."""
    values: Array


def astar(scope: Scope, weights: Ints) -> Generator[SearchProgress, None, list[int] | None]:
    """Ends with a cheapest plan, or None if there is no plan."""
    ground, scratch = lay_out(scope.relaxation)
    prices = np.append(weights, 0)
    cuts = Cuts(prices, prices.copy(), np.zeros_like(scratch.sums), np.zeros_like(prices))
    register = StateRegistry.starting(scope.task.init, ground.words)
    queue = Open(np.zeros((2, 2), np.int64), np.array([[0, -1, -1]]))
    push(queue.heap, 0, enter(register, ground.words))
    while True:
        while register.size[0] + ground.action_count + 2 >= len(register.packed):
            register = register.doubled(ground.words)
        if len(queue.values) < len(register.packed):
            queue = queue._replace(values=enlarged(queue.values, len(register.packed)))
        if (needed := queue.heap[0, 0] + ground.action_count + 2) >= len(queue.heap):
            queue = queue._replace(heap=enlarged(queue.heap, 2 * needed))
        if (outcome := advance(ground, scratch, cuts, register, queue)) != PAUSED:
            return None if outcome == EXHAUSTED else register.path(outcome)
        work = MICROSECONDS_PER_WORK * scratch.counters[WORK]
        yield SearchProgress(int(queue.heap[1, 0]), int(register.size[0]), work)
        scratch.counters[WORK] = 0


@kernel
def advance(
    ground: FlatTask, scratch: Buffers, cuts: Cuts, register: StateRegistry, queue: Open
) -> int:
    """The number of a goal state, or `PAUSED` for a rest or for more room, or `EXHAUSTED`."""
    heap, values = queue
    while heap[0, 0]:
        room = min(len(register.packed) - register.size[0], len(heap) - heap[0, 0])
        if scratch.counters[WORK] >= WORK_PER_PAUSE or room <= ground.action_count + 2:
            return PAUSED
        bound, state = heap[1, 0], heap[1, 1] & ((1 << STATE_BITS) - 1)
        drop_least(heap)
        cost = values[state, COST]
        if values[state, EXPANDED_AT] == cost:
            continue
        unpack(ground, scratch, register.packed[state])
        if all_hold(scratch.truth, ground.goal):
            return int(state)
        if values[state, ESTIMATE] < 0:
            values[state, ESTIMATE] = landmark_cut(ground, scratch, cuts)
        estimate = values[state, ESTIMATE]
        if estimate == DEAD_END:
            continue
        if cost + estimate > bound:
            push(heap, cost + estimate, min(estimate, MAX_TIE) << STATE_BITS | state)
            continue
        values[state, EXPANDED_AT] = cost
        list_applicable(ground, scratch)
        for place in range(scratch.counters[APPLICABLE]):
            action = index(scratch.applicable[place])
            build_successor(ground, scratch.truth, register, state, action)
            new, total = register.size[0], cost + cuts.prices[action]
            child = enter(register, ground.words)
            if child == new:
                values[child, ESTIMATE] = values[child, EXPANDED_AT] = -1
            elif total >= values[child, COST]:
                continue
            values[child, COST] = total
            register.parents[child], register.actions[child] = state, action
            left = max(bound - total, 0)
            push(heap, total + left, min(left, MAX_TIE) << STATE_BITS | child)
        scratch.counters[WORK] += 100 * scratch.counters[APPLICABLE] + 2 * ground.action_count
    return EXHAUSTED

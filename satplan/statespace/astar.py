"""A* (Hart, Nilsson and Raphael): a cheapest plan, and a rising lower bound on the way.

The heuristic must be admissible. A state is queued with its parent's bound and estimated only when
it comes up, so the many states beyond the optimum are never estimated.
"""

from collections.abc import Generator

import numpy as np

from satplan.analysis.scope import Scope
from satplan.compiled.heaps import drop_least, push
from satplan.compiled.kernels import Array, enlarged, index, kernel
from satplan.compiled.layout import APPLICABLE, WORK, Buffers, FlatTask
from satplan.compiled.states import (
    StateRegistry,
    all_hold,
    build_successor,
    enter,
    list_applicable,
    unpack,
)
from satplan.grounding.rows import Ints
from satplan.heuristics.interface import DEAD_END, Heuristic, HeuristicFactory, estimate
from satplan.heuristics.lmcut import lmcut
from satplan.statespace.compiled_search import EXHAUSTED, PAUSED, WORK_PER_PAUSE, CompiledSearch
from satplan.statespace.progression import SearchProgress

COST, ESTIMATE, EXPANDED_AT = range(3)
"""Columns of `values`, which has a row for each state. The last two are -1 until known."""
STATE_BITS = 32
"""The open list's keys are bounds. Its values hold a state, and above it the rest of the bound."""
MAX_TIE = 1 << 30


def astar(
    scope: Scope, weights: Ints, heuristic: HeuristicFactory = lmcut
) -> Generator[SearchProgress, None, list[int] | None]:
    """Ends with a cheapest plan, or None if there is no plan."""
    guide = heuristic(scope, weights)
    search, prices = CompiledSearch(scope, guide.path_words), np.append(weights, 0)
    heap, values = np.zeros((2, 2), np.int64), np.array([[0, -1, -1]])
    push(heap, 0, 0)

    def resume() -> int:
        nonlocal heap, values
        values = enlarged(values, search.reserve(search.task.action_count))
        if (needed := heap[0, 0] + search.task.action_count + 2) >= len(heap):
            heap = enlarged(heap, 2 * needed)
        return advance(search.task, search.buffers, search.registry, guide, prices, heap, values)

    def report(work: float) -> SearchProgress:
        return SearchProgress(int(heap[1, 0]), search.states, work)

    return search.run(resume, report, optimal=True)


@kernel
def advance(
    task: FlatTask,
    buffers: Buffers,
    registry: StateRegistry,
    heuristic: Heuristic,
    prices: Array,
    heap: Array,
    values: Array,
) -> int:
    while heap[0, 0]:
        room = min(len(registry.packed) - registry.size[0], len(heap) - heap[0, 0])
        if buffers.counters[WORK] >= WORK_PER_PAUSE or room <= task.action_count + 2:
            return PAUSED
        bound, state = heap[1, 0], heap[1, 1] & ((1 << STATE_BITS) - 1)
        drop_least(heap)
        cost = values[state, COST]
        if values[state, EXPANDED_AT] == cost:
            continue
        unpack(task, buffers, registry.packed[state])
        if all_hold(buffers.truth, task.goal):
            return int(state)
        if values[state, ESTIMATE] < 0:
            path = registry.packed[state][task.words :]
            values[state, ESTIMATE] = estimate(heuristic, task, buffers, path)
        rest = values[state, ESTIMATE]
        if rest == DEAD_END:
            continue
        if cost + rest > bound:
            push(heap, cost + rest, min(rest, MAX_TIE) << STATE_BITS | state)
            continue
        values[state, EXPANDED_AT] = cost
        list_applicable(task, buffers)
        for place in range(buffers.counters[APPLICABLE]):
            action = index(buffers.applicable[place])
            build_successor(task, buffers.truth, registry, state, action)
            new, total = registry.size[0], cost + prices[action]
            child = enter(registry, task.words)
            if child == new:
                values[child, ESTIMATE] = values[child, EXPANDED_AT] = -1
            elif total >= values[child, COST]:
                continue
            values[child, COST] = total
            registry.parents[child], registry.actions[child] = state, action
            left = max(bound - total, 0)
            push(heap, total + left, min(left, MAX_TIE) << STATE_BITS | child)
        buffers.counters[WORK] += 100 * buffers.counters[APPLICABLE] + 2 * task.action_count
    return EXHAUSTED

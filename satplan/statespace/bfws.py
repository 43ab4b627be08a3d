"""Best-first width search (Lipovetzky and Geffner): only states with something new are kept.

A state is new if it is the first with some fact or pair of facts among those with as many goals
left and as many subgoals passed. Subgoals come from a relaxed plan, made only after a goal was
gained, so most states cost a small fraction of an estimate. It proves nothing.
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
    STAMP,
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
from satplan.compiled.states import StateRegistry, build_successor, enter, list_applicable, unpack
from satplan.heuristics.hff import additive_costs, relaxed_plan_size
from satplan.heuristics.novelty import FAMILIAR, novelty

TABLE_WORDS = 1 << 22
RESERVE = 100_000
"""Familiar states are kept too while the queue is shorter than this."""
MAX_BYTES = 1 << 29
GOALS_LEFT, PASSED = -2, -1
"""The last words of a state's row. Before them come the bits of the subgoals still ahead."""


class Open(NamedTuple):
    heap: Array
    seen: Array
    truth: Array
    """Of the state being expanded."""


def bfws(scope: Scope) -> Generator[float, None, list[int] | None]:
    """Ends with a plan, or with None if it runs out of new states or of room."""
    ground, scratch = lay_out(scope.relaxation)
    register = StateRegistry.starting(scope.task.init, 2 * ground.words + 2)
    heap = np.zeros((len(register.packed), 2), np.int64)
    queue = Open(heap, np.zeros(TABLE_WORDS, np.int64), scratch.truth.copy())
    if not (left := goals_left(ground, scratch, register.packed[0])):
        return []
    register.packed[0, GOALS_LEFT] = left
    push(heap, 0, enter(register, ground.words))
    while (outcome := expand(ground, scratch, register, queue)) == PAUSED:
        yield MICROSECONDS_PER_WORK * scratch.counters[WORK]
        scratch.counters[WORK] = 0
        while register.size[0] + scratch.counters[APPLICABLE] + 2 >= len(register.packed):
            if register.packed.nbytes > MAX_BYTES // 2:
                return None
            register = register.doubled(ground.words)
            queue = queue._replace(heap=enlarged(queue.heap, len(register.packed)))
    return None if outcome == EXHAUSTED else register.path(outcome)


@kernel
def goals_left(ground: FlatTask, scratch: Buffers, row: Array) -> int:
    """Unpacks the state only for a derived goal, as that takes longer than all the rest."""
    left, unpacked = 0, False
    for literal in ground.goal:
        fact = index(literal) >> 1
        if fact < ground.state_size:
            left += row[fact >> 6] >> (fact & 63) & 1 == literal & 1
            continue
        if not unpacked:
            unpack(ground, scratch, row)
            scratch.counters[WORK] += len(scratch.truth) + 4 * len(ground.rules.values)
            unpacked = True
        left += scratch.truth[literal] == 0
    return left


@kernel
def aim(ground: FlatTask, scratch: Buffers, row: Array) -> bool:
    """Takes the subgoals of a new relaxed plan. False at a dead end."""
    if not additive_costs(ground, scratch):
        return False
    relaxed_plan_size(ground, scratch)
    for word in range(ground.words):
        row[ground.words + word] = 0
    for fact in range(ground.state_size):
        if scratch.marks[2 * fact] == scratch.counters[STAMP] and not scratch.truth[2 * fact]:
            row[ground.words + (fact >> 6)] |= 1 << (fact & 63)
    return True


@kernel
def expand(ground: FlatTask, scratch: Buffers, register: StateRegistry, queue: Open) -> int:
    """The number of a goal state, or `PAUSED` for a rest or for more room, or `EXHAUSTED`."""
    packed, words = register.packed, ground.words
    while scratch.counters[WORK] < WORK_PER_PAUSE:
        if not queue.heap[0, 0]:
            return EXHAUSTED
        parent = queue.heap[1, 1]
        before = packed[parent]
        unpack(ground, scratch, before)
        if parent and before[GOALS_LEFT] >= packed[register.parents[parent], GOALS_LEFT]:
            list_applicable(ground, scratch)
        elif not aim(ground, scratch, before):
            scratch.counters[APPLICABLE] = 0
        if register.size[0] + scratch.counters[APPLICABLE] + 2 >= len(packed):
            break
        drop_least(queue.heap)
        for literal in range(len(queue.truth)):
            queue.truth[literal] = scratch.truth[literal]
        scratch.counters[WORK] += ground.action_count + len(queue.truth)
        for action in scratch.applicable[: scratch.counters[APPLICABLE]]:
            build_successor(ground, queue.truth, register, parent, index(action))
            row = packed[register.size[0]]
            effects = index(ground.effects.at[action + 1]) - index(ground.effects.at[action])
            scratch.counters[WORK] += 50 + 4 * words + len(ground.goal) + 12 * effects
            left = row[GOALS_LEFT] = goals_left(ground, scratch, row)
            for word in range(words):
                passed = row[word] & row[words + word]
                row[words + word] ^= passed
                while passed:
                    passed &= passed - 1
                    row[PASSED] += 1
            if left < before[GOALS_LEFT]:
                row[PASSED] = 0
            width = novelty(ground, scratch, queue.seen, left << 24 | row[PASSED], row, before)
            if left == 0 or width < FAMILIAR or queue.heap[0, 0] < RESERVE:
                new = register.size[0]
                if enter(register, words) == new:
                    if left == 0:
                        return int(new)
                    push(queue.heap, width << 48 | left << 24, new)
    return PAUSED

"""Lazy greedy search that alternates between queues, each with its own idea of promising.

A queue holds states, not their successors: a state lists its applicable actions once, the
recommended ones first, and every queue that holds it takes them from there.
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
from satplan.compiled.states import (
    SCRAMBLE,
    StateRegistry,
    all_hold,
    build_successor,
    enter,
    unpack,
)
from satplan.heuristics.hff import additive_costs, relaxed_plan_size
from satplan.heuristics.landmarks import Landmarks, count_landmarks, find_landmarks
from satplan.heuristics.novelty import TABLE_WORDS, novelty
from satplan.statespace.progression import SearchProgress

RELAXED, LANDMARKS, NOVEL, TYPES, RELAXED_PREFERRED, LANDMARKS_PREFERRED = range(QUEUES := 6)
ROTA = (-1, NOVEL, -1, NOVEL, -1, NOVEL, -1, TYPES)
BOOST = 1000
"""Turns that the preferred queues gain whenever an estimate reaches a new low."""
TYPE_SLOTS = 1 << 16
NEXT, PREFERRED_END, END, DEPTH = range(4)
"""Columns of `Open.edges`."""


class Open(NamedTuple):
    heaps: Array
    turns: Array
    edges: Array
    """For each state, places in `actions`; and its depth."""
    actions: Array
    """Entry 0 is where the free room starts."""
    lows: Array
    seen: Array
    types: Array


def gbfs(scope: Scope) -> Generator[SearchProgress, None, list[int] | None]:
    """Ends with a plan, or None once every reachable state has been seen."""
    ground, scratch = lay_out(scope.relaxation)
    landmarks = find_landmarks(scope.relaxation, scope.distances, ground)
    register = StateRegistry.starting(
        scope.task.init, ground.words + len(landmarks.literals) // 64 + 1
    )
    rows = len(register.packed)
    queues = Open(
        heaps=np.zeros((QUEUES, rows, 2), np.int64),
        turns=np.zeros(QUEUES, np.int64),
        edges=np.zeros((rows, 4), np.int64),
        actions=np.ones(4 * ground.action_count + rows, np.uint32),
        lows=np.full(2, 2**62),
        seen=np.zeros(TABLE_WORDS, np.int64),
        types=np.zeros(TYPE_SLOTS, np.int64),
    )
    state = enter(register, ground.words)
    if evaluate(ground, scratch, landmarks, register, queues, state):
        return []
    while (outcome := advance(ground, scratch, landmarks, register, queues)) == PAUSED:
        yield SearchProgress(
            0, int(register.size[0]), MICROSECONDS_PER_WORK * scratch.counters[WORK]
        )
        scratch.counters[WORK] = 0
        if register.size[0] + 2 >= len(register.packed):
            register = register.doubled(ground.words)
            rows = len(register.packed)
            heaps = np.array([enlarged(heap, rows) for heap in queues.heaps])
            queues = queues._replace(heaps=heaps, edges=enlarged(queues.edges, rows))
        if queues.actions[0] + ground.action_count >= len(queues.actions):
            queues = queues._replace(actions=enlarged(queues.actions, 2 * len(queues.actions)))
    return None if outcome == EXHAUSTED else register.path(outcome)


@kernel
def evaluate(
    ground: FlatTask,
    scratch: Buffers,
    landmarks: Landmarks,
    register: StateRegistry,
    queues: Open,
    state: int,
) -> bool:
    """Whether a new state is a goal. If it is neither that nor a dead end, it is queued."""
    row, parent = register.packed[state], register.parents[state]
    unpack(ground, scratch, row)
    if all_hold(scratch.truth, ground.goal):
        return True
    if not additive_costs(ground, scratch):
        return False
    relaxed = relaxed_plan_size(ground, scratch)
    ahead = count_landmarks(ground, landmarks, scratch.truth, row[ground.words :])
    width = novelty(
        ground, scratch, queues.seen, ahead << 24 | relaxed, row, register.packed[parent]
    )
    edges, actions, end = queues.edges[state], queues.actions, index(queues.actions[0])
    edges[NEXT], edges[DEPTH] = end, queues.edges[parent, DEPTH] + 1
    for preferred in (True, False):
        edges[PREFERRED_END] = end
        for action in scratch.applicable[: scratch.counters[APPLICABLE]]:
            if (scratch.chosen[action] == scratch.counters[STAMP]) == preferred:
                actions[end] = action
                end += 1
    edges[END] = actions[0] = end
    kind = ((relaxed * SCRAMBLE + edges[DEPTH]) * SCRAMBLE >> 40) & (TYPE_SLOTS - 1)
    queues.types[kind] += 1
    keys = (
        relaxed,
        ahead << 24 | relaxed,
        width << 48 | ahead << 24 | relaxed,
        queues.types[kind] << 24 | relaxed,
        relaxed,
        ahead << 24 | relaxed,
    )
    for queue in range(QUEUES):
        push(queues.heaps[queue], keys[queue], state)
    if relaxed < queues.lows[0] or ahead < queues.lows[1]:
        queues.lows[0], queues.lows[1] = min(relaxed, queues.lows[0]), min(ahead, queues.lows[1])
        queues.turns[RELAXED_PREFERRED] -= BOOST
        queues.turns[LANDMARKS_PREFERRED] -= BOOST
    return False


@kernel
def next_queue(queues: Open, tick: int) -> int:
    """-1 if all are empty. The exploring queues have turns of their own that no boost can take."""
    queue = ROTA[tick % len(ROTA)]
    if queue >= 0 and queues.heaps[queue, 0, 0]:
        return queue
    queue = -1
    for other in (RELAXED, LANDMARKS, RELAXED_PREFERRED, LANDMARKS_PREFERRED):
        if queues.heaps[other, 0, 0] and (queue < 0 or queues.turns[other] < queues.turns[queue]):
            queue = other
    return queue


@kernel
def advance(
    ground: FlatTask, scratch: Buffers, landmarks: Landmarks, register: StateRegistry, queues: Open
) -> int:
    """The number of a goal state, or `PAUSED` for a rest or for more room, or `EXHAUSTED`."""
    heaps, turns, edges = queues.heaps, queues.turns, queues.edges
    while (
        scratch.counters[WORK] < WORK_PER_PAUSE
        and register.size[0] + 2 < len(register.packed)
        and queues.actions[0] + ground.action_count < len(queues.actions)
    ):
        queue = next_queue(queues, register.size[0])
        if queue < 0:
            return EXHAUSTED
        parent = heaps[queue, 1, 1]
        if (
            edges[parent, NEXT]
            >= edges[parent, PREFERRED_END if queue >= RELAXED_PREFERRED else END]
        ):
            drop_least(heaps[queue])
            continue
        action = index(queues.actions[edges[parent, NEXT]])
        edges[parent, NEXT] += 1
        if len(ground.conditions.values):
            unpack(ground, scratch, register.packed[parent])
        build_successor(ground, scratch.truth, register, parent, action)
        scratch.counters[WORK] += 100
        new = register.size[0]
        if enter(register, ground.words) == new:
            turns[queue] += 1
            scratch.counters[WORK] += 2 * len(scratch.truth) + 300
            if evaluate(ground, scratch, landmarks, register, queues, new):
                return int(new)
    return PAUSED

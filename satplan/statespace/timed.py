"""Timed search: GBFS over compressed actions, in which each state has the times of its path.

The TRPG drops states that miss a deadline or a bound, and steers hff to what is idle. Preferred
actions are tried in the order of their starts, and before them the whole relaxed plan, as far as
it will run (the lookahead of YAHSP; Vidal). It proves nothing.
"""

from collections.abc import Generator, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from satplan.analysis.timing import Timing
from satplan.compiled.heaps import drop_least, push
from satplan.compiled.kernels import Array, Lists, index, inlined, kernel
from satplan.compiled.layout import STAMP, WORK, Buffers, FlatTask, flat_task, new_buffers
from satplan.compiled.numbers import FlatNumbers
from satplan.compiled.states import StateRegistry, all_hold, build_successor, enter, unpack
from satplan.compiled.times import FlatTimes, earliest_start, flat_times, measure_lengths, stamp
from satplan.heuristics.hadd import additive_costs
from satplan.heuristics.hff import relaxed_plan_size
from satplan.heuristics.novelty import TABLE_WORDS, novelty
from satplan.heuristics.trpg import Trpg, soonest_goal
from satplan.statespace.compiled_search import (
    EXHAUSTED,
    MICROSECONDS_PER_WORK,
    PAUSED,
    WORK_PER_PAUSE,
)

START, LENGTH, MAKESPAN, COST, AGE = range(COLUMNS := 5)
NEXT, PREFERRED_END, END = range(3)
NEAREST, SOONEST, NOVEL, ANY = range(QUEUES := 4)
DEAD, QUEUED, GOAL = range(3)
FULL = -3
EDGES_PER_STATE, BYTES_PER_STATE, MAX_BYTES = 24, 256, 2**30
LAST = 1e18
"""Added to the urgency of an action that undoes what another needs."""


class Style(NamedTuple):
    """How one run searches."""

    bound: float
    rate: float
    """It wants a plan whose prices, and this rate for each tick, come to less than `bound`."""
    greed: float
    """What one action of the relaxed plan counts for, beside that."""
    unit: float
    looks_ahead: bool
    reopens: bool
    rota: tuple[int, int, int, int]


class Tree(NamedTuple):
    nodes: Array
    edges: Array
    actions: Array
    """The applicable ones of each state, end to end. Entry 0 is where the free room starts."""
    heaps: Array
    seen: Array
    prices: Array
    """Of each action."""
    blur: Array
    repeats: Array
    pending: Array
    wanted: Array
    """These three are the lookahead's: for each action, a list of them, and for each literal."""


class TimedSearch:
    """It keeps its arrays from run to run. `prices` and `blur` have an entry for each action."""

    def __init__(self, timing: Timing, prices: Array) -> None:
        self._scope, self._prices = timing.scope, prices
        shared = flat_task(timing.scope.relaxation)
        self._task = shared._replace(unmet=shared.unmet.copy())
        self._buffers, self._times = new_buffers(self._task), flat_times(timing)
        self._graph, self.blur = Trpg.of(self._task), np.ones(self._task.action_count)
        self.gave_up = False
        """Whether the last run ran out of states or of memory, so that no longer one would help."""

    @property
    def has_rounded(self) -> bool:
        return self._task.numbers is not None and bool(self._task.numbers.rounded[0])

    def price_operators(self, weight: float, rate: float) -> None:
        """For the relaxed plan: by their blurred prices and ticks, times the weight."""
        actions = self._scope.relaxation.actions
        self._graph.rates[: len(actions)] = weight * rate * self.blur[actions]
        self._graph.fees[: len(actions)] = weight * (self._prices * self.blur)[actions]

    def run(
        self, prefix: Sequence[int], style: Style, room: int, allowance: float = inf
    ) -> Generator[float, None, tuple[Array, Array] | None]:
        """Ends with the actions of a plan and their ends, if so many states and microseconds do.

        The plan starts with those of the prefix that can run.
        """
        task, buffers = self._task, self._buffers
        rows = min(room, MAX_BYTES // (8 * task.words + BYTES_PER_STATE)) + len(prefix) + 2
        registry = StateRegistry.starting(self._scope.task, task.words, rows)
        tree = Tree(
            nodes=np.zeros((rows, COLUMNS)),
            edges=np.zeros((rows, 3), np.int64),
            actions=np.zeros(EDGES_PER_STATE * rows + 16 * task.action_count + 2, np.uint32),
            heaps=np.zeros((QUEUES, rows + 1, 2), np.int64),
            seen=np.zeros(
                min(1 << rows.bit_length(), TABLE_WORDS) * (NOVEL in style.rota), np.int64
            ),
            prices=self._prices,
            blur=self.blur,
            repeats=np.zeros(task.action_count, np.int64),
            pending=np.zeros(task.action_count, np.int64),
            wanted=np.zeros(len(task.is_goal), np.int64),
        )
        first = np.array(prefix, np.int64)
        while True:
            outcome = advance(task, buffers, registry, self._times, self._graph, tree, style, first)
            work, buffers.counters[WORK] = MICROSECONDS_PER_WORK * buffers.counters[WORK], 0
            yield work
            self.gave_up = outcome == EXHAUSTED or (outcome == FULL and rows < room)
            if outcome < PAUSED or (outcome == PAUSED and (allowance := allowance - work) <= 0):
                return None
            if outcome != PAUSED:
                nodes = tree.nodes[path := registry.ancestry(outcome)]
                return registry.actions[path].astype(np.int64), nodes[:, START] + nodes[:, LENGTH]


@kernel
def take_up(
    task: FlatTask,
    buffers: Buffers,
    registry: StateRegistry,
    times: FlatTimes,
    tree: Tree,
    state: int,
) -> None:
    """Makes it the state in hand. Its timestamps come from its path, which spares storing them."""
    unpack(task, buffers, registry.packed[state])
    measure_lengths(task.numbers, times)
    for place in range(len(times.stamps)):
        times.stamps[place] = 0
    buffers.counters[WORK] += len(buffers.truth) + len(times.stamps) // 4
    while state:
        node = tree.nodes[state]
        stamp(times.table, times.stamps, index(registry.actions[state]), node[START], node[LENGTH])
        state = index(registry.parents[state])
        buffers.counters[WORK] += 10


@kernel
def extend(
    task: FlatTask,
    buffers: Buffers,
    registry: StateRegistry,
    times: FlatTimes,
    tree: Tree,
    parent: int,
    action: int,
) -> int:
    """Builds the child of the state in hand, which takes its place; but does not enter it."""
    child, length = index(registry.size[0]), times.lengths[action]
    node, start = tree.nodes[child], earliest_start(times, action, 0.0)
    node[START], node[LENGTH], node[COST] = (
        start,
        length,
        tree.nodes[parent, COST] + tree.prices[action],
    )
    node[MAKESPAN] = max(
        tree.nodes[parent, MAKESPAN], start + length if times.counted[action] else 0.0
    )
    stamp(times.table, times.stamps, action, start, length)
    build_successor(task, buffers.truth, registry, parent, action)
    unpack(task, buffers, registry.packed[child])
    measure_lengths(task.numbers, times)
    buffers.counters[WORK] += len(buffers.truth) + 100
    return child


@kernel
def evaluate(
    task: FlatTask,
    buffers: Buffers,
    registry: StateRegistry,
    times: FlatTimes,
    graph: Trpg,
    tree: Tree,
    style: Style,
    state: int,
) -> int:
    """Enters and queues the state in hand, unless it is a goal or a dead end.

    A known state counts as new if it is cheaper, or has its facts sooner on the whole.
    """
    node, age = tree.nodes[state], 0.0
    for literal in task.watched:
        if times.since[literal] >= 0 and buffers.truth[literal]:
            age += times.stamps[times.since[literal]]
    age, known = (style.rate or 1e-12) * age + node[COST], enter(registry, task.words)
    if known != state and not (style.reopens and age < tree.nodes[known, AGE]):
        return DEAD
    registry.size[0], tree.nodes[known, AGE] = state + 1, age
    if node[START] == inf or node[COST] + style.rate * node[MAKESPAN] >= style.bound:
        return DEAD
    if all_hold(buffers.truth, task.goal):
        return GOAL
    deadline = (style.bound - node[COST]) / style.rate if style.rate else inf
    end = max(soonest_goal(task, buffers, times, graph, deadline), node[MAKESPAN])
    if end == inf or not additive_costs(task, buffers):
        return DEAD
    size, edges, first = relaxed_plan_size(task, buffers), tree.edges[state], index(tree.actions[0])
    needs, last = task.needs, first
    for preferred in (True, False):
        edges[PREFERRED_END] = last
        for action in range(task.action_count):
            if (buffers.chosen[action] == buffers.counters[STAMP]) != preferred or graph.starts[
                action
            ] == inf:
                continue
            if all_hold(buffers.truth, needs.values[needs.at[action] : needs.at[action + 1]]):
                place, last = last, last + 1
                while (
                    preferred
                    and place > first
                    and graph.starts[tree.actions[place - 1]] > graph.starts[action]
                ):
                    tree.actions[place] = tree.actions[place - 1]
                    place -= 1
                tree.actions[place] = action
    edges[NEXT], edges[END], tree.actions[0] = first, last, last
    buffers.counters[WORK] += 2 * task.action_count
    value = node[COST] + style.rate * end
    size, steps = min(size, 1 << 20), int(min(value / style.unit, 2.0**36))
    nearest = size << 36 | steps
    push(tree.heaps[NEAREST], nearest, state)
    push(tree.heaps[ANY], nearest, state)
    push(tree.heaps[SOONEST], int(min((value + style.greed * size) / style.unit, 2.0**60)), state)
    if len(tree.seen):
        parent = registry.packed[registry.parents[state]]
        push(
            tree.heaps[NOVEL],
            novelty(task, buffers, tree.seen, size, registry.packed[state], parent) << 58 | nearest,
            state,
        )
    return QUEUED


@inlined
def repeats_of(numbers: FlatNumbers | None, action: int) -> int:
    if numbers is None:
        return 1
    return max(int(numbers.repeats[action]), 1)


@kernel
def count_needs(needs: Lists, wanted: Array, action: int, change: int) -> None:
    for literal in needs.values[needs.at[action] : needs.at[action + 1]]:
        wanted[literal] += change


@kernel
def urgency(
    task: FlatTask, buffers: Buffers, times: FlatTimes, tree: Tree, action: int, deadline: float
) -> float:
    """Less goes first in the lookahead, and `inf` never. What undoes another's need goes last."""
    needs, effects = task.needs, task.effects
    own = needs.values[needs.at[action] : needs.at[action + 1]]
    buffers.counters[WORK] += 3
    if not all_hold(buffers.truth, own):
        return inf
    start, length = earliest_start(times, action, 0.0), times.lengths[action]
    if start + length >= deadline and times.counted[action]:
        return inf
    buffers.counters[WORK] += 40
    for literal in effects.values[effects.at[action] : effects.at[action + 1]]:
        users = tree.wanted[literal ^ 1] + task.is_goal[literal ^ 1]
        for need in own:
            users -= need == literal ^ 1 and tree.repeats[action] > 0
        if users > 0 and buffers.truth[literal ^ 1]:
            return float(LAST * (1 + start + length * tree.blur[action]))
    return start


@kernel
def look_ahead(
    task: FlatTask,
    buffers: Buffers,
    registry: StateRegistry,
    times: FlatTimes,
    tree: Tree,
    style: Style,
    state: int,
) -> int:
    """Takes the relaxed plan's actions, or others that give what they would, while any can run.

    Returns the last state, built but not entered; or -1 if that is not beyond a child.
    """
    count, taken, gives, achievers = 0, 0, task.gives, task.achievers
    for action in range(task.action_count):
        if buffers.chosen[action] == buffers.counters[STAMP]:
            tree.pending[count], tree.repeats[action] = action, repeats_of(task.numbers, action)
            count_needs(task.needs, tree.wanted, action, 1)
            count += 1
    deadline = (style.bound - tree.nodes[state, COST]) / style.rate if style.rate else inf
    while registry.size[0] + 4 < len(tree.nodes):
        best, chosen, served = inf, index(-1), index(-1)
        for action in tree.pending[:count]:
            # What serves a rule or a number cannot be told from what has served.
            is_useful = len(task.actions) > task.action_count
            for literal in gives.values[gives.at[action] : gives.at[action + 1]]:
                is_wanted = tree.wanted[literal] or task.is_goal[literal]
                is_useful = is_useful or (is_wanted > 0 and not buffers.truth[literal])
            if tree.repeats[action] and is_useful:
                key = urgency(task, buffers, times, tree, action, deadline)
                if key < best:
                    best, chosen, served = key, action, action
        for action in tree.pending[: count * (chosen < 0)]:
            for literal in gives.values[gives.at[action] : gives.at[action + 1]]:
                is_wanted = tree.wanted[literal] or task.is_goal[literal]
                if not (tree.repeats[action] and is_wanted) or buffers.truth[literal]:
                    continue
                for other in achievers.values[achievers.at[literal] : achievers.at[literal + 1]]:
                    if other < task.action_count:
                        key = urgency(task, buffers, times, tree, index(other), deadline)
                        if key < best:
                            best, chosen, served = key, index(other), action
        if chosen < 0:
            break
        registry.size[0] += taken > 0
        state, taken = extend(task, buffers, registry, times, tree, state, chosen), taken + 1
        tree.repeats[served] -= 1
        if not tree.repeats[served]:
            count_needs(task.needs, tree.wanted, served, -1)
        if all_hold(buffers.truth, task.goal):
            break
    for action in tree.pending[:count]:
        if tree.repeats[action]:
            count_needs(task.needs, tree.wanted, action, -1)
            tree.repeats[action] = 0
    return state if taken else -1


@kernel
def advance(
    task: FlatTask,
    buffers: Buffers,
    registry: StateRegistry,
    times: FlatTimes,
    graph: Trpg,
    tree: Tree,
    style: Style,
    prefix: Array,
) -> int:
    heaps, edges, needs, turn, state = tree.heaps, tree.edges, task.needs, 0, index(-1)
    if not registry.size[0]:
        tree.actions[0], state = 1, index(0)
        take_up(task, buffers, registry, times, tree, state)
        for action in prefix:
            own = needs.values[needs.at[action] : needs.at[action + 1]]
            if all_hold(buffers.truth, own) and earliest_start(times, action, 0.0) < inf:
                registry.size[0] += 1
                state = extend(task, buffers, registry, times, tree, state, action)
    while registry.size[0] + 2 < len(edges) and tree.actions[0] + task.action_count < len(
        tree.actions
    ):
        if state >= 0:
            outcome = evaluate(task, buffers, registry, times, graph, tree, style, state)
            if outcome == GOAL:
                return state
            goes_on = outcome == QUEUED and style.looks_ahead
            state = (
                look_ahead(task, buffers, registry, times, tree, style, state)
                if goes_on
                else index(-1)
            )
            continue
        queue = style.rota[turn & 3] if heaps[style.rota[turn & 3], 0, 0] else ANY
        if not heaps[queue, 0, 0]:
            return EXHAUSTED
        if buffers.counters[WORK] > WORK_PER_PAUSE:
            return PAUSED
        parent = heaps[queue, 1, 1]
        if edges[parent, NEXT] >= edges[parent, PREFERRED_END if queue < NOVEL else END]:
            drop_least(heaps[queue])
            continue
        action = index(tree.actions[edges[parent, NEXT]])
        edges[parent, NEXT] += 1
        turn += 1
        take_up(task, buffers, registry, times, tree, parent)
        state = extend(task, buffers, registry, times, tree, parent, action)
    return FULL

"""The cheapest plan that differs from a given one only in some *free* variables.

The other facts are *pinned*: they pass through the same values in the same order, though they may
skip some. Each place in that order is a *layer*. A* runs over a state and its layer. Its estimate
sums, over the free variables, the distance in the projection on the layer and that variable alone.
It proves nothing.
"""

from typing import NamedTuple

import numpy as np

from satplan.analysis.scope import Scope
from satplan.compiled.heaps import drop_least, push
from satplan.compiled.kernels import Array, index, indices, inlined, kernel
from satplan.compiled.layout import WORK, Buffers, FlatTask, flat_task, new_buffers
from satplan.compiled.states import (
    SCRAMBLE,
    StateRegistry,
    all_hold,
    build_successor,
    enter,
    unpack,
)
from satplan.grounding.rows import Bools, Ints, Rows
from satplan.statespace.compiled_search import EXHAUSTED, MICROSECONDS_PER_WORK, PAUSED

MOST_VARIABLES, MOST_STATES, MOST_EDGES = 12, 1 << 16, 1 << 20
FAR = 1 << 56
ACTION, TARGET, SKIP = range(3)
"""Columns of `edges`. `SKIP` is the next edge whose action has another key."""
TOUCHES, CHANGES_PINNED, PAYER = range(3)
"""Columns of `roles`. The first has a bit for each free variable."""
COST, TOTAL = range(2)


class Window(NamedTuple):
    """A stretch of a plan, with the facts before it and the literals that it has to leave."""

    state: Bools
    actions: Ints
    goal: Ints


class Freedom(NamedTuple):
    """The values of the free variables are numbered end to end. Each one's first means "none"."""

    pinned: Array
    """A bit for each fact."""
    values: Array
    """Of each fact, or -1."""
    variables: Array
    at_goal: Array
    """These two have an entry for each value."""
    firsts: Array
    """For each variable, and one more."""


class Layers(NamedTuple):
    """A layer has the number of the last of the plan's states in it."""

    order: Array
    keys: Array
    """A precondition of each action, or -1. The actions are in the `order` of these."""
    prices: Array
    roles: Array
    before: Array
    after: Array
    """For each action and free variable, the value that it needs and leaves, or -1."""
    codes: Array
    """A hash of the pinned facts."""
    starts: Array
    edges: Array
    distances: Array
    """From each layer and value to the goal."""


class Neighbourhood:
    """It keeps its arrays from search to search."""

    def __init__(self, scope: Scope, keys: Ints) -> None:
        self._scope, self._task = scope, flat_task(scope.relaxation)
        self._buffers, self._keys = new_buffers(self._task), keys
        self._order, count = keys.argsort(kind="stable"), scope.task.action_count
        self._roles = np.zeros((count, 3), np.int64)
        self._before, self._after = np.zeros((2, count, MOST_VARIABLES), np.int32)
        self._edges = np.zeros((MOST_EDGES, 3), np.int32)
        words = self._task.words + 1 + MOST_VARIABLES
        self._registry = StateRegistry.starting(scope.task, words, MOST_STATES)
        self._nodes, self._heap = np.zeros((2, MOST_STATES, 2), np.int64)
        self.was_cut_short = False
        self.work = 0.0
        """Both of the last search; the second in microseconds."""

    def cheaper(
        self, window: Window, prices: Ints, free: Rows, loose: Bools, room: int
    ) -> list[int] | None:
        """The cheapest, if it is cheaper than the window and is found among so many states.

        `free` has the facts of each free variable. The `loose` facts are not pinned either.
        """
        state, plan, goal = window
        task, freedom = self._task._replace(goal=indices(goal)), self._freedom(goal, free, loose)
        buffers, registry = self._buffers, self._registry
        layers = Layers(
            *(self._order, self._keys, prices, self._roles, self._before, self._after),
            codes=np.zeros(len(plan) + 1, np.int64),
            starts=np.zeros(len(plan) + 2, np.int64),
            edges=self._edges,
            distances=np.full((len(plan) + 1, len(freedom.variables)), FAR),
        )
        path = StateRegistry.starting(self._scope.task, task.words, len(plan) + 2)
        path.packed[0] = registry.packed[0, : task.words] = self._packed(state)
        registry.size[0] = registry.slots[:] = self._heap[0, 0] = buffers.counters[WORK] = 0
        start = registry.packed[0, task.words + 1 :]
        start[: len(free)] = freedom.firsts[:-1]
        held = freedom.values[free.values[state[free.values]]]
        start[freedom.variables[held]] = held
        outcome = PAUSED
        if connect(task, buffers, path, plan, freedom, layers):
            project(buffers, freedom, layers)
            bound, nodes = int(prices[plan].sum()), self._nodes[:room]
            outcome = advance(task, buffers, registry, freedom, layers, nodes, self._heap, bound)
        self.was_cut_short = outcome == PAUSED
        self.work = MICROSECONDS_PER_WORK * buffers.counters[WORK]
        return registry.path(outcome) if outcome >= 0 else None

    def _freedom(self, goal: Ints, free: Rows, loose: Bools) -> Freedom:
        firsts = np.append(0, (free.lengths + 1).cumsum())
        values = np.full(self._task.fact_count, -1)
        values[free.values] = np.arange(len(free.values)) + free.owners + 1
        variables = np.arange(len(free)).repeat(free.lengths + 1)
        wanted = values[goal[goal & 1 == 0] >> 1]
        at_goal = ~np.isin(variables, variables[wanted[wanted >= 0]])
        at_goal[wanted[wanted >= 0]] = True
        pinned = self._packed(~loose & (values[: len(loose)] < 0))
        return Freedom(pinned, values, variables, at_goal, firsts)

    def _packed(self, facts: Bools) -> Array:
        bits = np.zeros(64 * self._task.words, bool)
        bits[: len(facts)] = facts
        return np.packbits(bits, bitorder="little").view(np.int64)


@inlined
def has(row: Array, fact: int) -> bool:
    return bool(fact >> 6 < len(row) and row[fact >> 6] >> (fact & 63) & 1)


@inlined
def pinned_code(row: Array, pinned: Array) -> int:
    code = 0
    for word in range(len(pinned)):
        code = (code ^ (row[word] & pinned[word])) * SCRAMBLE
        code ^= (code >> 32) & 0xFFFFFFFF
    return code


@inlined
def allows(row: Array, pinned: Array, needs: Array) -> bool:
    for literal in needs:
        fact = index(literal) >> 1
        if has(pinned, fact) and has(row, fact) == literal & 1:
            return False
    return True


@kernel
def describe(task: FlatTask, truth: Array, freedom: Freedom, layers: Layers, action: int) -> bool:
    """Fills in the action's rows. False if it surely adds a fact that `truth` lacks."""
    effects, conditions, needs = task.effects, task.conditions, task.needs
    role, before, after = layers.roles[action], layers.before[action], layers.after[action]
    role[TOUCHES] = role[CHANGES_PINNED] = role[PAYER] = 0
    for effect in range(effects.at[action], effects.at[action + 1]):
        literal = effects.values[effect]
        if not truth[literal] and conditions.at[effect] == conditions.at[effect + 1]:
            return False
        role[CHANGES_PINNED] |= has(freedom.pinned, index(literal) >> 1)
    for variable in range(len(freedom.firsts) - 1):
        before[variable] = after[variable] = -1
    for literal in needs.values[needs.at[action] : needs.at[action + 1]]:
        value = freedom.values[literal >> 1]
        if value >= 0:
            variable = freedom.variables[value]
            role[TOUCHES] |= 1 << variable
            if not literal & 1:
                before[variable] = value
            elif freedom.firsts[variable + 1] - freedom.firsts[variable] == 2:
                before[variable] = value - 1
    for literal in effects.values[effects.at[action] : effects.at[action + 1]]:
        value = freedom.values[literal >> 1]
        if value >= 0:
            variable = freedom.variables[value]
            role[PAYER] = variable
            role[TOUCHES] |= 1 << variable
            none = freedom.firsts[variable]
            is_held = before[variable] == value or freedom.firsts[variable + 1] - none == 2
            if not literal & 1:
                after[variable] = value
            elif is_held and after[variable] < 0:
                after[variable] = none
    return True


@kernel
def connect(
    task: FlatTask,
    buffers: Buffers,
    path: StateRegistry,
    plan: Array,
    freedom: Freedom,
    layers: Layers,
) -> bool:
    """Lists the edges of each layer. False if they do not fit.

    An action that stays in its layer could mostly be taken in many. It is listed only where the
    plan uses one of its variables, or at its last chance.
    """
    rows, truth, needs, pinned = path.packed, buffers.truth, task.needs, freedom.pinned
    codes, edges, last = layers.codes, layers.edges, len(plan)
    for place in range(last + 1):
        codes[place], path.size[0] = pinned_code(rows[place], pinned), place + 1
        if place < last:
            unpack(task, buffers, rows[place])
            build_successor(task, truth, path, place, plan[place])
    for word in range(task.words):
        rows[last + 1, word] = 0
        for place in range(last + 1):
            rows[last + 1, word] |= rows[place, word]
    for fact in range(task.fact_count):
        truth[2 * fact] = has(rows[last + 1], fact) or not has(pinned, fact)
        truth[2 * fact + 1] = 1
    count = top = in_use = 0
    for action in layers.order:
        own = needs.values[needs.at[action] : needs.at[action + 1]]
        if all_hold(truth, own) and describe(task, truth, freedom, layers, action):
            buffers.applicable[count] = action
            count += 1
    buffers.counters[WORK] += 5 * task.action_count + 20 * count + last * task.fact_count
    for layer in range(last + 1):
        layers.starts[layer] = layers.starts[layer + 1] = top
        in_use |= layers.roles[plan[layer], TOUCHES] if layer < last else -1
        if layer < last and codes[layer] == codes[layer + 1]:
            continue
        unpack(task, buffers, rows[layer])
        for place in range(count):
            action = index(buffers.applicable[place])
            own, role = needs.values[needs.at[action] : needs.at[action + 1]], layers.roles[action]
            if not allows(rows[layer], pinned, own):
                continue
            code = codes[layer]
            if role[CHANGES_PINNED]:
                build_successor(task, truth, path, layer, action)
                code = pinned_code(rows[last + 1], pinned)
                buffers.counters[WORK] += 20 + 2 * task.words + (last - layer) // 2
            stays = code == codes[layer]
            is_idle = role[TOUCHES] and not role[TOUCHES] & in_use
            if stays and is_idle and allows(rows[layer + 1], pinned, own):
                continue
            for target in range(layer, layer + 1 if stays else last + 1):
                if codes[target] == code and (target == last or codes[target + 1] != code):
                    if top == len(edges):
                        return False
                    edges[top, ACTION], edges[top, TARGET] = action, target
                    top += 1
        for edge in range(top - 1, layers.starts[layer] - 1, -1):
            key = layers.keys[edges[edge, ACTION]]
            is_same = edge + 1 < top and layers.keys[edges[edge + 1, ACTION]] == key
            edges[edge, SKIP] = edges[edge + 1, SKIP] if is_same else edge + 1
        layers.starts[layer + 1], in_use = top, 0
        buffers.counters[WORK] += 4 * count
    return True


@kernel
def project(buffers: Buffers, freedom: Freedom, layers: Layers) -> None:
    """The `distances`, by Bellman-Ford. An action's price counts in one projection only."""
    distances, edges, firsts = layers.distances, layers.edges, freedom.firsts
    for value in range(len(freedom.at_goal)):
        distances[-1, value] = 0 if freedom.at_goal[value] else FAR
    for layer in range(len(distances) - 1, -1, -1):
        for variable in range(len(firsts) - 1):
            changed = True
            while changed:
                changed = False
                for edge in range(layers.starts[layer], layers.starts[layer + 1]):
                    action, target = edges[edge, ACTION], edges[edge, TARGET]
                    before, after = layers.before[action, variable], layers.after[action, variable]
                    if target == layer and after < 0:
                        continue
                    price = layers.prices[action] * (layers.roles[action, PAYER] == variable)
                    least = firsts[variable] if before < 0 else before
                    for value in range(least, firsts[variable + 1] if before < 0 else least + 1):
                        offer = price + distances[target, value if after < 0 else after]
                        if offer < distances[layer, value]:
                            distances[layer, value], changed = offer, True
                buffers.counters[WORK] += 2 * (layers.starts[layer + 1] - layers.starts[layer])


@kernel
def advance(
    task: FlatTask,
    buffers: Buffers,
    registry: StateRegistry,
    freedom: Freedom,
    layers: Layers,
    nodes: Array,
    heap: Array,
    bound: int,
) -> int:
    """After a state's own words come its layer, and the value of each free variable."""
    packed, truth, needs, edges = registry.packed, buffers.truth, task.needs, layers.edges
    words, variables, last = task.words, len(freedom.firsts) - 1, len(layers.codes) - 1
    layer = 0
    while layer < last and layers.codes[layer] == layers.codes[layer + 1]:
        layer += 1
    packed[0, words], nodes[0, COST], nodes[0, TOTAL] = layer, 0, 0
    push(heap, index(0), enter(registry, words + 1))
    while heap[0, 0]:
        total, state = heap[1, 0], heap[1, 1]
        drop_least(heap)
        if total > nodes[state, TOTAL]:
            continue
        row = packed[state]
        unpack(task, buffers, row)
        if all_hold(truth, task.goal):
            return int(state)
        edge, end = layers.starts[row[words]], layers.starts[row[words] + 1]
        buffers.counters[WORK] += task.fact_count // 2 + 50
        while edge < end:
            action, target = index(edges[edge, ACTION]), edges[edge, TARGET]
            is_barred = layers.keys[action] >= 0 and not truth[layers.keys[action]]
            edge = index(edges[edge, SKIP]) if is_barred else edge + 1
            buffers.counters[WORK] += 2
            if is_barred or not all_hold(
                truth, needs.values[needs.at[action] : needs.at[action + 1]]
            ):
                continue
            total = cost = nodes[state, COST] + layers.prices[action]
            for variable in range(variables):
                value = layers.after[action, variable]
                total += layers.distances[target, row[words + 1 + variable] if value < 0 else value]
            buffers.counters[WORK] += 5 + variables
            if total >= bound:
                continue
            new = registry.size[0]
            if new + 2 >= len(nodes) or heap[0, 0] + 2 >= len(heap):
                return PAUSED
            build_successor(task, truth, registry, state, action)
            packed[new, words] = target
            for variable in range(variables):
                if layers.after[action, variable] >= 0:
                    packed[new, words + 1 + variable] = layers.after[action, variable]
            child = enter(registry, words + 1)
            buffers.counters[WORK] += 40 + 2 * words
            if child == new or cost < nodes[child, COST]:
                nodes[child, COST], nodes[child, TOTAL] = cost, total
                registry.parents[child], registry.actions[child] = state, action
                push(heap, total, child)
    return EXHAUSTED

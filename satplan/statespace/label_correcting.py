"""Label-correcting search (Bellman, Ford and Moore) for a metric that is no sum of fixed costs.

Variables that only add up the metric are left out of a state, and the metric is its label. A state
is taken up again whenever its label falls, so all labels are least once none is left. If the
metric never falls, least labels go first, as in Dijkstra's algorithm, and bound every plan.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple, TypeAlias

from satplan.analysis.intervals import End, interval_of, never_falls
from satplan.analysis.scope import Scope
from satplan.grounding.numbers import Form, Numbers
from satplan.grounding.simulator import satisfies
from satplan.statespace.progression import WORK_PER_PAUSE, Progression

Key: TypeAlias = tuple[End, ...]
"""The facts of a state, and the values that it keeps."""
Path: TypeAlias = tuple[int, "Path"] | None
"""The last action, and the path before it."""


class Labelling(NamedTuple):
    """How far the search has come."""

    bound: End
    """No plan has a lower metric. It is infinite if there is no plan."""
    plan: list[int] | None
    """One that is better than all before it."""
    states: int
    work: float


def label_correcting(scope: Scope) -> Iterator[Labelling]:
    task, simulator = scope.task, scope.simulator
    assert task.numbers and task.numbers.metric is not None
    ordered = never_falls(task.numbers.metric, task, scope.bounds)
    floor = interval_of(task.numbers.metric, scope.bounds).low
    kept, facts = state_variables(task.numbers), (1 << task.state_size) - 1
    forward, ticks = Progression(simulator, task.costs), count()
    labels: dict[Key, End] = {}
    waiting: dict[Key, tuple[int, Path]] = {}
    unexpanded: set[Key] = set()
    queue: list[tuple[End, int, Key]] = []
    best: End = inf
    found: list[Path] = []

    def reach(state: int, path: Path) -> None:
        nonlocal best
        values, label = simulator.values(state), simulator.metric(state)
        if label < labels.get(key := (state & facts, *[values[at] for at in kept]), inf):
            if key not in labels:
                unexpanded.add(key)
            if ordered or key not in waiting:
                heappush(queue, (label if ordered else floor, next(ticks), key))
            labels[key], waiting[key] = label, (state, path)
            if label < best and satisfies(state, simulator.goal):
                best, found[:] = label, [path]

    reach(simulator.init, None)
    while True:
        forward.work = 0
        while queue and queue[0][0] < best and forward.work < WORK_PER_PAUSE:
            if (key := heappop(queue)[2]) in waiting:
                state, path = waiting.pop(key)
                unexpanded.discard(key)
                for action, after in forward.successors(state):
                    reach(after, (action, path))
        # Labels may fall for ever, but that leads to no further state.
        bound = min(queue[0][0], best) if queue and (unexpanded or best < inf) else best
        yield Labelling(bound, _actions(found.pop()) if found else None, next(ticks), forward.work)
        if bound == best:
            return


def state_variables(numbers: Numbers) -> list[int]:
    """Those whose values bear on what can follow, or on how the metric will change."""
    forms = [form for form, _ in numbers.comparisons]
    forms += [side for product in numbers.products for side in product[:2]]
    for writers in numbers.writers:
        forms += [update.value for _, update in writers]
        forms += [Form(0, ((u.variable, 1),)) for _, u in writers if not u.additive]
    return sorted({variable for form in forms for variable in numbers.inputs(form)})


def _actions(path: Path) -> list[int]:
    actions = []
    while path:
        action, path = path
        actions.append(action)
    return actions[::-1]

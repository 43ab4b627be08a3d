"""hff, the FF heuristic (Hoffmann and Nebel): the summed prices of the actions in a relaxed plan.

The plan follows hadd's cheapest achievers back from the goal, but counts a shared action once. Its
actions are the preferred ones. It is not admissible. With numbers an action counts as often as any
comparison needs it (the multi-repetition relaxed plan of Scala, Saetti, Serina and Gerevini).
"""

from typing import NamedTuple

from satplan.analysis.scope import Scope
from satplan.compiled.kernels import Array, index, inlined, kernel
from satplan.compiled.layout import STAMP, Buffers, FlatTask
from satplan.compiled.numbers import FlatNumbers
from satplan.grounding.rows import Ints
from satplan.heuristics.hadd import additive_costs
from satplan.heuristics.interface import DEAD_END


class HFF(NamedTuple):
    path_words: int = 0

    def estimate(self, task: FlatTask, buffers: Buffers, path: Array) -> int:
        return relaxed_plan_size(task, buffers) if additive_costs(task, buffers) else DEAD_END


def hff(scope: Scope, weights: Ints) -> HFF:
    return HFF()


@kernel
def relaxed_plan_size(task: FlatTask, buffers: Buffers) -> int:
    """hff, after `additive_costs`. Stamps the plan's actions in `chosen`, its needs in `marks`."""
    buffers.counters[STAMP] += 1
    stamp, pending, needs = buffers.counters[STAMP], buffers.stack, task.needs
    size, top = 0, len(task.goal)
    for place in range(top):
        pending[place] = task.goal[place]
    while top:
        top -= 1
        literal = pending[top]
        if buffers.marks[literal] == stamp:
            continue
        buffers.marks[literal] = stamp
        operator = buffers.supporters[literal]
        if operator < 0:
            size += buffers.costs[literal]
            continue
        price, action = index(task.prices[operator]), index(task.actions[operator])
        if price:
            spent = buffers.costs[literal] - buffers.sums[operator]
            size += price * further_repeats(task.numbers, buffers, action, spent // price)
        if buffers.chosen[operator] != stamp:
            if price:
                size += price * (buffers.chosen[action] != stamp)
                buffers.chosen[action] = stamp
            buffers.chosen[operator] = stamp
            for need in needs.values[needs.at[operator] : needs.at[operator + 1]]:
                pending[top] = need
                top += 1
    return size


@inlined
def further_repeats(numbers: FlatNumbers | None, buffers: Buffers, action: int, wanted: int) -> int:
    """How many of the wanted repeats, after the first, the relaxed plan does not have yet."""
    if numbers is None:
        return 0
    known = numbers.repeats[action] if buffers.chosen[action] == buffers.counters[STAMP] else 1
    numbers.repeats[action] = max(known, wanted)
    return int(max(wanted - known, 0))

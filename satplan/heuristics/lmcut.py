"""LM-cut, the landmark-cut heuristic (Helmert and Domshlak), which is admissible.

Each round uses hmax to find a cut of actions of which every plan needs one, and charges its least
price to all of them. All operators of one action share its price, so it is charged only once.
"""

from typing import NamedTuple

import numpy as np

from satplan.analysis.scope import Scope
from satplan.compiled.kernels import Array, kernel
from satplan.compiled.layout import STAMP, Buffers, FlatTask
from satplan.grounding.rows import Ints
from satplan.heuristics.hmax import NOTHING, hmax, max_costs
from satplan.heuristics.interface import DEAD_END


class LmCut(NamedTuple):
    prices: Array
    left: Array
    """For each action and then for all rules: its price, and what cuts have left of it."""
    dearest: Array
    """For each operator, the need that is dearest to reach."""
    cut: Array
    path_words: int = 0

    def estimate(self, task: FlatTask, buffers: Buffers, path: Array) -> int:
        for action in range(len(self.left)):
            self.left[action] = self.prices[action]
        total = 0
        while True:
            goal = max_costs(task, buffers, self.left, self.dearest)
            if goal == NOTHING:
                return total
            if buffers.costs[goal] == DEAD_END:
                return DEAD_END
            cut, price = self.cut[: next_cut(task, buffers, self, goal)], DEAD_END
            for action in cut:
                price = min(price, self.left[action])
            for action in cut:
                self.left[action] -= price
            total += price


def lmcut(scope: Scope, weights: Ints) -> LmCut:
    prices, dearest, _ = hmax(scope, weights)
    return LmCut(prices, prices.copy(), dearest, np.zeros_like(prices))


@kernel
def next_cut(task: FlatTask, buffers: Buffers, cuts: LmCut, goal: int) -> int:
    """Lists the actions that enter the zone from which the goal is free; returns their number.

    Leaving out the search for what the state reaches outside the zone makes a cut no smaller,
    so it is still a landmark, and takes half the time.
    """
    buffers.counters[STAMP] += 1
    stamp, zone, achievers = buffers.counters[STAMP], buffers.stack, task.achievers
    zone[0], buffers.marks[goal] = goal, stamp
    size, place, count = 1, 0, 0
    while place < size:
        for operator in achievers.values[achievers.at[zone[place]] : achievers.at[zone[place] + 1]]:
            need = cuts.dearest[operator]
            if (
                need >= 0
                and cuts.left[task.actions[operator]] == 0
                and buffers.marks[need] != stamp
            ):
                zone[size], buffers.marks[need] = need, stamp
                size += 1
        place += 1
    for literal in zone[:size]:
        for operator in achievers.values[achievers.at[literal] : achievers.at[literal + 1]]:
            need, action = cuts.dearest[operator], task.actions[operator]
            enters = need == NOTHING or (need >= 0 and buffers.marks[need] != stamp)
            if enters and buffers.chosen[action] != stamp:
                cuts.cut[count], buffers.chosen[action] = action, stamp
                count += 1
    return count

"""The landmark count (Richter, Helmert and Westphal): the landmarks still ahead of a state.

A landmark is a literal that every plan makes true, so each is work to do. The count depends on the
path to the state, and is not admissible.
"""

from typing import NamedTuple

import numpy as np

from satplan.analysis.relaxation import UNREACHED, Relaxation
from satplan.analysis.scope import Scope
from satplan.compiled.kernels import Array, Lists, as_lists, index, kernel
from satplan.compiled.layout import Buffers, FlatTask, flat_task
from satplan.grounding.rows import NONE, Ints, Rows

MAX_LABEL_WORK = 4e8
MAX_LABELS = 30_000
"""Past either limit, the goals are the only landmarks."""


class LandmarkCount(NamedTuple):
    literals: Array
    needed_for: Lists
    """For each landmark, the landmarks that no operator gives without it."""
    prices: Array
    path_words: int
    """They have a bit for each landmark that has been true."""

    def priced(self, scope: Scope, weights: Ints) -> "LandmarkCount":
        """With each landmark at the weight of its lightest achiever. A rule weighs the least."""
        relaxation, least = scope.relaxation, weights.min(initial=UNREACHED)
        own = np.full(len(relaxation.needs), least)
        own[: relaxation.first_rule] = weights[relaxation.actions]
        achievers = relaxation.achievers.take(self.literals)
        prices = np.where(achievers.lengths, UNREACHED, least)
        np.minimum.at(prices, achievers.owners, own[achievers.values])
        return self._replace(prices=prices)

    def estimate(self, task: FlatTask, buffers: Buffers, path: Array) -> int:
        """The landmarks never true on the way here, and those false now but needed again."""
        truth, later, count = buffers.truth, self.needed_for, 0
        for number, literal in enumerate(self.literals):
            path[number >> 6] |= index(truth[literal]) << (number & 63)
        for number, literal in enumerate(self.literals):
            if not truth[literal]:
                ahead = task.is_goal[literal] != 0 or not path[number >> 6] >> (number & 63) & 1
                for other in later.values[later.at[number] : later.at[number + 1]]:
                    ahead |= not path[other >> 6] >> (other & 63) & 1
                count += ahead * self.prices[number]
        return count


def landmark_count(scope: Scope, weights: Ints) -> LandmarkCount:
    """Labels each literal with what every way to it passes through (Zhu and Givan)."""
    relaxation, distances = scope.relaxation, scope.distances
    task, needs, flat = scope.task, relaxation.needs, flat_task(relaxation)
    candidates = flat.watched[distances.literal_costs[flat.watched] > 0].astype(np.int64)
    words = len(candidates) // 64 + 1
    literals = task.goal
    if len(candidates) <= MAX_LABELS and len(needs.values) * words <= MAX_LABEL_WORK:
        numbers = np.full(relaxation.literal_count, -1)
        numbers[candidates] = np.arange(len(candidates))
        labels = np.full((len(candidates) + 1, words), -1)
        reached = (distances.operator_layers < UNREACHED).nonzero()[0]
        order = reached[distances.operator_layers[reached].argsort(kind="stable")]
        while narrow_labels(flat, order, numbers, labels):
            pass
        goals = numbers[task.goal]
        passed = np.bitwise_or.reduce(labels[goals[goals >= 0]], axis=0).view(np.uint8)
        found = np.unpackbits(passed, count=len(candidates), bitorder="little").view(bool)
        literals = np.union1d(candidates[found & (candidates < 2 * task.fact_count)], task.goal)
    needed_for = as_lists(_shared_needs(relaxation, literals))
    return LandmarkCount(literals, needed_for, NONE, len(literals) // 64 + 1).priced(scope, weights)


def _shared_needs(relaxation: Relaxation, literals: Ints) -> Rows:
    numbers = np.full(relaxation.literal_count, -1)
    numbers[literals] = np.arange(len(literals))
    achievers = relaxation.achievers.take(literals)
    needs = relaxation.needs.take(achievers.values)
    needs = needs.where(numbers[needs.values] >= 0)
    pairs = achievers.owners[needs.owners] << 32 | numbers[needs.values]
    pairs, counts = np.unique(pairs, return_counts=True)
    pairs = pairs[counts == achievers.lengths[pairs >> 32]]
    return Rows.grouped(pairs & 0xFFFFFFFF, pairs >> 32, len(literals))


@kernel
def narrow_labels(task: FlatTask, order: Array, numbers: Array, labels: Array) -> bool:
    """One sweep over the operators. The last row of `labels` is working space."""
    needs, gives, passed = task.needs, task.gives, labels[-1]
    changed = False
    for operator in order:
        for word in range(len(passed)):
            passed[word] = 0
        for need in needs.values[needs.at[operator] : needs.at[operator + 1]]:
            number = numbers[need]
            if number >= 0:
                for word in range(len(passed)):
                    passed[word] |= labels[number, word]
        for given in gives.values[gives.at[operator] : gives.at[operator + 1]]:
            number = numbers[given]
            if number >= 0:
                passed[number >> 6] |= 1 << (number & 63)
        for given in gives.values[gives.at[operator] : gives.at[operator + 1]]:
            number = numbers[given]
            if number >= 0:
                for word in range(len(passed)):
                    changed |= (labels[number, word] & ~passed[word]) != 0
                    labels[number, word] &= passed[word]
    return changed

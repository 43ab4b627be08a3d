"""The Manhattan distance (Chen and Thiébaux): how far the goals are from holding, summed.

A comparison counts its gap, in typical steps, and any other goal 1. It is not admissible.
"""

from math import ceil
from typing import NamedTuple

from satplan.analysis.relaxation import MAX_COST
from satplan.analysis.scope import Scope
from satplan.compiled.kernels import Array, index, inlined
from satplan.compiled.layout import Buffers, FlatTask
from satplan.compiled.numbers import FlatNumbers, gap, measure
from satplan.grounding.rows import Ints


class Manhattan(NamedTuple):
    path_words: int = 0

    def estimate(self, task: FlatTask, buffers: Buffers, path: Array) -> int:
        measure(task.numbers)
        total = 0
        for literal in task.goal:
            if not buffers.truth[literal]:
                total += steps_short(task.numbers, index(literal))
        return total


def manhattan(scope: Scope, weights: Ints) -> Manhattan:
    return Manhattan()


@inlined
def steps_short(numbers: FlatNumbers | None, literal: int) -> int:
    if numbers is None:
        return 1
    comparison = (literal >> 1) - numbers.first_fact
    if not 0 <= comparison < len(numbers.units):
        return 1
    steps = gap(numbers, literal) / numbers.units[comparison]
    return ceil(steps) if steps < MAX_COST else MAX_COST

"""Orbit search (Domshlak, Katz and Shleyfman): one state stands for those symmetric to it.

Symmetric states are equally far from the goal. A path through the stand-ins is no plan as it is,
but each of its steps has a symmetric one, at the same cost, that can be taken.
"""

import numpy as np

from satplan.analysis.scope import Scope
from satplan.analysis.symmetry import Swaps
from satplan.compiled.kernels import Array, Lists, as_lists, index, kernel
from satplan.compiled.states import build_successor, unpack
from satplan.grounding.rows import Ints, Rows
from satplan.statespace.compiled_search import CompiledSearch
from satplan.statespace.progression import Progression


def as_pairs(swaps: Swaps) -> Lists:
    """For each swap, every fact followed by its image."""
    facts, images = swaps
    return as_lists(Rows(2 * facts.lengths, np.column_stack([facts.values, images.values]).ravel()))


@kernel
def canonicalise(pairs: Lists, state: Array, names: Array) -> int:
    """Swaps while that moves the first fact that differs down. Returns the pairs looked at.

    `names` is either empty, or has an entry for each fact, which moves with it.
    """
    looked, changed = 0, True
    while changed:
        changed = False
        for swap in range(len(pairs.at) - 1):
            swapping = False
            for at in range(index(pairs.at[swap]), index(pairs.at[swap + 1]), 2):
                looked += 1
                fact, image = index(pairs.values[at]), index(pairs.values[at + 1])
                holds = state[fact >> 6] >> (fact & 63) & 1
                if holds == state[image >> 6] >> (image & 63) & 1:
                    continue
                if holds and not swapping:
                    break
                swapping = changed = True
                state[fact >> 6] ^= 1 << (fact & 63)
                state[image >> 6] ^= 1 << (image & 63)
            if swapping and len(names):
                for at in range(index(pairs.at[swap]), index(pairs.at[swap + 1]), 2):
                    fact, image = index(pairs.values[at]), index(pairs.values[at + 1])
                    names[fact], names[image] = names[image], names[fact]
    return looked


def unfolded(scope: Scope, weights: Ints, pairs: Lists, path: list[int]) -> list[int]:
    """The plan that a path through canonical states stands for."""
    search, size = CompiledSearch(scope, 0), scope.task.state_size
    forward, packed = Progression(scope.simulator, weights), search.registry.packed
    plan, state, names = [], scope.simulator.init, np.arange(size)
    for step in path:
        unpack(search.task, search.buffers, packed[0])
        build_successor(search.task, search.buffers.truth, search.registry, 0, step)
        canonicalise(pairs, packed[1], names)
        packed[0] = packed[1]
        facts = np.unpackbits(packed[0].view(np.uint8), count=size, bitorder="little")
        target = sum(1 << fact for fact in names[facts.view(bool)].tolist())
        action, state = next(
            (action, after)
            for action, after in forward.successors(state)
            if after & ((1 << size) - 1) == target and weights[action] == weights[step]
        )
        plan.append(action)
    return plan

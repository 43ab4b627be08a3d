from itertools import pairwise
from random import Random

import pytest

from satplan.plans import reduction
from satplan.plans.reduction import Precedence


@pytest.mark.parametrize("window", [1, 3, 7, reduction.WINDOW])
def test_only_pairs_with_nothing_between_remain(monkeypatch, window):
    monkeypatch.setattr(reduction, "WINDOW", window)
    rng, size = Random(window), 24
    for _ in range(50):
        precedence, before = Precedence(size), [set() for _ in range(size)]
        for _ in range(rng.randint(0, 20)):
            actions = sorted(rng.sample(range(size), rng.randint(2, 5)))
            cut = rng.randrange(1, len(actions))
            precedence.require(actions[:cut], actions[cut:])
            for action in actions[cut:]:
                before[action].update(actions[:cut])
        expected = []
        for earlier in before:
            implied = set().union(*(before[action] for action in earlier))
            expected.append(sorted(earlier - implied))
            earlier |= implied
        assert precedence.direct_predecessors() == expected


def test_a_long_chain_of_readers_meets_a_long_chain_of_writers_in_one_edge():
    size = 20_000
    precedence = Precedence(size)
    precedence.require(range(size // 2), range(size // 2, size))
    for chain in range(size // 2), range(size // 2, size):
        for early, late in pairwise(chain):
            precedence.require([early], [late])
    assert precedence.direct_predecessors() == [[], *([action] for action in range(size - 1))]

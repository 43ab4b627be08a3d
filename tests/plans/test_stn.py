from random import Random

import pytest

from satplan.plans.stn import GrowingNetwork, earliest_times


def relaxed_to_a_fixpoint(floors, arcs):
    times = list(floors)
    for _ in range(len(floors) + 1):
        before = times.copy()
        for source, target, least in arcs:
            times[target] = max(times[target], times[source] + least)
        if times == before:
            return times
    return None


def test_times_are_those_of_bellman_and_ford():
    outcomes = set()
    for seed in range(500):
        rng = Random(seed)
        floors = [rng.randint(0, 5) for _ in range(rng.randint(2, 7))]
        arcs = [(*rng.sample(range(len(floors)), 2), rng.randint(-6, 4)) for _ in range(9)]
        expected = relaxed_to_a_fixpoint(floors, arcs)
        if expected is None:
            with pytest.raises(ValueError, match="no times"):
                earliest_times(floors, arcs)
        else:
            assert earliest_times(floors, arcs) == expected, seed
        outcomes.add(expected is None)
    assert outcomes == {True, False}


def test_a_growing_network_keeps_the_earliest_times():
    rng = Random(0)
    for _ in range(100):
        floors, arcs = [rng.randint(0, 9) for _ in range(6)], []
        network = GrowingNetwork(floors, [], {0})
        for _ in range(10):
            arc = (*rng.sample(range(6), 2), rng.randint(-4, 4))
            try:
                fits = earliest_times(floors, [*arcs, arc])[0] == floors[0]
            except ValueError:
                fits = False
            assert network.admits(*arc) == fits
            arcs += [arc] * fits
            assert network.times == earliest_times(floors, arcs)

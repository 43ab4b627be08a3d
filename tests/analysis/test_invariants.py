from itertools import combinations

import numpy as np
import pytest

import satplan
from oracle import random_task
from satplan.analysis.mutexes import find_mutexes
from satplan.analysis.trimming import trimmed
from tasks import LOGISTICS, action_names, fact_names, whole_scope


@pytest.mark.parametrize("seed", range(120))
def test_every_reachable_state_respects_the_mutexes(seed):
    truth = random_task(seed, lifted=seed % 2 == 0)
    scope = whole_scope(truth.domain, truth.problem)
    mutexes, usable = find_mutexes(scope.task, scope.action_layers)
    names, actions = fact_names(scope), action_names(scope)
    conflicts = mutexes.conflicts(np.arange(len(names)))
    for state in truth.reachable_states():
        holding = [fact for fact, name in enumerate(names) if name in state]
        assert not conflicts[np.ix_(holding, holding)].any()
        assert all(truth.apply(state, actions[a]) is None for a in (~usable).nonzero()[0])
    for clique in mutexes.cliques.lists():
        assert all(conflicts[pair] for pair in combinations(clique, 2))


def test_a_parcel_is_found_to_be_in_one_place_at_a_time():
    scope = whole_scope(*(path.read_text() for path in LOGISTICS)).pruned().with_mutexes(1e9)
    names = fact_names(scope)
    parcel = satplan.load(*LOGISTICS).goal.parts[0].args[0]
    places = {name for name in names if f" {parcel} " in name}
    assert len(places) > 5
    assert places in [{names[fact] for fact in row} for row in scope.mutexes.cliques.lists()]


@pytest.mark.parametrize("seed", range(60))
def test_a_trimmed_plan_works_and_has_no_action_to_spare(seed):
    truth = random_task(seed)
    scope = whole_scope(truth.domain, truth.problem)
    names, random = action_names(scope), np.random.default_rng(seed)
    state, walk = truth.init, []
    for action in random.integers(len(names), size=200).tolist():
        if (after := truth.apply(state, names[action])) is not None:
            state, walk = after, [*walk, action]
        if truth.is_goal(state):
            simulator = scope.simulator
            plan = [names[a] for a in trimmed(simulator, simulator.init, walk, simulator.goal)]
            assert truth.is_plan(plan)
            assert not any(truth.is_plan(plan[:i] + plan[i + 1 :]) for i in range(len(plan)))
            return

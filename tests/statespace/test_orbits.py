from math import inf

from oracle import random_task
from satplan.analysis.scope import Unsolvable
from satplan.analysis.symmetry import NO_SWAPS, find_swaps
from satplan.heuristics.lmcut import lmcut
from satplan.statespace.astar import AStar
from tasks import action_names, cups, whole_scope


def searched(scope, swaps):
    costs = scope.task.costs
    search, states = AStar(scope, costs, lmcut(scope, costs), swaps=swaps).run(), 0
    while True:
        try:
            states = next(search).states
        except StopIteration as end:
            return end.value, states


def test_a_search_over_orbits_finds_a_real_plan_of_the_least_cost():
    symmetric = 0
    for seed in range(150):
        truth = random_task(seed, lifted=True)
        try:
            scope = whole_scope(truth.domain, truth.problem).pruned().with_mutexes(inf)
        except Unsolvable:
            continue
        swaps = find_swaps(scope.grounding, scope.task, whole=True)
        if not len(swaps.facts):
            continue
        symmetric += 1
        plan, _ = searched(scope, swaps)
        assert (plan is None) == (truth.least_cost() is None), seed
        if plan is not None:
            names = [action_names(scope)[action] for action in plan]
            assert truth.is_plan(names), seed
            assert sum(map(truth.cost, names)) == truth.least_cost(), seed
    assert symmetric > 15


def test_objects_that_are_alike_do_not_multiply_the_states():
    scope = whole_scope(*cups(13))
    plan, states = searched(scope, find_swaps(scope.grounding, scope.task, whole=True))
    assert plan is None
    assert 100 * states < searched(scope, NO_SWAPS)[1]

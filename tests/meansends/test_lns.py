from oracle import random_task
from satplan.analysis.scope import Unsolvable
from satplan.analysis.timing import Weighted
from satplan.engines.interleaving import limited
from satplan.meansends.lns import NeighbourhoodSearch
from satplan.meansends.recommender import Recommender
from satplan.statespace.progression import uniform_cost
from tasks import action_names, whole_scope

CLERKS = """(define (domain d) (:types clerk form) (:predicates (idle ?k - clerk) (done ?f - form))
  (:action sign :parameters (?k - clerk ?f - form) :precondition (idle ?k)
    :effect (and (not (idle ?k)) (idle ?k) (done ?f))))"""
FORMS = """(define (problem p) (:domain d) (:objects ann bob - clerk w x y z - form)
  (:init (idle ann) (idle bob)) (:goal (and (done w) (done x) (done y) (done z))))"""


def improved(scope, plan, lengths, serial, allowance=500_000):
    found = []
    lns = NeighbourhoodSearch(Recommender(scope), Weighted(scope, lengths, serial))
    for _ in limited(lns.improve(plan, found.append), allowance):
        pass
    return found


def clerks_after(lengths, serial):
    scope = whole_scope(CLERKS, FORMS)
    names = action_names(scope)
    by_ann = [action for action, name in enumerate(names) if "ann" in name]
    best = improved(scope, by_ann, [lengths[name.split()[1]] for name in names], serial)[-1]
    return sorted(names[action].split()[1] for action in best)


def test_work_is_shared_so_that_all_end_together():
    assert clerks_after({"ann": 3, "bob": 1}, serial=False) == ["ann", "bob", "bob", "bob"]


def test_the_cheapest_does_everything_if_only_the_sum_counts():
    assert clerks_after({"ann": 11, "bob": 10}, serial=True) == ["bob"] * 4


def test_every_plan_passed_on_holds():
    passed_on = 0
    for seed in range(120):
        truth = random_task(seed, lifted=seed % 2 == 0)
        try:
            scope = whole_scope(truth.domain, truth.problem).pruned()
        except Unsolvable:
            continue
        # The plan that is cheapest by the opposite weights leaves room for better ones.
        weights = 1 + scope.task.action_origins % 5
        search = uniform_cost(scope.simulator, 6 - weights)
        try:
            while True:
                next(search)
        except StopIteration as end:
            plan = end.value or []
        names = action_names(scope)
        for other in improved(scope, plan, weights.tolist(), seed % 3 == 0, allowance=15_000):
            assert truth.is_plan([names[action] for action in other]), seed
            passed_on += 1
    assert passed_on >= 5

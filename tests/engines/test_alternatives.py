from itertools import combinations, product

import pytest

import satplan
from oracle import random_task
from satplan.model.request import Request, UsageError
from tasks import FLASHLIGHT

WAYS = [{"engine": name} for name in ("auto", "sat", "cpsat", "search")] + [{"search": "astar"}]


def listed(truth, **options):
    task = satplan.texts(truth.domain, truth.problem)
    result = satplan.solve(task, jobs=1, time_limit=30, **options)
    assert result.status in ("solved", "unsolvable"), result.reason
    plans = [result.plan, *result.further_plans] if result.plan else []
    assert all(truth.is_parallel_plan(plan.steps) for plan in plans)
    assert not any({*one.actions} <= {*later.actions} for one, later in combinations(plans, 2))
    return result, plans


def cheapest_unlike(truth, plans):
    """The least cost of a plan that leaves out an action of each of these, or None."""
    found = []
    for banned in product(*(plan.actions for plan in plans)):
        costs, pending = {truth.init: 0}, [truth.init]
        for state in pending:
            for name, after in truth.successors(state).items():
                cost = costs[state] + truth.cost(name)
                if name not in banned and cost < costs.get(after, cost + 1):
                    costs[after] = cost
                    pending.append(after)
        found += [cost for state, cost in costs.items() if truth.is_goal(state)]
    return min(found, default=None)


def test_fewer_plans_than_asked_for_means_that_there_are_no_more():
    counts = []
    for seed in range(25):
        truth = random_task(seed, lifted=seed % 2 == 0)
        _, plans = listed(truth, solutions=3, **WAYS[seed % len(WAYS)])
        if len(plans) < 3:
            assert cheapest_unlike(truth, plans) is None
        counts.append(len(plans))
    assert set(counts) == {0, 1, 2, 3}


@pytest.mark.parametrize("seed", range(10))
def test_each_plan_is_the_best_of_those_that_differ_from_the_ones_before(seed):
    truth = random_task(seed, lifted=seed % 2 == 0)
    _, plans = listed(truth, solutions=3, optimize="cost", **WAYS[seed % len(WAYS)])
    for place, plan in enumerate(plans):
        assert plan.cost == cheapest_unlike(truth, plans[:place])


@pytest.mark.parametrize("options", [{}, {"optimize": "steps"}, {"horizon": 2}])
def test_interchangeable_objects_give_different_plans(options):
    domain = """(define (domain d) (:predicates (held ?k) (open))
      (:action take :parameters (?k) :effect (held ?k))
      (:action unlock :parameters (?k) :precondition (held ?k) :effect (open)))"""
    problem = "(define (problem p) (:domain d) (:objects a b c) (:init) (:goal (open)))"
    result = satplan.solve(satplan.texts(domain, problem), solutions=9, **options)
    plans = sorted(plan.actions for plan in (result.plan, *result.further_plans))
    assert plans == [(f"(take {key})", f"(unlock {key})") for key in "abc"]
    assert "has all the actions of one listed" in result.reason


def test_other_orders_and_other_readings_of_one_name_are_not_other_plans():
    table = """precondition(fix(X), [spanner, part(X)]). precondition(fix(X), [pliers, part(X)]).
      deletepostcondition(fix(_), []). addpostcondition(fix(X), [fixed(X)]).
      initial([spanner, pliers, part(a), part(b)]). goal([fixed(a), fixed(b)])."""
    assert satplan.solve(satplan.texts(table), solutions=5).further_plans == ()


def test_plans_come_in_the_order_of_their_makespans():
    rides = "".join(
        f"precondition({name}, []). deletepostcondition({name}, [])."
        f" addpostcondition({name}, [there]). duration({name}, {minutes}).\n"
        for name, minutes in (("walk", 50), ("bus", 20), ("taxi", 9), ("cycle", 25))
    )
    task = satplan.texts(f"{rides} initial([]). goal([there]).")
    result = satplan.solve(task, solutions=3, optimize="makespan")
    assert [plan.schedule.makespan for plan in (result.plan, *result.further_plans)] == [9, 20, 25]


def test_every_search_method_can_be_asked_for_by_name():
    result = satplan.solve(satplan.files(FLASHLIGHT), search="bidirectional", optimize="actions")
    assert (result.plan.engine, "actions" in result.optimal) == ("search", True)


@pytest.mark.parametrize(
    "options",
    [
        {"engine": "search", "horizon": 0},
        {"engine": "search", "optimize": "steps"},
        {"engine": "search", "optimize": "makespan"},
        {"engine": "search", "search": "greedy", "optimize": "actions"},
        {"engine": "search", "search": "breadth-first", "optimize": "cost"},
        {"engine": "search", "search": "sideways"},
        {"engine": "sat", "search": "astar"},
        {"engine": "sat", "optimize": "makespan"},
    ],
)
def test_what_an_engine_cannot_decide_is_a_usage_error(options):
    with pytest.raises(UsageError):
        Request(**options)

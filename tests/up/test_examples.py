"""unified-planning's own example problems, judged by its own validators."""

from itertools import islice

import pytest
from unified_planning import shortcuts as up
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.engines.results import POSITIVE_OUTCOMES
from unified_planning.plans import PlanKind, SequentialPlan, TimeTriggeredPlan
from unified_planning.test.examples import get_example_problems

from problems import referee
from satplan.up import SatplanEngine

EXAMPLES = get_example_problems()
CLAIMED = [name for name, case in EXAMPLES.items() if SatplanEngine.supports(case.problem.kind)]
UNTIMED = [name for name in CLAIMED if not EXAMPLES[name].problem.kind.has_continuous_time()]


def test_classical_numeric_and_temporal_examples_are_claimed():
    assert len(UNTIMED) >= 40 and len(CLAIMED) - len(UNTIMED) >= 6


@pytest.mark.parametrize("name", CLAIMED)
def test_a_claimed_example_is_solved(name):
    problem = EXAMPLES[name].problem
    result = SatplanEngine().solve(problem, timeout=60)
    assert result.status in POSITIVE_OUTCOMES
    assert referee(problem, result.plan)


@pytest.mark.parametrize("name", UNTIMED)
def test_the_orders_of_a_partial_order_plan_hold(name):
    problem, engine = EXAMPLES[name].problem, SatplanEngine(plan_kind=PlanKind.PARTIAL_ORDER_PLAN)
    plan = engine.solve(problem, timeout=60).plan
    assert all(referee(problem, order) for order in islice(plan.all_sequential_plans(), 4))
    assert engine.validate(problem, plan)


@pytest.mark.parametrize("name", CLAIMED)
def test_the_examples_own_plans_get_their_verdicts(name):
    case, engine = EXAMPLES[name], SatplanEngine()
    for plan in case.valid_plans:
        ours, theirs = engine.validate(case.problem, plan), referee(case.problem, plan)
        # That example's plan takes its number away from the goal.
        assert bool(ours) == bool(theirs) == (name != "basic_undef_numeric")
        assert ours.metric_evaluations == theirs.metric_evaluations
    for plan in case.invalid_plans:
        assert engine.validate(case.problem, plan).status.name == "INVALID"


@pytest.mark.parametrize("name", CLAIMED)
def test_a_plan_that_lost_its_first_action_is_repaired(name):
    problem, plan = EXAMPLES[name].problem, EXAMPLES[name].valid_plans[0]
    if name in UNTIMED:
        damaged = SequentialPlan(plan.actions[1:])
    else:
        damaged = TimeTriggeredPlan(plan.timed_actions[1:])
    result = SatplanEngine().repair(problem, damaged)
    assert result.status in POSITIVE_OUTCOMES
    assert referee(problem, result.plan)


@pytest.mark.parametrize("name", [name for name in CLAIMED if EXAMPLES[name].optimum is not None])
def test_known_optima_are_found_and_proven(name):
    problem = EXAMPLES[name].problem
    with up.OneshotPlanner(name="satplan-opt") as planner:
        best = planner.solve(problem)
    for result in best, list(SatplanEngine().get_solutions(problem))[-1]:
        assert result.status == Status.SOLVED_OPTIMALLY
        assert list(referee(problem, result.plan).metric_evaluations.values()) == [
            EXAMPLES[name].optimum
        ]


def test_oversubscription_works_through_the_librarys_meta_engine():
    case = EXAMPLES["locations_connected_visited_oversubscription"]
    with up.OneshotPlanner(name="oversubscription[satplan]") as planner:
        plan = planner.solve(case.problem).plan
    assert list(referee(case.problem, plan).metric_evaluations.values()) == [case.optimum]


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name not in CLAIMED])
def test_other_examples_are_refused_even_without_the_check_of_kinds(name):
    engine, problem = SatplanEngine(), EXAMPLES[name].problem
    engine.skip_checks = True
    result = engine.solve(problem)
    assert result.status == Status.UNSUPPORTED_PROBLEM
    assert result.log_messages[0].message.startswith("satplan does not support")
    assert engine.validate(problem, SequentialPlan([])).status.name == "UNKNOWN"

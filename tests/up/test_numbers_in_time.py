from fractions import Fraction
from random import Random

import pytest
from unified_planning import shortcuts as up
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.plans import TimeTriggeredPlan

from problems import referee
from satplan.up import SatplanEngine

START, END = up.StartTiming(), up.EndTiming()


def bath(most=None):
    """Topping up takes longer the less water there is, and rinsing needs the pressure of 2 on."""
    problem = up.Problem("bath")
    water = problem.add_fluent("water", up.RealType(None, most), default_initial_value=3)
    pressure = problem.add_fluent("pressure", up.IntType(), default_initial_value=0)
    rinses = problem.add_fluent("rinses", up.IntType(), default_initial_value=0)
    rinse, top_up, pour = map(up.DurativeAction, ("rinse", "top_up", "pour"))
    rinse.set_fixed_duration(1)
    rinse.add_condition(START, up.GE(water, 4))
    rinse.add_condition(up.OpenTimeInterval(START, END), up.GE(pressure, 2))
    rinse.add_decrease_effect(START, water, 4)
    rinse.add_increase_effect(END, rinses, 1)
    top_up.set_fixed_duration(up.Div(up.Minus(10, water), 3))
    top_up.add_condition(START, up.LT(water, 10))
    top_up.add_effect(END, water, 10)
    pour.set_fixed_duration(1)
    pour.add_increase_effect(END, water, 1)
    problem.add_actions([rinse, top_up, pour])
    problem.add_timed_effect(up.GlobalStartTiming(1), pressure, 1)
    problem.add_increase_effect(up.GlobalStartTiming(2), pressure, 1)
    problem.self_overlapping = True
    return problem


def test_the_validator_agrees_with_the_librarys():
    problem, rng, seen = bath(), Random(0), set()
    problem.add_quality_metric(up.MaximizeExpressionOnFinalState(problem.fluent("water")))
    for _ in range(80):
        rows = [
            (
                Fraction(rng.randint(0, 9), 3),
                action(),
                Fraction(3 if fixed else rng.randint(6, 7), 3),
            )
            for action in rng.choices(problem.actions, [1, 1, 2], k=rng.randint(1, 3))
            for fixed in [action.name != "top_up"]
        ]
        plan = TimeTriggeredPlan(rows)
        ours, theirs = SatplanEngine().validate(problem, plan), referee(problem, plan)
        assert ours.status == theirs.status, rows
        if ours:
            water = theirs.trace[max(theirs.trace)].get_value(problem.fluent("water")())
            assert list(ours.metric_evaluations.values()) == [water.constant_value()], rows
        seen.add(ours.status)
    assert len(seen) == 2


def test_increases_at_one_time_must_keep_the_bounds_together():
    problem = bath(most=10)
    problem.set_initial_value(problem.fluent("water"), 9)
    pours = [(Fraction(0), problem.action("pour")(), Fraction(1)) for _ in range(2)]
    assert SatplanEngine().validate(problem, TimeTriggeredPlan(pours[:1]))
    assert not SatplanEngine().validate(problem, TimeTriggeredPlan(pours))


@pytest.mark.parametrize("epsilon", [None, Fraction(1, 6)])
def test_a_duration_that_depends_on_the_state_is_exact(epsilon):
    problem = bath()
    problem.actions.pop()
    problem.epsilon = epsilon
    problem.add_goal(up.GE(problem.fluent("rinses"), 1))
    problem.add_quality_metric(up.MinimizeMakespan())
    assert SatplanEngine.supports(problem.kind)
    plan = SatplanEngine().solve(problem, timeout=60).plan
    assert referee(problem, plan)
    assert [duration for _, _, duration in plan.timed_actions] == [Fraction(7, 3), 1]


def test_a_timed_increase_of_what_actions_change_is_refused():
    problem = bath()
    problem.add_increase_effect(up.GlobalStartTiming(3), problem.fluent("water"), 1)
    assert SatplanEngine().solve(problem).status == Status.UNSUPPORTED_PROBLEM


def test_the_anytime_planner_improves_a_final_value():
    problem = up.Problem("fares")
    there = problem.add_fluent("there", default_initial_value=False)
    paid = problem.add_fluent("paid", up.IntType(), default_initial_value=0)
    for name, hours, fare in ("fly", 1, 9), ("ride", 5, 2):
        problem.add_action(go := up.DurativeAction(name))
        go.set_fixed_duration(hours)
        go.add_effect(END, there, True)
        go.add_increase_effect(START, paid, fare)
    problem.add_goal(there)
    problem.add_quality_metric(up.MinimizeExpressionOnFinalState(paid))
    *_, last = SatplanEngine().get_solutions(problem, timeout=20)
    assert [str(action) for _, action, _ in last.plan.timed_actions] == ["ride"]

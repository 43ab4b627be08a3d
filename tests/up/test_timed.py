"""Where unified-planning's time differs from PDDL 2.1's."""

from fractions import Fraction

import pytest
from unified_planning import shortcuts as up
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.plans import TimeTriggeredPlan

from problems import referee, switches
from satplan.up import SatplanEngine

START, END = up.StartTiming(), up.EndTiming()


def add_job(problem, name, duration, needs=(), gives=()):
    job = up.DurativeAction(name)
    job.set_fixed_duration(duration)
    for condition in needs:
        job.add_condition(START, condition)
    for fact in gives:
        job.add_effect(END, fact, True)
    problem.add_action(job)
    return job


def relay(first, second):
    problem, p, q = switches("p", "q")
    add_job(problem, "first", first, gives=[p])
    add_job(problem, "second", second, needs=[p], gives=[q])
    problem.add_goal(q)
    return problem


def solved(problem, **params):
    plan = SatplanEngine(**params).solve(problem, timeout=60).plan
    assert referee(problem, plan)
    return [(start, str(action), duration) for start, action, duration in plan.timed_actions]


def test_durations_are_exact():
    third, tenth = Fraction(1, 3), Fraction(0.1)
    second_start = third + Fraction(1, 100)
    assert solved(relay(third, tenth)) == [(0, "first", third), (second_start, "second", tenth)]


def test_a_duration_stays_inside_open_bounds_however_close():
    problem = relay(1, 1)
    problem.action("first").set_open_duration_interval(1, Fraction(1001, 1000))
    assert 1 < solved(problem)[0][2] < Fraction(1001, 1000)


def test_the_problems_epsilon_separates_events():
    problem = relay(4, 6)
    problem.epsilon = 2
    assert solved(problem) == [(0, "first", 4), (6, "second", 6)]


def test_a_plan_with_events_closer_than_epsilon_is_not_given():
    problem, p, q = switches("p", "q")
    add_job(problem, "short", 5, gives=[p])
    add_job(problem, "long", 6, gives=[q])
    problem.add_goal(p & q)
    problem.epsilon = 2
    result = SatplanEngine().solve(problem)
    assert (result.status, result.plan) == (Status.UNSOLVABLE_INCOMPLETELY, None)


def test_two_actions_never_write_the_same_value_at_once():
    problem, p, q, dirty = switches("p", "q", "dirty")
    jobs = [add_job(problem, f"make {fact}", 2, gives=[fact, dirty]) for fact in (p, q)]
    problem.add_goal(p & q)
    assert [start for start, _, _ in solved(problem)] == [0, Fraction(1, 100)]
    together = TimeTriggeredPlan([(Fraction(0), job(), Fraction(2)) for job in jobs])
    assert not referee(problem, together)
    assert SatplanEngine().validate(problem, together).reason.name == "MUTEX_CONFLICT"


@pytest.mark.parametrize("allowed", [False, True])
def test_an_action_overlaps_itself_only_if_the_problem_allows(allowed):
    problem, p = switches("p")
    job = add_job(problem, "job", 2, gives=[p])
    problem.self_overlapping = allowed
    plan = TimeTriggeredPlan([(Fraction(start), job(), Fraction(2)) for start in (0, 1)])
    assert bool(SatplanEngine().validate(problem, plan)) == allowed


def test_anytime_shortens_the_makespan_but_claims_no_optimum():
    problem = relay(2, 3)
    add_job(problem, "slowly", 50, gives=[problem.fluent("q")])
    problem.add_quality_metric(up.MinimizeMakespan())
    *_, last = SatplanEngine().get_solutions(problem, timeout=60)
    assert last.status == Status.SOLVED_SATISFICING
    assert list(referee(problem, last.plan).metric_evaluations.values()) == [Fraction(501, 100)]
    assert [name for _, name, _ in solved(problem, optimize="makespan")] == ["first", "second"]


def test_a_plan_that_only_the_library_allows_is_not_ruled_out():
    problem, p, q, r, s = switches("p", "q", "r", "s", true="pq")
    rows = []
    for name, needs, takes, gives in ("one", p, q, r), ("other", q, p, s):
        job = add_job(problem, name, 1, needs=[needs], gives=[gives])
        job.add_effect(START, takes, False)
        rows.append((Fraction(0), job(), Fraction(1)))
    problem.add_goal(r & s)
    engine, plan = SatplanEngine(), TimeTriggeredPlan(rows)
    assert referee(problem, plan) and engine.validate(problem, plan)
    assert engine.solve(problem, timeout=60).status == Status.UNSOLVABLE_INCOMPLETELY


@pytest.mark.parametrize("epsilon", [None, Fraction(1, 3)])
def test_a_repair_keeps_the_actions_when_a_duration_has_changed(epsilon):
    old = SatplanEngine().solve(relay(2, 3)).plan
    changed = relay(Fraction(22, 3), 3)
    changed.epsilon = epsilon
    assert not SatplanEngine().validate(changed, old)
    plan = SatplanEngine().repair(changed, old).plan
    assert referee(changed, plan)
    assert [str(action) for _, action, _ in plan.timed_actions] == ["first", "second"]

from functools import cache

import pytest

import satplan
from oracle.timed import TimedTask
from satplan.analysis.scope import Scope
from satplan.encodings import makespan, timed
from satplan.encodings.cpsat import HorizonModel
from satplan.grounding.grounder import ground
from satplan.solvers.makespans import minimise
from tasks import FLASHLIGHT, ROOT, action_names

CREW = [ROOT / "domains" / "crew" / name for name in ("domain.pddl", "problem.pddl")]


@cache
def drawn(seed, most_units=3):
    truth = TimedTask(seed, most_units)
    model = satplan.parse(truth.task.domain, truth.task.problem, table=truth.table)
    return truth, model, truth.least_makespan()


def solved(truth, model, **options):
    """Checks every plan of the result: its steps, and its earliest and latest times."""
    result = satplan.solve(model, jobs=1, time_limit=30, **options)
    assert result.status != "internal_error", result.reason
    for plan in (result.plan, *result.further_plans) if result.plan else ():
        assert truth.task.is_parallel_plan(plan.steps)
        assert all(map(truth.may_overlap, plan.steps))
        assert len(plan.steps) <= options.get("horizon", len(plan.steps))
        times = plan.schedule.times
        assert truth.is_timetable(plan.actions, [each.earliest for each in times])
        assert truth.is_timetable(plan.actions, [each.latest for each in times])
        ends = [t.earliest + truth.duration(a) for a, t in zip(plan.actions, times, strict=True)]
        assert plan.schedule.makespan == max(ends, default=0)
    return result


@pytest.mark.parametrize("seed", range(24))
def test_the_makespan_is_that_of_exhaustive_search(seed):
    truth, model, least = drawn(seed)
    result = solved(truth, model, optimize="makespan", engine="auto" if seed % 4 == 1 else "cpsat")
    if least is None:
        assert result.status == "unsolvable"
    else:
        assert result.plan.schedule.makespan == least == result.lower_bounds["makespan"]
        assert "makespan" in result.optimal


def test_the_relaxed_model_never_overshoots_and_the_exact_one_finds_the_optimum():
    tight = loose = 0
    for truth, model, least in map(drawn, range(24)):
        if not least:
            continue
        grounding = ground(model)
        task = timed.TimedTask(scope := Scope(grounding, grounding.task).pruned())
        ticks, names, orders = int(least / task.tick), action_names(scope), []
        relaxed = minimise(makespan.FirstTimes(task, ticks + 5), 10, 1, True, orders.append)
        assert relaxed.finished
        assert relaxed.lower <= ticks
        tight, loose = tight + (relaxed.lower == ticks), loose + (relaxed.lower < ticks)
        problem = makespan.TimedSteps(task, HorizonModel(scope), 8, ticks + 5)
        assert minimise(problem, 10, 1, False, orders.append)[:2] == (ticks, True)
        assert all(truth.task.is_plan([names[a] for a in order]) for order in orders[-2:])
    assert tight > 5
    assert loose > 0


@pytest.mark.parametrize("seed", range(100, 112))
def test_within_a_horizon_the_proof_is_only_of_plans_that_fit(seed):
    truth, model, least = drawn(seed, most_units=1)
    horizon = min(truth.task.fewest_steps() or 1, 3)
    fitting = min(truth.makespans_within(horizon), default=None)
    result = solved(truth, model, optimize="makespan", horizon=horizon)
    assert (result.plan and result.plan.schedule.makespan) == fitting
    if result.plan:
        assert "makespan" in result.optimal + result.optimal_within_horizon
        assert "makespan" not in result.optimal or fitting == least
        assert result.lower_bounds["makespan"] <= least


@pytest.mark.parametrize("seed", range(6, 12))
def test_no_engine_exceeds_a_capacity_with_or_without_a_horizon(seed):
    truth, model, least = drawn(seed)
    solved(truth, model, engine="means-ends")
    if least is None:
        return
    fewest = len(solved(truth, model, optimize="steps").plan.steps)
    for options in (
        {"engine": "search"},
        {"search": "backward"},
        {"encoding": "exists"},
        {"encoding": "sequential"},
        {"solutions": 2},
        {"optimize": "makespan", "horizon": fewest},
        *({"engine": e, **h} for e in ("auto", "sat", "cpsat") for h in ({}, {"horizon": fewest})),
    ):
        assert solved(truth, model, **options).plan


def jobs(*lines):
    return satplan.parse("\n".join(lines))


def job(name, duration, needs, gives, uses=""):
    return (
        f"precondition({name}, [{needs}]). deletepostcondition({name}, [])."
        f" addpostcondition({name}, [{gives}]). duration({name}, {duration})."
        f" uses({name}, [{uses}])."
    )


@pytest.mark.parametrize("engine", ["auto", "sat", "cpsat", "search", "means-ends"])
def test_five_jobs_for_two_vans_take_three_steps(engine):
    trips = [job(f"trip{n}", 2, "", f"done{n}", "van") for n in range(5)]
    goal = ", ".join(f"done{n}" for n in range(5))
    model = jobs(*trips, f"capacity(van, 2). initial([]). goal([{goal}]).")
    plan = satplan.solve(model, engine=engine).plan
    assert (sorted(map(len, plan.steps)), plan.schedule.makespan) == ([1, 2, 2], 6)
    if engine not in ("search", "means-ends"):
        assert satplan.solve(model, engine=engine, horizon=2).status == "no_plan_within_horizon"


@pytest.mark.parametrize("engine", ["auto", "cpsat"])
def test_a_long_action_spans_short_ones_and_more_steps_can_end_sooner(engine):
    chain = [job(f"hop{n}", 1, f"at{n}", f"at{n + 1}") for n in range(4)]
    others = job("leap", 9, "at0", "at4"), job("bake", 4, "", "bread")
    model = jobs(*others, *chain, "initial([at0]). goal([at4, bread]).")
    best = satplan.solve(model, optimize="makespan", engine=engine)
    assert (best.plan.schedule.makespan, len(best.plan.steps)) == (4, 4)
    assert "makespan" in best.optimal
    short = satplan.solve(model, optimize="makespan", engine=engine, horizon=3)
    assert short.plan.schedule.makespan == 9
    assert "makespan" in short.optimal_within_horizon


def test_an_action_that_runs_twice_waits_for_itself():
    domain = """(define (domain d) (:predicates (primed) (painted))
      (:action coat :effect (and (primed) (when (primed) (painted)))))"""
    problem = "(define (problem p) (:domain d) (:init) (:goal (painted)))"
    grounding = ground(satplan.parse(domain, problem, table="duration(coat, 3)."))
    task = timed.TimedTask(scope := Scope(grounding, grounding.task))
    steps = makespan.TimedSteps(task, HorizonModel(scope), 2, 9)
    assert minimise(steps, 10, 1, False, [].append).lower * task.tick == 6


def test_without_durations_the_makespan_is_the_number_of_steps():
    task = satplan.files(FLASHLIGHT, FLASHLIGHT.with_name("both-faults.pl"))
    result = satplan.solve(task, optimize="makespan")
    assert result.plan.schedule.makespan == len(satplan.solve(task, optimize="steps").plan.steps)
    assert "makespan" in result.optimal


def test_choosing_the_crew_beats_reordering_its_jobs():
    model = satplan.load(*CREW, table=CREW[0].with_name("crew.pl"))
    result = satplan.solve(model, optimize="makespan")
    assert "makespan" in result.optimal
    assert result.plan.schedule.makespan == satplan.net(model, result).makespan < 210

import os
from fractions import Fraction
from math import inf

import pytest

import satplan
from oracle.projects import ShiftPlan
from satplan.engines.context import Context
from satplan.engines.inline import solve_inline
from satplan.engines.interleaving import limited
from satplan.engines.portfolio import run
from satplan.engines.projects import WholeProject
from satplan.engines.sequences import Compressed, greedily
from satplan.explaining.explainer import explanations
from satplan.explaining.explanation import Question
from satplan.model.request import Request
from tasks import IPC, needs_ipc

SEEDS = range(int(os.environ.get("SATPLAN_SEEDS", "32")))
JOBS = IPC.parent / "jobs"
FOR_VAL = Fraction(3, 100)


def solved(model, allowance=5e6, **options):
    context = Context(model, Request(**options))
    for _ in limited(run(context), allowance):
        pass
    assert not context.ledger.contradiction
    return context


@pytest.mark.parametrize("seed", SEEDS)
def test_a_shift_plan_ends_soonest_or_is_refuted(seed):
    truth = ShiftPlan(seed)
    context = solved(satplan.parse(*truth.texts()), optimize="makespan")
    if (soonest := truth.soonest()) == inf:
        assert context.ledger.refuted
    else:
        assert context.ledger.lower["makespan"] == Fraction(soonest, 100)
        assert context.plan.schedule.makespan - Fraction(soonest, 100) <= FOR_VAL


@pytest.mark.parametrize("seed", SEEDS)
def test_the_weightiest_jobs_that_fit_are_done(seed):
    truth = ShiftPlan(seed)
    outcome = solve_inline(satplan.parse(*truth.texts(soft=True)), Request(optimize="cost"), 5e6)
    assert (outcome.plan.cost, outcome.optimal) == (truth.least_missed(), True)


def test_those_shift_plans_are_of_both_kinds_and_are_recognised():
    fitting = [truth for truth in map(ShiftPlan, range(32)) if truth.soonest() < inf]
    assert 8 <= len(fitting) <= 24
    for truth in fitting:
        project = WholeProject(Context(satplan.parse(*truth.texts()), Request())).project
        assert project.is_relaxation


def bench(shift_end, actions="", facts="", lengths=(4, 4)):
    jobs = [f"j{number}" for number in range(len(lengths))]
    hours = " ".join(f"(= (hours {j}) {n})" for j, n in zip(jobs, lengths, strict=True))
    return satplan.parse(
        f"""(define (domain d) (:predicates (free) (on) (done ?j) (helps)) (:functions (hours ?j))
          (:durative-action work :parameters (?j) :duration (= ?duration (hours ?j))
            :condition (and (at start (free)) (over all (on)))
            :effect (and (at start (not (free))) (at end (free)) (at end (done ?j)))) {actions})""",
        f"""(define (problem p) (:domain d) (:objects {" ".join(jobs)})
          (:init (free) (on) (at {shift_end} (not (on))) {hours} {facts})
          (:goal (and {" ".join(f"(done {job})" for job in jobs)})))""",
    )


def test_a_shift_that_fails_only_for_the_width_of_the_gaps_is_not_refuted():
    assert solved(bench(8)).ledger.refuted
    assert not solved(bench(8.005)).ledger.refuted
    assert solved(bench(8.01)).plan


def test_a_way_that_needs_overlap_is_not_proven_away():
    tag_along = """(:durative-action tag-along :parameters (?j) :duration (= ?duration 1)
      :condition (over all (not (free))) :effect (at end (done ?j)))"""
    context = solved(bench(5, tag_along), optimize="makespan")
    assert context.plan.schedule.makespan == 4


def test_a_resource_that_another_action_frees_early_proves_nothing():
    reset = """(:durative-action reset :parameters () :duration (= ?duration 0.1)
      :condition (at start (imply (helps) (free)))
      :effect (and (at start (not (free))) (at end (free))))"""
    model = bench(5, reset)
    plan = ["0: (work j0) [4]", "0.1: (reset) [0.1]", "0.3: (work j1) [4]"]
    assert satplan.validate(model, plan).status == "valid"
    assert not solved(model).ledger.refuted


@pytest.mark.parametrize(
    ("start", "end"), [("(lit ?a)", "(not (lit ?b))"), ("(assign (x ?a) 0)", "(increase (x ?b) 1)")]
)
@pytest.mark.parametrize("need", ["(and)", "(imply (= ?a ?b) (s))"])
def test_a_way_whose_parameters_are_one_is_not_proven_away(start, end, need):
    model = satplan.parse(
        f"""(define (domain d) (:predicates (lit ?a) (done) (s)) (:functions (hours ?a ?b) (x ?a))
          (:durative-action work :parameters (?a ?b) :duration (= ?duration (hours ?a ?b))
            :condition (at start {need})
            :effect (and (at start {start}) (at end {end}) (at end (done)))))""",
        """(define (problem p) (:domain d) (:objects a b)
          (:init (s) (= (hours a a) 1) (= (hours a b) 5) (= (x a) 0) (= (x b) 0))
          (:goal (done)))""",
    )
    assert solved(model, optimize="makespan").ledger.lower["makespan"] == 1


def test_a_job_waits_for_a_literal_that_it_uses_up():
    model = satplan.parse(
        """(define (domain d) (:predicates (free) (ready ?j) (done ?j))
          (:durative-action work :parameters (?j) :duration (= ?duration 3)
            :condition (and (at start (free)) (at start (ready ?j)))
            :effect (and (at start (not (free))) (at start (not (ready ?j)))
                         (at end (free)) (at end (done ?j)))))""",
        """(define (problem p) (:domain d) (:objects a b c)
          (:init (free) (at 10 (ready a)) (ready b) (at 2 (ready c)) (at 50 (ready b)))
          (:goal (and (done a) (done b) (done c))))""",
    )
    context = solved(model, optimize="makespan")
    assert context.ledger.optimal
    assert context.plan.schedule.makespan == Fraction("13.01")


STOCK = """(define (domain d) (:predicates (done ?j) (van))
  (:functions (stock) (hands) (needs ?j))
  (:durative-action fetch :parameters () :duration (= ?duration 5) :condition (at start (van))
    :effect (and (at start (not (van))) (at end (van)) (at end (increase (stock) 2))))
  (:durative-action work :parameters (?j) :duration (= ?duration 4)
    :condition (and (at start (>= (stock) 1)) (at start (>= (hands) (needs ?j))))
    :effect (and (at start (decrease (stock) 1)) (at start (decrease (hands) (needs ?j)))
                 (at end (increase (hands) (needs ?j))) (at end (done ?j)))))"""
FOUR_JOBS = """(define (problem p) (:domain d) (:objects a b c d)
  (:init (van) (= (stock) 2) (= (hands) 3)
         (= (needs a) 1) (= (needs b) 1) (= (needs c) 2) (= (needs d) 2))
  (:goal (and (done a) (done b) (done c) (done d))))"""


def test_a_plan_is_reordered_within_its_cumulative_resources_and_reservoirs():
    shared = Compressed(Context(satplan.parse(STOCK, FOUR_JOBS), Request()))
    scope = shared.timing.scope
    numbers = {scope.grounding.model.show_step(step): at for step, at in scope.numbers.items()}
    calls = "(work a)", "(work b)", "(fetch)", "(work c)", "(work d)"
    actions = [numbers[call] for call in calls]
    assert shared.timing.checked(actions, "given").schedule.makespan > 16
    # One small and one large job run at once, and the second pair waits for the van.
    project = shared.projects.project(actions)
    assert project.makespan(greedily(project, None, 1e5)) * shared.timing.tick == Fraction("9.01")
    assert 9 < shared.scheduled(actions, "given")[0].schedule.makespan < Fraction("9.1")


def test_independent_windows_are_placed_without_a_search():
    jobs = [f"j{number}" for number in range(300)]
    windows = " ".join(
        f"(at {n} (open {job})) (at {n + 1} (not (open {job})))"
        f" (at {n + 2} (open {job})) (at {n + 5} (not (open {job})))"
        for n, job in enumerate(jobs, 1)
    )
    model = satplan.parse(
        """(define (domain d) (:predicates (open ?j) (done ?j))
          (:durative-action work :parameters (?j) :duration (= ?duration 2)
            :condition (over all (open ?j)) :effect (at end (done ?j))))""",
        f"""(define (problem p) (:domain d) (:objects {" ".join(jobs)}) (:init {windows})
          (:goal (forall (?j) (done ?j))))""",
    )
    plan = solved(model).plan
    assert (plan.engine, plan.schedule.makespan) == ("schedule", 304)


@needs_ipc
def test_the_goals_to_drop_from_an_overloaded_shutdown_are_proven_fewest_by_default():
    model = satplan.load(JOBS / "shutdown/domain.pddl", JOBS / "shutdown/overloaded.pddl")
    fix = next(found.fixes[0] for found in explanations(Question(10), model) if found.fixes)
    assert (fix.kind, len(fix.items), fix.smallest) == ("drop", 4, True)


@needs_ipc
@pytest.mark.parametrize(
    ("problem", "measure", "reference"),
    [
        ("job-shop/ft06.pddl", "makespan", 55),
        ("shutdown/jobs-36.pddl", "makespan", 44.03),
        ("shutdown/overloaded-soft.pddl", "cost", 20),
    ],
)
def test_real_jobs_meet_their_references(problem, measure, reference):
    model = satplan.load((JOBS / problem).with_name("domain.pddl"), JOBS / problem)
    ledger = solved(model, 2e7, optimize=measure).ledger
    assert ledger.optimal
    assert getattr(ledger.best, measure) == pytest.approx(reference, rel=0.002)

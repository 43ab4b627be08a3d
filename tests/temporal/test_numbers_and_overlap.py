"""The search over events, where numbers change, actions overlap themselves, or plans have costs."""

from collections import Counter, deque
from fractions import Fraction
from math import inf

import pytest

import satplan
from oracle.schedule_generator import random_schedule
from satplan.engines import temporal_optima, temporal_search
from satplan.engines.context import Context
from satplan.engines.inline import solve_inline
from satplan.engines.interleaving import interleaved, limited, until
from satplan.engines.portfolio import _refutable
from satplan.engines.temporal import rearrange, refute
from satplan.model.request import Request


def lasting(name, duration, condition, effect):
    duration = duration if "?duration" in str(duration) else f"(= ?duration {duration})"
    return f"""(:durative-action {name} :parameters () :duration {duration}
      :condition (and {condition}) :effect (and {effect}))"""


def task(actions, goal, init="", metric=""):
    return satplan.parse(
        f"""(define (domain d) (:predicates (p) (q) (open) (done))
          (:functions (x) (y) (total-cost)) {" ".join(actions)})""",
        f"""(define (problem p) (:domain d) (:goal (and {goal}))
          (:init (= (x) 0) (= (y) 0) (= (total-cost) 0) {init}) {metric})""",
    )


def searched(model, measure=None, allowance=2_000_000):
    """The ledger of the engines over events, with no others to help them."""
    context = Context(model, Request(optimize=measure))
    ledger, finder = context.ledger, context.claiming(frozenset())

    def run(done, *engines):
        shares = ((_refutable(view, start(view)), 1) for view, start in engines)
        deque(limited(until(done, interleaved(*shares)), allowance), maxlen=0)

    run(
        lambda: ledger.best or ledger.verdict,
        (finder, temporal_search.greedy),
        (context, temporal_search.exhaust),
    )
    if measure and ledger.best:
        run(lambda: ledger.answered, (context, temporal_optima.best))
    assert not ledger.contradiction
    return ledger


PUMP = lasting(
    "pump", 5, "(at start (open))", "(at start (increase (x) 1)) (at end (decrease (x) 1))"
)


def test_three_runs_of_one_action_lend_what_another_needs_throughout():
    flush = lasting("flush", 4, "(over all (>= (x) 3))", "(at end (done))")
    ledger = searched(task([PUMP, flush], "(done)", "(open)"), "makespan")
    assert (ledger.best.actions, ledger.best.makespan, ledger.optimal) == (4, 5, True)


def test_a_deadline_is_met_only_by_repeats_that_overlap():
    bake = lasting("bake", 10, "(at end (open))", "(at end (p))")
    pack = lasting("pack", 1, "(at start (p))", "(at start (not (p))) (at end (increase (x) 1))")
    model = task([bake, pack], "(>= (x) 3)", "(open) (at 11 (not (open)))")
    assert searched(model).best.actions == 6


def test_no_number_of_runs_helps_where_the_first_end_takes_the_light():
    strike = lasting("strike", 2, "", "(at start (p)) (at end (not (p)))")
    mend = lasting("mend", 3, "(over all (p))", "(at end (done))")
    assert searched(task([strike, mend], "(done)")).refuted


def test_events_that_would_have_to_coincide_and_interfere_refute_the_task():
    work = lasting("work", 2, "(at start (open)) (at end (open))", "(at end (done))")
    assert searched(task([work], "(done)", "(at 1 (open)) (at 3 (not (open)))")).refuted


def test_an_action_that_only_shortens_another_is_not_pruned():
    sharpen = lasting("sharpen", 1, "(at start (< (x) 1))", "(at start (assign (x) 9))")
    saw = lasting("saw", "(/ 20 (+ 1 (x)))", "", "(at end (done))")
    ledger = searched(task([sharpen, saw], "(done)"), "makespan")
    assert (ledger.best.makespan, ledger.optimal) == (Fraction("2.01"), True)


def test_overlapping_runs_each_remember_their_own_duration():
    effects = "(at start (increase (y) 1)) (at end (increase (x) ?duration))"
    fill = lasting("fill", "(- 5 (* 3 (y)))", "(at start (< (y) 2))", effects)
    ledger = searched(task([fill], "(= (x) 7)"), "makespan")
    assert (ledger.best.makespan, ledger.optimal) == (5, True)


@pytest.mark.parametrize(("wanted", "found"), [(1, True), (4, True), (3, False)])
def test_a_free_duration_is_tried_at_both_ends_and_never_refuted(wanted, found):
    effects = "(at start (not (open))) (at end (increase (x) ?duration))"
    fill = lasting("fill", "(and (>= ?duration 1) (<= ?duration 4))", "(at start (open))", effects)
    model = task([fill], f"(= (x) {wanted})", "(open)")
    ledger, job = searched(model, "makespan"), Context(model, Request())
    deque(refute(job), maxlen=0)
    assert bool(ledger.best) == found
    assert not (ledger.refuted or job.ledger.refuted)


def test_a_timed_change_of_a_number_is_waited_for():
    wash = lasting("wash", 2, "(over all (>= (x) 5))", "(at end (done))")
    init = "(at 1 (= (x) 5)) (at 2 (= (x) 1)) (at 6 (= (x) 7))"
    ledger = searched(task([wash], "(done)", init), "makespan")
    assert (ledger.best.makespan, ledger.optimal) == (8, True)


@pytest.mark.parametrize(
    ("metric", "cost"),
    [
        ("minimize (total-cost)", 2),
        ("minimize (+ (total-cost) (* 2 (total-time)))", 11),
        ("minimize (* (total-time) (total-cost))", 9),
        ("maximize (- 30 (* (total-cost) (total-cost)))", 26),
    ],
)
def test_the_best_cost_is_proven(metric, cost):
    ways = [
        lasting(name, length, "", f"(at end (done)) (at start (increase (total-cost) {price}))")
        for name, length, price in [("rush", 1, 9), ("crawl", 8, 2)]
    ]
    ledger = searched(task(ways, "(done)", metric=f"(:metric {metric})"), "cost")
    assert (abs(ledger.best.cost), ledger.optimal) == (cost, True)


def test_thousands_of_windows_start_no_search_over_events():
    windows = " ".join(f"(at {2 * n + 1} (p)) (at {2 * n + 2} (not (p)))" for n in range(1000))
    model = task([lasting("work", 1, "(at start (q))", "(at end (done))")], "(done)", windows)
    job = Context(model, Request())
    assert not list(temporal_search.greedy(job))
    deque(_refutable(job, refute(job)), maxlen=0)
    assert job.ledger.refuted


def test_no_claim_denies_a_plan_of_the_oracle():
    seen = Counter()
    for seed in range(7):
        for family, measure in ("timed-numbers", "makespan"), ("overlapping", "cost"):
            truth = random_schedule(family, seed)
            ledger = searched(satplan.parse(*truth.texts), measure, allowance=100_000)
            least = truth.least(measure)
            assert ledger.lower.get(measure, -inf) <= least, truth
            assert not ledger.refuted or least == inf, truth
            seen.update(optimal=ledger.optimal, refuted=ledger.refuted)
    assert seen["optimal"] >= 5, seen


def test_a_constant_duration_in_effects_is_a_cost_like_any_other():
    model = satplan.parse(
        """(define (domain d) (:predicates (free ?w) (done ?j))
          (:functions (hours ?j) (wage ?w) (total-cost))
          (:durative-action work :parameters (?w ?j) :duration (= ?duration (hours ?j))
            :condition (at start (free ?w))
            :effect (and (at start (not (free ?w))) (at end (free ?w)) (at end (done ?j))
                         (at end (increase (total-cost) (* ?duration (wage ?w)))))))""",
        f"""(define (problem p) (:domain d) (:objects u v {" ".join(jobs := "abcdefghijkl")})
          (:init (free u) (free v) (= (wage u) 30) (= (wage v) 20) (= (total-cost) 0)
                 {" ".join(f"(= (hours {job}) 1.5)" for job in jobs)})
          (:goal (and {" ".join(f"(done {job})" for job in jobs)}))
          (:metric minimize (total-cost)))""",
    )
    outcome = solve_inline(model, Request(optimize="cost"), 1e6)
    assert (outcome.plan.cost, outcome.optimal) == (12 * 1.5 * 20, True)


def test_work_is_moved_to_where_a_timed_price_is_low():
    charge = lasting(
        "charge",
        1,
        "(at start (p))",
        """(at start (not (p))) (at end (p)) (at end (increase (x) 1))
           (at start (increase (total-cost) (y)))""",
    )
    prices = "(p) (at 0.5 (= (y) 9)) (at 20 (= (y) 2)) (at 23.5 (= (y) 5))"
    context = Context(
        task([charge], "(>= (x) 7)", prices, "(:metric minimize (total-cost))"),
        Request(optimize="cost"),
    )
    steps = until(lambda: context.plan and context.plan.cost == 4 * 2 + 2 * 5, rearrange(context))
    deque(steps, maxlen=0)
    assert context.plan.cost == 4 * 2 + 2 * 5

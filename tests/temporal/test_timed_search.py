from collections import deque
from fractions import Fraction
from random import Random

import pytest

import satplan
from oracle.schedule_generator import random_schedule
from satplan.analysis.scope import Unsolvable
from satplan.engines.context import Context
from satplan.engines.interleaving import limited
from satplan.engines.portfolio import run
from satplan.engines.sequences import Compressed
from satplan.grounding.simulator import satisfies
from satplan.model.request import Request
from satplan.temporal.lns import TimedLns
from schedule_checks import check_plan


def compressed(*texts, **options):
    return Compressed(Context(satplan.parse(*texts), Request(**options)))


def first_plan(lns):
    steps = lns.first()
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def short_plans(timing, length):
    """Every sequence of up to so many actions that reaches the goal and misses no window."""
    simulator, paths = timing.scope.simulator, [([], timing.scope.simulator.init)]
    for plan, state in paths:
        if satisfies(state, simulator.goal):
            yield plan
        for action in range(simulator.task.action_count) if len(plan) < length else ():
            after = simulator.apply(state, action)
            if after is not None and not timing.placed([*plan, action]).lateness:
                paths.append(([*plan, action], after))


@pytest.mark.parametrize("family", ["timed-numbers", "shifts"])
def test_timestamps_give_the_times_of_the_stn_and_the_search_finds_what_fits(family):
    compared = 0
    for seed in range(40):
        truth = random_schedule(family, seed)
        shared = compressed(*truth.texts)
        try:
            timing = shared.timing
        except Unsolvable:
            continue
        if not shared.compression.is_whole or not (plans := list(short_plans(timing, 4))):
            continue
        assert first_plan(TimedLns(timing)) is not None
        for actions in Random(seed).sample(plans, min(len(plans), 3)):
            if plan := timing.checked(actions, "given"):
                check_plan(truth, plan)
                ends = zip(timing.placed(actions).ends, timing.by_clock[actions], strict=True)
                end = max((end for end, by_clock in ends if not by_clock), default=0)
                compared += plan.schedule.makespan == Fraction(int(end)) * timing.tick
    assert compared >= 20


ORDERS = """(define (domain orders) (:types order level)
  (:predicates (waiting ?o - order) (open ?o - order) (made ?o - order) (shipped ?o - order)
    (stacks ?n - level) (next ?a ?b - level))
  (:durative-action open :parameters (?o - order ?less ?n - level) :duration (= ?duration 1)
    :condition (and (at start (waiting ?o)) (at start (stacks ?n)) (at start (next ?less ?n)))
    :effect (and (at start (not (waiting ?o))) (at start (not (stacks ?n)))
                 (at end (stacks ?less)) (at end (open ?o))))
  (:durative-action make :parameters (?o - order) :duration (= ?duration 50)
    :condition (at start (open ?o)) :effect (at end (made ?o)))
  (:durative-action ship :parameters (?o - order ?n ?more - level) :duration (= ?duration 1)
    :condition (and (at start (made ?o)) (at start (open ?o)) (at start (stacks ?n))
                    (at start (next ?n ?more)))
    :effect (and (at start (not (open ?o))) (at start (not (stacks ?n)))
                 (at end (stacks ?more)) (at end (shipped ?o)))))"""


def test_work_that_a_counter_strings_out_runs_side_by_side_in_a_first_plan():
    count = 12
    init = " ".join(f"(waiting o{n}) (next n{n} n{n + 1})" for n in range(count))
    problem = f"""(define (problem p) (:domain orders)
      (:objects {" ".join(f"o{n} - order n{n} - level" for n in range(count))} n{count} - level)
      (:init (stacks n{count}) {init})
      (:goal (forall (?o - order) (shipped ?o))))"""
    first_plan(TimedLns(compressed(ORDERS, problem).timing))
    context = Context(satplan.parse(ORDERS, problem), Request(), polishes=True)
    deque(run(context), maxlen=0)
    assert context.plan.schedule.makespan < 80


VANS = """(define (domain vans) (:types van place)
  (:predicates (at ?v - van ?p - place) (road ?a ?b - place) (served ?p - place) (due ?p - place)
    (plug ?p - place))
  (:functions (charge ?v - van) (far ?a ?b - place) (total-cost) (fare ?v - van))
  (:durative-action drive :parameters (?v - van ?a ?b - place) :duration (= ?duration (far ?a ?b))
    :condition (and (at start (at ?v ?a)) (at start (>= (charge ?v) (far ?a ?b))))
    :effect (and (at start (not (at ?v ?a))) (at end (at ?v ?b))
                 (at start (decrease (charge ?v) (far ?a ?b)))
                 (at end (increase (total-cost) (fare ?v)))))
  (:durative-action top-up :parameters (?v - van ?p - place)
    :duration (and (>= ?duration 1) (<= ?duration (/ (- 12 (charge ?v)) 3)))
    :condition (and (at start (plug ?p)) (over all (at ?v ?p)))
    :effect (at end (increase (charge ?v) (* 3 ?duration))))
  (:durative-action serve :parameters (?v - van ?p - place) :duration (= ?duration 1)
    :condition (and (over all (at ?v ?p)) (at end (due ?p))) :effect (at end (served ?p))))"""


def round_trip(east, west, metric="(total-time)"):
    return f"""(define (problem p) (:domain vans) (:objects dear cheap - van hub east west - place)
      (:init (at dear hub) (at cheap hub) (plug hub) (= (charge dear) 0) (= (charge cheap) 0)
        (= (fare dear) 10) (= (fare cheap) 1) (due east) (due west)
        (= (far hub east) 6) (= (far hub west) 4) (= (far east west) 6) (= (far west east) 6)
        (at {east} (not (due east))) (at {west} (not (due west))))
      (:goal (and (served east) (served west))) (:metric minimize {metric}))"""


def test_deadlines_are_met_with_a_duration_that_the_state_and_the_planner_choose():
    shared = compressed(VANS, round_trip(11.5, 9.5))
    plan = shared.timing.checked(first_plan(TimedLns(shared.timing)), "search")
    assert plan.schedule.makespan < 11.5
    assert {action.split()[1] for action in plan.actions} == {"dear", "cheap"}


def test_it_gives_up_where_no_order_is_in_time():
    assert first_plan(TimedLns(compressed(VANS, round_trip(5, 50)).timing)) is None


@pytest.mark.parametrize(("rate", "vans"), [(0.1, {"cheap"}), (10, {"cheap", "dear"})])
def test_lns_weighs_time_against_the_costs_of_actions(rate, vans):
    metric = f"(+ (total-cost) (* {rate} (total-time)))"
    shared = compressed(VANS, round_trip(99, 99, metric), optimize="cost")
    lns = TimedLns(shared.timing, *shared.objective)
    plans = [first_plan(lns)]
    deque(limited(lns.improve(plans[0], plans.append), 100_000), maxlen=0)
    plan = shared.timing.checked(plans[-1], "search")
    assert {action.split()[1] for action in plan.actions if "drive" in action} == vans

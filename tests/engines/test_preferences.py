"""Preferences and constraints, from the file to what each command says of them."""

from collections import deque
from fractions import Fraction

import pytest

import satplan
from satplan.engines.context import Context
from satplan.engines.inline import solve_inline
from satplan.engines.portfolio import improved
from satplan.model.request import Request
from satplan.semantics.soft_goals import soft_goals

LAMPS = """(define (domain lamps) (:types lamp) (:predicates (lit ?l - lamp) (dark))
  (:derived (dark) (not (exists (?l - lamp) (lit ?l))))
  (:action on :parameters (?l - lamp) :effect (lit ?l))
  (:action off :parameters (?l - lamp) :effect (not (lit ?l))) {})"""
OVENS = """(define (domain lamps) (:types lamp) (:predicates (lit ?l - lamp) (day) (done ?l - lamp))
  (:durative-action burn :parameters (?l - lamp) :duration (= ?duration 2) :condition ()
    :effect (and (at start (lit ?l)) (at end (not (lit ?l))) (at end (done ?l)))) {})"""


def task(goal="()", constraints="", metric="", init="", domain=LAMPS, in_domain=""):
    problem = f"""(define (problem p) (:domain lamps) (:objects a b c - lamp) (:init {init})
      (:goal {goal}) (:constraints (and {constraints})) {metric and f"(:metric {metric})"})"""
    return satplan.parse(domain.format(in_domain), problem)


def findings(model, *lines):
    return satplan.validate(model, list(lines)).findings


def best(model, **options):
    return solve_inline(model, Request(**{"optimize": "cost", **options}), 3e6)


@pytest.mark.parametrize(
    ("parts", "severity", "words"),
    [
        ({"constraints": "(always-within 2 (dark) (dark))"}, "unsupported", "sometime-after"),
        ({"constraints": "(always (sometime (dark)))"}, "unsupported", "inside conditions"),
        ({"constraints": "(or (always (dark)) (sometime (dark)))"}, "unsupported", "`or`"),
        ({"constraints": "(dark)"}, "error", "(always ...)"),
        ({"constraints": "(allways (dark))"}, "error", "`always`"),
        ({"constraints": "(within soon (dark))"}, "error", "a time"),
        ({"constraints": "(sometime-before (dark))"}, "error", "CONDITION CONDITION"),
        ({"constraints": "(preference p (preference q (always (dark))))"}, "error", "another"),
        ({"goal": "(preference p)"}, "error", "NAME CONDITION"),
        (
            {"goal": "(preference dim (dark))", "metric": "minimize (is-violated dum)"},
            "error",
            "`dim`",
        ),
        ({"goal": "(> (is-violated p) 0)"}, "error", "metric"),
        (
            {"in_domain": "(:action a :precondition (or (preference p (dark))))"},
            "unsupported",
            ":goal",
        ),
    ],
)
def test_what_cannot_be_read_gets_a_line_and_a_hint(parts, severity, words):
    with pytest.raises(satplan.InputError) as refusal:
        task(**parts)
    first = refusal.value.diagnostics[0]
    assert (first.severity, bool(first.line)) == (severity, True)
    assert words in f"{first.message} {first.hint}"


def test_preferences_that_no_metric_counts_get_a_warning():
    [warning] = task("(preference p (lit a))").warnings
    assert "(is-violated p)" in warning.hint


def test_instances_are_counted_by_name_and_unnamed_ones_weigh_one():
    goal = "(and (forall (?l - lamp) (preference p (lit ?l))) (preference (dark)))"
    whole = "(:constraints (preference p (forall (?l - lamp) (sometime (lit ?l)))))"
    model = task(goal, metric="maximize (- 50 (* 10 (is-violated p)))", in_domain=whole)
    found = findings(model, "(on a)")
    assert (found.cost, found.violations) == (19, {"(unnamed)": 1, "p": 3})
    assert [each.weight for each in soft_goals(model)] == [10, 10, 10, 1]
    assert (plan := best(model).plan).cost == 49
    assert plan.violated == ("(unnamed)",)


@pytest.mark.parametrize(
    ("metric", "cost"),
    [("(* 3 (is-violated p))", 12), ("(* (is-violated p) 3 (is-violated p))", 30)],
)
def test_a_preference_in_a_precondition_counts_each_time(metric, cost):
    flash = """(:action flash :parameters (?l - lamp) :precondition (preference p (dark))
      :effect (increase (total-cost) 1))"""
    goal = "(and (lit a) (>= (total-cost) 2) (preference p (lit b)))"
    model = task(goal, metric=f"minimize (+ (total-cost) {metric})", in_domain=flash)
    found = findings(model, "(flash a)", "(on a)", "(flash a)", "(flash a)")
    assert (found.violations, found.cost) == ({"p": 3}, cost)
    plan = solve_inline(model, Request(optimize="cost"), 3e5).plan
    assert (plan.cost, plan.violated) == (2, ())


@pytest.mark.parametrize("domain", [LAMPS, OVENS])
def test_a_metric_may_gain_by_a_violation(domain):
    wishes = "(forall (?l - lamp) (preference p (always (not (lit ?l)))))"
    model = task("()", wishes, "minimize (* (is-violated p) (- (is-violated p) 4))", domain=domain)
    assert soft_goals(model) is None
    assert best(model).plan.violations == {"p": 2}


@pytest.mark.parametrize(
    ("constraint", "line", "words"),
    [
        ("(always (not (dark)))", None, "initial state"),
        ("(forall (?l - lamp) (always (imply (lit ?l) (= ?l a))))", 3, "false"),
        ("(at-most-once (dark))", 2, "second time"),
        ("(sometime-before (lit b) (lit c))", 3, "before"),
        ("(sometime-after (lit b) (dark))", 3, "from then on"),
        ("(within 2 (lit b))", 3, "too late"),
        ("(sometime (lit c))", None, "never"),
    ],
)
def test_a_broken_constraint_is_named_with_its_action(constraint, line, words):
    failure = findings(task("()", constraint), "(on a)", "(off a)", "(on b)").failure
    assert (failure.at and failure.at.line) == line
    assert words in failure.broken
    assert "?l" not in failure.fact


def test_a_parallel_step_must_keep_a_constraint_in_either_order():
    model = task("()", "(always (not (dark)))", init="(lit a)")
    assert findings(model, "0: (on b)", "1: (off a)").valid
    assert "reverse" in findings(model, "0: (on b)", "0: (off a)").failure.broken
    assert len(satplan.validate(model, ["0: (on b)", "0: (off a)"], fix=True).fixed.layers) == 2


def test_a_net_orders_only_what_a_constraint_touches():
    model = task("()", "(always (or (lit a) (lit b)))", init="(lit a)")
    [edge] = satplan.net(model, ["(on b)", "(on c)", "(off a)"]).edges
    assert edge[:4] == (0, 2, "protects", "(always (or (lit a) (lit b)))")


def test_events_that_keep_a_constraint_only_together_stay_together():
    exactly_one = "(always (imply (or (done a) (done b)) (and (done a) (done b))))"
    model = task("()", exactly_one, domain=OVENS)
    net = satplan.net(model, ["5: (burn a) [2]", "5: (burn b) [2]"])
    assert {(edge.source, edge.target) for edge in net.edges} == {(0, 1), (1, 0)}
    failure = findings(model, "5: (burn a) [2]", "6: (burn b) [2]").failure
    assert (failure.at.event, failure.at.time) == ("end", 7)


def test_deadlines_string_nothing_out_and_reach_the_net():
    model = task("()", "(forall (?l - lamp) (within 3 (done ?l)))", domain=OVENS)
    net = best(model, optimize=None).plan.schedule
    assert (net.makespan, net.edges) == (2, ())
    assert [action.deadline for action in net.actions] == [1, 1, 1]
    assert best(task("()", "(within 1.99 (done a))", domain=OVENS)).status == "unsolvable"


def test_a_constraint_sees_the_state_before_a_timed_literal():
    shifts = "(at 1 (day)) (at 2 (not (day))) (at 4 (day)) (at 9 (not (day)))"
    model = task("(done a)", "(always (imply (lit a) (day)))", init=shifts, domain=OVENS)
    [times] = best(model, optimize=None).plan.schedule.times
    assert 4 <= times.earliest <= 7


def test_reordering_keeps_a_preference_that_costs_time():
    wish = "(preference p (sometime-before (lit b) (done a)))"
    model = task("()", wish, "minimize (is-violated p)", domain=OVENS)
    net = satplan.net(model, ["0: (burn a) [2]", "9: (burn b) [2]"], reorder=True, time_limit=5)
    assert net.makespan == Fraction("4.01")


def test_monitors_prove_nothing_of_steps_that_they_keep_apart():
    model = task("(and (lit a) (lit b))", "(sometime (and (lit a) (lit b)))")
    assert best(model, optimize=None, horizon=1).status != "no_plan_within_horizon"
    assert best(task("(lit a)", "(within 1 (and (lit a) (lit b)))")).status == "unsolvable"


def test_a_short_improvement_ends_with_a_plan_and_a_reason(monkeypatch):
    monkeypatch.setattr("satplan.engines.portfolio.IMPROVEMENT", 1)
    model = task("(forall (?l - lamp) (preference p (lit ?l)))", metric="minimize (is-violated p)")
    deque(improved(context := Context(model, Request().optimizing("cost"))), maxlen=0)
    assert context.plan
    assert "--optimize cost" in context.ledger.verdict.reason


def test_explain_finds_the_constraints_that_conflict_with_a_goal():
    model = task("(and (lit a) (lit c))", "(sometime (lit b)) (sometime-before (lit a) (lit a))")
    found = satplan.explain(model)
    assert found.conflicting_goals == ("(lit a)", "(sometime-before (lit a) (lit a))")
    assert [fix.items for fix in found.fixes if fix.kind == "drop"] == [found.conflicting_goals[1:]]


@pytest.mark.parametrize("options", [{"solutions": 2}, {"engine": "means-ends"}])
def test_options_that_would_ignore_a_constraint_refuse_it(options):
    assert satplan.solve(task("(lit a)", "(sometime (lit b))"), **options).status == "unsupported"


def test_repair_refuses_a_constraint():
    with pytest.raises(satplan.InputError, match="constraints"):
        satplan.Monitor(task("(lit a)", "(sometime (lit b))"), ["(on a)"])

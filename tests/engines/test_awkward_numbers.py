import json
from collections import deque
from fractions import Fraction

import pytest

import numeric_checks as checks
import satplan
from oracle.numeric import NumericTask
from satplan.analysis.scope import Scope
from satplan.engines import numeric
from satplan.engines.context import Context
from satplan.engines.inline import solve_inline
from satplan.engines.interleaving import limited
from satplan.meansends.recommender import Recommender
from satplan.meansends.rolling import RollingPlanner
from satplan.model.numeric import show_number
from satplan.model.request import Request
from satplan.render.reports import plain


def task(actions, init, goal, metric=""):
    """Each action is an effect, or a precondition and an effect."""
    pairs = [each if isinstance(each, tuple) else ("(and)", each) for each in actions]
    written = [f"(:action a{n} :precondition {p} :effect {e})" for n, (p, e) in enumerate(pairs)]
    values = " ".join(f"(= ({name}) {value})" for name, value in init.items())
    return NumericTask(
        "(define (domain d) (:predicates (p) (q)) (:functions (x) (y) (total-cost))"
        f" {' '.join(written)})",
        f"(define (problem p) (:domain d) (:init {values}) (:goal {goal})"
        f" {metric and f'(:metric {metric})'})",
    )


def outcome(truth, allowance=1e6, **options):
    return solve_inline(checks.model_of(truth), Request(**options), allowance)


COUNT_TO_FIVE = ("(< (x) 5)", "(increase (x) 1)")


def test_a_metric_with_a_fraction_keeps_its_scale():
    truth = task(["(assign (x) 4)"], {"x": 0}, "(>= (x) 2)", "minimize (* 0.5 (x))")
    assert checks.solved(truth, optimize="cost").ledger.lower["cost"] == 2


def test_an_increase_may_share_a_step_with_itself():
    truth = task(["(increase (x) 2)"], {"x": 0}, "(>= (x) 6)")
    found = outcome(truth, optimize="steps")
    assert (found.plan.steps, found.optimal) == ((("(a0)",) * 3,), True)


def test_steps_are_proven_whatever_the_repeats():
    earn, leave = ("(p)", "(increase (x) 1)"), ("(p)", "(and (not (p)) (q))")
    truth = task(["(p)", earn, leave], {"x": 0}, "(and (q) (>= (x) 500))")
    found = outcome(truth, optimize="steps")
    assert (len(found.plan.steps), found.optimal) == (3, True)


def test_an_assumed_number_of_repeats_refutes_no_horizon():
    """No gap hints that 1001 · 500 - 1000 · 500 is the way to 500."""
    actions = [
        "(and (increase (x) 1001) (increase (y) 1))",
        "(and (decrease (x) 1000) (decrease (y) 1))",
    ]
    truth = task(actions, {"x": 0, "y": 0}, "(and (>= (x) 500) (= (y) 0))")
    assert truth.is_plan(["(a0)", "(a1)"] * 500)
    assert outcome(truth, 300_000, horizon=1, engine="cpsat", seed=False).status == "not_found"


@pytest.mark.parametrize(
    "cost", ["(increase (total-cost) (x))", "(when (> (x) 0) (increase (total-cost) 1))"]
)
def test_a_cost_reads_its_numbers_even_without_a_metric(cost):
    truth = task([f"(and (p) {cost})", COUNT_TO_FIVE], {"x": 0}, "(and (p) (> (x) 0))")
    assert len(checks.solved(truth, optimize="steps").plan.steps) == 2


def test_a_metric_may_divide_by_the_total_time():
    truth = task([COUNT_TO_FIVE], {"x": 0}, "(and)", "minimize (/ 1 (total-time))")
    found = outcome(truth, optimize="cost")
    assert (found.plan.cost, found.optimal) == (Fraction(1, 5), True)


def test_a_cycle_that_improves_the_metric_does_not_hide_that_there_is_no_plan():
    actions = [("(< (x) 5)", "(increase (x) 2)"), "(increase (y) 1)"]
    truth = task(actions, {"x": 0, "y": 0}, "(= (x) 3)", "maximize (y)")
    assert outcome(truth, optimize="cost").status == "unsolvable"


def test_a_rounded_plan_is_not_offered():
    truth = task(["(scale-down (x) 2)"], {"x": -1}, "(>= (x) (/ -1 32768))")
    checks.solved(truth, engine="cpsat")


def test_cpsat_counts_up_to_an_equality():
    truth = task([("(< (x) 4)", "(increase (x) 0.1)")] * 2, {"x": -0.5}, "(= (x) 1.3)")
    found = outcome(truth, 300_000, engine="cpsat", optimize="actions", seed=False)
    assert (len(found.plan.actions), found.optimal) == (18, True)


@pytest.mark.parametrize(
    ("effect", "start", "goal", "length"),
    [
        ("(scale-up (x) 2)", 1, f"(= (x) {2**70})", 70),
        ("(scale-down (x) 3)", 1, f"(= (* (x) {3**30}) 1)", 30),
        ("(increase (x) (/ 1 3))", 0, "(= (x) 1)", 3),
        ("(increase (x) 1)", "1e20", f"(> (x) {10**20 + 2})", 3),
        ("(scale-down (x) 1e20)", 2, "(< (x) 1e-30)", 2),
    ],
)
def test_numbers_beyond_doubles_give_true_plans_and_no_false_proof(effect, start, goal, length):
    truth = task([effect], {"x": start}, goal)
    assert len(checks.solved(truth).plan.actions) == length
    checks.solved(truth, optimize="steps")
    checks.solved(truth, horizon=min(length, 30), engine="cpsat")
    checks.check_compiled_searches(truth)
    checks.check_patterns(truth)


@pytest.mark.parametrize("engine", ["auto", "cpsat", "search"])
@pytest.mark.parametrize(
    "effects",
    [
        ["(increase (x) 2)", "(decrease (x) 2)"],
        ["(scale-up (x) (x))"],
        ["(scale-down (x) (* (x) (x) (x)))", "(assign (y) (/ (y) (x)))"],
    ],
)
def test_an_endless_state_space_is_never_exhausted(effects, engine):
    truth = task(effects, {"x": 2, "y": 1}, "(and (= (x) 5) (> (y) 0))")
    assert outcome(truth, 40_000, engine=engine).status == "not_found"


def test_bounds_refute_a_goal_of_an_endless_state_space():
    assert outcome(task(["(increase (x) 1)"], {"x": 0}, "(< (x) 0)")).status == "unsolvable"


def test_bounds_survive_ends_that_are_too_fine_for_a_float():
    power = f"(scale-up (x) (* {'(x) ' * 6}))"
    truth = task([power, "(assign (y) (/ (y) (x)))"], {"x": 0.1, "y": 1}, "(> (y) (/ 2 (x)))")
    low, high = next(checks.scopes(truth)).bounds[0]
    assert low <= 0 < high


def test_a_metric_of_thousands_of_digits_can_be_shown():
    truth = task(["(scale-up (x) (x))"], {"x": 10}, "(and)", "maximize (x)")
    cost = satplan.validate(checks.model_of(truth), ["(a0)"] * 13).findings.cost
    assert show_number(cost) == "1" + "0" * 2**13
    assert json.dumps(plain([cost, cost + Fraction(1, 2)])).endswith('0.5"]')


@pytest.mark.parametrize("engine", ["auto", "cpsat", "search"])
def test_facts_alone_refute_a_task_whose_states_have_no_end(engine):
    actions = ["(and (p) (not (q)))", "(and (q) (not (p)))", "(increase (x) 1)"]
    truth = task(actions, {"x": 0}, "(and (p) (q) (> (x) 3))")
    assert outcome(truth, engine=engine).status == "unsolvable"


def test_a_comparison_that_guards_a_delete_is_not_taken_to_hold():
    actions = ["(and (p) (not (q)))", "(and (q) (when (< (x) 900) (not (p))))", "(increase (x) 1)"]
    assert outcome(task(actions, {"x": 0}, "(and (p) (q))"), 5e6, engine="cpsat").status == "solved"


def test_a_value_of_an_undeclared_function_is_left_out_unless_it_is_a_slip():
    truth = task([COUNT_TO_FIVE], {"x": 0, "fuel": 3}, "(> (x) 0)")
    [warning] = checks.model_of(truth).warnings
    assert "`fuel` is not declared" in warning.message
    with pytest.raises(satplan.InputError) as refusal:
        checks.model_of(task([COUNT_TO_FIVE], {"x": 0, "total-cots": 3}, "(> (x) 0)"))
    assert "total-cost" in refusal.value.diagnostics[0].hint


def test_lns_lowers_the_cost_of_a_plan_too_long_for_any_proof():
    actions = [
        ("(>= (x) 0)", f"(and (increase (x) {n}) (increase (total-cost) {n % 7}))")
        for n in (1, 3, 50)
    ]
    truth = task(actions, {"x": 0}, "(>= (x) 20000)", "minimize (total-cost)")
    context = Context(checks.model_of(truth), Request(optimize="cost"))
    context.scope = Scope.of(context.model).pruned()
    context.offer([1] * 700 + [2] * 358, "search")
    deque(limited(numeric.lns(context), 2e6), maxlen=0)
    assert context.plan.cost == truth.cost(context.plan.actions) == 400


def test_the_condition_of_an_update_is_a_subgoal():
    actions = [("(q)", "(p)"), "(q)", "(when (p) (increase (x) 2))"]
    scope = Scope.of(checks.model_of(task(actions, {"x": 0}, "(>= (x) 9)")))
    assert len(Recommender(scope).seeds()) == 3
    assert scope.least_steps == 3


def test_a_plan_of_repeats_is_shortened_by_raising_the_rate_first():
    actions = [("(>= (x) 0)", "(increase (x) (y))"), ("(< (y) 50)", "(increase (y) 1)")]
    truth = task(actions, {"x": 0, "y": 1}, "(>= (x) 400)")
    scope = Scope.of(checks.model_of(truth))
    plan = RollingPlanner(Recommender(scope)).shortened([0] * 400, 400_000)
    assert truth.is_plan([f"(a{action})" for action in plan])
    assert len(plan) < 100


def test_a_classical_plan_is_taken_only_where_the_numbers_allow_it():
    actions = [("(>= (x) 300)", "(and (p) (decrease (x) 300))"), ("(>= (x) 0)", "(increase (x) 1)")]
    for stock, length in (300, 1), (0, 301):
        truth = task(actions, {"x": stock}, "(p)")
        context = Context(checks.model_of(truth), Request())
        context.scope = Scope.of(context.model)
        deque(numeric.ignore_numbers(context), maxlen=0)
        assert bool(context.plan) == (length == 1)
        assert len(outcome(truth, 3e6).plan.actions) == length

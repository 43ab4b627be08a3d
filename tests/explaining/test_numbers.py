"""Explanations of tasks with numbers, against a naive search of small random ones."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations, count, islice, product

import pytest

import satplan
from oracle.numeric import NumericTask, parsed, value, written
from oracle.numeric_generator import random_numeric_task
from satplan.engines.inline import solve_inline
from satplan.explaining.explainer import explanations
from satplan.explaining.explanation import Question
from satplan.explaining.monotonicity import Monotonicity
from satplan.model.formulas import Atom
from satplan.model.numeric import show_number
from satplan.model.request import Request
from satplan.model.source import Source
from satplan.render.explanations import explanation_data, explanation_text
from tasks import ROOT


def explained(domain, problem, seconds=10, **asked):
    *_, found = explanations(Question(seconds, **asked), satplan.parse(domain, problem))
    return found


def changed(truth, goals=None, added=(), values=(), metric=True):
    sections = {part[0]: part[1:] for part in parsed(truth.problem)[1:]}
    values = {parsed(term): show_number(number) for term, number in dict(values).items()}
    kept = [item for item in sections[":init"] if item[0] != "=" or item[1] not in values]
    sections[":init"] = (*kept, *map(parsed, added), *(("=", *pair) for pair in values.items()))
    if goals is not None:
        sections[":goal"] = (("and", *goals),)
    parts = [(name, *rest) for name, rest in sections.items() if metric or name != ":metric"]
    return NumericTask(truth.domain, written(("define", *parts)))


def has_plan(truth, horizon=None):
    if horizon is None:
        return truth.shortest_plan is not None
    return truth.least("steps") <= horizon


@cache
def unsolvable(number):
    """A task that is drawn so, or that is spoilt by another initial value."""
    for seed in count(100 * number):
        truth = random_numeric_task(seed)
        terms = sorted(truth.init.values)
        spoilt = (changed(truth, values={written(t): n + by}) for by in (-2, 3) for t, n in terms)
        for each in islice(spoilt, number % 5, None) if number % 3 else [truth]:
            if each.complete and not has_plan(each):
                return each
    raise AssertionError


def goals_of(truth):
    """By their text. None unless all are literals that are shown as they are written."""
    goals = next(part[1][1:] for part in parsed(truth.problem) if part[0] == ":goal")
    nested = re.search(r"\((and|or|imply|forall|exists|not|/|- \S+\))", written(goals))
    return None if nested else {written(goal): goal for goal in goals}


def check_findings(truth, found):
    chain = found.chain
    never = [chain.root, *(link.fact for link in chain.links)] if chain else []
    for facts, values in ((state.facts, dict(state.values)) for state in truth.paths):
        for text in never + list(found.unreachable_goals):
            if missing := re.fullmatch(r"a value for (.*\))( in the metric)?", text):
                assert "number of" in text or value(parsed(missing[1]), values) is None
            elif "?" not in text:
                assert not truth.holds(parsed(text), facts, values)
        for _, side, least, most in chain.ranges if chain else ():
            if (number := value(parsed(side), values)) is not None:
                assert (least is None or least <= number) and (most is None or number <= most)
        assert sum(parsed(fact) in facts for fact in found.invariant) <= 1


def check_fixes(truth, found, horizon=None):
    goals = goals_of(truth)
    plain = goals and not any("metric" in g for f in found.fixes for g in f.items)
    for fix in found.fixes:
        assert horizon is None or len(fix.plan.steps) <= horizon
        if fix.kind == "set":
            mended = changed(truth, values={each.term: each.new for each in fix.values})
            assert mended.cost(fix.plan.actions) == fix.plan.cost
            term, old, new, unit, _ = fix.values[0]
            amounts = range(int(abs(new - old) / unit)) if fix.smallest else ()
            for amount, way in product([*amounts[:6], *amounts[6:][-3:]], (1, -1)):
                assert not has_plan(
                    changed(truth, values={term: old + way * amount * unit}), horizon
                )
        elif fix.kind == "add":
            assert changed(truth, added=fix.items).is_plan(fix.plan.actions)
            if fix.smallest and fix.items[1:]:
                for fewer in combinations(fix.items, len(fix.items) - 1):
                    assert not has_plan(changed(truth, added=fewer), horizon)
        elif plain and goals.keys() >= set(fix.items):
            rest = [goal for name, goal in goals.items() if name not in fix.items]
            assert changed(truth, rest).is_plan(fix.plan.actions)
            for more in combinations(goals.values(), len(rest) + 1) if fix.smallest else ():
                assert not has_plan(changed(truth, more), horizon)
    if goals and found.conflicting_goals and goals.keys() >= set(found.conflicting_goals):
        conflict = [goals[name] for name in found.conflicting_goals]
        assert not has_plan(changed(truth, conflict), horizon)


@pytest.mark.parametrize("number", range(8))
def test_findings_are_true_and_fixes_work_and_are_least(number):
    truth = unsolvable(number)
    found = explained(truth.domain, truth.problem, 1.5)
    assert found.status == "unsolvable"
    assert explanation_text(found) and explanation_data(found)
    check_findings(truth, found)
    check_fixes(truth, found)


def solvable(number):
    tasks = map(random_numeric_task, count(50 * number))
    return next(task for task in tasks if task.complete and task.shortest_plan)


@pytest.mark.parametrize("number", range(2))
def test_a_short_horizon_gets_the_least_one_and_fixes_that_fit(number):
    truth = solvable(number)
    horizon = truth.least("steps") - 1
    found = explained(truth.domain, truth.problem, horizon=horizon)
    # The naive steps hold no action twice, and rounded numbers prove nothing.
    if found.status not in ("solved", "gave_up"):
        assert found.status == "no_plan_within_horizon"
        assert len(found.least_horizon.plan.steps) == horizon + 1
        check_fixes(truth, found, horizon)


@pytest.mark.parametrize("number", range(3))
def test_why_and_why_not_hold_under_any_metric(number):
    truth = solvable(number)
    for action in truth.actions[:2]:
        found = explained(truth.domain, truth.problem, 1, why=action, why_not=action)
        assert explanation_text(found) and explanation_data(found)
        for position, _, without in found.purposes:
            rest = truth.cost(found.plan.actions[:position] + found.plan.actions[position + 1 :])
            worse = rest is None or truth.sign * (rest - found.plan.cost) > 0
            assert worse == bool(without)
        best = found.alternative
        domain = truth.domain.replace("(:predicates", "(:predicates (used)")
        name, *objects = parsed(action)
        mark = "(when (pick ?o) (used))" if objects else "(used)"
        domain = re.sub(
            rf"(\(:action {name} .*?:effect \(and)", rf"\1 {mark}", domain, count=1, flags=re.S
        )
        problem = truth.problem.replace("(:goal (and", "(:goal (and (used)")
        forced = changed(NumericTask(domain, problem), added=[f"(pick {o})" for o in objects])
        if best.plan:
            assert action in best.plan.actions and truth.cost(best.plan.actions) == best.plan.cost
            assert not best.cheapest or truth.sign * best.plan.cost <= forced.least("cost")
        elif best.status == "unsolvable":
            assert not has_plan(forced)
            check_findings(truth, replace(found, chain=best.chain))


@pytest.mark.parametrize("seed", range(12))
def test_a_harmless_change_spoils_no_run(seed):
    truth = random_numeric_task(seed)
    monotonicity = Monotonicity(satplan.parse(truth.domain, truth.problem))
    for (term, old), way in product(sorted(truth.init.values), (1, -1)):
        if monotonicity.is_harmless(Atom(term[0], term[1:]).signature, way):
            other = changed(truth, values={written(term): old + way})
            for state, path in islice(truth.paths.items(), 20):
                reached = other.init
                for action in path:
                    reached, _ = other.apply(reached, action)
                assert other.is_goal(reached) or not truth.is_goal(state)


ROADS = """(define (domain roads) (:requirements :numeric-fluents)
  (:predicates (at ?p) (road ?a ?b) (pump ?p))
  (:functions (fuel) (tank) (length ?a ?b))
  (:action drive :parameters (?a ?b)
    :precondition (and (at ?a) (road ?a ?b) (>= (fuel) (length ?a ?b)))
    :effect (and (not (at ?a)) (at ?b) (decrease (fuel) (length ?a ?b))))
  (:action top-up :parameters (?p)
    :precondition (and (at ?p) (pump ?p) (<= (+ (fuel) 1) (tank)))
    :effect (increase (fuel) 1)))"""


def trip(init, first=8, goal="(at c)", metric=""):
    return f"""(define (problem p) (:domain roads) (:objects a b c)
      (:init (at a) (road a b) (road b c) (= (length a b) {first}) (= (length b c) 2) {init})
      (:goal {goal}) {metric})"""


def changes(found):
    return {(*fix.values[0][:3], fix.smallest) for fix in found.fixes if fix.kind == "set"}


def test_the_chain_ends_at_the_most_that_can_be_had_in_the_users_units():
    found = explained(ROADS, trip("(pump a) (pump b) (= (fuel) 0.5) (= (tank) 6.5)"))
    text = explanation_text(found)
    assert "needs (>= (fuel) (length a b));\n  at most 6.5 of (fuel) can be had, and" in text
    assert explanation_data(found)["chain"]["ranges"][0]["most"] == 6.5
    assert ("(length a b)", 8, Fraction("6.5"), True) in changes(found)


def test_the_chain_goes_on_to_the_fact_that_would_raise_the_number():
    found = explained(ROADS, trip("(= (fuel) 6) (= (tank) 10)"))
    assert found.chain.root == "(pump a)" and found.chain.ranges[0].most == 6


def test_a_number_that_runs_out_is_named_and_raised_and_the_cost_follows():
    metric = "(:metric maximize (fuel))"
    domain = ROADS.replace("(increase (fuel) 1)", "(and)")
    found = explained(domain, trip("(= (fuel) 9) (= (tank) 0)", metric=metric))
    assert found.shortage[:4] == ("fuel", "(>= (fuel) (length b c))", "(drive a b)", "(drive b c)")
    assert found.fixes[0].values[0][:3] == ("(fuel)", 9, 10) and found.fixes[0].smallest
    assert found.fixes[0].plan.cost == 0


def test_more_is_not_always_better():
    found = explained(ROADS, trip("(= (fuel) 20) (= (tank) 0)", goal="(and (at c) (= (fuel) 7))"))
    assert ("(fuel)", 20, 17, True) in changes(found)


def test_a_missing_value_is_named_and_given():
    found = explained(ROADS, trip("(= (tank) 0)"))
    assert found.chain.root == "a value for (fuel)"
    assert ("(fuel)", None, 10, False) in changes(found)


def test_every_increase_serves_the_comparison_and_a_decrease_does_not():
    found = explained(ROADS, trip("(pump a) (= (fuel) 7) (= (tank) 10)"), why="(top-up a)")
    served = [purpose.services[0] for purpose in found.purposes]
    assert served == [(("(>= (fuel) (length a b))",), 3)] * 3
    assert found.purposes[0].services[1] == (("(at b)",), 4)


@pytest.mark.parametrize("goal", ["(> (fuel) 9.5)", "(= (fuel) 12)", "(< (tank) 3)"])
def test_solve_names_a_comparison_as_the_goal_writes_it(goal):
    problem = trip("(pump a) (= (fuel) 7) (= (tank) 9)", goal=f"(and (at b) {goal})")
    assert f"the goal {goal} " in solve_inline(satplan.parse(ROADS, problem), Request()).reason


def test_values_that_fall_short_together_are_raised_together():
    domain = ROADS.replace("(>= (fuel) (length ?a ?b))", "(>= (fuel) 0) (>= (length ?a ?b) 9)")
    found = explained(domain, trip("(= (fuel) 99) (= (tank) 0)"))
    assert {each.term: each.new for each in found.fixes[0].values} == {
        "(length a b)": 9,
        "(length b c)": 9,
    }
    assert "A smaller change was not ruled out" in explanation_text(found)


def test_an_action_may_serve_only_the_metric():
    problem = trip("(pump a) (= (fuel) 10) (= (tank) 20)", metric="(:metric maximize (fuel))")
    plan = Source("plan", "(top-up a) (drive a b) (drive b c)".replace(") ", ")\n"))
    found = explained(ROADS, problem, 1, plan=plan, why="(top-up a)")
    assert found.purposes[0].without == "the metric is 0 instead of 1"


def test_a_table_is_explained_in_its_own_words():
    table = (ROOT / "domains/water-jugs/jugs.pl").read_text()
    table = table.replace("level(big) =:= 4", r"level(big) =:= 7, size(small) =\= 3")
    *_, found = explanations(Question(2), satplan.parse(table))
    assert found.unreachable_goals == ("level(big) =:= 7", r"size(small) =\= 3")

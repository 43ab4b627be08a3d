import re
from itertools import combinations, compress, product
from random import Random

import pytest

import satplan
from oracle import random_task
from satplan.grounding.simulator import Masks, satisfies
from satplan.rules import determinism
from satplan.rules.compiler import compile_rules
from satplan.rules.ruleset import MAX_RULES, NoRule
from satplan.statespace.invariants import StateInvariants, state_variables
from tasks import ROOT, fact_names, whole_scope

MONKEY = (ROOT / "domains" / "monkey" / "domain.pddl").read_text()


def rules_for(domain, problem, cover="reachable", max_rules=MAX_RULES):
    return compile_rules(satplan.parse(domain, problem), cover, max_rules)


def monkey_problem(count):
    places = " ".join(f"p{number}" for number in range(1, count))
    return (
        f"(define (problem p) (:domain monkey) (:objects {places} ba - place)"
        " (:init (monkey-at p1) (box-at p2)) (:goal (and (monkey-at ba) (box-at ba))))"
    )


def applying(rules, state):
    return [r for r in rules.rules if state >= set(r.true) and state.isdisjoint(r.false)]


def distances_to_goal(truth, states):
    far = {state: 0 for state in states if truth.is_goal(state)}
    while layer := [
        s for s in states if s not in far and far.keys() & truth.successors(s).values()
    ]:
        far |= dict.fromkeys(layer, max(far.values()) + 1)
    return far


def check_against_exhaustive_search(truth, rules, states):
    far = distances_to_goal(truth, states)
    for state in states:
        assert len(applying(rules, state)) == (state in far)
        if state not in far:
            with pytest.raises(NoRule):
                rules.action_for(state)
        elif (action := rules.action_for(state)) is None:
            assert far[state] == 0
        else:
            assert far[truth.apply(state, action)] == far[state] - 1


def instances(rule, types, facts):
    for values in product(*(types[kind] for kind in rule.variables.values())):
        binding = dict(zip(rule.variables, values, strict=True))

        def bound(text, binding=binding):
            return text and re.sub(r"\?\w+", lambda name: binding[name[0]], text)

        if facts >= set(map(bound, rule.static)) and all(
            bound(one) != bound(other) for one, other in rule.distinct
        ):
            yield (
                frozenset(map(bound, rule.true)),
                frozenset(map(bound, rule.false)),
                bound(rule.do),
            )


@pytest.mark.parametrize("cover", ["reachable", "all"])
@pytest.mark.parametrize("seed", range(80))
def test_every_reachable_state_is_led_home_by_the_fewest_actions(seed, cover):
    truth = random_task(seed, lifted=seed % 2 == 0)
    rules, plan = rules_for(truth.domain, truth.problem, cover)
    check_against_exhaustive_search(truth, rules, truth.reachable_states())
    assert (plan if plan is None else len(plan)) == truth.fewest_actions()
    found = [set(instances(rule, rules.types, truth.init)) for rule in rules.general_rules]
    assert sum(map(len, found)) == len(rules.rules)
    assert set().union(*found) == {(frozenset(t), frozenset(f), do) for t, f, do in rules.rules}


@pytest.mark.parametrize("seed", range(40))
def test_conceivable_states_are_covered_on_request(seed):
    truth = random_task(500 + seed, lifted=seed % 2 == 0)
    scope = whole_scope(truth.domain, truth.problem)
    facts, rng = fact_names(scope), Random(seed)
    variables = [
        {fact for place, fact in enumerate(facts) if variable >> place & 1}
        for variable in state_variables(scope.simulator)
    ]
    drawn = [set(compress(facts, rng.choices([0, 1], k=len(facts)))) for _ in range(30)]
    conceivable = [s for s in drawn if all(len(s & variable) == 1 for variable in variables)]
    states = [truth.init, *(truth.init - set(facts) | state for state in conceivable[:4])]
    seen = set(states)
    for state in states:
        states += (new := set(truth.successors(state).values()) - seen)
        seen |= new
    rules, _ = rules_for(truth.domain, truth.problem, "all")
    check_against_exhaustive_search(truth, rules, seen)


@pytest.mark.parametrize("seed", range(30))
def test_stopping_at_the_initial_state_still_gives_a_shortest_plan(seed):
    truth = random_task(900 + seed)
    _, plan = rules_for(truth.domain, truth.problem, "initial")
    assert (plan if plan is None else len(plan)) == truth.fewest_actions()
    assert plan is None or truth.is_plan(plan)


def test_stopping_at_the_initial_state_leaves_farther_states_out():
    near = monkey_problem(5).replace("(monkey-at p1)", "(monkey-at p2)")
    rules, plan = rules_for(MONKEY, near, "initial")
    assert plan == ("(push p2 ba)",)
    assert not applying(rules, {"(monkey-at p1)", "(box-at p2)"})


@pytest.mark.parametrize("cover", ["reachable", "all"])
@pytest.mark.parametrize("places", [3, 30])
def test_the_monkey_has_three_rules(places, cover):
    rules, _ = rules_for(MONKEY, monkey_problem(places), cover)
    assert [(set(r.true), r.false, r.distinct, r.do) for r in rules.general_rules] == [
        ({"(monkey-at ba)", "(box-at ba)"}, (), (), None),
        ({"(monkey-at ?x)", "(box-at ?y)"}, (), (("?x", "?y"),), "(go ?x ?y)"),
        ({"(monkey-at ?x)", "(box-at ?x)"}, (), (("?x", "ba"),), "(push ?x ba)"),
    ]
    assert len(rules.rules) == places**2


def lamps(count, wanted):
    domain = """(define (domain lamps) (:predicates (on ?l))
      (:action light :parameters (?l) :precondition (not (on ?l)) :effect (on ?l))
      (:action dim :parameters (?l) :precondition (on ?l) :effect (not (on ?l))))"""
    names = [f"l{number}" for number in range(count)]
    goal = " ".join(f"(on {name})" for name in names[:wanted])
    objects = " ".join(names)
    return (
        domain,
        f"(define (problem p) (:domain lamps) (:objects {objects}) (:init) (:goal (and {goal})))",
    )


def test_rules_are_merged_and_silent_on_facts_that_do_not_matter():
    rules, _ = rules_for(*lamps(60, wanted=7))
    assert len(rules.rules) == 8
    assert max(len(rule.true + rule.false) for rule in rules.rules) == 7


@pytest.mark.parametrize(
    ("task", "words"),
    [(lamps(30, 30), "limit of 200 rules"), (lamps(2001, 1), "2,001 ground facts")],
)
def test_a_task_past_a_limit_is_refused(task, words):
    with pytest.raises(satplan.InputError, match=words):
        rules_for(*task, max_rules=200)


@pytest.mark.parametrize("seed", range(60))
def test_the_sat_check_finds_just_the_real_overlaps(seed, monkeypatch):
    monkeypatch.setattr(determinism, "FEW_CONDITIONS", 1 + seed % 2 * 100)
    rng, variable = Random(seed), 0b1111
    conditions = [
        Masks(rng.choice([0, 1, 2, 4, 8, 1, 2]) | bits << 4, (~bits & rng.getrandbits(3)) << 4)
        for bits in rng.choices(range(8), k=4)
    ]
    states = [state for state in range(128) if (state & variable).bit_count() == 1]
    overlap = any(
        satisfies(state, one) and satisfies(state, other)
        for state in states
        for one, other in combinations(conditions, 2)
    )
    assert determinism.is_deterministic(conditions, StateInvariants(7, [variable], None)) != overlap


def test_the_size_of_the_index_blocks_changes_nothing(monkeypatch):
    expected = rules_for(*lamps(6, wanted=6))
    monkeypatch.setattr("satplan.rules.cover.BLOCK", 5)
    assert rules_for(*lamps(6, wanted=6)) == expected

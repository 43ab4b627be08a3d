import pickle
from fractions import Fraction
from itertools import pairwise
from random import Random

import pytest

from satplan.plans.replay import InvalidPlan, replay

HOUSE = """
(:types room key)
(:predicates (at ?r - room) (door ?a ?b - room) (locked ?r - room) (has ?k - key) (lit ?r - room))
(:functions (total-cost) (length ?a ?b - room))
(:action go :parameters (?a ?b - room)
  :precondition (and (at ?a) (door ?a ?b) (not (locked ?b)))
  :effect (and (not (at ?a)) (at ?b) (increase (total-cost) (length ?a ?b))))
(:action unlock :parameters (?r - room)
  :precondition (exists (?k - key) (has ?k)) :effect (not (locked ?r)))
(:action leave :precondition (forall (?r - room) (not (lit ?r))) :effect (and))
"""
ERRAND = """
(:objects hall den attic cellar - room brass - key)
(:init (at hall) (door hall den) (door den hall) (door hall attic) (door hall cellar)
  (locked attic) (lit den) (= (length hall den) 0.1) (= (length den hall) 0.1))
(:goal (at den)) (:metric minimize (total-cost))
"""
GRID = """
(:predicates (wire ?a ?b) (source ?a) (on ?a) (live ?a) (dead ?a))
(:derived (live ?a) (and (on ?a) (or (source ?a) (exists (?b) (and (wire ?b ?a) (live ?b))))))
(:derived (dead ?a) (not (live ?a)))
(:action switch-on :parameters (?a) :effect (on ?a))
(:action switch-off :parameters (?a) :effect (not (on ?a)))
"""
RING = "(:objects s a b) (:init (source s) (wire b a) (wire a b) (wire s a) (on a) (on b))"


def failure(model, steps):
    try:
        replay(model, steps)
    except InvalidPlan as error:
        return error
    return None


def test_changes_and_cost_match_the_oracle(walks):
    for walk in walks:
        trace = replay(walk.aimless, walk.steps)
        assert trace.cost == sum(map(walk.task.cost, walk.names))
        for changes, (before, after) in zip(trace.changes, pairwise(walk.states), strict=True):
            shown = {(walk.model.show(fact), value) for fact, value in changes}
            assert shown == {(fact, fact in after) for fact in before ^ after}, walk.task


def test_exactly_the_inapplicable_actions_and_unmet_goals_fail(walks, steps_of):
    for walk in walks:
        task, state = walk.task, walk.states[-1]
        error = failure(walk.model, walk.steps)
        assert (error is None) if task.is_goal(state) else (error.index is None), task
        for name in task.actions:
            error = failure(walk.aimless, walk.steps + steps_of(walk.model, [name]))
            expected = len(walk.steps) if task.apply(state, name) is None else None
            assert (error and error.index) == expected, (task, name)


def test_a_link_spans_the_states_since_its_fact_last_changed(walks):
    for walk in walks:
        for source, target, fact, positive in replay(walk.aimless, walk.steps).links:
            held = [(walk.model.show(fact) in state) == positive for state in walk.states]
            assert all(held[0 if source is None else source + 1 : target + 1])
            assert source is None or not held[source]


def test_the_links_into_an_action_suffice_for_it_to_apply(walks):
    rng = Random(0)
    for walk in walks:
        links = replay(walk.aimless, walk.steps).links
        written = {fact for name in walk.task.actions for fact in walk.task.reads(name)}
        for index, name in enumerate(walk.names):
            linked = {walk.model.show(link.fact) for link in links if link.target == index}
            free = sorted(written & set().union(*walk.states[: index + 1]) - linked)
            for _ in range(4):
                state = walk.states[index] ^ {fact for fact in free if rng.random() < 0.5}
                assert walk.task.apply(state, name) is not None, (walk.task, name)


def test_cost_is_exact(planned):
    trace = replay(*planned(HOUSE, ERRAND, "go hall den", "go den hall", "go hall den"))
    assert trace.cost == Fraction(3, 10)


@pytest.mark.parametrize(
    ("calls", "message"),
    [
        ([], "the goal needs (at den)"),
        (["go hall den", "go hall den"], "action 2, (go hall den), needs (at hall)"),
        (["go hall attic"], "action 1, (go hall attic), needs (not (locked attic))"),
        (["go hall brass"], "action 1, (go hall brass), needs brass to be of type room"),
        (["go hall cellar"], "action 1, (go hall cellar), needs a value for (length hall cellar)"),
        (["leave"], "action 1, (leave), needs (not (lit den))"),
        (["unlock attic"], "action 1, (unlock attic), needs (exists (?k) (has ?k))"),
    ],
)
def test_a_failure_names_the_action_and_what_it_lacks(planned, calls, message):
    error = failure(*planned(HOUSE, ERRAND, *calls))
    assert str(error) == str(pickle.loads(pickle.dumps(error))) == message


def test_a_cycle_of_derived_facts_does_not_hold_itself_up(planned):
    problem = f"{RING} (:goal (dead b))"
    assert failure(*planned(GRID, problem, "switch-on s")).fact == "(dead b)"
    assert failure(*planned(GRID, problem, "switch-on s", "switch-off s")) is None


def test_links_follow_a_derived_fact_to_its_root(planned):
    model, steps = planned(GRID, f"{RING} (:goal (live b))", "switch-on s")
    links = {model.show(link.fact): link.source for link in replay(model, steps).links}
    given = ["(on b)", "(wire a b)", "(on a)", "(wire s a)", "(source s)"]
    assert links == {"(on s)": 0, **dict.fromkeys(given)}


def test_a_long_derivation_needs_no_deep_stack(planned):
    nodes = [f"n{number}" for number in range(2000)]
    init = " ".join(f"(wire {a} {b}) (on {b})" for a, b in pairwise(nodes))
    problem = f"(:objects {' '.join(nodes)}) (:init (source n0) {init}) (:goal (live n1999))"
    assert len(replay(*planned(GRID, problem, "switch-on n0")).links) == 4000

from itertools import pairwise

import numpy as np
import pytest

import satplan
from oracle import random_task
from satplan.engines.inline import solve_inline
from satplan.grounding import bindings, instances, vocabulary
from satplan.grounding.database import Database
from satplan.grounding.grounder import ground
from satplan.grounding.rows import locate
from satplan.grounding.simulator import satisfies
from satplan.model.request import Request
from tasks import IPC, action_names, needs_ipc, whole_scope


def past_any_room(*_):
    raise bindings.TooLarge.because("the test says so")


@pytest.mark.parametrize("by_fixpoint", [False, True])
@pytest.mark.parametrize("seed", range(80))
def test_ground_task_has_the_state_space_of_the_model(seed, by_fixpoint, monkeypatch):
    if by_fixpoint:
        monkeypatch.setattr(instances, "_by_static_facts", past_any_room)
        monkeypatch.setattr(vocabulary, "MANY_VALUES", 0)
    truth = random_task(seed, lifted=seed % 4 > 0)
    scope = whole_scope(truth.domain, truth.problem)
    simulator, numbers = scope.simulator, {n: a for a, n in enumerate(action_names(scope))}
    twins = {truth.init: simulator.init}
    for state in (pending := [truth.init]):
        assert satisfies(twins[state], simulator.goal) == truth.is_goal(state)
        for name in truth.actions:
            expected = truth.apply(state, name)
            found = simulator.apply(twins[state], numbers[name]) if name in numbers else None
            assert (found is None) == (expected is None), name
            if expected is not None:
                cost = scope.task.costs[numbers[name]]
                assert cost == truth.cost(name) * scope.grounding.cost_scale
                if expected not in twins:
                    pending.append(expected)
                assert twins.setdefault(expected, found) == found


@pytest.mark.parametrize("many_values", [0, 10**9])
def test_keys_wider_than_a_machine_word_stay_distinct(many_values, monkeypatch):
    monkeypatch.setattr(vocabulary, "MANY_VALUES", many_values)
    objects = " ".join(f"o{number}" for number in range(300))
    variables = " ".join(f"?v{number}" for number in range(10))
    same, other = " ".join(["o299"] * 9), "o298 " + " ".join(["o299"] * 8)
    domain = f"""(define (domain wide) (:predicates (link {variables}) (at {variables}))
      (:action mark :parameters ({variables}) :precondition (link {variables})
        :effect (at {variables})))"""
    problem = f"""(define (problem p) (:domain wide) (:objects {objects})
      (:init (link {same} o1) (link {other} o1)) (:goal (at {other} o1)))"""
    assert solve_inline(satplan.parse(domain, problem), Request()).plan.actions == (
        f"(mark {other} o1)",
    )


def test_a_static_disjunction_narrows_the_join_that_it_guards():
    cells = [f"c{number}" for number in range(100)]
    domain = """(define (domain grid) (:predicates (next ?a ?b) (at ?x ?y))
      (:action move :parameters (?x ?y ?u ?v)
        :precondition (or (and (= ?x ?u) (next ?y ?v)) (and (= ?y ?v) (next ?x ?u)))
        :effect (and (not (at ?x ?y)) (at ?u ?v))))"""
    links = " ".join(f"(next {a} {b})" for a, b in pairwise(cells))
    problem = f"""(define (problem p) (:domain grid) (:objects {" ".join(cells)})
      (:init {links}) (:goal (at c1 c1)))"""
    assert ground(satplan.parse(domain, problem)).task.action_count == 2 * 100 * 99


def test_a_join_past_the_limit_is_refused_before_it_is_built():
    objects = " ".join(f"o{number}" for number in range(1000))
    domain = """(define (domain d) (:predicates (p ?a ?b ?c))
      (:action a :parameters (?a ?b ?c) :effect (p ?a ?b ?c)))"""
    problem = f"(define (problem p) (:domain d) (:objects {objects}) (:init) (:goal (p o1 o2 o3)))"
    with pytest.raises(satplan.InputError, match=f"{bindings.MAX_JOIN_CELLS:,}"):
        ground(satplan.parse(domain, problem))


def chain(length, schemas):
    """A domain, and a problem with `next` along a row of objects, starting at the first."""
    cells = [f"c{number}" for number in range(length)]
    links = " ".join(f"(next {a} {b})" for a, b in pairwise(cells))
    return satplan.parse(
        f"(define (domain d) (:predicates (next ?a ?b) (at ?x) (near ?x)) {schemas})",
        f"""(define (problem p) (:domain d) (:objects {" ".join(cells)})
          (:init (at c0) {links}) (:goal (at c1)))""",
    )


STEP = "(:action step :parameters (?a ?b) :precondition (and (at ?a) (next ?a ?b)) :effect (at ?b))"


@pytest.mark.parametrize(
    "condition",
    [
        "(exists (?y) (and (at ?y) (or (next ?x ?y) (next ?y ?x))))",
        "(exists (?y) (exists (?z) (and (next ?x ?z) (next ?z ?y) (at ?y))))",
        "(forall (?y) (forall (?z) (imply (and (next ?x ?z) (next ?z ?y)) (at ?y))))",
    ],
)
def test_a_quantifier_ranges_only_over_what_static_facts_allow(condition, monkeypatch):
    monkeypatch.setattr(bindings, "MAX_JOIN_CELLS", 5_000)
    look = f"(:action look :parameters (?x) :precondition {condition} :effect (near ?x))"
    assert 99 + 98 <= ground(chain(100, STEP + look)).task.action_count <= 99 + 100


def test_a_long_chain_is_not_followed_round_by_round(monkeypatch):
    monkeypatch.setattr(instances, "FEW_INSTANCES", 0)
    rounds, relations = [], Database.relations
    monkeypatch.setattr(Database, "relations", lambda *both: rounds.append(1) or relations(*both))
    assert ground(chain(2_000, STEP)).task.action_count == 1_999
    assert len(rounds) < 100


def test_too_many_literals_are_refused_with_the_operator_to_blame(monkeypatch):
    monkeypatch.setattr(instances, "MAX_LITERALS", 50_000)
    wide = "(:action wide :parameters (?a ?b) :effect (and (near ?a) (near ?b)))"
    with pytest.raises(satplan.InputError, match=r"(?s)50,000 literals.*`wide`"):
        ground(chain(300, STEP + wide))


@pytest.mark.parametrize("spread", [50, 10**9])
def test_values_are_located_at_their_first_place(spread):
    rng = np.random.default_rng(0)
    ordered = np.sort(rng.integers(-spread, spread, 60))
    values = np.append(rng.integers(-2 * spread, 2 * spread, 5_000), ordered).reshape(2, -1)
    first = {value: place for place, value in reversed(list(enumerate(ordered.tolist())))}
    expected = [[first.get(value, -1) for value in row] for row in values.tolist()]
    assert locate(ordered, values).tolist() == expected


@needs_ipc
@pytest.mark.parametrize(
    ("folder", "problem", "count"),
    [("satellite", "p33-HC-pfile13", 993_075), ("scanalyzer-sat11-strips", "p19", 248_832)],
)
def test_large_tasks_have_the_action_counts_that_other_grounders_find(folder, problem, count):
    model = satplan.load(IPC / folder / "domain.pddl", IPC / folder / f"{problem}.pddl")
    assert ground(model).task.action_count == count

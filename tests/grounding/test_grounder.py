from itertools import pairwise

import pytest

import satplan
from oracle import random_task
from satplan.grounding import bindings, instances
from satplan.grounding.grounder import ground
from satplan.grounding.simulator import satisfies
from tasks import IPC, action_names, needs_ipc, whole_scope


@pytest.mark.parametrize("by_fixpoint", [False, True])
@pytest.mark.parametrize("seed", range(80))
def test_ground_task_has_the_state_space_of_the_model(seed, by_fixpoint, monkeypatch):
    if by_fixpoint:
        monkeypatch.setattr(instances, "FEW_INSTANCES", -(10**6))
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


def test_keys_wider_than_a_machine_word_stay_distinct():
    objects = " ".join(f"o{number}" for number in range(300))
    variables = " ".join(f"?v{number}" for number in range(10))
    same, other = " ".join(["o299"] * 9), "o298 " + " ".join(["o299"] * 8)
    domain = f"""(define (domain wide) (:predicates (link {variables}) (at {variables}))
      (:action mark :parameters ({variables}) :precondition (link {variables})
        :effect (at {variables})))"""
    problem = f"""(define (problem p) (:domain wide) (:objects {objects})
      (:init (link {same} o1) (link {other} o1)) (:goal (at {other} o1)))"""
    assert satplan.solve(satplan.texts(domain, problem)).plan.actions == (f"(mark {other} o1)",)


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
    with pytest.raises(satplan.InputError, match=f"{bindings.MAX_JOIN_ROWS:,}"):
        ground(satplan.parse(domain, problem))


@needs_ipc
@pytest.mark.parametrize(
    ("folder", "problem", "count"),
    [("satellite", "p33-HC-pfile13", 993_075), ("scanalyzer-sat11-strips", "p19", 248_832)],
)
def test_large_tasks_have_the_action_counts_that_other_grounders_find(folder, problem, count):
    model = satplan.load(IPC / folder / "domain.pddl", IPC / folder / f"{problem}.pddl")
    assert ground(model).task.action_count == count

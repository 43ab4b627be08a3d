import pytest

from oracle import random_task
from satplan.analysis.scope import Unsolvable
from satplan.meansends.lns import with_shortcuts
from satplan.meansends.nodes import GoalAgenda
from satplan.meansends.recommender import Recommender
from satplan.meansends.segments import plan_in_segments
from tasks import action_names, fact_names, whole_scope

STACKS = """(define (domain stacks) (:predicates (on ?a ?b) (top ?a) (loose ?a) (held ?a) (idle))
  (:action lift :parameters (?a) :precondition (and (idle) (top ?a) (loose ?a))
    :effect (and (held ?a) (not (idle)) (not (top ?a)) (not (loose ?a))))
  (:action set :parameters (?a ?b) :precondition (and (held ?a) (top ?b))
    :effect (and (on ?a ?b) (top ?a) (idle) (not (held ?a)) (not (top ?b)))))
(define (problem p) (:domain stacks) (:objects a b c)
  (:init (idle) (top a) (top b) (top c) (loose a) (loose b) (loose c))
  (:goal (and (on a b) (on b c))))"""


def result_of(generator, pauses=5_000):
    for _ in range(pauses):
        try:
            next(generator)
        except StopIteration as end:
            return end.value
    raise AssertionError("it did not end")


@pytest.mark.parametrize("seed", range(60))
def test_segments_alone_solve_every_small_task_that_has_a_plan(seed):
    truth = random_task(seed, lifted=seed % 2 == 0)
    try:
        scope = whole_scope(truth.domain, truth.problem).pruned().with_mutexes(1e9)
    except Unsolvable:
        assert truth.fewest_actions() is None
        return
    if truth.fewest_actions() is not None:
        plan = result_of(plan_in_segments(Recommender(scope), lambda name, amount: None))
        assert truth.is_plan([action_names(scope)[action] for action in plan])


def test_a_goal_that_would_have_to_be_undone_is_put_off():
    scope = whole_scope(STACKS).pruned().with_mutexes(1e9)
    goal = scope.task.goal
    _, due = GoalAgenda(scope).split(scope.task.init[goal >> 1])
    assert [fact_names(scope)[fact] for fact in goal[due] >> 1] == ["(on b c)"]


def test_a_needless_tour_is_cut_short():
    places = [f"p{number}" for number in range(13)]
    scope = whole_scope(
        "(define (domain d) (:predicates (at ?p)) (:action go :parameters (?a ?b)"
        " :precondition (at ?a) :effect (and (not (at ?a)) (at ?b))))",
        f"(define (problem p) (:domain d) (:objects {' '.join(places)}) (:init (at p0))"
        " (:goal (at p12)))",
    ).pruned()
    names = action_names(scope)
    tour = [names.index(f"(go p{number} p{number + 1})") for number in range(12)]
    assert len(with_shortcuts(Recommender(scope), tour, 1e6)) < 4

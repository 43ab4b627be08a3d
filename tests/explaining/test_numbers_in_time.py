import pytest

import satplan
from rovers import PLAN, ROVERS, TWO
from satplan.explaining.explainer import explanations
from satplan.explaining.explanation import Question
from satplan.render.explanations import explanation_text

FLAT = ROVERS.replace("(* ?duration (rate))", "0").replace("(spent) ?duration", "(spent) 1")
ONE_SHOT = """(define (domain d) (:predicates (a) (b)) (:functions (fuel))
  (:durative-action do-a :parameters () :duration (= ?duration 2)
    :condition (at start (>= (fuel) 3)) :effect (and (at start (decrease (fuel) 3)) (at end (a))))
  (:durative-action do-b :parameters () :duration (= ?duration 2)
    :condition (at end (>= (fuel) 3)) :effect (and (at end (decrease (fuel) 3)) (at end (b)))))"""


@pytest.mark.parametrize(
    ("domain", "problem", "words"),
    [
        (
            ONE_SHOT,
            "(define (problem p) (:domain d) (:init (at 5 (= (fuel) 2))) (:goal (a)))",
            "Set (fuel) at time 5 to 3 instead of 2: 1 action. This is its least whole change",
        ),
        (
            ONE_SHOT,
            "(define (problem p) (:domain d) (:init (= (fuel) 4) (at 1 (= (fuel) 0))) (:goal (b)))",
            "Let (= (fuel) 0) come at 2.01 instead of 1",
        ),
        (FLAT, TWO, "Set (energy r1) to 20 instead of 10 in the initial state"),
        (FLAT, TWO, "at most 10 of (energy r1) can be had"),
        (
            ONE_SHOT,
            "(define (problem p) (:domain d) (:init (= (fuel) 4)) (:goal (and (a) (b))))",
            "if `fuel` were never used up",
        ),
    ],
    ids=["timed value", "its time", "initial value", "range", "shortage"],
)
def test_numbers_are_named_as_causes_and_as_fixes(domain, problem, words):
    found = explanations(Question(0.5), satplan.parse(domain, problem))
    assert any(words in explanation_text(each) for each in found)


def test_an_action_is_there_for_the_number_that_it_gives():
    found = satplan.explain(satplan.parse(ROVERS, TWO), plan=PLAN, why="(charge r1 base)")
    (purpose,) = found.purposes
    assert purpose.services[0].facts == ("(>= (energy r1) (* 2 (dist base hill)))",)


def test_a_duration_that_would_be_negative_is_no_missing_fact():
    domain = ONE_SHOT.replace("(= ?duration 2)", "(= ?duration (- (fuel) 5))", 1)
    problem = "(define (problem p) (:domain d) (:init (= (fuel) 4)) (:goal (a)))"
    *_, found = explanations(Question(0.5), satplan.parse(domain, problem))
    assert found.status == "unsolvable"
    assert [fix.items for fix in found.fixes if fix.kind == "set"] == [("(fuel)",)]

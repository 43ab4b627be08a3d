from fractions import Fraction

import satplan
from satplan.explaining.conflicts import fewest_to_forgo
from satplan.explaining.oracle import ConstraintOracle, Oracle
from satplan.model.formulas import conjuncts


def test_a_deadline_is_dropped_rather_than_the_work():
    model = satplan.parse(
        """(define (domain d) (:predicates (free) (done ?j))
          (:durative-action work :parameters (?j) :duration (= ?duration 4)
            :condition (at start (free))
            :effect (and (at start (not (free))) (at end (free)) (at end (done ?j)))))""",
        """(define (problem p) (:domain d) (:objects a b c) (:init (free))
          (:goal (and (done a) (done b) (done c)))
          (:constraints (and (within 5 (done a)) (within 5 (done b)) (within 9 (done c)))))""",
    )
    oracle = ConstraintOracle(Oracle(model, None, 1e6))
    (fix,) = fewest_to_forgo(
        oracle, [*conjuncts(model.goal), *oracle.constraints], oracle.allowance
    )
    assert fix.items in [("(within 5 (done a))",), ("(within 5 (done b))",)]
    assert fix.plan.schedule.makespan == Fraction("12.02")

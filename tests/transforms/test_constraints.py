from dataclasses import replace
from itertools import groupby, product

import pytest

import satplan
from satplan.model.constraints import Constraint
from satplan.model.formulas import And, Atom, Not, Parameter
from satplan.model.lifted import Step
from satplan.semantics.actions import Interpreter
from satplan.transforms.constraints import with_monitors

DOMAIN = """(define (domain lamps) (:predicates (on ?x) (red ?x))
  (:action flip :parameters (?x)
    :effect (and (when (on ?x) (not (on ?x))) (when (not (on ?x)) (on ?x)))))"""
PROBLEM = "(define (problem p) (:domain lamps) (:objects a b) (:init (on a) (red a)) (:goal (and)))"
ON_A, ON_B, ON_X = (Atom("on", (term,)) for term in ("a", "b", "?x"))


def at_most_once(values):
    return sum(value for value, _ in groupby(values)) <= 1


@pytest.mark.parametrize(
    ("constraint", "holds"),
    [
        (Constraint("always", (ON_A,)), lambda a, b: all(a)),
        (Constraint("sometime", (ON_B,)), lambda a, b: any(b)),
        (
            Constraint("sometime-after", (ON_A, ON_B)),
            lambda a, b: all(any(b[at:]) for at in range(len(a)) if a[at]),
        ),
        (
            Constraint("sometime-before", (ON_B, Not(ON_A))),
            lambda a, b: all(not all(a[:at]) for at in range(len(b)) if b[at]),
        ),
        # The action has a parameter of the same name.
        (
            Constraint("at-most-once", (ON_X,), (Parameter("?x"),)),
            lambda a, b: at_most_once(a) and at_most_once(b),
        ),
    ],
)
def test_the_compiled_task_has_just_the_plans_that_meet_the_constraint(constraint, holds):
    compiled = with_monitors(replace(satplan.parse(DOMAIN, PROBLEM), constraints=(constraint,)))
    for flips in (each for length in range(5) for each in product("ab", repeat=length)):
        a = [flips[:at].count("a") % 2 == 0 for at in range(len(flips) + 1)]
        b = [flips[:at].count("b") % 2 == 1 for at in range(len(flips) + 1)]
        run = Interpreter(compiled.model)
        ran = all(run.attempt(Step(0, (lamp,))) is not None for lamp in flips)
        assert (ran and run.at_goal()) == holds(a, b), flips


def test_only_the_monitoring_facts_count_as_made_up():
    later = And((ON_B, Atom("red", ("a",)), Not(Atom("=", ("a", "b")))))
    after = Constraint("sometime-after", (ON_A, later))
    compiled = with_monitors(replace(satplan.parse(DOMAIN, PROBLEM), constraints=(after,)))
    assert compiled.added == {"owed 0", "on is read by 0"}

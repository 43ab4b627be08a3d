from fractions import Fraction

import pytest

import satplan
from satplan.model.formulas import Atom
from satplan.model.source import Source
from satplan.readers.plan import read_plan_file

PDDL = satplan.parse(
    """(define (domain d) (:predicates (at ?x))
       (:action go :parameters (?a ?b) :effect (at ?b)) (:action rest :effect (and)))""",
    "(define (problem p) (:domain d) (:objects hall lab-1) (:init) (:goal (at lab-1)))",
)
TABLE = satplan.parse(
    """precondition(go(A, B), [at(A)]). addpostcondition(go(_, B), [at(B)]).
    precondition(rest, []). initial([at('Big; Hall')]). goal([at(room(1, b))])."""
)


def read(text, model=PDDL):
    return read_plan_file(Source("plan", text), model).lines


@pytest.mark.parametrize(
    "text",
    [
        "(go hall lab-1)\n(rest)\n; cost = 2 (unit cost)\n",
        "\ufeff( GO  Hall\tLAB-1 ) ; first (of two)\r\n\r\n(Rest )",
        "(go hall\n  lab-1)\r(rest)\r",
        "0: (go hall lab-1)\n0 : (rest)",
        "0.000: (go hall lab-1) [5.000]\n5.001:(rest)[1]",
        "0.0003:   (GO HALL LAB-1) [D:5.00; C:1.00]\n1: (REST) [1.0000])",
        "step    0: GO HALL LAB-1\n        1: REST",
        "STEP 0: go(hall,lab-1) rest()",
        "  1. (go hall lab-1) | (rest)",
        '{"plan": ["(go hall lab-1)", "(rest)"]}',
        "go hall lab-1 (1)\nrest  (2.5)",
        "(go hall, lab-1)\n(rest)",
        "step 0: GO HALL LAB-1\n 1: REST\n 2: REACH-GOAL",
    ],
)
def test_the_notations_of_planners_give_one_plan(text):
    assert [line.call for line in read(text)] == [Atom("go", ("hall", "lab-1")), Atom("rest")]


@pytest.mark.parametrize(
    "text",
    [
        "go('Big; Hall',room(1,b))\nrest",
        "% two\n0: go( 'Big; Hall', room(1, b) ).\n1: REST [2]",
        "[go('Big; Hall', room(1,b)), rest].",
    ],
)
def test_the_actions_of_a_table_are_terms(text):
    calls = [line.call for line in read(text, TABLE)]
    assert calls == [Atom("go", ("'Big; Hall'", "room(1,b)")), Atom("rest")]


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("(rest) | (rest)\n\n(rest)", [1, 1, 2]),
        ("rest\ngo hall lab-1|rest | rest()", [1, 2, 2, 2]),
        ("(rest) (rest) | (rest)", [1, 2, 2]),
        ("  1. rest\n  2. rest | rest", [1, 2, 2]),
    ],
)
def test_a_bar_joins_actions_in_one_step(text, steps):
    assert [line.start for line in read(text)] == steps


def test_actions_that_a_bar_joins_may_not_conflict():
    task = satplan.examples()["sussman"].task
    found = satplan.validate(task, ["(unstack c a)", "(stack b c) | (stack a b)"]).findings
    assert (found.valid, found.form, found.conflicts[0].step) == (False, "parallel", 2)


def test_the_tenth_part_of_a_step_follows_the_ninth():
    parts = [f"STEP 2.{part}: rest()" for part in range(102)]
    starts = [line.start for line in read("\n".join([*parts, "STEP 3: rest()"]))]
    assert starts == sorted(set(starts))


def test_times_are_exact_and_lines_are_counted():
    [line] = read(";\r\n\r\n0.1: (rest) [2.25]")
    assert line[1:] == (3, Fraction(1, 10), Fraction(9, 4))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(rest)\n(rset)", "did you mean `rest`"),
        ("(rest)\n(go hall lab1)", "did you mean `lab-1`"),
        ("(rest)\n(go hall)", "takes 2 arguments, not 1"),
        ("(rest)\n(go hall lab-1\n(rest)", "never closed"),
        ("(rest)\n()", "not an action"),
        ("0: (rest)\n(rest)", "only some of the actions have a time"),
        ("(rest)\n(rest) [5]", "needs a start time"),
        ("0: (rest)\n1: (rest) [-5]", "out of place"),
        ("0: (rest)\n1,5: (rest)", "comma"),
        ("(rest)\n(rest) |\n(rest)", "an action on each side"),
        ("(rest)\n| (rest)", "an action on each side"),
        ("(rest)\n(rest) |", "an action on each side"),
        ("0: (rest)\n1: (rest) | 2: (rest)", "an action on each side"),
        ("(rest)\n (1)", "no action `1`"),
        ("(rest)\nfly to moon", "no action `fly`"),
    ],
)
def test_a_mistake_is_placed_and_explained(text, words):
    with pytest.raises(satplan.InputError) as refusal:
        read(text)
    assert [fault.line for fault in refusal.value.diagnostics] == [2]
    assert words in str(refusal.value)

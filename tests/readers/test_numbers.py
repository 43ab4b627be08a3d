import pytest

import satplan
from satplan.model.source import Source
from satplan.readers import check, read_model

PLACES = {
    "functions": ("domain", 2),
    "condition": ("domain", 4),
    "effect": ("domain", 5),
    "init": ("problem", 2),
    "goal": ("problem", 3),
    "metric": ("problem", 4),
}


def task(functions="", condition="()", effect="()", init="", goal="(p)", metric="minimize 1"):
    domain = f"""(define (domain d) (:requirements :typing :fluents) (:types pad frog)
      (:predicates (p)) (:functions (fuel) (fee ?a - pad) (spare) {functions})
      (:action hop :parameters (?a - pad ?f - frog)
        :precondition {condition}
        :effect {effect}))"""
    problem = f"""(define (problem e) (:domain d) (:objects a - pad kermit - frog)
      (:init (= (fuel) 3) (= (fee a) 1) {init})
      (:goal {goal})
      (:metric {metric}))"""
    return [Source("domain", domain), Source("problem", problem)]


def nested(start, depth):
    return f"{start * depth}(fuel){')' * depth}"


@pytest.mark.parametrize(
    ("part", "text", "words"),
    [
        ("functions", "(load) - int", "`number`"),
        ("condition", "(> (fuel))", "compare two values"),
        ("condition", "(> (fule) 1)", "did you mean `fuel`?"),
        ("condition", "(> fule 1)", "did you mean `fuel`?"),
        ("condition", "(> (fee) 1)", "takes 1 argument"),
        ("condition", "(> (fee ?f) 1)", "has type `frog`"),
        ("condition", "(> (fee ?b) 1)", "`:parameters`"),
        ("condition", "(= ?a (fuel))", "expected a value"),
        ("condition", "(> (p) 1)", "true or false"),
        ("condition", "(fuel)", "it is a function"),
        ("condition", "(=> (fuel) 1)", "did you mean `>=`?"),
        ("condition", "(=< (fuel) 1)", "did you mean `<=`?"),
        ("condition", "(!= (fuel) 1)", "(not (= ...))"),
        ("condition", "(+ (fuel) 1)", "compare this value"),
        ("condition", "(> (+ (fuel)) 1)", "give two values"),
        ("condition", "(> (/ (fuel) 1 2) 1)", "give two values"),
        ("condition", "(> (/ (fuel) 0) 1)", "divides by zero"),
        ("condition", "(> () 1)", "(FUNCTION ...)"),
        ("condition", "(> (fuel) (3))", "without brackets"),
        ("condition", "(> (fuel) 1,5)", "such as `2.5`"),
        ("condition", "(> (fuel) 1e999)", "such as `2.5`"),
        ("condition", "(> (sqrt (fuel)) 1)", "arithmetic has only"),
        ("condition", "(> (total-time) 1)", "only the metric"),
        ("condition", "(increase (fuel) 1)", "belongs in an effect"),
        ("effect", "(increase (fuel))", "one function and one value"),
        ("effect", "(increase 1 (fuel))", "expected a function"),
        ("effect", "(increase (+ (fuel) 1) 1)", "only a function"),
        ("effect", "(decrese (fuel) 1)", "did you mean `decrease`?"),
        ("effect", "(scale_up (fuel) 2)", "did you mean `scale-up`?"),
        ("effect", "(= (fuel) 1)", "`assign`"),
        ("effect", "(> (fuel) 1)", "belongs in a condition"),
        ("effect", "(not (increase (fuel) 1))", "outside any `not`"),
        ("init", "(= (spare))", "one function and one number"),
        ("init", "(= (spare) lots)", "expected a number"),
        ("init", "(= (spare) (+ 1 2))", "one function and one number"),
        ("init", "(spare 3)", "in `:init` use `=`"),
        ("init", "(> (spare) 1)", "belongs in a condition"),
        ("goal", "(> (fee ?a) 1)", "name an object"),
        ("metric", "minimise (fuel)", "check the spelling"),
        ("metric", "maximize (fule)", "did you mean `fuel`?"),
    ],
)
def test_a_mistake_is_placed_and_explained_once(part, text, words):
    (found,) = check(task(**{part: text}))
    assert (found.severity, found.file, found.line) == ("error", *PLACES[part])
    assert found.hint
    assert words in f"{found.message} {found.hint}"


FORMS = {"condition": "(> {} 1)", "effect": "(assign (fuel) {})", "metric": "maximize {}"}


@pytest.mark.parametrize("part", FORMS)
def test_nesting_has_a_limit(part):
    (found,) = check(task(**{part: FORMS[part].format(nested("(* 2 ", 5000))}))
    assert (found.severity, found.file, found.line) == ("error", *PLACES[part])
    assert "100 levels" in found.message


@pytest.mark.parametrize("part", FORMS)
def test_reading_a_function_that_never_has_a_value_is_a_warning(part):
    (found,) = check(task(**{part: FORMS[part].format("(spare)")}))
    assert (found.severity, found.file, found.line) == ("warning", *PLACES[part])
    assert "`:init`" in found.hint


@pytest.mark.parametrize(("start", "depth"), [("(- ", 98), ("(+ 1 ", 3000)])
def test_the_deepest_expression_and_a_long_sum_can_be_solved(start, depth):
    sources = task(condition=f"(> {nested(start, depth)} 0)", effect="(and (p) (assign (fuel) 0))")
    assert satplan.solve(read_model(sources), jobs=1).status == "solved"

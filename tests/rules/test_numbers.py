"""Rules for tasks that only look numeric."""

import pytest

import satplan
from satplan.model.source import InputError
from satplan.rules.compiler import compile_rules
from satplan.rules.ruleset import MAX_RULES

DOMAIN = """(define (domain d) (:requirements :numeric-fluents)
  (:predicates (at ?p) (road ?a ?b))
  (:functions (width ?a ?b) (worn ?p) (last))
  (:action go :parameters (?a ?b)
    :precondition (and (at ?a) (road ?a ?b) (>= (width ?a ?b) 2) {})
    :effect (and (not (at ?a)) (at ?b) {})))"""
PROBLEM = """(define (problem p) (:domain d) (:objects a b c)
  (:init (at a) (road a b) (road b c) (road a c) (= (width a b) 2) (= (width b c) 3)
    (= (width a c) 1) (= (worn a) 1) (= (worn b) 0) (= (worn c) 0))
  (:goal (at c)) {})"""


def compiled(needs="", effects="", metric="", cover="reachable"):
    model = satplan.parse(DOMAIN.format(needs, effects), PROBLEM.format(metric))
    return compile_rules(model, cover, MAX_RULES)


@pytest.mark.parametrize("cover", ["reachable", "all"])
@pytest.mark.parametrize(
    ("effects", "metric"),
    [
        ("", ""),
        ("(increase (worn ?b) (width ?a ?b))", "(:metric minimize (worn c))"),
        ("(increase (worn ?b) (worn ?a))", "(:metric maximize (* (worn b) (worn c)))"),
        ("(scale-up (worn ?b) 2) (assign (last) (worn ?a))", ""),
    ],
)
def test_numbers_that_no_condition_follows_leave_the_rules_as_they_are(effects, metric, cover):
    rules, plan = compiled(effects=effects, metric=metric, cover=cover)
    assert plan == ("(go a b)", "(go b c)")
    assert rules.rules == compiled(cover=cover)[0].rules
    assert rules.action_for(["(at b)"]) == "(go b c)"


def test_a_static_comparison_stands_in_a_general_rule():
    assert any("(>= (width ?x ?y) 2)" in rule.static for rule in compiled()[0].general_rules)


@pytest.mark.parametrize(
    ("needs", "effects"),
    [
        ("(< (worn ?b) 1)", "(increase (worn ?b) 1)"),
        ("", "(assign (last) 1) (when (at b) (increase (worn ?b) (last)))"),
    ],
)
def test_a_number_on_which_actions_depend_is_refused(needs, effects):
    with pytest.raises(InputError, match="numbers that change"):
        compiled(needs, effects)

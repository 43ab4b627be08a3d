from fractions import Fraction

import pytest

from satplan.model.formulas import TRUE, And, Atom, Forall, Not, Parameter
from satplan.model.lifted import Case, Effect, TimedLiteral
from satplan.model.numeric import Arithmetic
from satplan.model.source import Source
from satplan.readers import check, read_model

P, Q, FEE = Atom("p"), Atom("q"), Atom("fee", ("?a",))


def task(duration="(= ?duration 2)", condition="()", effect="()", init="", metric="", more=""):
    domain = f"""(define (domain d) (:requirements :fluents) (:types pad) (:constants start - pad)
      (:functions (fee ?a - pad) (pace)) (:predicates (p) (q) (firm ?a - pad) (at ?a ?b - pad))
      (:durative-action hop :parameters (?a - pad)
        :duration {duration}
        :condition {condition}
        :effect {effect}) {more})"""
    problem = f"""(define (problem e) (:domain d) (:objects a - pad)
      (:init (= (fee a) 3) (= (pace) 2) {init}) (:goal (p)) {metric})"""
    return [Source("domain", domain), Source("problem", problem)]


def hop(**parts):
    return read_model(task(**parts)).actions[0]


def test_conditions_and_effects_are_sorted_by_time():
    action = hop(
        condition="(and (at start (p)) (and (over all (not (q))) (at end (and (p) (q)))))",
        effect="(and (at end (p)) (at start (not (p))))",
    )
    assert (action.precondition, action.effects) == (P, (Effect(P, False),))
    assert action.durative == (Not(Q), And((P, Q)), (Effect(P, True),), 2, ())


def test_at_is_a_predicate_and_start_an_object_too():
    model = read_model(task(condition="(at start (at start ?a))", init="(at start a)"))
    assert model.actions[0].precondition == Atom("at", ("start", "?a"))
    assert (model.init, model.timed_literals) == ((Atom("at", ("start", "a")),), ())


@pytest.mark.parametrize(
    ("written", "least", "longest"),
    [
        ("()", 0, None),
        ("(at end (<= ?duration 2.5))", 0, Fraction(5, 2)),
        ("(<= 1 ?duration)", 1, None),
        ("(= ?duration pace)", Atom("pace"), Atom("pace")),
        ("(and (>= ?duration 1) (>= ?duration (fee ?a)))", Arithmetic("max", (1, FEE)), None),
        ("(<= ?duration (/ 6 (- (fee ?a))))", 0, Arithmetic("/", (6, Arithmetic("-", (FEE,))))),
    ],
)
def test_a_duration_becomes_two_bounds(written, least, longest):
    action = hop(duration=written)
    assert (action.duration, action.durative.longest) == ((Case((least,)),), longest)


def test_a_forall_around_timed_parts_binds_each_by_its_own_variable():
    action = hop(
        condition="(forall (?b - pad) (and (at start (firm ?b)) (over all (at ?a ?b))))",
        effect="(forall (?c - pad) (when (at start (firm ?c)) (at end (at ?a ?c))))",
    )
    assert action.precondition == Forall((Parameter("?b", "pad"),), Atom("firm", ("?b",)))
    [(other, _)] = action.durative.invariant.parameters
    assert other != "?b"
    assert action.durative.invariant.body == Atom("at", ("?a", other))
    firm, scope = Atom("firm", ("?c",)), (Parameter("?c", "pad"),)
    assert action.durative.end_effects == (Effect(Atom("at", ("?a", "?c")), True, scope, firm),)


def test_costs_at_either_end_add_up():
    effect = "(and (at start (increase (total-cost) 1)) (at end (increase (total-cost) (fee ?a))))"
    action = hop(effect=effect, metric="(:metric minimize (total-cost))")
    assert action.cost == (Case((1, FEE), TRUE),)


@pytest.mark.parametrize("measure", ["total-time", "(total-time)"])
def test_timed_literals_come_in_order_of_time(measure):
    init, metric = "(at 9 (not (p))) (at 0.5 (p)) (at 0.5 (p))", f"(:metric minimize {measure})"
    literals = read_model(task(init=init, metric=metric)).timed_literals
    assert literals == (TimedLiteral(Fraction(1, 2), P, True), TimedLiteral(9, P, False))


@pytest.mark.parametrize(
    ("parts", "severity", "line", "words"),
    [
        ({"duration": "5"}, "error", 4, "(= ?duration 5)"),
        ({"duration": "(= ?duration -1)"}, "error", 4, "negative"),
        ({"duration": "(= ?duration (fe ?a))"}, "error", 4, "`fee`"),
        ({"duration": "(= ?duration (/ 1 0))"}, "error", 4, "zero"),
        ({"duration": "(= ?duration (* 2))"}, "error", 4, "two values"),
        ({"duration": f"(= ?duration {'(- ' * 5000}1{')' * 5000})"}, "error", 4, "100 levels"),
        ({"duration": "(< ?duration 1)"}, "unsupported", 4, "`<=`"),
        ({"duration": "(and (>= ?duration 3) (<= ?duration 2))"}, "warning", 4, "never run"),
        ({"condition": "(p)"}, "error", 5, "(over all ...)"),
        ({"condition": "(overall (p))"}, "error", 5, "(over all ...)"),
        ({"condition": "(or (at start (p)) (at end (p)))"}, "unsupported", 5, "inside `or`"),
        ({"condition": "(at start (at end (p)))"}, "error", 5, "cannot stand here"),
        ({"effect": "(over all (p))"}, "error", 6, "(at end ...)"),
        ({"effect": "(when (at start (p)) (at end (p)))"}, "unsupported", 6, "two times"),
        ({"effect": "(when (p) (at end (p)))"}, "error", 6, "does not say when"),
        ({"effect": "(increase (pace) (* #t 2))"}, "unsupported", 6, "continuous"),
        ({"more": "(:durative-action b :effect ())"}, "error", 6, "no `:duration`"),
        ({"more": "(:action b :effect (at end (p)))"}, "error", 6, ":durative-action"),
        ({"init": "(at -1 (p))"}, "error", 2, "zero or more"),
        ({"init": "(at 1 (p)) (at 1.0 (not (p)))"}, "error", 2, "both true and false"),
    ],
)
def test_a_mistake_is_placed_and_explained_once(parts, severity, line, words):
    (found,) = check(task(**parts))
    assert (found.severity, found.line) == (severity, line)
    assert words in f"{found.message} {found.hint}"


def test_a_table_may_recommend_but_not_time():
    assert check(task(effect="(at end (p))"), Source("t.pl", "recommended([p], hop(_)).")) == ()
    (found,) = check(task(), Source("t.pl", "duration(hop(_), 4)."))
    assert (found.severity, found.file, found.line) == ("unsupported", "t.pl", 1)

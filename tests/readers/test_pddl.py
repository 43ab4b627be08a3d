import json
from fractions import Fraction
from pathlib import Path

import pytest

from satplan.model.formulas import And, Atom, Exists, Forall, Not, Or, Parameter
from satplan.model.lifted import ONE, Case
from satplan.model.source import InputError, Source
from satplan.readers import check, read_model, read_source
from tasks import IPC, ROOT

METRIC = "(:metric minimize (total-cost))"


def task(domain="", init="", goal="(and)", problem=""):
    declarations = """(:types pad frog) (:functions (fee ?a - pad))
        (:predicates (p) (q) (r) (on ?a - pad) (sits ?f - frog ?a - pad))"""
    return [
        Source("domain", f"(define (domain d) {declarations}\n{domain})"),
        Source(
            "problem",
            f"(define (problem e) (:domain d) (:objects a b - pad kermit - frog)\n"
            f"(:init {init})\n(:goal {goal}) {problem})",
        ),
    ]


def action(precondition="()", effect="()"):
    return f"(:action hop :parameters (?a - pad) :precondition {precondition} :effect {effect})"


@pytest.mark.parametrize(
    "case", sorted((ROOT / "tests" / "cases").glob("*/")), ids=lambda case: case.name
)
def test_each_case_loads_or_fails_where_expected(case):
    expected = json.loads((case / "expected.json").read_text())
    found = check([read_source(case / "domain.pddl"), read_source(case / "problem.pddl")])
    if expected["outcome"] not in ("error", "unsupported"):
        assert found == ()
        return
    first = found[0]
    assert (first.severity, Path(first.file).name) == (expected["outcome"], expected["file"])
    assert first.line == expected.get("line", first.line)
    assert all(word in first.message for word in expected["mentions"])


def test_negation_is_pushed_down_to_atoms():
    goal = "(not (and (imply (p) (q)) (exists (?x - pad) (not (on ?x)))))"
    assert read_model(task(goal=goal)).goal == Or(
        (And((Atom("p"), Not(Atom("q")))), Forall((Parameter("?x", "pad"),), Atom("on", ("?x",))))
    )


def test_a_shadowing_variable_gets_a_name_of_its_own():
    hop = read_model(task(action("(exists (?a - pad) (on ?a))"))).actions[0]
    assert isinstance(hop.precondition, Exists)
    inner = hop.precondition.parameters[0].name
    assert inner != "?a"
    assert hop.precondition.body == Atom("on", (inner,))


def test_nested_effects_gather_their_variables_and_conditions():
    written = "(when (p) (forall (?x - (either pad frog)) (when (q) (not (on ?x)))))"
    model = read_model(task(action(effect=written)))
    (effect,) = model.actions[0].effects
    assert (effect.adds, effect.condition) == (False, And((Atom("p"), Atom("q"))))
    assert model.types[effect.parameters[0].type] == ("a", "b", "kermit")


def test_an_object_declared_twice_has_both_types():
    model = read_model(task(problem="(:objects a - frog)"))
    assert (model.types["frog"], model.types["pad"]) == (("a", "kermit"), ("a", "b"))


def test_strata_follow_the_dependencies():
    axioms = "(:derived (p) (not (q))) (:derived (q) (r)) (:derived (r) (forall (?x) (q)))"
    strata = {axiom.head.name: axiom.stratum for axiom in read_model(task(axioms)).axioms}
    assert strata["q"] == strata["r"] < strata["p"]


def test_costs_are_exact_and_count_only_under_the_metric():
    domain = action(effect="(and (increase (total-cost) 0.1) (increase (total-cost) (fee ?a)))")
    priced = read_model(task(domain, "(= (fee a) 2.5)", problem=METRIC))
    assert priced.actions[0].cost == (Case((Fraction(1, 10), Atom("fee", ("?a",)))),)
    assert priced.functions == {Atom("fee", ("a",)): Fraction(5, 2)}
    unpriced = read_model(task(domain))
    assert (unpriced.actions[0].cost, unpriced.general_cost) == (ONE, False)
    assert "metric" in unpriced.warnings[0].message


@pytest.mark.parametrize(
    ("sources", "mention"),
    [
        (task("(:derived (p) (not (q))) (:derived (q) (p))"), "negation"),
        (task("(:derived (p) (q))" + action(effect="(p)")), "derived"),
        (task("(:derived (p) (q))", init="(p)"), "derived"),
        (task(init="(sits a kermit)"), "has type"),
        (task(action("(sits ?a ?a)")), "has type"),
        (task(init="(p) (not (p))"), "both true and false"),
        (task(init="(on ?x)"), "?x"),
        (task(init="(= (fee a) 1) (= (fee a) 2)"), "another value"),
        (task(action(effect="(increase (total-cost) -1)")), "negative"),
        (task(action(effect="(or (p) (q))")), "condition"),
        (task(action(effect="(p) (q)")), "keyword"),
        (task("(:action hop :preconditions (p))"), ":preconditions"),
        (task("(:action hop :parameters (?a ?a))"), "twice"),
        (task("(:types x - y y - x)"), "subtypes of each other"),
        (task(goal="(p) (q)"), "one condition"),
        (task(action("(p))")), "closes too much"),
        (task(goal="(and (p) (or (q) " * 200 + "))" * 200), "nested deeper"),
        (task()[:1], "no problem"),
        (task(problem="(:objects caf\ufffd)"), "UTF-8"),
    ],
)
def test_mistakes_are_errors_with_hints(sources, mention):
    with pytest.raises(InputError) as raised:
        read_model(sources)
    first = raised.value.diagnostics[0]
    assert (first.severity, mention in first.message, bool(first.hint)) == ("error", True, True)


@pytest.mark.parametrize(
    ("sources", "feature"),
    [
        (task("(:process swim)"), "processes"),
        (task(goal="(preference dry (p))"), "preferences"),
        (task(problem="(:constraints (always (p)))"), "constraints"),
        (task("(:functions (home) - pad)"), "object fluents"),
        (task(action(effect="(when (p) (increase (total-cost) 1))")), "costs inside"),
        (task(action("(= (fee ?a) 1)")), "numeric"),
        (task(problem="(:metric maximize (total-cost))"), "metrics"),
    ],
)
def test_features_beyond_classical_planning_are_named(sources, feature):
    (found,) = check(sources)
    assert (found.severity, feature in found.message) == ("unsupported", True)


def test_a_mismatch_that_domain_and_problem_share_only_warns():
    model = read_model(task(action("(sits ?a ?a)"), init="(sits a a)"))
    assert [found.file for found in model.warnings] == ["domain", "problem"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_every_mistake_is_listed_at_its_place(line_end):
    sources = task(f"; (İ{line_end}\t" + action("(SIST ?a)"), goal="(on kermt)")
    found = check([Source(name, text.replace("\n", line_end, 2)) for name, text in sources])
    assert [(each.file, each.hint) for each in found] == [
        ("domain", "did you mean `sits`?"),
        ("problem", "did you mean `kermit`?"),
    ]
    assert [(each.line, each.column) for each in found] == [(4, 53), (3, 12)]
    assert found[0].excerpt[found[0].caret :].startswith("SIST")


def test_accents_compare_however_they_are_composed():
    model = read_model(task(init="(on\u00a0CAFE\u0301)", problem="(:objects café - pad)"))
    assert model.init == (Atom("on", ("café",)),)


def test_long_chains_of_one_connective_are_one_level():
    goal = "(and (p) (not (not " * 3000 + "(q)" + ")))" * 3000
    assert len(read_model(task(goal=goal)).goal.parts) == 3001


def test_one_text_may_hold_both_definitions():
    joined = Source("text", "".join(source.text for source in task(init="(p)")))
    assert read_model([joined]).init == (Atom("p"),)


def test_a_domain_can_be_checked_alone():
    assert check(task(action("(on ?a)"))[:1]) == ()


@pytest.mark.skipif(not IPC.exists(), reason="needs the competition tasks")
def test_one_task_of_each_competition_domain_loads_cleanly():
    pairs = [line.split() for line in (IPC / "first.tsv").read_text().splitlines()]
    for pair in {pair[0].split("/")[0]: pair for pair in reversed(pairs)}.values():
        assert check([read_source(IPC / name) for name in pair]) == ()

import json
from fractions import Fraction
from pathlib import Path

import pytest

import satplan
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
        for warning, words in zip(found, expected.get("warnings", ()), strict=True):
            assert (warning.severity, words in warning.message) == ("warning", True)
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
        (task(action(effect="(or (p) (q))")), "condition"),
        (task(action(effect="(p) (q)")), "keyword"),
        (task("(:action hop :preconditions (p))"), ":preconditions"),
        (task("(:action hop :parameters (?a ?a))"), "twice"),
        (task("(:types x - y y - x)"), "subtypes of each other"),
        (task(goal="(p) (q)"), "one condition"),
        (task(action("(p))")), "closes too much"),
        (task(goal="(and (p) (or (q) " * 200 + "))" * 200), "nested deeper"),
        (task()[:1], "no problem"),
        (task(action("(on ghost)")), "`ghost` is not declared"),
        (task("(:action hop :parameters (?a) :vars (?a))"), "twice"),
        (task("(:axiom :context (q))"), ":implies"),
        (task("(:axiom :context (q) :implies (p))" + action(effect="(p)")), "derived"),
        (task(action(effect="(increase (total-cost) (+ 2,5 1))")), "2,5"),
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
        (task("(:axiom :context (q) :implies (not (p)))"), "negation"),
        ([Source("output.sas", "begin_version\n3\nend_version\n")], "SAS+"),
        (task(goal="(or (q) (preference dry (p)))"), "preferences"),
        (task(problem="(:constraints (hold-after 1 (p)))"), "constraints"),
        (task("(:functions (home) - pad)"), "object fluents"),
        (task(action(effect="(increase (fee ?a) (* #t 2))"), "(= (fee a) 1)"), "continuous"),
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


def test_a_domain_alone_may_name_objects_of_a_problem():
    found = check(task(action("(and (on a) (= ?a 7) (on ?b))"))[:1])
    assert [each.severity for each in found] == ["error", "warning", "warning"]
    assert "?b" in found[0].message


def durative(condition="()", effect="()", duration="(= ?duration 1)"):
    return f"(:durative-action hop :duration {duration} :condition {condition} :effect {effect})"


@pytest.mark.parametrize(
    ("sources", "keyword"),
    [
        (task(action("(adn (p) (q))")), "and"),
        (task(action("(ro (p) (q))")), "or"),
        (task(action("(exist (?x) (on ?x))")), "exists"),
        (task(action(effect="(nto (p))")), "not"),
        (task(action(effect="(wehn (p) (q))")), "when"),
        (task(action(effect="(incrase (total-cost) 1)")), "increase"),
        (task(init="(adn (p) (q))"), "and"),
        (task(goal="(implies (p) (q))"), "imply"),
        (task(durative("(adn (at start (p)))")), "and"),
        (task(durative("(overall (p))")), "over all"),
        (task(durative("(at strat (p))")), "at start"),
        (task(durative(effect="(adn (at end (p)))")), "and"),
        (task(durative(duration="(adn (>= ?duration 1))")), "and"),
    ],
)
def test_a_misspelt_keyword_is_suggested(sources, keyword):
    first = check(sources)[0]
    assert (first.severity, first.hint) == ("error", f"did you mean `{keyword}`?")


def test_an_unknown_requirement_is_a_warning():
    sources = task("(:requirements :strips :typng :adl)", problem="(:requirements strips)")
    hints = [found.hint for found in read_model(sources).warnings]
    assert hints == ["did you mean `:typing`?", "did you mean `:strips`?"]


def test_commas_part_names_and_variables():
    plain = "(:action hop :parameters (?f - frog ?a ?b - pad) :effect (sits ?f ?a))"
    commas = "(:action hop :parameters (?f - frog, ?a,?b - pad) :effect (sits ?f, ?a))"
    written = task(commas, "(sits kermit,a), (p)")
    assert read_model(written) == read_model(task(plain, "(sits kermit a) (p)"))


@pytest.mark.parametrize("root", ["", "thing - object"])
def test_object_may_be_an_ordinary_subtype(root):
    domain = f"(:types object robot - thing box - object {root})"
    domain += "(:action take :parameters (?o - object ?t - thing ?any))"
    model = read_model(task(domain, problem="(:objects c - box r - robot ball - object)"))
    members = [model.types[each.type] for each in model.actions[0].parameters]
    assert members == [("c", "ball"), ("c", "r", "ball"), ("a", "b", "kermit", "c", "r", "ball")]


def test_plans_leave_out_the_vars_of_an_action():
    case = ROOT / "tests" / "cases" / "action-with-vars"
    files = case / "domain.pddl", case / "problem.pddl"
    result = satplan.solve(files)
    assert result.plan.actions == ("(ride s2)", "(ride s3)")
    assert satplan.validate(files, result).status == "valid"
    assert satplan.validate(files, ["(ride s3)"]).status == "invalid"


@pytest.mark.parametrize(
    ("goal", "status"),
    [
        ("(and (sits kermit a) (p) (same a a))", "solved"),
        ("(sits kermit b)", "unsolvable"),
        ("(same a b)", "unsolvable"),
    ],
)
def test_an_axiom_may_imply_facts_with_objects_and_repeated_variables(goal, status):
    domain = """(:predicates (same ?x ?y)) (:action land :effect (on b))
        (:axiom seated :vars (?f - frog ?x - pad) :context (on ?x) :implies (and (sits ?f a) (p)))
        (:axiom :vars (?x - pad) :implies (same ?x ?x))"""
    assert satplan.solve(read_model(task(domain, goal=goal))).status == status


@pytest.mark.skipif(not IPC.exists(), reason="needs the competition tasks")
def test_one_task_of_each_competition_domain_loads_cleanly():
    pairs = [line.split() for line in (IPC / "first.tsv").read_text().splitlines()]
    for pair in {pair[0].split("/")[0]: pair for pair in reversed(pairs)}.values():
        assert check([read_source(IPC / name) for name in pair]) == ()

"""What validation, nets and charts say of numbers."""

import json
import subprocess
import sys
from fractions import Fraction
from xml.etree import ElementTree

import pytest

import satplan
from satplan.model.source import Source
from satplan.plans.plan import causal_chunks
from satplan.render.findings import findings_data, findings_text

DOMAIN = """(define (domain shop) (:requirements :adl :numeric-fluents :derived-predicates)
  (:predicates (rich)) (:functions (cash) (price) (stock ?o) (tip) (seen))
  (:derived (rich) (> (cash) 9))
  (:action work :parameters (?o) :effect (increase (cash) 2))
  (:action buy :parameters (?o) :precondition (>= (cash) (* 2 (price)))
    :effect (and (decrease (cash) 3) (increase (stock ?o) 1)))
  (:action reset :effect (assign (cash) 0))
  (:action count :effect (increase (seen) (cash)))
  (:action boast :precondition (rich) :effect (increase (seen) 1))
  (:action share :effect (assign (tip) (/ 1 (cash))))
  (:action take :effect (increase (cash) (tip))))"""


def problem(goal="(and)", metric=""):
    return f"""(define (problem p) (:domain shop) (:objects a b) (:goal {goal}) {metric}
      (:init (= (cash) 1) (= (price) 1.5) (= (stock a) 0) (= (stock b) 0) (= (seen) 0)))"""


def shop(*given):
    return satplan.parse(DOMAIN, problem(*given))


def told(plan, *given):
    return findings_text(satplan.validate(shop(*given), plan).findings)


def test_a_failed_comparison_comes_with_its_values_and_who_left_them():
    findings = satplan.validate(shop(), ["(work a)", "(buy a)", "(buy b)"]).findings
    assert findings_text(findings).splitlines()[3:] == [
        "  (buy b) on line 3 needs (>= (cash) (* 2 (price)))",
        "  that compares 0 with 3",
        "  (cash) is 0, last changed by (buy a) on line 2",
        "  (price) is 1.5, as in the initial state",
    ]
    failure, buyer = (
        findings_data(findings)["failure"],
        {"index": 1, "action": "(buy a)", "line": 2},
    )
    assert failure["last_changed_by"] == buyer | {"fact": "(= (cash) 0)"}
    assert failure["comparisons"] == [{"comparison": failure["fact"], "left": 0, "right": 3}]
    assert failure["values"] == [
        {"term": "(cash)", "value": 0, "last_changed_by": buyer},
        {"term": "(price)", "value": 1.5, "last_changed_by": None},
    ]
    assert findings.failure.numbers.values[1].value == Fraction(3, 2)


@pytest.mark.parametrize(
    ("plan", "task", "words"),
    [
        (["(boast)"], (), "needs (rich)\n  (> (cash) 9) compares 1 with 9\n  (cash) is 1, as in"),
        (["(take)"], (), "needs a value for (tip)\n  (tip) has no value"),
        (["(reset)", "(share)"], (), "(cash), which is 0\n  (cash) is 0, last changed by (reset)"),
        (["(reset)"], ["(< (/ 1 (cash)) 2)"], "it divides by (cash), which is 0"),
        (["(reset)"], ["(exists (?o) (> (stock ?o) 0))"], "(> (stock b) 0) compares 0 with 0"),
        (["(reset)"], ["(and)", "(:metric minimize (tip))"], "the goal needs a value for (tip)"),
        (["(work a)"], ["(and)", "(:metric maximize (/ (cash) 4))"], "0.75 (a metric to maximise)"),
        (["(work a) | (work b) | (work a)"], (), "Valid"),
        (
            ["(count) | (work a)"],
            (),
            "(work a) on line 1 changes (cash), which (count) on line 1 r",
        ),
        (
            ["(work a) | (reset)"],
            (),
            "(reset) on line 1 sets (cash), which (work a) on line 1 chan",
        ),
    ],
)
def test_the_verdict_is_worded_for_numbers(plan, task, words):
    assert words in told(plan, *task)


def test_a_step_of_many_repeats_is_proven_beyond_repair():
    step = " | ".join(["(work a)", "(buy a)"] * 20)
    assert satplan.validate(shop(), [step], fix=True).fixable is False


def test_edges_and_chunks_credit_the_changes_that_help():
    plan = ["(work a)", "(work b)", "(work a)", "(buy a)", "(buy b)", "(count)"]
    net = satplan.net(shop("(and (>= (stock a) 1) (>= (stock b) 1) (> (seen) 0))"), plan)
    price = "(>= (cash) (* 2 (price)))"
    assert [edge[:4] for edge in net.edges] == [
        *((worker, 3, "enables", price) for worker in range(3)),
        (3, 4, "protects", price),
        (4, 5, "enables", "(cash)"),
    ]
    assert causal_chunks(net)[:4] == (*[((price,), 3)] * 3, (("(>= (stock a) 1)",), None))


def test_thousands_of_repeats_keep_the_net_in_proportion():
    net = satplan.net(shop(), ["(work a)"] * 1000 + ["(count)"] * 1000)
    assert len(net.edges) < 2000 and len(net.links) <= 2000
    assert "interferes: repeat of (work a)" in repr(net)


def tips(svg):
    return [title.text for title in ElementTree.fromstring(svg).findall(".//{*}title")]


@pytest.fixture(scope="module")
def net():
    return satplan.net(shop(), ["(work a)", "(work b)", "(buy a)", "(share)"])


@pytest.mark.parametrize("chart", ["pert", "gantt", "levels"])
def test_a_saved_net_draws_the_levels_that_are_named(net, chart):
    drawn = net.render("svg", chart, ["CASH", "stock(a)", "tip"])
    assert "(cash) is 5 at 1, after 1. (work a), 2. (work b)" in tips(drawn)
    assert "(tip) is 0.5 at 3, after 4. (share)" in tips(drawn)
    loaded = satplan.load_net(Source("net", net.render("json")))
    assert loaded.levels == net.levels
    assert loaded.render("svg", chart, ["cash", "stock", "(tip)"]) == drawn
    assert ("(cash) is 1 at first" in tips(net.render("svg", chart))) == (chart == "levels")


def test_a_number_that_the_plan_leaves_alone_is_refused_with_those_that_it_changes(net):
    with pytest.raises(satplan.UsageError, match=r"'price'; it changes \(cash\), \(stock a\)"):
        net.render("html", levels="price")


@pytest.mark.parametrize(
    "changes",
    [[], 3, [{"action": 9, "value": 1}], [{"action": 1, "value": 1}] * 2, [{"action": 1}]],
)
def test_damaged_levels_are_refused(net, changes):
    data = json.loads(net.render("json"))
    data["levels"][0]["changes"] = changes
    with pytest.raises(satplan.InputError, match=r"levels\[0\].changes"):
        satplan.load_net(Source("net", json.dumps(data)))


def test_solve_and_net_take_levels(tmp_path):
    (tmp_path / "d.pddl").write_text(DOMAIN)
    (tmp_path / "p.pddl").write_text(problem("(> (stock a) 0)"))

    def run(line):
        command = [sys.executable, "-m", "satplan", *line.split()]
        return subprocess.run(command, capture_output=True, text=True, check=False, cwd=tmp_path)

    assert run("solve d.pddl p.pddl --level cash").returncode == 2
    assert (
        run("solve d.pddl p.pddl --level cash --net a.html --plan-file plan --jobs 1").returncode
        == 0
    )
    assert "(cash) is 1 at first" in (tmp_path / "a.html").read_text()
    assert "Level of (cash):\n  at first: 1" in run("net d.pddl p.pddl plan --level cash").stdout

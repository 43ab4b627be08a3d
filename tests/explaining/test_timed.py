import json
import re
from collections import Counter
from fractions import Fraction

import pytest

import satplan
from oracle.durative import DurativeTask
from satplan.explaining.explainer import explanations
from satplan.explaining.explanation import Question
from satplan.render.explanations import explanation_data, explanation_text
from tasks import ROOT

DOMAIN, PROBLEM = (
    (ROOT / "domains" / "canal" / name).read_text() for name in ("domain.pddl", "problem.pddl")
)
CELLAR = """(define (domain cellar) (:predicates (wire) (unused) (lit) (mended ?f))
  (:durative-action strike :parameters () :duration (= ?duration {})
    :condition (at start (unused))
    :effect (and (at start (not (unused))) (at start (lit)) (at end (not (lit)))))
  (:durative-action mend :parameters (?f) :duration (= ?duration 2)
    :condition (and (over all (lit)) {}) :effect (and (at end (mended ?f)) {})))"""
FUSES = """(define (problem p) (:domain cellar) (:objects f g) (:init (wire) (unused))
  (:goal (and (mended f) (mended g))))"""
SEEDS = range(20)
MADE_UP = re.compile(r"under way|held (True|False)|moment \d|value of|time passes|invariant of")


def canal(old="", new=""):
    return satplan.texts(DOMAIN, PROBLEM.replace(old, new))


def explained(task, seconds=1.0):
    *_, found = explanations(Question(seconds), satplan.parse(*task))
    assert not MADE_UP.search(explanation_text(found) + json.dumps(explanation_data(found)))
    return found


def hurried(seed):
    """In every other task, the actions must end before a timed literal takes `s` away."""
    task = DurativeTask(seed)
    if seed % 2:
        for act in task.actions:
            (act.end if act.lengths else act.start).needs["s"] = True
            for snap in (act.start, act.end):
                snap.sets.pop("s", None)
        task.init, task.literals = task.init | {"s"}, {2: {"s": False}}
    return task


def changed_by(fix, seed):
    task = hurried(seed)
    facts = {re.search(r"\((\w)\)", item)[1] for item in fix.items if "(" in item}
    if fix.kind == "add":
        task.init |= facts
    elif fix.kind == "drop":
        task.goal = {fact: value for fact, value in task.goal.items() if fact not in facts}
    for subject, direction, _, old, new in fix.retimings:
        old, new = int(old * 100), int(new * 100)
        if direction in ("later", "earlier"):
            fact = re.search(r"\((\w)\)", subject)[1]
            value = task.literals[old].pop(fact)
            task.literals.setdefault(new, {})[fact] = value
        else:
            act = task.actions[place := int(subject[1:])]
            lengths = range(min(act.lengths[0], new), max(act.lengths[-1], new) + 1)
            task.actions[place] = act._replace(lengths=lengths)
    return task


def test_claims_and_fixes_on_random_tasks_agree_with_trying_everything():
    kinds = Counter()
    for seed in SEEDS:
        task = hurried(seed)
        found = explained(task.texts, 0.2)
        if found.status == "unsolvable":
            task.goal = {
                f: v for f, v in task.goal.items() if f"({f})" in str(found.conflicting_goals)
            }
            assert task.least_makespan() is None, seed
        for fix in found.fixes:
            schedule = fix.plan.schedule
            rows = zip(schedule.actions, schedule.times, strict=True)
            plan = [(a.name.strip("()"), t.earliest * 100, a.duration * 100) for a, t in rows]
            plan = [(name, int(start), int(length)) for name, start, length in plan]
            assert changed_by(fix, seed).admits(plan), seed
            kinds[fix.kind] += 1
    assert all(kinds[kind] for kind in ("add", "drop", "retime"))


def test_a_missed_deadline_is_named_with_a_time_that_does():
    stages = explanations(
        Question(10), satplan.parse(DOMAIN, PROBLEM.replace("(at 25 ", "(at 17 "))
    )
    found = next(
        each for each in stages if any(fix.items == ("(road-quiet)",) for fix in each.fixes)
    )
    assert found.timing_only and "only the timing" in explanation_text(found)
    assert "Let (not (road-quiet)) come at 18.01 instead of 17" in explanation_text(found)
    (opening,) = explanation_data(found)["fixes"][1]["retime"]
    assert (opening["direction"], opening["old"]) == ("earlier", 10) and opening["new"] < 9
    assert satplan.solve(canal("(at 25 ", "(at 18.01 ")).status == "solved"


def test_a_duration_that_is_too_short_is_named():
    found = explained([CELLAR.format(1.5, "", ""), FUSES])
    assert found.timing_only and found.conflicting_goals == ("(mended f)",)
    assert [fix.retimings for fix in found.fixes[:2]] == [
        (("strike", "longer", Fraction(1, 2), Fraction(3, 2), 2),),
        (("mend", "shorter", Fraction(1, 2), 2, Fraction(3, 2)),),
    ]


def test_a_computed_duration_is_named_with_the_time_to_save():
    found = satplan.explain(canal("(speed barge) 80", "(speed barge) 40"))
    assert "Let each `sail` be up to 1.51 shorter" in explanation_text(found)


def test_what_no_timing_would_mend_is_not_blamed_on_it():
    found = explained([CELLAR.format(9, "(at start (wire))", "(at start (not (wire)))"), FUSES])
    assert (found.status, found.timing_only) == ("unsolvable", False)
    assert found.shortage[:2] == ("wire", "(wire)") and not found.shortage.renewable
    found = explained([DOMAIN, PROBLEM.replace("(moored launch)", "(at barge below)")])
    assert set(found.invariant) >= {"(moored barge)", "(at barge below)", "(at barge wharf)"}


@pytest.mark.parametrize(
    ("missing", "root"),
    [
        ("(stationed keeper lift-bridge)", "(stationed keeper lift-bridge)"),
        ("(= (speed barge) 80)", "a value for (speed barge)"),
    ],
)
def test_the_root_cause_is_in_the_words_of_the_task(missing, root):
    chain = satplan.root_cause(canal(missing), 60)
    assert chain.root == root and not MADE_UP.search(str(chain))


def test_questions_are_answered_in_time():
    plan = satplan.solve(canal())
    found = satplan.explain(canal(), plan=plan, why="hold-up keeper lift-bridge")
    assert found.purposes[0].without.endswith("lacks (raised lift-bridge)")
    found = satplan.explain(canal(), why_not="sail barge boathouse below")
    assert found.alternative.chain.root == "(at barge boathouse)"
    task = canal("(berth basin)", "(berth basin) (berth wharf)")
    found = satplan.explain(task, why_not="moor barge basin", time_limit=2)
    assert "(moor barge basin)" in found.alternative.plan.actions
    assert "ends at 18.02" in explanation_text(found)


def test_a_horizon_is_refused():
    assert satplan.explain(canal(), horizon=3).status == "unsupported"

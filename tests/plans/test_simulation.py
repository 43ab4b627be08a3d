import json
import os
from collections import Counter
from fractions import Fraction
from random import Random

import pytest

import satplan
from compare_with_val import verdicts
from oracle.durative import DurativeTask
from referee import val_accepts
from satplan.api.loading import plan_source
from satplan.model.lifted import Step
from satplan.plans.replay import InvalidPlan
from satplan.plans.retiming import retimings
from satplan.plans.simulation import Simulation, TimedStep
from satplan.render.findings import findings_data, findings_text
from satplan.render.reports import result_data
from satplan.render.text import timed_lines
from tasks import ROOT

CANAL = [ROOT / "domains" / "canal" / name for name in ("domain.pddl", "problem.pddl")]
HASTY = CANAL[0].with_name("hasty.plan")
VALID = [
    "0: (sail barge wharf below) [11.25]",
    "0: (sail launch boathouse below) [4]",
    "11: (hold-up keeper lift-bridge) [10]",
    "11: (pass launch lift-bridge below basin) [4]",
    "17: (pass barge lift-bridge below basin) [4]",
    "22: (moor launch basin)",
    "22: (moor barge basin)",
]
SWITCHES = (
    """(define (domain d) (:predicates (p) (q) (r) (safe)) (:derived (safe) (or (p) (q)))
      (:action flip :parameters () :effect (when (r) (not (p))))
      (:action arm :parameters () :effect (r))
      (:action look :parameters () :precondition (p) :effect (q))
      (:durative-action guard :parameters () :duration (= ?duration 4)
        :condition (over all (safe)) :effect (at end (not (r)))))""",
    "(define (problem e) (:domain d) (:init (p)) (:goal (and)))",
)
needs_val = pytest.mark.skipif("SATPLAN_VAL" not in os.environ, reason="SATPLAN_VAL is not set")


@pytest.fixture(scope="module")
def canal():
    return satplan.load(*CANAL)


def changed(line, text):
    return [*VALID[: line - 1], text, *VALID[line:]]


def random_plans(seeds, each):
    """Names, starts and durations, in hundredths."""
    for seed in range(seeds):
        task, rng = DurativeTask(seed), Random(seed)
        model = satplan.parse(*task.texts)
        for _ in range(each if model.temporal else 0):
            acts = rng.choices(task.actions, k=rng.randint(1, 3))
            plan = [(a.name, rng.randint(0, 6), rng.choice(a.lengths or [0])) for a in acts]
            if len({(name, start + length) for name, start, length in plan}) == len(plan):
                yield task, model, plan


def timed(plan):
    return [
        TimedStep(Step(int(name[1:]), ()), Fraction(start, 100), Fraction(length, 100))
        for name, start, length in plan
    ]


def holds(model, plan):
    try:
        return Simulation(model, timed(plan)).checked().cost == len(plan)
    except InvalidPlan:
        return False


def test_replay_agrees_with_the_oracle():
    seen = Counter((holds(m, plan), task.admits(plan)) for task, m, plan in random_plans(80, 20))
    assert set(seen) == {(True, True), (False, False)}
    assert seen[True, True] > 25


def test_new_times_are_valid_and_mend_some_plans():
    mended = 0
    for task, model, plan in random_plans(60, 10):
        for schedule in retimings(model, timed(plan)):
            rows = zip(schedule.actions, schedule.times, strict=True)
            new = [(a.name[1:-1], int(t.earliest * 100), int(a.duration * 100)) for a, t in rows]
            assert task.admits(new)
            assert sorted(name for name, _, _ in new) == sorted(name for name, _, _ in plan)
            mended += not task.admits(plan)
    assert mended > 10


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        (VALID, "Valid: timed plan of 7 actions, cost 7, makespan 22."),
        (changed(1, "0: (sail barge wharf below) [11.259]"), "Valid"),
        (changed(1, "0: (sail barge wharf below) [11.27]"), "line 1 takes 11.25, not 11.27"),
        (changed(1, "0: (sail barge wharf below)"), "the plan gives no duration"),
        (changed(3, "11: (hold-up keeper lift-bridge) [11]"), "takes 2 to 10, not 11"),
        (changed(7, "21.0005: (moor barge basin)"), "22.\nIt relies on a gap of 0.0005"),
        (changed(7, "21: (moor barge basin)"), "the end of (pass barge lift-bridge below"),
        (
            changed(3, "11: (hold-up keeper lift-bridge) [9]"),
            "the `over all` condition of (pass barge lift-bridge below basin) on line 5 needs "
            "(raised lift-bridge) at time 20\n"
            "  last changed by the end of (hold-up keeper lift-bridge) on line 3 at time 20",
        ),
        (
            [*VALID, "24: (hold-up keeper lift-bridge) [2]"],
            "last changed by a timed literal at time 25, which left (not (road-quiet))",
        ),
    ],
)
def test_findings_name_the_event_and_its_time(canal, plan, words):
    findings = satplan.validate(canal, plan).findings
    assert words in findings_text(findings)
    assert json.dumps(findings_data(findings))


@pytest.mark.parametrize(
    ("plan", "status"),
    [
        (["1: (flip)", "1: (look)"], "invalid"),
        (["1: (flip)", "1.0001: (look)"], "valid"),
        (["0: (guard) [4]", "1: (look)", "2: (arm)", "3: (flip)"], "valid"),
        (["0: (guard) [4]", "2: (arm)", "3: (flip)"], "invalid"),
    ],
)
def test_any_effect_may_conflict_and_an_invariant_may_change_its_support(plan, status):
    assert satplan.validate(satplan.texts(*SWITCHES), plan).status == status


def test_the_goal_is_tested_after_the_last_timed_literal():
    problem = "(define (problem e) (:domain d) (:init (at 50 (not (r)))) (:goal (r)))"
    failure = satplan.validate(satplan.texts(SWITCHES[0], problem), ["0: (arm)"]).findings.failure
    assert (failure.at, failure.changed_by.event, failure.changed_by.time) == (None, "literals", 50)


def test_a_plan_is_re_timed_and_its_net_is_saved_and_loaded(canal, tmp_path):
    result = satplan.validate(canal, HASTY, fix=True)
    assert (result.status, result.fixed.makespan) == ("fixed", Fraction("18.02"))
    result.fixed.save(path := tmp_path / "net.json")
    assert satplan.load_net(path) == result.fixed == satplan.net(canal, path)
    data = json.loads(path.read_text())
    data["actions"][3]["duration"] = 9
    path.write_text(json.dumps(data))
    with pytest.raises(satplan.InputError, match="no times keep"):
        satplan.load_net(path)


def test_a_plan_without_times_gets_ones_at_which_its_actions_overlap(canal):
    bare = [line.split(": ")[1].split(" [")[0] for line in VALID]
    assert satplan.validate(canal, bare, fix=True).status == "fixed"


def test_a_plan_that_needs_close_events_has_a_net_with_its_own_gap():
    task = satplan.texts(
        """(define (domain d) (:predicates (open) (in) (out))
          (:action enter :parameters () :precondition (open) :effect (in))
          (:action leave :parameters () :precondition (and (open) (in)) :effect (out)))""",
        "(define (problem e) (:domain d) (:init (at 1 (open)) (at 1.009 (not (open))))"
        " (:goal (out)))",
    )
    net = satplan.net(task, ["1.003: (enter)", "1.007: (leave)"])
    assert [times.earliest for times in net.times] == [Fraction("1.002"), Fraction("1.004")]
    assert satplan.validate(task, timed_lines(net)).status == "valid"


def test_re_ordering_finds_the_best_order_of_the_same_durative_actions():
    """Two jobs share an oven and then cool. The one that cools for longer should bake first."""
    task = satplan.parse(
        """(define (domain d) (:predicates (free) (baked ?x) (cool ?x)) (:functions (heat ?x))
          (:durative-action bake :parameters (?x) :duration (= ?duration 2)
            :condition (at start (free))
            :effect (and (at start (not (free))) (at end (free)) (at end (baked ?x))))
          (:durative-action rest :parameters (?x) :duration (= ?duration (heat ?x))
            :condition (at start (baked ?x)) :effect (at end (cool ?x)))
          (:action fan :parameters (?x) :effect (cool ?x)))""",
        """(define (problem e) (:domain d) (:objects bun pie)
          (:init (free) (= (heat bun) 1) (= (heat pie) 9)) (:goal (and (cool bun) (cool pie))))""",
    )
    actions = ["(bake bun) [2]", "(bake pie) [2]", *["(rest bun) [1]"] * 2, "(rest pie) [9]"]
    plan = [f"{3 * place}: {action}" for place, action in enumerate(actions)]
    net = satplan.net(task, plan, reorder=True)
    assert (net.effort.first_length, net.makespan) == (Fraction("13.02"), Fraction("11.01"))
    assert net.effort.proof == "shortest"
    assert sorted(action.name for action in net.actions) == [each[:-4] for each in actions]
    assert satplan.validate(task, timed_lines(net)).status == "valid"
    assert {link.fact.split()[0] for link in net.links} == {"(free)", "(baked", "(cool"}


def test_a_result_and_its_json_serve_as_plans(canal):
    result = satplan.solve(canal, jobs=1)
    assert plan_source(result).text.startswith("0.000: (sail ")
    for plan in (result, [json.dumps(result_data(result))]):
        assert satplan.validate(canal, plan).findings.makespan == result.plan.schedule.makespan


def test_what_cannot_take_a_temporal_task_says_so(canal, tmp_path):
    assert satplan.compile_rules(canal).status == "unsupported"
    for command in (
        lambda: satplan.table(canal),
        lambda: satplan.compare(canal),
        lambda: satplan.encode(canal, tmp_path / "cnf", horizon=1),
    ):
        with pytest.raises(satplan.InputError, match=r"unsupported: .* cannot take durative"):
            command()


@needs_val
def test_val_agrees_on_damaged_timed_plans():
    found = verdicts(os.environ["SATPLAN_VAL"], CANAL, rounds=12)
    assert {(ours, theirs) for _, _, ours, theirs in found} == {(True, True), (False, False)}


@needs_val
def test_val_agrees_on_random_plans(tmp_path):
    files = [tmp_path / name for name in ("domain", "problem")]
    seen = set()
    for task, model, plan in random_plans(30, 5):
        domain, problem = task.texts
        domain = domain.replace("(:predicates", "(:requirements :adl :time) (:predicates")
        # VAL cannot read an empty invariant.
        domain = domain.replace("(over all (and ))", "")
        lines = [f"{at / 100}: ({name}) [{took / 100}]" for name, at, took in plan]
        texts = domain.replace(":precondition", ":parameters () :precondition"), problem
        for file, text in zip(files, texts, strict=True):
            file.write_text(text)
        seen.add((holds(model, plan), val_accepts(os.environ["SATPLAN_VAL"], files, lines)))
    assert seen == {(True, True), (False, False)}


def jobs(count):
    """Chains of three jobs, whose precedence is a static branch, and whose times often collide."""
    names = [f"j{number}" for number in range(count)]
    init = [f"(before j{n} j{n + 1})" for n in range(count - 1) if n % 3 < 2]
    init += [f"(= (hours j{n}) {1 + n % 4 / 100})" for n in range(count)]
    return (
        """(define (domain jobs) (:requirements :adl :durative-actions :fluents) (:types job)
          (:predicates (before ?a ?b - job) (done ?j - job)) (:functions (hours ?j - job))
          (:durative-action work :parameters (?j - job) :duration (= ?duration (hours ?j))
            :condition (at start (forall (?p - job) (imply (before ?p ?j) (done ?p))))
            :effect (at end (done ?j))))""",
        f"""(define (problem p) (:domain jobs) (:objects {" ".join(names)} - job)
          (:init {" ".join(init)}) (:goal (forall (?j - job) (done ?j))))""",
    )


def test_no_end_coincides_with_a_start_that_val_would_have_it_disturb():
    schedule = satplan.solve(satplan.texts(*jobs(24))).plan.schedule
    assert schedule.makespan < Fraction("3.2")
    assert not {t.earliest for t in schedule.times} & {t.finish for t in schedule.times}


@needs_val
def test_val_accepts_plans_with_static_branches_and_coinciding_starts(tmp_path):
    files = [tmp_path / name for name in ("domain", "problem")]
    sofa = ROOT / "tests" / "cases" / "starts-must-coincide"
    for texts in jobs(24), [(sofa / f"{file.name}.pddl").read_text() for file in files]:
        for file, text in zip(files, texts, strict=True):
            file.write_text(text)
        plan = satplan.solve(satplan.texts(*texts), optimize="makespan", time_limit=2).plan
        assert val_accepts(os.environ["SATPLAN_VAL"], files, timed_lines(plan.schedule))

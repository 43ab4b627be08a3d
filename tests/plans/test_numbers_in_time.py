import os
from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest

import satplan
from oracle.schedule_generator import random_plans, random_schedule
from oracle.schedules import plan_text
from referee import val_accepts
from rovers import PLAN, RANGED, ROVERS, TWO
from satplan.model.lifted import Step
from satplan.model.source import Source
from satplan.plans.plan import checked_events
from satplan.plans.simulation import Simulation, timed_steps
from satplan.plans.validation import WrittenPlan
from satplan.render.findings import findings_text
from satplan.render.nets import level_lines
from satplan.render.text import timed_lines
from satplan.semantics.snap import TICKS, Event

SEEDS = int(os.environ.get("SATPLAN_SEEDS", "8"))


def written(task, lines):
    return WrittenPlan(satplan.parse(*task), Source("plan", "\n".join(lines)))


def events(model, *calls):
    """Each action from its start to its end, after the one moment."""
    names = [action.call.name for action in model.actions]
    steps = [Step(names.index(name), tuple(rest)) for name, *rest in map(str.split, calls)]
    own = [Event(kind, step) for step in steps for kind in ("start", "end")]
    return [Event("literals", Step(0, ())), *own]


def sampled(seeds):
    for seed in range(seeds):
        task = random_schedule("timed-numbers", seed)
        model = satplan.parse(*task.texts)
        for rows in random_plans(task, Random(seed), 8) if model.temporal else ():
            yield task, rows, WrittenPlan(model, Source("plan", plan_text(rows)))


def test_any_times_that_a_net_allows_hold_and_give_its_levels():
    rng = Random(0)
    for task, rows, plan in sampled(SEEDS):
        for _ in range(3 * bool(rows and task.judge(rows))):
            net = plan.net()
            assert net.makespan <= plan.findings.makespan, (task, rows)
            delayed = [
                a._replace(release=a.release + Fraction(rng.choice([0, 0, 1, 3]), 100))
                for a in net.actions
            ]
            net = replace(net, actions=tuple(delayed))
            if all(times.slack >= 0 for times in net.times):
                run = Simulation(plan.model, timed_steps(net.instances, net))
                assert run.flaw is None, (task, rows)
                changes = zip(run.happenings, run.checked().changes, strict=True)
                truth = {
                    (plan.model.show(term), run.instants[happening[0]].time): change.new
                    for happening, changed in changes
                    for term, change in changed
                    if not isinstance(change, bool)
                }
                drawn = {(each.term, t): v for each in net.levels for t, v, _ in net.course(each)}
                assert truth.items() <= drawn.items(), (task, rows)


def test_a_failure_gives_the_numbers():
    hot = written((ROVERS, TWO), [*PLAN[:3], "14: (drill r1 hill) [4]"]).findings
    assert "that compares 6 with 5" in findings_text(hot)
    assert "(limit) is 5, last changed by" in findings_text(hot)
    (wrong,) = written(
        (ROVERS, TWO), ["0: (charge r1 base) [4]", *PLAN[2:3]]
    ).findings.wrong_durations
    assert (wrong.written, wrong.stated) == (4, Fraction(10, 3))
    stuck = written((ROVERS, TWO.replace("(= (rate) 3)", "(= (rate) 0)")), PLAN).findings
    assert stuck.failure.fact == "a value for (/ (- 20 (energy r1)) (rate))"


def test_a_start_reads_the_terms_of_its_duration():
    plan = ["0: (charge r1 base) [3.333334]", "3.333334: (charge r1 base) [3.333334]"]
    (conflict,) = written((ROVERS, TWO), plan).findings.conflicts
    assert (conflict.fact, conflict.kind) == ("(energy r1)", "change-read")


@pytest.mark.parametrize(("need", "duration"), [("10", "3.333334"), ("9", "3.333333")])
def test_a_duration_is_rounded_the_way_that_replays(need, duration):
    model = satplan.parse(ROVERS, TWO.replace("hill) 10", f"hill) {need}"))
    calls = "charge r1 base", "drive r1 base hill", "drill r2 base", "drill r1 hill"
    plan = checked_events(model, events(model, *calls), "given")
    assert plan.schedule.actions[0].duration == Fraction(duration)
    assert plan.cost == 2 * plan.schedule.makespan + Fraction(duration)


def test_a_duration_is_rounded_down_to_stay_under_a_limit():
    model = satplan.parse(
        ROVERS, TWO.replace("(and (done hill) (done base))", "(<= 19 (energy r2))")
    )
    full = satplan.parse(ROVERS, TWO.replace("(done hill) (done base)", "(<= (energy r2) 20)"))
    plans = [checked_events(each, events(each, "charge r2 base"), "") for each in (model, full)]
    assert [plan.schedule.makespan for plan in plans] == [
        Fraction("5.666667"),
        Fraction("5.666666"),
    ]


def test_a_duration_that_effects_use_is_chosen_and_kept():
    model = satplan.parse(RANGED, TWO)
    order = events(model, "charge r1 base", "drive r1 base hill", "drill r2 base", "drill r1 hill")
    assert checked_events(model, order, "given") is None
    order[1] = order[1]._replace(duration=4 * TICKS)
    lines = timed_lines(checked_events(model, order, "given").schedule)
    assert lines[0] == "0.000: (charge r1 base) [4.000]"
    assert timed_lines(written((RANGED, TWO), lines).net()) == lines


@pytest.mark.parametrize(
    ("domain", "plan"),
    [
        (ROVERS, ["0: (charge r1 base) [3.333]", *PLAN[1:]]),
        (ROVERS, ["0: (charge r1 base) [1]", *PLAN[1:3], "11: (drill r1 hill) [4]"]),
        (ROVERS, [line.split(": ")[1].split(" [")[0] for line in PLAN]),
        (RANGED, ["0: (charge r1 base) [2]", *PLAN[1:]]),
    ],
)
def test_a_fix_finds_durations_and_times(domain, plan):
    result = satplan.validate(satplan.parse(domain, TWO), plan, fix=True)
    assert result.status == "fixed"
    assert written((domain, TWO), timed_lines(result.fixed)).findings.valid


def test_levels_follow_starts_ends_and_timed_literals(tmp_path):
    net = satplan.net(satplan.parse(ROVERS, TWO), PLAN)
    net.save(tmp_path / "net.json")
    assert satplan.load_net(tmp_path / "net.json").levels == net.levels
    lines = [line.strip() for level in net.levels for line in level_lines(net, level)]
    assert "at 3.333334: 20.000002, after the end of 1" in lines
    assert "at 3.343334: 0.000002, after the start of 2" in lines
    assert "at 10: 5, after a timed literal" in lines
    assert "(limit) is 5 at 10, after a timed literal" in net.render("svg", "levels")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "(at start (dock ?s))",
            "(at start (< ?duration 5))",
            "unsupported: .*`.duration` outside",
        ),
        ("(= ?duration 4)", "(= ?duration (* 2 ?duration))", "unsupported: .*`.duration` outside"),
        ("(= ?duration 4)", "(at end (<= ?duration (heat)))", "unsupported: .*after the start"),
        ("(* 2 (total-time))", "?duration", "only in a `:durative-action`"),
        ("(at 10 (= (limit) 5))", "(at 1 (= (limit) 5)) (at 1 (= (limit) 6))", "another value"),
        ("(at 10 (= (limit) 5))", "(at 1 (increase (limit) 5))", "state the value from that"),
        ("(at 10 (= (limit) 5))", "(at 1 (= (limit) (rate)))", "one function and one number"),
    ],
)
def test_what_has_no_meaning_is_refused(old, new, message):
    with pytest.raises(satplan.InputError, match=message):
        satplan.parse(ROVERS.replace(old, new), TWO.replace(old, new))


@pytest.mark.parametrize(
    ("metric", "cost"),
    [
        ("(limit)", 5),
        ("(/ 38 (total-time))", 2),
        ("(- (spent) (total-time))", Fraction("-15.666666")),
    ],
)
def test_the_cost_is_the_value_of_any_metric(metric, cost):
    problem = TWO.replace("(+ (* 2 (total-time)) (spent))", metric)
    assert written((ROVERS, problem), PLAN).findings.cost == cost


SHIFTS = """(define (domain shifts) (:requirements :adl :time :timed-initial-literals) (:types job)
  (:predicates (open ?j - job) (done ?j - job) (before ?i ?j - job)) (:functions (hours ?j - job))
  (:durative-action work :parameters (?j - job) :duration (= ?duration (hours ?j))
    :condition (and (over all (open ?j))
                    (at start (forall (?i - job) (imply (before ?i ?j) (done ?i)))))
    :effect (at end (done ?j))))"""


@pytest.mark.parametrize(
    ("first_ends", "second_ends", "starts"),
    [(9, 9, {"0", "2.01"}), (9, 4, {"0.01", "2"}), (2, 4.005, {"0", "2.002"}), (2, 4, {"0", "2"})],
)
def test_events_that_only_val_calls_conflicting_move_apart_if_they_can(
    first_ends, second_ends, starts, tmp_path
):
    problem = f"""(define (problem p) (:domain shifts) (:objects a b - job)
      (:init (open a) (= (hours a) 2) (= (hours b) 2) (at 2 (open b))
        (at {first_ends} (not (open a))) (at {second_ends} (not (open b))))
      (:goal (and (done a) (done b))))"""
    net = written((SHIFTS, problem), ["0: (work a) [2]", "2: (work b) [2]"]).net()
    found = {times.earliest for times in net.times}
    assert found == set(map(Fraction, starts)) or (first_ends == second_ends and len(found) == 2)
    if "SATPLAN_VAL" in os.environ and found != {0, 2}:
        assert val_takes(tmp_path, (SHIFTS, problem), timed_lines(net))


def val_takes(folder, texts, lines):
    files = [folder / "domain", folder / "problem"]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    return val_accepts(os.environ["SATPLAN_VAL"], files, lines)


def test_an_end_without_a_start_is_no_plan():
    model = satplan.parse(ROVERS, TWO)
    order = events(model, "drill r2 base")
    assert checked_events(model, [*order, order[-1]], "given") is None

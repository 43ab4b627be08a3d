from fractions import Fraction

import satplan
from rovers import PLAN, RANGED, ROVERS, TWO

CHARGE, DRIVE = "(charge r1 base)", "(drive r1 base hill)"


def monitor(domain=ROVERS, plan=PLAN):
    return satplan.Monitor(satplan.parse(domain, TWO), plan)


def value(job, term):
    (found,) = [
        v for t, v in job.remainder.task.functions.items() if job.remainder.task.show(t) == term
    ]
    return found


def test_an_observed_value_changes_a_duration_and_the_cost():
    result = satplan.repair(satplan.parse(ROVERS, TWO), PLAN, observe=["(= (energy r1) 2)"])
    net = result.plan.schedule
    assert result.still_works
    assert net.actions[0][:2] == (CHARGE, 6)
    assert result.plan.cost == 2 * net.makespan + 6


def test_an_action_under_way_has_the_effect_of_its_whole_duration():
    result = satplan.repair(satplan.parse(ROVERS, TWO), PLAN, at=2)
    net = result.plan.schedule
    assert (result.still_works, result.under_way) == (True, (CHARGE,))
    assert result.plan.cost == 2 * net.makespan + Fraction("3.333334")
    courses = {level.term: net.course(level) for level in net.levels}
    assert courses["(energy r1)"][0] == (Fraction("3.333334"), Fraction("20.000002"), [0])
    assert courses["(limit)"] == [(10, 5, [])]


def test_an_action_that_ends_early_gives_less_and_is_made_up_for():
    job = monitor()
    job.start(CHARGE)
    job.finish(CHARGE, at=2)
    assert str(job.breach) == (
        f"{DRIVE} needs (>= (energy r1) (* 2 (dist base hill))), "
        "but (energy r1) would be 16 and (dist base hill) would be 10"
    )
    repaired = job.repair()
    assert (repaired.added, repaired.dropped) == ((CHARGE,), ())
    assert repaired.plan.schedule.actions[0].duration == Fraction("1.333334")


def test_a_chosen_duration_is_kept():
    job = monitor(RANGED, ["0: (charge r1 base) [3.35]", *PLAN[1:]])
    job.start(CHARGE)
    assert (job.breach, job.due) == (None, Fraction("3.35"))


def test_a_timed_value_comes_with_the_clock_and_an_abandoned_start_gives_back_its_own():
    job = monitor(plan=[*PLAN[:2], "14: (drill r1 hill) [4]", "20: (drill r2 base) [4]"])
    for action in CHARGE, DRIVE:
        job.finish(action)
    job.start("(drill r1 hill)")
    job.advance(15)
    assert (value(job, "(limit)"), value(job, "(heat)")) == (5, 3)
    job.observe("(= (heat) 4)")
    assert job.abandon("(drill r1 hill)") is None
    assert value(job, "(heat)") == 1

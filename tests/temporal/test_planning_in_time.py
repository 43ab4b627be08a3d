from fractions import Fraction

import pytest

import satplan
from tasks import IPC, needs_ipc

TORCHES = """(define (domain torches)
  (:predicates (fresh ?t) (lit ?t) (free) (read ?p) (page ?p))
  (:durative-action burn :parameters (?t) :duration (= ?duration {burn})
    :condition (at start (fresh ?t))
    :effect (and (at start (not (fresh ?t))) (at start (lit ?t)) (at end (not (lit ?t)))))
  (:durative-action study :parameters (?p ?t) :duration (= ?duration 2)
    :condition (and (at start (free)) (at start (page ?p)) (over all (lit ?t)))
    :effect (and (at start (not (free))) (at end (free)) (at end (read ?p)))))"""
SHOP = """(define (domain shop) (:predicates (open) (served ?c) (idle ?k))
  (:functions (work ?c) (pace ?k))
  (:durative-action serve :parameters (?c ?k) :duration (= ?duration (/ (work ?c) (pace ?k)))
    :condition (and (over all (open)) (at start (idle ?k)))
    :effect (and (at start (not (idle ?k))) (at end (idle ?k)) (at end (served ?c)))))"""


def torches(burn, torch_count, page_count):
    lights, pages = (
        [f"{k}{n}" for n in range(c)] for k, c in (("t", torch_count), ("p", page_count))
    )
    init = " ".join([*(f"(fresh {t})" for t in lights), *(f"(page {p})" for p in pages)])
    goal = " ".join(f"(read {page})" for page in pages)
    return satplan.texts(
        TORCHES.format(burn=burn),
        f"(define (problem p) (:domain torches) (:objects {' '.join(lights + pages)})"
        f" (:init (free) {init}) (:goal (and {goal})))",
    )


def shop(hours, customers=3, clerks=1):
    served, staff = [f"c{n}" for n in range(customers)], [f"k{n}" for n in range(clerks)]
    init = [f"(= (work {c}) 10)" for c in served] + [f"(idle {k}) (= (pace {k}) 3)" for k in staff]
    return satplan.texts(
        SHOP,
        f"(define (problem p) (:domain shop) (:objects {' '.join(served + staff)})"
        f" (:init {hours} {' '.join(init)})"
        f" (:goal (and {' '.join(f'(served {c})' for c in served)})))",
    )


def solved(task, **options):
    result = satplan.solve(task, time_limit=60, **options)
    assert result.status == "solved", result.reason
    assert satplan.validate(task, result).status == "valid"
    return result


def test_what_must_overlap_does_and_no_torch_is_wasted():
    names = solved(torches(5, 4, 8)).plan.actions
    assert sum(name.startswith("(burn") for name in names) == 4


def test_the_least_makespan_is_proven():
    result = solved(torches(5, 2, 3), optimize="makespan")
    # Three pages in turn, with a gap between them.
    assert (result.plan.schedule.makespan, result.optimal) == (Fraction("6.02"), ("makespan",))


@pytest.mark.parametrize("task", [torches(1.5, 2, 1), torches(5, 1, 3)], ids=["short", "few"])
def test_time_alone_can_make_a_task_unsolvable(task):
    assert satplan.solve(task, time_limit=60).status == "unsolvable"


def test_an_exact_fit_gives_up_the_gap_around_an_invariant():
    plan = solved(torches(2, 1, 1)).plan
    assert [times.earliest for times in plan.schedule.times] == [0, 0]


def test_actions_wait_for_a_window_and_durations_keep_six_decimals():
    schedule = solved(shop("(at 9 (open)) (at 20 (not (open)))")).plan.schedule
    starts = [times.earliest for times in schedule.times]
    assert starts == [Fraction(text) for text in ("9", "12.343333", "15.686666")]


def test_work_is_shared_out_to_meet_a_deadline():
    plan = solved(shop("(open) (at 10.1 (not (open)))", customers=12, clerks=4)).plan
    assert len({name.split()[-1] for name in plan.actions}) == 4


def test_a_first_plan_is_handed_to_idle_agents():
    assert solved(shop("(open)", customers=12, clerks=4), jobs=1).plan.schedule.makespan < 14


def test_a_parameter_that_would_undo_the_invariant_is_avoided():
    domain = """(define (domain d) (:predicates (has ?x) (done))
      (:durative-action use :parameters (?spent ?kept) :duration (= ?duration 1)
        :condition (and (at start (has ?spent)) (over all (has ?kept)))
        :effect (and (at start (not (has ?spent))) (at end (done)))))"""
    problem = "(define (problem p) (:domain d) (:objects a b) (:init {}) (:goal (done)))"
    plan = solved(satplan.texts(domain, problem.format("(has a) (has b)"))).plan
    assert plan.actions in (("(use a b)",), ("(use b a)",))
    alone = satplan.solve(satplan.texts(domain, problem.format("(has a)")), time_limit=60)
    assert alone.status == "unsolvable"


def test_an_invariant_may_pass_from_one_support_to_another():
    domain = """(define (domain d) (:predicates (fresh ?t) (lit ?t) (bright) (done))
      (:derived (bright) (exists (?t) (lit ?t)))
      (:durative-action burn :parameters (?t) :duration (= ?duration 3)
        :condition (at start (fresh ?t))
        :effect (and (at start (not (fresh ?t))) (at start (lit ?t)) (at end (not (lit ?t)))))
      (:durative-action work :parameters () :duration (= ?duration 5)
        :condition (over all (bright)) :effect (at end (done))))"""
    problem = """(define (problem p) (:domain d) (:objects a b)
      (:init (fresh a) (fresh b)) (:goal (done)))"""
    assert len(solved(satplan.texts(domain, problem)).plan.actions) == 3


def test_a_plan_that_needs_self_overlap_is_never_called_unsolvable():
    domain = """(define (domain d) (:predicates (open) (token) (one) (two))
      (:durative-action mint :parameters () :duration (= ?duration 5)
        :condition (at start (open)) :effect (at end (token)))
      (:action first :precondition (token) :effect (and (not (token)) (one)))
      (:action second :precondition (token) :effect (and (not (token)) (two))))"""
    problem = """(define (problem p) (:domain d) (:init (open) (at 2 (not (open))))
      (:goal (and (one) (two))))"""
    task = satplan.texts(domain, problem)
    by_hand = ["0: (mint) [5]", "1: (mint) [5]", "5.5: (first)", "6.5: (second)"]
    assert satplan.validate(task, by_hand).status == "valid"
    assert satplan.solve(task, time_limit=60).status in ("solved", "gave_up")


@pytest.mark.parametrize(
    "options",
    [{"horizon": 3}, {"optimize": "steps"}, {"engine": "means-ends"}, {"solutions": 2}],
    ids=str,
)
def test_options_without_a_meaning_in_time_are_refused(options):
    result = satplan.solve(torches(5, 1, 1), **options)
    assert result.status == "unsupported"
    assert "durative actions" in result.reason


@pytest.mark.parametrize("engine", ["sat", "cpsat", "search"])
def test_each_engine_plans_actions_that_need_not_overlap(engine):
    assert solved(shop("(open)"), engine=engine).plan.engine == engine


@needs_ipc
@pytest.mark.parametrize("name", ["match-cellar", "turn-and-open", "zenotravel", "crew-planning"])
def test_competition_tasks(name):
    folder = IPC / f"timed-{name}"
    solved(satplan.files(folder / "domain.pddl", folder / "instance-4.pddl"))

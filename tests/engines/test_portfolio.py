import os
import subprocess
import sys

import pytest

import satplan
from oracle import random_task
from satplan.engines.ledger import Draft, Found
from satplan.model.request import Request
from satplan.runtime.orders import Order
from satplan.runtime.worker import carry_out
from tasks import FLASHLIGHT, IPC, LOGISTICS, needs_ipc

CARRY = """(define (domain carry) (:types ball hand room)
  (:predicates (in ?r - room) (at ?b - ball ?r - room) (free ?h - hand) (held ?b - ball ?h - hand))
  (:action go :parameters (?a ?b - room) :precondition (in ?a) :effect (and (not (in ?a)) (in ?b)))
  (:action take :parameters (?b - ball ?r - room ?h - hand)
    :precondition (and (in ?r) (at ?b ?r) (free ?h))
    :effect (and (held ?b ?h) (not (at ?b ?r)) (not (free ?h))))
  (:action put :parameters (?b - ball ?r - room ?h - hand) :precondition (and (in ?r) (held ?b ?h))
    :effect (and (at ?b ?r) (free ?h) (not (held ?b ?h)))))"""


def carrying(count):
    balls = [f"b{number}" for number in range(count)]
    start, end = (" ".join(f"(at {ball} {room})" for ball in balls) for room in ("here", "there"))
    return satplan.texts(
        CARRY,
        f"""(define (problem p) (:domain carry)
          (:objects {" ".join(balls)} - ball left right - hand here there - room)
          (:init (in here) (free left) (free right) {start}) (:goal (and {end})))""",
    )


@pytest.mark.parametrize("jobs", [1, 2])
def test_interchangeable_objects_keep_the_optimum(jobs):
    result = satplan.solve(carrying(8), optimize="steps", jobs=jobs)
    # Four trips of take, go, put and go back, without the last return.
    assert (len(result.plan.steps), "steps" in result.optimal) == (15, True)


@pytest.mark.parametrize("engine", ["auto", "search"])
def test_astar_proves_a_cost_that_is_past_plain_search(engine):
    result = satplan.solve(carrying(8), optimize="cost", engine=engine)
    assert (result.plan.cost, "cost" in result.optimal) == (23, True)


@pytest.mark.parametrize("engine", ["sat", "search"])
def test_a_long_plan_is_found(engine):
    assert len(satplan.solve(carrying(80), engine=engine).plan.actions) >= 239


def test_the_default_shortens_its_first_plan_and_shows_a_draft_in_case_time_runs_out():
    events = []
    order = Order(carrying(12), Request(time_limit=600), 0)
    carry_out(order, events.append, lambda: ())
    draft, found = (event.plan for event in events if isinstance(event, Draft | Found))
    assert len(found.actions) < len(draft.actions)


@pytest.mark.parametrize("seed", range(30))
def test_the_default_agrees_with_exhaustive_search_on_two_cores(seed):
    truth = random_task(3000 + seed, lifted=seed % 2 == 0)
    task = satplan.texts(truth.domain, truth.problem)
    plan = satplan.solve(task, jobs=2).plan
    assert truth.is_parallel_plan(plan.steps) if plan else truth.fewest_steps() is None
    plan = satplan.solve(task, jobs=2, optimize="steps").plan
    assert (plan and len(plan.steps)) == truth.fewest_steps()


@pytest.mark.parametrize("task", [[FLASHLIGHT], LOGISTICS])
def test_a_small_task_is_solved_without_numba(task):
    program = (
        "import sys, satplan; from satplan.engines.inline import solve_inline;"
        "from satplan.model.request import Request;"
        "print(solve_inline(satplan.load(*sys.argv[1:]), Request()).status, 'numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program, *task]).split() == [
        b"solved",
        b"False",
    ]


def test_a_first_run_ends_before_the_search_is_compiled(tmp_path):
    (tmp_path / "task.pddl").write_text("".join(source.text for source in carrying(150).sources))
    command = [sys.executable, "-m", "satplan", "solve", tmp_path / "task.pddl", "--jobs", "2"]
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert subprocess.check_output(command, env=cold).startswith(b"Solved")
    assert not list(tmp_path.glob("cache/**/greedy.advance*"))


@needs_ipc
@pytest.mark.parametrize(
    "problem",
    [
        "barman-sat11-strips/pfile07-027.pddl",
        "childsnack-sat14-strips/child-snack_pfile12.pddl",
        "miconic-simpleadl/s19-0.pddl",
        "psr-middle/p16-s60-n4-l5-f10.pddl",
        "transport-sat08-strips/p10.pddl",
    ],
)
def test_sat_solves_competition_tasks_with_long_plans_dead_ends_and_axioms(problem):
    suite = (line.split("\t") for line in (IPC / "first.tsv").read_text().splitlines())
    domain = next(domain for domain, name in suite if name == problem)
    task = satplan.files(IPC / domain, IPC / problem)
    assert satplan.solve(task, engine="sat", jobs=1, time_limit=120).status == "solved"

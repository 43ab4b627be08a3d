from collections import deque

import pytest

import satplan
from oracle import random_task
from satplan.engines.context import Context
from satplan.engines.portfolio import run
from satplan.model.request import Request, SearchName
from satplan.statespace import progression as exhaustion
from tasks import ROOT, cups

PUZZLE = [ROOT / "domains" / "eight-puzzle" / name for name in ("domain.pddl", "problem.pddl")]
CHEAPEST = ("uniform-cost", "astar", "backward", "bidirectional")
FEWEST = ("breadth-first", "iterative-deepening")


def searched(model, method, optimize=None):
    job = Context(model, Request(optimize=optimize, search=method))
    deque(run(job), maxlen=0)
    return job, job.plan


@pytest.mark.parametrize("seed", range(60))
def test_each_method_claims_what_exhaustive_search_confirms(seed, monkeypatch):
    monkeypatch.setattr(exhaustion, "WORK_PER_PAUSE", 0)
    truth = random_task(seed, lifted=seed % 2 == 0)
    least = {"actions": truth.fewest_actions(), "cost": truth.least_cost()}
    least["steps"] = truth.fewest_steps()
    model = satplan.parse(truth.domain, truth.problem)
    optimize = "actions" if seed % 3 == 0 else None
    for method in SearchName.__args__:
        if method.endswith("-tree") and (least["cost"] is None or len(truth.distances()) > 8):
            continue
        if optimize and method.startswith(("depth-first", "greedy")):
            continue
        job, plan = searched(model, method, optimize)
        if least["cost"] is None:
            assert (plan, job.ledger.verdict.status) == (None, "unsolvable"), method
            continue
        assert truth.is_plan(plan.actions), method
        assert all(bound <= least[name] for name, bound in job.ledger.lower.items()), method
        if method.startswith(CHEAPEST + FEWEST):
            measure = "actions" if optimize or method.startswith(FEWEST) else "cost"
            assert job.ledger.meets(job.ledger.lower, measure), method


@pytest.mark.parametrize("method", ["breadth-first", "uniform-cost", "backward", "bidirectional"])
def test_the_eight_puzzle_in_pddl_takes_18_moves(method):
    job, plan = searched(satplan.load(*PUZZLE), method)
    assert len(plan.actions) == job.ledger.lower["actions"] == 18


def test_running_out_of_states_counts_them():
    job, _ = searched(satplan.parse(*cups(7)), "depth-first")
    assert (job.ledger.verdict.status, job.stats["states"]) == ("unsolvable", 64)


@pytest.mark.parametrize("measure", ["cost", "actions"])
def test_astar_under_the_best_plan_so_far_proves_the_true_optimum(measure, monkeypatch):
    monkeypatch.setattr(exhaustion, "WORK_PER_PAUSE", 0)
    monkeypatch.setattr("satplan.engines.search.SMALL_SEARCH", 1)
    monkeypatch.setattr("satplan.engines.optimal.LMCUT_HEAD_START", 0)
    monkeypatch.setattr("satplan.engines.optimal.FIRST_ROUND", 1_000)
    for seed in range(12):
        truth = random_task(seed, lifted=seed % 2 == 0)
        least = truth.least_cost() if measure == "cost" else truth.fewest_actions()
        model = satplan.parse(truth.domain, truth.problem)
        job = Context(model, Request(optimize=measure, engine="search", jobs=1))
        deque(run(job), maxlen=0)
        if least is None:
            assert job.ledger.verdict.status == "unsolvable", seed
        else:
            assert getattr(job.ledger.best, measure) == job.ledger.lower[measure] == least, seed

from fractions import Fraction

import pytest

from oracle import random_task
from satplan.compiled import states
from satplan.heuristics.hadd import hadd
from satplan.heuristics.hff import hff
from satplan.heuristics.hmax import hmax
from satplan.heuristics.landmarks import landmark_count
from satplan.heuristics.lmcut import lmcut
from satplan.statespace.astar import astar
from satplan.statespace.bfws import bfws
from satplan.statespace.gbfs import gbfs
from tasks import LOGISTICS, action_names, cups, fact_names, finished, whole_scope

SEEDS = range(150)


@pytest.fixture(autouse=True)
def cramped(monkeypatch):
    """So that even tiny searches pause and grow their arrays."""
    monkeypatch.setattr(states, "FIRST_CAPACITY", 4)


def task_and_scope(seed):
    truth = random_task(seed, lifted=seed % 2 == 0)
    return truth, whole_scope(truth.domain, truth.problem)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("heuristics", [(hff, landmark_count), (landmark_count, hadd)])
def test_gbfs_finds_a_plan_exactly_if_there_is_one(seed, heuristics):
    truth, scope = task_and_scope(seed)
    plan, _ = finished(gbfs(scope, *heuristics))
    if truth.fewest_actions() is None:
        assert plan is None
    else:
        assert truth.is_plan([action_names(scope)[action] for action in plan])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("heuristic", [lmcut, hmax])
def test_astar_finds_the_least_cost_and_never_bounds_it_too_high(seed, heuristic):
    truth, scope = task_and_scope(seed)
    plan, reports = finished(astar(scope, scope.task.costs, heuristic))
    if (least := truth.least_cost()) is None:
        assert plan is None
    else:
        names = [action_names(scope)[action] for action in plan]
        assert truth.is_plan(names)
        assert sum(map(truth.cost, names)) == least
        assert all(Fraction(f.cost, scope.grounding.cost_scale) <= least for f in reports)


def test_exhaustion_sees_each_state_once():
    plan, reports = finished(gbfs(whole_scope(*cups(11))))
    assert plan is None
    assert 2**9 < reports[-1].states <= 2**10


def test_a_plan_passes_through_every_landmark():
    scope = whole_scope(*(path.read_text() for path in LOGISTICS)).pruned()
    landmarks = landmark_count(scope, scope.task.costs).literals
    plan, _ = finished(gbfs(scope))
    given = {literal for action in plan for literal in scope.task.effects[action].tolist()}
    assert len(landmarks) > 2 * len(scope.task.goal), fact_names(scope)
    assert set(landmarks.tolist()) <= given


def test_bfws_finds_a_plan_of_each_small_task_that_has_one():
    """Small tasks never fill the reserve of familiar states, so nothing is dropped."""
    for seed in SEEDS:
        truth, scope = task_and_scope(seed)
        plan, _ = finished(bfws(scope))
        if truth.fewest_actions() is None:
            assert plan is None, seed
        else:
            assert truth.is_plan([action_names(scope)[action] for action in plan]), seed

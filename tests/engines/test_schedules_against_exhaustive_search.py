"""Set `SATPLAN_SEEDS` to a number to try that many tasks of each family in each test."""

import os
from functools import cache

import pytest

import schedule_checks as checks
from oracle.schedule_generator import FAMILIES, random_schedule

truth_of = cache(random_schedule)
CONSTRAINTS = None, "hard", "soft", "mixed"


def seeds(count):
    return pytest.mark.parametrize("seed", range(int(os.environ.get("SATPLAN_SEEDS", count))))


@seeds(6)
@pytest.mark.parametrize("family", FAMILIES)
def test_validate_agrees_on_verdicts_costs_and_violations(family, seed):
    checks.check_validation(truth_of(family, seed, CONSTRAINTS[(1 + seed) % 4]))


@seeds(2)
@pytest.mark.parametrize("family", FAMILIES)
def test_plans_and_proofs_hold_under_constraints(family, seed):
    truth = truth_of(family, seed, CONSTRAINTS[1 + seed % 3])
    if plan := checks.solved(truth, optimize="cost").plan:
        checks.check_net(truth, plan)
    checks.check_nets_of_written_plans(truth)


@seeds(3)
@pytest.mark.parametrize("family", ["timed", "timed-numbers", "overlapping", "shifts"])
def test_plans_and_proofs_hold_in_time(family, seed):
    for measure in None, ("makespan", "cost")[seed % 2]:
        checks.solved(truth_of(family, seed, None), optimize=measure)


@seeds(4)
@pytest.mark.parametrize("family", ["plain", "overlapping"])
def test_the_best_cost_of_a_simple_task_is_proven(family, seed):
    truth = truth_of(family, seed, "soft" if family == "plain" else None)
    context = checks.solved(truth, optimize="cost")
    assert context.ledger.optimal or not context.plan


@seeds(1)
@pytest.mark.parametrize("family", ["plain", "shifts"])
def test_results_claim_only_what_is_true(family, seed):
    checks.check_result(truth_of(family, seed + 2, "soft"), "cost")

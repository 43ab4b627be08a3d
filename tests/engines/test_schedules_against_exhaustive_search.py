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


@seeds(8)
@pytest.mark.parametrize("family", FAMILIES)
def test_validate_agrees_on_verdicts_costs_and_violations(family, seed):
    checks.check_validation(truth_of(family, seed, CONSTRAINTS[seed % 4]))


@seeds(3)
@pytest.mark.parametrize("family", FAMILIES)
def test_plans_and_proofs_hold_under_constraints(family, seed):
    checks.solved(truth_of(family, seed, CONSTRAINTS[1 + seed % 3]), optimize="cost")

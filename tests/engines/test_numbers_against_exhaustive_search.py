"""Set `SATPLAN_SEEDS` to a number to try that many tasks in each test."""

import os

import pytest

import numeric_checks as checks
from oracle.numeric_generator import random_numeric_task


def tasks(first, count):
    """Every fifth has numbers that are too large or too fine for doubles."""
    return pytest.mark.parametrize(
        "seed", range(first, first + int(os.environ.get("SATPLAN_SEEDS", count)))
    )


def is_extreme(seed):
    return seed % 5 == 4


@pytest.fixture
def truth(seed):
    return random_numeric_task(seed, is_extreme(seed))


@tasks(0, 50)
@pytest.mark.parametrize(
    "check",
    [
        checks.check_ground_task,
        checks.check_validation,
        checks.check_label_correcting,
        checks.check_patterns,
        checks.check_compiled_searches,
    ],
)
def test_each_piece_agrees(truth, check):
    check(truth)


@tasks(0, 40)
def test_each_engine_finds_a_plan_or_a_proof(truth, seed):
    checks.check_first_plans(truth, due=not is_extreme(seed))


@tasks(0, 45)
def test_optima_and_bounds_are_the_true_ones(truth, seed):
    checks.check_optima(truth, ("auto", "cpsat", "search")[seed % 3], due=not is_extreme(seed))


@tasks(0, 40)
def test_the_least_horizon_has_a_plan_and_the_one_below_a_proof(truth, seed):
    checks.check_horizons(truth, ("auto", "cpsat")[seed % 2], due=not is_extreme(seed))


@tasks(0, 25)
def test_forward_search_methods_agree(truth):
    checks.check_methods(truth)


@tasks(0, 8)
def test_a_result_claims_only_what_is_true(truth):
    checks.check_results(truth)

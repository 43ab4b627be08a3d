import subprocess
import sys
from itertools import permutations
from pathlib import Path

import pytest

from oracle import random_task

PLAIN = dict.fromkeys(["negative", "conditional", "derived", "disjunctive", "costs"], False)


def test_the_oracle_is_independent_of_satplan_and_of_hash_order():
    code = (
        "import sys, oracle; print([oracle.random_task(s, lifted=s % 2) for s in range(10)]);"
        "assert 'satplan' not in sys.modules"
    )
    tests = Path(__file__).parents[1]
    outputs = {
        subprocess.check_output([sys.executable, "-c", code], cwd=tests, env={"PYTHONHASHSEED": n})
        for n in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("lifted", [False, True])
def test_tasks_mix_long_parallel_and_unsolvable_ones(lifted):
    tasks = [random_task(seed, lifted=lifted) for seed in range(50)]
    optima = [(task.fewest_steps(), task.fewest_actions()) for task in tasks]
    solved = [(steps, actions) for steps, actions in optima if steps is not None]
    assert 25 <= len(solved) <= 45
    assert sum(actions >= 3 for _, actions in solved) >= 12
    assert sum(steps < actions for steps, actions in solved) >= 10


@pytest.mark.parametrize("lifted", [False, True])
def test_features_that_are_off_never_appear(lifted):
    for seed in range(15):
        text = repr(random_task(seed, lifted=lifted, **PLAIN))
        for word in ["when", "or", "imply", "exists", "forall", ":derived", "increase"]:
            assert f"({word} " not in text


def test_the_searches_agree_with_each_other_and_steps_run_in_any_order():
    for seed in range(30):
        task = random_task(seed, lifted=seed % 2)
        horizon = task.fewest_steps()
        if not horizon or horizon > 3:
            continue
        plans = task.parallel_plans(horizon)
        assert not task.parallel_plans(horizon - 1)
        assert task.least_cost(horizon - 1) is None
        assert task.fewest_actions(horizon) == min(sum(map(len, plan)) for plan in plans)
        assert task.least_cost(horizon) >= task.least_cost() == task.least_cost(30)
        for first, *rest in plans[:5]:
            for order in permutations(sorted(first)[:4]):
                assert task.is_parallel_plan([[*order, *sorted(first)[4:]], *rest])

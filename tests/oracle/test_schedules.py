import os
from collections import Counter
from random import Random

import pytest

from oracle.numeric import parsed, written
from oracle.schedule_generator import FAMILIES, random_plans, random_schedule
from oracle.schedules import plan_text
from referee import val_accepts


def without_strict_comparisons(node):
    """VAL's tolerance makes 1 < 1 true. The numbers here are whole."""
    if node[:1] in (("<",), (">",)):
        return f"{node[0]}=", ("+" if node[0] == "<" else "-", node[1], "0.5"), node[2]
    return node if isinstance(node, str) else tuple(map(without_strict_comparisons, node))


@pytest.mark.parametrize("family", ["plain", "plain-numbers", "overlapping", "shifts"])
def test_no_plan_that_the_judge_accepts_beats_the_search(family):
    for seed in range(5):
        task = random_schedule(family, seed, "mixed")
        verdicts = filter(None, map(task.judge, random_plans(task, Random(seed), 10)))
        for verdict in verdicts:
            for measure in "makespan", "cost":
                least = task.least(measure)
                assert least <= task.measured(verdict, measure) or not task.complete, task


@pytest.mark.skipif("SATPLAN_VAL" not in os.environ, reason="SATPLAN_VAL is not set")
def test_val_agrees_with_the_judge(tmp_path):
    """On these seeds. On others it differs about what interferes, as the manual says."""
    files, seen = [tmp_path / "domain", tmp_path / "problem"], Counter()
    for family in FAMILIES:
        for seed in range(2):
            task = random_schedule(family, seed, "mixed")
            for file, text in zip(files, task.texts, strict=True):
                file.write_text(written(without_strict_comparisons(parsed(text))))
            for rows in filter(None, random_plans(task, Random(seed), 5)):
                lines = plan_text(rows).splitlines()
                valid = val_accepts(os.environ["SATPLAN_VAL"], files, lines, "-t", "0.001")
                assert valid == bool(task.judge(rows)), (task, lines)
                seen[valid] += 1
    assert min(seen[True], seen[False]) > 10

import json
import shlex
import subprocess
import sys

from benchmark_report import Run, length_ratio, par2, score_lost
from tasks import LOGISTICS, ROOT


def test_unsolved_tasks_count_twice_the_limit_and_lengths_only_where_both_solve():
    ours = [Run("a", "d/1", "solved", 2, 0, 10), Run("a", "d/2", "invalid", 1, 0, 3)]
    theirs = [Run("b", "d/1", "solved", 4, 0, 20), Run("b", "d/2", "solved", 1, 0, 9)]
    assert (par2(ours, 20), round(length_ratio(ours, theirs), 6)) == (21, 0.5)


def test_a_score_is_lost_against_the_cheapest_plan_of_each_task():
    ours = [Run("a", "d/1", "solved", 1, 0, cost=8), Run("a", "d/2", "timeout", 1, 0)]
    theirs = [Run("b", "d/1", "solved", 1, 0, cost=6), Run("b", "d/2", "solved", 1, 0, cost=0)]
    assert [score_lost(own, ours + theirs) for own in (ours, theirs)] == [1.25, 0]


def test_a_race_believes_only_the_referee_and_resumes(tmp_path):
    referee = tmp_path / "referee"
    referee.write_text('#!/bin/sh\nif grep -q load "$3"; then echo "Plan valid"; fi\n')
    referee.chmod(0o755)
    suite, results = tmp_path / "suite.tsv", tmp_path / "results.jsonl"
    suite.write_text("\t".join(map(str, LOGISTICS)))
    ours = f"{shlex.quote(sys.executable)} -m satplan solve {{domain}} {{problem}} --json"
    command = [sys.executable, ROOT / "scripts" / "benchmark.py", suite, results, "--val", referee]
    command += ["--planner", f"ours={ours} --plan-file {{plan}}"]
    subprocess.run(command, check=True, capture_output=True)
    command += ["--planner", "liar=touch {plan}", "--planner", "idler=sleep 9", "--limit", "0.3"]
    report = subprocess.check_output([*command, "--plot", tmp_path / "cactus.svg"], text=True)
    runs = [json.loads(line) for line in results.read_text().splitlines()]
    assert [run["status"] for run in runs] == ["solved", "invalid", "timeout"]
    assert "| **all** | ours | 1/1 |" in report
    assert "tasks solved" in (tmp_path / "cactus.svg").read_text()

import json
import os
import subprocess
import sys

import pytest

import satplan
from compare_with_val import verdicts
from crew_jobs import CREW, crew_job
from satplan.api.nets import net
from satplan.api.procedural_net import load_net
from satplan.render.nets import plan_lines
from tasks import LOGISTICS

TASK = (CREW / "domain.pddl", CREW / "problem.pddl", "--table", CREW / "crew.pl")


def run(*arguments):
    command = [sys.executable, "-m", "satplan", *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, json.loads(done.stdout or "null")


def test_a_plan_with_conflicts_has_no_net_until_it_is_fixed(tmp_path):
    code, found = run("net", *TASK, CREW / "hasty.plan")
    assert (code, found["status"], found["failure"]["fact"]) == (1, "invalid", "(sealed sump)")
    assert found["conflicts"][1] == {
        "step": 2,
        "actions": ["(lift ben feed)", "(lift cho booster)"],
        "lines": [8, 9],
        "fact": "(hoist)",
        "kind": "resource",
    }
    code, fixed = run("validate", *TASK, CREW / "hasty.plan", "--fix", "-o", tmp_path / "plan")
    assert (code, fixed["status"], fixed["step_count"]) == (0, "fixed", 9)
    assert run("validate", *TASK, tmp_path / "plan")[1]["status"] == "valid"


def test_the_steps_of_a_solve_respect_capacities_within_a_horizon():
    model = satplan.load(*TASK[:2], table=TASK[3])
    steps = satplan.solve(model, horizon=12, jobs=1).plan.steps
    assert len(steps) <= 12
    for step in steps:
        calls = [action.strip("()").split() for action in step]
        assert len({technician for _, technician, _ in calls}) == len(calls)
        assert sum(name in ("lift", "refit") for name, _, _ in calls) <= 1
        assert sum(name in ("rewire", "reseal") for name, _, _ in calls) <= 2


def test_a_reordered_net_is_saved_and_loads_again(tmp_path):
    saved = tmp_path / "net.json"
    code, made = run("net", *TASK, CREW / "one-by-one.plan", "--reorder", "-o", saved)
    effort = made.pop("reordering")
    assert (code, effort["proof"], made["version"]) == (0, "shortest", 1)
    assert made["makespan"] == effort["lower_bound"] < effort["first_length"]
    assert run("net", saved, "-o", tmp_path / "net.mmd") == (0, made | {"status": "loaded"})
    assert (tmp_path / "net.mmd").read_text().startswith("flowchart")
    assert run("net", saved, "-o", tmp_path / "net.png") == (2, None)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 4}, "format version 4"),
        ({"format": None}, "not a saved net"),
        ({"edges": []}, "exceed the capacity"),
        ({"edges": [{"from": 1, "to": 99}]}, r"edges\[0\].to"),
        ({"edges": [{"from": 1, "to": 0, "reason": "enables", "fact": ""}]}, "later action"),
        ({"actions": 3}, "`actions` is missing"),
    ],
)
def test_a_damaged_net_is_refused(tmp_path, change, words):
    data = json.loads(net(*crew_job(7)).render("json"))
    (tmp_path / "net.json").write_text(json.dumps(data | change))
    with pytest.raises(satplan.InputError, match=words):
        load_net(tmp_path / "net.json")


@pytest.mark.skipif("SATPLAN_VAL" not in os.environ, reason="SATPLAN_VAL does not name VAL")
def test_val_agrees_on_whole_and_damaged_plans(tmp_path):
    plan = satplan.solve(satplan.load(*LOGISTICS), jobs=1).plan
    (tmp_path / "plan").write_text("\n".join(plan.actions))
    files = [*map(str, LOGISTICS), str(tmp_path / "plan")]
    found = verdicts(os.environ["SATPLAN_VAL"], files, rounds=3)
    assert {(ours, theirs) for _, _, ours, theirs in found} == {(True, True), (False, False)}


def test_a_plan_has_one_makespan_whichever_command_draws_it():
    task = satplan.load(CREW / "domain.pddl", CREW / "problem.pddl", table=CREW / "crew.pl")
    fixed = satplan.validate(task, CREW / "hasty.plan", fix=True).fixed
    again = satplan.net(task, plan_lines(fixed, timed=False))
    assert (len(fixed.layers), fixed.makespan) == (9, again.makespan)
    plan = satplan.solve(task, jobs=1).plan
    assert satplan.net(task, plan.actions).makespan == plan.schedule.makespan

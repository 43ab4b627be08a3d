"""Files that an earlier release wrote open whole."""

import json
import shutil
from pathlib import Path

import pytest

import satplan

STORED = Path(__file__).parent


def pddl(name):
    return [STORED / "tasks" / f"{name}-{part}.pddl" for part in ("domain", "problem")]


def holds(now, then):
    """Whether all that was stored is there. Later releases may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize(
    ("name", "task", "actions", "makespan"),
    [
        ("ordered", pddl("crew"), 21, 6),
        ("parallel", pddl("crew"), 21, 6),
        ("table", [STORED / "tasks" / "flashlight.pl"], 4, 4),
        ("timed", pddl("canal"), 7, 18.02),
    ],
)
def test_a_plan_file_is_valid(name, task, actions, makespan):
    task, plan = satplan.load(*task), STORED / f"{name}.plan"
    assert satplan.validate(task, plan).status == "valid"
    net = satplan.net(task, plan)
    assert (len(net.actions), float(net.makespan)) == (actions, makespan)


@pytest.mark.parametrize("version", [1, 2])
def test_a_net_keeps_every_field_and_can_be_drawn(version):
    path = STORED / f"net-{version}.json"
    stored, net = json.loads(path.read_text()), satplan.load_net(path)
    assert stored.pop("version") == version
    assert holds(json.loads(net.render("json")), stored)
    assert all(action in net.render("html") for action in stored["plan"])


def test_rules_keep_every_field_and_choose_as_they_did(tmp_path):
    path = STORED / "rules-1.json"
    stored, rules = json.loads(path.read_text()), satplan.load_rules(path)
    assert (stored.pop("version"), len(stored["rules"])) == (1, 9)
    for rule in stored["rules"]:
        assert rules.action_for(rule["true"]) == rule["do"]
    satplan.save_rules(rules, tmp_path / "again.json")
    assert holds(json.loads((tmp_path / "again.json").read_text()), stored)


def test_a_batch_reuses_every_result(tmp_path):
    output = shutil.copy(STORED / "batch-1.jsonl", tmp_path)
    stored = list(map(json.loads, Path(output).read_text().splitlines()))
    batch = satplan.batch(STORED / "batch.tsv", output, optimize="makespan", time_limit=60)
    assert (batch.total, batch.reused, batch.set_aside) == (3, 3, 0)
    assert holds(batch.results, stored)

import json
import subprocess
import sys

import pytest

import satplan
from satplan.api.rules import compile_rules, load_rules, save_rules
from satplan.rules.ruleset import NoRule
from tasks import FLASHLIGHT, ROOT

MONKEY = [ROOT / "domains" / "monkey" / name for name in ("domain.pddl", "problem.pddl")]


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "monkey.json"
    done = python("-m", "satplan", "rules", *MONKEY, "-o", path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "if (box-at ?y), (monkey-at ?x), ?x != ?y\n     then (go ?x ?y)" in done.stdout
    return path


def test_saved_rules_run_without_numpy_or_a_solver(saved):
    code = (
        "import sys; from satplan.api.rules import load_rules;"
        "print(load_rules(sys.argv[1]).action_for(['( Monkey-At  door )', '(box-at door)']),"
        " {'numpy', 'pysat'} & set(sys.modules))"
    )
    assert python("-c", code, saved).stdout == "(push door bananas) set()\n"


def test_an_impossible_state_gets_no_action(saved):
    with pytest.raises(NoRule, match="never hold together"):
        load_rules(saved).action_for(["(monkey-at door)", "(monkey-at window)", "(box-at door)"])


def test_the_rules_of_a_table_survive_saving(tmp_path):
    result = compile_rules(satplan.files(FLASHLIGHT))
    save_rules(result.rules, tmp_path / "rules.json")
    loaded, model = load_rules(tmp_path / "rules.json"), satplan.load(FLASHLIGHT)
    assert loaded == result.rules
    assert loaded.action_for(map(model.show, model.init)) == result.plan[0]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version": 1', '"version": 2', "version 2"),
        ("satplan-rules", "other", "not a file of"),
        ('"do": null', '"do": 3', "`do`"),
        ('"false": []', '"false": [1]', "list of strings"),
        ("}", "", ":1:"),
    ],
)
def test_a_damaged_file_gets_a_message(saved, tmp_path, old, new, words):
    (tmp_path / "bad.json").write_text(saved.read_text().replace(old, new, 1))
    with pytest.raises(satplan.InputError, match=words):
        load_rules(tmp_path / "bad.json")


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (MONKEY, "solved", 0),
        (sorted((ROOT / "tests/cases/unsolvable-parity").glob("*.pddl")), "unsolvable", 11),
        ([*MONKEY, "--max-rules", 4], "error", 31),
    ],
)
def test_each_outcome_has_its_status_and_exit_code(arguments, status, code):
    done = python("-m", "satplan", "rules", *arguments, "--json")
    data = json.loads(done.stdout)
    assert (data["status"], done.returncode) == (status, code)
    assert ("rules" in data, "plan" in data) == (code != 31, code == 0)

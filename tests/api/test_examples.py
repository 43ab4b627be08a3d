import json
import shlex
import subprocess
import sys

import pytest

import satplan
from satplan.api import examples as module
from tasks import ROOT


def run(folder, *arguments):
    command = [sys.executable, "-m", "satplan", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_every_folder_with_a_task_is_an_example():
    stating = {p.parent.name for p in ROOT.glob("domains/*/*") if p.suffix in (".pl", ".pddl")}
    assert set(satplan.examples()) == stating


@pytest.mark.parametrize("name", satplan.examples())
def test_each_example_is_a_whole_task(name):
    example = satplan.examples()[name]
    assert satplan.load(*(example.folder / source.name for source in example.task.sources))
    assert [d for d in satplan.check(example.task) if d.severity != "warning"] == []


def test_a_checkout_needs_no_link_which_windows_could_not_make():
    assert satplan.examples()["crew"].folder == ROOT / "domains" / "crew"


def test_a_new_folder_needs_no_code(tmp_path, monkeypatch):
    (tmp_path / "new").mkdir()
    readme = "# A `new` one\n\nIt takes 1.5\nhours. More."
    for name in ("README.md", "domain.pddl", "problem.pddl", "another.pl", "new.pl"):
        (tmp_path / "new" / name).write_text(readme)
    monkeypatch.setattr(module, "DOMAINS", tmp_path)
    example = satplan.examples()["new"]
    assert example.description == "A new one. It takes 1.5 hours."
    names = [source.name for source in (*example.task.sources, example.task.table)]
    assert names == ["domain.pddl", "problem.pddl", "new.pl"]


def test_a_copy_is_solved_by_the_command_shown_and_never_overwritten(tmp_path):
    command = json.loads(run(tmp_path, "examples", "crew", "--json").stdout)["command"]
    assert "makespan" in run(tmp_path, *shlex.split(command)[1:]).stdout

    (tmp_path / "crew" / "crew.pl").write_text("mine")
    again = run(tmp_path, "examples", "crew")
    assert (again.returncode, (tmp_path / "crew" / "crew.pl").read_text()) == (31, "mine")
    assert "exists already" in again.stderr


def test_a_wrong_name_gets_the_right_ones(tmp_path):
    done = run(tmp_path, "examples", "torch")
    assert done.returncode == 2 and "flashlight" in done.stderr

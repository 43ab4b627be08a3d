"""What counts as a task, in every function that takes one."""

import pytest

import satplan
from satplan.model.source import Source
from tasks import ROOT

TABLE = ROOT / "domains" / "flashlight" / "flashlight.pl"
PDDL = tuple(ROOT / "domains" / "sussman" / name for name in ("domain.pddl", "problem.pddl"))
PLAN = ["(unstack c a)", "(stack b c)", "(stack a b)"]
USES = {
    "check": lambda task: satplan.check(task) == (),
    "compare": lambda task: satplan.compare(task).attempts[0].result.status == "solved",
    "compile_rules": lambda task: satplan.compile_rules(task).status == "solved",
    "encode": lambda task: satplan.encode(task, "formula.cnf", horizon=3),
    "explain": lambda task: satplan.explain(task).status == "solved",
    "Monitor": lambda task: satplan.Monitor(task, PLAN).ready == (PLAN[0],),
    "net": lambda task: satplan.net(task, PLAN).makespan == 3,
    "repair": lambda task: satplan.repair(task, PLAN).still_works,
    "root_cause": lambda task: satplan.root_cause(task) is None,
    "solve": lambda task: satplan.solve(task).status == "solved",
    "table": lambda task: satplan.table(task).rows,
    "validate": lambda task: satplan.validate(task, PLAN, fix=True).status == "valid",
    "batch": lambda task: satplan.batch([task], jobs=1).counts == {"solved": 1},
}


@pytest.mark.parametrize("name", USES)
def test_paths_are_a_task(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert USES[name](PDDL)


@pytest.mark.parametrize("task", [TABLE, str(TABLE), [TABLE], [str(PDDL[0]), PDDL[1]]])
def test_a_path_is_a_string_or_path_like(task):
    assert satplan.solve(task).status == "solved"


@pytest.mark.parametrize("name", USES)
@pytest.mark.parametrize("other", [None, 3, b"task.pl", (), (TABLE, 3), {TABLE}, Source("a", "b")])
def test_anything_else_is_a_type_error(name, other):
    with pytest.raises(TypeError, match="a task is"):
        USES[name](other)


def test_a_missing_file_is_an_input_error():
    with pytest.raises(satplan.InputError, match="no such file"):
        satplan.solve(TABLE.with_name("torch.pl"))

"""Each folder of `cases` has a task, perhaps a `plan.txt`, and what must hold of them."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

import satplan

EXPECTED = {
    path.parent: json.loads(path.read_text(), parse_float=Fraction)
    for path in sorted((Path(__file__).parent / "cases").glob("*/expected.json"))
}
MEASURES = {
    "cost": lambda plan: plan.cost,
    "steps": lambda plan: len(plan.steps),
    "makespan": lambda plan: plan.schedule.makespan,
}


def cases(wanted):
    return [case for case, expected in EXPECTED.items() if wanted(expected["outcome"])]


def has_numbers(case):
    try:
        return "numbers" in satplan.load(case / "domain.pddl", case / "problem.pddl").features
    except satplan.InputError:
        return False


def with_engines(wanted):
    """In time, only `auto` has every engine that a proof may need."""
    runs = [
        pytest.param(case, engine, id=f"{case.name}-{engine}")
        for case in cases(wanted)
        for engine in ("auto", "sat", "cpsat")
        if engine == "auto" or b":durative-action" not in (case / "domain.pddl").read_bytes()
        if engine != "sat" or not has_numbers(case)
    ]
    return pytest.mark.parametrize(("case", "engine"), runs)


def task_of(case):
    return satplan.files(case / "domain.pddl", case / "problem.pddl")


@with_engines(lambda outcome: outcome == "solved")
def test_a_solved_case_has_its_optimum(case, engine):
    [measure] = [name for name in MEASURES if f"optimal_{name}" in EXPECTED[case]]
    result = satplan.solve(task_of(case), optimize=measure, engine=engine, time_limit=60)
    assert result.status == "solved", result.reason
    assert MEASURES[measure](result.plan) == EXPECTED[case][f"optimal_{measure}"]
    assert measure in result.optimal


@with_engines(lambda outcome: outcome not in ("solved", "valid", "invalid", "consistent"))
def test_a_case_without_a_plan_has_its_status(case, engine):
    expected = EXPECTED[case]
    result = satplan.solve(task_of(case), engine=engine, time_limit=60)
    assert result.status == expected["outcome"], result.reason
    if "file" in expected:
        first = result.diagnostics[0]
        assert Path(first.file).name == expected["file"]
        assert first.line == expected.get("line", first.line)
        assert all(word in first.message.lower() for word in expected["mentions"])


@pytest.mark.parametrize(
    "case", cases(lambda outcome: outcome in ("valid", "invalid")), ids=lambda case: case.name
)
def test_a_written_plan_has_its_verdict(case):
    assert satplan.validate(task_of(case), case / "plan.txt").status == EXPECTED[case]["outcome"]


@with_engines(lambda outcome: outcome == "consistent")
def test_no_proof_excludes_a_valid_plan(case, engine):
    findings = satplan.validate(task_of(case), case / "plan.txt").findings
    result = satplan.solve(task_of(case), optimize="makespan", engine=engine, time_limit=60)
    assert result.status not in ("error", "unsupported", "internal_error"), result.reason
    if findings.valid:
        assert result.status != "unsolvable"
        assert result.lower_bounds.get("makespan", 0) <= findings.makespan
        if "makespan" in result.optimal:
            assert result.plan.schedule.makespan <= findings.makespan

import json
from fractions import Fraction
from pathlib import Path

import pytest

import satplan

CASES = sorted(path.parent for path in (Path(__file__).parent / "cases").glob("*/expected.json"))


@pytest.mark.parametrize("engine", ["auto", "sat", "cpsat"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case_has_its_expected_result(case, engine):
    expected = json.loads((case / "expected.json").read_text(), parse_float=Fraction)
    task = satplan.files(case / "domain.pddl", case / "problem.pddl")
    result = satplan.solve(task, optimize="cost", engine=engine, time_limit=60)
    assert result.status == expected["outcome"], result.reason
    if result.plan:
        assert result.plan.cost == expected["optimal_cost"]
        assert "cost" in result.optimal
    elif "file" in expected:
        first = result.diagnostics[0]
        assert Path(first.file).name == expected["file"]
        assert first.line == expected.get("line", first.line)
        assert all(word in first.message.lower() for word in expected["mentions"])

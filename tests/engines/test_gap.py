from dataclasses import replace
from fractions import Fraction

import pytest

import satplan
from satplan.cli import output
from satplan.render.reports import result_data
from satplan.render.results import result_text

EXAMPLES = satplan.examples()


def solved(name, **options):
    return satplan.solve(EXAMPLES[name].task, jobs=1, **options)


@pytest.mark.parametrize(
    ("best", "bound", "percent"),
    [
        (80, 70, "12.5"),
        (70, 80, "12.5"),
        (-70, -80, "12.5"),
        (3, 2, "33.34"),
        (10**30 + 1, 10**30, "0.01"),
        (5, 0, "100"),
        (0, -5, "100"),
        (5, -3, "100"),
        (0, 0, "0"),
        (-4, -4, "0"),
    ],
)
def test_the_gap_is_within_100_percent_and_0_only_if_closed(best, bound, percent):
    assert satplan.Gap("cost", Fraction(best), Fraction(bound)).percent == Fraction(percent)


@pytest.mark.parametrize("measure", ["steps", "actions", "cost", "makespan"])
def test_a_proof_closes_the_gap_and_a_stop_shows_it(measure):
    result = solved("flashlight", optimize=measure)
    best = len(result.plan.actions if measure in ("actions", "cost") else result.plan.steps)
    closed = {"measure": measure, "best": best, "bound": best, "percent": 0}
    assert result_data(result)["gap"] == closed
    assert "gap" not in result_text(result) and "--optimize" not in result_text(result)
    bounds = {measure: Fraction(best, 4)}
    stopped = replace(result, optimal=(), lower_bounds=bounds, reason="interrupted")
    words = f"Best {measure} {best}, and the optimum is at least {best / 4:g}: gap 75%."
    assert words in result_text(stopped)
    assert replace(stopped, lower_bounds={}).gap is None


@pytest.mark.parametrize(("maximizes", "best", "bound"), [(False, 8, 6), (True, 6, 8)])
def test_progress_shows_the_gap_from_either_side(maximizes, best, bound, monkeypatch):
    progress = satplan.Progress(1, "", "cost", Fraction(6), Fraction(8), None, maximizes)
    assert progress.gap == ("cost", best, bound)
    assert progress._replace(lower=None).gap is None
    monkeypatch.setattr(output, "status_line", (lines := []).append)
    output.show_progress(progress)
    assert lines[0].endswith(f"{bound}, best {best}, gap 25%")


@pytest.mark.parametrize(
    ("name", "options", "measure"),
    [
        ("flashlight", {}, "actions"),
        ("canal", {}, "makespan"),
        ("flashlight", {"engine": "means-ends"}, None),
        ("flashlight", {"search": "greedy"}, None),
        ("canal", {"engine": "sat"}, None),
    ],
)
def test_an_unproven_plan_names_an_optimize_that_works(name, options, measure):
    text = result_text(solved(name, **options))
    assert (
        (f"`--optimize {measure}` may improve it" in text) if measure else "--optimize" not in text
    )
    assert not measure or measure in solved(name, optimize=measure, **options).optimal

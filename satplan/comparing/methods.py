"""The methods that a comparison runs, and their results held against each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from satplan.engines.ledger import Bound, Ledger, Score, Verdict
from satplan.engines.result import Result
from satplan.model.request import Measure, Request, SearchName, UsageError, search_minimises
from satplan.runtime.interrupts import Interruption


class Attempt(NamedTuple):
    method: str
    result: Result
    wasted: tuple[int, ...] | None = ()
    """The places of actions that the plan can do without. None if a limit ended that check."""


@dataclass(frozen=True)
class Comparison:
    measure: Measure
    attempts: tuple[Attempt, ...]


class ComparisonInterrupted(Interruption):
    """Ctrl-C during a comparison. `comparison` has the methods that were started."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self.comparison = comparison


def methods(request: Request, searches: Sequence[SearchName]) -> dict[str, Request]:
    """By name: the standing methods, the default search, and then each of `searches`."""
    if request.optimize == "makespan":
        raise UsageError("only CP-SAT minimises the makespan; compare steps, actions or cost")
    rows = {
        "means-ends": replace(request, engine="means-ends", optimize=None),
        "sat": replace(request, engine="sat"),
        "sat-no-seed": replace(request, engine="sat", seed=False),
        "cpsat": replace(request, engine="cpsat"),
    }
    for search in None, *searches:
        optimize = request.optimize if request.optimize in search_minimises(search) else None
        rows[search or "search"] = replace(
            request, engine="search", search=search, optimize=optimize
        )
    return rows


def compared(measure: Measure, attempts: Sequence[Attempt]) -> Comparison:
    scores = [Score.of(each.result.plan) for each in attempts if each.result.plan]
    checked = (each._replace(result=_upheld(each.result, scores)) for each in attempts)
    return Comparison(measure, tuple(checked))


def _upheld(result: Result, scores: Sequence[Score]) -> Result:
    """Without its claims, if the plan of another method contradicts one."""
    ledger = Ledger(Request())
    ledger.check(Verdict(result.status))
    for measure, value in result.lower_bounds.items():
        ledger.check(Bound(measure, value))
    for measure, value in result.upper_bounds.items():
        ledger.check(Bound(measure, -value))
    for score in scores:
        ledger.check(score)
    if not (reason := ledger.contradiction):
        return result
    unproven = replace(result, optimal=(), lower_bounds={}, upper_bounds={})
    return replace(unproven, status="internal_error", reason=reason)

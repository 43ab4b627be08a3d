"""The deadlines and durations that stand between a temporal task and a plan.

If there is a plan once every time is as kind as it can be, the changes are cut down to those that
are needed, and each to the least amount for which a plan is found.
"""

from collections.abc import Iterator
from itertools import cycle, islice
from math import isqrt

from satplan.explaining.conflicts import minimal_part
from satplan.explaining.leeways import Leeway, described, leeways, retimed
from satplan.explaining.outcome import Fix
from satplan.explaining.trials import QUICK_SHARE, Trials
from satplan.model.lifted import Effect, Model
from satplan.plans.plan import Plan, checked_timed_plan
from satplan.plans.retiming import rescheduled
from satplan.plans.simulation import Simulation, timed_steps
from satplan.semantics.snap import SnapActions

MAX_FIXES = 3
MAX_ROUNDS = 12
"""Of looking for another plan that needs less than the last: a little, and then by half."""

Amounts = dict[Leeway, int]


def timing_fixes(trials: Trials) -> Iterator[tuple[Fix, ...]]:
    """Ever more and smaller ones. No two change the same time."""
    fixes: tuple[Fix, ...] = ()
    untried = leeways(trials.model)
    while untried and len(fixes) < MAX_FIXES:
        search = _Search(trials)
        if not (needed := search.needed(untried, QUICK_SHARE if fixes else 1)):
            return
        earlier = fixes
        for fix in search.shrinking(needed):
            yield (fixes := (*earlier, fix))
        untried = [leeway for leeway in untried if leeway not in needed]


class _Search:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._model = trials, trials.model
        self._amounts: Amounts = {}
        self._plan: Plan | None = None
        """The last that was found. It holds after the changes in `_amounts`."""

    def needed(self, untried: list[Leeway], share: float) -> list[Leeway]:
        """Empty if no plan is found even with all of them."""

        def suffice(part: list[Leeway], share: float = QUICK_SHARE) -> bool:
            amounts = {leeway: leeway.most for leeway in part}
            return self._fits(amounts) or self._solves(amounts, share)

        if not suffice(untried, share):
            return []
        needed = minimal_part(untried, suffice)
        return needed if suffice(needed) else []

    def shrinking(self, needed: list[Leeway]) -> Iterator[Fix]:
        for leeway in needed:
            self._tighten(leeway)
        yield self._fix()
        for leeway in needed:
            short = 0
            for halving in islice(cycle([False, True]), MAX_ROUNDS):
                if (enough := self._amounts[leeway]) <= short + 1:
                    break
                amount = (short + enough) // 2 if halving else enough - 1
                if self._solves(self._amounts | {leeway: amount}, QUICK_SHARE):
                    self._tighten(leeway)
                    yield self._fix()
                else:
                    short = amount

    def _tighten(self, leeway: Leeway) -> None:
        """Bisects for the order of events in hand, at first by orders of magnitude."""
        short = 0
        while (enough := self._amounts[leeway]) > short + 1:
            amount = isqrt((short + 1) * enough) if enough > 4 * short else (short + enough) // 2
            if not self._fits(self._amounts | {leeway: amount}):
                short = amount

    def _fits(self, amounts: Amounts) -> bool:
        """Where the timed literals keep their order, the plan keeps its place among them."""
        if (plan := self._plan) is None:
            return False
        old, new = retimed(self._model, self._amounts), retimed(self._model, amounts)
        alike = _happenings(old) == _happenings(new)
        course = Simulation(old if alike else new, timed_steps(plan.instances, plan.schedule))
        timed = rescheduled(course, new)
        return self._keep(amounts, checked_timed_plan(new, timed, plan.engine) if timed else None)

    def _solves(self, amounts: Amounts, share: float) -> bool:
        return self._keep(amounts, self._trials.solve(retimed(self._model, amounts), share).plan)

    def _keep(self, amounts: Amounts, plan: Plan | None) -> bool:
        if plan:
            self._amounts, self._plan = amounts, plan
        return plan is not None

    def _fix(self) -> Fix:
        assert self._plan
        changes = tuple(described(self._model, *each) for each in self._amounts.items())
        return Fix("retime", tuple(c.subject for c in changes), self._plan, False, changes)


def _happenings(model: Model) -> list[tuple[Effect, ...]]:
    return [moment.effects for moment in SnapActions(model).moments]

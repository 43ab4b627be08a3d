"""Relaxation of temporal bounds: the deadlines and durations that stand between a task and a plan.

If there is a plan once every bound is relaxed in full, QuickXplain cuts the bounds down to those
that are needed, and bisection cuts each to the least amount for which a plan is found.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import cycle, islice
from math import ceil, isqrt
from typing import NamedTuple, get_args

from satplan.explaining.conflicts import quickxplain
from satplan.explaining.explanation import Direction, Fix, Retiming
from satplan.explaining.oracle import QUICK_SHARE, Oracle
from satplan.model.formulas import Atom, occurrences
from satplan.model.lifted import Case, Model
from satplan.plans.plan import Plan, checked_net
from satplan.plans.retiming import rescheduled
from satplan.plans.simulation import Simulation, timed_steps
from satplan.semantics.snap import GAP_TIME, SnapActions
from satplan.transforms.relaxations import with_wider_durations

UNIT = GAP_TIME
"""Amounts are counted in these."""
AMPLE = 10**9


class RelaxableBound(NamedTuple):
    """A timed literal's time or a duration's bound, which may move by `most` units."""

    direction: Direction
    place: int
    """The index of a timed literal if it comes `later` or `earlier`, and else of an action."""
    most: int
    subject: str
    old: Fraction | None
    """None if it is computed."""

    def shift(self, amount: int) -> Fraction:
        return amount * UNIT * (1 if self.direction in ("later", "longer") else -1)

    def moved(self, amount: int) -> Retiming:
        new = None if self.old is None else self.old + self.shift(amount)
        return Retiming(self.subject, self.direction, amount * UNIT, self.old, new)


def retimed(model: Model, amounts: Mapping[RelaxableBound, int]) -> Model:
    literals, durations = list(model.timed_literals), []
    for bound, amount in amounts.items():
        if bound.direction in ("later", "earlier"):
            literal = literals[bound.place]
            literals[bound.place] = literal._replace(time=literal.time + bound.shift(amount))
        else:
            durations.append((bound.place, bound.shift(amount)))
    literals.sort(key=lambda literal: literal.time)
    return replace(with_wider_durations(model, durations).model, timed_literals=tuple(literals))


def _of_literals(model: Model) -> Iterator[RelaxableBound]:
    """What helps comes earlier, and what hinders later, but under half way to the fact's next."""
    needs = [o for a in SnapActions(model).model.actions for o in occurrences(a.precondition)]
    only_false = {o.atom.signature for o in needs} - {o.atom.signature for o in needs if o.positive}
    changes: dict[Atom, list[Fraction]] = {}
    for time, atom, _ in model.timed_literals:
        changes.setdefault(atom, []).append(time)
    for place, (time, atom, adds) in enumerate(model.timed_literals):
        later = adds == (atom.signature in only_false)
        distances = (other - time if later else time - other for other in changes[atom])
        most = AMPLE if later else time // UNIT
        if ahead := [distance for distance in distances if distance > 0]:
            most = ceil(min(ahead) / UNIT / 2) - 1
        subject = model.show(atom, adds)
        yield RelaxableBound("later" if later else "earlier", place, most, subject, time)


def _of_durations(model: Model) -> Iterator[RelaxableBound]:
    for place, durative in model.duratives.items():
        name = model.actions[place].call.name
        match model.actions[place].duration:
            case [Case([Fraction() as least])]:
                yield RelaxableBound("shorter", place, least // UNIT - 1, name, least)
            case _:
                yield RelaxableBound("shorter", place, AMPLE, name, None)
        if durative.longest is not None:
            longest = durative.longest if isinstance(durative.longest, Fraction) else None
            yield RelaxableBound("longer", place, AMPLE, name, longest)


MAX_FIXES = 3
MAX_ROUNDS = 12
"""Rounds of looking for a plan that needs less than the last: a little, and then by half."""

Amounts = dict[RelaxableBound, int]


def timing_fixes(oracle: Oracle) -> Iterator[tuple[Fix, ...]]:
    """Ever more and smaller fixes. No two change the same time."""
    fixes: tuple[Fix, ...] = ()
    bounds = [*_of_literals(oracle.model), *_of_durations(oracle.model)]
    # Deadlines come first, as they are the likeliest to be at fault.
    bounds.sort(key=lambda bound: get_args(Direction).index(bound.direction))
    untried = [bound for bound in bounds if bound.most > 0]
    while untried and len(fixes) < MAX_FIXES:
        search = _Bisection(oracle)
        if not (needed := search.needed(untried, QUICK_SHARE if fixes else 1)):
            return
        earlier = fixes
        for fix in search.shrinking(needed):
            yield (fixes := (*earlier, fix))
        untried = [bound for bound in untried if bound not in needed]


class _Bisection:
    """The search for one fix."""

    def __init__(self, oracle: Oracle) -> None:
        self._oracle, self._model = oracle, oracle.model
        self._amounts: Amounts = {}
        self._plan: Plan | None = None
        """The last plan found. It holds after the changes in `_amounts`."""

    def needed(self, untried: list[RelaxableBound], share: float) -> list[RelaxableBound]:
        """A minimal set of the bounds. Empty if no plan is found even with all of them."""

        def suffice(part: list[RelaxableBound], share: float = QUICK_SHARE) -> bool:
            amounts = {bound: bound.most for bound in part}
            return self._fits(amounts) or self._solves(amounts, share)

        needed = quickxplain(untried, suffice) if suffice(untried, share) else []
        return needed if needed and suffice(needed) else []

    def shrinking(self, needed: list[RelaxableBound]) -> Iterator[Fix]:
        for bound in needed:
            self._tighten(bound)
        yield self._fix()
        for bound in needed:
            short = 0
            for halving in islice(cycle([False, True]), MAX_ROUNDS):
                if (enough := self._amounts[bound]) <= short + 1:
                    break
                amount = (short + enough) // 2 if halving else enough - 1
                if self._solves(self._amounts | {bound: amount}, QUICK_SHARE):
                    self._tighten(bound)
                    yield self._fix()
                else:
                    short = amount

    def _tighten(self, bound: RelaxableBound) -> None:
        """Bisects for the order of events in hand, at first by orders of magnitude."""
        short = 0
        while (enough := self._amounts[bound]) > short + 1:
            amount = isqrt((short + 1) * enough) if enough > 4 * short else (short + enough) // 2
            if not self._fits(self._amounts | {bound: amount}):
                short = amount

    def _fits(self, amounts: Amounts) -> bool:
        """Whether the last plan can be retimed. It keeps its place among like timed literals."""
        if (plan := self._plan) is None:
            return False
        old, new = retimed(self._model, self._amounts), retimed(self._model, amounts)
        before, after = ([at.effects for at in SnapActions(each).moments] for each in (old, new))
        steps = timed_steps(plan.instances, plan.schedule)
        timed = rescheduled(Simulation(old if before == after else new, steps), new)
        return self._keep(amounts, checked_net(new, timed, plan.engine) if timed else None)

    def _solves(self, amounts: Amounts, share: float) -> bool:
        return self._keep(amounts, self._oracle.solve(retimed(self._model, amounts), share).plan)

    def _keep(self, amounts: Amounts, plan: Plan | None) -> bool:
        if plan:
            self._amounts, self._plan = amounts, plan
        return plan is not None

    def _fix(self) -> Fix:
        assert self._plan
        changes = tuple(bound.moved(amount) for bound, amount in self._amounts.items())
        return Fix("retime", tuple(c.subject for c in changes), self._plan, False, changes)

"""Relaxation of temporal bounds: the deadlines and durations that stand between a task and a plan.

If there is a plan once every bound is relaxed in full, QuickXplain cuts the bounds down to those
that are needed, and bisection cuts each to the least amount for which a plan is found.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import cycle, islice
from math import ceil, isqrt
from typing import NamedTuple

from satplan.explaining.conflicts import quickxplain
from satplan.explaining.explanation import Direction, Fix, Retiming
from satplan.explaining.oracle import QUICK_SHARE, Oracle
from satplan.model.formulas import Atom, occurrences
from satplan.model.lifted import Action, Case, Effect, Model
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


def relaxable_bounds(model: Model) -> list[RelaxableBound]:
    """The bounds that can move. Deadlines come first, as they are the likeliest to be at fault."""
    found = [*_of_literals(model), *_of_durations(model)]
    order = ["later", "earlier", "longer", "shorter"]
    return sorted((each for each in found if each.most > 0), key=lambda e: order.index(e.direction))


def retimed(model: Model, amounts: Mapping[RelaxableBound, int]) -> Model:
    literals, durations = list(model.timed_literals), []
    for (direction, place, _), amount in amounts.items():
        if direction in ("later", "earlier"):
            time = literals[place].time + _signed(direction, amount)
            literals[place] = literals[place]._replace(time=time)
        else:
            durations.append((place, _signed(direction, amount)))
    literals.sort(key=lambda literal: literal.time)
    return replace(with_wider_durations(model, durations).model, timed_literals=tuple(literals))


def described(model: Model, bound: RelaxableBound, amount: int) -> Retiming:
    direction, place, _ = bound
    old: object
    if direction in ("later", "earlier"):
        old, atom, adds = model.timed_literals[place]
        subject = model.show(atom, adds)
    else:
        action = model.actions[place]
        assert action.durative
        subject = action.call.name
        old = action.durative.longest if direction == "longer" else _least(action)
    if not isinstance(old, Fraction):
        return Retiming(subject, direction, amount * UNIT, None, None)
    return Retiming(subject, direction, amount * UNIT, old, old + _signed(direction, amount))


def _signed(direction: Direction, amount: int) -> Fraction:
    return amount * UNIT * (1 if direction in ("later", "longer") else -1)


def _of_literals(model: Model) -> Iterator[RelaxableBound]:
    """What helps comes earlier, and what hinders later, but under half way to the fact's next."""
    needs = [o for a in SnapActions(model).model.actions for o in occurrences(a.precondition)]
    only_false = {o.atom.signature for o in needs} - {o.atom.signature for o in needs if o.positive}
    changes: dict[Atom, list[Fraction]] = {}
    for time, atom, _ in model.timed_literals:
        changes.setdefault(atom, []).append(time)
    for place, (time, atom, adds) in enumerate(model.timed_literals):
        if adds == (atom.signature in only_false):
            yield RelaxableBound(
                "later", place, _room([other - time for other in changes[atom]], AMPLE)
            )
        else:
            distances = [time - other for other in changes[atom]]
            yield RelaxableBound("earlier", place, _room(distances, time // UNIT))


def _room(distances: list[Fraction], otherwise: int) -> int:
    ahead = [distance for distance in distances if distance > 0]
    return ceil(min(ahead) / UNIT / 2) - 1 if ahead else otherwise


def _of_durations(model: Model) -> Iterator[RelaxableBound]:
    for place, action in enumerate(model.actions):
        if action.durative:
            least = _least(action)
            yield RelaxableBound("shorter", place, AMPLE if least is None else least // UNIT - 1)
            if action.durative.longest is not None:
                yield RelaxableBound("longer", place, AMPLE)


def _least(action: Action) -> Fraction | None:
    """The least duration, if it is a plain number."""
    match action.duration:
        case [Case([Fraction() as least])]:
            return least
    return None


MAX_FIXES = 3
MAX_ROUNDS = 12
"""Rounds of looking for a plan that needs less than the last: a little, and then by half."""

Amounts = dict[RelaxableBound, int]


def timing_fixes(oracle: Oracle) -> Iterator[tuple[Fix, ...]]:
    """Ever more and smaller fixes. No two change the same time."""
    fixes: tuple[Fix, ...] = ()
    untried = relaxable_bounds(oracle.model)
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

        if not suffice(untried, share):
            return []
        needed = quickxplain(untried, suffice)
        return needed if suffice(needed) else []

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
        alike = _happenings(old) == _happenings(new)
        run = Simulation(old if alike else new, timed_steps(plan.instances, plan.schedule))
        timed = rescheduled(run, new)
        return self._keep(amounts, checked_net(new, timed, plan.engine) if timed else None)

    def _solves(self, amounts: Amounts, share: float) -> bool:
        return self._keep(amounts, self._oracle.solve(retimed(self._model, amounts), share).plan)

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

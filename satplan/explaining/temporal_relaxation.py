"""The deadlines and durations that stand between a temporal task and a plan.

If there is a plan once every time is as kind as it can be, the changes are cut down to those that
are needed, and each to the least amount for which a plan is found.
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
from satplan.model.lifted import Action, Arithmetic, Case, Effect, Model
from satplan.plans.plan import Plan, checked_timed_plan
from satplan.plans.retiming import rescheduled
from satplan.plans.simulation import Simulation, timed_steps
from satplan.semantics.snap import GAP_TIME, SnapActions

UNIT = GAP_TIME
"""Amounts are counted in these."""
AMPLE = 10**9


class RelaxableBound(NamedTuple):
    direction: Direction
    place: int
    """Of a timed literal if the direction is `later` or `earlier`, and else of an action."""
    most: int


def relaxable_bounds(model: Model) -> list[RelaxableBound]:
    """Deadlines come first, as they are the likeliest to be at fault."""
    found = [*_of_literals(model), *_of_durations(model)]
    order = ["later", "earlier", "longer", "shorter"]
    return sorted((each for each in found if each.most > 0), key=lambda e: order.index(e.direction))


def retimed(model: Model, amounts: Mapping[RelaxableBound, int]) -> Model:
    literals, actions = list(model.timed_literals), list(model.actions)
    for (direction, place, _), amount in amounts.items():
        if direction in ("later", "earlier"):
            time = literals[place].time + _signed(direction, amount)
            literals[place] = literals[place]._replace(time=time)
        else:
            actions[place] = _with_wider_bounds(actions[place], _signed(direction, amount))
    literals.sort(key=lambda literal: literal.time)
    return replace(model, actions=tuple(actions), timed_literals=tuple(literals))


def described(model: Model, leeway: RelaxableBound, amount: int) -> Retiming:
    direction, place, _ = leeway
    bound: object
    if direction in ("later", "earlier"):
        bound, atom, adds = model.timed_literals[place]
        subject = model.show(atom, adds)
    else:
        action = model.actions[place]
        assert action.durative
        subject = action.call.name
        bound = action.durative.longest if direction == "longer" else _least(action)
    if not isinstance(bound, Fraction):
        return Retiming(subject, direction, amount * UNIT, None, None)
    return Retiming(subject, direction, amount * UNIT, bound, bound + _signed(direction, amount))


def _signed(direction: Direction, amount: int) -> Fraction:
    return amount * UNIT * (1 if direction in ("later", "longer") else -1)


def _with_wider_bounds(action: Action, change: Fraction) -> Action:
    assert action.durative
    if change < 0:
        cases = (Case((*terms, change), condition) for terms, condition in action.duration)
        return action._replace(duration=tuple(cases))
    assert action.durative.longest is not None
    longest = Arithmetic("+", (action.durative.longest, change))
    return action._replace(durative=action.durative._replace(longest=longest))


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
    """None unless it is a plain number."""
    match action.duration:
        case [Case([Fraction() as least])]:
            return least
    return None


MAX_FIXES = 3
MAX_ROUNDS = 12
"""Of looking for another plan that needs less than the last: a little, and then by half."""

Amounts = dict[RelaxableBound, int]


def timing_fixes(trials: Oracle) -> Iterator[tuple[Fix, ...]]:
    """Ever more and smaller ones. No two change the same time."""
    fixes: tuple[Fix, ...] = ()
    untried = relaxable_bounds(trials.model)
    while untried and len(fixes) < MAX_FIXES:
        search = _Search(trials)
        if not (needed := search.needed(untried, QUICK_SHARE if fixes else 1)):
            return
        earlier = fixes
        for fix in search.shrinking(needed):
            yield (fixes := (*earlier, fix))
        untried = [leeway for leeway in untried if leeway not in needed]


class _Search:
    def __init__(self, trials: Oracle) -> None:
        self._trials, self._model = trials, trials.model
        self._amounts: Amounts = {}
        self._plan: Plan | None = None
        """The last that was found. It holds after the changes in `_amounts`."""

    def needed(self, untried: list[RelaxableBound], share: float) -> list[RelaxableBound]:
        """Empty if no plan is found even with all of them."""

        def suffice(part: list[RelaxableBound], share: float = QUICK_SHARE) -> bool:
            amounts = {leeway: leeway.most for leeway in part}
            return self._fits(amounts) or self._solves(amounts, share)

        if not suffice(untried, share):
            return []
        needed = quickxplain(untried, suffice)
        return needed if suffice(needed) else []

    def shrinking(self, needed: list[RelaxableBound]) -> Iterator[Fix]:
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

    def _tighten(self, leeway: RelaxableBound) -> None:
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

"""Top-k planning: several plans from any engine, each without some action of all before it.

The task is split by banning actions, as in Lawler's method for the K best solutions. A part in
which a listed plan still works is split again, once for each action of that plan. Any other part
goes to the engine. No solver has to tell plans apart, so padding and re-ordering never arise.
"""

from collections.abc import Callable
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple, TypeAlias

from satplan.engines.context import Context, Engine
from satplan.engines.interleaving import limited, until
from satplan.engines.ledger import Activity, Event, Further, Verdict
from satplan.model.formulas import Atom
from satplan.plans.plan import Plan, checked_plan
from satplan.transforms.restrictions import without

Solver: TypeAlias = Callable[[Context], Engine]
Calls: TypeAlias = frozenset[Atom]

LEAST_ALLOWANCE, ALLOWANCE_GROWTH = 200_000, 4
"""Microseconds. A part may have no plan and no quick proof of that, so parts take turns."""


class _Part(NamedTuple):
    """In the order in which parts are taken up."""

    lower: Fraction
    """Of the measure being minimised, if there is one."""
    tries: int
    size: int
    number: int
    banned: Calls
    plan: Plan | None


SOLVED = -1
"""As `tries`, it puts a part that has its plan before others with the same bound."""


def several_plans(context: Context, solver: Solver) -> Engine:
    spent = 0.0
    for work in until(lambda: context.ledger.settled, solver(context)):
        spent += work
        yield work
    if context.plan:
        yield from _Listing(context, solver, max(2 * spent, LEAST_ALLOWANCE)).after(context.plan)


class _Listing:
    def __init__(self, context: Context, solver: Solver, allowance: float) -> None:
        self._context, self._solver, self._allowance = context, solver, allowance
        self._model = context.model
        self._request = context.request
        self._listed: list[list[Atom]] = []
        self._parts: list[_Part] = []
        self._numbers = count()
        self._seen: set[Calls] = set()
        self._hopeless: list[Calls] = []
        self._complete = not context.model.truncated

    def after(self, first: Plan) -> Engine:
        context = self._context
        self._list(first)
        self._queue(frozenset(), _lower(context))
        while self._parts and len(self._listed) < self._request.solutions:
            part = heappop(self._parts)
            if any(banned <= part.banned for banned in self._hopeless):
                continue
            if calls := next((c for c in self._listed if part.banned.isdisjoint(c)), None):
                self._split(part, calls)
            elif part.plan:
                plan = checked_plan(
                    self._model, part.plan.instances, part.plan.engine, (), self._request
                )
                context.send(Further(plan))
                self._list(plan)
                self._queue(part.banned, part.lower)
            elif first.actions:
                yield from self._attempt(part)
        context.conclude(Verdict("solved", self._shortfall()))

    def _shortfall(self) -> str | None:
        if len(self._listed) == self._request.solutions:
            return None
        if not self._complete:
            return "no more were found, though others may exist"
        others = "plan" if self._request.horizon is None else "plan within the horizon"
        return f"any other {others} has all the actions of one listed"

    def _list(self, plan: Plan) -> None:
        self._listed.append(list(dict.fromkeys(map(self._model.call, plan.instances))))

    def _queue(
        self, banned: Calls, lower: Fraction, tries: int = 0, plan: Plan | None = None
    ) -> None:
        heappush(self._parts, _Part(lower, tries, len(banned), next(self._numbers), banned, plan))

    def _split(self, part: _Part, calls: list[Atom]) -> None:
        for call in calls:
            if (banned := part.banned | {call}) not in self._seen:
                self._seen.add(banned)
                self._queue(banned, part.lower)

    def _attempt(self, part: _Part) -> Engine:
        own = Context(without(self._model, part.banned).model, self._request, self._relay)
        self._context.count("subtasks")
        engine = until(lambda: own.ledger.settled, self._solver(own))
        yield from limited(engine, self._allowance * ALLOWANCE_GROWTH**part.tries)
        ended = next(engine, None) is None
        if own.ledger.contradiction:
            self._context.conclude(Verdict("internal_error", own.ledger.contradiction))
        elif not ended:
            self._queue(part.banned, max(part.lower, _lower(own)), part.tries + 1)
        elif own.plan:
            measure = self._request.optimize
            value = getattr(own.ledger.best, measure) if measure else 0
            self._queue(part.banned, Fraction(value), SOLVED, own.plan)
        elif own.ledger.refuted:
            self._hopeless.append(part.banned)
        else:
            self._complete = False
        yield 0

    def _relay(self, event: Event) -> None:
        """What is proven of a part is not true of the task, so only its phase goes out."""
        if isinstance(event, Activity):
            self._context.announce(f"plan {len(self._listed) + 1}: {event.phase}")


def _lower(context: Context) -> Fraction:
    measure, ledger, zero = context.request.optimize, context.ledger, Fraction(0)
    if measure is None:
        return zero
    return max(ledger.lower.get(measure, zero), ledger.lower_within.get(measure, zero))

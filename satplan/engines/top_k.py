"""Top-k planning: several plans from any engine, each without some action of all before it.

The task is split by banning actions, as in Lawler's method for the K best solutions. A part in
which a listed plan still works is split again, once for each action of that plan. Any other part
goes to the engine. No solver has to tell plans apart, so padding and re-ordering never arise.
"""

from collections.abc import Callable
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count, filterfalse
from math import inf
from typing import NamedTuple, TypeAlias

from satplan.engines.context import Context, Engine
from satplan.engines.interleaving import limited, until
from satplan.engines.ledger import Further, Notice, Phase, Verdict
from satplan.model.formulas import Atom
from satplan.model.lifted import Model
from satplan.plans.plan import Plan, checked_plan
from satplan.transforms.restrictions import without

Solver: TypeAlias = Callable[[Context], Engine]
Calls: TypeAlias = frozenset[Atom]

LEAST_ALLOWANCE, ALLOWANCE_GROWTH = 200_000, 4
"""Microseconds. A part may have no plan and no quick proof of that, so parts take turns."""


class _Part(NamedTuple):
    """In the order in which parts are taken up."""

    lower: Fraction | float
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
    for work in _settling(context, solver):
        spent += work
        yield work
    if context.plan:
        yield from _further_plans(context, solver, context.plan, max(2 * spent, LEAST_ALLOWANCE))


def _further_plans(context: Context, solver: Solver, first: Plan, allowance: float) -> Engine:
    model, request = context.model, context.request
    listed, hopeless, seen = [_calls(model, first)], list[Calls](), set[Calls]()
    parts, numbers, complete = list[_Part](), count(), not model.truncated

    def queue(
        banned: Calls, lower: Fraction | float, tries: int = 0, plan: Plan | None = None
    ) -> None:
        heappush(parts, _Part(lower, tries, len(banned), next(numbers), banned, plan))

    def relay(event: Notice) -> None:
        """What is proven of a part is not true of the task, so only its phase goes out."""
        if isinstance(event, Phase):
            context.announce(f"plan {len(listed) + 1}: {event.phase}")

    queue(frozenset(), _lower(context))
    while parts and len(listed) < request.solutions:
        lower, tries, _, _, banned, plan = heappop(parts)
        if any(fewer <= banned for fewer in hopeless):
            continue
        if calls := next(filter(banned.isdisjoint, listed), None):
            for more in filterfalse(seen.__contains__, (banned | {call} for call in calls)):
                seen.add(more)
                queue(more, lower)
        elif plan:
            plan = checked_plan(model, plan.instances, plan.engine, (), request)
            context.send(Further(plan))
            listed.append(_calls(model, plan))
            queue(banned, lower)
        elif first.actions:
            own = Context(without(model, banned).model, request, relay)
            context.count("subtasks")
            engine = _settling(own, solver)
            yield from limited(engine, allowance * ALLOWANCE_GROWTH**tries)
            ended = next(engine, None) is None
            if own.ledger.contradiction:
                context.conclude(Verdict("internal_error", own.ledger.contradiction))
            elif not ended:
                queue(banned, max(lower, _lower(own)), tries + 1)
            elif own.plan:
                value = getattr(own.ledger.best, request.optimize) if request.optimize else 0
                queue(banned, Fraction(value), SOLVED, own.plan)
            elif own.ledger.refuted:
                hopeless.append(banned)
            else:
                complete = False
            yield 0
    others = "plan" if request.horizon is None else "plan within the horizon"
    shortfall = "no more were found, though others may exist"
    if complete:
        shortfall = f"any other {others} has all the actions of one listed"
    context.conclude(Verdict("solved", shortfall if len(listed) < request.solutions else None))


def _settling(context: Context, solver: Solver) -> Engine:
    return until(lambda: context.ledger.settled, solver(context))


def _calls(model: Model, plan: Plan) -> list[Atom]:
    return list(dict.fromkeys(map(model.call, plan.instances)))


def _lower(context: Context) -> Fraction | float:
    measure, ledger = context.request.optimize, context.ledger
    if measure is None:
        return 0
    return max(ledger.lower.get(measure, -inf), ledger.lower_within.get(measure, -inf))

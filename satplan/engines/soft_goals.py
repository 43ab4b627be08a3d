"""The engines for a task with soft goals: the portfolio on tasks that have none."""

from collections.abc import Collection, Generator
from dataclasses import replace
from fractions import Fraction
from itertools import count
from random import Random
from typing import get_args

from satplan.analysis.pruning import restricted
from satplan.analysis.scope import Scope
from satplan.engines.context import Context, Engine
from satplan.engines.inline import LEAST_TIMED_ALLOWANCE
from satplan.engines.inner import Proof, informed, inner_context, led_back
from satplan.engines.interleaving import limited, until
from satplan.engines.ledger import Score
from satplan.engines.portfolio import run
from satplan.grounding.rows import Ints, distinct, joined
from satplan.model.formulas import all_of, substituted
from satplan.model.lifted import Model
from satplan.model.request import Measure, Request, lane_count
from satplan.plans.plan import Plan
from satplan.semantics.snap import FREE
from satplan.semantics.soft_goals import wanted
from satplan.semantics.trajectory import Wish, bindings
from satplan.transforms.soft_goals import (
    probed,
    settled_at_the_end,
    waived_at_any_time,
    without_preferences,
)
from satplan.transforms.transformation import Transformation, transformed

TRY_PRICE, PRICE_PER_LITERAL, PRICE_PER_ACTION = 3_000, 1, 400
"""Microseconds of a try that no engine counts: its analyses, and the replays of its plan."""
FIRST_ALLOWANCE, ALLOWANCE_PER_LITERAL, GROWTH = 60_000, 5, 1.5
"""Microseconds for one set of goals, which grow with each round."""
MAX_IDLE_ROUNDS = 5
"""Rounds in a row that ask nothing new, after which no other order of the goals is tried."""


def ignoring(context: Context) -> Engine:
    """The hard goals alone. That settles every question but the cost."""
    model, request = context.model, context.request
    plain = without_preferences(model)
    measure = None if context.measure == "cost" else request.optimize
    request = replace(request, optimize=measure, jobs=lane_count(request))
    proves = {claim for claim in get_args(Proof) if claim != "cost" or plain.metric == model.metric}
    context.bound_sum("cost", 0)
    yield from _solve(context, _same_actions(model, plain), request, proves)


def compiled(context: Context) -> Engine:
    """The least cost, in a task where giving up a soft goal is an action."""
    model, request = context.model, context.request
    if context.measure == "cost":
        adds_nothing = model.temporal or request.horizon is not None
        restated = (waived_at_any_time if adds_nothing else settled_at_the_end)(model)
        # The waivers need a step even where the plan has none.
        horizon = None if request.horizon is None else max(request.horizon, 1)
        request = replace(request, horizon=horizon, jobs=lane_count(request))
        yield from _solve(context, restated, request, {"cost", "horizon"})


def harden(context: Context) -> Engine:
    """Good plans soon: soft goals are made hard, the weightiest first, for as long as they fit.

    The first round keeps those that the best plan meets. Later ones start afresh, in orders that
    stray from that of the weights.
    """
    if context.measure != "cost" or context.plan is None:
        return
    tries, random, idle = _Tries(context), Random(0), 0
    weights, first = tries.weights, context.plan
    for number in count():
        noise = {wish: random.random() ** (number > 1) * weights[wish] for wish in weights}
        order = sorted(weights, key=noise.__getitem__, reverse=True)
        if number % 3 == 0:
            order.sort(key=context.plan.unmet.__contains__)
        asked = tries.count
        yield from _greedily(tries, order, context.plan if number % 3 == 0 else first)
        idle = 0 if tries.count > asked else idle + 1
        tries.allowance *= GROWTH if tries.count > asked else 1
        if idle == MAX_IDLE_ROUNDS:
            return


def _greedily(tries: "_Tries", order: list[Wish], plan: Plan) -> Engine:
    """Asks for more goals at once after each success, and for fewer after each failure."""
    chosen, size, at = set[Wish](), 1, 0
    while at < len(order):
        if order[at] not in plan.unmet:
            chosen.add(order[at])
            at += 1
            continue
        places = [place for place in range(at, len(order)) if order[place] in plan.unmet][:size]
        more = order[at : places[-1] + 1]
        better = yield from tries.plan_for(frozenset(chosen.union(more)))
        if better and tries.pays(plan, better, more):
            plan, size = better, 2 * size
        elif len(places) > 1:
            size = len(places) // 2
        else:
            at += 1


class _Tries:
    """Plans for sets of soft goals. A task without times is grounded once for all of them."""

    def __init__(self, context: Context) -> None:
        self._context, self._model = context, (model := context.model)
        self._plain = _same_actions(model, without_preferences(model))
        self._literals: dict[Wish, Ints] = {}
        self._known: dict[frozenset[Wish], Plan] = {}
        self._refuted: list[frozenset[Wish]] = []
        self.count, self.allowance = 0, float(LEAST_TIMED_ALLOWANCE)
        places = list(model.counted_preferences)
        if model.temporal:
            self._scope = None
            wishes = [
                (place, tuple(binding.values()))
                for place in places
                for binding in bindings(model, model.preferences[place].parameters)
            ]
        else:
            self._scope = scope = Scope.of(probed(model).model)
            self._real = (
                scope.task.action_origins < scope.grounding.first_actions[len(model.actions)]
            )
            for action in (~self._real).nonzero()[0].tolist():
                probe, objects = scope.grounding.step(int(scope.task.action_origins[action]))
                wish = places[probe - len(model.actions)], objects
                self._literals[wish] = scope.task.preconditions[action]
            wishes = list(self._literals)
            self.allowance = FIRST_ALLOWANCE + ALLOWANCE_PER_LITERAL * scope.task.size
        is_sum = model.metric is None
        self.weights = {
            wish: model.penalty(model.preferences[wish[0]].name) if is_sum else Fraction(1)
            for wish in wishes
        }

    def pays(self, old: Plan, new: Plan, gained: list[Wish]) -> bool:
        """Whether the goals gained are worth what the actions cost more."""

        def effort(plan: Plan) -> Fraction:
            return Score.of(plan).cost - sum(self.weights.get(wish, 0) for wish in plan.unmet)

        worth = sum(self.weights[wish] for wish in gained if wish in old.unmet)
        is_worth = self._model.metric is not None or effort(new) - effort(old) <= worth
        return is_worth and new.unmet.isdisjoint(gained)

    def plan_for(self, wishes: frozenset[Wish]) -> Generator[float, None, Plan | None]:
        """The best that is found within the allowance. Each is reported too."""
        if wishes in self._known or any(map(wishes.issuperset, self._refuted)):
            return self._known.get(wishes)
        context = self._context
        self.count += 1

        def report(plan: Plan) -> None:
            if own := led_back(context, self._plain, plan):
                context.report(own)
                self._known[wishes] = own

        request = replace(context.request, optimize=self._measure, jobs=1)
        inner = inner_context(context, self._task(wishes), request, report)
        inner.lane, size = 0, 0
        if scope := self._scope:
            goal = distinct(joined([scope.task.goal, *map(self._literals.__getitem__, wishes)]))
            task = restricted(scope.task, self._real.nonzero()[0], goal, scope.task.init)
            inner.grounded, size = Scope(scope.grounding, task), task.size
        engines = run(inner)
        yield from until(lambda: inner.plan, limited(engines, self.allowance))
        if inner.plan and self._measure:
            yield from limited(engines, self.allowance)
        if inner.ledger.refuted:
            self._refuted.append(wishes)
        length = len(inner.plan.actions) if inner.plan else 0
        yield TRY_PRICE + PRICE_PER_LITERAL * size + PRICE_PER_ACTION * length
        return self._known.get(wishes)

    @property
    def _measure(self) -> Measure | None:
        """What is worth a moment's work once a set has a plan."""
        plain = self._plain.model
        if plain.temporal:
            return None
        is_priced = plain.general_cost and any(action.cost != FREE for action in plain.actions)
        return "cost" if is_priced else None

    def _task(self, wishes: frozenset[Wish]) -> Model:
        """With them as goals, unless the ground task has those."""
        model, goals = self._plain.model, []
        for place, objects in () if self._scope else sorted(wishes):
            preference = self._model.preferences[place]
            names = (name for name, _ in preference.parameters)
            goals.append(substituted(wanted(preference), dict(zip(names, objects, strict=True))))
        return replace(model, goal=all_of([model.goal, *goals])) if goals else model


def _same_actions(model: Model, other: Model) -> Transformation:
    return replace(transformed(model, sound=True, complete=True), model=other)


def _solve(
    context: Context, restated: Transformation, request: Request, proves: Collection[Proof]
) -> Engine:
    def report(plan: Plan) -> None:
        if own := led_back(context, restated, plan):
            context.report(own)

    inner = inner_context(context, restated.model, request, report, proves)
    yield from informed(inner, context)

"""What the engines of one worker share: the task, the ledger, and the way to report."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from math import ceil
from typing import TypeAlias

import numpy as np

from satplan.analysis.action_elimination import trimmed
from satplan.analysis.scope import Scope
from satplan.engines.ledger import Activity, Bound, Draft, Event, Found, Ledger, Score, Verdict
from satplan.grounding.rows import Ints
from satplan.meansends.recommender import Recommender
from satplan.model.request import Measure, Request
from satplan.plans.plan import Plan, checked_plan
from satplan.semantics.expressions import states_durations

Engine: TypeAlias = Iterator[float]
"""Reports plans and bounds to its job, and pauses to say how many microseconds it has worked."""


class Context:
    def __init__(self, request: Request, send: Callable[[Event], None]) -> None:
        self.request = request
        """What the engines work on now. The ledger keeps what was asked."""
        self.ledger = Ledger(request)
        self.stats: dict[str, float] = {}
        self.scope: Scope
        self.plan: Plan | None = None
        """The best that this job reported."""
        self.shortens = True
        """Whether the length of a first plan is worth a moment's work."""
        self.send = send

    @cached_property
    def recommender(self) -> Recommender:
        return Recommender(self.scope)

    def weights(self, scope: Scope) -> Ints:
        """What each action adds to the measure being minimised, in units of `1 / scale`."""
        if self.request.optimize == "cost":
            return scope.task.costs
        return np.ones(scope.task.action_count, np.int64)

    @property
    def scale(self) -> int:
        return self.scope.grounding.cost_scale if self.request.optimize == "cost" else 1

    def announce(self, phase: str) -> None:
        self.send(Activity(phase, self.stats))

    def count(self, name: str, amount: int = 1) -> None:
        self.stats[name] = self.stats.get(name, 0) + amount

    def bound(self, measure: Measure, value: Fraction | int, within_horizon: bool = False) -> None:
        bounds, asked = {measure: Fraction(value)}, self.ledger.request.optimize
        model = self.scope.grounding.model
        if measure == "steps":
            bounds["actions"] = bounds["steps"]
            if asked == "makespan" and not states_durations(model):
                bounds["makespan"] = bounds["steps"]
        if not model.general_cost:
            counted = bounds.get("actions", bounds.get("cost", Fraction(0)))
            bounds["actions"] = bounds["cost"] = Fraction(ceil(counted))
        # The bound that may answer the request goes last, so that the others arrive before it.
        for name in sorted(bounds, key=lambda name: (name == asked, name == measure)):
            self.prove(Bound(name, bounds[name], within_horizon))

    def prove(self, bound: Bound) -> None:
        if self.ledger.record(bound):
            self.send(bound)

    def conclude(self, verdict: Verdict) -> None:
        self.ledger.record(verdict)
        self.send(verdict)

    def draft(self, plan: Callable[[], Plan]) -> None:
        """Before a plan is polished: it stands if a limit or a crash comes first."""
        self.send(Draft(plan()))
        self.announce("shortening the plan")

    def offer(self, scope: Scope, actions: Sequence[int], engine: str) -> Score:
        return self.report(self.checked(scope, actions, engine))

    def checked(self, scope: Scope, actions: Sequence[int], engine: str) -> Plan:
        """Trims a plan of the scope's task, and replays it against the model."""
        simulator, grounding, model = scope.simulator, scope.grounding, scope.grounding.model
        actions = trimmed(simulator, simulator.init, list(actions), simulator.goal)
        steps = [grounding.step(origin) for origin in scope.task.action_origins[actions].tolist()]
        return checked_plan(model, steps, engine, (), self.ledger.request)

    def report(self, plan: Plan) -> Score:
        """Reports the plan as it is, if it is the best so far."""
        if self.ledger.record(score := Score.of(plan)):
            self.plan = plan
            self.announce("checking the plan")
            self.send(Found(score, plan))
        else:
            # It may still contradict a bound that another worker has.
            self.send(score)
        return score

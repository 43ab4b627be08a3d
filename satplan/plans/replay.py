"""Progression of a plan through the model as written, with its causal links.

A causal link (Tate; McAllester and Rosenblitt) names the action that supplies a condition.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import inf
from typing import NamedTuple, TypeAlias

from satplan.model.formulas import TRUE, Atom, negation
from satplan.model.lifted import Model, Step
from satplan.semantics.actions import Changes, Interpreter, Unmet, Write
from satplan.semantics.support import Literal, Support


class Link(NamedTuple):
    """A causal link: action `target` relies on the value that `source` last gave to `fact`.

    A source of None is the initial state, and a target of None is the goal.
    """

    source: int | None
    target: int | None
    fact: Atom
    positive: bool


@dataclass(frozen=True)
class Trace:
    """What a valid plan did."""

    steps: tuple[Step, ...]
    cost: Fraction
    changes: tuple[Changes, ...]
    """For each happening."""
    links: tuple[Link, ...]


Clobberer: TypeAlias = tuple[int, str]
"""The position of the action that broke a condition, and the literal that it made hold."""


class InvalidPlan(Exception):
    """A failed replay: the action at `index`, or the goal if that is None, lacks `fact`.

    `cause` is the last change among the facts that make it false, unless they never changed.
    """

    def __init__(
        self, index: int | None, action: str | None, fact: str, cause: Clobberer | None = None
    ) -> None:
        super().__init__(index, action, fact, cause)
        self.index = index
        self.action = action
        self.fact = fact
        self.cause = cause

    def __str__(self) -> str:
        who = "the goal" if self.index is None else f"action {self.index + 1}, {self.action},"
        return f"{who} needs {self.fact}"


def replay(model: Model, steps: Sequence[Step]) -> Trace:
    """The trace of a plan that reaches the goal. Raises `InvalidPlan` for any other."""
    run = Replay(model, tuple(steps))
    for index in range(len(steps)):
        run.perform(index)
    return run.finish()


class Replay(Interpreter):
    """A run of given steps that explains a failure, and if `linked` records causal links."""

    def __init__(self, model: Model, steps: tuple[Step, ...], linked: bool = True) -> None:
        super().__init__(model)
        self.steps, self._linked = steps, linked
        self._links: list[Link] = []
        self._costs: list[Fraction] = []
        self._changes: list[Changes] = []
        self._support = Support(model, self.queries)
        self._proof = cache(self._support.proof)
        self._precondition = cache(lambda index: self._proof(model.actions[index].precondition))
        self._last_changed_by: dict[Atom, int] = {}

    def perform(self, *happening: int) -> Changes:
        """Tests these actions in one state, and applies their effects at once."""
        writes: list[Write] = []
        writers: dict[Write | Atom, int] = {}
        for index in happening:
            self._costs.append(self.check(index))
            if self._linked:
                self.link(index)
            writes += (effects := self.effects(self.steps[index]))
            for effect in effects if len(happening) > 1 else ():
                writers[effect] = writers[effect[0]] = index
        self._changes.append(changes := self.apply(writes))
        for change in changes:
            writer = writers.get(change, writers[change[0]]) if writers else happening[0]
            self._last_changed_by[change[0]] = writer
        return changes

    def check(self, index: int) -> Fraction:
        """The cost of an action that can run now. Raises `InvalidPlan` for any other."""
        if (cost := self.cost(self.steps[index])) is None:
            raise self._failure(index)
        return cost

    def link(self, index: int) -> None:
        """Records the causal links to an action that can run now."""
        step = self.steps[index]
        needs = self._precondition(step.action)(self.state, self.model.binding(step), inf) or []
        for effect, binding in self.firing(step):
            if effect.condition != TRUE:
                needs += self._proof(effect.condition)(self.state, dict(binding), inf) or ()
        self._link(needs, index)

    def finish(self) -> Trace:
        """The trace so far. Raises `InvalidPlan` unless the goal holds."""
        if (needs := self._proof(self.model.goal)(self.state, {}, inf)) is None:
            raise self._failure(None)
        self._link(needs, None)
        cost = self.metric(sum(self._costs, Fraction(0)), len(self._costs))
        return Trace(self.steps, cost, tuple(self._changes), tuple(self._links))

    def _link(self, needs: list[Literal], target: int | None) -> None:
        source = self._supplier if self.model.varying else self._last_changed_by.get
        basic = self._support.basic(needs, self.state)
        self._links += [Link(source(fact), target, fact, positive) for fact, positive in basic]

    def _supplier(self, fact: Atom) -> int | None:
        """The last action to change the fact, or a number that it compares."""
        changed, parts = self._last_changed_by, self.model.numbers_read(fact) or [fact]
        return max((changed[part] for part in parts if part in changed), default=None)

    def _failure(self, index: int | None) -> InvalidPlan:
        step = None if index is None else self.steps[index]
        unmet = self.unmet(step)
        assert unmet
        action = None if step is None else self.model.show_step(step)
        return InvalidPlan(index, action, unmet.need, self._cause(unmet))

    def _cause(self, unmet: Unmet) -> Clobberer | None:
        if unmet.condition is None:
            return None
        against = self._proof(negation(unmet.condition))(self.state, dict(unmet.binding or {}), inf)
        changes = [
            (self._last_changed_by[fact], self.model.show(fact, value))
            for fact, value in self._support.basic(against or [], self.state)
            if fact in self._last_changed_by
        ]
        return max(changes, default=None)

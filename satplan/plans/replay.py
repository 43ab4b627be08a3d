"""Runs a plan against the model as written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from typing import NamedTuple

from satplan.model.formulas import TRUE, And, Atom, Formula, negation
from satplan.model.lifted import Action, Effect, Model, Step
from satplan.plans.blame import blame, show_formula
from satplan.plans.quantities import Meter
from satplan.plans.queries import Binding, Queries, Search
from satplan.plans.state import State
from satplan.plans.support import Literal, Proof, Support


class Link(NamedTuple):
    """Action `target` relies on the value that action `source` last gave to `fact`.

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
    changes: tuple[tuple[Literal, ...], ...]
    """For each action, the facts that it changed, with their new values."""
    links: tuple[Link, ...]


class Change(NamedTuple):
    """The action at `position` made `fact`, which may be a negation, hold."""

    position: int
    action: str
    fact: str


class InvalidPlan(Exception):
    """The action at `index`, or the goal if that is None, needs `fact` and does not have it.

    `cause` is the last change among the facts that make it false, unless they never changed.
    """

    def __init__(
        self, index: int | None, action: str | None, fact: str, cause: Change | None = None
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
    costs, changes = [], []
    for index in range(len(steps)):
        cost, changed = run.perform(index)
        costs.append(cost)
        changes.append(changed)
    run.reach_goal()
    return Trace(run.steps, sum(costs, Fraction(0)), tuple(changes), tuple(run.links))


def is_plain(effect: Effect) -> bool:
    return not effect.parameters and effect.condition == TRUE


class _ConditionalEffect(NamedTuple):
    effect: Effect
    instances: Search
    proof: Proof


class _Schema(NamedTuple):
    """An action with its formulas compiled."""

    precondition: Proof
    plain_effects: list[Effect]
    conditional_effects: list[_ConditionalEffect]
    cost: Meter


class Run:
    """A state in which actions are tried, and taken back."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.queries = Queries(model)
        self.state = State(model, self.queries)
        self._support = Support(model, self.queries)
        self._goal = self._support.proof(model.goal)
        self._schemas: dict[int, _Schema] = {}

    def attempt(self, step: Step) -> tuple[Literal, ...] | None:
        """Applies an action if it can run, and gives the facts that it changed."""
        schema, binding = self._schema(step.action), self.model.binding(step)
        if (
            self.queries.misfit(self.model.actions[step.action].parameters, step.objects) is None
            and schema.precondition(self.state, dict(binding), inf) is not None
            and isinstance(schema.cost.read(self.state, binding), Fraction)
        ):
            return self._apply(schema, binding, [])
        return None

    def undo(self, changes: Sequence[Literal]) -> None:
        for fact, value in changes:
            self.state.assign(fact, not value)

    def at_goal(self) -> bool:
        return self._goal(self.state, {}, inf) is not None

    def _schema(self, index: int) -> _Schema:
        if index not in self._schemas:
            self._schemas[index] = self._compile(self.model.actions[index])
        return self._schemas[index]

    def _compile(self, action: Action) -> _Schema:
        plain, conditional = [], []
        for effect in action.effects:
            if not is_plain(effect):
                # Only true facts need deleting, and they are far fewer than a product of types.
                fires = effect.condition if effect.adds else And((effect.condition, effect.atom))
                instances = self.queries.search(effect.parameters, fires)
                proof = self._support.proof(effect.condition)
                conditional.append(_ConditionalEffect(effect, instances, proof))
            else:
                plain.append(effect)
        cost = Meter(self.model, self.queries, action.cost)
        return _Schema(self._support.proof(action.precondition), plain, conditional, cost)

    def _apply(
        self, schema: _Schema, binding: Binding, needs: list[Literal]
    ) -> tuple[Literal, ...]:
        """`needs` gains what the effects that fire rely on, and ends up as basic facts."""
        values: dict[Atom, bool] = {}
        for fact, adds in self._effects(schema, binding, needs):
            values[fact] = adds or values.get(fact, False)
        needs[:] = self._support.basic(needs, self.state)
        return tuple([literal for literal in values.items() if self.state.assign(*literal)])

    def _effects(
        self, schema: _Schema, binding: Binding, needs: list[Literal]
    ) -> Iterator[Literal]:
        for effect in schema.plain_effects:
            yield effect.atom.bind(binding), effect.adds
        for effect, instances, prove in schema.conditional_effects:
            for _ in instances(self.state, binding):
                needs += prove(self.state, dict(binding), inf) or ()
                yield effect.atom.bind(binding), effect.adds


class Replay(Run):
    """A run that records causal links, and explains a failure."""

    def __init__(self, model: Model, steps: tuple[Step, ...]) -> None:
        super().__init__(model)
        self.steps = steps
        self.links: list[Link] = []
        self._last_changed_by: dict[Atom, int] = {}

    def perform(self, index: int) -> tuple[Fraction, tuple[Literal, ...]]:
        """Applies one action, and gives its cost and the facts that it changed."""
        step = self.steps[index]
        cost, needs = self.check(index)
        changed = self._apply(self._schema(step.action), self.model.binding(step), needs)
        self._link(needs, index)
        for fact, _ in changed:
            self._last_changed_by[fact] = index
        return cost, changed

    def check(self, index: int) -> tuple[Fraction, list[Literal]]:
        """The cost of an action that can run now, and what it relies on."""
        step = self.steps[index]
        action, schema = self.model.actions[step.action], self._schema(step.action)
        if (misfit := self.queries.misfit(action.parameters, step.objects)) is not None:
            kind = action.parameters[misfit].type
            raise self._failure(index, f"{step.objects[misfit]} to be of type {kind}")
        binding = self.model.binding(step)
        needs = self._require(index, action.precondition, schema.precondition, binding)
        cost = schema.cost.read(self.state, binding)
        if not isinstance(cost, Fraction):
            raise self._failure(
                index, f"a value for {self.model.show(cost) if cost else 'its cost'}"
            )
        return cost, needs

    def effects(self, index: int) -> list[Literal]:
        """Those of an action that fire now."""
        step = self.steps[index]
        return list(self._effects(self._schema(step.action), self.model.binding(step), []))

    def change(self, index: int, fact: Atom, value: bool) -> bool:
        """Applies one effect of an action, and tells whether it changed the fact."""
        if changed := self.state.assign(fact, value):
            self._last_changed_by[fact] = index
        return changed

    def reach_goal(self) -> None:
        needs = self._require(None, self.model.goal, self._goal, {})
        self._link(self._support.basic(needs, self.state), None)

    def _require(
        self, index: int | None, condition: Formula, prove: Proof, binding: Binding
    ) -> list[Literal]:
        needs = prove(self.state, dict(binding), inf)
        if needs is None:
            part, binding = blame(self.queries, condition, self.state, binding)
            fact = show_formula(self.model, part, binding)
            raise self._failure(index, fact, self._cause(part, binding))
        return needs

    def _cause(self, false: Formula, binding: Binding) -> Change | None:
        against = self._support.proof(negation(false))(self.state, dict(binding), inf) or []
        changes = [
            (self._last_changed_by[fact], self.model.show(fact, value))
            for fact, value in self._support.basic(against, self.state)
            if fact in self._last_changed_by
        ]
        if not changes:
            return None
        index, shown = max(changes)
        return Change(index, self.model.show_step(self.steps[index]), shown)

    def _link(self, needs: list[Literal], target: int | None) -> None:
        source = self._last_changed_by.get
        self.links += [Link(source(fact), target, fact, positive) for fact, positive in needs]

    def _failure(self, index: int | None, fact: str, cause: Change | None = None) -> InvalidPlan:
        action = None if index is None else self.model.show_step(self.steps[index])
        return InvalidPlan(index, action, fact, cause)

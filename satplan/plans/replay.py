"""Runs a plan against the model as written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from typing import NamedTuple

from satplan.model.formulas import TRUE, And, Atom, Formula
from satplan.model.lifted import Effect, Model, Step
from satplan.plans.blame import blame
from satplan.plans.queries import Binding, Queries, Search, Test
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


class InvalidPlan(Exception):
    """The action at `index`, or the goal if that is None, needs `fact` and does not have it."""

    def __init__(self, index: int | None, action: str | None, fact: str) -> None:
        super().__init__(index, action, fact)
        self.index = index
        self.action = action
        self.fact = fact

    def __str__(self) -> str:
        who = "the goal" if self.index is None else f"action {self.index + 1}, {self.action},"
        return f"{who} needs {self.fact}"


def replay(model: Model, steps: Sequence[Step]) -> Trace:
    """The trace of a plan that reaches the goal. Raises `InvalidPlan` for any other."""
    run = _Run(model, tuple(steps))
    costs, changes = [], []
    for index in range(len(steps)):
        cost, changed = run.perform(index)
        costs.append(cost)
        changes.append(changed)
    run.reach_goal()
    return Trace(run.steps, sum(costs, Fraction(0)), tuple(changes), tuple(run.links))


class _ConditionalEffect(NamedTuple):
    effect: Effect
    instances: Search
    proof: Proof


class _Schema(NamedTuple):
    """An action with its formulas compiled."""

    precondition: Proof
    plain_effects: list[Effect]
    conditional_effects: list[_ConditionalEffect]
    cost_conditions: list[Test]


class _Run:
    def __init__(self, model: Model, steps: tuple[Step, ...]) -> None:
        self.steps = steps
        self.links: list[Link] = []
        self._model = model
        self._queries = Queries(model)
        self._support = Support(model, self._queries)
        self._state = State(model, self._queries)
        self._schemas = {action: self._compile(action) for action in {a for a, _ in steps}}
        self._last_changed_by: dict[Atom, int] = {}

    def perform(self, index: int) -> tuple[Fraction, tuple[Literal, ...]]:
        """Applies one action, and gives its cost and the facts that it changed."""
        step = self.steps[index]
        action, schema = self._model.actions[step.action], self._schemas[step.action]
        if (misfit := self._queries.misfit(action.parameters, step.objects)) is not None:
            kind = action.parameters[misfit].type
            raise self._failure(index, f"{step.objects[misfit]} to be of type {kind}")
        binding = self._model.binding(step)
        needs = self._require(index, action.precondition, schema.precondition, binding)
        cost = self._cost(index, schema, binding)
        values: dict[Atom, bool] = {}
        for fact, adds in self._effects(schema, binding, needs):
            values[fact] = adds or values.get(fact, False)
        self._link(needs, index)
        changed = tuple([literal for literal in values.items() if self._state.assign(*literal)])
        for fact, _ in changed:
            self._last_changed_by[fact] = index
        return cost, changed

    def reach_goal(self) -> None:
        goal = self._model.goal
        self._link(self._require(None, goal, self._support.proof(goal), {}), None)

    def _compile(self, index: int) -> _Schema:
        action = self._model.actions[index]
        plain, conditional = [], []
        for effect in action.effects:
            if effect.parameters or effect.condition != TRUE:
                # Only true facts need deleting, and they are far fewer than a product of types.
                fires = effect.condition if effect.adds else And((effect.condition, effect.atom))
                instances = self._queries.search(effect.parameters, fires)
                proof = self._support.proof(effect.condition)
                conditional.append(_ConditionalEffect(effect, instances, proof))
            else:
                plain.append(effect)
        cases = [self._queries.test(case.condition) for case in action.cost]
        return _Schema(self._support.proof(action.precondition), plain, conditional, cases)

    def _require(
        self, index: int | None, condition: Formula, prove: Proof, binding: Binding
    ) -> list[Literal]:
        needs = prove(self._state, dict(binding), inf)
        if needs is None:
            fact = blame(self._model, self._queries, condition, self._state, binding)
            raise self._failure(index, fact)
        return needs

    def _cost(self, index: int, schema: _Schema, binding: Binding) -> Fraction:
        cases = self._model.actions[self.steps[index].action].cost
        lacking = "its cost"
        for case, applies in zip(cases, schema.cost_conditions, strict=True):
            if applies(self._state, binding):
                try:
                    values = [
                        self._model.functions[term.bind(binding)]
                        if isinstance(term, Atom)
                        else term
                        for term in case.terms
                    ]
                except KeyError as undefined:
                    lacking = self._model.show(undefined.args[0])
                else:
                    return values[0] if len(values) == 1 else sum(values, Fraction(0))
        raise self._failure(index, f"a value for {lacking}")

    def _effects(
        self, schema: _Schema, binding: Binding, needs: list[Literal]
    ) -> Iterator[Literal]:
        """The effects that fire. What their conditions rely on is added to `needs`."""
        for effect in schema.plain_effects:
            yield effect.atom.bind(binding), effect.adds
        for effect, instances, prove in schema.conditional_effects:
            for _ in instances(self._state, binding):
                needs += prove(self._state, dict(binding), inf) or ()
                yield effect.atom.bind(binding), effect.adds

    def _link(self, needs: list[Literal], target: int | None) -> None:
        source = self._last_changed_by.get
        self.links += [
            Link(source(fact), target, fact, positive)
            for fact, positive in self._support.basic(needs, self._state)
        ]

    def _failure(self, index: int | None, fact: str) -> InvalidPlan:
        action = None if index is None else self._model.show_step(self.steps[index])
        return InvalidPlan(index, action, fact)

"""The one way to apply a lifted action. Conditions read the old state, and adds beat deletes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

from satplan.model.formulas import And, Atom, Formula
from satplan.model.lifted import Effect, Model, Step
from satplan.semantics.expressions import Evaluator
from satplan.semantics.queries import Binding, Queries, Search, Test
from satplan.semantics.state import State
from satplan.semantics.support import Literal, blame, show_formula

Changes: TypeAlias = tuple[Literal, ...]
"""The facts that an action changed, with their new values."""


class Unmet(NamedTuple):
    """Why an action cannot run, or the goal does not hold."""

    need: str
    """As the task writes it."""
    condition: Formula | None = None
    """The smallest false part, if a condition is at fault."""
    binding: Binding | None = None


class _Schema(NamedTuple):
    """An action with its formulas compiled."""

    precondition: Test
    plain_effects: list[Effect]
    other_effects: list[tuple[Effect, Search]]
    cost: Evaluator


class Interpreter:
    """A state in which actions are tried, and taken back."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.queries = Queries(model)
        self.state = State(model, self.queries)
        self._goal = cache(lambda: self.queries.test(model.goal))
        self._schema = cache(self._compile)

    @property
    def task(self) -> Model:
        """The model with the present state as its initial one."""
        return replace(self.model, init=self.state.facts())

    def attempt(self, step: Step) -> Changes | None:
        """Applies an action if it can run."""
        return None if self.cost(step) is None else self.apply(self.effects(step))

    def cost(self, step: Step) -> Fraction | None:
        """None if the action cannot run now."""
        schema, binding = self._schema(step.action), self.model.binding(step)
        fits = self.queries.misfit(self.model.actions[step.action].parameters, step.objects) is None
        if fits and schema.precondition(self.state, dict(binding)):
            cost = schema.cost.read(self.state, binding)
            return cost if isinstance(cost, Fraction) else None
        return None

    def effects(self, step: Step) -> list[Literal]:
        """Those that fire now."""
        return [(effect.atom.bind(binding), effect.adds) for effect, binding in self.firing(step)]

    def firing(self, step: Step) -> Iterator[tuple[Effect, Binding]]:
        """Each effect that fires now, with a binding that lasts until the next is asked for."""
        schema, binding = self._schema(step.action), self.model.binding(step)
        for effect in schema.plain_effects:
            yield effect, binding
        for effect, instances in schema.other_effects:
            for _ in instances(self.state, binding):
                yield effect, binding

    def apply(self, effects: Iterable[Literal]) -> Changes:
        """Those of one action, or of all that happen together."""
        values: dict[Atom, bool] = {}
        for fact, adds in effects:
            values[fact] = adds or values.get(fact, False)
        return tuple([literal for literal in values.items() if self.state.assign(*literal)])

    def undo(self, changes: Changes) -> None:
        for fact, value in reversed(changes):
            self.state.assign(fact, not value)

    def at_goal(self) -> bool:
        return self._goal()(self.state, {})

    def unmet(self, step: Step | None) -> Unmet | None:
        """What keeps the action from running now; or for None, what the goal lacks."""
        model = self.model
        if step is None:
            return None if self.at_goal() else self._blamed(model.goal, {})
        action, schema = model.actions[step.action], self._schema(step.action)
        if (misfit := self.queries.misfit(action.parameters, step.objects)) is not None:
            return Unmet(f"{step.objects[misfit]} to be of type {action.parameters[misfit].type}")
        if not schema.precondition(self.state, model.binding(step)):
            return self._blamed(action.precondition, model.binding(step))
        if isinstance(cost := schema.cost.read(self.state, model.binding(step)), Fraction):
            return None
        return Unmet(f"a value for {model.show(cost) if cost else 'its cost'}")

    def _blamed(self, condition: Formula, binding: Binding) -> Unmet:
        part, binding = blame(self.queries, condition, self.state, binding)
        return Unmet(show_formula(self.model, part, binding), part, binding)

    def _compile(self, index: int) -> _Schema:
        action, plain, others = self.model.actions[index], [], []
        for effect in action.effects:
            if effect.is_plain:
                plain.append(effect)
            else:
                # Only true facts need deleting, and they are far fewer than a product of types.
                fires = effect.condition if effect.adds else And((effect.condition, effect.atom))
                others.append((effect, self.queries.search(effect.parameters, fires)))
        cost = Evaluator(self.model, self.queries, action.cost)
        return _Schema(self.queries.test(action.precondition), plain, others, cost)

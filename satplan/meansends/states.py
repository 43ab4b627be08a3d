"""States of the lifted model as values, so that a search can return to any of them.

A state is an integer with a bit for each fact that differs from the initial state. One indexed
world is moved from state to state, at the cost of their difference.
"""

from collections.abc import Callable

from satplan.model.bits import members
from satplan.model.formulas import TRUE, And, Atom, Formula, Not, Or
from satplan.model.lifted import Effect, Model, Step
from satplan.semantics.queries import Binding, Queries, World
from satplan.semantics.state import State

INITIAL = 0


class LiftedStates:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.queries = Queries(model)
        self.world = State(model, self.queries)
        self.state = INITIAL
        self._facts: list[Atom] = []
        self._numbers: dict[Atom, int] = {}
        self._firings: dict[Effect, Callable[[World, Binding], list[Atom]]] = {}

    def enter(self, state: int) -> None:
        for fact in self.changed_since(state):
            self.world.assign(fact, not self.holds(fact))
        self.state = state

    def changed_since(self, state: int) -> list[Atom]:
        return [self._facts[number] for number in members(state ^ self.state)][::-1]

    def holds(self, ground: Formula) -> bool:
        if isinstance(ground, Atom):
            return ground.args in self.world[ground.name, len(ground.args)].ranks
        if isinstance(ground, Not):
            return not self.holds(ground.atom)
        assert isinstance(ground, And | Or)
        return (all if isinstance(ground, And) else any)(map(self.holds, ground.parts))

    def perform(self, step: Step) -> int:
        """Deletes, then adds, and gives the state that it is now in."""
        effects = self.model.actions[step.action].effects
        binding = self.model.binding(step) if step.objects else {}
        values: dict[Atom, bool] = {}
        for effect in effects:
            for fact in self._fired(effect, binding):
                values[fact] = effect.adds or values.get(fact, False)
        for fact, value in values.items():
            if self.world.assign(fact, value):
                number = self._numbers.setdefault(fact, len(self._facts))
                if number == len(self._facts):
                    self._facts.append(fact)
                self.state ^= 1 << number
        return self.state

    def _fired(self, effect: Effect, binding: Binding) -> list[Atom]:
        atom, adds, parameters, condition = effect
        if not parameters and (condition is TRUE or condition == TRUE):
            return [atom.bind(binding) if binding else atom]
        if effect not in self._firings:
            fires = condition if adds else And((condition, atom))
            self._firings[effect] = self.queries.instances(atom, parameters, fires)
        return self._firings[effect](self.world, binding)

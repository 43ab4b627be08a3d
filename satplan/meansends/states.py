"""States of the lifted model as values, so that a search can return to any of them.

A state is an integer with a bit for each fact that differs from the initial state. One
interpreter is moved from state to state, at the cost of their difference.
"""

from satplan.model.bits import members
from satplan.model.formulas import And, Atom, Formula, Not, Or
from satplan.model.lifted import Model, Step
from satplan.semantics.actions import Interpreter

INITIAL = 0


class LiftedStates:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._interpreter = Interpreter(model)
        self.queries, self.world = self._interpreter.queries, self._interpreter.state
        self.state = INITIAL
        self._facts: list[Atom] = []
        self._numbers: dict[Atom, int] = {}

    def enter(self, state: int) -> None:
        if state != self.state:
            self._interpreter.apply((f, not self.holds(f)) for f in self.changed_since(state))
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

    def apply(self, step: Step) -> int:
        """Applies an action whose preconditions hold, and gives the state that it is now in."""
        for fact, _ in self._interpreter.apply(self._interpreter.effects(step)):
            number = self._numbers.setdefault(fact, len(self._facts))
            if number == len(self._facts):
                self._facts.append(fact)
            self.state ^= 1 << number
        return self.state

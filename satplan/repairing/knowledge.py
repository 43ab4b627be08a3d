"""What is known of the world, and what is wanted of it, while a plan is carried out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from satplan.model.formulas import And, Atom, Formula, Not, conjuncts, negation
from satplan.model.lifted import Model
from satplan.plans.support import Literal
from satplan.repairing.names import Names, refusal


class Knowledge:
    """A method that raises `InputError` has changed nothing."""

    def __init__(self, model: Model) -> None:
        self._task, self._names = model, Names(model)
        self._facts = dict.fromkeys(model.init)
        self._suppliers: dict[str, str] = {}
        self._forbidden: dict[Atom, None] = {}

    @property
    def task(self) -> Model:
        """With the present state and goal."""
        return replace(self._task, init=tuple(self._facts))

    def change_goals(self, add: Sequence[str], drop: Sequence[str]) -> None:
        """A new goal replaces its own negation."""
        goals = conjuncts(self._task.goal)
        dropped, added = list(map(self._goal, drop)), list(map(self._goal, add))
        for text, goal in zip(drop, dropped, strict=True):
            if goal not in goals:
                raise refusal(f"`{text}` is not a goal", "only a fact listed in the goal can go")
        gone = {*dropped, *added, *map(negation, added)}
        goal = And((*[goal for goal in goals if goal not in gone], *added))
        self._task = replace(self._task, goal=goal)

    def forbid(self, actions: Iterable[str]) -> None:
        self._forbidden |= dict.fromkeys(map(self._names.call_or_name, actions))

    def _news(self, facts: Iterable[str]) -> list[Literal]:
        observed: dict[Atom, bool] = {}
        for fact, value in map(self._names.literal, facts):
            shown = self._task.show(fact)
            if fact.signature in self._task.derived:
                raise refusal(f"{shown} is derived", "observe the facts that it follows from")
            if observed.setdefault(fact, value) != value:
                raise refusal(f"{shown} is observed to be both true and false", "remove one")
        return [(fact, value) for fact, value in observed.items() if value != (fact in self._facts)]

    def _goal(self, text: str) -> Formula:
        fact, value = self._names.literal(text)
        return fact if value else Not(fact)

    def _assign(self, fact: Atom, value: bool) -> None:
        if value:
            self._facts[fact] = None
        else:
            del self._facts[fact]

    def _record(self, changes: Iterable[Literal], supplier: str) -> None:
        for fact, value in changes:
            self._assign(fact, value)
            self._suppliers[self._task.show(fact, value)] = supplier

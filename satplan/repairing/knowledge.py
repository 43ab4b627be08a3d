"""What is known of the world, and what is wanted of it, while a plan is carried out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from satplan.model.formulas import And, Atom, Formula, Not, conjuncts, negation
from satplan.model.lifted import Model
from satplan.model.source import InputError
from satplan.repairing.names import Names
from satplan.semantics.actions import Interpreter
from satplan.semantics.support import Literal


class Knowledge:
    """A method that raises `InputError` has changed nothing."""

    _run: Interpreter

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
                raise InputError.saying(
                    f"`{text}` is not a goal", "only a fact listed in the goal can go"
                )
        gone = {*dropped, *added, *map(negation, added)}
        goal = And((*[goal for goal in goals if goal not in gone], *added))
        self._task = replace(self._task, goal=goal)

    def forbid(self, actions: Iterable[str]) -> None:
        self._forbidden |= dict.fromkeys(map(self._names.call_or_name, actions))

    def _named(self, action: str) -> str:
        """As plans show it."""
        return self._task.show(self._names.call(action))

    def _take_in(self, facts: Iterable[str]) -> list[Literal]:
        """Returns those that were news."""
        observed: dict[Atom, bool] = {}
        for fact, value in map(self._names.literal, facts):
            shown = self._task.show(fact)
            if fact.signature in self._task.derived:
                raise InputError.saying(
                    f"{shown} is derived", "observe the facts that it follows from"
                )
            if observed.setdefault(fact, value) != value:
                raise InputError.saying(
                    f"{shown} is observed to be both true and false", "remove one"
                )
        news = [(fact, value) for fact, value in observed.items() if value != (fact in self._facts)]
        for fact, value in news:
            self._run.state.assign(fact, value)
            self._assign(fact, value)
        return news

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


def not_to_come(action: str) -> InputError:
    hint = "to report what happened outside the plan, observe the facts that changed"
    return InputError.saying(f"{action} is not among the actions still to come", hint)


def not_under_way(action: str) -> InputError:
    return InputError.saying(f"{action} is not under way", "only a started action can be abandoned")


def too_many_done(done: int, planned: int) -> InputError:
    message = f"{done} actions cannot be done: the plan has {planned}"
    return InputError.saying(message, "give the whole plan, with the actions that are done")

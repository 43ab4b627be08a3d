"""The `:condition` and `:effect` of a durative action, sorted by their time."""

from collections.abc import Iterator
from typing import NamedTuple

from satplan.model.formulas import TRUE, And, Forall, Formula, Parameter, conjuncts
from satplan.model.lifted import Effect
from satplan.model.numeric import Update
from satplan.readers.pddl.conditions import ConditionReader
from satplan.readers.pddl.effects import EffectReader, EffectScope
from satplan.readers.pddl.numeric_hints import ASSIGNMENTS
from satplan.readers.pddl.syntax import Group, Node, Place, Time, head, mentions, time_of
from satplan.readers.pddl.vocabulary import Variables

_CONNECTIVES = ("or", "not", "imply", "exists", "when")


class TimedCondition(NamedTuple):
    time: Time | None
    """None if the text gives none."""
    formula: Formula
    place: Place


def joined(conditions: list[TimedCondition]) -> Formula:
    parts = [part for condition in conditions for part in conjuncts(condition.formula)]
    return parts[0] if len(parts) == 1 else And(tuple(parts))


class TimedReader:
    """Reads the parts of one durative action."""

    def __init__(self, conditions: ConditionReader, effects: EffectReader) -> None:
        self.effects: dict[Time, list[Effect]] = {"at start": [], "at end": []}
        self.updates: dict[Time, list[Update]] = {"at start": [], "at end": []}
        self.remembered: list[TimedCondition] = []
        """Conditions of a `when` that are not at the time of its effect. They must be static."""
        self._conditions = conditions
        self._reader = effects

    def conditions(self, place: Place, scope: Variables) -> list[TimedCondition]:
        """Each part must say when it holds."""
        return list(self._parts(place, scope, (), 0, timed=True))

    def read_effects(
        self, whole: Place, context: EffectScope, guards: tuple[TimedCondition, ...] = ()
    ) -> None:
        scope, parameters, _, depth = context
        for place in whole.conjoined():
            node = place.node
            if isinstance(node, list) and self._conditions.too_deep(node, depth):
                continue
            match node:
                case ["at", _, _] if time := time_of(node):
                    self._effect(node, time, context, guards)
                case ["forall", list(declarations), _]:
                    variables = self._conditions.variables(declarations)
                    quantified = (*parameters, *variables.values())
                    inner = EffectScope({**scope, **variables}, quantified, TRUE, depth + 1)
                    self.read_effects(place.at(node, 2), inner, guards)
                case ["when", _, _]:
                    more = self._parts(place.at(node, 1), scope, (), depth + 1, timed=False)
                    inner = context._replace(depth=depth + 1)
                    self.read_effects(place.at(node, 2), inner, (*guards, *more))
                case _ if head(node) in ASSIGNMENTS and mentions(node, "#t"):
                    # No change to the task's other numbers would help while this one stays.
                    place.unsupported(
                        "continuous effects", "use `at start` or `at end`", leads=True
                    )
                case _:
                    _untimed(place, "an effect", "`(at start ...)` or `(at end ...)`")

    def _effect(
        self, group: Group, time: Time, context: EffectScope, guards: tuple[TimedCondition, ...]
    ) -> None:
        self.remembered += [guard for guard in guards if guard.time != time]
        self._reader.effects, self._reader.updates = self.effects[time], self.updates[time]
        self._reader.read(group, 2, context._replace(condition=joined(list(guards))))

    def _parts(
        self, whole: Place, scope: Variables, foralls: tuple[Group, ...], depth: int, timed: bool
    ) -> Iterator[TimedCondition]:
        for place in whole.conjoined():
            node = place.node
            match node:
                case ["forall", list(declarations), _]:
                    if not self._conditions.too_deep(node, depth):
                        around = (*foralls, declarations)
                        yield from self._parts(place.at(node, 2), scope, around, depth + 1, timed)
                case list() if time := time_of(node):
                    formula = self._quantified(place.at(node, 2), scope, foralls, depth)
                    yield TimedCondition(time, formula, place)
                case ["preference", *_] if _has_times(node):
                    self._conditions.refuse_preference(place)
                case _ if _has_times(node) and head(node) in _CONNECTIVES:
                    feature = f"timed conditions inside `{head(node)}`"
                    place.unsupported(feature, "put `at start`, `over all` or `at end` outside it")
                case _ if timed or _has_times(node):
                    forms = "`(at start ...)`, `(over all ...)` or `(at end ...)`"
                    _untimed(place, "a condition", forms)
                case _:
                    formula = self._quantified(place, scope, foralls, depth)
                    yield TimedCondition(None, formula, place)

    def _quantified(
        self, place: Place, scope: Variables, foralls: tuple[Group, ...], depth: int
    ) -> Formula:
        """Each part gets the enclosing quantifiers anew, since no two may share a variable."""
        parameters: list[Parameter] = []
        for declarations in foralls:
            variables = self._conditions.variables(declarations)
            scope = {**scope, **variables}
            parameters += variables.values()
        body = self._conditions.condition(place.group, place.position or 0, scope, depth=depth)
        return Forall(tuple(parameters), body) if parameters else body


def _has_times(node: Node) -> bool:
    return isinstance(node, list) and any(map(time_of, node))


def _untimed(place: Place, what: str, forms: str) -> None:
    place.expected(f"{what} inside {forms}", "in a durative action, each part needs its time")

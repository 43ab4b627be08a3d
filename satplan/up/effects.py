"""Assignments to Boolean and object fluents, as adds and deletes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

from unified_planning.model import Effect as Assignment

from satplan.model.formulas import EQUALITY, Atom, Formula, Not, Or, conjuncts, negation
from satplan.model.lifted import Effect
from satplan.up.conditions import Conditions, Lookups, all_of, for_all
from satplan.up.values import is_numeric
from satplan.up.vocabulary import Scope, unsupported


class Effects:
    """Of one action."""

    def __init__(self, conditions: Conditions, scope: Scope) -> None:
        self._conditions, self._scope = conditions, scope

    def of(self, assignments: Sequence[Assignment], known: Formula) -> tuple[Effect, ...]:
        """`known` holds just before them."""
        facts = [part for part in conjuncts(known) if isinstance(part, Atom) and part.args]
        current = {(fact.name, fact.args[:-1]): fact for fact in facts}
        effects: list[Effect] = []
        for assignment in assignments:
            if is_numeric(assignment.fluent):
                raise unsupported(f"numeric fluents that change: `{assignment}`")
            if assignment.value.is_bool_constant():
                effects.append(self._effect(assignment, assignment.value.is_true()))
            elif assignment.fluent.type.is_bool_type():
                effects += [self._effect(assignment, adds) for adds in (True, False)]
            else:
                new = self._effect(assignment, True)
                effects += [new, self._replaced(assignment, new, current)]
        return tuple(effects)

    def agreement(self, assignments: Sequence[Assignment]) -> Formula:
        """An action cannot run where it would give an object fluent two values."""
        by_fluent = defaultdict(list)
        for assignment in assignments:
            if assignment.fluent.type.is_user_type():
                by_fluent[assignment.fluent.fluent().name].append(assignment)
        return all_of(
            self._agree(self._effect(one, True), self._effect(other, True))
            for rivals in by_fluent.values()
            for one, other in _overlapping(rivals)
        )

    def _effect(self, assignment: Assignment, adds: bool) -> Effect:
        conditions, value = self._conditions, assignment.value
        bound = conditions.declare(assignment.forall)
        scope = self._scope | bound
        lookups: Lookups = {}
        tests = [conditions.formula(assignment.condition, scope)]
        if value.type.is_bool_type():
            atom = conditions.fact(assignment.fluent, scope, lookups)
            tests.append(conditions.formula(value, scope, adds))
        else:
            term = conditions.term(value, scope, lookups)
            atom = conditions.fact(assignment.fluent, scope, lookups, term)
        return Effect(atom, adds, (*bound.values(), *lookups), all_of([*lookups.values(), *tests]))

    def _replaced(
        self, assignment: Assignment, new: Effect, current: dict[tuple[str, tuple[str, ...]], Atom]
    ) -> Effect:
        """Deletes the old value if that is known, and otherwise every value. The add wins."""
        name, args = new.atom.name, new.atom.args[:-1]
        if old := current.get((name, args)):
            return new._replace(atom=old, adds=False)
        any_value = self._conditions.vocabulary.variable("old", assignment.fluent.type)
        atom = Atom(name, (*args, any_value.name))
        return Effect(atom, False, (*new.parameters, any_value), new.condition)

    @staticmethod
    def _agree(one: Effect, other: Effect) -> Formula:
        *places, values = [
            Atom(EQUALITY, pair) for pair in zip(one.atom.args, other.atom.args, strict=True)
        ]
        idle = negation(one.condition), negation(other.condition)
        return for_all(one.parameters + other.parameters, Or((*idle, *map(Not, places), values)))


def _overlapping(rivals: list[Assignment]) -> Iterator[tuple[Assignment, Assignment]]:
    """The pairs that may set one ground fluent. A `forall` can meet itself."""
    for one, other in combinations_with_replacement(rivals, 2):
        if one is other:
            arguments = {arg.variable() for arg in one.fluent.args if arg.is_variable_exp()}
            apart = arguments.issuperset(one.forall)
        else:
            pairs = zip(one.fluent.args, other.fluent.args, strict=True)
            apart = any(a.is_constant() and b.is_constant() and a != b for a, b in pairs)
        if not apart:
            yield one, other

"""Partial goals, and their differences from a state.

A goal is ground when it is set: quantifiers are expanded, and static facts settled. Where it has
alternatives, the missing facts of each are differences, and any one alternative meets it.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from itertools import chain, product

from satplan.meansends.patterns import Difference, Lookup, matched
from satplan.meansends.states import LiftedStates, State
from satplan.model.bits import members
from satplan.model.formulas import (
    EQUALITY,
    FALSE,
    TRUE,
    And,
    Atom,
    Exists,
    Forall,
    Formula,
    Not,
    Or,
    conjuncts,
    folded,
    negation,
    signed,
    substituted,
)
from satplan.model.lifted import Effect
from satplan.model.table import PLAIN, STRUCTURE
from satplan.semantics.queries import Binding, Search


class Goal:
    """Has bits for its missing literals, so that no step goes through them all."""

    def __init__(self, states: LiftedStates, parts: tuple[Formula, ...]) -> None:
        self._states, self.parts, model = states, parts, states.model
        self.literals = list(dict.fromkeys(p for p in parts if isinstance(p, Atom | Not)))
        self.places = {literal: place for place, literal in enumerate(self.literals)}
        self.compound = [part for part in parts if not isinstance(part, Atom | Not)]
        derived = (at for p, at in self.places.items() if signed(p)[0].signature in model.derived)
        self.derived = sum(1 << place for place in derived)
        varying = (at for p, at in self.places.items() if signed(p)[0].name in model.varying)
        self.comparisons = sum(1 << place for place in varying)
        self._state: State | None = None
        self._missing = 0
        self._groups: dict[object, dict[int, int]] = {}

    def missing(self) -> int:
        states, literals = self._states, self.literals
        doubtful: Iterable[int] = range(len(literals))
        if self._state is not None and (self._state.facts ^ states.state.facts).bit_count() < len(
            literals
        ):
            changed = (each for f in states.changed_since(self._state) for each in (f, Not(f)))
            places = (self.places[each] for each in changed if each in self.places)
            doubtful = chain(places, members(self.derived | self.comparisons))
        for place in doubtful:
            if states.holds(literals[place]) == self._missing >> place & 1:
                self._missing ^= 1 << place
        self._state = states.state
        return self._missing

    def groups(self, key: object, lookup: Lookup) -> dict[int, int]:
        """For each value that `lookup` gives, the literals that have it. Kept under `key`."""
        if key not in self._groups:
            groups = self._groups[key] = {}
            for place, literal in enumerate(self.literals):
                for value in lookup(literal):
                    groups[value] = groups.get(value, 0) | 1 << place
        return self._groups[key]


class Differences(Collection[Difference]):
    """What a state lacks, in written order: first the required, then those with a way round."""

    def __init__(self, goal: Goal) -> None:
        self._goal, self._missing = goal, goal.missing()
        self.optional: dict[Difference, None] = {}

    def __iter__(self) -> Iterator[Difference]:
        return chain(self.required(), self.optional)

    def __len__(self) -> int:
        return self._missing.bit_count() + len(self.optional)

    def __contains__(self, difference: object) -> bool:
        place = self._goal.places.get(difference) if isinstance(difference, Atom | Not) else None
        return difference in self.optional or (place is not None and self._missing >> place & 1 > 0)

    def required(self, among: int = -1) -> Iterator[Difference]:
        return map(self._goal.literals.__getitem__, members(self._missing & among))

    def first_required(self, test: Callable[[Difference], bool]) -> Difference | None:
        """The test must not depend on the state."""
        if not self._missing:
            return None
        passing = self._goal.groups(test, lambda literal: [test(literal)]).get(True, 0)
        return next(self.required(passing), None)

    def looked_up(self, lookup: Lookup) -> set[int]:
        """All that it gives for any of the differences. It must not depend on the state."""
        groups = self._goal.groups(lookup, lookup)
        found = {value for value, literals in groups.items() if literals & self._missing}
        return found.union(*map(lookup, self.optional))


class Goals:
    def __init__(self, states: LiftedStates) -> None:
        self._states, self._model = states, states.model
        self._interned = cache(partial(Goal, states))
        """Equal goals are one object."""
        self._witnesses, self._definition = cache(self._witness_search), cache(self._define)

    def goal(self, formula: Formula, binding: Binding) -> Goal | None:
        """None if it can never hold, unless a missing static fact can be named as the cause."""
        parts: list[Formula] = []
        for part in conjuncts(formula):
            ground = self._ground(part, binding)
            if ground != FALSE:
                parts += conjuncts(ground)
            elif is_state_literal(part):
                parts.append(substituted(part, binding))
            else:
                return None
        return self._interned(tuple(parts))

    def differences(self, goal: Goal) -> Differences:
        """What the present state lacks."""
        holds, found = self._states.holds, Differences(goal)
        if not (goal.compound or goal.derived):
            return found
        options: list[Formula] = []
        for part in goal.parts:
            if isinstance(part, Atom | Not):
                options += self._definition(part) if part in found else []
            elif not holds(part):
                options.append(part)
        for option in options:
            if isinstance(option, And | Or):
                options += [part for part in option.parts if not holds(part)]
            elif isinstance(option, Atom | Not) and option not in found:
                found.optional[option] = None
                options += self._definition(option)
        return found

    def enabling(
        self, effects: Iterable[Effect], binding: Binding, aims: Iterable[Difference]
    ) -> Formula:
        """What must hold for one of the effects to give one of the aims, if any can."""
        ways: list[Formula] = []
        for effect, aim in product(effects, aims):
            if (fixed := matched(effect.literal, aim, binding)) is not None:
                names = [name for name, _ in effect.parameters if name in fixed]
                same = [Atom(EQUALITY, (name, fixed[name])) for name in names]
                ways.append(Exists(effect.parameters, And((*same, effect.condition))))
        return Or(tuple(ways)) if ways else TRUE

    def _define(self, literal: Difference) -> list[Formula]:
        """For a derived fact, what gives it or takes it away."""
        atom, positive = signed(literal)
        if atom.signature not in self._model.derived:
            return []
        bodies = [
            self._ground(body, dict(zip(head.args, atom.args, strict=True)))
            for head, parameters, body, _ in self._model.axioms
            if head.signature == atom.signature
            and self._states.queries.misfit(parameters, atom.args) is None
        ]
        either = folded(Or, bodies)
        return [either if positive else negation(either)]

    def _ground(self, formula: Formula, binding: Binding) -> Formula:
        match formula:
            case Atom():
                fact = formula.bind(binding) if binding else formula
                if not self._model.is_static(fact):
                    return fact
                if fact.name == EQUALITY:
                    return TRUE if fact.args[0] == fact.args[1] else FALSE
                return TRUE if self._states.holds(fact) else FALSE
            case Not(atom):
                return negation(self._ground(atom, binding))
            case And(parts) | Or(parts):
                return folded(type(formula), (self._ground(part, binding) for part in parts))
            case Exists(_, body):
                case = dict(binding)
                cases = [dict(case) for _ in self._witnesses(formula)(self._states.world, case)]
                return folded(Or, (self._ground(body, each) for each in cases))
            case Forall():
                return negation(self._ground(negation(formula), binding))

    def _witness_search(self, formula: Exists) -> Search:
        guard = And(tuple(filter(self._model.is_static_literal, conjuncts(formula.body))))
        return self._states.queries.search(formula.parameters, guard)


def is_state_literal(formula: Formula) -> bool:
    """Equalities are not, nor what a table's bodies and nested terms are compiled to."""
    made_up = (PLAIN, STRUCTURE)
    atom = formula.atom if isinstance(formula, Not) else formula
    return isinstance(atom, Atom) and atom.name != EQUALITY and not atom.name.startswith(made_up)

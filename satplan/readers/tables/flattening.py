"""Operators, rows and goals to the flat model, whose arguments are objects or variables.

A nested term with variables becomes a new variable. The static fact `term f(T, X, Y)` holds where
the object T is `f(X,Y)`, and ties the new variable to the old ones.
"""

from collections.abc import Collection, Iterable
from functools import partial

from satplan.model.directions import EITHER, UP, direction, helping, lean
from satplan.model.formulas import (
    And,
    Atom,
    Exists,
    Formula,
    Not,
    Or,
    Parameter,
    folded,
    for_all,
    negation,
)
from satplan.model.lifted import Action, Effect, Model
from satplan.model.numeric import Comparison
from satplan.model.table import NUMBER, STRUCTURE, Row
from satplan.readers.tables.entries import Entry, Literal
from satplan.readers.tables.numeric import bare_variables, comparisons_of, update_of
from satplan.readers.tables.operators import Operator
from satplan.readers.tables.terms import Term, atom_of, variables
from satplan.readers.tables.universe import Slot, Universe


class _Scope:
    """The variables of one quantifier, and the model's names for all that are in force."""

    def __init__(self, outer_names: dict[str, str]) -> None:
        self.names = dict(outer_names)
        self.parameters: list[Parameter] = []
        self.ties: list[Atom] = []


class Flattener:
    def __init__(self, universe: Universe, predicates: Collection[str]) -> None:
        self._universe, self._predicates = universe, predicates
        self.comparisons: dict[str, Comparison] = {}
        self.reads_objects = False
        """Whether a variable stands for a number."""
        self.tie_names: dict[tuple[str, int], str] = {}
        self._taken: set[str] = set()

    def action(self, operator: Operator) -> Action:
        scope = self._outer_scope(operator.parameters())
        call = self._atom(operator.call, scope)
        conditions = [self._condition(literal, scope) for literal in operator.condition]
        adds = [Effect(self._atom(fact, scope), True) for fact in operator.adds]
        deletes = [self._deletion(fact, scope) for fact in operator.deletes]
        updates = tuple(update_of(each, partial(self._number, scope)) for each in operator.updates)
        precondition, effects = And((*conditions, *scope.ties)), (*deletes, *adds)
        return Action(call, tuple(scope.parameters), precondition, effects, updates=updates)

    def row(self, entry: Entry, model: Model) -> Row:
        """The model has the actions and the goal."""
        scope = self._outer_scope(variables([*entry.listed_terms(), *entry.terms()]))
        differences = tuple(
            difference
            for literal in entry.literals
            for difference in self._differences(literal, scope, model)
        )
        operators = tuple(self._atom(operator, scope) for operator in entry.subjects)
        body = [self._literal(literal, scope) for literal in entry.body]
        return Row(tuple(scope.parameters), differences, operators, And((*body, *scope.ties)))

    def goal(self, literals: list[Literal]) -> Formula:
        scope = self._outer_scope(variables(fact for fact, positive in literals if positive))
        conditions = [self._condition(literal, scope) for literal in literals]
        body = And((*conditions, *scope.ties))
        return Exists(tuple(scope.parameters), body) if scope.parameters else body

    def structure_facts(self) -> list[Atom]:
        """The facts that the ties made so far refer to."""
        return [
            Atom(tie, (text, *(arg.text for arg in term.args)))
            for text, term in self._universe.objects.items()
            if (tie := self.tie_names.get(term.signature))
        ]

    def function(self, term: Atom) -> Atom:
        """Facts and numbers are told apart by their names alone."""
        return Atom(f"{term.name} ", term.args) if term.name in self._predicates else term

    def _outer_scope(self, names: Iterable[str]) -> _Scope:
        self._taken = set()
        scope = _Scope({})
        for name in names:
            self._declare(name, name, name, scope)
        return scope

    def _literal(self, literal: Literal, scope: _Scope) -> Atom | Not:
        atom = self._atom(literal.fact, scope)
        return atom if literal.positive else Not(atom)

    def _differences(self, literal: Literal, scope: _Scope, model: Model) -> list[Atom | Not]:
        """A comparison that the task has stands for itself, and any other for its directions."""
        if not literal.compares:
            return [self._literal(literal, scope)]

        def number(term: Term) -> Atom:
            return Atom(NUMBER, ("_",)) if term.is_variable else self._number(scope, term)

        comparison, *others = comparisons_of(literal.fact, number)
        atom = comparison.atom({})
        if atom.name in model.comparisons and not (others or any(bare_variables(literal.fact))):
            return [atom if literal.positive else Not(atom)]
        way = EITHER if others else lean(comparison, literal.positive)
        ways: dict[Atom, int] = {}
        for term, own in helping(comparison, way, lambda _: {UP}):
            ways[term] = own if ways.get(term, own) == own else EITHER
        terms = [term for term in ways if term.signature in model.updated]
        terms = terms or [term for term in ways if term.name != NUMBER]
        return [direction(term, ways[term]) for term in terms]

    def _number(self, scope: _Scope, term: Term) -> Atom:
        if not term.is_variable:
            return self.function(self._atom(term, scope))
        self.reads_objects = True
        return Atom(NUMBER, (self._argument(term, term.name, scope),))

    def _test(self, literal: Literal, scope: _Scope) -> Formula:
        if not literal.compares:
            return self._literal(literal, scope)
        ways = comparisons_of(literal.fact, partial(self._number, scope))
        holds = folded(Or, (each.atom(self.comparisons) for each in ways))
        return holds if literal.positive else negation(holds)

    def _condition(self, literal: Literal, scope: _Scope) -> Formula:
        if literal.positive or literal.fact.ground:
            return self._test(literal, scope)
        inner = _Scope(scope.names)
        absent = self._test(literal, inner)
        body = Or((*map(Not, inner.ties), absent)) if inner.ties else absent
        return for_all(inner.parameters, body)

    def _deletion(self, fact: Term, scope: _Scope) -> Effect:
        inner = _Scope(scope.names)
        atom = self._atom(fact, inner)
        return Effect(atom, False, tuple(inner.parameters), And(tuple(inner.ties)))

    def _atom(self, term: Term, scope: _Scope) -> Atom:
        if term.ground:
            return atom_of(term)
        args = (self._argument(a, (*term.signature, at), scope) for at, a in enumerate(term.args))
        return Atom(term.name, tuple(args))

    def _argument(self, term: Term, slot: Slot, scope: _Scope) -> str:
        if term.ground:
            return term.text
        if term.text in scope.names:
            return scope.names[term.text]
        if term.is_variable:
            return self._declare(term.text, term.name, slot, scope)
        parts = self._atom(term, scope).args
        name = self._declare(term.text, "?Term", slot, scope)
        tie = self.tie_names.setdefault(term.signature, STRUCTURE + term.name)
        scope.ties.append(Atom(tie, (name, *parts)))
        return name

    def _declare(self, text: str, variable: str, slot: Slot, scope: _Scope) -> str:
        name = variable.partition(" ")[0]
        while name in self._taken:
            name = f"{name}_{len(self._taken)}"
        self._taken.add(name)
        scope.names[text] = name
        scope.parameters.append(Parameter(name, self._universe.sort(slot)))
        return name

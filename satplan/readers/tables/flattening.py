"""Operators, rows and goals to the flat model, whose arguments are objects or variables.

A nested term with variables becomes a new variable. The static fact `term f(T, X, Y)` holds where
the object T is `f(X,Y)`, and ties the new variable to the old ones.
"""

from collections.abc import Iterable

from satplan.model.formulas import And, Atom, Exists, Formula, Not, Or, Parameter, for_all
from satplan.model.lifted import Action, Effect
from satplan.model.table import STRUCTURE, Row
from satplan.readers.tables.entries import Entry, Literal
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
    def __init__(self, universe: Universe) -> None:
        self._universe = universe
        self.tie_names: dict[tuple[str, int], str] = {}
        self._taken: set[str] = set()

    def action(self, operator: Operator) -> Action:
        scope = self._outer_scope(operator.parameters())
        call = self._atom(operator.call, scope)
        conditions = [self._condition(literal, scope) for literal in operator.condition]
        adds = [Effect(self._atom(fact, scope), True) for fact in operator.adds]
        deletes = [self._deletion(fact, scope) for fact in operator.deletes]
        precondition = And((*conditions, *scope.ties))
        return Action(call, tuple(scope.parameters), precondition, (*deletes, *adds))

    def row(self, entry: Entry) -> Row:
        facts = [literal.fact for literal in entry.literals]
        scope = self._outer_scope(variables([*facts, *entry.terms()]))
        differences = tuple(self._literal(literal, scope) for literal in entry.literals)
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

    def _outer_scope(self, names: Iterable[str]) -> _Scope:
        self._taken = set()
        scope = _Scope({})
        for name in names:
            self._declare(name, name, name, scope)
        return scope

    def _literal(self, literal: Literal, scope: _Scope) -> Atom | Not:
        atom = self._atom(literal.fact, scope)
        return atom if literal.positive else Not(atom)

    def _condition(self, literal: Literal, scope: _Scope) -> Formula:
        if literal.positive or literal.fact.ground:
            return self._literal(literal, scope)
        inner = _Scope(scope.names)
        absent = Not(self._atom(literal.fact, inner))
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

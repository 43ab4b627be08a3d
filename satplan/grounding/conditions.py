"""Grounds formulas to conjunctions of literals, for whole tables of bindings at once.

A disjunction becomes an auxiliary derived fact with one rule for each way to satisfy it, so the
result is linear in the formula where a disjunctive normal form would be exponential.
"""

from typing import NamedTuple, TypeVar

import numpy as np

from satplan.grounding.bindings import Bindings
from satplan.grounding.comparisons import ALWAYS, NEVER, FormGrounder
from satplan.grounding.database import PARENT, Database
from satplan.grounding.quantities import Quantities
from satplan.grounding.rows import NONE, Bools, Ints, Rows, joined, locate, marked
from satplan.model.formulas import (
    Atom,
    Exists,
    Forall,
    Formula,
    Not,
    Or,
    conjuncts,
    free_variables,
    negation,
    signed,
)

STATE, COMPARISON = -2, -1
"""In the place of a stratum, for the facts that no rule derives."""

_Quantifier = TypeVar("_Quantifier", Exists, Forall)


class Conjunctions(NamedTuple):
    """For each row of a table: whether the formula can hold, and the literals that it needs."""

    possible: Bools
    rows: Ints
    literals: Ints

    def of(self, kept: Bools) -> Rows:
        """The literals of the selected rows."""
        rows, literals = self.rows, self.literals
        if not kept.all():
            rows, literals = (kept.cumsum() - 1)[rows[kept[rows]]], literals[kept[rows]]
        return Rows.grouped(rows, literals, int(np.count_nonzero(kept)))


class ConditionGrounder:
    """Facts are numbered by their place in `database.changing`; auxiliary ones follow."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.fact_count = len(database.changing.keys)
        self.rule_heads: list[Ints] = []
        self.rule_bodies: list[Rows] = []
        self.auxiliary_strata: list[Ints] = []
        self.quantities, self.forms = Quantities(database), FormGrounder(database)
        self.comparison_facts: list[int] = []
        """For each of `forms.comparisons`."""

    def facts(self, atoms: list[Atom], bindings: Bindings) -> Ints:
        """A row for each atom, with -1 for a fact that never holds."""
        database = self._database
        return locate(database.changing.keys, database.vocabulary.keys(atoms, bindings))

    def add_rules(self, heads: Ints, bodies: Rows) -> None:
        self.rule_heads.append(heads)
        self.rule_bodies.append(bodies)

    def new_facts(self, count: int, stratum: int) -> Ints:
        self.auxiliary_strata.append(np.full(count, stratum))
        self.fact_count += count
        return np.arange(self.fact_count - count, self.fact_count)

    def ground(self, formula: Formula, bindings: Bindings, stratum: int) -> Conjunctions:
        static: list[Atom | Not] = []
        changing: list[Atom | Not] = []
        parts = []
        is_static, comparisons = self._database.model.is_static, self._database.model.comparisons
        for part in conjuncts(formula):
            if isinstance(part, Atom | Not) and _atom(part).name in comparisons:
                parts.append(self._comparison(part, bindings))
            elif isinstance(part, Atom | Not):
                (static if is_static(_atom(part)) else changing).append(part)
            elif isinstance(part, Forall):
                parts.append(self._universal(part, bindings, stratum))
            else:
                parts.append(self._disjunction(part, bindings, stratum))
        possible, rows, literals = self._literals(changing, bindings)
        if static:
            holds = self._database.holds([_atom(part) for part in static], bindings)
            possible &= (holds != _negated(static)).all(axis=0)
        if not parts:
            return Conjunctions(possible, rows, literals)
        return Conjunctions(
            np.logical_and.reduce([possible, *(part.possible for part in parts)]),
            joined([rows, *(part.rows for part in parts)]),
            joined([literals, *(part.literals for part in parts)]),
        )

    def _literals(self, parts: list[Atom | Not], bindings: Bindings) -> Conjunctions:
        facts = self.facts([_atom(part) for part in parts], bindings)
        negated, known = _negated(parts), facts >= 0
        possible = np.logical_and.reduce(known | negated, axis=0)
        return Conjunctions(possible, known.nonzero()[1], (2 * facts + negated)[known])

    def _comparison(self, literal: Atom | Not, bindings: Bindings) -> Conjunctions:
        model, (atom, positive) = self._database.model, signed(literal)
        comparison = model.comparison(atom)
        if model.is_static(atom):
            return Conjunctions(self.quantities.holds(comparison, bindings) == positive, NONE, NONE)
        numbers = self.forms.compare(comparison, bindings)
        new = len(self.forms.comparisons) - len(self.comparison_facts)
        self.comparison_facts += self.new_facts(new, COMPARISON).tolist()
        rows = (numbers >= 0).nonzero()[0]
        facts = np.array([self.comparison_facts[n] for n in numbers[rows].tolist()], np.int64)
        return Conjunctions(
            numbers != (NEVER if positive else ALWAYS), rows, 2 * facts + (not positive)
        )

    def _universal(self, formula: Forall, bindings: Bindings, stratum: int) -> Conjunctions:
        """Only the values for which the body could fail need to be looked at."""
        formula = _merged(formula)
        cases = self._database.extend(bindings, formula.parameters, negation(formula.body))
        parents = cases.columns[PARENT]
        body = self.ground(formula.body, cases, stratum)
        failed = marked(parents[~body.possible], bindings.size)
        return Conjunctions(~failed, parents[body.rows], body.literals)

    def _disjunction(self, formula: Formula, bindings: Bindings, stratum: int) -> Conjunctions:
        names = free_variables(formula)
        keys = bindings.keys(names, self._database.vocabulary.radix)
        _, samples, case_of_row = np.unique(keys, return_index=True, return_inverse=True)
        cases = bindings.only(names).take(samples)
        owners, ways = self._ways(formula, cases, stratum)
        counts = np.bincount(owners, minlength=cases.size)
        certain = marked(owners[ways.lengths == 0], cases.size)
        inlined = (counts == 1)[owners]
        named = ~certain & (counts > 1)
        facts = np.zeros(cases.size, np.int64)
        facts[named] = self.new_facts(int(named.sum()), stratum)
        self.add_rules(facts[owners[named[owners]]], ways.take(named[owners].nonzero()[0]))
        needs = Rows.grouped(
            joined([named.nonzero()[0], owners[ways.owners][inlined[ways.owners]]]),
            joined([2 * facts[named], ways.values[inlined[ways.owners]]]),
            cases.size,
        ).take(case_of_row)
        return Conjunctions(counts[case_of_row] > 0, needs.owners, needs.values)

    def _ways(self, formula: Formula, cases: Bindings, stratum: int) -> tuple[Ints, Rows]:
        """The conjunctions that would satisfy the formula, each with the case that it is for."""
        if isinstance(formula, Or):
            found = [self._ways(part, cases, stratum) for part in formula.parts]
            return joined([owners for owners, _ in found]), Rows.stacked(*(w for _, w in found))
        if isinstance(formula, Exists):
            formula = _merged(formula)
            witnesses = self._database.extend(cases, formula.parameters, formula.body)
            owners, ways = self._ways(formula.body, witnesses, stratum)
            return witnesses.columns[PARENT][owners], ways
        way = self.ground(formula, cases, stratum)
        return way.possible.nonzero()[0], way.of(way.possible)


def _merged(formula: _Quantifier) -> _Quantifier:
    """Directly nested quantifiers of one kind as one, so that a single join binds them all."""
    while isinstance(inner := formula.body, type(formula)):
        formula = type(formula)(formula.parameters + inner.parameters, inner.body)
    return formula


def _atom(literal: Atom | Not) -> Atom:
    return literal if isinstance(literal, Atom) else literal.atom


def _negated(literals: list[Atom | Not]) -> Bools:
    return np.array([isinstance(literal, Not) for literal in literals], bool)[:, None]

"""The rows of a difference table as text, in the syntax that the table reader takes."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from satplan.model.directions import DOWN, EITHER, UP, directed
from satplan.model.formulas import EQUALITY, Atom, Not, conjuncts, is_variable, signed
from satplan.model.lifted import Model
from satplan.model.numeric import show_comparison
from satplan.model.source import Diagnostic
from satplan.model.table import PLAIN, STRUCTURE, Row, nested_terms

_RELATIONS = {UP: ">=", DOWN: "=<", EITHER: "=:="}
_BARE_NAME = re.compile(r"[a-z][a-z0-9_]*(?:-[a-z0-9_]+)*")


class WrittenRow(NamedTuple):
    differences: tuple[str, ...]
    operators: tuple[str, ...]
    body: tuple[str, ...]


@dataclass(frozen=True)
class DifferenceTable:
    rows: tuple[WrittenRow, ...]
    plain_facts: tuple[str, ...]
    """Those that the rows' bodies use."""
    derived: bool
    cells: tuple[tuple[str, str], ...]
    """For each row, its differences and its operators as the grid labels them."""
    warnings: tuple[Diagnostic, ...]


def written_table(model: Model, rows: tuple[Row, ...]) -> DifferenceTable:
    writer = _Writer(Row((), (), ()), model)
    asked = {
        part.name for row in rows for part in conjuncts(row.condition) if isinstance(part, Atom)
    }
    plain = [fact for fact in model.init if fact.name in asked and fact.name.startswith(PLAIN)]
    blank = (_Writer(row, model, blank=True).row() for row in rows)
    return DifferenceTable(
        tuple(_Writer(row, model).row() for row in rows),
        tuple(map(writer.literal, plain)),
        not model.rows,
        tuple((", ".join(facts) or "anything", ", ".join(calls)) for facts, calls, _ in blank),
        model.warnings,
    )


class _Writer:
    """Writes one row's terms. With `blank`, every variable is `_`."""

    def __init__(self, row: Row, model: Model, blank: bool = False) -> None:
        self._row, self._quoting, self._blank = row, model.syntax == "pddl", blank
        self._comparisons = model.comparisons
        literals = [part for part in conjuncts(row.condition) if isinstance(part, Atom | Not)]
        self._body = [each for each in literals if not signed(each)[0].name.startswith(STRUCTURE)]
        self._nested = nested_terms(row.condition)
        self._variables: dict[str, str] = {}

    def row(self) -> WrittenRow:
        parts = self._row.differences, self._row.operators, self._body
        return WrittenRow(*(tuple(map(self.literal, part)) for part in parts))

    def literal(self, literal: Atom | Not) -> str:
        atom, positive = signed(literal)
        if moved := directed(atom):
            return f"{self.literal(moved[0])} {_RELATIONS[moved[1]]} _"
        if comparison := self._comparisons.get(atom.name):
            text = show_comparison(comparison.given(atom.args), "prolog", self.literal)
            return text if positive else f"not({text})"
        terms = [self._term(term) for term in atom.args]
        if atom.name == EQUALITY:
            return (" = " if positive else " \\= ").join(terms)
        name = self._name(atom.name.removeprefix(PLAIN).removesuffix(" "))
        text = f"{name}({', '.join(terms)})" if terms else name
        text = f"[{', '.join(terms)}]" if name == "[]" else text
        return text if positive else f"not({text})"

    def _term(self, term: str) -> str:
        if term in self._nested:
            return self.literal(self._nested[term])
        if not is_variable(term):
            return self._name(term)
        if self._blank:
            return "_"
        if term not in self._variables:
            stem = re.sub(r"\W", "_", term[1].upper() + term[2:])
            name = stem if stem[0].isupper() else f"_{len(self._variables) + 1}"
            while name in self._variables.values():
                name += "_"
            self._variables[term] = name
        return self._variables[term]

    def _name(self, name: str) -> str:
        if not self._quoting or _BARE_NAME.fullmatch(name):
            return name
        return "'{}'".format(name.replace("\\", "\\\\").replace("'", "\\'"))

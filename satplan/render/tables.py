"""A difference table as a grid, and as the Prolog facts that the table reader takes."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from satplan.model.formulas import EQUALITY, Atom, Not, conjuncts, is_variable, signed
from satplan.model.lifted import Model
from satplan.model.source import Diagnostic
from satplan.model.table import PLAIN, STRUCTURE, Row

COLUMNS_IN_A_BAND = 16
_BARE_NAME = re.compile(r"[a-z][a-z0-9_]*(?:-[a-z0-9_]+)*")
_PREAMBLE = """\
% Earlier rows are tried first. Reorder, narrow or remove them, and give this file to --table.
% A name that starts with a capital is a variable."""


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
    quoting = model.syntax == "pddl"
    writer = _Writer(Row((), (), ()), quoting)
    asked = {
        part.name for row in rows for part in conjuncts(row.condition) if isinstance(part, Atom)
    }
    plain = [fact for fact in model.init if fact.name in asked and fact.name.startswith(PLAIN)]
    blank = (_Writer(row, quoting, blank=True).row() for row in rows)
    return DifferenceTable(
        tuple(_Writer(row, quoting).row() for row in rows),
        tuple(map(writer.literal, plain)),
        not model.rows,
        tuple((", ".join(facts) or "anything", ", ".join(calls)) for facts, calls, _ in blank),
        model.warnings,
    )


def table_data(table: DifferenceTable) -> dict[str, Any]:
    rows = [row._asdict() for row in table.rows]
    return {"derived": table.derived, "rows": rows, "plain_facts": table.plain_facts}


def table_file(table: DifferenceTable) -> str:
    lines = [_PREAMBLE, ""]
    for differences, operators, body in table.rows:
        advice = operators[0] if len(operators) == 1 else f"[{', '.join(operators)}]"
        condition = f" :- {', '.join(body)}" if body else ""
        lines.append(f"recommended([{', '.join(differences)}], {advice}){condition}.")
    return "\n".join(lines + [f"{fact}." for fact in table.plain_facts])


def table_grid(table: DifferenceTable) -> str:
    """Many operators are shown in bands, each with only the differences that it has marks for."""
    places: dict[str, int] = {}
    bands: dict[int, dict[str, dict[str, list[str]]]] = {}
    for number, (difference, operator) in enumerate(table.cells, 1):
        band = bands.setdefault(places.setdefault(operator, len(places)) // COLUMNS_IN_A_BAND, {})
        band.setdefault(difference, {}).setdefault(operator, []).append(str(number))
    if not bands:
        return "The table has no rows: no operator changes anything that the goal asks for."
    origin = "Derived" if table.derived else "Written"
    operators = list(places)
    grids = (
        _band(operators[at * COLUMNS_IN_A_BAND : (at + 1) * COLUMNS_IN_A_BAND], marks)
        for at, marks in bands.items()
    )
    return "\n\n".join([f"{origin} table. Lower numbers are tried first.", *grids])


def _band(operators: list[str], marks: dict[str, dict[str, list[str]]]) -> str:
    cells = {
        name: [",".join(row.get(each, ".")) for each in operators] for name, row in marks.items()
    }
    widths = [max(map(len, column)) + 2 for column in zip(*cells.values(), strict=True)]
    margin = max(map(len, marks)) + 2
    lines = [
        " " * margin + "".join("|".ljust(width) for width in widths[:at]) + operator
        for at, operator in enumerate(operators)
    ]
    for name, row in cells.items():
        lines.append((name.ljust(margin) + "".join(map(str.ljust, row, widths))).rstrip())
    return "\n".join(lines)


class _Writer:
    """Writes one row's terms. With `blank`, every variable is `_`."""

    def __init__(self, row: Row, quoting: bool, blank: bool = False) -> None:
        self._row, self._quoting, self._blank = row, quoting, blank
        literals = [part for part in conjuncts(row.condition) if isinstance(part, Atom | Not)]
        self._body = [each for each in literals if not signed(each)[0].name.startswith(STRUCTURE)]
        self._nested = {
            tie.args[0]: Atom(tie.name.removeprefix(STRUCTURE), tie.args[1:])
            for tie in literals
            if isinstance(tie, Atom) and tie.name.startswith(STRUCTURE)
        }
        self._variables: dict[str, str] = {}

    def row(self) -> WrittenRow:
        parts = self._row.differences, self._row.operators, self._body
        return WrittenRow(*(tuple(map(self.literal, part)) for part in parts))

    def literal(self, literal: Atom | Not) -> str:
        atom, positive = signed(literal)
        terms = [self._term(term) for term in atom.args]
        if atom.name == EQUALITY:
            return (" = " if positive else " \\= ").join(terms)
        name = self._name(atom.name.removeprefix(PLAIN))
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

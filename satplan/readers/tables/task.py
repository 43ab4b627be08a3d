"""A difference table and its problem to a model."""

import os
from collections.abc import Sequence

from satplan.model.lifted import Model
from satplan.model.source import Source
from satplan.model.table import PLAIN
from satplan.readers.report import Reporter
from satplan.readers.tables import doubts
from satplan.readers.tables.entries import Table, read_entries
from satplan.readers.tables.flattening import Flattener
from satplan.readers.tables.measures import with_measures
from satplan.readers.tables.operators import Operator, join_operators
from satplan.readers.tables.terms import Term, atom_of
from satplan.readers.tables.universe import Universe, build_terms


def read_table(
    sources: Sequence[Source], side: Source | None, report: Reporter, needs_problem: bool
) -> Model:
    """The model holds only if `report` has not failed. Rows in `side` replace the others."""
    table = read_entries([*sources, side] if side else sources, report, for_pddl=False)
    if rows := [row for row in table.entries["recommended"] if row.script.order == len(sources)]:
        table.entries["recommended"] = rows
    operators = join_operators(table)
    if table.is_whole:
        _check_completeness(table, operators, sources[-1].name, report, needs_problem)
        doubts.check_plain_facts(table)
        doubts.check_near_misses(table)
        doubts.check_subjects(table, operators)
    model = _compile(os.path.splitext(os.path.basename(sources[-1].name))[0], table, operators)
    doubts.check_rows(table, model)
    if table.is_whole and table.entries["initial"]:
        doubts.check_needs(table, operators)
        _check_ranges(model, operators)
    return model


def _compile(name: str, table: Table, operators: list[Operator]) -> Model:
    plain_facts = [entry.subjects[0] for entry in table.of(PLAIN)]
    facts = _initial_state(table) + plain_facts
    universe = _universe(table, operators)
    truncated = build_terms(operators, facts, universe)
    flattener = Flattener(universe)
    # Flattening adds sorts and ties, so it comes before the types and the initial state.
    model = Model(
        name=name,
        syntax="prolog",
        actions=tuple(map(flattener.action, operators)),
        rows=tuple(map(flattener.row, table.entries["recommended"])),
        goal=flattener.goal(table.listed("goal")),
        types=universe.types(),
        init=tuple(dict.fromkeys([*map(atom_of, facts), *flattener.structure_facts()])),
        truncated=truncated,
        auxiliary=frozenset([*(fact.name for fact in plain_facts), *flattener.tie_names.values()]),
    )
    return with_measures(model, table, plain_facts, universe.objects)


def _universe(table: Table, operators: list[Operator]) -> Universe:
    universe = Universe()
    for entry in sorted(table.of(), key=lambda entry: (entry.script.order, entry.term.token)):
        universe.note(sorted(entry.terms(), key=lambda term: term.token))
    # Joining the entries may have put objects and variables into new places.
    for call, condition, deletes, adds, _ in operators:
        universe.note([call, *(fact for fact, _ in condition), *deletes, *adds])
    return universe


def _initial_state(table: Table) -> list[Term]:
    facts = [fact for fact, positive in table.listed("initial") if positive and fact.ground]
    texts = {fact.text for fact in facts}
    for entry in table.entries["initial"]:
        for fact, positive in entry.literals:
            if positive and not fact.ground:
                hint = "name an object: start it in lower case, or quote it"
                entry.script.error(fact, f"the initial fact `{fact}` holds a variable", hint)
            elif not positive and fact.text in texts:
                message = f"`{fact}` is stated to be both true and false"
                entry.script.error(fact, message, "remove one of the two")
    return facts


def _check_completeness(
    table: Table, operators: list[Operator], file: str, report: Reporter, needs_problem: bool
) -> None:
    missing = [kind for kind in ("initial", "goal") if not table.entries[kind]]
    if missing and (needs_problem or len(missing) == 1):
        entries = " and ".join(f"`{kind}([...]).`" for kind in missing)
        message = f"the problem has no {' and no '.join(f'`{kind}`' for kind in missing)}"
        report.add("error", message, f"add {entries}, here or in a second file", file)
    elif not operators:
        report.add("warning", "the table has no operators", "give the table's file too", file)


def _check_ranges(model: Model, operators: list[Operator]) -> None:
    for action, operator in zip(model.actions, operators, strict=True):
        unbound = operator.unbound()
        for name, (shown, sort) in zip(operator.parameters(), action.parameters, strict=False):
            if name in unbound and not model.types[sort]:
                message = f"no object can stand for `{shown[1:]}`, so `{operator.call}` never runs"
                operator.warn(message, "bind it in the precondition, or write a name in lower case")

"""A table written for a PDDL task: its rows, costs, durations and resources."""

from collections.abc import Mapping
from dataclasses import replace

from satplan.model.formulas import ANY_OBJECT, Atom, Parameter, Signature
from satplan.model.lifted import Model
from satplan.model.source import Source
from satplan.model.table import PLAIN, Row
from satplan.readers.pddl.task import PddlTask
from satplan.readers.report import Report, counted
from satplan.readers.tables import doubts
from satplan.readers.tables.entries import (
    ADDS,
    DELETES,
    PRECONDITION,
    Entry,
    Table,
    plain,
    read_entries,
)
from satplan.readers.tables.flattening import Flattener
from satplan.readers.tables.measures import with_measures
from satplan.readers.tables.terms import Term, atom_of, leaf, term_of
from satplan.readers.tables.universe import Universe

_STATED_IN_PDDL = (PRECONDITION, DELETES, ADDS, "initial", "goal")
_HOLD_A_FACT = "delete a fact at the action's start, and add it again at its end"
_STATED_BY_DURATIVE_ACTIONS = {
    "duration": "state it in the action's `:duration`",
    "uses": _HOLD_A_FACT,
    "capacity": _HOLD_A_FACT,
}


def with_table(task: PddlTask, source: Source, report: Report) -> Model:
    model = task.model
    table = read_entries([source], report, for_pddl=True)
    static = [each for each in task.predicates.items() if model.is_static(_blank(each))]
    if table.is_whole:
        doubts.check_plain_facts(table, static)
    _NameCheck(task).table(table)
    if model.temporal:
        _refuse_times(table)
    facts = _body_facts(table, model)
    flattener = Flattener(Universe())
    rows = tuple(_untyped(flattener.row(entry)) for entry in table.entries["recommended"])
    model = replace(model, rows=rows, init=(*model.init, *_row_facts(table, facts)))
    doubts.check_rows(table, model)
    if not task.has_problem:
        return model
    return with_measures(
        model, table, facts, {name: leaf(name) for name in model.types[ANY_OBJECT]}
    )


def _refuse_times(table: Table) -> None:
    for kind, hint in _STATED_BY_DURATIVE_ACTIONS.items():
        for entry in table.entries[kind]:
            message = f"a table cannot state `{kind}` for durative actions or timed literals"
            entry.script.add("unsupported", entry.term.token, message, hint)
        table.entries[kind].clear()


def _blank(signature: Signature) -> Atom:
    return Atom(signature[0], ("?",) * signature[1])


def _untyped(row: Row) -> Row:
    return row._replace(parameters=tuple(Parameter(name) for name, _ in row.parameters))


def _body_facts(table: Table, model: Model) -> list[Term]:
    """The table's plain facts, and the task's static facts that bodies ask for."""
    asked = {goal.name for entry in table for goal, _ in entry.body}
    static = filter(model.is_static, model.init) if asked else ()
    borrowed = [term_of(atom) for atom in static if PLAIN + atom.name in asked]
    return [plain(fact) for fact in (*(entry.term for entry in table.plain_facts), *borrowed)]


def _row_facts(table: Table, facts: list[Term]) -> list[Atom]:
    asked = {goal.name for entry in table.entries["recommended"] for goal, _ in entry.body}
    return list(dict.fromkeys(atom_of(fact) for fact in facts if fact.name in asked))


class _NameCheck:
    """Operators, predicates and objects must be those of the task."""

    def __init__(self, task: PddlTask) -> None:
        self._task = task
        self._operators = dict(action.call.signature for action in task.model.actions)
        self._objects = dict.fromkeys(task.model.types[ANY_OBJECT])

    def table(self, table: Table) -> None:
        for kind in _STATED_IN_PDDL:
            for entry in table.entries[kind]:
                hint = "keep only rows, costs, durations, resources and capacities"
                entry.script.error(entry.term, f"the PDDL files state `{kind}` already", hint)
        for kind in ("recommended", "cost", "duration", "uses"):
            for entry in table.entries[kind]:
                self._entry(entry)
        self._row_bodies(table)

    def _entry(self, entry: Entry) -> None:
        for call in entry.subjects:
            if not call.is_variable:
                self._term(call, entry, "action", self._operators)
        if entry.term.name == "recommended":
            for fact, _ in entry.literals:
                self._term(fact, entry, "predicate", self._task.predicates)

    def _row_bodies(self, table: Table) -> None:
        asked = set()
        for entry in table.entries["recommended"]:
            for goal, _ in entry.body:
                asked.add(goal.name)
                self._arguments(goal, entry)
        for entry in table.plain_facts:
            if PLAIN + entry.term.name in asked:
                self._arguments(entry.term, entry)

    def _term(self, term: Term, entry: Entry, role: str, arities: Mapping[str, int]) -> None:
        if term.name not in arities:
            hint = entry.script.hint(term.name, arities, "use the names of the PDDL domain")
            entry.script.error(term, f"the domain has no {role} `{term.name}`", hint)
        elif arities[term.name] != len(term.args):
            takes = counted(arities[term.name], "argument")
            message = f"`{term.name}` takes {takes}, not {len(term.args)}"
            entry.script.error(term, message, "write `_` for an argument that does not matter")
        self._arguments(term, entry)

    def _arguments(self, term: Term, entry: Entry) -> None:
        for arg in term.args:
            if arg.args:
                entry.script.error(arg, f"`{arg}` is nested", "PDDL objects are plain names")
            elif arg.ground and self._task.has_problem and arg.text not in self._objects:
                entry.script.unknown_object(arg, self._objects)

"""A table written for a PDDL task: its rows, costs, durations and resources."""

from dataclasses import replace

from satplan.model.formulas import ANY_OBJECT, Atom, Parameter
from satplan.model.lifted import Model
from satplan.model.source import Source
from satplan.model.table import PLAIN
from satplan.readers.pddl.task import PddlTask
from satplan.readers.report import Reporter, counted
from satplan.readers.tables import doubts
from satplan.readers.tables.entries import ADDS, DELETES, PRECONDITION, Table, plain, read_entries
from satplan.readers.tables.flattening import Flattener
from satplan.readers.tables.measures import with_measures
from satplan.readers.tables.numeric import separate_numbers
from satplan.readers.tables.syntax import Script
from satplan.readers.tables.terms import Term, atom_of, leaf, term_of
from satplan.readers.tables.universe import Universe

_HOLD_A_FACT = "delete a fact at the action's start, and add it again at its end"
_STATED_BY_DURATIVE_ACTIONS = {
    "duration": "state it in the action's `:duration`",
    "uses": _HOLD_A_FACT,
    "capacity": _HOLD_A_FACT,
    "calendar": "let timed literals give and take a fact that the action needs `over all`",
}


def with_table(task: PddlTask, source: Source, report: Reporter) -> Model:
    model = task.model
    table = read_entries([source], report, for_pddl=True)
    functions = _functions(model)
    separate_numbers(table, functions.items())
    if table.is_whole:
        declared = task.predicates.items()
        static = [(name, n) for name, n in declared if model.is_static(Atom(name, ("?",) * n))]
        doubts.check_plain_facts(table, static)
    for kind in (PRECONDITION, DELETES, ADDS, "initial", "goal"):
        for entry in table.entries[kind]:
            hint = "keep only rows, costs, durations, resources, capacities and calendars"
            entry.script.error(entry.term, f"the PDDL files state `{kind}` already", hint)
    asked, in_rows = table.asked(), table.asked("recommended")
    _check_names(task, table, in_rows)
    for kind, hint in _STATED_BY_DURATIVE_ACTIONS.items() if model.temporal else ():
        for entry in table.entries[kind]:
            message = f"a table cannot state `{kind}` for durative actions or timed literals"
            entry.script.add("unsupported", entry.term.token, message, hint)
        table.entries[kind].clear()
    # Bodies may ask for the task's static facts as well as for the table's plain ones.
    borrowed = (atom for atom in model.init if PLAIN + atom.name in asked) if asked else ()
    facts = [entry.subjects[0] for entry in table.of(PLAIN)]
    facts += [plain(term_of(atom)) for atom in borrowed if model.is_static(atom)]
    flattener = Flattener(Universe(), task.predicates)
    rows = tuple(
        row._replace(parameters=tuple(Parameter(name) for name, _ in row.parameters))
        for row in (flattener.row(entry, model) for entry in table.entries["recommended"])
    )
    row_facts = dict.fromkeys(atom_of(fact) for fact in facts if fact.name in in_rows)
    model = replace(model, rows=rows, init=(*model.init, *row_facts), auxiliary=in_rows)
    doubts.check_rows(table, model)
    if table.entries["cost"]:
        # Pricing the metric anew would lose the table's costs.
        model = replace(model, priced_from=None)
    objects = {name: leaf(name) for name in model.types[ANY_OBJECT]}
    return with_measures(model, table, facts, objects) if task.has_problem else model


def _functions(model: Model) -> dict[str, int]:
    """The arity of each function that a comparison reads or an effect changes."""
    read = (term.signature for each in model.comparisons.values() for term in each.terms)
    return {name.removesuffix(" "): arity for name, arity in sorted({*read, *model.updated})}


def _check_names(task: PddlTask, table: Table, in_rows: frozenset[str]) -> None:
    """Operators, predicates and objects must be those of the task."""
    operators = dict(action.call.signature for action in task.model.actions)
    objects, functions = dict.fromkeys(task.model.types[ANY_OBJECT]), _functions(task.model)

    def check(term: Term, script: Script, role: str, arities: dict[str, int]) -> None:
        if term.name not in arities:
            hint = script.hint(term.name, arities, "use the names of the PDDL domain")
            script.error(term, f"the domain has no {role} `{term.name}`", hint)
        elif arities[term.name] != len(term.args):
            takes = counted(arities[term.name], "argument")
            message = f"`{term.name}` takes {takes}, not {len(term.args)}"
            script.error(term, message, "write `_` for an argument that does not matter")
        check_arguments(term, script)

    def check_arguments(term: Term, script: Script) -> None:
        for arg in term.args:
            if arg.args:
                script.error(arg, f"`{arg}` is nested", "PDDL objects are plain names")
            elif arg.ground and task.has_problem and arg.text not in objects:
                script.unknown_object(arg, objects)

    for entry in table.of("recommended", "cost", "duration", "uses"):
        for call in entry.subjects:
            if not call.is_variable:
                check(call, entry.script, "action", operators)
    for entry in table.entries["recommended"]:
        for literal in entry.literals:
            role, names = (
                ("function", functions) if literal.compares else ("predicate", task.predicates)
            )
            for term in literal.terms():
                check(term, entry.script, role, names)
        for goal, _ in entry.body:
            check_arguments(goal, entry.script)
    for entry in table.of(PLAIN):
        if PLAIN + entry.term.name in in_rows:
            check_arguments(entry.term, entry.script)

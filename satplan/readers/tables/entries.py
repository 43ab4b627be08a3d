"""Clauses to the entries of a table, each checked for its shape."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from satplan.model.formulas import EQUALITY
from satplan.model.source import Source
from satplan.model.table import PLAIN
from satplan.readers.markdown import unfenced
from satplan.readers.report import Page, Report
from satplan.readers.tables.syntax import DISEQUALITY, Clause, Parser, Script, has_fences
from satplan.readers.tables.terms import (
    LIST,
    Binding,
    Term,
    TermTooLarge,
    compound,
    substitute,
    unify,
)

PRECONDITION, DELETES, ADDS = "precondition", "deletepostcondition", "addpostcondition"
FORMS = {
    "recommended": "recommended([Fact, ...], Operator)",
    PRECONDITION: "precondition(Operator, [Fact, ...])",
    DELETES: "deletepostcondition(Operator, [Fact, ...])",
    ADDS: "addpostcondition(Operator, [Fact, ...])",
    "cost": "cost(Operator, Number)",
    "duration": "duration(Operator, Number)",
    "uses": "uses(Operator, [Resource, ...])",
    "capacity": "capacity(Resource, Number)",
    "initial": "initial([Fact, ...])",
    "goal": "goal([Fact, ...])",
}

_CLAUSE = re.compile(
    rf"\s*+(?:[:?]-|(?:{'|'.join(FORMS)})\(|[a-z]\w*+\([^%]*\)\s*+(?:\.\s*+(?:%|$)|:-))"
)
"""A line that begins an entry or a query, or has a whole clause."""
_PROBLEM_KINDS = ("initial", "goal")
_QUERY = "?- means_ends(State, Goal, Operators, Final)."
_BODY_HINT = "a body holds only plain facts, `=` and `\\=`"


class Literal(NamedTuple):
    fact: Term
    positive: bool = True


class Entry(NamedTuple):
    """One clause of a table, with the `=` goals of its body already applied."""

    script: Script
    term: Term
    subjects: tuple[Term, ...] = ()
    """The operators or the resource that it speaks of."""
    literals: tuple[Literal, ...] = ()
    amount: Term | None = None
    body: tuple[Literal, ...] = ()
    """Plain facts and negated equalities."""

    def terms(self) -> list[Term]:
        return [*self.subjects, *(each.fact for each in self.literals + self.body)]


@dataclass
class Table:
    entries: dict[str, list[Entry]] = field(default_factory=lambda: {kind: [] for kind in FORMS})
    plain_facts: list[Entry] = field(default_factory=list)
    is_whole: bool = True
    """False if a clause could not be read. What seems to be missing may have been in it."""

    def __iter__(self) -> Iterator[Entry]:
        for entries in self.entries.values():
            yield from entries

    def listed(self, kind: str) -> list[Literal]:
        return [literal for entry in self.entries[kind] for literal in entry.literals]


def read_entries(sources: Sequence[Source], report: Report, for_pddl: bool) -> Table:
    table = Table()
    for order, source in enumerate(sources):
        code = unfenced(source, _CLAUSE, "prolog") if has_fences(source.text) else source
        script = Script(Page(code, report), order)
        reader = _EntryReader(script, table)
        for clause in Parser(script, for_pddl).clauses():
            reader.read(clause)
        table.is_whole &= not script.has_errors
    return table


def bound(literals: Sequence[Literal], binding: Binding) -> tuple[Literal, ...]:
    if not binding:
        return tuple(literals)
    return tuple(Literal(substitute(fact, binding), positive) for fact, positive in literals)


def plain(fact: Term) -> Term:
    return compound(PLAIN + fact.name, fact.args, fact.token)


class _EntryReader:
    def __init__(self, script: Script, table: Table) -> None:
        self._script = script
        self._table = table

    def read(self, clause: Clause) -> None:
        head, goals = clause
        if head is None:
            self._query(goals)
        elif head.name in _PROBLEM_KINDS and len(head.args) == 1 and not goals:
            self._problem(head.name, head.args[0])
        elif head.name in FORMS and head.name not in _PROBLEM_KINDS and len(head.args) == 2:
            try:
                self._entry(head, goals)
            except TermTooLarge:
                self._script.error(head, *TermTooLarge.EXPLANATION)
        elif goals:
            message = f"`{head}` is defined by a rule, which a table cannot run"
            otherwise = "list its facts instead; satplan needs no Prolog program"
            hint = self._script.hint(head.name, FORMS, otherwise)
            self._script.error(head, message, hint)
        elif not head.ground or head.name == LIST:
            message = f"`{head}` is neither an entry nor a plain fact without variables"
            hint = self._script.hint(head.name, FORMS, "list each fact")
            self._script.error(head, message, FORMS.get(head.name, hint))
        else:
            self._table.plain_facts.append(Entry(self._script, head))

    def _query(self, goals: tuple[Term, ...]) -> None:
        for goal in goals:
            if goal.signature == ("means_ends", 4):
                self._problem("initial", goal.args[0])
                self._problem("goal", goal.args[1])
            else:
                self._script.error(goal, f"a table cannot run `{goal}`", f"its query is `{_QUERY}`")

    def _problem(self, kind: str, facts: Term) -> None:
        """A later file's problem replaces an earlier one's, so that an example can be reused."""
        if any(entry.script is self._script for entry in self._table.entries[kind]):
            message = f"a second {'goal' if kind == 'goal' else 'initial state'} is stated"
            self._script.error(facts, message, "keep one problem in a file")
        self._table.entries[kind] = [Entry(self._script, facts, literals=self._literals(facts))]

    def _entry(self, head: Term, goals: tuple[Term, ...]) -> None:
        binding = self._equated(goals)
        if binding is None:
            return
        first, second = (substitute(arg, binding) for arg in head.args)
        body = self._body([substitute(goal, binding) for goal in goals if goal.name != EQUALITY])
        if head.name == "recommended":
            operators = second.args if second.name == LIST and second.args else (second,)
            subjects = tuple(each for each in operators if self._is_named(each, "an operator"))
            entry = Entry(self._script, head, subjects, self._literals(first), None, body)
        elif not first.is_variable and not self._is_named(first, "an operator or resource"):
            return
        elif head.name in ("cost", "duration", "capacity"):
            entry = Entry(self._script, head, (first,), (), second, body)
        else:
            entry = Entry(self._script, head, (first,), self._literals(second), None, body)
        self._table.entries[head.name].append(entry)

    def _equated(self, goals: tuple[Term, ...]) -> Binding | None:
        binding: Binding = {}
        for goal in (goal for goal in goals if goal.name == EQUALITY):
            extended = unify(goal.args[0], goal.args[1], binding)
            if extended is None:
                message = f"`{goal.args[0]} = {goal.args[1]}` never holds"
                self._script.warn(goal, message, "the entry is ignored")
                return None
            binding = extended
        return binding

    def _body(self, goals: list[Term]) -> tuple[Literal, ...]:
        body = []
        for goal in goals:
            if goal.name == DISEQUALITY and any(side.is_pattern for side in goal.args):
                message = "`\\=` cannot compare a nested term that holds variables"
                self._script.error(goal, message, "compare the variables themselves")
            elif goal.name == DISEQUALITY:
                body.append(Literal(compound(EQUALITY, goal.args, goal.token), False))
            elif goal.name in ("not", LIST) or goal.is_variable:
                self._script.error(goal, f"a table cannot run `{goal}`", _BODY_HINT)
            elif goal.text != "true":
                body.append(Literal(plain(goal)))
        return tuple(body)

    def _literals(self, items: Term) -> tuple[Literal, ...]:
        if items.name != LIST:
            self._script.error(items, f"expected a list, but found `{items}`", f"write `[{items}]`")
            return ()
        literals = []
        for fact in items.args:
            positive = True
            while fact.name == "not" and len(fact.args) == 1:
                fact, positive = fact.args[0], not positive
            if self._is_named(fact, "a fact"):
                literals.append(Literal(fact, positive))
        return tuple(literals)

    def _is_named(self, term: Term, role: str) -> bool:
        if term.is_variable:
            hint = "a name starts with a lower-case letter, or is quoted"
            self._script.error(term, f"expected {role}, but found the variable `{term}`", hint)
        elif term.name == LIST:
            hint = "check the brackets and the order of the arguments"
            self._script.error(term, f"expected {role}, but found a list", hint)
        return not term.is_variable and term.name != LIST

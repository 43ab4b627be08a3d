"""Clauses to the entries of a table, each checked for its shape."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from satplan.model.formulas import EQUALITY
from satplan.model.source import Source
from satplan.model.table import PLAIN
from satplan.readers.markdown import unfenced
from satplan.readers.report import Page, Reporter
from satplan.readers.tables.calendars import is_window
from satplan.readers.tables.syntax import Parser, Script, has_fences
from satplan.readers.tables.terms import (
    BRACKETS,
    CHAIN,
    COMPARISONS,
    DISEQUALITY,
    LIST,
    Binding,
    Term,
    TermTooLarge,
    compound,
    function_terms,
    substitute,
    unify,
)

PRECONDITION, DELETES, ADDS = "precondition", "deletepostcondition", "addpostcondition"
CALENDAR = "calendar"
FORMS = {
    "recommended": "recommended([Fact, ...], Operator)",
    PRECONDITION: "precondition(Operator, [Fact, ...])",
    DELETES: "deletepostcondition(Operator, [Fact, ...])",
    ADDS: "addpostcondition(Operator, [Fact, ...])",
    "cost": "cost(Operator, Number)",
    "duration": "duration(Operator, Number)",
    "uses": "uses(Operator, [Resource, ...])",
    "capacity": "capacity(Resource, Number)",
    CALENDAR: "calendar(Resource, [From-To, ...])",
    "initial": "initial([Fact, ...])",
    "goal": "goal([Fact, ...])",
}

_CLAUSE = re.compile(
    rf"\s*+(?:[:?]-|(?:{'|'.join(FORMS)})\(|[a-z]\w*+\([^%]*\)\s*+(?:\.\s*+(?:%|$)|:-))"
)
"""A line that begins an entry or a query, or has a whole clause."""
_PROBLEM_KINDS = ("initial", "goal")


class Literal(NamedTuple):
    fact: Term
    positive: bool = True

    @property
    def compares(self) -> bool:
        return self.fact.name in COMPARISONS

    def terms(self) -> list[Term]:
        """The fact, or the function terms of a comparison."""
        return function_terms(self.fact) if self.compares else [self.fact]


class Entry(NamedTuple):
    """One clause of a table, with the `=` goals of its body already applied."""

    script: Script
    term: Term
    subjects: tuple[Term, ...] = ()
    """The operators, the resource or the plain fact that it speaks of."""
    literals: tuple[Literal, ...] = ()
    amount: Term | None = None
    body: tuple[Literal, ...] = ()
    """Plain facts and negated equalities."""
    updates: tuple[Term, ...] = ()
    """The numeric effects of an add list."""
    times: tuple[Term, ...] = ()
    """The windows of a calendar, and its period if it has one."""

    @property
    def facts(self) -> list[Literal]:
        return [each for each in self.literals if not each.compares]

    def listed_terms(self) -> list[Term]:
        """The facts and the function terms of its list."""
        changed = (term for update in self.updates for term in function_terms(update))
        return [*(term for each in self.literals for term in each.terms()), *changed]

    def terms(self) -> list[Term]:
        return [*self.subjects, *self.listed_terms(), *(fact for fact, _ in self.body)]


@dataclass
class Table:
    entries: dict[str, list[Entry]]
    """By kind: a name in `FORMS`, or `PLAIN` for the plain facts."""
    is_whole: bool = True
    """False if a clause could not be read. What seems to be missing may have been in it."""
    values: dict[str, tuple[Term, Fraction]] = field(default_factory=dict)
    """The initial ones, by the text of their terms."""

    def of(self, *kinds: str) -> list[Entry]:
        """The entries of these kinds, or else of all."""
        return [entry for kind in kinds or self.entries for entry in self.entries[kind]]

    def listed(self, kind: str) -> list[Literal]:
        return [literal for entry in self.entries[kind] for literal in entry.literals]

    def asked(self, *kinds: str) -> frozenset[str]:
        """The names of the plain facts in the bodies of these kinds of entry."""
        bodies = (goal for entry in self.of(*kinds) for goal in entry.body)
        return frozenset(fact.name for fact, positive in bodies if positive)


def read_entries(sources: Sequence[Source], report: Reporter, for_pddl: bool) -> Table:
    table = Table({kind: [] for kind in (*FORMS, PLAIN)})
    undecided: list[tuple[Script, Term, list[Term]]] = []
    for order, source in enumerate(sources):
        code = unfenced(source, _CLAUSE, "prolog") if has_fences(source.text) else source
        script = Script(Page(code, report), order)
        for head, goals in Parser(script, for_pddl).clauses():
            if head and head.name == CALENDAR:
                undecided.append((script, head, goals))
            else:
                _read_clause(script, table, head, goals)
        table.is_whole &= not script.has_errors
    _read_calendars(table, undecided)
    return table


def _read_calendars(table: Table, clauses: list[tuple[Script, Term, list[Term]]]) -> None:
    """`calendar` is a good name for a plain fact too. It is one if a body asks for it, or if it
    has neither a resource nor a window."""
    asked = {fact.signature for entry in table.of() for fact, _ in entry.body}
    resources = {fact.name for fact, _ in table.listed("uses")}
    for script, head, goals in clauses:
        listed = (each for arg in head.args[1:2] for each in arg.args if arg.is_list)
        is_meant = any(arg.name in resources for arg in head.args[:1]) or any(
            map(is_window, listed)
        )
        if head.ground and not goals and (plain(head).signature in asked or not is_meant):
            table.entries[PLAIN].append(Entry(script, head, (plain(head),)))
        elif len(head.args) in (2, 3):
            _add_entry(script, table, head, goals)
        else:
            hint = f"write `{FORMS[CALENDAR]}.`, with a period after the list if it repeats"
            script.error(head, f"`{CALENDAR}` takes 2 or 3 arguments, not {len(head.args)}", hint)


def _add_entry(script: Script, table: Table, head: Term, goals: list[Term]) -> None:
    try:
        if entry := _entry(script, head, goals):
            table.entries[head.name].append(entry)
    except TermTooLarge as error:
        script.error(head, *error.args)


def bound(literals: Sequence[Literal], binding: Binding) -> tuple[Literal, ...]:
    if not binding:
        return tuple(literals)
    return tuple(Literal(substitute(fact, binding), positive) for fact, positive in literals)


def plain(fact: Term) -> Term:
    return compound(PLAIN + fact.name, fact.args, fact.token)


def _read_clause(script: Script, table: Table, head: Term | None, goals: list[Term]) -> None:
    if head is None:
        for goal in goals:
            if goal.signature == ("means_ends", 4):
                _read_problem(script, table, "initial", goal.args[0])
                _read_problem(script, table, "goal", goal.args[1])
            else:
                hint = "its query is `?- means_ends(State, Goal, Operators, Final).`"
                script.error(goal, f"a table cannot run `{goal}`", hint)
    elif head.name in _PROBLEM_KINDS and len(head.args) == 1 and not goals:
        _read_problem(script, table, head.name, head.args[0])
    elif head.name in FORMS and head.name not in _PROBLEM_KINDS and len(head.args) == 2:
        _add_entry(script, table, head, goals)
    elif goals:
        otherwise = "list its facts instead; satplan needs no Prolog program"
        hint = script.hint(head.name, FORMS, otherwise)
        script.error(head, f"`{head}` is defined by a rule, which a table cannot run", hint)
    elif not head.ground or head.is_list:
        hint = FORMS.get(head.name) or script.hint(head.name, FORMS, "list each fact")
        script.error(head, f"`{head}` is neither an entry nor a plain fact without variables", hint)
    else:
        table.entries[PLAIN].append(Entry(script, head, (plain(head),)))


def _read_problem(script: Script, table: Table, kind: str, facts: Term) -> None:
    """A later file's problem replaces an earlier one's, so that an example can be reused."""
    if any(entry.script is script for entry in table.entries[kind]):
        message = f"a second {'goal' if kind == 'goal' else 'initial state'} is stated"
        script.error(facts, message, "keep one problem in a file")
    table.entries[kind] = [Entry(script, facts, literals=_literals(script, facts))]


def _entry(script: Script, head: Term, goals: list[Term]) -> Entry | None:
    binding: Binding = {}
    for goal in (goal for goal in goals if goal.name == EQUALITY):
        left, right = goal.args
        if (extended := unify(left, right, binding)) is None:
            script.warn(goal, f"`{left} = {right}` never holds", "the entry is ignored")
            return None
        binding = extended
    first, second, *rest = (substitute(arg, binding) for arg in head.args)
    body = tuple(_body(script, [substitute(g, binding) for g in goals if g.name != EQUALITY]))
    if head.name == "recommended":
        operators = second.args if second.is_list and second.args else (second,)
        subjects = tuple(each for each in operators if _is_named(script, each, "an operator"))
        return Entry(script, head, subjects, _literals(script, first), None, body)
    if not first.is_variable and not _is_named(script, first, "an operator or resource"):
        return None
    if head.name == CALENDAR:
        return Entry(script, head, (first,), body=body, times=(second, *rest))
    if head.name in ("cost", "duration", "capacity"):
        return Entry(script, head, (first,), (), second, body)
    return Entry(script, head, (first,), _literals(script, second), None, body)


def _body(script: Script, goals: list[Term]) -> Iterator[Literal]:
    for goal in goals:
        if goal.name == DISEQUALITY and any(side.is_pattern for side in goal.args):
            message = "`\\=` cannot compare a nested term that holds variables"
            script.error(goal, message, "compare the variables themselves")
        elif goal.name == DISEQUALITY:
            yield Literal(compound(EQUALITY, goal.args, goal.token), False)
        elif goal.name in COMPARISONS:
            hint = "compare in the list of the operator's precondition"
            script.error(goal, f"a body cannot compare numbers, as `{goal}` does", hint)
        elif goal.name in ("not", LIST, CHAIN, BRACKETS) or goal.is_variable:
            hint = "a body holds only plain facts, `=` and `\\=`"
            script.error(goal, f"a table cannot run `{goal}`", hint)
        elif goal.text != "true":
            yield Literal(plain(goal))


def _literals(script: Script, items: Term) -> tuple[Literal, ...]:
    if not items.is_list:
        script.error(items, f"expected a list, but found `{items}`", f"write `[{items}]`")
        return ()
    literals = []
    for fact in items.args:
        positive = True
        while fact.name == "not" and len(fact.args) == 1:
            fact, positive = fact.args[0], not positive
        if _is_named(script, fact, "a fact"):
            literals.append(Literal(fact, positive))
    return tuple(literals)


def _is_named(script: Script, term: Term, role: str) -> bool:
    if term.is_variable:
        hint = "a name starts with a lower-case letter, or is quoted"
        script.error(term, f"expected {role}, but found the variable `{term}`", hint)
    elif term.is_list:
        hint = "check the brackets and the order of the arguments"
        script.error(term, f"expected {role}, but found a list", hint)
    return not (term.is_variable or term.is_list)

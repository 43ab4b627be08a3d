"""Joins the precondition, delete and add entries of each operator, as Prolog's lookups would."""

from collections.abc import Iterator
from typing import NamedTuple

from satplan.model.formulas import EQUALITY
from satplan.readers.tables.entries import ADDS, DELETES, PRECONDITION, Entry, Literal, Table, bound
from satplan.readers.tables.terms import (
    Binding,
    Term,
    TermIndex,
    function_terms,
    leaf,
    substitute,
    variables,
)

_KINDS = (PRECONDITION, DELETES, ADDS)


class Operator(NamedTuple):
    """One way to carry out `call`."""

    call: Term
    condition: tuple[Literal, ...]
    deletes: tuple[Term, ...]
    adds: tuple[Term, ...]
    origin: Entry
    updates: tuple[Term, ...]

    @property
    def needs(self) -> list[Term]:
        return [each.fact for each in self.condition if each.positive and not each.compares]

    def terms(self) -> list[Term]:
        """Its call, its facts and its function terms."""
        needed = (term for each in self.condition for term in each.terms())
        changed = (term for update in self.updates for term in function_terms(update))
        return [self.call, *needed, *self.deletes, *self.adds, *changed]

    def warn(self, message: str, hint: str) -> None:
        self.origin.script.warn(self.origin.subjects[0], message, hint)

    def parameters(self) -> dict[str, None]:
        """Any other variable stands for every match, in a delete or inside `not`."""
        compared = [fact for fact, _ in self.condition if fact.name == EQUALITY]
        compared += [each.fact for each in self.condition if each.positive and each.compares]
        return variables([self.call, *self.needs, *self.adds, *compared, *self.updates])

    def unbound(self) -> list[str]:
        """The parameters that no needed fact binds."""
        needed = variables(self.needs)
        return [name for name in self.parameters() if name not in needed]


def join_operators(table: Table) -> list[Operator]:
    indexes = {
        kind: TermIndex((entry.subjects[0], entry) for entry in table.entries[kind])
        for kind in _KINDS
    }
    operators = []
    joined: set[int] = set()
    for entry in table.of(*_KINDS):
        if id(entry) in joined or entry.subjects[0].is_variable:
            continue
        for parts, binding in _combinations(entry, {entry.term.name: entry}, {}, indexes):
            joined.update(map(id, parts.values()))
            operators.append(_operator(entry, parts, binding))
            if table.is_whole:
                _check_parts(operators[-1], parts)
    return operators


def _combinations(
    origin: Entry, parts: dict[str, Entry], binding: Binding, indexes: dict[str, TermIndex[Entry]]
) -> Iterator[tuple[dict[str, Entry], Binding]]:
    for kind in _KINDS:
        matches = [] if kind in parts else list(indexes[kind].matches(origin.subjects[0], binding))
        for entry, extended in matches:
            yield from _combinations(origin, {**parts, kind: entry}, extended, indexes)
        if matches:
            return
    yield parts, binding


def _check_parts(operator: Operator, parts: dict[str, Entry]) -> None:
    for kind in _KINDS:
        if kind not in parts:
            hint = f"it counts as empty; write `{kind}({operator.call}, []).` if that is meant"
            operator.warn(f"`{operator.call}` has no `{kind}` entry", hint)
    # Entries share a variable only through the operator's arguments, whatever its name.
    changed = variables((*operator.deletes, *operator.adds, *operator.updates))
    tested = variables(fact for fact, positive in operator.condition if positive) if changed else {}
    written = {str(leaf(name)) for name in tested} - {"_"}
    for name in changed:
        if name not in tested and str(leaf(name)) in written:
            message = f"`{leaf(name)}` is another variable in each entry of `{operator.call}`"
            operator.warn(message, "make it an argument of the operator")


def _operator(origin: Entry, parts: dict[str, Entry], binding: Binding) -> Operator:
    call = substitute(origin.subjects[0], binding)
    listed = {kind: bound(part.literals, binding) for kind, part in parts.items()}
    needs, deletes, adds = (listed.get(kind, ()) for kind in _KINDS)
    bodies = bound([goal for part in parts.values() for goal in part.body], binding)
    # Deleting `not(F)` is the bookkeeping that goes with adding F, and does nothing by itself.
    deleted = [fact for fact, positive in deletes if positive]
    deleted += [fact for fact, positive in adds if not positive]
    added = tuple(fact for fact, positive in adds if positive)
    updates = tuple(substitute(each, binding) for part in parts.values() for each in part.updates)
    return Operator(call, bodies + needs, tuple(deleted), added, origin, updates)

"""Solves the body of a cost, duration, resource or capacity entry, and checks each solution."""

from collections.abc import Collection
from itertools import islice

from satplan.readers.numbers import number
from satplan.readers.tables.entries import Entry, bound
from satplan.readers.tables.index import TermIndex
from satplan.readers.tables.terms import Binding, substitute, variables

MAX_INSTANCES = 200_000


def instances_of(entry: Entry, known: TermIndex[None], objects: Collection[str]) -> list[Entry]:
    """Copies of the entry without patterns, whose bodies hold only negated equalities."""
    queries = [fact for fact, positive in entry.body if positive]
    queries += [arg for arg in entry.subjects[0].args if arg.is_pattern]
    bindings = list(islice(known.solutions(queries, {}), MAX_INSTANCES + 1))
    if len(bindings) > MAX_INSTANCES:
        message = f"the body has more solutions than the limit of {MAX_INSTANCES:,}"
        entry.script.error(entry.term, message, "leave out the facts that decide nothing")
        return []
    instances = (_instance(entry, binding) for binding in bindings)
    return [instance for instance in instances if _is_sound(instance, objects)]


def _instance(entry: Entry, binding: Binding) -> Entry:
    return entry._replace(
        subjects=(substitute(entry.subjects[0], binding),),
        literals=bound(entry.literals, binding),
        amount=entry.amount and substitute(entry.amount, binding),
        body=bound([goal for goal in entry.body if not goal.positive], binding),
    )


def _is_sound(entry: Entry, objects: Collection[str]) -> bool:
    for arg in (arg for term in entry.terms() for arg in term.args):
        if arg.ground and arg.text not in objects:
            entry.script.unknown_object(arg, objects)
    fault = _amount_fault(entry) or _variable_fault(entry)
    if fault:
        entry.script.error(entry.term, *fault)
    return fault is None


def _amount_fault(entry: Entry) -> tuple[str, str] | None:
    if entry.amount is None:
        return None
    kind, amount = entry.term.name, number(entry.amount.text)
    if amount is None or amount < 0:
        return (
            f"the {kind} `{entry.amount}` is not a number from 0 up",
            "write it like `3` or `2.5`",
        )
    if kind == "capacity" and (amount < 1 or amount.denominator != 1):
        return f"the capacity `{entry.amount}` is not a whole number from 1 up", "count the units"
    return None


def _variable_fault(entry: Entry) -> tuple[str, str] | None:
    if entry.term.name == "capacity" and entry.body:
        return "a capacity cannot depend on `\\=`", "state the exception first: the first one wins"
    given = variables(entry.subjects[0].args)
    for fact, _ in entry.literals + entry.body:
        for arg in fact.args:
            if not arg.ground and arg.name not in given:
                return f"`{arg}` has no value here", "use an argument of the operator, or an object"
    if not all(positive for _, positive in entry.literals):
        return "a resource cannot be negated", "list the resources that the operator holds"
    return None

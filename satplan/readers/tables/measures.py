"""Costs, durations, resources, capacities and calendars. The first entry that matches wins."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import count, groupby, islice
from typing import NamedTuple

from satplan.model.calendars import Calendar
from satplan.model.formulas import (
    EQUALITY,
    And,
    Atom,
    Formula,
    Parameter,
    Signature,
    is_variable,
    negation,
)
from satplan.model.lifted import Action, Case, Model, Quantity, Use
from satplan.readers.numbers import number
from satplan.readers.tables.calendars import BadCalendar, calendar_of
from satplan.readers.tables.doubts import Known
from satplan.readers.tables.entries import CALENDAR, Entry, Table, bound
from satplan.readers.tables.terms import Term, TermIndex, atom_of, substitute, term_of, variables

MAX_INSTANCES = 200_000
_MEASURES = ("cost", "duration", "uses", "capacity", CALENDAR)


def _instances(entry: Entry, known: TermIndex[None], objects: Collection[str]) -> Iterator[Entry]:
    """Copies of the entry without patterns, whose bodies hold only negated equalities."""
    queries = [fact for fact, positive in entry.body if positive]
    queries += [arg for arg in entry.subjects[0].args if arg.is_pattern]
    bindings = list(islice(known.solutions(queries, {}), MAX_INSTANCES + 1))
    if len(bindings) > MAX_INSTANCES:
        message = f"the body has more solutions than the limit of {MAX_INSTANCES:,}"
        entry.script.error(entry.term, message, "leave out the facts that decide nothing")
        return
    for binding in bindings:
        instance = entry._replace(
            subjects=(substitute(entry.subjects[0], binding),),
            literals=bound(entry.literals, binding),
            amount=entry.amount and substitute(entry.amount, binding),
            times=tuple(substitute(term, binding) for term in entry.times),
            body=bound([goal for goal in entry.body if not goal.positive], binding),
        )
        for arg in (arg for term in instance.terms() for arg in term.args):
            if arg.ground and arg.text not in objects:
                entry.script.unknown_object(arg, objects)
        if fault := _fault(instance):
            entry.script.error(entry.term, *fault)
        else:
            yield instance


def _fault(entry: Entry) -> tuple[str, str] | None:
    """A message and a hint."""
    kind, written = entry.term.name, entry.amount
    amount = number(written.text) if written else Fraction(0)
    if amount is None or amount < 0:
        return f"the {kind} `{written}` is not a number from 0 up", "write it like `3` or `2.5`"
    if kind == "capacity" and (amount < 1 or amount.denominator != 1):
        return f"the capacity `{written}` is not a whole number from 1 up", "count the units"
    if kind in ("capacity", CALENDAR) and entry.body:
        return f"a {kind} cannot depend on `\\=`", "state the exception first: the first one wins"
    given = variables(entry.subjects[0].args)
    for arg in (arg for fact, _ in entry.literals + entry.body for arg in fact.args):
        if not arg.ground and arg.name not in given:
            return f"`{arg}` has no value here", "use an argument of the operator, or an object"
    if not all(positive for _, positive in entry.literals):
        return "a resource cannot be negated", "list the resources that the operator holds"
    return None


class _Match(NamedTuple):
    """An entry as it applies to one action: where `keys` have these objects and `tests` hold."""

    keys: dict[str, str]
    tests: tuple[Formula, ...]
    amount: Fraction
    resources: tuple[Atom, ...]

    @property
    def always(self) -> bool:
        return not self.keys and not self.tests

    @property
    def condition(self) -> And:
        return And((*(Atom(EQUALITY, pair) for pair in self.keys.items()), *self.tests))

    def columns(self) -> tuple[str, ...]:
        """The variables by which it can be looked up in a table, if it can."""
        has_variables = any(is_variable(arg) for each in self.resources for arg in each.args)
        return () if self.tests or has_variables else tuple(self.keys)


def with_measures(
    model: Model, table: Table, facts: list[Term], objects: Mapping[str, Term]
) -> Model:
    """Bodies are solved against `facts`, and nested terms against `objects`."""
    if not table.of(*_MEASURES):
        return model
    known = TermIndex((term, None) for term in (*facts, *objects.values()))
    instances = {
        kind: [each for entry in table.entries[kind] for each in _instances(entry, known, objects)]
        for kind in _MEASURES
    }
    compiler = _Compiler(instances)
    actions = tuple(map(compiler.measured, model.actions))
    return replace(
        model,
        actions=actions,
        init=(*model.init, *compiler.facts),
        auxiliary=model.auxiliary | {fact.name for fact in compiler.facts},
        functions={**model.functions, **compiler.functions},
        general_cost=model.general_cost or bool(table.entries["cost"]),
        capacities=tuple(_capacities(instances["capacity"], actions)),
        calendars=tuple(_calendars(instances[CALENDAR], instances["uses"], actions)),
    )


def _amount(entry: Entry) -> Fraction:
    return (entry.amount and number(entry.amount.text)) or Fraction(0)


def _capacities(entries: list[Entry], actions: tuple[Action, ...]) -> Iterator[tuple[Atom, int]]:
    used = _used(actions)
    for entry in entries:
        resource = entry.subjects[0]
        if not resource.is_variable and resource.signature not in used:
            names = [name for name, _ in used]
            hint = entry.script.hint(resource.name, names, "name it in a `uses` entry")
            entry.script.warn(entry.term, f"no operator uses `{resource}`", hint)
        yield from ((pattern, int(_amount(entry))) for pattern in _patterns(resource, used))


def _calendars(
    entries: list[Entry], uses: list[Entry], actions: tuple[Action, ...]
) -> Iterator[tuple[Atom, Calendar]]:
    used, stated = _used(actions), list[Atom]()
    held = Known(resource for entry in uses for resource, _ in entry.literals)
    for entry in entries:
        try:
            calendar = calendar_of(*entry.times)
        except BadCalendar as fault:
            entry.script.error(entry.term, *fault.args)
            continue
        patterns = _patterns(resource := entry.subjects[0], used)
        if not patterns or not (resource.is_variable or resource in held):
            hint = held.slip(resource, entry) or "name it in a `uses` entry"
            message = f"no operator uses `{resource}`, so its calendar has no effect"
            entry.script.warn(entry.term, message, hint)
        elif all(any(_covers(first, own) for first in stated) for own in patterns):
            hint = "the first match wins: put exceptions first, and all windows in one list"
            entry.script.warn(entry.term, f"`{resource}` has a calendar already", hint)
        else:
            stated += patterns
            yield from ((pattern, calendar) for pattern in patterns)


def _covers(pattern: Atom, other: Atom) -> bool:
    return (
        pattern.match(other.bind({arg: f" {arg}" for arg in other.args if is_variable(arg)}))
        is not None
    )


def _used(actions: tuple[Action, ...]) -> Collection[Signature]:
    return dict.fromkeys(use.resource.signature for action in actions for use in action.uses)


def _patterns(resource: Term, used: Collection[Signature]) -> list[Atom]:
    """A variable stands for every kind of resource."""
    if resource.is_variable:
        return [Atom(name, tuple(f"?{index}" for index in range(arity))) for name, arity in used]
    names_by_place = {name: f"?{index}" for index, name in enumerate(variables([resource]))}
    return [atom_of(resource).bind(names_by_place)]


class _Compiler:
    """Runs of entries that differ only in their objects become lookup tables."""

    def __init__(self, instances: dict[str, list[Entry]]) -> None:
        self.functions: dict[Atom, Fraction] = {}
        self.facts: dict[Atom, None] = {}
        self._numbers = count(1)
        self._indexes = {
            kind: TermIndex((term_of(atom_of(entry.subjects[0])), entry) for entry in entries)
            for kind, entries in instances.items()
        }

    def measured(self, action: Action) -> Action:
        return action._replace(
            cost=self._quantity("cost", action.call, action.cost),
            duration=self._quantity("duration", action.call, action.duration),
            uses=tuple(self._uses(action.call)),
        )

    def _quantity(self, kind: str, call: Atom, default: Quantity) -> Quantity:
        cases = []
        matches = list(self._matches(kind, call))
        for columns, run in groupby(matches, _Match.columns):
            if not columns:
                cases += [Case((match.amount,), match.condition) for match in run]
                continue
            name = f"{kind} {next(self._numbers)}"
            for match in run:
                self.functions.setdefault(Atom(name, tuple(match.keys.values())), match.amount)
            cases.append(Case((Atom(name, columns),)))
        return tuple(cases) if matches and matches[-1].always else (*cases, *default)

    def _uses(self, call: Atom) -> Iterator[Use]:
        missed: list[Formula] = []
        for columns, run in groupby(self._matches("uses", call), _Match.columns):
            if columns:
                listed = Atom(f"uses {next(self._numbers)}", columns)
                for resource, holds in self._resource_tables(listed, run):
                    yield Use(resource, tuple(map(Parameter, resource.args)), And((holds, *missed)))
                missed.append(negation(listed))
                continue
            for match in run:
                condition = And((*match.condition.parts, *missed))
                yield from (Use(resource, (), condition) for resource in match.resources)
                missed.append(negation(match.condition))

    def _resource_tables(self, listed: Atom, run: Iterator[_Match]) -> list[tuple[Atom, Atom]]:
        """For each kind of resource: its pattern, and the fact that says who holds it."""
        tables = {}
        for match in run:
            key = Atom(listed.name, tuple(match.keys.values()))
            if key in self.facts:
                continue
            self.facts[key] = None
            for name, args in match.resources:
                table = f"{listed.name} {name}"
                pattern = Atom(name, tuple(f"?unit {index}" for index in range(len(args))))
                tables[pattern] = Atom(table, listed.args + pattern.args)
                self.facts[Atom(table, key.args + args)] = None
        return list(tables.items())

    def _matches(self, kind: str, call: Atom) -> Iterator[_Match]:
        for entry, binding in self._indexes[kind].matches(term_of(call), {}):
            if match := _match(entry, call, {name: term.text for name, term in binding.items()}):
                yield match
                if match.always:
                    return


def _match(entry: Entry, call: Atom, binding: dict[str, str]) -> _Match | None:
    narrowed = {arg: binding[arg] for arg in call.args if arg in binding}
    keys = {name: value for name, value in narrowed.items() if not is_variable(value)}
    tests: list[Formula] = [Atom(EQUALITY, p) for p in narrowed.items() if p[0] not in keys]
    for goal, _ in entry.body:
        equality = atom_of(goal).bind(binding)
        if equality.args[0] == equality.args[1]:
            return None
        if any(map(is_variable, equality.args)):
            tests.append(negation(equality))
    resources = tuple(atom_of(resource).bind(binding) for resource, _ in entry.literals)
    return _Match(keys, tuple(tests), _amount(entry), resources)

"""The objects that a table writes or can build, and the sort that can stand in each place.

A place is one argument of one name. Places that a variable shares belong to one sort.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import product
from typing import TypeAlias

from satplan.model.formulas import ANY_OBJECT, EQUALITY, Signature
from satplan.readers.tables.operators import Operator
from satplan.readers.tables.terms import Binding, Term, TermIndex, substitute

Slot: TypeAlias = tuple[str, int, int] | str
"""A name, its arity and a position; or a variable."""


class Universe:
    """Note every term before asking for sorts."""

    def __init__(self) -> None:
        self.objects: dict[str, Term] = {}
        self._places: dict[str, set[Slot]] = defaultdict(set)
        self._parents: dict[Slot, Slot] = {}
        self._sorts: dict[Slot, str] = {}

    def note(self, terms: Iterable[Term]) -> None:
        """Takes in the arguments of facts, calls or resources."""
        for term in terms:
            for position, arg in enumerate(term.args):
                slot = (term.name, len(term.args), position)
                if arg.ground:
                    self.objects.setdefault(arg.text, arg)
                    self._places[arg.text].add(slot)
                elif arg.is_variable and term.name != EQUALITY:
                    self._parents[self._root(arg.name)] = self._root(slot)
                if arg.args:
                    self.note([arg])

    def sort(self, slot: Slot) -> str:
        """The key in `types()` for a variable or a place."""
        return self._sorts.setdefault(self._root(slot), f"sort {len(self._sorts) + 1}")

    def types(self) -> dict[str, tuple[str, ...]]:
        members: dict[str, list[str]] = {key: [] for key in self._sorts.values()}
        for name, slots in self._places.items():
            for key in filter(None, {self._sorts.get(self._root(slot)) for slot in slots}):
                members[key].append(name)
        return {ANY_OBJECT: tuple(self.objects)} | {key: tuple(members[key]) for key in members}

    def _root(self, slot: Slot) -> Slot:
        parents = self._parents
        while (parent := parents.get(slot, slot)) != slot:
            parents[slot] = parents.get(parent, parent)
            slot = parents[slot]
        return slot


BUILT_DEPTH = 6
"""How deep built terms nest, unless the table writes a deeper one itself."""
MAX_BUILT_TERMS = 10_000
MAX_BINDINGS = 200_000


def build_terms(operators: list[Operator], facts: list[Term], universe: Universe) -> bool:
    """Adds the terms that operators build if deletes are ignored. True if a limit left any out."""
    operators = _builders_and_their_suppliers(operators)
    if not operators:
        return False
    depth = max([BUILT_DEPTH, *(term.depth for term in universe.objects.values())])
    most_objects = len(universe.objects) + MAX_BUILT_TERMS
    sorts = {name: universe.sort(name) for each in operators for name in each.unbound()}
    types = universe.types()
    ranges = {name: [universe.objects[each] for each in types[key]] for name, key in sorts.items()}
    queue, truncated = deque(facts), False
    for count, (operator, binding) in enumerate(_applications(operators, queue, ranges)):
        if count > MAX_BINDINGS or len(universe.objects) > most_objects:
            return True
        results = [substitute(term, binding) for term in (operator.call, *operator.adds)]
        if any(result.depth > depth + 1 for result in results):
            truncated = True
        else:
            universe.note(results)
            queue += results[1:]
    return truncated


def _builders_and_their_suppliers(operators: list[Operator]) -> list[Operator]:
    suppliers: dict[Signature, list[int]] = {}
    pending = []
    for number, operator in enumerate(operators):
        for fact in operator.adds:
            suppliers.setdefault(fact.signature, []).append(number)
        if any(arg.is_pattern for term in (operator.call, *operator.adds) for arg in term.args):
            pending.append(number)
    for number in pending:
        for fact in operators[number].needs:
            pending += suppliers.pop(fact.signature, ())
    return [operators[number] for number in sorted(set(pending))]


def _enabled(operators: list[Operator], queue: deque[Term]) -> Iterator[tuple[Operator, Binding]]:
    """Each comes when the last fact that it needs leaves the queue, so shallow terms lead."""
    triggers = TermIndex(
        (fact, (operator, [other for other in operator.needs if other is not fact]))
        for operator in operators
        for fact in operator.needs
    )
    yield from ((operator, {}) for operator in operators if not operator.needs)
    known: TermIndex[None] = TermIndex()
    seen = set()
    while queue:
        if (fact := queue.popleft()).text not in seen:
            seen.add(fact.text)
            known.add(fact, None)
            for (operator, others), start in triggers.matches(fact, {}):
                yield from ((operator, binding) for binding in known.solutions(others, start))


def _applications(
    operators: list[Operator], queue: deque[Term], ranges: dict[str, list[Term]]
) -> Iterator[tuple[Operator, Binding]]:
    """Enabled operators, with their unbound parameters set in every way that `\\=` allows."""
    for operator, binding in _enabled(operators, queue):
        names = [name for name in operator.parameters() if name not in binding]
        distinct = [fact for fact, _ in operator.condition if fact.name == EQUALITY]
        for values in product(*(ranges[name] for name in names)):
            complete = binding | dict(zip(names, values, strict=True))
            sides = (substitute(pair, complete).args for pair in distinct)
            if all(left.text != right.text for left, right in sides):
                yield operator, complete

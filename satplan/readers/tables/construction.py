"""Finds the nested terms that operators can build, by running them with deletes ignored."""

from collections import deque
from collections.abc import Iterator
from itertools import product

from satplan.model.formulas import EQUALITY, Signature
from satplan.readers.tables.operators import Operator
from satplan.readers.tables.terms import Binding, Term, TermIndex, substitute, variables
from satplan.readers.tables.universe import Universe

BUILT_DEPTH = 6
"""How deep built terms nest, unless the table writes a deeper one itself."""
MAX_BUILT_TERMS = 10_000
MAX_BINDINGS = 200_000


def build_terms(operators: list[Operator], facts: list[Term], universe: Universe) -> bool:
    """Adds the terms to `universe`. Tells whether a limit left any out."""
    relevant = _builders_and_their_suppliers(operators)
    return bool(relevant) and _Construction(relevant, universe).run(facts)


def _builds(operator: Operator) -> bool:
    return any(arg.is_pattern for term in (operator.call, *operator.adds) for arg in term.args)


def _builders_and_their_suppliers(operators: list[Operator]) -> list[Operator]:
    suppliers: dict[Signature, list[int]] = {}
    for number, operator in enumerate(operators):
        for fact in operator.adds:
            suppliers.setdefault(fact.signature, []).append(number)
    pending = [number for number, operator in enumerate(operators) if _builds(operator)]
    relevant = set()
    for number in pending:
        if number not in relevant:
            relevant.add(number)
            for fact in operators[number].needs:
                pending += suppliers.pop(fact.signature, ())
    return [operators[number] for number in sorted(relevant)]


class _Construction:
    def __init__(self, operators: list[Operator], universe: Universe) -> None:
        self._operators = operators
        self._universe = universe
        self._depth = max([BUILT_DEPTH, *(term.depth for term in universe.objects.values())])
        self._most_objects = len(universe.objects) + MAX_BUILT_TERMS
        self._queue: deque[Term] = deque()
        sorts = {name: universe.sort(name) for each in operators for name in _unbound(each)}
        types = universe.types()
        self._ranges = {
            name: [universe.objects[text] for text in types[sort]] for name, sort in sorts.items()
        }

    def run(self, facts: list[Term]) -> bool:
        self._queue.extend(facts)
        truncated = False
        for count, (operator, binding) in enumerate(self._applications()):
            if count > MAX_BINDINGS or len(self._universe.objects) > self._most_objects:
                return True
            results = [substitute(term, binding) for term in (operator.call, *operator.adds)]
            if any(result.depth > self._depth + 1 for result in results):
                truncated = True
            else:
                self._universe.note(results)
                self._queue.extend(results[1:])
        return truncated

    def _applications(self) -> Iterator[tuple[Operator, Binding]]:
        """Each comes when the last fact that it needs leaves the queue, so shallow terms lead."""
        triggers = TermIndex(
            (fact, (operator, [other for other in operator.needs if other is not fact]))
            for operator in self._operators
            for fact in operator.needs
        )
        for operator in self._operators:
            if not operator.needs:
                yield from self._completions(operator, {})
        known: TermIndex[None] = TermIndex()
        seen = set()
        while self._queue:
            fact = self._queue.popleft()
            if fact.text not in seen:
                seen.add(fact.text)
                known.add(fact, None)
                for (operator, others), start in triggers.matches(fact, {}):
                    for binding in known.solutions(others, start):
                        yield from self._completions(operator, binding)

    def _completions(
        self, operator: Operator, binding: Binding
    ) -> Iterator[tuple[Operator, Binding]]:
        names = [name for name in operator.parameters() if name not in binding]
        distinct = [fact for fact, _ in operator.condition if fact.name == EQUALITY]
        for values in product(*(self._ranges[name] for name in names)):
            complete = binding | dict(zip(names, values, strict=True))
            sides = (substitute(pair, complete).args for pair in distinct)
            if all(left.text != right.text for left, right in sides):
                yield operator, complete


def _unbound(operator: Operator) -> list[str]:
    needed = variables(operator.needs)
    return [name for name in operator.parameters() if name not in needed]

"""Finds the terms that unify with a query without trying them all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from satplan.model.formulas import Signature
from satplan.readers.tables.terms import Binding, Term, substitute, unify

Value = TypeVar("Value")

_WHOLE = -1


class TermIndex(Generic[Value]):
    """Values filed under terms, which share no variables with the queries."""

    def __init__(self, items: Iterable[tuple[Term, Value]] = ()) -> None:
        self._items: list[tuple[Term, Value]] = []
        self._wildcards: list[int] = []
        self._by_signature: dict[Signature, list[int]] = defaultdict(list)
        self._by_part: dict[tuple[str, int, str | None], list[int]] = defaultdict(list)
        for term, value in items:
            self.add(term, value)

    def add(self, term: Term, value: Value) -> None:
        number = len(self._items)
        self._items.append((term, value))
        if term.is_variable:
            self._wildcards.append(number)
            return
        self._by_signature[term.signature].append(number)
        for position, part in enumerate((term, *term.args), _WHOLE):
            self._by_part[term.name, position, part.text if part.ground else None].append(number)

    def matches(self, query: Term, binding: Binding) -> Iterator[tuple[Value, Binding]]:
        """In the order in which they were added."""
        query = substitute(query, binding)
        for number in self._candidates(query):
            term, value = self._items[number]
            extended = unify(query, term, binding)
            if extended is not None:
                yield value, extended

    def holds(self, query: Term) -> bool:
        return any(self.matches(query, {}))

    def solutions(self, queries: Sequence[Term], binding: Binding) -> Iterator[Binding]:
        """The bindings under which every query matches, in Prolog's order."""
        path = [iter([binding])]
        while path:
            found = next(path[-1], None)
            if found is None:
                path.pop()
            elif len(path) > len(queries):
                yield found
            else:
                path.append(each for _, each in self.matches(queries[len(path) - 1], found))

    def _candidates(self, query: Term) -> list[int]:
        fewest = self._by_signature.get(query.signature, [])
        for position, part in enumerate((query, *query.args), _WHOLE):
            if part.ground and len(fewest) > 1:
                same = self._by_part.get((query.name, position, part.text), [])
                unknown = self._by_part.get((query.name, position, None), [])
                if len(same) + len(unknown) < len(fewest):
                    fewest = same + unknown
        return sorted(fewest + self._wildcards)

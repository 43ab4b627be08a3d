"""The sources of causal links on numbers, where many actions may each supply a part.

A change contributes to a comparison if that would be nearer to failing without it. Each change is
linked to the first condition that it contributes to, and each condition to the latest rise or fall
that does. So the links are in proportion to the plan.
"""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from math import inf

from satplan.model.formulas import Atom
from satplan.model.numeric import Comparison
from satplan.semantics.actions import Revaluation
from satplan.semantics.arithmetic import Undefined, value_of


class Contributions:
    """The changes that make up each number's present value."""

    def __init__(self) -> None:
        self._changes: defaultdict[Atom, dict[int, list[tuple[int, Fraction]]]] = defaultdict(dict)
        """Actions with their amounts: under 1 rises, -1 falls, and 0 the last assignment."""
        self._linked: set[tuple[Atom, int]] = set()

    def record(self, action: int, term: Atom, change: Revaluation, overwrites: bool) -> None:
        if overwrites or change.old is None:
            self._changes[term] = {0: [(action, change.new)]}
            return
        amount = change.new - change.old
        alike = self._changes[term].setdefault(1 if amount > 0 else -1, [])
        if alike and (term, alike[0][0]) in self._linked:
            alike.clear()
        alike.append((action, amount))

    def to_value(self, term: Atom) -> list[int]:
        """The sources for an effect that computes with the term."""
        return self._sources(term, [way for way in self._changes[term] if way])

    def to_comparison(
        self, comparison: Comparison, positive: bool, numbers: Mapping[Atom, Fraction]
    ) -> list[int]:
        """The sources for a comparison that holds now; unless `positive`, for one that fails."""
        values = {term: numbers[term] for term in comparison.terms if term in numbers}
        sources, margin = [], _margin(comparison, positive, values)
        for term, value in values.items():
            ways = []
            for way, alike in self._changes[term].items():
                if way:
                    without = values | {term: value - alike[-1][1]}
                    ways += [way] * (_margin(comparison, positive, without) < margin)
            sources += self._sources(term, ways)
        return sources

    def _sources(self, term: Atom, ways: list[int]) -> list[int]:
        changes, sources = self._changes[term], []
        if 0 in changes and (not ways or (term, changes[0][0][0]) not in self._linked):
            ways = [0, *ways]
        for way in ways:
            sources += [action for action, _ in changes[way]]
            del changes[way][:-1]
            self._linked.add((term, sources[-1]))
        return sources


def _margin(
    comparison: Comparison, positive: bool, numbers: Mapping[Atom, Fraction]
) -> Fraction | float:
    """The greater it is, the further the comparison, or its negation, is from failing."""
    relation, left, right = comparison
    try:
        excess = value_of(left, numbers, {}) - value_of(right, numbers, {})
    except Undefined:
        return -inf if positive else inf
    margin = -abs(excess) if relation == "=" else excess if ">" in relation else -excess
    return margin if positive else -margin

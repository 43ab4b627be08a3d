"""Interval arithmetic on expressions as the task writes them, in its own units."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce
from math import inf

from satplan.analysis.intervals import Interval
from satplan.analysis.scope import Scope
from satplan.explaining.explanation import Range
from satplan.model.directions import excess
from satplan.model.formulas import Atom, Not, signed
from satplan.model.lifted import Model
from satplan.model.numeric import (
    Comparison,
    Expression,
    Update,
    divisors,
    function_terms,
    show_expression,
)
from satplan.model.table import NUMBER
from satplan.semantics.arithmetic import holds

ANY = Interval(-inf, inf)
SIGNS = {"<": {-1}, "<=": {-1, 0}, "=": {0}, ">=": {0, 1}, ">": {1}}
"""Those of the left side less the right for which a relation holds."""


def interval(expression: Expression, of_term: Callable[[Atom], Interval]) -> Interval:
    """Holds every value that the expression has."""
    if isinstance(expression, Fraction):
        return Interval(expression, expression).tamed()
    if isinstance(expression, Atom):
        return of_term(expression).tamed()
    operator, operands = expression
    first, *others = (interval(operand, of_term) for operand in operands)
    if operator == "-":
        subtracted = [Interval(-high, -low) for low, high in others or [first]]
        first, others = first if others else Interval(0, 0), subtracted
    if operator in "+-":
        return reduce(lambda a, b: Interval(a.low + b.low, a.high + b.high), others, first).tamed()
    return reduce(
        Interval.times, map(Interval.inverse, others) if operator == "/" else others, first
    )


def signs(values: Interval) -> set[int]:
    low, high = values
    return set(range((low > 0) - (low < 0), (high > 0) - (high < 0) + 1))


def wanted_signs(comparison: Comparison, positive: bool) -> set[int]:
    return SIGNS[comparison.relation] if positive else {-1, 0, 1} - SIGNS[comparison.relation]


class Ranges:
    """The values that ground terms may have in a reachable state."""

    def __init__(self, model: Model, scope: Scope, has_value: Callable[[Atom], bool]) -> None:
        self._model, self._has_value = model, has_value
        terms, numbers = scope.grounding.terms, scope.task.numbers
        self._changing = dict.fromkeys(terms, ANY)
        if numbers:
            bounds = scope.numeric_reach[0]
            for origin, scale, ends in zip(numbers.origins, numbers.scales, bounds, strict=False):
                self._changing[terms[origin]] = ends.times(Interval(*[Fraction(1, scale)] * 2))

    def of(self, term: Atom) -> Interval:
        value = self._model.functions.get(term)
        return self._changing.get(term, ANY if value is None else Interval(value, value))

    def comparison(self, literal: Atom | Not) -> Comparison:
        atom, _ = signed(literal)
        return self._model.comparison(atom)

    def may_hold(self, literal: Atom | Not) -> bool:
        """Of a ground comparison or its negation. Its "no" is a proof."""
        comparison, positive = self.comparison(literal), isinstance(literal, Atom)
        initial = self._model.functions
        if holds(comparison, initial, {}) == positive:
            return True
        if self._changing.keys().isdisjoint(comparison.terms):
            return False
        if not all(map(self._has_value, comparison.terms)):
            return False
        zeros = (0 in signs(interval(each, self.of)) for each in divisors(excess(comparison)))
        return (not positive and any(zeros)) or self._meets(literal, self.of)

    def is_helped(self, literal: Atom | Not, update: Update) -> bool:
        """Whether the comparison would come within reach if the ground update could run."""
        (low, high), value = self.of(update.term), interval(update.value, self.of)
        if update.additive:
            value = Interval(-inf if value.low < 0 else low, inf if value.high > 0 else high)
        wider = Interval(min(low, value.low), max(high, value.high))
        return self._meets(literal, lambda term: wider if term == update.term else self.of(term))

    def behind(self, literal: Atom | Not) -> Iterator[Range]:
        """The ends of the comparison's sides that keep it from holding, if those do."""
        model, comparison = self._model, self.comparison(literal)
        wanted = wanted_signs(comparison, isinstance(literal, Atom))
        if wanted & (found := signs(interval(excess(comparison), self.of))):
            return
        for side, sense in (comparison.left, 1), (comparison.right, -1):
            low, high = interval(side, self.of)
            if wanted != {-1, 1} and (low != high or model.varies(side)):
                too_low = (max(found) < min(wanted)) == (sense > 0)
                low, high = (-inf, high) if too_low else (low, inf)
            least, most = (None if isinstance(end, float) else Fraction(end) for end in (low, high))
            if {term.name for term in function_terms(side)} - {NUMBER} and (least, most) != (
                None,
                None,
            ):
                name = show_expression(side, model.syntax, model.show)
                yield Range(model.show(*signed(literal)), name, least, most)

    def _meets(self, literal: Atom | Not, of_term: Callable[[Atom], Interval]) -> bool:
        comparison = self.comparison(literal)
        found = signs(interval(excess(comparison), of_term))
        return bool(found & wanted_signs(comparison, isinstance(literal, Atom)))

"""Static expressions, evaluated exactly for whole tables of bindings: costs and comparisons."""

from fractions import Fraction
from math import lcm
from typing import Any, NamedTuple

import numpy as np

from satplan.grounding.bindings import UNIT, Bindings
from satplan.grounding.database import Database
from satplan.grounding.rows import Bools, Ints, integer_type, joined, locate
from satplan.model.directions import excess
from satplan.model.formulas import Atom
from satplan.model.numeric import Comparison, Expression

HEADROOM = 2**20
"""Sums over this many actions still fit the array type."""


class Ratios(NamedTuple):
    """A value for each binding. Denominators are positive, and one may stand for all."""

    defined: Bools
    numerators: Ints
    denominators: Any


class Quantities:
    def __init__(self, database: Database) -> None:
        functions, self._vocabulary = database.model.functions, database.vocabulary
        self._scale = lcm(*{value.denominator for value in functions.values()})
        keys = self._vocabulary.keys(list(functions), UNIT)[:, 0]
        order = keys.argsort()
        self._keys = keys[order]
        values = [each.numerator * (self._scale // each.denominator) for each in functions.values()]
        # The last entry is where the -1 of an undefined term leads.
        self._values = _whole([*values, 0])[np.append(order, -1)]

    def holds(self, comparison: Comparison, bindings: Bindings) -> Bools:
        """For `>=` and `>`."""
        defined, difference, _ = self.evaluate(excess(comparison), bindings)
        return defined & (difference > 0 if comparison.relation == ">" else difference >= 0)

    def evaluate(self, expression: Expression, bindings: Bindings) -> Ratios:
        if isinstance(expression, Fraction):
            numerators = _whole([expression.numerator]).repeat(bindings.size)
            return Ratios(np.ones(bindings.size, bool), numerators, expression.denominator)
        if isinstance(expression, Atom):
            places = locate(self._keys, self._vocabulary.keys([expression], bindings)[0])
            return Ratios(places >= 0, self._values[places], self._scale)
        operator, operands = expression
        first, *others = (self.evaluate(operand, bindings) for operand in operands)
        if not others:
            return first._replace(numerators=-first.numerators) if operator == "-" else first
        # Python's integers never overflow.
        defined, above, below = first.defined, first.numerators.astype(object), first.denominators
        for known, top, bottom in others:
            defined, top = defined & known, top.astype(object)
            if operator == "/":
                defined &= top != 0
                top, bottom = np.sign(top) * bottom, np.maximum(abs(top), 1)
            if operator in "+-":
                top = above * bottom + (top if operator == "+" else -top) * below
            above, below = top if operator in "+-" else above * top, below * bottom
        return Ratios(defined, above, below)


def over_one_denominator(parts: list[tuple[Ints, Any]]) -> tuple[Ints, int]:
    """Pairs of numerators and denominators, joined as whole numbers; and how many make 1."""
    denominators = set()
    for place, (above, below) in enumerate(parts):
        if isinstance(below, np.ndarray):
            common = np.gcd(above.astype(object), below)
            parts[place] = above // common, (below := below // common)
        denominators.update(np.ravel(below).tolist())
    scale = lcm(*denominators)
    largest = max((int(abs(above).max(initial=0)) for above, _ in parts), default=0)
    kind = integer_type(max(largest, 1) * scale * HEADROOM)
    whole = [(above.astype(kind) * (scale // below)).astype(kind) for above, below in parts]
    return joined(whole), scale


def _whole(values: list[int]) -> Ints:
    return np.array(values, integer_type(max(map(abs, values))))

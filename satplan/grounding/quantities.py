"""Costs as exact integers: every number of the task times one common denominator."""

from fractions import Fraction
from math import lcm

import numpy as np

from satplan.grounding.bindings import UNIT, Bindings
from satplan.grounding.conditions import ConditionGrounder
from satplan.grounding.database import Database
from satplan.grounding.rows import Bools, Ints, integer_type, locate
from satplan.model.formulas import Atom
from satplan.model.lifted import Quantity

HEADROOM = 2**20
"""Sums over this many actions still fit the array type."""


class Quantities:
    def __init__(self, database: Database, conditions: ConditionGrounder) -> None:
        model = database.model
        self._vocabulary, self._conditions = database.vocabulary, conditions
        numbers = set(model.functions.values()) | {
            term
            for cost in {action.cost for action in model.actions}
            for case in cost
            for term in case.terms
            if isinstance(term, Fraction)
        }
        self.scale = lcm(*(number.denominator for number in numbers))
        self._type = integer_type(int(max(numbers, default=1) * self.scale) * HEADROOM)
        keys = self._vocabulary.keys(list(model.functions), UNIT)[:, 0]
        order = keys.argsort()
        self._keys = keys[order]
        values = [self._scaled(value) for value in model.functions.values()]
        # The last entry is where the -1 of an undefined term leads.
        self._values = np.array([*values, 0], self._type)[np.append(order, -1)]

    def evaluate(self, quantity: Quantity, bindings: Bindings) -> tuple[Bools, Ints]:
        """Where the quantity has a value, and that value."""
        defined, values = np.zeros(bindings.size, bool), np.zeros(bindings.size, self._type)
        for terms, condition in quantity:
            applies = self._conditions.ground(condition, bindings, 0).possible & ~defined
            total = np.zeros(bindings.size, self._type)
            for term in terms:
                if isinstance(term, Atom):
                    places = locate(self._keys, self._vocabulary.keys([term], bindings)[0])
                    applies &= places >= 0
                    total += self._values[places]
                else:
                    assert isinstance(term, Fraction)
                    total += self._scaled(term)
            values = np.where(applies, total, values)
            defined |= applies
        return defined, values

    def _scaled(self, number: Fraction) -> int:
        return number.numerator * (self.scale // number.denominator)

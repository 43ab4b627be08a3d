"""Monotonicity: the functions of which a higher, or a lower, initial value spoils no plan.

Run one plan from two initial states that differ in one value. Each number then differs in some
directions, which the updates pass on. If no comparison that is needed can turn false by those, and
no other can turn at all, the two runs take the same effects.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from satplan.explaining.ranges import difference, interval, lifted_intervals, signs
from satplan.explaining.reachability import conditions
from satplan.model.formulas import Atom, Signature
from satplan.model.lifted import Model
from satplan.model.numeric import Arithmetic, Expression, divisors, function_terms

Directions = frozenset[int]
"""Of 1 for up and -1 for down."""
_NEITHER, _BOTH = Directions(), Directions({1, -1})
_HELPING = {">": {1}, ">=": {1}, "<": {-1}, "<=": {-1}, "=": set()}


class Monotonicity:
    def __init__(self, model: Model) -> None:
        self._model, self._of_term = model, lifted_intervals(model)
        self._updates = [update for action in model.actions for update in action.updates]
        self._read = [
            (model.comparisons[atom.name], positive)
            for atom, positive, _ in conditions(model)
            if atom.name in model.comparisons
        ]

    def is_read(self, function: Signature) -> bool:
        """Whether its values bear on any comparison."""
        moved = self._moved(function, 1)
        return any(moved[term.signature] for each, _ in self._read for term in each.terms)

    def is_harmless(self, function: Signature, direction: int) -> bool:
        """Whether every plan is sure to hold after any one value of it has moved this way."""
        moved = self._moved(function, direction)
        if any(moved[t.signature] for each in self._delicate() for t in function_terms(each)):
            return False
        return all(
            self._shift(difference(comparison), moved)
            <= {way if positive else -way for way in _HELPING[comparison.relation]}
            for comparison, positive in self._read
        )

    def _delicate(self) -> Iterator[Expression]:
        """Divisors, which may come to be 0, and assigned values that must agree with others."""
        for comparison, _ in self._read:
            yield from divisors(difference(comparison))
        for action in self._model.actions:
            yield from (d for case in action.cost for term in case.terms for d in divisors(term))
            targets = [update.term.signature for update in action.updates]
            for term, value, additive, parameters, _ in action.updates:
                yield from divisors(value)
                if not additive and (parameters or targets.count(term.signature) > 1):
                    yield value

    def _moved(self, function: Signature, direction: int) -> defaultdict[Signature, Directions]:
        moved = defaultdict(Directions, {function: Directions({direction})})
        growing = True
        while growing:
            growing = False
            for update in self._updates:
                if new := self._shift(update.value, moved) - moved[update.term.signature]:
                    moved[update.term.signature] |= new
                    growing = True
        return moved

    def _shift(self, value: Expression, moved: defaultdict[Signature, Directions]) -> Directions:
        """The directions in which the value may differ between the runs."""
        if isinstance(value, Fraction):
            return _NEITHER
        if isinstance(value, Atom):
            return moved[value.signature]
        operator, operands = value
        shifts = [self._shift(operand, moved) for operand in operands]
        places = [at for at, shift in enumerate(shifts) if shift]
        if operator in "+-":
            negated = {at for at in places if operator == "-" and (at or len(operands) == 1)}
            return Directions(-w if at in negated else w for at in places for w in shifts[at])
        if len(places) != 1 or (operator == "/" and places != [0]):
            return _BOTH if places else _NEITHER
        rest = Arithmetic("*", (Fraction(1), *operands[: places[0]], *operands[places[0] + 1 :]))
        factors = signs(interval(rest, self._of_term)) - {0}
        return Directions(way * sign for way in shifts[places[0]] for sign in factors)

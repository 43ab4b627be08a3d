"""Monotonicity: the functions of which a higher, or a lower, initial value spoils no plan.

Run one plan from two initial states that differ in one value. Each number then differs in some
directions, which the updates pass on. If no comparison that is needed can turn false by those, and
no other can turn at all, the two runs take the same effects.
"""

from collections import defaultdict
from collections.abc import Iterator

from satplan.explaining.reachability import conditions
from satplan.model.directions import DOWN, UP, Signs, excess, lean, sign, slopes
from satplan.model.formulas import Signature
from satplan.model.lifted import Model
from satplan.model.numeric import Expression, divisors, function_terms

_Moved = defaultdict[Signature, set[int]]
"""The ways in which each function's values may differ between the runs."""


def known_signs(model: Model, but: Signature | None = None) -> Signs:
    """For any term, ground or not. Only those of static functions are known, and not of `but`."""
    known: dict[Signature, set[int]] = {}
    for term, value in model.functions.items():
        if term.signature != but and term.signature not in model.updated:
            known.setdefault(term.signature, set()).add(sign(value))
    return lambda term: known.get(term.signature, {DOWN, 0, UP})


class Monotonicity:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._updates = [update for action in model.actions for update in action.all_updates]
        durative = (model.actions[index] for index in model.duratives)
        self._bounds = [bound for action in durative for bound in action.duration_bounds]
        self._read = [
            (model.comparisons[atom.name], positive)
            for atom, positive, _ in conditions(model)
            if atom.name in model.comparisons
        ]

    def is_read(self, function: Signature) -> bool:
        """Whether its values bear on any comparison, or on the duration of a durative action."""
        moved = self._moved(function, UP, lambda _: {UP})
        terms = [term for each, _ in self._read for term in each.terms]
        terms += [term for bound in self._bounds for term in function_terms(bound)]
        return any(moved[term.signature] for term in terms)

    def is_harmless(self, function: Signature, direction: int) -> bool:
        """Whether every plan is sure to hold after any one value of it has moved this way."""
        signs = known_signs(self._model, but=function)
        moved = self._moved(function, direction, signs)
        if any(moved[t.signature] for each in self._delicate() for t in function_terms(each)):
            return False
        return all(
            _shift(excess(comparison), moved, signs) <= {lean(comparison, positive)}
            for comparison, positive in self._read
        )

    def _delicate(self) -> Iterator[Expression]:
        """Durations; divisors, which may come to be 0; and assigned values that must agree."""
        yield from self._bounds
        if (written := self._model.priced_from) and written.metric is not None:
            yield from divisors(written.metric)
        for comparison, _ in self._read:
            yield from divisors(excess(comparison))
        for action in self._model.actions:
            yield from (d for case in action.cost for term in case.terms for d in divisors(term))
            targets = [update.term.signature for update in action.all_updates]
            for term, value, additive, parameters, _ in action.all_updates:
                yield from divisors(value)
                if not additive and (parameters or targets.count(term.signature) > 1):
                    yield value

    def _moved(self, function: Signature, way: int, signs: Signs) -> _Moved:
        moved: _Moved = defaultdict(set, {function: {way}})
        growing = True
        while growing:
            growing = False
            for update in self._updates:
                if new := _shift(update.value, moved, signs) - moved[update.term.signature]:
                    moved[update.term.signature] |= new
                    growing = True
        return moved


def _shift(value: Expression, moved: _Moved, signs: Signs) -> set[int]:
    """The ways in which the value may differ between the runs."""
    return {way * slope for term, slope in slopes(value, signs) for way in moved[term.signature]}

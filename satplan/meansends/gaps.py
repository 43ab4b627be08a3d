"""A comparison that fails as a difference: how far off it is, and which numbers must move."""

from fractions import Fraction
from functools import cache, lru_cache

from satplan.meansends.patterns import Difference
from satplan.meansends.states import LiftedStates, State
from satplan.model.directions import DOWN, EITHER, UP, direction, helping, lean, sign
from satplan.model.formulas import Atom, signed
from satplan.semantics.arithmetic import Undefined, value_of


class Gaps:
    def __init__(self, states: LiftedStates) -> None:
        self._states, self._model = states, states.model
        self._comparison = cache(self._model.comparison)
        self._terms = cache(lambda atom: self._comparison(atom).terms)
        self._wanted = cache(self._want)
        self._excess = lru_cache(4096)(self._measure)

    def is_numeric(self, difference: Difference) -> bool:
        return signed(difference)[0].name in self._model.varying

    def is_void(self, atom: Atom) -> bool:
        """Whether it is a comparison with a static term that has no value, and so never holds."""
        model = self._model
        terms = self._terms(atom) if atom.name in model.varying else ()
        return any(model.is_static(term) and term not in model.functions for term in terms)

    def directions(self, difference: Difference) -> list[Atom]:
        """All that it could want, in any state."""
        atom = signed(difference)[0]
        terms = [] if self.is_void(atom) else self._model.numbers_read(atom)
        return [direction(term, way) for term in terms for way in (UP, DOWN, EITHER)]

    def wants(self, difference: Difference, state: State) -> tuple[Atom, ...]:
        """The directions that would narrow it."""
        way = self._way(difference, state)
        self._states.enter(state)
        atom = signed(difference)[0]
        return self._wanted(atom, way, tuple(map(self._signs, self._terms(atom))))

    def _want(self, atom: Atom, way: int, signs: tuple[frozenset[int], ...]) -> tuple[Atom, ...]:
        of_terms = dict(zip(self._terms(atom), signs, strict=True))
        found = helping(self._comparison(atom), way, of_terms.__getitem__)
        moves = [(term, own) for term, own in found if not self._model.is_static(term)]
        moves += dict.fromkeys((term, EITHER) for term, _ in moves)
        return tuple(direction(*move) for move in moves)

    def width(self, difference: Difference, state: State) -> Fraction | float:
        found = self._excess(signed(difference)[0], state)
        return float("inf") if found is None else abs(found)

    def moved_the_right_way(self, difference: Difference, before: State, after: State) -> bool:
        """It may have gone too far. A first value counts."""
        atom = signed(difference)[0]
        old, new = self._excess(atom, before), self._excess(atom, after)
        if old is None or new is None:
            return new is not None
        return old != new and self._way(difference, before) in (EITHER, sign(new - old))

    def _way(self, difference: Difference, state: State) -> int:
        atom, positive = signed(difference)
        found = self._excess(atom, state)
        return EITHER if found is None else lean(self._comparison(atom), positive) or -sign(found)

    def _signs(self, term: Atom) -> frozenset[int]:
        """A factor that is now 0 may yet become either."""
        value = self._states.world.numbers.get(term)
        if value is not None and (value or self._model.is_static(term)):
            return frozenset({sign(value)})
        return frozenset({UP, DOWN})

    def _measure(self, atom: Atom, state: State) -> Fraction | None:
        self._states.enter(state)
        (_, left, right), numbers = self._comparison(atom), self._states.world.numbers
        try:
            return value_of(left, numbers, {}) - value_of(right, numbers, {})
        except Undefined:
            return None

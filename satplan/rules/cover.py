"""A set of states, held as conditions of which no two can hold together."""

from collections.abc import Iterator
from typing import NamedTuple

from satplan.grounding.simulator import Masks
from satplan.model.bits import members
from satplan.statespace.conditions import both, implies, literals, negated, without
from satplan.statespace.invariants import StateInvariants

BLOCK = 4096
"""Regions are indexed in bit sets of this size, so that adding one copies little."""


class Region(NamedTuple):
    stated: Masks
    implied: Masks
    """The same states: `stated`, with what the invariants add."""


class Cover:
    def __init__(self, invariants: StateInvariants) -> None:
        self.regions: dict[int, Region] = {}
        self.comparisons = 0
        self._closure = invariants.closure
        self._fact_count = len(invariants.excluded)
        self._present: list[int] = []
        self._implying: list[dict[int, int]] = []
        """For each block: the regions still there, and for each literal those that imply it."""
        self._added = self._last = 0

    def add(self, region: Region) -> int:
        """Each bit set assumes that later regions are like the last, so only changes cost time."""
        number, self._added = self._added, self._added + 1
        if not number % BLOCK:
            self._present.append(0)
            self._implying.append({})
            self._last = 0
        implying, bit = self._implying[-1], 1 << number % BLOCK
        implied = region.implied.true | region.implied.false << self._fact_count
        for literal in members(implied ^ self._last):
            implying[literal] = implying.get(literal, 0) ^ -bit
        self._present[-1] |= bit
        self.regions[number], self._last = region, implied
        return number

    def remove(self, number: int) -> None:
        del self.regions[number]
        self._present[number // BLOCK] ^= 1 << number % BLOCK

    def overlapping(self, region: Region) -> Iterator[int]:
        """The numbers of the regions that may share a state with this one, oldest first."""
        opposites = list(members(region.stated.false | region.implied.true << self._fact_count))
        for place, implying in enumerate(self._implying):
            apart = 0
            for literal in opposites:
                apart |= implying.get(literal, 0)
            for offset in members(self._present[place] & ~apart):
                self.comparisons += 1
                number = place * BLOCK + offset
                if self._closure(both(region.implied, self.regions[number].implied)):
                    yield number

    def outside(self, region: Region) -> Iterator[Region]:
        """The rest of the region, in disjoint pieces: c ∧ ¬(a ∧ b) is c ∧ ¬a, and c ∧ a ∧ ¬b."""
        pending = [region]
        while pending:
            stated, implied = piece = pending.pop()
            if (number := next(self.overlapping(piece), None)) is None:
                yield piece
                continue
            for literal in literals(without(self.regions[number].stated, implied)):
                self.comparisons += 1
                if rest := self._closure(other := both(stated, negated(literal))):
                    pending.append(Region(other, rest))
                    stated = both(stated, literal)

    def exact_parts(self, region: Region) -> list[int] | None:
        """The regions that together make up just this one, if some do."""
        parts = []
        for number in self.overlapping(region):
            if not implies(self.regions[number].implied, region.stated):
                return None
            parts.append(number)
        return None if next(self.outside(region), None) else parts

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


class _Block:
    def __init__(self) -> None:
        self.present = 0
        self.needing: dict[int, int] = {}
        self.forbidding: dict[int, int] = {}
        self._last = Masks(0, 0)

    def add(self, implied: Masks, bit: int) -> None:
        """Each bit set assumes that later regions are like the last, so only changes cost time."""
        self.present |= bit
        for index, now, last in zip(
            (self.needing, self.forbidding), implied, self._last, strict=True
        ):
            for fact in members(now ^ last):
                index[fact] = index.get(fact, 0) ^ -bit
        self._last = implied


class Cover:
    def __init__(self, invariants: StateInvariants) -> None:
        self.regions: dict[int, Region] = {}
        self.comparisons = 0
        self._closure = invariants.closure
        self._blocks: list[_Block] = []
        self._added = 0

    def add(self, region: Region) -> int:
        number, self._added = self._added, self._added + 1
        if not number % BLOCK:
            self._blocks.append(_Block())
        self._blocks[-1].add(region.implied, 1 << number % BLOCK)
        self.regions[number] = region
        return number

    def remove(self, number: int) -> None:
        del self.regions[number]
        self._blocks[number // BLOCK].present ^= 1 << number % BLOCK

    def overlapping(self, region: Region) -> Iterator[int]:
        """The numbers of the regions that may share a state with this one, oldest first."""
        true, false = list(members(region.implied.true)), list(members(region.stated.false))
        for place, block in enumerate(self._blocks):
            apart = 0
            for fact in true:
                apart |= block.forbidding.get(fact, 0)
            for fact in false:
                apart |= block.needing.get(fact, 0)
            for offset in members(block.present & ~apart):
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

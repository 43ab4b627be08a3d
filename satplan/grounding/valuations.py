"""The values of the numeric variables in all states seen, each known by a number.

They are stored in blocks, and states share the blocks in which they agree. So a state costs what
an action changed, not what the task has.
"""

from collections.abc import Iterable, Sequence

from satplan.grounding.numbers import Number

BLOCK = 64


class Valuations:
    """The first is number 0."""

    def __init__(self, first: Sequence[Number]) -> None:
        self._tuples: list[tuple[Number, ...]] = []
        self._numbers: dict[tuple[Number, ...], int] = {}
        self._values = list(first)
        starts = range(0, len(first), BLOCK)
        self._held = [self._intern(tuple(first[start : start + BLOCK])) for start in starts]
        """The number of each block of `_values`."""
        self._blocks = [tuple(self._held)]
        self._known = {self._blocks[0]: 0}
        self._number = 0

    def load(self, number: int) -> list[Number]:
        """A list that is only lent: the next call changes it. Changes to it must be stored."""
        if number != self._number:
            for place, block in enumerate(self._blocks[number]):
                if self._held[place] != block:
                    self._values[place * BLOCK : (place + 1) * BLOCK] = self._tuples[block]
                    self._held[place] = block
            self._number = number
        return self._values

    def store(self, changed: Iterable[int]) -> int:
        """The number of the lent list, in which these variables were changed."""
        for place in {variable // BLOCK for variable in changed}:
            block = tuple(self._values[place * BLOCK : (place + 1) * BLOCK])
            self._held[place] = self._intern(block)
        self._number = self._known.setdefault(blocks := tuple(self._held), len(self._blocks))
        if self._number == len(self._blocks):
            self._blocks.append(blocks)
        return self._number

    def _intern(self, block: tuple[Number, ...]) -> int:
        if (number := self._numbers.setdefault(block, len(self._tuples))) == len(self._tuples):
            self._tuples.append(block)
        return number

"""Ragged integer arrays: the one container that tasks, analyses and clauses are made of."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Doubles: TypeAlias = NDArray[np.float64]

NONE: Ints = np.zeros(0, np.int64)
MANY_VALUES = 2_000
"""From here on, the work on each value counts for more than the number of NumPy calls."""


def integer_type(bound: int) -> Any:
    """An array type for integers below `bound`. Python's own are slow but never overflow."""
    return np.int64 if bound < 2**62 else object


def joined(parts: Sequence[Ints]) -> Ints:
    return np.concatenate(parts) if parts else NONE


def spans(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each pair, end to end."""
    ends = lengths.cumsum()
    shifts: Ints = (starts - ends + lengths).repeat(lengths)
    shifts += np.arange(len(shifts))
    return shifts


def run_starts(values: Ints) -> Bools:
    """Where a run of equal values begins."""
    first = np.ones(len(values), bool)
    first[1:] = values[1:] != values[:-1]
    return first


def places_in_runs(values: Ints) -> Ints:
    """0, 1, 2, ... within each run of equal values."""
    places = np.arange(len(values))
    return places - np.maximum.accumulate(places * run_starts(values))


def distinct(values: Ints) -> Ints:
    """Sorted and without repeats; several times quicker than the hashing of `np.unique`."""
    ordered = np.sort(values, axis=None)
    return ordered[run_starts(ordered)]


def locate(ordered: Ints, values: Ints) -> Ints:
    """The index of each value in the sorted array, or -1."""
    if not len(ordered):
        return np.full(values.shape, -1)
    if values.size > MANY_VALUES and ordered.dtype == values.dtype == np.int64:
        below, span = ordered[0] - 1, ordered[-1] - ordered[0]
        if span < 4 * values.size:
            # Every value out of range lands on the -1 at either end.
            table, firsts = np.full(span + 3, -1), run_starts(ordered).nonzero()[0]
            table[ordered[firsts] - below] = firsts
            found: Ints = table.take(values - below, mode="clip")
            return found
    places = np.minimum(ordered.searchsorted(values), len(ordered) - 1)
    return np.where(ordered[places] == values, places, -1)


def marked(indices: Ints, size: int) -> Bools:
    mask = np.zeros(size, bool)
    mask[indices] = True
    return mask


class Rows:
    """A list of lists of integers, stored end to end. Never changed once built."""

    def __init__(self, lengths: Ints, values: Ints) -> None:
        self.lengths = lengths
        self.values = values

    @classmethod
    def empty(cls, count: int) -> "Rows":
        return cls(np.zeros(count, np.int64), NONE)

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> "Rows":
        values = [value for row in lists for value in row]
        return cls(np.array(list(map(len, lists)), np.int64), np.array(values, np.int64))

    @classmethod
    def grouped(cls, owners: Ints, values: Ints, count: int) -> "Rows":
        """Row `r` holds the non-negative values paired with `r`, sorted and without repeats."""
        bits = int(values.max(initial=0)).bit_length()
        pairs = distinct(owners << bits | values)
        return cls(np.bincount(pairs >> bits, minlength=count), pairs & ((1 << bits) - 1))

    @classmethod
    def stacked(cls, *parts: "Rows") -> "Rows":
        return cls(joined([p.lengths for p in parts]), joined([p.values for p in parts]))

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, row: int) -> Ints:
        start = self.starts[row]
        return self.values[start : start + self.lengths[row]]

    @cached_property
    def starts(self) -> Ints:
        starts: Ints = self.lengths.cumsum() - self.lengths
        return starts

    @cached_property
    def owners(self) -> Ints:
        """The row of each value."""
        return np.arange(len(self)).repeat(self.lengths)

    @cached_property
    def _width(self) -> int | None:
        """The length of every row, if a large table has only one: that spares most indexing."""
        uniform = len(self) > 1000 and self.lengths.min() == self.lengths.max()
        return int(self.lengths[0]) if uniform else None

    def places(self, rows: Ints) -> Ints:
        """Where in `values` these rows are."""
        return spans(self.starts[rows], self.lengths[rows])

    def gather(self, rows: Ints) -> Ints:
        if self._width is not None:
            return self.values.reshape(len(self), self._width).take(rows, axis=0).ravel()
        return self.values[self.places(rows)] if len(self.values) else NONE

    def take(self, rows: Ints) -> "Rows":
        return Rows(self.lengths[rows], self.gather(rows))

    def count(self, mask: Bools) -> Ints:
        """How many values of each row the mask selects."""
        return np.bincount(self.owners[mask], minlength=len(self))

    def where(self, mask: Bools) -> "Rows":
        if np.count_nonzero(mask) == len(mask):
            return self
        return Rows(self.count(mask), self.values[mask])

    def holding(self, values: Ints) -> "Rows":
        """The same shape with other values."""
        return Rows(self.lengths, values)

    def inverse(self, count: int) -> "Rows":
        """For each value below `count`, the rows that hold it."""
        return Rows.grouped(self.values, self.owners, count)

    def union(self, other: "Rows") -> "Rows":
        owners, values = joined([self.owners, other.owners]), joined([self.values, other.values])
        return Rows.grouped(owners, values, len(self))

    def contains(self, rows: Ints, values: Ints) -> Bools:
        """Whether each row holds the value paired with it."""
        return locate(np.sort(self.owners << 32 | self.values), rows << 32 | values) >= 0

    def lists(self) -> list[list[int]]:
        values, ends = self.values.tolist(), self.lengths.cumsum().tolist()
        return [values[start:end] for start, end in zip([0, *ends], ends, strict=False)]

"""Tables of variable bindings as integer columns, and their natural join."""

from collections.abc import Iterable, Sequence

import numpy as np

from satplan.grounding.rows import Bools, Ints, integer_type, joined, spans

MAX_JOIN_ROWS = 60_000_000
"""Some ten times the largest competition task; a join this size takes a few gigabytes."""


class JoinTooLarge(Exception):
    def __init__(self, rows: int) -> None:
        self.rows = rows


class Bindings:
    """Rows that give each variable an object's number."""

    def __init__(self, columns: dict[str, Ints], size: int) -> None:
        self.columns = columns
        self.size = size
        self._indexes: dict[tuple[str, ...], tuple[Ints, Ints]] = {}

    @classmethod
    def stacked(cls, names: Iterable[str], parts: Sequence["Bindings"]) -> "Bindings":
        parts = [part for part in parts if part.size]
        columns = {name: joined([part.columns[name] for part in parts]) for name in names}
        return cls(columns, sum(part.size for part in parts))

    def take(self, rows: Ints) -> "Bindings":
        return Bindings({name: column[rows] for name, column in self.columns.items()}, len(rows))

    def where(self, mask: Bools) -> "Bindings":
        return self if mask.all() else self.take(mask.nonzero()[0])

    def only(self, names: Iterable[str]) -> "Bindings":
        return Bindings({name: self.columns[name] for name in names}, self.size)

    def numbered(self, name: str) -> "Bindings":
        """With a column of row numbers, by which rows joined from these can be traced back."""
        return Bindings(self.columns | {name: np.arange(self.size)}, self.size)

    def keys(self, names: Sequence[str], radix: int) -> Ints:
        """One integer for each row, equal where rows agree on these variables."""
        if len(names) == 1:
            return self.columns[names[0]]
        keys: Ints = np.zeros(self.size, integer_type(radix ** len(names)))
        for name in names:
            keys = keys * radix + self.columns[name]
        return keys

    def join(self, other: "Bindings", radix: int, limit: int) -> "Bindings":
        shared = tuple(name for name in other.columns if name in self.columns)
        if shared not in other._indexes:
            keys = other.keys(shared, radix)
            order = keys.argsort(kind="stable")
            other._indexes[shared] = keys[order], order
        ordered, order = other._indexes[shared]
        keys = self.keys(shared, radix)
        starts = ordered.searchsorted(keys)
        if len(shared) == len(other.columns):
            return self.where(ordered[np.minimum(starts, other.size - 1)] == keys)
        matches = ordered.searchsorted(keys, "right") - starts
        if (size := int(matches.sum())) > limit:
            raise JoinTooLarge(size)
        partners = order[spans(starts, matches)]
        columns = {name: column.repeat(matches) for name, column in self.columns.items()}
        for name, column in other.columns.items():
            if name not in columns:
                columns[name] = column[partners]
        return Bindings(columns, size)


UNIT = Bindings({}, 1)
"""One row that binds nothing: where a query starts."""

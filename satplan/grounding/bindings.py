"""Tables of variable bindings as integer columns, and their natural join."""

from collections.abc import Iterable, Sequence
from math import inf

import numpy as np

from satplan.grounding.rows import Bools, Ints, integer_type, joined, spans
from satplan.model.source import InputError

MAX_JOIN_CELLS = 60_000_000
"""Rows times columns. A cell takes eight bytes, and as many again while it is filtered."""


class TooLarge(InputError):
    @classmethod
    def because(cls, why: str) -> "TooLarge":
        hint = "give parameters narrower types, or split operators that have many parameters"
        return cls.saying(f"the task is too large to ground: {why}", hint)

    def blaming(self, operator: str) -> "TooLarge":
        hint = f"give the parameters of `{operator}` narrower types, or split it into several"
        return TooLarge([self.diagnostics[0]._replace(hint=hint)])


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

    def join(self, other: "Bindings", radix: int, limit: float = inf) -> "Bindings":
        """Raises `TooLarge`, before building it, for a join of over `limit` rows."""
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
        width = len(self.columns) + len(other.columns) - len(shared)
        if (size := int(matches.sum())) > min(limit, MAX_JOIN_CELLS // width):
            raise TooLarge.because(
                f"one operator or quantifier has {size:,} bindings of {width} variables, "
                f"and the limit on their product is {MAX_JOIN_CELLS:,}"
            )
        partners = order[spans(starts, matches)]
        columns = {name: column.repeat(matches) for name, column in self.columns.items()}
        for name, column in other.columns.items():
            if name not in columns:
                columns[name] = column[partners]
        return Bindings(columns, size)


UNIT = Bindings({}, 1)
"""One row that binds nothing: where a query starts."""

"""Sets of facts, indexed by whichever arguments a query knows."""

from collections.abc import Iterable
from typing import TypeAlias

from satplan.model.formulas import Atom, Signature

Objects: TypeAlias = tuple[str, ...]
Positions: TypeAlias = tuple[int, ...]
_Index: TypeAlias = dict[Objects, dict[Objects, None]]


class Relation:
    """The true facts of one predicate. Dictionaries serve as sets, so that runs repeat."""

    __slots__ = ("_indexes", "ranks")

    def __init__(self) -> None:
        self.ranks: dict[Objects, int] = {}
        """A derived fact follows from facts of lower rank. Any other has rank 0."""
        self._indexes: dict[Positions, _Index] = {}

    def add(self, row: Objects, rank: int = 0) -> None:
        self.ranks[row] = rank
        for positions, index in self._indexes.items():
            index.setdefault(_key(row, positions), {})[row] = None

    def remove(self, row: Objects) -> None:
        del self.ranks[row]
        for positions, index in self._indexes.items():
            del index[_key(row, positions)][row]

    def matching(self, positions: Positions, key: Objects) -> Iterable[Objects]:
        """The rows with `key` at `positions`."""
        if not positions:
            return self.ranks
        if positions not in self._indexes:
            index = self._indexes[positions] = {}
            for row in self.ranks:
                index.setdefault(_key(row, positions), {})[row] = None
        return self._indexes[positions].get(key, ())


class World(dict[Signature, Relation]):
    """A relation for every predicate."""

    def __init__(self, facts: Iterable[Atom]) -> None:
        for name, args in facts:
            self[name, len(args)].add(args)

    def __missing__(self, signature: Signature) -> Relation:
        relation = self[signature] = Relation()
        return relation


def _key(row: Objects, positions: Positions) -> Objects:
    return tuple([row[position] for position in positions])

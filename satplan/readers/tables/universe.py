"""The objects of a table, and the sort of objects that can stand in each place.

A place is one argument of one name. Places that a variable shares belong to one sort.
"""

from collections.abc import Iterable
from typing import TypeAlias

from satplan.model.formulas import ANY_OBJECT, EQUALITY
from satplan.readers.tables.terms import Term

Slot: TypeAlias = tuple[str, int, int] | str
"""A name, its arity and a position; or a variable."""


class Universe:
    """Note every term before asking for sorts."""

    def __init__(self) -> None:
        self.objects: dict[str, Term] = {}
        self._sightings: dict[tuple[Slot, str], None] = {}
        self._parents: dict[Slot, Slot] = {}
        self._sorts: dict[Slot, str] = {}

    def note(self, terms: Iterable[Term]) -> None:
        """Takes in the arguments of facts, calls or resources."""
        for term in terms:
            for position, arg in enumerate(term.args):
                slot = (term.name, len(term.args), position)
                if arg.ground:
                    self.objects.setdefault(arg.text, arg)
                    self._sightings[slot, arg.text] = None
                elif arg.is_variable and term.name != EQUALITY:
                    self._parents[self._root(arg.name)] = self._root(slot)
                if arg.args:
                    self.note([arg])

    def sort(self, slot: Slot) -> str:
        """The key in `types()` for a variable or a place."""
        return self._sorts.setdefault(self._root(slot), f"sort {len(self._sorts) + 1}")

    def types(self) -> dict[str, tuple[str, ...]]:
        members: dict[str, set[str]] = {key: set() for key in self._sorts.values()}
        for slot, name in self._sightings:
            if key := self._sorts.get(self._root(slot)):
                members[key].add(name)
        rank = {name: number for number, name in enumerate(self.objects)}
        sorts = {key: tuple(sorted(names, key=rank.__getitem__)) for key, names in members.items()}
        return {ANY_OBJECT: tuple(self.objects), **sorts}

    def _root(self, slot: Slot) -> Slot:
        parents = self._parents
        while (parent := parents.get(slot, slot)) != slot:
            grandparent = parents.get(parent, parent)
            parents[slot] = grandparent
            slot = grandparent
        return slot

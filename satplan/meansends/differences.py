"""What a state lacks of a goal, as bits, so that a long goal is not gone through at every step."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain

from satplan.meansends.patterns import Difference
from satplan.meansends.situation import Situation
from satplan.model.bits import members
from satplan.model.formulas import Atom, Formula, Not, signed

Lookup = Callable[[Difference], Iterable[int]]


class Checklist:
    """The literals among a goal's parts, and which were missing when it was last looked at."""

    def __init__(self, situation: Situation, parts: Sequence[Formula]) -> None:
        self._situation = situation
        self.literals = list(dict.fromkeys(p for p in parts if isinstance(p, Atom | Not)))
        self.places = {literal: place for place, literal in enumerate(self.literals)}
        self.compound = [part for part in parts if not isinstance(part, Atom | Not)]
        derived = situation.model.derived
        self.derived = sum(
            1 << place for p, place in self.places.items() if signed(p)[0].signature in derived
        )
        self._state: int | None = None
        self._missing = 0
        self._groups: dict[object, dict[int, int]] = {}

    def missing(self) -> int:
        situation, literals = self._situation, self.literals
        doubtful: Iterable[int] = range(len(literals))
        if self._state is not None and (self._state ^ situation.state).bit_count() < len(literals):
            changed = (each for f in situation.changed_since(self._state) for each in (f, Not(f)))
            places = (self.places[each] for each in changed if each in self.places)
            doubtful = chain(places, members(self.derived))
        for place in doubtful:
            if situation.holds(literals[place]) == self._missing >> place & 1:
                self._missing ^= 1 << place
        self._state = situation.state
        return self._missing

    def groups(self, key: object, lookup: Lookup) -> dict[int, int]:
        """For each value that `lookup` gives, the literals that have it. Kept under `key`."""
        if key not in self._groups:
            groups = self._groups[key] = {}
            for place, literal in enumerate(self.literals):
                for value in lookup(literal):
                    groups[value] = groups.get(value, 0) | 1 << place
        return self._groups[key]


class Differences(Collection[Difference]):
    """In written order: first those that are required, and then those with a way round them."""

    def __init__(self, checklist: Checklist) -> None:
        self._list, self._missing = checklist, checklist.missing()
        self.optional: dict[Difference, None] = {}

    def __iter__(self) -> Iterator[Difference]:
        return chain(self.required(), self.optional)

    def __len__(self) -> int:
        return self._missing.bit_count() + len(self.optional)

    def __contains__(self, difference: object) -> bool:
        if not isinstance(difference, Atom | Not):
            return False
        place = self._list.places.get(difference)
        return (place is not None and bool(self._missing >> place & 1)) or (
            difference in self.optional
        )

    def required(self, among: int = -1) -> Iterator[Difference]:
        return map(self._list.literals.__getitem__, members(self._missing & among))

    def first_required(self, test: Callable[[Difference], bool]) -> Difference | None:
        """The test must not depend on the state."""
        if not self._missing:
            return None
        passing = self._list.groups(test, lambda literal: [test(literal)]).get(True, 0)
        return next(self.required(passing), None)

    def looked_up(self, lookup: Lookup) -> set[int]:
        """All that it gives for any of the differences. It must not depend on the state."""
        groups = self._list.groups(lookup, lookup)
        found = {value for value, literals in groups.items() if literals & self._missing}
        return found.union(*map(lookup, self.optional))

"""Interference between concurrent actions (Blum and Furst), found by a sweep line.

The line keeps, for each fact, the actions under way that touch it. An action is compared only with
those, so the work grows with the conflicts and not with the pairs that overlap.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import Literal, NamedTuple, TypeAlias

from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.semantics.interference import (
    ADDS,
    DELETES,
    READS,
    Modes,
    conflict,
    fact_accesses,
    held_resources,
)


class Span(NamedTuple):
    """The ticks in which an action runs. It may begin at the very tick at which another ends."""

    begin: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.begin < other.end and other.begin < self.end


def clusters(spans: Sequence[Span]) -> list[list[int]]:
    """Cuts actions that are in running order wherever none is under way."""
    found: list[list[int]] = []
    busy_until = 0
    for action, (begin, end) in enumerate(spans):
        if begin >= busy_until:
            found.append([])
        found[-1].append(action)
        busy_until = max(busy_until, end)
    return found


ConflictKind: TypeAlias = Literal[
    "delete-read", "add-read", "add-delete", "change-read", "assign-change", "resource"
]
"""What the first action may do to the fact or number, and what the second does."""

_Kinds: TypeAlias = tuple[tuple[ConflictKind, int, int], ...]
_OF_NUMBERS: _Kinds = (("change-read", ADDS, READS), ("assign-change", DELETES, ADDS))
_OF_FACTS: _Kinds = (
    ("delete-read", DELETES, READS),
    ("add-read", ADDS, READS),
    ("add-delete", ADDS, DELETES),
)


class Interference(NamedTuple):
    """Two overlapping actions, and the fact, number or resource that they contest."""

    first: int
    second: int
    fact: Atom
    kind: ConflictKind


def interferences(
    model: Model,
    steps: Sequence[Step],
    spans: Sequence[Span] | None = None,
    accesses: Sequence[Modes] | None = None,
) -> Iterator[Interference]:
    """The interferences of actions in running order, one for each pair and each fact or resource.

    Without `spans`, all overlap. `accesses` replaces what the model says that they touch.
    """
    spans = spans or [Span(0, 1)] * len(steps)
    crowded = [action for cluster in clusters(spans) if len(cluster) > 1 for action in cluster]
    chosen = [steps[action] for action in crowded]
    touched = accesses or dict(zip(crowded, fact_accesses(model, chosen), strict=True))
    held = dict(zip(crowded, held_resources(model, chosen), strict=True))
    users: defaultdict[Atom, dict[int, dict[int, None]]] = defaultdict(dict)
    holders: defaultdict[Atom, dict[int, None]] = defaultdict(dict)
    running: list[tuple[int, int]] = []
    for action in crowded:
        while running and running[0][0] <= spans[action].begin:
            _, ended = heappop(running)
            for fact, mode in touched[ended].items():
                del users[fact][mode][ended]
            for resource in held[ended]:
                del holders[resource][ended]
        for fact, mode in touched[action].items():
            for other_mode, others in users[fact].items():
                if others and conflict(mode, other_mode):
                    kinds = _OF_NUMBERS if fact.signature in model.updated else _OF_FACTS
                    yield from (
                        _classified(kinds, other, other_mode, action, mode, fact)
                        for other in others
                    )
            users[fact].setdefault(mode, {})[action] = None
        for resource in held[action]:
            if len(others := holders[resource]) >= model.capacity(resource):
                yield from (Interference(other, action, resource, "resource") for other in others)
            others[action] = None
        heappush(running, (spans[action].end, action))


def _classified(
    kinds: _Kinds, one: int, one_mode: int, other: int, other_mode: int, fact: Atom
) -> Interference:
    return next(
        Interference(first, second, fact, kind)
        for kind, does, meets in kinds
        for first, first_mode, second, second_mode in (
            (one, one_mode, other, other_mode),
            (other, other_mode, one, one_mode),
        )
        if first_mode & does and second_mode & meets
    )

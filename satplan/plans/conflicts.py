"""Concurrent actions that may not run together, found in one sweep through time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import Literal, NamedTuple, TypeAlias

from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.plans.accesses import (
    ADDS,
    DELETES,
    READS,
    Modes,
    conflict,
    fact_accesses,
    held_resources,
)
from satplan.plans.timing import Span, clusters

Kind: TypeAlias = Literal["delete-read", "add-read", "add-delete", "resource"]
"""What the first action may do to the fact, and what the second does."""

_KINDS: tuple[tuple[Kind, int, int], ...] = (
    ("delete-read", DELETES, READS),
    ("add-read", ADDS, READS),
    ("add-delete", ADDS, DELETES),
)
_Users: TypeAlias = defaultdict[Atom, dict[int, dict[int, None]]]
"""For each fact and each way of touching it, the actions that do."""


class Clash(NamedTuple):
    first: int
    second: int
    fact: Atom
    kind: Kind


def clashes(model: Model, steps: Sequence[Step], spans: Sequence[Span]) -> Iterator[Clash]:
    """One for each pair and each fact or resource. The actions are in running order."""
    crowded = [action for cluster in clusters(spans) if len(cluster) > 1 for action in cluster]
    chosen = [steps[action] for action in crowded]
    accesses = dict(zip(crowded, fact_accesses(model, chosen), strict=True))
    held = dict(zip(crowded, held_resources(model, chosen), strict=True))
    users: _Users = defaultdict(dict)
    holders: defaultdict[Atom, dict[int, None]] = defaultdict(dict)
    running: list[tuple[int, int]] = []
    for action in crowded:
        while running and running[0][0] <= spans[action].begin:
            _, ended = heappop(running)
            for fact, mode in accesses[ended].items():
                del users[fact][mode][ended]
            for resource in held[ended]:
                del holders[resource][ended]
        yield from _joining(action, accesses[action], users)
        for resource in held[action]:
            if len(holders[resource]) >= model.capacity(resource):
                yield from (
                    Clash(other, action, resource, "resource") for other in holders[resource]
                )
            holders[resource][action] = None
        heappush(running, (spans[action].end, action))


def simultaneous_clashes(accesses: Mapping[int, Modes]) -> Iterator[Clash]:
    users: _Users = defaultdict(dict)
    for event, modes in accesses.items():
        yield from _joining(event, modes, users)


def _joining(action: int, modes: Modes, users: _Users) -> Iterator[Clash]:
    for fact, mode in modes.items():
        for other_mode, others in users[fact].items():
            if others and conflict(mode, other_mode):
                yield from (_clash(other, other_mode, action, mode, fact) for other in others)
        users[fact].setdefault(mode, {})[action] = None


def _clash(one: int, one_mode: int, other: int, other_mode: int, fact: Atom) -> Clash:
    return next(
        Clash(first, second, fact, kind)
        for kind, does, meets in _KINDS
        for first, first_mode, second, second_mode in (
            (one, one_mode, other, other_mode),
            (other, other_mode, one, one_mode),
        )
        if first_mode & does and second_mode & meets
    )

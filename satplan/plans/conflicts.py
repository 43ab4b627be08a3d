"""Concurrent actions that may not run together, found in one sweep through time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from heapq import heappop, heappush
from typing import Literal, NamedTuple, TypeAlias

from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.readers.plan import PlanLine
from satplan.semantics.expressions import ticks
from satplan.semantics.interference import (
    ADDS,
    DELETES,
    READS,
    Modes,
    conflict,
    fact_accesses,
    held_resources,
)

Form: TypeAlias = Literal["ordered", "parallel", "timed"]


class Span(NamedTuple):
    """An action may begin at the very tick at which another ends."""

    begin: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.begin < other.end and other.begin < self.end


def form_of(lines: Sequence[PlanLine], stated: Sequence[Fraction] | None) -> Form:
    """Some planners print `[0]` after each action of a task without durations."""
    if any(line.duration or (stated and line.duration is not None) for line in lines):
        return "timed"
    return "parallel" if lines and lines[0].start is not None else "ordered"


def spans_of(lines: Sequence[PlanLine], durations: Sequence[Fraction] | None) -> list[Span]:
    """Without durations, only actions with one time stamp overlap."""
    if not lines or lines[0].start is None:
        return [Span(place, place + 1) for place in range(len(lines))]
    times, _ = ticks([*(line.start or Fraction(0) for line in lines), *(durations or ())])
    begins, lengths = times[: len(lines)], times[len(lines) :] or [1] * len(lines)
    return [Span(begin, begin + length) for begin, length in zip(begins, lengths, strict=True)]


def running_order(spans: Sequence[Span]) -> list[int]:
    """By start and then as written, except that what takes no time comes first."""
    return sorted(
        range(len(spans)), key=lambda at: (spans[at].begin, spans[at].end > spans[at].begin)
    )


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


ConflictKind: TypeAlias = Literal["delete-read", "add-read", "add-delete", "resource"]
"""What the first action may do to the fact, and what the second does."""

_KINDS: tuple[tuple[ConflictKind, int, int], ...] = (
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
    kind: ConflictKind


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

"""When the actions of a written plan run, and so which of them are concurrent."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from satplan.plans.quantities import ticks
from satplan.readers.plan import PlanLine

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

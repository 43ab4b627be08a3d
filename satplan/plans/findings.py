"""What the validation of a written plan finds."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from satplan.plans.conflicts import ConflictKind
from satplan.semantics.snap import EventKind

Form: TypeAlias = Literal["ordered", "parallel", "timed"]

MAX_CONFLICTS = 100_000
"""Their number can grow with the square of a step's size."""


class Location(NamedTuple):
    """An action of the plan, counted from 0 in running order, and its line in the file."""

    position: int | None
    action: str | None
    line: int | None
    """These three are None for timed literals."""
    event: EventKind | None = None
    """Which part of a durative action is meant."""
    time: Fraction | None = None
    """Given for a temporal task."""


class Failure(NamedTuple):
    """The first unmet condition: an action, or the goal if `at` is None, needs `fact`.

    `changed_by` last changed what makes it false, by bringing about `change`.
    """

    at: Location | None
    fact: str
    changed_by: Location | None
    change: str | None


class Conflict(NamedTuple):
    """An interference, by the lines of the plan."""

    step: Fraction
    """The time stamp at which the two come together, as the plan writes it."""
    first: Location
    second: Location
    fact: str
    kind: ConflictKind


class WrongDuration(NamedTuple):
    """A written duration that the task does not allow."""

    at: Location
    written: Fraction | None
    stated: Fraction
    longest: Fraction | None
    """The task allows any duration from `stated` to this. None is no bound."""


@dataclass(frozen=True)
class Findings:
    """All that is wrong with a plan, and its size."""

    form: Form
    action_count: int
    cost: Fraction | None
    """None if the plan does not replay."""
    failure: Failure | None
    conflicts: tuple[Conflict, ...]
    more_conflicts: bool
    """Whether the list was cut at `MAX_CONFLICTS`."""
    wrong_durations: tuple[WrongDuration, ...]
    makespan: Fraction | None = None
    """Given for a temporal task."""
    lines_used: tuple[int, int] | None = None
    """The plan's first and last line, if it was taken from a log or from Markdown."""
    narrow_gap: Fraction | None = None
    """The least time between events that interfere, if that is less than satplan leaves."""
    temporal: bool = False
    """Whether the task has durative actions or timed literals."""

    @property
    def valid(self) -> bool:
        return not (self.failure or self.conflicts or self.wrong_durations)

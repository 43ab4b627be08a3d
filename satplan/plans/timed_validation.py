"""Judges a written plan for a temporal task, and names what is wrong by event and time."""

from fractions import Fraction
from itertools import islice

from satplan.model.lifted import Model, Step
from satplan.model.source import Diagnostic, InputError, Source
from satplan.plans.findings import (
    MAX_CONFLICTS,
    Conflict,
    Failure,
    Findings,
    Mention,
    WrongDuration,
)
from satplan.plans.readings import Readings
from satplan.plans.simulation import Bounds, Instant, Simulation, TimedStep, duration_bounds
from satplan.readers.plan import PlanLine, read_plan_file
from satplan.semantics.snap import GAP_TIME

_ZERO = Fraction(0)


class WrittenTimedPlan:
    """A plan file's actions in order of their starts. Raises `InputError` if it cannot be read.

    An action without a duration is run for its least, and one without a start begins one unit of
    time after the end of the one before.
    """

    def __init__(self, model: Model, source: Source) -> None:
        self.model = model
        lines, self._used = read_plan_file(source, model)
        self.lines = sorted(lines, key=lambda line: line.start or _ZERO)
        readings = Readings(model)
        steps = [readings.only(line.call) or _ambiguous(line, source) for line in self.lines]
        self.steps: list[TimedStep] = []
        end = _ZERO
        for line, step, bounds in zip(
            self.lines, steps, duration_bounds(model, steps), strict=True
        ):
            start = end + 1 if line.start is None else line.start
            duration = line.duration if bounds else _ZERO
            if duration is None:
                duration = max(bounds.least, _ZERO) if isinstance(bounds, Bounds) else _ZERO
            self.steps.append(TimedStep(step, start, duration))
            end = start + duration
        self.course = Simulation(model, self.steps)

    def judge(self) -> Findings:
        course, failure = self.course, None
        if course.lack:
            at, fact, culprit, change = course.lack
            cause = self._mention(culprit) if culprit else None
            failure = Failure(self._mention(at) if at else None, fact, cause, change)
        conflicts = []
        for first, second, atom, kind in islice(course.clashes(), MAX_CONFLICTS + 1):
            one, other = course.instants[first], course.instants[second]
            mentions = self._mention(one), self._mention(other)
            time = max(one.time, other.time)
            conflicts.append(Conflict(time, *mentions, self.model.show(atom), kind))
        return Findings(
            "timed",
            len(self.lines),
            None if failure else course.cost,
            failure,
            tuple(conflicts[:MAX_CONFLICTS]),
            len(conflicts) > MAX_CONFLICTS,
            self._wrong_durations(),
            max((start + duration for _, start, duration in self.steps), default=_ZERO),
            lines_used=self._used,
            narrow_gap=gap if (gap := course.least_gap()) and gap < GAP_TIME else None,
        )

    def _mention(self, instant: Instant) -> Mention:
        time, kind, owner = instant
        if kind == "literals":
            return Mention(None, None, None, kind, time)
        line = self.lines[owner]
        event = None if self.course.bounds[owner] is None else kind
        return Mention(owner, self.model.show(line.call), line.line, event, time)

    def _wrong_durations(self) -> tuple[WrongDuration, ...]:
        return tuple(
            WrongDuration(
                Mention(at, self.model.show(line.call), line.line), line.duration, *bounds
            )
            for at, (line, bounds) in enumerate(zip(self.lines, self.course.bounds, strict=True))
            if isinstance(bounds, Bounds) and not bounds.admit(line.duration or _ZERO)
        )


def _ambiguous(line: PlanLine, source: Source) -> Step:
    message = f"the domain has several actions named `{line.call.name}`"
    hint = "rename all but one, so that a timed plan can tell them apart"
    raise InputError([Diagnostic("unsupported", message, source.name, line.line, hint=hint)])

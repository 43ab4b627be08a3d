"""The events of a timed plan, one after another."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from satplan.model.components import strong_components
from satplan.model.formulas import Atom
from satplan.model.lifted import Model
from satplan.model.source import Diagnostic, InputError, Source
from satplan.plans.accesses import READS
from satplan.plans.events import GAP, GAP_TIME, in_ticks
from satplan.plans.happenings import Course, replay_timed, timed_steps
from satplan.plans.replay import InvalidPlan
from satplan.plans.timetable import TimedNet, timed_net


def linearised(course: Course) -> list[int]:
    """Positions in `instants`. In a happening: the ends, the timed literals, and the starts."""
    order = []
    for happening in course.happenings:
        ends, literals, starts = (
            [place for place in happening if course.instants[place].kind == kind]
            for kind in ("end", "literals", "start")
        )
        ends, starts = _writers_first(course, ends[::-1])[::-1], _writers_first(course, starts)
        # An action that takes no time ends in the happening in which it starts.
        brief = {course.instants[start].owner for start in starts}
        late = {end: None for end in ends if course.instants[end].owner in brief}
        order += [*(end for end in ends if end not in late), *literals, *starts, *late]
    return order


def rescheduled(course: Course, model: Model | None = None) -> TimedNet | None:
    """The same order of events at its earliest times, if that is a valid plan.

    Another `model` may differ in durations, and in the times of its moments.
    """
    return scheduled(course, linearised(course), model)


def scheduled(
    course: Course, order: Iterable[int], model: Model | None = None, gap: int = GAP
) -> TimedNet | None:
    """As `rescheduled`, for any order of the instants."""
    model = model or course.events.temporal
    events = [course.event(course.instants[place]) for place in order]
    with suppress(InvalidPlan):
        if timed := timed_net(model, events, gap):
            replay_timed(model, timed_steps(timed.steps, timed.schedule))
            return timed
    return None


def net_of_valid_plan(course: Course, source: Source) -> TimedNet:
    """Events come closer than `GAP` only if they must, and then as the plan has them.

    Raises `InputError` if it has no net.
    """
    order = linearised(course)
    if timed := scheduled(course, order):
        return timed
    gap = min(GAP, in_ticks(course.least_gap() or GAP_TIME))
    if timed := scheduled(course, order, gap=gap):
        return timed
    message = "the plan is valid, but no times were found for it with the stated durations"
    hint = "it holds only because its written durations are a little off; correct them"
    raise InputError([Diagnostic("unsupported", message, source.name, hint=hint)])


def _writers_first(course: Course, places: list[int]) -> list[int]:
    """A start may give, and an end may take, what the invariant of another needs."""
    writers: defaultdict[Atom, list[int]] = defaultdict(list)
    for place in places:
        for fact, mode in course.modes[place].items():
            writers[fact] += [place] * (mode != READS)
    awaited = {
        place: [
            writer
            for invariant in course.opened(place) + course.closed(place)
            for fact in course.modes[invariant]
            for writer in writers[fact]
        ]
        for place in reversed(places)
    }
    return [place for group in strong_components(awaited) for place in group]

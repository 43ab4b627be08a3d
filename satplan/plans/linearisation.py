"""The events of a timed plan, one after another."""

from collections import defaultdict
from contextlib import suppress

from satplan.model.components import strong_components
from satplan.model.formulas import Atom
from satplan.model.lifted import Model
from satplan.model.source import Diagnostic, InputError, Source
from satplan.plans.accesses import READS, Modes, conflict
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
        late = [end for end in ends if course.instants[end].owner in brief]
        order += [*(end for end in ends if end not in late), *literals, *starts, *late]
    return order


def rescheduled(course: Course, model: Model | None = None) -> TimedNet | None:
    """The same order of events at its earliest times, if that is a valid plan.

    Another `model` may differ in durations, and in the times of its moments.
    """
    model = model or course.events.temporal
    events = [course.event(course.instants[place]) for place in linearised(course)]
    with suppress(InvalidPlan):
        if timed := timed_net(model, events):
            replay_timed(model, timed_steps(timed.steps, timed.schedule))
            return timed
    return None


def net_of_valid_plan(course: Course, source: Source) -> TimedNet:
    """Raises `InputError` if it has none."""
    if timed := rescheduled(course):
        return timed
    message = "the plan is valid, but its events were not found to run one after another"
    hint = "it rests on events under 0.01 apart, or on actions that must start or end as one"
    raise InputError([Diagnostic("unsupported", message, source.name, hint=hint)])


def contested(one: Modes, other: Modes) -> list[Atom]:
    """The facts because of which two events keep their order."""
    return [fact for fact, mode in one.items() if fact in other and conflict(mode, other[fact])]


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

"""What a short report says of a timed plan: the time, and the actions that have begun."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from satplan.model.source import InputError
from satplan.plans.retiming import linearised
from satplan.plans.simulation import Simulation, TimedStep
from satplan.semantics.interference import Modes, contested
from satplan.semantics.snap import GAP_TIME, merged


class Report(NamedTuple):
    """Actions are positions in the plan, which is in the order of their starts."""

    done: int | None
    at: Fraction | None
    finished: Sequence[int]
    pinned: Sequence[int]


def presumed(
    course: Simulation, plan: Sequence[TimedStep], report: Report
) -> tuple[Fraction, set[int]]:
    """The time, and the actions that began when planned. A pinned one may begin only now."""
    done, now, finished, pinned = report
    show, ends = course.events.temporal.show_step, [start + length for _, start, length in plan]
    for position in pinned:
        if not course.bounds[position]:
            raise InputError.saying(
                f"{show(plan[position].step)} takes no time", "give it as finished"
            )
    begun = {*range(done or 0), *finished}
    if now is None:
        now = max([Fraction(0), *(ends[at] for at in begun), *(plan[at].start for at in pinned)])
        now += GAP_TIME * any(ends[at] <= now for at in pinned)
    elif done is None:
        begun |= {at for at, timed in enumerate(plan) if timed.start < now}
    elif done and plan[done - 1].start > now:
        step, start, _ = plan[done - 1]
        message = f"action {done}, {show(step)}, starts at {float(start):g}, after {float(now):g}"
        raise InputError.saying(message, "give a later time, or fewer actions")
    late = {at for at in pinned if not plan[at].start <= now < ends[at]}
    begun = {at for at in (*begun, *pinned) if plan[at].start <= now}
    while report.at is None and (more := _awaited(course, begun, now)):
        begun |= more
    return now, begun - late


def _awaited(course: Simulation, begun: set[int], now: Fraction) -> set[int]:
    """The other actions with an event that the plan must have before one that is past."""
    past: Modes = {}
    more: set[int] = set()
    for place in reversed(linearised(course)):
        time, kind, owner = course.instants[place]
        if time > now:
            continue
        modes = course.modes[place]
        for invariant in course.opened(place) + course.closed(place):
            modes = merged(modes, course.modes[invariant])
        if kind != "literals" and owner not in begun and owner not in more:
            if not contested(modes, past):
                continue
            more.add(owner)
        past.update((fact, mode | past.get(fact, 0)) for fact, mode in modes.items())
    return more

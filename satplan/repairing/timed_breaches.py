"""Whether the rest of a timed plan still works in its order of events, and if not, why."""

from collections.abc import Sequence
from fractions import Fraction

from satplan.model.lifted import Step
from satplan.plans.deordering import conflict_order
from satplan.plans.replay import InvalidPlan
from satplan.plans.simulation import duration_bounds, replay_timed, timed_steps
from satplan.plans.temporal_net import TimedNet, timed_net
from satplan.repairing.outcome import Breach, Lateness
from satplan.repairing.resumption import Resumption
from satplan.semantics.interference import contested
from satplan.semantics.snap import GAP, TICKS, Event, merged
from satplan.transforms.restrictions import is_forbidden


def prospect(rest: Resumption) -> TimedNet | Breach:
    """The old times stand where they can. Otherwise an action is delayed, or else hastened."""
    model, standing, events = rest.model, rest.standing, rest.old_events()
    pending = standing.steps[standing.pinned :]
    steps = [timed.step for timed in pending]
    for step, bounds in zip(steps, duration_bounds(model, steps), strict=True):
        if is_forbidden(standing.forbidden, model, step):
            return Breach(model.show_step(step), None)
        if isinstance(bounds, str):
            return Breach(model.show_step(step), bounds)
    try:
        timed = timed_net(model, events)
    except InvalidPlan as invalid:
        return Breach(invalid.action, invalid.fact)
    if timed is None:
        return _lateness(rest, events)
    if held := rest.held_back(timed, pending) or rest.held_back(timed):
        return held
    try:
        replay_timed(model, timed_steps(timed.steps, timed.schedule))
    except InvalidPlan as invalid:
        at = invalid.index
        return Breach(None if at is None else model.show_step(timed.steps[at]), invalid.fact)
    return Breach(None, None)


def _lateness(rest: Resumption, events: Sequence[Event]) -> Breach:
    """The first event that cannot come before a timed literal, or the end of what is under way."""
    model, touches = rest.model, rest.instants.touches(events)
    modes = [merged(touch.modes, touch.guarded) for touch in touches]
    times: list[int] = []
    starts: dict[Step, int] = {}
    for place, sources in enumerate(conflict_order(modes).direct_predecessors()):
        kind, step = events[place]
        time = starts[step] + (touches[place].lengths or [0])[0] if kind == "end" else 0
        if kind == "literals":
            time = rest.instants.moments[step.action].time
        elif not rest.under_way(step):
            time = max([time, *(times[source] + GAP for source in sources)])
        for source in sources:
            if times[source] > time and events[source].kind != "literals":
                action = model.show_step(events[source].step)
                fact = model.show(contested(modes[source], modes[place])[0])
                late = Lateness(action, fact)
                late.deadline = rest.origin + Fraction(time, TICKS)
                return late
        times.append(time)
        if kind == "start":
            starts[step] = time
    return Breach(None, None)

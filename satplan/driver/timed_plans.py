"""From a sequence of events to a checked plan in real time."""

from collections.abc import Sequence
from contextlib import suppress

from satplan.driver.result import Plan
from satplan.model.lifted import Model
from satplan.plans.chunks import causal_chunks
from satplan.plans.events import Event
from satplan.plans.happenings import replay_timed, timed_steps
from satplan.plans.replay import InvalidPlan, Trace
from satplan.plans.timetable import TimedNet, timed_net


def timed_plan(model: Model, events: Sequence[Event], engine: str) -> Plan | None:
    """None for a sequence that cannot be timed, or that breaks an invariant."""
    with suppress(InvalidPlan):
        if timed := timed_net(model, events):
            return checked_timed_plan(model, timed, engine)
    return None


def checked_timed_plan(model: Model, timed: TimedNet, engine: str) -> Plan:
    """Replays the actions at their earliest times. Raises `InvalidPlan`."""
    steps, net, schedule = timed
    cost = replay_timed(model, timed_steps(steps, schedule))
    onward = tuple(k for k in net.links if k.target is None or (k.source or 0) < k.target)
    chunks = causal_chunks(model, Trace(steps, cost, (), onward))
    names = tuple(action.name for action in schedule.actions)
    return Plan(names, net, cost, model.general_cost, engine, schedule, chunks, steps)

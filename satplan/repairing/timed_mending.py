"""Errands for a worker: ever better repairs of a timed plan."""

from collections.abc import Iterator
from dataclasses import replace

from satplan.engines.result import Result
from satplan.model.formulas import TRUE
from satplan.model.lifted import Model
from satplan.plans.replay import InvalidPlan, replay
from satplan.plans.temporal_net import TimedNet
from satplan.repairing.outcome import Repair
from satplan.repairing.resumption import Resumption, Standing
from satplan.repairing.timed_breaches import prospect
from satplan.semantics.snap import Event

NO_WAY = "no order of events reaches the goal from here"
NONE_FOUND = "no plan was found that has 0.01 between dependent events"


def timed_repairs(standing: Standing, thorough: bool, task: Model) -> Iterator[Repair]:
    """The first has no plan yet, so that the breach is known even if time runs out."""
    # Only a worker needs NumPy and the solvers.
    from satplan.analysis.scope import Unsolvable
    from satplan.repairing.timed_improvement import TimedImprover, job_plan

    rest, old = Resumption(task, standing), tuple(task.show_step(t.step) for t in standing.steps)
    past = standing.now, standing.finished, old[: standing.pinned]
    known = Repair(Result("gave_up", reason=NONE_FOUND), old, standing.breach, 0, *past)
    if standing.breach is None:
        timed = prospect(rest)
        assert isinstance(timed, TimedNet)
        yield replace(known, result=Result("solved", job_plan(rest, timed, "given")))
        return
    yield known
    try:
        if reason := _broken_invariant(rest):
            raise Unsolvable(reason)
        improver = TimedImprover(rest)
        for stage in (improver.quickly, improver.thoroughly)[: 1 + thorough]:
            for _ in stage():
                if improver.plan:
                    result = Result("solved", improver.plan)
                    yield replace(known, result=result, lower_bound=improver.lower_bound)
    except Unsolvable as proof:
        reason = str(proof) if reason or _is_in_own_words(str(proof), rest) else NO_WAY
        yield replace(known, result=Result("unsolvable", reason=reason))


def _broken_invariant(rest: Resumption) -> str | None:
    instants = rest.instants
    running = [Event("during", step) for step in rest.steps[: rest.standing.pinned]]
    try:
        replay(replace(instants.model, goal=TRUE), list(map(instants.instance, running)))
    except InvalidPlan as invalid:
        return f"{invalid.action} is under way, but it needs {invalid.fact}; abandon it to go on"
    return None


def _is_in_own_words(reason: str, rest: Resumption) -> bool:
    from satplan.transforms.snap_actions import snap_relaxation

    made_up = snap_relaxation(rest.instants).model.fluent - rest.task.fluent
    return not any(name in reason for name, _ in made_up if " " in name)

"""Plan repair as an anytime algorithm: ever better repairs, each replayed before it is reported."""

from collections.abc import Iterator
from dataclasses import replace

from satplan.engines.result import Result
from satplan.model.lifted import Model
from satplan.model.source import Source
from satplan.plans.plan import checked_plan
from satplan.readers.plan import plan_warnings
from satplan.repairing.execution import remainder_after
from satplan.repairing.outcome import News, Remainder, Repair
from satplan.repairing.rescheduling import Rescheduler

TOO_NESTED = "no plan keeps its terms within the nesting limit"
TOO_TIGHT = "no plan was found that has 0.01 between dependent events"


def repairs_after(plan: Source, news: News, thorough: bool, model: Model) -> Iterator[Repair]:
    rest, warnings = remainder_after(model, plan, news), plan_warnings(plan, model)
    for found in repairs(rest, thorough, rest.task):
        yield replace(found, result=replace(found.result, diagnostics=warnings))


def repairs(rest: Remainder, thorough: bool, task: Model) -> Iterator[Repair]:
    """The first has no plan yet, so that the breach is known even if time runs out."""
    # Only a worker needs NumPy and the solvers.
    from satplan.analysis.scope import Unsolvable
    from satplan.repairing.improvement import Improver

    old, scheduler = tuple(map(task.show_step, rest.steps)), None
    known = Repair(Result("gave_up", reason=TOO_NESTED), old, rest.breach)
    if rest.timeline:
        past, scheduler = (rest.timeline.now, rest.finished, old[: rest.pinned]), Rescheduler(rest)
        known = Repair(Result("gave_up", reason=TOO_TIGHT), old, rest.breach, 0, *past)
    if rest.breach is None:
        plan = scheduler.unchanged() if scheduler else checked_plan(task, rest.steps, "given")
        yield replace(known, result=Result("solved", plan))
        return
    yield known
    try:
        improver = Improver(rest, scheduler)
        for stage in (improver.quickly, improver.thoroughly)[: 1 + thorough]:
            for _ in stage():
                if improver.plan:
                    bound = 0 if task.truncated else improver.lower_bound
                    yield replace(known, result=Result("solved", improver.plan), lower_bound=bound)
    except Unsolvable as proof:
        yield replace(known, result=Result("unsolvable", reason=str(proof)))

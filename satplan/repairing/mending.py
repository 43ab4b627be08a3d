"""Errands for a worker: ever better repairs, each replayed before it is reported."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from satplan.engines.result import Result
from satplan.model.formulas import TRUE
from satplan.model.lifted import Model, Step
from satplan.model.source import Diagnostic, InputError, Source
from satplan.plans.replay import InvalidPlan, replay
from satplan.readers.plan import plan_warnings
from satplan.repairing.execution import Execution
from satplan.repairing.outcome import Remainder, Repair
from satplan.repairing.resumption import Standing
from satplan.repairing.timed_execution import TimedExecution
from satplan.repairing.timed_mending import timed_repairs
from satplan.transforms.restrictions import forbidding


class Events(NamedTuple):
    """What has happened since the plan was made, in the order in which it is taken in."""

    done: int | None
    at: Fraction | None
    finished: Sequence[str]
    pinned: Sequence[str]
    abandoned: Sequence[str]
    observed: Sequence[str]
    goals: Sequence[str]
    dropped_goals: Sequence[str]
    forbidden: Sequence[str]


def repairs_after(plan: Source, events: Events, thorough: bool, model: Model) -> Iterator[Repair]:
    execution = execution_of(model, plan)
    if events.at is None and isinstance(execution, Execution):
        execution.advance(events.done or 0)
        for action in execution.in_plan_order(events.finished):
            execution.finish(action)
        for action in events.pinned:
            execution.start(action)
    else:
        with_clock(execution).catch_up(events.done, events.at, events.finished, events.pinned)
    for action in events.abandoned:
        execution.abandon(action)
    execution.observe(events.observed)
    execution.change_goals(events.goals, events.dropped_goals)
    execution.forbid(events.forbidden)
    warnings = plan_warnings(plan, model)
    for found in repairs(execution.remainder(), thorough, execution.task):
        yield replace(found, result=replace(found.result, diagnostics=warnings))


def execution_of(model: Model, plan: Source) -> Execution | TimedExecution:
    return (TimedExecution if model.temporal else Execution)(model, plan)


def with_clock(execution: Execution | TimedExecution) -> TimedExecution:
    if isinstance(execution, Execution):
        message = "only a task with durative actions or timed initial literals has a clock"
        hint = "give no time: say which actions are done, and which are under way"
        raise InputError([Diagnostic("unsupported", message, hint=hint)])
    return execution


def repairs(remainder: Remainder | Standing, thorough: bool, model: Model) -> Iterator[Repair]:
    if isinstance(remainder, Standing):
        return timed_repairs(remainder, thorough, model)
    return _untimed_repairs(remainder, thorough, model)


def _untimed_repairs(remainder: Remainder, thorough: bool, model: Model) -> Iterator[Repair]:
    """The first has no plan yet, so that the breach is known even if time runs out."""
    # Only a worker needs NumPy and the solvers.
    from satplan.analysis.scope import Unsolvable
    from satplan.plans.plan import checked_plan
    from satplan.repairing.improvement import Improver

    steps, pinned, forbidden, breach = remainder
    known = Repair(Result("gave_up"), tuple(map(model.show_step, steps)), breach)
    if breach is None:
        yield replace(known, result=Result("solved", checked_plan(model, steps, "given")))
        return
    yield known
    try:
        start = forbidding(forbidden, _after(steps[:pinned], model)).model
        improver = Improver(start, [model.call(step) for step in steps[pinned:]])
        for stage in (improver.quickly, improver.thoroughly)[: 1 + thorough]:
            for _ in stage():
                found = (*steps[:pinned], *improver.steps)
                if improver.engine and (not known.plan or known.plan.instances != found):
                    result = Result("solved", checked_plan(model, found, improver.engine))
                    known = replace(known, result=result)
                yield replace(known, lower_bound=0 if model.truncated else improver.lower_bound)
    except InvalidPlan as invalid:
        if invalid.index is None or invalid.index >= pinned:
            raise
        reason = f"{invalid.action} is under way, but it needs {invalid.fact}"
        yield replace(known, result=Result("unsolvable", reason=reason))
    except Unsolvable as proof:
        yield replace(known, result=Result("unsolvable", reason=str(proof)))
    else:
        if not known.plan:
            reason = "no plan keeps its terms within the nesting limit"
            yield replace(known, result=Result("gave_up", reason=reason))


def _after(steps: Sequence[Step], model: Model) -> Model:
    """Raises `InvalidPlan`."""
    if not steps:
        return model
    facts = dict.fromkeys(model.init, True)
    for changes in replay(replace(model, goal=TRUE), steps).changes:
        facts.update(changes)
    return replace(model, init=tuple(fact for fact, holds in facts.items() if holds))

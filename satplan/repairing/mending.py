"""Errands for a worker: ever better repairs, each replayed before it is reported."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from satplan.driver.result import Result
from satplan.model.formulas import FALSE, TRUE, And, Atom, Not
from satplan.model.lifted import Model, Step
from satplan.model.source import Source
from satplan.plans.replay import InvalidPlan, replay
from satplan.repairing.execution import Execution
from satplan.repairing.outcome import Remainder, Repair, call_of

_FORBIDDEN = "forbidden "
"""No task can name a predicate so."""


class Events(NamedTuple):
    """What has happened since the plan was made, in the order in which it is taken in."""

    done: int
    finished: Sequence[str]
    pinned: Sequence[str]
    observed: Sequence[str]
    goals: Sequence[str]
    dropped_goals: Sequence[str]
    forbidden: Sequence[str]


def repairs_after(plan: Source, events: Events, thorough: bool, model: Model) -> Iterator[Repair]:
    execution = Execution(model, plan)
    execution.advance(events.done)
    for action in execution.in_plan_order(events.finished):
        execution.finish(action)
    for action in events.pinned:
        execution.start(action)
    execution.observe(events.observed)
    execution.change_goals(events.goals, events.dropped_goals)
    execution.forbid(events.forbidden)
    yield from repairs(execution.remainder(), thorough, execution.model)


def repairs(remainder: Remainder, thorough: bool, model: Model) -> Iterator[Repair]:
    """The first has no plan yet, so that the breach is known even if time runs out."""
    # Only a worker needs NumPy and the solvers.
    from satplan.analysis.scope import Unsolvable
    from satplan.driver.job import checked_plan
    from satplan.repairing.improvement import Improver

    steps, pinned, forbidden, breach = remainder
    known = Repair(Result("gave_up"), tuple(map(model.show_step, steps)), breach)
    if breach is None:
        yield replace(known, result=Result("solved", checked_plan(model, steps, "given")))
        return
    yield known
    try:
        start = _without(forbidden, _after(steps[:pinned], model))
        improver = Improver(start, [call_of(model, step) for step in steps[pinned:]])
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


def _without(forbidden: Sequence[Atom], model: Model) -> Model:
    """Each action needs a static fact to be false, which holds for its forbidden calls."""
    actions, signatures = [], {call.signature for call in forbidden}
    for action in model.actions:
        name, args = action.call
        if (name, 0) in signatures:
            action = action._replace(precondition=And((action.precondition, FALSE)))
        elif action.call.signature in signatures:
            allowed = Not(Atom(_FORBIDDEN + name, args))
            action = action._replace(precondition=And((action.precondition, allowed)))
        actions.append(action)
    facts = [Atom(_FORBIDDEN + name, args) for name, args in forbidden if args]
    return replace(model, actions=tuple(actions), init=(*model.init, *facts))

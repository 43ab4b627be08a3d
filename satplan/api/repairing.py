"""Repairing a plan when the world changes, once or all through its execution."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from operator import attrgetter

from satplan.api.loading import PlanLike, TaskLike, model_of, plan_source, task_of
from satplan.engines.result import Result
from satplan.model.lifted import Model
from satplan.model.request import Limits, UsageError
from satplan.model.source import Source
from satplan.plans.plan import checked_plan
from satplan.readers.plan import plan_warnings
from satplan.repairing.execution import Execution, Time, exact_time, listed
from satplan.repairing.outcome import News, Remainder, Repair
from satplan.repairing.rescheduling import Rescheduler
from satplan.runtime.supervisor import run_anytime

TOO_NESTED = "no plan keeps its terms within the nesting limit"
NONE_FOUND = "no plan was found, and the states are too many to prove that there is none"
TOO_TIGHT = "no plan was found that has 0.01 between dependent events"


def repair(
    task: TaskLike,
    plan: PlanLike,
    *,
    done: int | None = None,
    at: Time | None = None,
    finished: Iterable[str] = (),
    pin: Iterable[str] = (),
    abandon: Iterable[str] = (),
    observe: Iterable[str] = (),
    goals: Iterable[str] = (),
    drop_goals: Iterable[str] = (),
    forbid: Iterable[str] = (),
    time_limit: float | None = None,
    memory_limit: int | None = None,
) -> Repair:
    """The plan for the rest of the job that adds and drops the fewest actions.

    The first `done` actions and those `finished` have run, those in `pin` are under way, and the
    facts and values in `observe` were seen after that. With a `time_limit`, the search goes on
    until the least change is proven. Bad names and limits are outcomes, as they are for `solve`.

    A timed plan stands at the time `at`. Actions under way go on, but for those in `abandon`.
    """
    task = task_of(task)
    if done is not None and done < 0:
        raise UsageError("the number of actions done cannot be negative")
    lists = map(listed, (finished, pin, abandon, observe, goals, drop_goals, forbid))
    news = News(done, None if at is None else exact_time(at), *lists)
    search = partial(repairs_after, plan_source(plan), news, time_limit is not None)
    return run_anytime(task, search, Limits(time_limit, memory_limit), _outcome, attrgetter("plan"))


class Monitor(Execution):
    """A plan that is followed as it is carried out. Names are written as the task writes them.

    A method raises `InputError`, and changes nothing, if it is told something impossible.
    """

    def __init__(self, task: TaskLike, plan: PlanLike) -> None:
        super().__init__(model_of(task), plan_source(plan), News())

    def repair(self, time_limit: float | None = None, memory_limit: int | None = None) -> Repair:
        """Repairs the plan as `repair` does, and follows the new one if there is one."""
        rest, limits = self._review(), Limits(time_limit, memory_limit)
        search = partial(repairs, rest, time_limit is not None)
        found = run_anytime(rest.task, search, limits, _outcome, attrgetter("plan"))
        if found.plan and rest.breach:
            self._dispatcher.follow(found.plan)
            self.remainder = rest._replace(breach=None)
        return found


def _outcome(best: Repair | None, run: Result) -> Repair:
    if best is None:
        return Repair(run)
    run = replace(run, diagnostics=(*run.diagnostics, *best.result.diagnostics))
    if best.plan and best.change < best.lower_bound:
        reason = f"a checked plan contradicts the lower bound of {best.lower_bound} on its change"
        run = replace(run, status="internal_error", reason=reason)
    if run.status == "internal_error":
        return replace(best, result=replace(run, plan=best.plan), lower_bound=0)
    if run.status != "solved" and best.plan is None:
        return replace(best, result=run)
    own = best.result
    result = replace(run, status=own.status, plan=own.plan, reason=own.reason or run.reason)
    return replace(best, result=result)


def repairs_after(plan: Source, news: News, thorough: bool, model: Model) -> Iterator[Repair]:
    rest, warnings = Execution(model, plan, news).remainder, plan_warnings(plan, model)
    for found in repairs(rest, thorough, rest.task):
        yield replace(found, result=replace(found.result, diagnostics=warnings))


def repairs(rest: Remainder, thorough: bool, task: Model) -> Iterator[Repair]:
    """Ever better repairs. The first has no plan, so the breach is known if time runs out."""
    # Only a worker needs NumPy and the solvers.
    from satplan.analysis.scope import Unsolvable
    from satplan.repairing.improvement import Improver

    old, scheduler = tuple(map(task.show_step, rest.steps)), None
    reason = TOO_NESTED if task.truncated else NONE_FOUND
    known = Repair(Result("gave_up", reason=reason), old, rest.breach)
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

"""Procedural nets of plans, with their times and pictures."""

from dataclasses import replace
from functools import partial

from satplan.api.loading import PlanLike, TaskLike, model_of, plan_source, task_of
from satplan.api.reordering import TIME_LIMIT, Effort, Shortened, reordered
from satplan.api.solving import solve
from satplan.engines.result import Result
from satplan.model.lifted import Model
from satplan.model.request import Request
from satplan.model.source import Source, TaskText
from satplan.plans.retiming import net_of_valid_plan
from satplan.plans.schedule import Schedule
from satplan.plans.timed_validation import WrittenTimedPlan
from satplan.plans.validation import WrittenPlan
from satplan.readers import collector_paused
from satplan.render.procedural import PlanRejected, ProceduralNet
from satplan.runtime.interrupts import Interrupted
from satplan.runtime.supervisor import confined, run_errand
from satplan.transforms.restrictions import with_just


def net(
    task: TaskLike, plan: PlanLike, *, reorder: bool = False, time_limit: float = TIME_LIMIT
) -> ProceduralNet:
    """De-orders a plan. With `reorder`, it looks for the order that ends soonest.

    Raises `PlanRejected` for a plan that is not valid, and `InputError` for bad input. Ctrl-C
    during re-ordering raises `Interrupted`, whose `answer` is the best net so far.
    """
    Request(time_limit=time_limit)
    task, source = task_of(task), plan_source(plan)
    given = confined(partial(_deordered, task, source))
    if not reorder:
        return ProceduralNet.of(given)
    if given.temporal:
        return _rearranged(task, source, given, time_limit)
    first = Shortened(given, Effort("unfinished", given.makespan))
    try:
        best, run = run_errand(task, partial(reordered, source), time_limit)
    except Interrupted as stop:
        raise Interrupted(stop.result, shortened_net(stop.answer or first, stop.result)) from None
    return shortened_net(best or first, run)


def shortened_net(best: Shortened, run: Result) -> ProceduralNet:
    fault = run.status == "internal_error"
    effort = Effort("unfinished", best.effort.first_length) if fault else best.effort
    return ProceduralNet.of(best.schedule, replace(effort, stopped=run.reason, faulty=fault))


@collector_paused()
def _deordered(task: Model | TaskText, source: Source) -> Schedule:
    model = model_of(task)
    if model.temporal:
        timed = WrittenTimedPlan(model, source)
        if not (findings := timed.judge()).valid:
            raise PlanRejected(findings)
        return net_of_valid_plan(timed.course, source).schedule
    written = WrittenPlan(model, source)
    findings, trace = written.judge()
    if trace is None or not findings.valid:
        raise PlanRejected(findings)
    return written.net().schedule


def _rearranged(
    task: Model | TaskText, source: Source, given: Schedule, time_limit: float
) -> ProceduralNet:
    """Durative actions are re-ordered by the planner, in a task that has only them."""

    def net_after(run: Result) -> ProceduralNet:
        best = given
        if run.plan and run.plan.schedule.makespan < given.makespan:
            best = confined(partial(_deordered, task, plan_source(run)))
        least = run.lower_bounds.get("makespan")
        if least == best.makespan:
            return shortened_net(Shortened(best, Effort("shortest", given.makespan, least)), run)
        if run.status == "unsolvable" or not run.reason:
            run = replace(run, reason="no shorter one was found with dependent events 0.01 apart")
        return shortened_net(Shortened(best, Effort("unfinished", given.makespan)), run)

    try:
        own = confined(partial(_own_task, task, source))
        run = solve(own, optimize="makespan", time_limit=time_limit)
    except Interrupted as stop:
        raise Interrupted(stop.result, net_after(stop.result)) from None
    return net_after(run)


def _own_task(task: Model | TaskText, source: Source) -> Model:
    model = model_of(task)
    return with_just(model, [timed.step for timed in WrittenTimedPlan(model, source).steps]).model

"""The net of a written plan: its de-ordering, or its shortest re-ordering."""

from dataclasses import replace
from functools import partial

from satplan.api.loading import PlanLike, TaskLike, model_of, plan_source, task_of
from satplan.api.procedural_net import ProceduralNet
from satplan.api.reordering import TIME_LIMIT, after, reordered
from satplan.api.solving import solve
from satplan.engines.result import Result
from satplan.model.lifted import Model, Step
from satplan.model.request import Limits
from satplan.model.source import Source, TaskText
from satplan.plans.reordering import Optimality
from satplan.plans.schedule import Schedule
from satplan.plans.validation import Findings, WrittenPlan
from satplan.readers import collector_paused
from satplan.render.findings import findings_data, findings_text
from satplan.render.reports import Report
from satplan.runtime.interrupts import Interrupted
from satplan.runtime.supervisor import confined, run_anytime
from satplan.transforms.restrictions import with_just


class PlanRejected(ValueError):
    """The refusal of an invalid plan, which has no net."""

    def __init__(self, findings: Findings) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return findings_text(self.findings)


def net(
    task: TaskLike, plan: PlanLike, *, reorder: bool = False, time_limit: float = TIME_LIMIT
) -> ProceduralNet:
    """De-orders a plan. With `reorder`, it looks for the order that ends soonest.

    Raises `PlanRejected` for a plan that is not valid, and `InputError` for bad input. Ctrl-C
    during re-ordering raises `Interrupted`, whose `answer` is the best net so far.
    """
    limits, task, source = Limits(time_limit), task_of(task), plan_source(plan)
    given = confined(partial(_deordered, task, source))
    if not reorder:
        return ProceduralNet.of(given)
    if given.temporal:
        return _replanned(task, given, time_limit)
    first = ProceduralNet.of(given, Optimality("unfinished", given.makespan))
    algorithm = partial(reordered, source)
    return run_anytime(task, algorithm, limits, lambda best, run: after(run, best or first))


def rejection_report(rejection: PlanRejected) -> Report:
    advice = "\n\nTry `satplan validate --fix`." if rejection.findings.conflicts else ""
    return Report(
        "invalid", lambda: findings_data(rejection.findings), lambda: f"{rejection}{advice}"
    )


@collector_paused()
def _deordered(task: Model | TaskText, source: Source) -> Schedule:
    written = WrittenPlan(model_of(task), source)
    if not written.findings.valid:
        raise PlanRejected(written.findings)
    return written.net()


def _replanned(task: Model | TaskText, given: Schedule, time_limit: float) -> ProceduralNet:
    """The re-ordering of durative actions, by the planner in a task that has only them."""

    def net_after(run: Result) -> ProceduralNet:
        best = given
        if run.plan and run.plan.schedule.makespan < given.makespan:
            best = confined(partial(_deordered, task, plan_source(run)))
        effort = Optimality("unfinished", given.makespan)
        if run.lower_bounds.get("makespan") == best.makespan:
            effort = Optimality("shortest", given.makespan, best.makespan)
        elif run.status == "unsolvable" or not run.reason:
            run = replace(run, reason="no shorter one was found with dependent events 0.01 apart")
        return after(run, ProceduralNet.of(best, effort))

    try:
        own = confined(partial(_own_task, task, given.instances))
        run = solve(own, optimize="makespan", time_limit=time_limit)
    except Interrupted as stop:
        raise Interrupted(stop.result, net_after(stop.result)) from None
    return net_after(run)


def _own_task(task: Model | TaskText, steps: tuple[Step, ...]) -> Model:
    return with_just(model_of(task), steps).model

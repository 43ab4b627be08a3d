"""Checking any planner's plan, and mending its conflicts."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal

from satplan.api.loading import PlanLike, TaskLike, model_of, plan_source, task_of
from satplan.api.nets import shortened_net
from satplan.api.reordering import TIME_LIMIT, Shortened, mended, retimed
from satplan.engines.result import Result
from satplan.model.lifted import Model
from satplan.model.request import Request
from satplan.model.source import Source, TaskText
from satplan.plans.findings import Findings
from satplan.plans.schedule import Schedule
from satplan.plans.timed_validation import WrittenTimedPlan
from satplan.plans.validation import WrittenPlan
from satplan.readers import collector_paused
from satplan.render.procedural import ProceduralNet
from satplan.render.validation import Validation
from satplan.runtime.interrupts import Interrupted
from satplan.runtime.supervisor import confined, run_errand


def validate(
    task: TaskLike, plan: PlanLike, *, fix: bool = False, time_limit: float = TIME_LIMIT
) -> Validation:
    """Replays an ordered, parallel or timed plan, and lists its conflicts.

    `fix` also sequences conflicting actions and regroups the plan, within `time_limit` seconds.
    For durative actions it gives them new times instead.
    Raises `InputError` for bad input. Ctrl-C during a fix raises `Interrupted`, whose `answer` is
    the `Validation` so far.
    """
    Request(time_limit=time_limit)
    task, source = task_of(task), plan_source(plan)
    findings = confined(partial(_judged, task, source))
    if not fix:
        return Validation("valid" if findings.valid else "invalid", findings)
    errand: Callable[..., Iterable[object]] = mended if findings.makespan is None else retimed
    try:
        return _fixed(findings, *run_errand(task, partial(errand, source), time_limit))
    except Interrupted as stop:
        raise Interrupted(stop.result, _fixed(findings, stop.answer, stop.result)) from None


def _fixed(findings: Findings, best: object, run: Result) -> Validation:
    status: Literal["valid", "invalid"] = "valid" if findings.valid else "invalid"
    fixed = None
    if isinstance(best, Shortened | Schedule):
        fixed = ProceduralNet.of(best) if isinstance(best, Schedule) else shortened_net(best, run)
    if run.status == "internal_error":
        return Validation("internal_error", findings, fixed, True if fixed else None, run.reason)
    if fixed:
        return Validation("valid" if findings.valid else "fixed", findings, fixed, fixable=True)
    if best == "impossible":
        reason = "no order of the concurrent actions makes the plan hold"
        return Validation(status, findings, fixable=False, reason=reason)
    if findings.makespan is not None:
        reason = run.reason or "no times were found at which these actions hold"
        return Validation(status, findings, reason=reason)
    reason = (
        f"no order was found, though one may exist: {run.reason or 'there are too many to try'}"
    )
    return Validation(status, findings, reason=reason)


@collector_paused()
def _judged(task: Model | TaskText, source: Source) -> Findings:
    model = model_of(task)
    if model.temporal:
        return WrittenTimedPlan(model, source).judge()
    return WrittenPlan(model, source).judge()[0]

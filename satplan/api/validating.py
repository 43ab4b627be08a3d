"""Validating any planner's plan, and fixing its conflicts."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from satplan.api.loading import PlanLike, TaskLike, model_of, plan_source, task_of
from satplan.api.nets import TIME_LIMIT, after, picked, shortened
from satplan.api.procedural_net import ProceduralNet
from satplan.engines.result import Result
from satplan.model.lifted import Model
from satplan.model.request import Limits
from satplan.model.source import Source, TaskText
from satplan.plans.fitting import Misfit
from satplan.plans.replay import InvalidPlan, replay
from satplan.plans.retiming import retimings
from satplan.plans.sequencing import Reading
from satplan.plans.validation import Findings, WrittenPlan
from satplan.readers import collector_paused
from satplan.render.findings import findings_data, findings_text
from satplan.render.nets import effort_data, effort_lines, net_data, plan_lines
from satplan.render.reports import Report
from satplan.render.text import summary
from satplan.runtime.supervisor import confined, run_anytime


@dataclass(frozen=True)
class Validation:
    """The verdict on a plan, with its fix if one was asked for."""

    status: Literal["valid", "invalid", "fixed", "internal_error"]
    findings: Findings
    """Of the plan as it was given."""
    fixed: ProceduralNet | None = None
    fixable: bool | None = None
    """Whether some order of the concurrent actions holds. None if that is not known."""
    reason: str | None = None
    """Why the plan was not fixed."""


def validate(
    task: TaskLike, plan: PlanLike, *, fix: bool = False, time_limit: float = TIME_LIMIT
) -> Validation:
    """Replays an ordered, parallel or timed plan, and lists its conflicts.

    `fix` also sequences conflicting actions and regroups the plan, within `time_limit` seconds.
    For durative actions it gives them new times instead.
    Raises `InputError` for bad input. Ctrl-C during a fix raises `Interrupted`, whose `answer` is
    the `Validation` so far.
    """
    limits, task, source = Limits(time_limit), task_of(task), plan_source(plan)
    findings = confined(partial(_findings, task, source))
    if not fix:
        return Validation("valid" if findings.valid else "invalid", findings)
    return run_anytime(task, partial(fixes, source), limits, partial(_fixed, findings))


@collector_paused()
def _findings(task: Model | TaskText, source: Source) -> Findings:
    return WrittenPlan(model_of(task), source, linked=False).findings


def fixes(plan: Source, model: Model) -> Iterator[ProceduralNet | Literal["impossible"]]:
    """Ever shorter valid nets of any plan's actions: in time if it is timed, or else in steps."""
    written = WrittenPlan(model, plan)
    if model.temporal:
        best = None
        for schedule in retimings(model, written.steps):
            if best is None or schedule.makespan < best.makespan:
                yield ProceduralNet.of(best := schedule)
        return
    readings, holds, decided = written.linearisation()
    if holds and "constraints" in model.features:
        # The search knows nothing of them, so the written order comes first.
        if _holds(model, as_written := list(enumerate(timed.step for timed in written.steps))):
            readings = as_written
        holds, decided = _holds(model, readings), False
    if holds:
        order = [line for line, _ in readings]
        is_timed = written.form == "timed" or model.calendars
        durations = picked(written.durations, order) if is_timed else None
        trace = replay(model, [step for _, step in readings])
        with suppress(Misfit):
            yield from shortened(written, trace, durations, [written.spans[line] for line in order])
    elif decided:
        yield "impossible"


def _holds(model: Model, readings: list[Reading]) -> bool:
    with suppress(InvalidPlan):
        return bool(replay(model, [step for _, step in readings]))
    return False


def _fixed(
    findings: Findings, best: ProceduralNet | Literal["impossible"] | None, run: Result
) -> Validation:
    fixed = after(run, best) if isinstance(best, ProceduralNet) else None
    if run.status == "internal_error":
        return Validation("internal_error", findings, fixed, True if fixed else None, run.reason)
    if fixed:
        return Validation("valid" if findings.valid else "fixed", findings, fixed, fixable=True)
    if best:
        reason = "no order of the concurrent actions makes the plan hold"
    elif findings.off_calendar and not run.reason:
        reason = "in this order the actions do not fit the calendars; `solve` looks for another"
    elif findings.temporal:
        reason = run.reason or "no times were found at which these actions hold"
    else:
        why = run.reason or "there are too many to try"
        reason = f"no order was found, though one may exist: {why}"
    fixable = False if best else None
    return Validation("valid" if findings.valid else "invalid", findings, None, fixable, reason)


def validation_report(result: Validation, fix: bool) -> Report:
    """The report of `satplan validate`. With `fix`, it says what came of that."""
    findings, fixed = result.findings, result.fixed
    timed = findings.form == "timed" or bool(fixed and fixed.has_windows)

    def fix_data() -> dict[str, Any]:
        data = {"fixable": result.fixable, "reason": result.reason}
        if fixed is None:
            return data
        whole = net_data(fixed)
        shown = {name: whole[name] for name in ("plan", "steps", "step_count", "makespan")}
        return data | shown | {"fixed_plan": plan_lines(fixed, timed)} | effort_data(fixed.effort)

    def fix_lines() -> list[str]:
        if fixed is None:
            return [f"Not fixed: {result.reason}."]
        lead = "Fixed" if not findings.valid else "Re-timed" if fixed.temporal else "Regrouped"
        proof = effort_lines(fixed.effort, "sequencing of the concurrent actions")
        return [f"{lead}: {summary(fixed, timed)}.", *proof, "", *plan_lines(fixed, timed)]

    return Report(
        result.status,
        lambda: findings_data(findings) | (fix_data() if fix else {}),
        lambda: "\n".join([findings_text(findings), *(["", *fix_lines()] if fix else [])]),
        plan_file=(lambda: "\n".join([*plan_lines(fixed, timed), ""])) if fixed else None,
        net=fixed,
    )

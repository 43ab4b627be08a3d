"""satplan's outcomes as unified-planning's results, which claim no more than was proven."""

from unified_planning.engines import (
    LogLevel,
    LogMessage,
    PlanGenerationResult,
    ValidationResult,
    ValidationResultStatus,
)
from unified_planning.engines import PlanGenerationResultStatus as Outcome
from unified_planning.plans import Plan as TheirPlan
from unified_planning.plans import PlanKind

from satplan.engines.result import Result, Status
from satplan.up.plans import Inexact, measures, their_plan
from satplan.up.translation import Translation
from satplan.up.verdicts import Invalid, Unknown, verdict

_OUTCOMES: dict[Status, Outcome] = {
    "solved": Outcome.SOLVED_SATISFICING,
    "unsolvable": Outcome.UNSOLVABLE_PROVEN,
    "gave_up": Outcome.UNSOLVABLE_INCOMPLETELY,
    "no_plan_within_horizon": Outcome.UNSOLVABLE_INCOMPLETELY,
    "interrupted": Outcome.UNSOLVABLE_INCOMPLETELY,
    "out_of_memory": Outcome.MEMOUT,
    "timeout": Outcome.TIMEOUT,
    "error": Outcome.UNSUPPORTED_PROBLEM,
    "unsupported": Outcome.UNSUPPORTED_PROBLEM,
    "internal_error": Outcome.INTERNAL_ERROR,
}
_IN_TIME = "by PDDL 2.1's rules, under which an event cannot read what another writes at once"


def planless(engine: str, result: Result) -> PlanGenerationResult:
    metrics = {name: str(value) for name, value in result.stats.items() if name != "seconds"}
    level = LogLevel.INFO if result.plan or result.status == "unsolvable" else LogLevel.WARNING
    log = [LogMessage(level, result.reason)] if result.reason else []
    return PlanGenerationResult(_OUTCOMES[result.status], None, engine, metrics, log)


def generation(
    engine: str, task: Translation, result: Result, kind: PlanKind | None
) -> PlanGenerationResult:
    answer = planless(engine, result)
    if result.plan:
        try:
            answer.plan = their_plan(task, result.plan, kind)
        except Inexact as reason:
            return planless(engine, Result("gave_up", reason=str(reason), stats=result.stats))
        answer.metrics["found_by"] = result.plan.engine
    if not task.model.temporal:
        # Actions that take no time have no makespan in unified-planning.
        proven = set(result.optimal) - {"makespan"}
        if len(task.problem.quality_metrics) == 1 and proven.issuperset(task.metrics):
            answer.status = Outcome.SOLVED_OPTIMALLY
    elif result.status == "unsolvable":
        answer.status = Outcome.UNSOLVABLE_INCOMPLETELY
        answer.log_messages.append(LogMessage(LogLevel.INFO, f"there is no plan {_IN_TIME}"))
    elif "makespan" in result.optimal:
        answer.log_messages.append(LogMessage(LogLevel.INFO, f"no plan ends sooner {_IN_TIME}"))
    return answer


def validation(engine: str, task: Translation, plan: TheirPlan) -> ValidationResult:
    found = verdict(task, plan)
    if isinstance(found, Unknown):
        return undecided(engine, found.message)
    if isinstance(found, Invalid):
        status, log = ValidationResultStatus.INVALID, [LogMessage(LogLevel.INFO, found.message)]
        return ValidationResult(status, engine, log, None, found.reason, found.action)
    values = measures(task, plan, found.cost)
    scores = {metric: values[name] for name, metric in task.metrics.items() if name in values}
    return ValidationResult(ValidationResultStatus.VALID, engine, [], scores or None)


def undecided(engine: str, reason: str) -> ValidationResult:
    log = [LogMessage(LogLevel.WARNING, reason)]
    return ValidationResult(ValidationResultStatus.UNKNOWN, engine, log)

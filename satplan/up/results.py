"""Plans and results in unified-planning's classes. They claim no more than was proven."""

from collections.abc import Iterator
from fractions import Fraction

from unified_planning.engines import (
    LogLevel,
    LogMessage,
    PlanGenerationResult,
    ValidationResult,
    ValidationResultStatus,
)
from unified_planning.engines import PlanGenerationResultStatus as Outcome
from unified_planning.model import AbstractProblem
from unified_planning.plans import PartialOrderPlan, PlanKind, SequentialPlan, TimeTriggeredPlan
from unified_planning.plans import Plan as TheirPlan

from satplan.engines.result import Result, Status
from satplan.model.source import InputError
from satplan.plans.plan import Plan
from satplan.plans.retiming import retimings
from satplan.plans.schedule import Schedule
from satplan.plans.simulation import timed_steps
from satplan.transforms.restrictions import with_write_locks
from satplan.up.translation import Translation
from satplan.up.validator import instances_of, validity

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
    for name in task.valueless if result.status == "unsolvable" else ():
        hint = f"`{name}` has no initial value, so nothing can read or increase it at first"
        answer.log_messages.append(LogMessage(LogLevel.WARNING, hint))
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
    elif "cost" in result.optimal:
        answer.log_messages.append(LogMessage(LogLevel.INFO, f"no plan is better {_IN_TIME}"))
    return answer


def validation(engine: str, problem: AbstractProblem, plan: TheirPlan) -> ValidationResult:
    try:
        task = Translation(problem)
        status, message, reason, action, cost = validity(task, plan)
    except InputError as error:
        log = [LogMessage(LogLevel.WARNING, error.diagnostics[0].message)]
        return ValidationResult(ValidationResultStatus.UNKNOWN, engine, log)
    if cost is None:
        level = LogLevel.INFO if status == ValidationResultStatus.INVALID else LogLevel.WARNING
        return ValidationResult(status, engine, [LogMessage(level, message)], None, reason, action)
    values = measures(task, plan, cost)
    scores = {metric: values[name] for name, metric in task.metrics.items() if name in values}
    return ValidationResult(status, engine, [], scores or None)


class Inexact(Exception):
    """A timed plan of satplan's that does not hold by unified-planning's rules."""


def lines_of(task: Translation, plan: TheirPlan) -> list[str]:
    """The plan as a file has it, without the actions that the problem no longer has."""
    show = task.model.show_step
    if plan.kind != PlanKind.TIME_TRIGGERED_PLAN or not task.model.temporal:
        return [show(step) for step in map(task.step, instances_of(plan)) if step]

    def clock(time: Fraction) -> str:
        return f"{float(max(time, Fraction(0)) * task.durations.scale):.6f}"

    return [
        f"{clock(start)}: {show(step)}" + ("" if duration is None else f" [{clock(duration)}]")
        for start, instance, duration in plan.timed_actions
        if (step := task.step(instance))
    ]


def their_plan(task: Translation, plan: Plan, kind: PlanKind | None) -> TheirPlan:
    """The plan as that `kind`, or time-triggered for a temporal problem. Raises `Inexact`."""
    if task.model.temporal:
        return _time_triggered(task, plan)
    actions, environment = list(map(task.instance, plan.instances)), task.problem.environment
    if kind != PlanKind.PARTIAL_ORDER_PLAN:
        return SequentialPlan(actions, environment)
    successors: dict[object, list[object]] = {action: [] for action in actions}
    for edge in plan.net.edges:
        successors[actions[edge.source]].append(actions[edge.target])
    return PartialOrderPlan(successors, environment)


def measures(task: Translation, plan: TheirPlan, cost: Fraction) -> dict[str, int | Fraction]:
    """The plan's measures, as unified-planning counts them: a timed effect can end the makespan."""
    values: dict[str, int | Fraction] = {"cost": cost, "actions": len(instances_of(plan))}
    if plan.kind == PlanKind.TIME_TRIGGERED_PLAN:
        ends = [start + (duration or 0) for start, _, duration in plan.timed_actions]
        values["makespan"] = max([0, *ends, *(at.time for at in task.model.timed_literals)])
    return {name: int(value) if value.denominator == 1 else value for name, value in values.items()}


def _time_triggered(task: Translation, plan: Plan) -> TimeTriggeredPlan:
    for schedule in _schedules(task, plan):
        try:
            starts, spans = task.durations.exact(schedule)
        except ValueError:
            raise Inexact("a plan was found, but it needs its durations rounded") from None
        rows = zip(starts, map(task.instance, schedule.instances), spans, strict=True)
        timed = TimeTriggeredPlan(sorted(rows, key=lambda row: row[0]), task.problem.environment)
        if (found := validity(task, timed)).status == ValidationResultStatus.VALID:
            break
    else:
        raise Inexact(f"a plan was found by PDDL 2.1's rules, but {found.message}")
    # All events must be epsilon apart, but satplan keeps only dependent ones apart.
    epsilon = task.problem.epsilon
    if epsilon and (least := timed.extract_epsilon(task.problem) or epsilon) < epsilon:
        raise Inexact(f"a plan was found, but with events {least} apart: epsilon is {epsilon}")
    return timed


def _schedules(task: Translation, plan: Plan) -> Iterator[Schedule]:
    """The plan's own; then one in which events that write the same value do not coincide."""
    yield plan.schedule
    locked = with_write_locks(task.durations.bounded()).model
    yield from retimings(locked, timed_steps(plan.instances, plan.schedule))

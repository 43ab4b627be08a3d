"""Plans from unified-planning to satplan, and back."""

from collections.abc import Iterator
from fractions import Fraction

from unified_planning.plans import PartialOrderPlan, PlanKind, SequentialPlan, TimeTriggeredPlan
from unified_planning.plans import Plan as TheirPlan

from satplan.plans.plan import Plan
from satplan.plans.retiming import retimings
from satplan.plans.schedule import Schedule
from satplan.plans.simulation import timed_steps
from satplan.up.translation import Translation
from satplan.up.verdicts import Valid, instances_of, verdict


class Inexact(Exception):
    """A timed plan of satplan's that does not hold by unified-planning's rules."""


def lines_of(task: Translation, plan: TheirPlan) -> list[str]:
    """For a repair. Actions that the problem no longer has are left out."""
    show = task.model.show_step
    if plan.kind != PlanKind.TIME_TRIGGERED_PLAN or not task.model.temporal:
        return [show(step) for step in map(task.step, instances_of(plan)) if step]

    def clock(time: Fraction) -> str:
        return f"{float(task.durations.on_planner_clock(max(time, Fraction(0)))):.6f}"

    return [
        f"{clock(start)}: {show(step)}" + ("" if duration is None else f" [{clock(duration)}]")
        for start, instance, duration in plan.timed_actions
        if (step := task.step(instance))
    ]


def their_plan(task: Translation, plan: Plan, kind: PlanKind | None) -> TheirPlan:
    """A temporal problem's plan is time-triggered whatever the `kind`. Raises `Inexact`."""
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
    """As unified-planning counts them: a timed effect, too, can end the makespan."""
    values: dict[str, int | Fraction] = {"cost": cost, "actions": len(instances_of(plan))}
    if plan.kind == PlanKind.TIME_TRIGGERED_PLAN:
        ends = [start + (duration or 0) for start, _, duration in plan.timed_actions]
        values["makespan"] = max([0, *ends, *(at.time for at in task.model.timed_literals)])
    return {name: int(value) if value.denominator == 1 else value for name, value in values.items()}


def _time_triggered(task: Translation, plan: Plan) -> TimeTriggeredPlan:
    steps = dict(zip(plan.actions, plan.instances, strict=True))
    for schedule in _schedules(task, plan):
        order = [steps[action.name] for action in schedule.actions]
        try:
            times = task.durations.exact(order, schedule)
        except ValueError:
            raise Inexact("a plan was found, but it needs its durations rounded") from None
        rows = [
            (at, task.instance(step), span) for step, (at, span) in zip(order, times, strict=True)
        ]
        timed = TimeTriggeredPlan(sorted(rows, key=lambda row: row[0]), task.problem.environment)
        if isinstance(found := verdict(task, timed), Valid):
            return _spaced(task, timed)
        complaint = found.message
    raise Inexact(f"a plan was found by PDDL 2.1's rules, but {complaint}")


def _schedules(task: Translation, plan: Plan) -> Iterator[Schedule]:
    """The plan's own; then one in which events that write the same value do not coincide."""
    yield plan.schedule
    locked = task.locked(task.durations.bounded())
    yield from retimings(locked, timed_steps(plan.instances, plan.schedule))


def _spaced(task: Translation, plan: TimeTriggeredPlan) -> TimeTriggeredPlan:
    """satplan keeps only dependent events apart. An epsilon is for all."""
    epsilon = task.problem.epsilon
    if epsilon and (least := plan.extract_epsilon(task.problem) or epsilon) < epsilon:
        raise Inexact(f"a plan was found, but with events {least} apart: epsilon is {epsilon}")
    return plan

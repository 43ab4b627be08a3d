"""Results as people read them, and the plan file that other tools read."""

from collections.abc import Sequence
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache

from satplan.engines.result import Result
from satplan.model.request import Measure
from satplan.plans.plan import Plan
from satplan.plans.schedule import Schedule
from satplan.render.reasoning import chunk_lines, dead_end_lines, trace_lines

HEADLINES = {
    "unsolvable": "Unsolvable",
    "gave_up": "Gave up",
    "no_plan_within_horizon": "No plan within the horizon",
    "out_of_memory": "Out of memory",
    "timeout": "No plan found",
    "interrupted": "No plan found",
    "internal_error": "Internal error",
}
_LEAST = {
    "steps": "fewest steps",
    "actions": "fewest actions",
    "cost": "least cost",
    "makespan": "least makespan",
}


def number(value: Fraction) -> str:
    """Exact for every sum of decimal numbers."""
    with localcontext(prec=len(str(value.numerator)) + value.denominator.bit_length()):
        return f"{Decimal(value.numerator) / value.denominator:f}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def timed_lines(schedule: Schedule) -> list[str]:
    """As temporal planners write plans: three decimals, and more where a time needs them."""

    @cache
    def decimals(value: Fraction) -> str:
        whole, _, part = number(value).partition(".")
        return f"{whole}.{part:0<3}"

    rows = [(schedule.times[at].earliest, schedule.actions[at]) for at in schedule.by_start]
    return [f"{decimals(start)}: {each.name} [{decimals(each.duration)}]" for start, each in rows]


def written_actions(plan: Plan) -> Sequence[str]:
    return timed_lines(plan.schedule) if plan.schedule.temporal else plan.actions


def plan_file(plan: Plan) -> str:
    kind = "general" if plan.general_cost else "unit"
    end = [f"; makespan = {number(plan.schedule.makespan)}"] if plan.schedule.temporal else []
    return "\n".join(
        [*written_actions(plan), *end, f"; cost = {number(plan.cost)} ({kind} cost)\n"]
    )


def result_text(result: Result, explain: bool = False, timeline: bool = False) -> str:
    lines = ["Trace:", *trace_lines(result.trace), ""] if result.trace else []
    plan = result.plan
    if plan is None:
        lines.append(f"{HEADLINES.get(result.status, 'Error')}: {result.reason}.")
        lines += dead_end_lines(result.dead_end) if result.dead_end else []
        if result.status in ("unsolvable", "no_plan_within_horizon"):
            lines.append("`satplan explain` says why a task has no plan, and how to get one.")
        return "\n".join(lines)
    if result.status == "internal_error":
        lines += [f"Internal error: {result.reason}.", f"This plan holds: {plan_size(plan)}."]
    else:
        lines += [f"Solved: {plan_size(plan)}.", *_proofs(result, plan)]
    if plan.actions:
        lines += ["", "In order:", *listed_actions(plan)]
        if not plan.schedule.temporal:
            lines += parallel_lines(plan)
        lines += _details(plan, explain, timeline)
    for place, further in enumerate(result.further_plans, 2):
        lines += ["", f"Solution {place}: {plan_size(further)}.", *listed_actions(further)]
        lines += _details(further, explain, timeline)
    return "\n".join(lines)


def proven(measures: Sequence[Measure], plan: Plan) -> list[str]:
    """Without stated costs, the least cost is only the fewest actions again."""
    return [_LEAST[measure] for measure in measures if measure != "cost" or plan.general_cost]


def listed_actions(plan: Plan) -> list[str]:
    if plan.schedule.temporal:
        return [f"  {line}" for line in timed_lines(plan.schedule)]
    return numbered(plan.actions)


def parallel_lines(plan: Plan) -> list[str]:
    return ["", "In parallel:", *numbered([" | ".join(step) for step in plan.steps])]


def _details(plan: Plan, explain: bool, timed: bool) -> list[str]:
    lines = []
    if timed or plan.schedule.timed:
        # That module builds on this one, and most runs do not need it.
        from satplan.render.nets import timeline

        lines += ["", "In time:", timeline(plan.schedule)]
    return lines + (["", "In chunks:", *chunk_lines(plan)] if explain else [])


def plan_size(plan: Plan) -> str:
    cost = number(plan.cost)
    end = f", makespan {number(plan.schedule.makespan)}" if plan.schedule.timed else ""
    return f"{extent(plan.schedule)}, cost {cost}{end}"


def extent(schedule: Schedule) -> str:
    """Parallel steps say nothing of a temporal plan."""
    actions = counted(len(schedule.actions), "action")
    if schedule.temporal:
        return actions
    return f"{actions} in {counted(len(schedule.layers), 'parallel step')}"


def _proofs(result: Result, plan: Plan) -> list[str]:
    lines = []
    for lead, measures in (
        ("Proven", result.optimal),
        ("Proven among plans within the horizon", result.optimal_within_horizon),
    ):
        if shown := proven(measures, plan):
            lines.append(f"{lead}: {', '.join(shown)}.")
    if result.reason and result.plans_wanted > 1:
        lines.append(f"Listed {counted(len(result.further_plans) + 1, 'plan')}: {result.reason}.")
    elif result.reason:
        known = result.lower_bounds.items()
        bounds = ", ".join(f"{name} {number(value)}" for name, value in known if value)
        lines.append(f"Stopped before a proof: {result.reason}. Lower bounds: {bounds or 'none'}.")
    return lines


def numbered(items: Sequence[str]) -> list[str]:
    width = len(str(len(items)))
    return [f"  {place:>{width}}. {item}" for place, item in enumerate(items, 1)]

"""Results as people read them, and the plan file that other tools read."""

from decimal import Decimal, localcontext
from fractions import Fraction

from satplan.driver.result import Plan, Result

_HEADLINES = {
    "unsolvable": "Unsolvable",
    "gave_up": "Gave up",
    "no_plan_within_horizon": "No plan within the horizon",
    "out_of_memory": "Out of memory",
    "timeout": "No plan found",
    "interrupted": "No plan found",
    "internal_error": "Internal error",
}
_LEAST = {"steps": "fewest steps", "actions": "fewest actions", "cost": "least cost"}


def number(value: Fraction) -> str:
    """Exact for every sum of decimal numbers."""
    with localcontext(prec=len(str(value.numerator)) + value.denominator.bit_length()):
        return f"{Decimal(value.numerator) / value.denominator:f}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def plan_file(plan: Plan) -> str:
    kind = "general" if plan.general_cost else "unit"
    return "\n".join([*plan.actions, f"; cost = {number(plan.cost)} ({kind} cost)\n"])


def result_text(result: Result) -> str:
    plan = result.plan
    if plan is None:
        return f"{_HEADLINES.get(result.status, 'Error')}: {result.reason}."
    steps = plan.steps
    lines = [
        f"Solved: {counted(len(plan.actions), 'action')} in "
        f"{counted(len(steps), 'parallel step')}, cost {number(plan.cost)}.",
        *_proofs(result, plan),
    ]
    if plan.actions:
        lines += ["", "In order:", *_numbered(list(plan.actions))]
        lines += ["", "In parallel:", *_numbered([" | ".join(step) for step in steps])]
    return "\n".join(lines)


def _proofs(result: Result, plan: Plan) -> list[str]:
    lines = []
    for lead, measures in (
        ("Proven", result.optimal),
        ("Proven among plans within the horizon", result.optimal_within_horizon),
    ):
        if shown := [_LEAST[m] for m in measures if m != "cost" or plan.general_cost]:
            lines.append(f"{lead}: {', '.join(shown)}.")
    if result.reason:
        bounds = ", ".join(f"{name} {number(value)}" for name, value in result.lower_bounds.items())
        lines.append(f"Stopped before a proof: {result.reason}. Lower bounds: {bounds or 'none'}.")
    return lines


def _numbered(items: list[str]) -> list[str]:
    width = len(str(len(items)))
    return [f"  {place:>{width}}. {item}" for place, item in enumerate(items, 1)]

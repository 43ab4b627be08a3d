"""What a command has to say, for the command line and the service alike."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from sys import float_info
from typing import Any, NamedTuple

from satplan.engines.gap import Gap
from satplan.engines.ledger import Verdict
from satplan.engines.result import REFUSALS, Result
from satplan.meansends.reasoning import DeadEnd
from satplan.model.numeric import show_number
from satplan.model.source import Diagnostic, InputError, describe
from satplan.plans.deordering import Edge
from satplan.plans.plan import Plan
from satplan.plans.schedule import Schedule
from satplan.readers.report import counted
from satplan.render.text import plan_file, timed_lines


def plain(value: Any) -> Any:
    """A value as JSON holds it. Numbers are rounded once, here, so 0.1 + 0.2 prints as 0.3.

    One that is too large for a double becomes a string.
    """
    if isinstance(value, Fraction):
        if abs(value) > float_info.max:
            return show_number(value)
        return value.numerator if value.denominator == 1 else float(value)
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    return list(map(plain, value)) if isinstance(value, tuple | list) else value


def diagnostics_data(diagnostics: Sequence[Diagnostic]) -> dict[str, Any]:
    found = [{name: v for name, v in d._asdict().items() if name != "caret"} for d in diagnostics]
    errors = [each for each in found if each["severity"] != "warning"]
    warnings = [each for each in found if each["severity"] == "warning"]
    return ({"error": errors[0]} if errors else {}) | {"errors": errors, "warnings": warnings}


def edges_data(edges: Sequence[Edge], temporal: bool) -> list[dict[str, Any]]:
    return [
        {"from": source, "to": target, "reason": reason, "fact": fact}
        | ({"joins": joint, "lag": plain(lag)} if temporal else {})
        for source, target, reason, fact, joint, lag in edges
    ]


def timed_plan_data(schedule: Schedule) -> dict[str, Any]:
    return {"timed_plan": timed_lines(schedule)} if schedule.temporal else {}


def violations_data(counts: Mapping[str, int] | None) -> dict[str, Any]:
    return {} if counts is None else {"violated": list(counts), "violations": dict(counts)}


def plan_data(plan: Plan) -> dict[str, Any]:
    return {
        "plan": list(plan.actions),
        **timed_plan_data(plan.schedule),
        "steps": [list(step) for step in plan.steps],
        "step_count": len(plan.net.layers),
        "cost": plain(plan.cost),
        **violations_data(plan.violations),
        **(_times_data(plan.schedule) if plan.schedule.timed else {}),
        "net": {"edges": edges_data(plan.net.edges, plan.schedule.temporal)},
        "engine": plan.engine,
        "chunks": [{"to_get": list(facts), "parent": parent} for facts, parent in plan.chunks],
    }


def _times_data(schedule: Schedule) -> dict[str, Any]:
    return {
        "makespan": plain(schedule.makespan),
        "starts": [plain(times.earliest) for times in schedule.times],
        "durations": [plain(action.duration) for action in schedule.actions],
        "critical_path": list(schedule.critical_path),
    }


def _dead_end_data(dead_end: DeadEnd) -> dict[str, Any]:
    chain = [{"action": action, "to_get": list(facts)} for action, facts in dead_end.needed_by]
    return dead_end._asdict() | {"needed_by": chain}


def gap_data(gap: Gap | None) -> dict[str, Any] | None:
    return gap and {**plain(gap), "percent": plain(gap.percent)}


def result_data(result: Result) -> dict[str, Any]:
    plan, further = result.plan, [plan_data(each) for each in result.further_plans]
    return {
        "status": result.status,
        **(plan_data(plan) if plan else {}),
        **(_times_data(plan.schedule) if plan and "makespan" in result.lower_bounds else {}),
        "optimal": list(result.optimal),
        "optimal_within_horizon": list(result.optimal_within_horizon),
        "lower_bounds": plain(dict(result.lower_bounds)),
        "upper_bounds": plain(dict(result.upper_bounds)),
        "gap": gap_data(result.gap),
        **({"reason": result.reason} if result.reason else {}),
        **(diagnostics_data(result.diagnostics) if result.diagnostics else {}),
        **({"further_plans": further} if result.plans_wanted > 1 else {}),
        **({"trace": [line._asdict() for line in result.trace]} if result.trace else {}),
        **({"dead_end": _dead_end_data(result.dead_end)} if result.dead_end else {}),
        "stats": dict(result.stats),
    }


class Report(NamedTuple):
    """A result as JSON, as text and as files. Each form is made only when it is asked for."""

    status: str
    fields: Callable[[], dict[str, Any]]
    words: Callable[[], str]
    diagnostics: Sequence[Diagnostic] = ()
    """For standard error."""
    plan_file: Callable[[], str] | None = None
    net: Schedule | None = None

    def data(self) -> dict[str, Any]:
        return {"status": self.status, **self.fields()}

    def text(self) -> str:
        """Of a refusal, the diagnostics say all."""
        return "" if self.diagnostics and self.status in REFUSALS else self.words()

    def with_plan(self, plan: Plan | None) -> "Report":
        if plan is None:
            return self
        return self._replace(plan_file=partial(plan_file, plan), net=plan.schedule)


def refusal_report(error: InputError) -> Report:
    fields = partial(diagnostics_data, error.diagnostics)
    return Report(Verdict.refusing(error).status, fields, str, error.diagnostics)


def check_report(diagnostics: Sequence[Diagnostic]) -> Report:
    data = diagnostics_data(diagnostics)
    errors, warnings = len(data["errors"]), len(data["warnings"])
    summary = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}."
    status = data["error"]["severity"] if errors else "ok"
    return Report(status, lambda: data, lambda: "\n".join([*map(describe, diagnostics), summary]))


HEADLINES = {
    "unsolvable": "Unsolvable",
    "gave_up": "Gave up",
    "no_plan_within_horizon": "No plan within the horizon",
    "out_of_memory": "Out of memory",
    "timeout": "No plan found",
    "interrupted": "No plan found",
    "internal_error": "Internal error",
}

"""What `validate` gives, and how its command reports it."""

from dataclasses import dataclass
from typing import Any, Literal

from satplan.plans.findings import Findings
from satplan.render.findings import findings_data, findings_text
from satplan.render.nets import effort_data, effort_lines, net_data, plan_lines, summary
from satplan.render.procedural import ProceduralNet
from satplan.render.reports import Report


@dataclass(frozen=True)
class Validation:
    status: Literal["valid", "invalid", "fixed", "internal_error"]
    findings: Findings
    """Of the plan as it was given."""
    fixed: ProceduralNet | None = None
    fixable: bool | None = None
    """Whether some order of the concurrent actions holds. None if that is not known."""
    reason: str | None = None
    """Why the plan was not fixed."""


def validation_report(result: Validation, fix: bool) -> Report:
    findings = result.findings
    return Report(
        result.status,
        lambda: findings_data(findings) | (_fix_data(result) if fix else {}),
        lambda: "\n".join([findings_text(findings), *(["", *_fix_lines(result)] if fix else [])]),
        plan_file=(lambda: "\n".join([*_fixed_plan(result), ""])) if result.fixed else None,
        net=result.fixed,
    )


def _fixed_plan(result: Validation) -> list[str]:
    return plan_lines(result.fixed, result.findings.form == "timed") if result.fixed else []


def _fix_data(result: Validation) -> dict[str, Any]:
    data = {"fixable": result.fixable, "reason": result.reason}
    if result.fixed is None:
        return data
    whole = net_data(result.fixed)
    shown = {name: whole[name] for name in ("plan", "steps", "step_count", "makespan")}
    return data | shown | {"fixed_plan": _fixed_plan(result)} | effort_data(result.fixed.effort)


def _fix_lines(result: Validation) -> list[str]:
    if result.fixed is None:
        return [f"Not fixed: {result.reason}."]
    kept = "Re-timed" if result.fixed.temporal else "Regrouped"
    lead = kept if result.findings.valid else "Fixed"
    size = summary(result.fixed, with_makespan=result.findings.form == "timed")
    proof = effort_lines(result.fixed.effort, "sequencing of the concurrent actions")
    return [f"{lead}: {size}.", *proof, "", *_fixed_plan(result)]

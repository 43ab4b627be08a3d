"""What `net` and `validate` give, and how their commands report it."""

import os
from dataclasses import dataclass, fields
from typing import Any, Literal

from satplan.driver.shortening import Effort
from satplan.model.request import UsageError
from satplan.plans.schedule import Schedule
from satplan.plans.validation import Findings
from satplan.render.nets import effort_data, effort_lines, net_data, net_text, plan_lines, summary
from satplan.render.pictures.formats import Chart, Format, net_as, write_net
from satplan.render.reports import Report
from satplan.render.validation import findings_data, findings_text


@dataclass(frozen=True, repr=False)
class ProceduralNet(Schedule):
    """A schedule that prints, draws and saves itself."""

    effort: Effort | None = None
    """What came of re-ordering, if that was asked for."""

    @classmethod
    def of(cls, schedule: Schedule, effort: Effort | None = None) -> "ProceduralNet":
        given = {field.name: getattr(schedule, field.name) for field in fields(Schedule)}
        return cls(**given, effort=effort)

    def save(self, path: str | os.PathLike[str], chart: Chart = "pert") -> None:
        """The suffix is `.svg`, `.html`, `.dot`, `.mmd` or `.json`. `chart` is for SVG."""
        write_net(self, path, chart)

    def render(self, kind: Format, chart: Chart = "pert") -> str:
        """The text that `save` writes for this suffix."""
        return net_as(self, kind, chart)

    def __repr__(self) -> str:
        return net_text(self)

    def _repr_html_(self) -> str | None:
        from satplan.render.pictures.page import inline_html

        try:
            return inline_html(self)
        except UsageError:
            # Too large to draw, so the notebook shows the text.
            return None


class PlanRejected(ValueError):
    """Only a valid plan has a net."""

    def __init__(self, findings: Findings) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return findings_text(self.findings)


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


def net_report(net: ProceduralNet, status: str = "valid", brief: bool = False) -> Report:
    def words() -> str:
        proof = effort_lines(net.effort, "order of these actions")
        return "\n".join([*proof, f"{summary(net)}." if brief else net_text(net)])

    return Report(
        "internal_error" if net.effort and net.effort.faulty else status,
        lambda: net_data(net) | effort_data(net.effort),
        words,
        plan_file=lambda: "\n".join([*plan_lines(net, net.timed), ""]),
        net=net,
    )


def rejection_report(rejection: PlanRejected) -> Report:
    advice = "\n\nTry `satplan validate --fix`." if rejection.findings.conflicts else ""
    return Report(
        "invalid", lambda: findings_data(rejection.findings), lambda: f"{rejection}{advice}"
    )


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

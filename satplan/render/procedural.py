"""What `net` gives, and how its command reports it."""

import os
from dataclasses import dataclass, fields

from satplan.api.reordering import Effort
from satplan.model.request import UsageError
from satplan.plans.findings import Findings
from satplan.plans.schedule import Schedule
from satplan.render.findings import findings_data, findings_text
from satplan.render.nets import effort_data, effort_lines, net_data, net_text, plan_lines, summary
from satplan.render.pictures.formats import Chart, Format, net_as, write_net
from satplan.render.reports import Report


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

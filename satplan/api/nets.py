"""Procedural nets of plans, with their times and pictures."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import partial
from typing import TypeAlias

from satplan.api.loading import PathLike, model_of
from satplan.driver.result import Plan, Result
from satplan.driver.shortening import Effort, Shortened, reordered
from satplan.driver.supervisor import run_errand
from satplan.model.lifted import Model
from satplan.model.request import Request, UsageError
from satplan.model.source import Source, TaskText
from satplan.plans.net import Edge
from satplan.plans.schedule import Activity, CausalLink, Schedule, net_schedule
from satplan.plans.validation import Findings, WrittenPlan
from satplan.readers import collector_paused, read_source
from satplan.readers.net import damaged, read_net
from satplan.render.nets import net_text
from satplan.render.pictures.formats import Chart, Format, net_as, write_net
from satplan.render.validation import findings_text

PlanLike: TypeAlias = PathLike | Sequence[str] | Result | Plan | Source
"""A plan file, the lines of one, or what `solve` returned."""

TIME_LIMIT = 10.0
"""Seconds. Re-ordering is NP-hard, so it always has a limit."""


@dataclass(frozen=True, repr=False)
class ProceduralNet(Schedule):
    """A schedule that prints, draws and saves itself."""

    effort: Effort | None = None
    """What came of re-ordering, if that was asked for."""

    @classmethod
    def of(cls, schedule: Schedule, effort: Effort | None = None) -> "ProceduralNet":
        given = {field.name: getattr(schedule, field.name) for field in fields(Schedule)}
        return cls(**given, effort=effort)

    def save(self, path: PathLike, chart: Chart = "pert") -> None:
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


@collector_paused()
def net(
    task: Model | TaskText, plan: PlanLike, *, reorder: bool = False, time_limit: float = TIME_LIMIT
) -> ProceduralNet:
    """De-orders a plan. With `reorder`, CP-SAT looks for the order that ends soonest.

    Raises `PlanRejected` for a plan that is not valid, and `InputError` for bad input.
    """
    Request(time_limit=time_limit)
    model, source = model_of(task), plan_source(plan)
    written = WrittenPlan(model, source)
    findings, trace = written.judge()
    if trace is None or not findings.valid:
        raise PlanRejected(findings)
    given = net_schedule(model, trace, written.durations)
    if not reorder:
        return ProceduralNet.of(given)
    best, run = run_errand(model, partial(reordered, source), time_limit)
    return shortened_net(best or Shortened(given, Effort("unfinished", given.makespan)), run)


def load_net(path: PathLike) -> ProceduralNet:
    """A net that was saved as JSON. Raises `InputError`."""
    source = read_source(path)
    data = read_net(source)
    loaded = ProceduralNet(
        data["title"],
        tuple(
            Activity(a["name"], Fraction(a["duration"]), tuple(a["uses"])) for a in data["actions"]
        ),
        tuple(Edge(e["from"], e["to"], e["reason"], e["fact"]) for e in data["edges"]),
        tuple(CausalLink(link["from"], link["to"], link["fact"]) for link in data["links"]),
        data["capacities"],
        data["timed"],
    )
    for resource, units in loaded.lanes.items():
        if len(units) > loaded.capacities[resource]:
            raise damaged(source, f"its times exceed the capacity of `{resource}`")
    return loaded


def shortened_net(best: Shortened, run: Result) -> ProceduralNet:
    fault = run.status == "internal_error"
    return ProceduralNet.of(best.schedule, replace(best.effort, stopped=run.reason, faulty=fault))


def plan_source(plan: PlanLike) -> Source:
    if isinstance(plan, str | os.PathLike):
        return read_source(plan)
    if isinstance(plan, Source):
        return plan
    if isinstance(plan, Result):
        if plan.plan is None:
            raise UsageError(f"this result has no plan: its status is {plan.status}")
        plan = plan.plan
    return Source("<plan>", "\n".join(plan.actions if isinstance(plan, Plan) else plan))

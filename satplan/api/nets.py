"""Procedural nets of plans, with their times and pictures."""

import os
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

from satplan.api.loading import PathLike, model_of
from satplan.driver.result import Plan, Result
from satplan.driver.shortening import TIME_LIMIT, Effort, Shortened, reordered
from satplan.driver.supervisor import confined, run_errand
from satplan.model.lifted import Model
from satplan.model.request import Request, UsageError
from satplan.model.source import Diagnostic, InputError, Source, TaskText
from satplan.plans.net import Edge
from satplan.plans.retiming import in_written_order
from satplan.plans.schedule import Activity, CausalLink, Schedule, net_schedule
from satplan.plans.timed_validation import WrittenTimedPlan
from satplan.plans.validation import WrittenPlan
from satplan.readers import collector_paused, read_source
from satplan.readers.net import TEMPORAL_VERSION, damaged, read_net
from satplan.render.procedural import PlanRejected, ProceduralNet
from satplan.render.text import written_actions

PlanLike: TypeAlias = PathLike | Sequence[str] | Result | Plan | Source
"""A plan file, the lines of one, or what `solve` returned."""


def net(
    task: Model | TaskText, plan: PlanLike, *, reorder: bool = False, time_limit: float = TIME_LIMIT
) -> ProceduralNet:
    """De-orders a plan. With `reorder`, CP-SAT looks for the order that ends soonest.

    Raises `PlanRejected` for a plan that is not valid, and `InputError` for bad input.
    """
    Request(time_limit=time_limit)
    source = plan_source(plan)
    given = confined(partial(_deordered, task, source, reorder))
    if not reorder:
        return ProceduralNet.of(given)
    best, run = run_errand(task, partial(reordered, source), time_limit)
    return shortened_net(best or Shortened(given, Effort("unfinished", given.makespan)), run)


@collector_paused()
def _deordered(task: Model | TaskText, source: Source, reorder: bool) -> Schedule:
    model = model_of(task)
    if reorder:
        model.refuse_temporal("--reorder", "try `satplan solve --optimize makespan`")
    if model.temporal:
        return _timed_schedule(model, source)
    written = WrittenPlan(model, source)
    findings, trace = written.judge()
    if trace is None or not findings.valid:
        raise PlanRejected(findings)
    return net_schedule(model, trace, written.durations)


def _timed_schedule(model: Model, source: Source) -> Schedule:
    written = WrittenTimedPlan(model, source)
    if not (findings := written.judge()).valid:
        raise PlanRejected(findings)
    if schedule := in_written_order(written.course):
        return schedule
    message = "the plan is valid, but it has no net with 0.01 between dependent events"
    hint = "it rests on closer events, or on starts that give each other an `over all` condition"
    raise InputError([Diagnostic("unsupported", message, source.name, hint=hint)])


def load_net(path: PathLike | Source) -> ProceduralNet:
    """A net that was saved as JSON. Raises `InputError`."""
    source = path if isinstance(path, Source) else read_source(path)
    data = read_net(source)
    temporal = data["version"] == TEMPORAL_VERSION
    loaded = ProceduralNet(
        data["title"],
        tuple(_activity(action, temporal) for action in data["actions"]),
        tuple(_edge(edge, temporal) for edge in data["edges"]),
        tuple(CausalLink(link["from"], link["to"], link["fact"]) for link in data["links"]),
        data["capacities"],
        data["timed"],
        temporal,
    )
    try:
        if any(times.slack < 0 for times in loaded.times):
            raise damaged(source, "an action cannot start by its deadline")
    except ValueError as contradiction:
        raise damaged(source, str(contradiction)) from None
    for resource, units in loaded.lanes.items():
        if len(units) > loaded.capacities[resource]:
            raise damaged(source, f"its times exceed the capacity of `{resource}`")
    return loaded


def _activity(data: dict[str, Any], temporal: bool) -> Activity:
    action = Activity(data["name"], Fraction(data["duration"]), tuple(data["uses"]))
    if not temporal:
        return action
    deadline = None if data["deadline"] is None else Fraction(data["deadline"])
    return action._replace(release=Fraction(data["release"]), deadline=deadline)


def _edge(data: dict[str, Any], temporal: bool) -> Edge:
    edge = Edge(data["from"], data["to"], data["reason"], data["fact"])
    return edge._replace(joint=data["joins"], lag=Fraction(data["lag"])) if temporal else edge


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
    return Source("<plan>", "\n".join(written_actions(plan) if isinstance(plan, Plan) else plan))

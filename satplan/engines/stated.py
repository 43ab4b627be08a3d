"""The engine for a task whose effects use a `?duration` that no plan can choose."""

from dataclasses import replace
from typing import get_args

from satplan.engines.context import Context, Engine
from satplan.engines.inner import Proof, informed, inner_context, led_back
from satplan.model.request import lane_count
from satplan.plans.plan import Plan
from satplan.readers.pddl.metrics import with_metric
from satplan.transforms.durations import with_stated_durations
from satplan.transforms.transformation import Transformation


def applies(context: Context) -> bool:
    return context.once(_restated).model is not context.model


def substituted(context: Context) -> Engine:
    """The portfolio with each duration written out. Its numbers may then be costs and resources."""
    if not applies(context):
        return
    restated = context.once(_restated)
    if (model := restated.model).metric is not None:
        model = with_metric(replace(model, metric=None), model.metric, model.maximizes)

    def report(plan: Plan) -> None:
        if own := led_back(context, restated, plan):
            context.report(own)

    request = replace(context.request, jobs=lane_count(context.request))
    inner = inner_context(context, model, request, report, get_args(Proof))
    inner.polishes = context.polishes
    yield from informed(inner, context)


def _restated(context: Context) -> Transformation:
    return with_stated_durations(context.model)

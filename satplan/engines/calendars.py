"""The engines for a table with calendars, beside those that schedule it as a project."""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import get_args

from satplan.engines import projects
from satplan.engines.context import Context, Engine
from satplan.engines.inner import Proof, informed, inner_context
from satplan.engines.ledger import Score
from satplan.engines.search import SEARCH_DELAY
from satplan.engines.sequences import Tabled
from satplan.model.calendars import first_window
from satplan.model.formulas import Atom
from satplan.model.lifted import Model
from satplan.model.request import lane_count
from satplan.plans.plan import Plan
from satplan.scheduling.tabled import TableTiming, fitted
from satplan.transforms.restrictions import without

MOST_NAMED = 3


def relaxed(context: Context) -> Engine:
    """The portfolio on the task without calendars. Its proofs hold, and its plans may fit."""
    model, shared = context.model, context.once(Tabled)
    request = replace(context.request, solutions=1, jobs=lane_count(context.request))
    is_plain = context.features.isdisjoint({"soft goals", "constraints"})
    if is_plain and context.measure == "makespan":
        request = replace(request, optimize=None)

    def rank(plan: Plan) -> tuple[bool, Fraction, Fraction]:
        score, horizon = Score.of(plan), request.horizon
        too_long = horizon is not None and score.steps > horizon
        return too_long, getattr(score, context.measure or "makespan"), score.makespan

    def report(plan: Plan) -> None:
        """Reports the plan as it is, or as the greedy scheduler has it."""
        plans = [fitted(model, plan.instances, plan.engine, context.request)]
        if actions := shared.known(plan):
            shared.propose(actions)
            plans += (shared.scheduled(actions, plan.engine) or ())[:1]
        if best := min(filter(None, plans), key=rank, default=None):
            context.report(best)

    unfit, reason = _unfit(model, shared.timing), None
    if unfit:
        more = len(unfit) - MOST_NAMED
        names = ", ".join(map(model.show, unfit[:MOST_NAMED])) + f" and {more:,} more" * (more > 0)
        reason = f"no plan does without the actions that fit no window of the calendars: {names}"
    plain = replace(without(model, unfit).model, calendars=())
    inner = inner_context(context, plain, request, report, get_args(Proof), reason)
    inner.polishes = context.polishes
    yield from informed(inner, context)
    if shared.best and not context.ledger.best and request.engine in ("auto", "cpsat"):
        yield from projects.reorder(context)


def search(context: Context) -> Engine:
    """The timed search, for a first plan."""
    yield SEARCH_DELAY
    if (shared := context.once(Tabled)).is_whole:
        lns = yield from shared.loading()
        actions = yield from lns.first()
        if actions is not None and (found := shared.scheduled(actions, "search")):
            shared.report(*found)


def _unfit(model: Model, timing: TableTiming) -> list[Atom]:
    """The calls that are longer than any window that their resources have in common."""
    calendars, needs = timing.stated

    @cache
    def fits(length: int, *own: int) -> bool:
        return bool(first_window([calendars[at] for at in own], Fraction(0), length * timing.tick))

    rows = enumerate(zip(timing.lengths, needs.lists(), strict=True))
    unfit = [action for action, (length, own) in rows if not fits(length, *own)]
    return list(dict.fromkeys(map(model.call, timing.steps(unfit))))

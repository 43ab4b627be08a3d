"""The net of a written plan: its de-ordering, or its shortest re-ordering."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import TYPE_CHECKING

from satplan.api.loading import PlanLike, TaskLike, model_of, plan_source, task_of
from satplan.api.procedural_net import ProceduralNet
from satplan.api.solving import solve
from satplan.engines.ledger import Contradiction
from satplan.engines.result import Result
from satplan.model.calendars import Calendar, common_windows
from satplan.model.lifted import Model
from satplan.model.request import Limits
from satplan.model.source import Source, TaskText
from satplan.plans.conflicts import Span
from satplan.plans.deordering import has_crowds_of_repeats
from satplan.plans.fitting import Fitter, Misfit
from satplan.plans.reordering import Optimality, Proof, ordering_terms
from satplan.plans.replay import Trace, replay
from satplan.plans.schedule import Schedule, best_net
from satplan.plans.simulation import Simulation, timed_steps
from satplan.plans.validation import Findings, WrittenPlan
from satplan.readers import collector_paused
from satplan.render.findings import findings_data, findings_text
from satplan.render.reports import Report
from satplan.runtime.interrupts import Interrupted
from satplan.runtime.supervisor import confined, run_anytime
from satplan.semantics.expressions import ticks
from satplan.semantics.interference import fact_accesses, held_resources
from satplan.transforms.restrictions import with_just
from satplan.transforms.soft_goals import without_preferences

if TYPE_CHECKING:
    from satplan.solvers.reordering import Openings

TIME_LIMIT = 10.0
"""Seconds. Re-ordering is NP-hard, so it always has a limit."""


class PlanRejected(ValueError):
    """The refusal of an invalid plan, which has no net."""

    def __init__(self, findings: Findings) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return findings_text(self.findings)


def net(
    task: TaskLike, plan: PlanLike, *, reorder: bool = False, time_limit: float = TIME_LIMIT
) -> ProceduralNet:
    """De-orders a plan. With `reorder`, it looks for the order that ends soonest.

    Raises `PlanRejected` for a plan that is not valid, and `InputError` for bad input. Ctrl-C
    during re-ordering raises `Interrupted`, whose `answer` is the best net so far.
    """
    limits, task, source = Limits(time_limit), task_of(task), plan_source(plan)
    given = confined(partial(_deordered, task, source))
    if not reorder:
        return ProceduralNet.of(given)
    if given.temporal:
        return _replanned(task, given, time_limit)
    first = ProceduralNet.of(given, Optimality("unfinished", given.makespan))
    algorithm = partial(reordered, source)
    return run_anytime(task, algorithm, limits, lambda best, run: after(run, best or first))


def rejection_report(rejection: PlanRejected) -> Report:
    advice = "\n\nTry `satplan validate --fix`." if rejection.findings.conflicts else ""
    return Report(
        "invalid", lambda: findings_data(rejection.findings), lambda: f"{rejection}{advice}"
    )


@collector_paused()
def _deordered(task: Model | TaskText, source: Source) -> Schedule:
    written = WrittenPlan(model_of(task), source)
    if not written.findings.valid:
        raise PlanRejected(written.findings)
    return written.net()


def _replanned(task: Model | TaskText, given: Schedule, time_limit: float) -> ProceduralNet:
    """The re-ordering of durative actions, by the planner in a task that has only them."""

    def net_after(run: Result) -> ProceduralNet:
        best = given
        if run.plan and run.plan.schedule.makespan < given.makespan:
            best = confined(partial(_deordered, task, plan_source(run)))
        effort = Optimality("unfinished", given.makespan)
        if run.lower_bounds.get("makespan") == best.makespan:
            effort = Optimality("shortest", given.makespan, best.makespan)
        elif run.status == "unsolvable" or not run.reason:
            run = replace(run, reason="no shorter one was found with dependent events 0.01 apart")
        return after(run, ProceduralNet.of(best, effort))

    try:
        own = confined(partial(_own_task, task, given))
        run = solve(own, optimize="makespan", time_limit=time_limit)
    except Interrupted as stop:
        raise Interrupted(stop.result, net_after(stop.result)) from None
    return net_after(run)


def _own_task(task: Model | TaskText, given: Schedule) -> Model:
    """The preferences that the plan meets become hard."""
    if (model := model_of(task)).preferences:
        trace = Simulation(model, timed_steps(given.instances, given)).checked()
        met = (course.ground for course in trace.kept if course.preference)
        model = replace(without_preferences(model).model, constraints=(*model.constraints, *met))
    return with_just(model, given.instances).model


def after(run: Result, net: ProceduralNet) -> ProceduralNet:
    """The net, with what stopped the run that found it."""
    effort = net.effort
    if effort and run.status == "internal_error":
        effort = Optimality("unfinished", effort.first_length, faulty=True)
    return replace(net, effort=effort and replace(effort, stopped=run.reason))


def reordered(plan: Source, model: Model) -> Iterator[ProceduralNet]:
    """Ever shorter nets of a plan that is known to be valid."""
    written = WrittenPlan(model, plan)
    assert written.simulation.trace
    yield from shortened(written, written.simulation.trace, written.durations, None)


def picked(durations: Sequence[Fraction] | None, order: list[int]) -> list[Fraction] | None:
    return None if durations is None else [durations[action] for action in order]


def _openings(model: Model, net: Schedule, scale: int) -> "Openings | None":
    """The calendars' windows in ticks, up to the net's end. None if there are too many."""
    from satplan.solvers.reordering import MAX_PAIRS, MAX_TICKS, Openings

    durations, end = [action.duration for action in net.actions], net.makespan
    fitter = Fitter(model, held_resources(model, net.instances), durations)
    turns = sum(end / own.period for own in fitter.calendars.values() if own.period)
    if turns > MAX_PAIRS or end * scale * len(durations) > MAX_TICKS:
        return None

    @cache
    def allowed(length: Fraction, *calendars: Calendar) -> list[tuple[int, int]]:
        return [
            (
                int(opens * scale),
                int((min(end, end if closes is None else closes) - length) * scale),
            )
            for opens, closes in common_windows(calendars, length, end - length)
        ]

    return Openings(
        [allowed(length, *fitter.needed(at)) for at, length in enumerate(durations)],
        [int(times.earliest * scale) for times in net.times],
        [(edge.source, edge.target) for edge in net.edges],
    )


def shortened(
    written: WrittenPlan,
    trace: Trace,
    durations: Sequence[Fraction] | None,
    spans: Sequence[Span] | None,
) -> Iterator[ProceduralNet]:
    """Ever shorter nets of a trace. With `spans`, only actions that overlap may change places."""

    def length(schedule: Schedule) -> Fraction:
        return schedule.makespan if durations else Fraction(len(schedule.layers))

    def net_of(trace: Trace, durations: Sequence[Fraction] | None) -> Schedule:
        """A fixed plan is written in its net's order, which must give that net again."""
        seen = set()
        while True:
            net = best_net(model, trace, durations, None if durations else 0, chained)
            order = net.by_start if durations else [at for layer in net.layers for at in layer]
            if not spans or trace.steps in seen or order == sorted(order):
                return net
            seen.add(trace.steps)
            trace = replay(model, [trace.steps[action] for action in order])
            durations = picked(durations, order)

    model = written.model
    chained = has_crowds_of_repeats(model, trace.steps, fact_accesses(model, trace.steps))
    best = net_of(trace, durations)
    first = length(best)
    yield ProceduralNet.of(best, unfinished := Optimality("unfinished", first))
    from satplan.solvers.reordering import is_within_reach, reorderings

    terms = ordering_terms(model, trace, chained)
    lengths, scale = ticks(durations) if durations else ([1] * len(trace.steps), 1)
    openings = None
    if model.calendars:
        times = [time for _, calendar in model.calendars for time in calendar.times]
        counted, scale = ticks([*(durations or ()), *times])
        lengths = counted[: len(lengths)]
        given = best_net(model, trace, durations, None, chained)
        openings = _openings(model, given, scale)
    if not is_within_reach(terms, lengths) or (model.calendars and not openings):
        yield ProceduralNet.of(best, Optimality("too_large", first))
        return
    exact = terms.exact and written.is_unambiguous and not chained
    for order, lower in reorderings(terms, lengths, spans, openings):
        replayed = replay(model, [trace.steps[action] for action in order])
        with suppress(Misfit):
            best = min(best, net_of(replayed, picked(durations, order)), key=length)
        bound = Fraction(lower, scale)
        # Otherwise the bound is only of some orders, and a net may free its actions further.
        if exact and spans is None and length(best) < bound:
            yield ProceduralNet.of(best, unfinished)
            raise Contradiction(f"a checked plan contradicts the lower bound of {bound}")
        proof: Proof = "shortest" if exact else "shortest_with_same_support"
        if length(best) > bound:
            proof = "unfinished"
        yield ProceduralNet.of(best, Optimality(proof, first, bound if exact else None))
        if proof != "unfinished":
            return

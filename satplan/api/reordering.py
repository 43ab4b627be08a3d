"""Anytime algorithms for a worker: the shortest order of a plan's actions, and a fix for one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Literal

from satplan.api.procedural_net import ProceduralNet
from satplan.engines.ledger import Contradiction
from satplan.engines.result import Result
from satplan.model.lifted import Model
from satplan.model.source import Source
from satplan.plans.conflicts import Span
from satplan.plans.reordering import Optimality, Proof, ordering_terms
from satplan.plans.replay import Trace, replay
from satplan.plans.retiming import retimings
from satplan.plans.schedule import Schedule, best_net
from satplan.plans.validation import WrittenPlan
from satplan.semantics.expressions import ticks

TIME_LIMIT = 10.0
"""Seconds. Re-ordering is NP-hard, so it always has a limit."""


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
    yield from _shortened(written, written.simulation.trace, written.durations, None)


def fixes(plan: Source, model: Model) -> Iterator[ProceduralNet | Literal["impossible"]]:
    """Ever shorter valid nets of any plan's actions: in time if it is timed, or else in steps."""
    written = WrittenPlan(model, plan)
    if model.temporal:
        best = None
        for schedule in retimings(model, written.steps):
            if best is None or schedule.makespan < best.makespan:
                yield ProceduralNet.of(best := schedule)
        return
    readings, holds, decided = written.linearisation()
    if holds:
        order = [line for line, _ in readings]
        durations = _picked(written.durations, order) if written.form == "timed" else None
        trace = replay(model, [step for _, step in readings])
        yield from _shortened(written, trace, durations, [written.spans[line] for line in order])
    elif decided:
        yield "impossible"


def _picked(durations: Sequence[Fraction] | None, order: list[int]) -> list[Fraction] | None:
    return None if durations is None else [durations[action] for action in order]


def _shortened(
    written: WrittenPlan,
    trace: Trace,
    durations: Sequence[Fraction] | None,
    spans: Sequence[Span] | None,
) -> Iterator[ProceduralNet]:
    def length(schedule: Schedule) -> Fraction:
        return schedule.makespan if durations else Fraction(len(schedule.layers))

    def net_of(trace: Trace, durations: Sequence[Fraction] | None) -> Schedule:
        """A fixed plan is written in its net's order, which must give that net again."""
        seen = set()
        while True:
            net = best_net(model, trace, durations, None if durations else 0)
            order = net.by_start if durations else [at for layer in net.layers for at in layer]
            if not spans or trace.steps in seen or order == sorted(order):
                return net
            seen.add(trace.steps)
            trace = replay(model, [trace.steps[action] for action in order])
            durations = _picked(durations, order)

    model = written.model
    best = net_of(trace, durations)
    first = length(best)
    yield ProceduralNet.of(best, unfinished := Optimality("unfinished", first))
    from satplan.solvers.reordering import is_within_reach, reorderings

    terms = ordering_terms(model, trace)
    lengths, scale = ticks(durations) if durations else ([1] * len(trace.steps), 1)
    if not is_within_reach(terms, lengths):
        yield ProceduralNet.of(best, Optimality("too_large", first))
        return
    exact = terms.exact and written.is_unambiguous
    for order, lower in reorderings(terms, lengths, spans):
        replayed = replay(model, [trace.steps[action] for action in order])
        found = net_of(replayed, _picked(durations, order))
        best, bound = min(best, found, key=length), Fraction(lower, scale)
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

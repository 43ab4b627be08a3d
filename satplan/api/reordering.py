"""Errands for a worker: the shortest net of a plan, and the least sequencing that mends one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from satplan.engines.ledger import Contradiction
from satplan.model.lifted import Model
from satplan.model.source import Source
from satplan.plans.conflicts import Span
from satplan.plans.ordering import ordering_terms
from satplan.plans.replay import Trace, replay
from satplan.plans.retiming import retimings
from satplan.plans.schedule import Schedule, best_net
from satplan.plans.timed_validation import WrittenTimedPlan
from satplan.plans.validation import WrittenPlan
from satplan.semantics.expressions import ticks

TIME_LIMIT = 10.0
"""Seconds. Re-ordering is NP-hard, so it always has a limit."""

Proof: TypeAlias = Literal["shortest", "shortest_with_same_support", "unfinished", "too_large"]
"""The second is all that can be said of disjunctions, conditional effects and derived facts."""


@dataclass(frozen=True)
class Effort:
    """What is known of a re-ordering. Lengths are makespans, or else numbers of steps."""

    proof: Proof
    first_length: Fraction
    """Of the net that CP-SAT started from."""
    lower_bound: Fraction | None = None
    stopped: str | None = None
    """What ended the search early."""
    faulty: bool = False
    """Whether that was a fault of satplan's own."""


class Shortened(NamedTuple):
    schedule: Schedule
    effort: Effort


def reordered(plan: Source, model: Model) -> Iterator[Shortened]:
    """For a plan that is known to be valid."""
    written = WrittenPlan(model, plan)
    _, trace = written.judge()
    assert trace
    yield from _shortened(written, trace, written.durations, None)


def mended(plan: Source, model: Model) -> Iterator[Shortened | Literal["impossible"]]:
    """A timed plan is made to end soonest, and any other to take the fewest steps."""
    written = WrittenPlan(model, plan)
    moves, holds, decided = written.sequenced()
    if not holds:
        if decided:
            yield "impossible"
        return
    order = [line for line, _ in moves]
    durations = _picked(written.durations, order) if written.form == "timed" else None
    trace = replay(model, [step for _, step in moves])
    yield from _shortened(written, trace, durations, [written.spans[line] for line in order])


def retimed(plan: Source, model: Model) -> Iterator[Schedule]:
    """Ever shorter schedules for the actions of a temporal plan."""
    best = None
    for schedule in retimings(model, WrittenTimedPlan(model, plan).steps):
        if best is None or schedule.makespan < best.makespan:
            yield (best := schedule)


def _picked(durations: Sequence[Fraction] | None, order: list[int]) -> list[Fraction] | None:
    return None if durations is None else [durations[action] for action in order]


def _shortened(
    written: WrittenPlan,
    trace: Trace,
    durations: Sequence[Fraction] | None,
    spans: Sequence[Span] | None,
) -> Iterator[Shortened]:
    def length(schedule: Schedule) -> Fraction:
        return schedule.makespan if durations else Fraction(len(schedule.layers))

    def net_of(trace: Trace, durations: Sequence[Fraction] | None) -> Schedule:
        """A fixed plan is written in its net's order, which must give that net again."""
        seen = set()
        while True:
            _, net = best_net(model, trace, durations, None if durations else 0)
            order = net.by_start if durations else [at for layer in net.layers for at in layer]
            if not spans or trace.steps in seen or order == sorted(order):
                return net
            seen.add(trace.steps)
            trace = replay(model, [trace.steps[action] for action in order])
            durations = _picked(durations, order)

    model = written.model
    best = net_of(trace, durations)
    first = length(best)
    yield Shortened(best, Effort("unfinished", first))
    from satplan.solvers.reordering import is_within_reach, reorderings

    terms = ordering_terms(model, trace)
    lengths, scale = ticks(durations) if durations else ([1] * len(trace.steps), 1)
    if not is_within_reach(terms, lengths):
        yield Shortened(best, Effort("too_large", first))
        return
    exact = terms.exact and written.is_unambiguous
    for order, lower in reorderings(terms, lengths, spans):
        replayed = replay(model, [trace.steps[action] for action in order])
        found = net_of(replayed, _picked(durations, order))
        best, bound = min(best, found, key=length), Fraction(lower, scale)
        # Otherwise the bound is only of some orders, and a net may free its actions further.
        if exact and spans is None and length(best) < bound:
            yield Shortened(best, Effort("unfinished", first))
            raise Contradiction(f"a checked plan contradicts the lower bound of {bound}")
        proof: Proof = "shortest" if exact else "shortest_with_same_support"
        if length(best) > bound:
            proof = "unfinished"
        yield Shortened(best, Effort(proof, first, bound if exact else None))
        if proof != "unfinished":
            return

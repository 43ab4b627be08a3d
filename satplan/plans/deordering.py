"""De-ordering (Bäckström): a plan without the orders that it does not need, as a procedural net.

Two actions keep their order if they may not share a step. Any others commute in every state, so
every linearisation of the net does what the plan did, and unordered actions form a legal step.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import pairwise
from operator import or_
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.plans.fitting import Fitter
from satplan.plans.reduction import Precedence
from satplan.plans.replay import Link, Trace
from satplan.plans.safeguards import KEEPING, constraint_locks
from satplan.semantics.expressions import ticks
from satplan.semantics.interference import (
    ADDS,
    DELETES,
    READS,
    Modes,
    conflict,
    contested,
    fact_accesses,
    held_resources,
)

MAX_REPEAT_PAIRS = 20_000
"""Ordered pairs that a net may owe to repeats. A chain of the repeats needs one edge for each."""
REPEAT = "repeat of "
"""With an action after it, the `fact` of an edge in such a chain."""

Time = TypeVar("Time", int, Fraction)
Reason: TypeAlias = Literal["enables", "protects", "interferes", "resource"]
Joint: TypeAlias = Literal["end-start", "start-start", "end-end", "start-end"]


class Edge(NamedTuple):
    """An order: `source` comes before `target` because of `fact`, which may be a resource."""

    source: int
    target: int
    reason: Reason
    fact: str
    joint: Joint = "end-start"
    """Which event of the source comes before which of the target. Only temporal nets vary it."""
    lag: Fraction = Fraction(0)
    """The least time between those events."""


def deorder(
    model: Model,
    trace: Trace,
    durations: Sequence[Fraction] | None = None,
    chained: bool | None = None,
) -> tuple[tuple[Edge, ...], tuple[Link, ...]]:
    """The edges of a valid plan's net, transitively reduced, and all of its causal links.

    With `durations`, resources are handed out for an early end rather than for few layers.
    `chained` is as for `net_accesses`.
    """
    accesses = net_accesses(model, trace, chained)
    trace = replace(trace, links=read_links(model, trace.links, accesses))
    precedence = conflict_order(accesses)
    predecessors = precedence.direct_predecessors()
    passed: dict[tuple[int, int], Atom] = {}
    if any(action.uses for action in model.actions):
        held = held_resources(model, trace.steps)
        if durations and model.calendars:
            passed = handovers(
                model, held, predecessors, Fitter(model, held, durations).end, Fraction(0)
            )
        else:
            lengths = ticks(durations)[0] if durations else [1] * len(accesses)
            passed = handovers(model, held, predecessors, lambda at, ready: ready + lengths[at], 0)
        for giver, taker in passed:
            precedence.require([giver], [taker])
        predecessors = precedence.direct_predecessors()
    reasons = Reasons(model, trace, accesses, passed)
    edges = [
        reasons.edge(source, target)
        for target, sources in enumerate(predecessors)
        for source in sources
    ]
    return tuple(edges), trace.links


def net_accesses(model: Model, trace: Trace, chained: bool | None) -> list[Modes]:
    """What each action touches. If `chained`, it holds itself as a lock, so repeats keep order.

    None leaves that to `has_crowds_of_repeats`.
    """
    accesses = fact_accesses(model, steps := trace.steps)
    if has_crowds_of_repeats(model, steps, accesses) if chained is None else chained:
        for step, touched in dict(zip(steps, accesses, strict=True)).items():
            touched[Atom(REPEAT, (model.show_step(step),))] = ADDS | DELETES
    if "constraints" not in model.features:
        return accesses
    return list(map(or_, accesses, constraint_locks(model, steps, trace.kept)))


def has_crowds_of_repeats(model: Model, steps: Sequence[Step], accesses: Sequence[Modes]) -> bool:
    """Whether so many repeats wait for so many others that the edges would be out of proportion.

    Only with numbers is a repeat of use where it need not wait for the one before.
    """
    pairs = 0
    for users in _runs(accesses) if model.updated else ():
        sizes = [(len(run), len({steps[action] for action in run})) for run in users]
        for (earlier, kinds), (later, other_kinds) in pairwise(sizes):
            pairs += max(earlier * later - kinds * other_kinds - earlier - later, 0)
    return pairs > MAX_REPEAT_PAIRS


def read_links(model: Model, links: Sequence[Link], accesses: Sequence[Modes]) -> tuple[Link, ...]:
    """The links, less those to a branch that happened to hold where static facts decide."""
    return tuple(
        link
        for link in links
        if link.source is None
        or link.target is None
        or accesses[link.target].get(link.fact, 0) & READS
        or any(term in accesses[link.target] for term in model.numbers_read(link.fact))
    )


def conflict_order(accesses: Sequence[Modes]) -> Precedence:
    """The order between actions that conflict."""
    precedence = Precedence(len(accesses))
    for users in _runs(accesses):
        for earlier, later in pairwise(users):
            precedence.require(earlier, later)
    return precedence


def _runs(accesses: Sequence[Modes]) -> Iterable[list[list[int]]]:
    """Each fact's users, in runs that can go together."""
    runs: defaultdict[Atom, list[list[int]]] = defaultdict(list)
    for action, touched in enumerate(accesses):
        for fact, mode in touched.items():
            users = runs[fact]
            if not users or conflict(accesses[users[-1][0]][fact], mode):
                users.append([action])
            else:
                users[-1].append(action)
    return runs.values()


class Reasons:
    """The most telling reason for each edge."""

    def __init__(
        self,
        model: Model,
        trace: Trace,
        accesses: Sequence[Modes],
        passed: dict[tuple[int, int], Atom] | None = None,
    ) -> None:
        self._show = cache(model.show)
        self._changes = trace.changes
        self._accesses = accesses
        self._passed = passed or {}
        supplied = [link for link in trace.links if link.source is not None]
        self._links = {(link.source, link.target): link for link in reversed(supplied)}
        self._supplies = {(link.source, link.fact) for link in supplied}
        terms = cache(model.numbers_read)
        compared = reversed(trace.links) if model.varying else ()
        self._compared = {
            (link.target, term): link for link in compared for term in terms(link.fact)
        }

    def enables(self, source: int, target: int) -> bool:
        return (source, target) in self._links

    def edge(self, source: int, target: int) -> Edge:
        if link := self._links.get((source, target)):
            return Edge(source, target, "enables", self._show(link.fact, link.positive))
        earlier = self._accesses[source]
        for fact, value in self._changes[target]:
            mode = earlier.get(fact, 0)
            if not isinstance(value, bool):
                if mode & READS:
                    read = self._compared.get((source, fact))
                    shown = self._show(read.fact, read.positive) if read else self._show(fact)
                    return Edge(source, target, "protects", shown)
                continue
            if mode & READS:
                return Edge(source, target, "protects", self._show(fact, not value))
            if mode & (DELETES if value else ADDS) and (target, fact) in self._supplies:
                return Edge(source, target, "protects", self._show(fact, value))
        fewer, more = sorted((earlier, self._accesses[target]), key=len)
        for fact in contested(fewer, more):
            if fact.name == KEEPING:
                return Edge(source, target, "protects", fact.args[0])
            shown = REPEAT + fact.args[0] if fact.name == REPEAT else self._show(fact)
            return Edge(source, target, "interferes", shown)
        return Edge(source, target, "resource", self._show(self._passed[source, target]))


def handovers(
    model: Model,
    held: Sequence[Sequence[Atom]],
    predecessors: Sequence[Sequence[int]],
    end: Callable[[int, Time], Time],
    origin: Time,
) -> dict[tuple[int, int], Atom]:
    """The pairs of actions between which a unit of a resource passes, each with that resource.

    Each unit passes along a chain of actions, so no more actions than there are units can be
    unordered. No step is lost: of the units' last holders, fewer than all belong to the step of the
    next user, so the one that is free first belongs to an earlier step. The same holds of times, if
    the actions are given in the order of their starts.

    `end` says when an action ends, given when it is ready.
    """
    passed: dict[tuple[int, int], Atom] = {}
    holders: dict[Atom, set[int]] = {}
    ends: list[Time] = []
    for action, resources in enumerate(held):
        before = list(predecessors[action])
        for resource in resources:
            last = holders.setdefault(resource, set())
            giver = _giver(last, model.capacity(resource), before, ends)
            if giver is not None:
                last.remove(giver)
                before.append(giver)
                passed.setdefault((giver, action), resource)
            last.add(action)
        ends.append(end(action, max([ends[other] for other in before], default=origin)))
    return passed


def _giver(holders: set[int], capacity: int, before: list[int], ends: list[Time]) -> int | None:
    """The action whose unit to take: a predecessor, else none, else the one that is free first."""
    for action in before:
        if action in holders:
            return action
    if len(holders) < capacity:
        return None
    return min(holders, key=lambda action: (ends[action], action), default=None)

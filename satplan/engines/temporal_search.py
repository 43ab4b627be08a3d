"""The searches over events for any plan, or for the proof that there is none, as engines."""

from collections.abc import Generator
from functools import cache, cached_property

from satplan.analysis.scope import Scope, Unsolvable
from satplan.engines.context import Context, Engine
from satplan.engines.interleaving import limited
from satplan.engines.search import MAX_STATE_BYTES
from satplan.model.lifted import Model
from satplan.plans.plan import checked_events
from satplan.semantics.concurrency import Lapses, envelopes, lapses
from satplan.semantics.snap import GAP, SnapActions
from satplan.temporal.gbfs import temporal_gbfs
from satplan.temporal.snap_task import SnapTask
from satplan.temporal.state_space import Node, SnapStateSpace
from satplan.transforms.durations import is_fixed
from satplan.transforms.relaxations import (
    forgetting_durations,
    with_instant_runs,
    with_untimed_literals,
)
from satplan.transforms.snap_actions import snap_relaxation

BYTES_PER_NODE, BYTES_PER_FACT = 1_000, 100
TEMPORAL_START_PRICE = 10_000
"""Microseconds charged before a slower way starts, since each grounds the task again."""
MICROSECONDS_PER_MOMENT, MOST_MOMENTS = 1_000, 1_000
"""Each moment of timed literals is an action to ground, and then an event of every plan. A node
has a time for each, so past this many there is no room for one path to the goal."""
MOST_ORDERED_MOMENTS = 50
"""In the classical relaxation. A chain of more makes SAT unroll as many steps, in vain."""
MICROSECONDS_PER_LITERAL, MICROSECONDS_PER_TIMED_EVENT = 10, 300
BRIEF_PROOF = 30_000
"""Microseconds that settle a small task whose times cannot be met."""
RUN_LIMITS = 2, 3, 4, 6, 8, 12, 16, 32
"""The runs of one action that a proof follows at once. It tries each limit in turn."""
GREEDY_PATIENCE, PROOF_PATIENCE = 300_000, 4_000_000
"""Microseconds for actions that overlap themselves. There may be no end to them."""


class Compilations:
    """The forms of a temporal task that its engines share."""

    def __init__(self, context: Context) -> None:
        self.snaps, self.instant_runs = SnapActions(context.model), with_instant_runs(context.model)
        wider = self.instant_runs.model
        self.widened = self.snaps if wider is context.model else SnapActions(wider)
        """The snap actions, with the runs that take no time."""
        self.task = cache(SnapTask)

    @cached_property
    def relaxed(self) -> SnapActions:
        """`widened`, without what rests on a choice of `?duration`: a search tries only two."""
        runs = self.instant_runs
        origins = (runs.source.actions[origin.action] for origin in runs.origins)
        free = [index for index, action in enumerate(origins) if not is_fixed(action)]
        model = forgetting_durations(runs.model, free).model
        return self.widened if model is runs.model else SnapActions(model)

    @cached_property
    def untimed(self) -> Model | None:
        """A classical task that admits every plan. None if it would take too long to ground."""
        snaps = self.widened
        if len(snaps.moments) > MOST_ORDERED_MOMENTS:
            snaps = SnapActions(with_untimed_literals(snaps.temporal).model)
        added = len(snaps.temporal.actions) - len(self.widened.temporal.actions)
        return snap_relaxation(snaps).model if added <= MOST_MOMENTS else None

    def all_split(self, snaps: SnapActions, with_metric: bool = False) -> SnapTask:
        """The task with every action split. That of `relaxed` has the events of every plan."""
        model = snaps.temporal
        return self.task(snaps, frozenset(model.duratives), lapses(model), with_metric)


def starting(context: Context) -> Generator[float, None, bool]:
    """Charges for grounding the events. Ends with whether it is worth doing."""
    moments = len({literal.time for literal in context.model.timed_literals})
    if moments > MOST_MOMENTS:
        return False
    yield TEMPORAL_START_PRICE + MICROSECONDS_PER_MOMENT * moments
    return True


def untimed(context: Context) -> Generator[float, None, Model | None]:
    """Ends with the classical relaxation, if it is worth solving. Raises `Unsolvable`."""
    yield TEMPORAL_START_PRICE + MICROSECONDS_PER_LITERAL * len(context.model.timed_literals)
    forms = context.once(Compilations)
    if forms.untimed and len(forms.snaps.moments) > MOST_MOMENTS:
        Scope.of(forms.untimed).pruned()
        return None
    return forms.untimed


def greedy(context: Context) -> Engine:
    """Splits the actions that others may have to run inside, and lets no invariant lapse."""
    return _greedy(context, envelopes(context.model))


def greedy_all_split(context: Context) -> Engine:
    return _greedy(context, frozenset(context.model.duratives))


def greedy_with_coincidences(context: Context) -> Engine:
    """For plans whose events must coincide. Its relaxed plans know less of the invariants."""
    if (yield from starting(context)):
        forms = context.once(Compilations)
        if any(lapses(forms.widened.temporal)) or forms.widened is not forms.snaps:
            yield from _explore(context, forms.all_split(forms.widened))


def exhaust(context: Context) -> Engine:
    """Takes any gap between events that interfere, so that it misses no valid plan."""
    if (yield from starting(context)):
        yield from context.once(_exhaustion)


def probe(context: Context) -> Engine:
    """The start of `exhaust`, with a share of its own."""
    if (yield from starting(context)):
        yield from limited(context.once(_exhaustion), BRIEF_PROOF)


def offer(context: Context, space: SnapStateSpace, goal: Node) -> None:
    """Reports the events that led to the goal, if they can be timed."""
    events = context.once(Compilations).instant_runs.source_events(space.events(goal))
    space.progression.work += MICROSECONDS_PER_TIMED_EVENT * len(events)
    if plan := checked_events(context.model, events, "search"):
        context.report(plan)


def is_full(space: SnapStateSpace) -> bool:
    task = space.task.scope.task
    size = BYTES_PER_NODE + BYTES_PER_FACT * (task.state_size + len(space.task.variables))
    return space.stored * size > MAX_STATE_BYTES


def _greedy(context: Context, split: frozenset[int]) -> Engine:
    if (yield from starting(context)):
        forms = context.once(Compilations)
        yield from _explore(context, forms.task(forms.snaps, split, Lapses(), False))


def _explore(context: Context, task: SnapTask) -> Engine:
    context.announce("searching events in time")
    space = SnapStateSpace(task, GAP, hurried=False, most_runs=RUN_LIMITS[-1])
    for node in temporal_gbfs(space, GREEDY_PATIENCE):
        if node and not node.doubt:
            offer(context, space, node)
        if is_full(space):
            return
        yield space.uncounted_work()


def _exhaustion(context: Context) -> Engine:
    """Follows more runs of an action whenever it meets a goal or a limit that leaves a doubt."""
    context.announce("searching events in time")
    forms = context.once(Compilations)
    task, patience = forms.all_split(forms.relaxed), float(PROOF_PATIENCE)
    for most_runs in RUN_LIMITS:
        space = SnapStateSpace(task, 0, hurried=False, most_runs=most_runs, crowds=True)
        search, hope = temporal_gbfs(space, patience), False
        while not is_full(space):
            try:
                node = next(search)
            except StopIteration as end:
                if end.value and not hope:
                    raise Unsolvable("no order of events fits the times") from None
                return
            if node and not node.doubt:
                hope = True
                offer(context, space, node)
            yield space.uncounted_work()
            if node and node.doubt and not hope:
                break
        else:
            return
        patience -= space.progression.work

"""The searches over events in time, as engines."""

from collections.abc import Generator
from fractions import Fraction
from functools import cache, partial

from satplan.analysis.scope import Unsolvable
from satplan.engines.context import Context, Engine
from satplan.engines.interleaving import limited
from satplan.engines.ledger import Verdict
from satplan.engines.search import MAX_STATE_BYTES
from satplan.plans.plan import checked_events
from satplan.search.methods import Search
from satplan.semantics.concurrency import Lapses, envelopes, lapses
from satplan.semantics.snap import GAP, TICKS, SnapActions, in_ticks
from satplan.statespace.progression import in_slices
from satplan.temporal.astar import MakespanAStar
from satplan.temporal.gbfs import temporal_gbfs
from satplan.temporal.snap_task import SnapTask
from satplan.temporal.state_space import Node, SnapStateSpace
from satplan.transforms.relaxations import with_instant_runs
from satplan.transforms.snap_actions import lpgp_compilation

BYTES_PER_NODE, BYTES_PER_FACT = 1_000, 100
TEMPORAL_START_PRICE = 10_000
"""Microseconds charged before a slower way starts, since each grounds the task again."""
BRIEF_PROOF = 30_000
"""Microseconds that settle a small task whose times cannot be met."""


class Compilations:
    """The forms of a temporal task that its engines share."""

    def __init__(self, context: Context) -> None:
        self.snaps, self.instant_runs = SnapActions(context.model), with_instant_runs(context.model)
        wider = self.instant_runs.model
        self.widened = self.snaps if wider is context.model else SnapActions(wider)
        """The snap actions, with the runs that take no time."""
        self.lpgp, self.task = cache(partial(lpgp_compilation, self.snaps)), cache(SnapTask)

    def complete_task(self) -> SnapTask:
        """It has the events of every valid plan, in some order."""
        model = self.widened.temporal
        return self.task(self.widened, frozenset(model.duratives), lapses(model))


def greedy(context: Context) -> Engine:
    """Splits the actions that others may have to run inside, and lets no invariant lapse."""
    return _greedy(context, envelopes(context.model))


def greedy_all_split(context: Context) -> Engine:
    return _greedy(context, frozenset(context.model.duratives))


def greedy_with_coincidences(context: Context) -> Engine:
    """For plans whose events must coincide. Its relaxed plans know less of the invariants."""
    yield TEMPORAL_START_PRICE
    forms = context.once(Compilations)
    if any(lapses(forms.widened.temporal)) or forms.widened is not forms.snaps:
        yield from _explore(context, SnapStateSpace(forms.complete_task(), GAP, hurried=False))


def exhaust(context: Context) -> Engine:
    """Asks for no gaps, so that it misses no valid plan, unless an action overlaps itself."""
    yield TEMPORAL_START_PRICE
    yield from context.once(_exhaustion)


def probe(context: Context) -> Engine:
    """The start of `exhaust`, with a share of its own."""
    yield TEMPORAL_START_PRICE
    yield from limited(context.once(_exhaustion), BRIEF_PROOF)


def soonest(context: Context) -> Engine:
    """A* for the least makespan, and the only source of bounds on it."""
    ledger, task = context.ledger, context.once(Compilations).complete_task()
    # The start and the end of a very brief action may interfere all the same.
    longests = (touch.lengths[1] for touch in task.touches.values() if touch.lengths)
    space = SnapStateSpace(task, min([GAP, *filter(None, longests)]), hurried=True)

    def best() -> int:
        assert ledger.best
        return in_ticks(ledger.best.makespan)

    def prove(ticks: int) -> None:
        context.bound("makespan", Fraction(min(ticks, best(), sooner.sure_until), TICKS))

    sooner = MakespanAStar(space, best)
    slices = in_slices(Search(sooner.problem, "uniform-cost"), lambda: space.progression.work)
    while not _is_full(space):
        try:
            least, _, work = next(slices)
        except StopIteration as end:
            least, node = end.value[-1] if end.value else (best(), None)
            timed = node is not None and _offer(context, space, node)
            prove(least)
            if not ledger.answered and (timed or least == best()):
                overlap = "no plan ends sooner, unless some action overlaps itself"
                gaps = "the bound leaves out gaps that the plan needs, such as those for VAL"
                context.conclude(Verdict("gave_up", overlap if least == best() else gaps))
            return
        prove(least)
        yield work


def _greedy(context: Context, split: frozenset[int]) -> Engine:
    yield TEMPORAL_START_PRICE
    forms = context.once(Compilations)
    task = forms.task(forms.snaps, split, Lapses())
    yield from _explore(context, SnapStateSpace(task, GAP, hurried=False))


def _exhaustion(context: Context) -> Engine:
    space = SnapStateSpace(context.once(Compilations).complete_task(), 0, hurried=False)
    hope = yield from _explore(context, space)
    if not (hope or space.missed_overlap):
        raise Unsolvable("no order of events fits the times")


def _explore(context: Context, space: SnapStateSpace) -> Generator[float, None, bool]:
    """Ends with whether there is, or may be, a plan in the space."""
    context.announce("searching events in time")
    hope, counted = False, 0.0
    for node in temporal_gbfs(space):
        if node:
            hope = True
            _offer(context, space, node)
        if _is_full(space):
            return True
        yield space.progression.work - counted
        counted = space.progression.work
    return hope


def _offer(context: Context, space: SnapStateSpace, node: Node) -> bool:
    """Whether the events could be timed."""
    events = context.once(Compilations).instant_runs.source_events(space.events(node))
    if plan := checked_events(context.model, events, "search"):
        context.report(plan)
    return plan is not None


def _is_full(space: SnapStateSpace) -> bool:
    size = BYTES_PER_NODE + BYTES_PER_FACT * space.task.scope.task.state_size
    return space.stored * size > MAX_STATE_BYTES

"""The searches over events in time, as engines of a job."""

from collections.abc import Generator
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property

from satplan.analysis.scope import Unsolvable
from satplan.engines.context import Context, Engine
from satplan.engines.ledger import Bound, Verdict
from satplan.engines.search import MAX_STATE_BYTES
from satplan.plans.plan import timed_plan
from satplan.search.methods import Search
from satplan.semantics.concurrency import Lapses, lapses
from satplan.semantics.snap import GAP, TICKS, SnapActions, in_ticks
from satplan.statespace.progression import in_slices
from satplan.temporal.astar import MakespanAStar
from satplan.temporal.gbfs import temporal_gbfs
from satplan.temporal.snap_task import SnapTask
from satplan.temporal.state_space import Node, SnapStateSpace
from satplan.transforms.relaxations import with_instant_runs

BYTES_PER_NODE, BYTES_PER_FACT = 1_000, 100


class EventSearches:
    def __init__(self, job: Context, instants: SnapActions) -> None:
        self._job, self._instants, self._model = job, instants, instants.temporal
        self._instant_runs = with_instant_runs(self._model)
        wider = self._instant_runs.model
        self.widened = instants if wider is self._model else SnapActions(wider)
        """With the runs that take no time."""
        self._lapses = lapses(wider)
        self._task = cache(SnapTask)

    @cached_property
    def _complete(self) -> SnapTask:
        """Has the events of every valid plan, in some order."""
        return self._task(self.widened, frozenset(self.widened.temporal.duratives), self._lapses)

    def greedy(self, split: frozenset[int]) -> Engine:
        """Splits these actions, and lets no invariant lapse."""
        with suppress(Unsolvable):
            yield from self._explore(
                SnapStateSpace(self._task(self._instants, split, Lapses()), GAP, False)
            )

    def greedy_with_coincidences(self) -> Engine:
        """For plans whose events must coincide. Its relaxed plans know less of the invariants."""
        if any(self._lapses) or self.widened is not self._instants:
            with suppress(Unsolvable):
                yield from self._explore(SnapStateSpace(self._complete, GAP, hurried=False))

    def exhaust(self) -> Engine:
        """Asks for no gaps, so that it misses no valid plan. May raise `Unsolvable`.

        It proves nothing where an action may have to overlap itself.
        """
        space = SnapStateSpace(self._complete, 0, hurried=False)
        hope = yield from self._explore(space)
        if not (hope or space.missed_overlap):
            self._job.conclude(Verdict("unsolvable", "no order of events fits the times"))

    def soonest(self) -> Engine:
        """The only source of bounds on the makespan. The job has a plan."""
        job, task = self._job, self._complete
        # The start and the end of a very brief action may interfere all the same.
        longests = (touch.lengths[1] for touch in task.touches.values() if touch.lengths)
        space = SnapStateSpace(task, min([GAP, *filter(None, longests)]), hurried=True)

        def best() -> int:
            assert job.ledger.best
            return in_ticks(job.ledger.best.makespan)

        def prove(ticks: int) -> None:
            job.prove(Bound("makespan", Fraction(min(ticks, best(), sooner.sure_until), TICKS)))

        sooner = MakespanAStar(space, best)
        slices = in_slices(Search(sooner.problem, "uniform-cost"), lambda: space.progression.work)
        while not _is_full(space):
            try:
                least, _, work = next(slices)
            except StopIteration as end:
                least, node = end.value[-1] if end.value else (best(), None)
                timed = node is not None and self._offer(space, node)
                prove(least)
                if not job.ledger.answered and least == best():
                    reason = "no plan ends sooner, unless some action overlaps itself"
                    job.conclude(Verdict("gave_up", reason))
                elif not job.ledger.answered and timed and least < best():
                    reason = "the bound leaves out gaps that the plan needs, such as those for VAL"
                    job.conclude(Verdict("gave_up", reason))
                return
            prove(least)
            yield work

    def _explore(self, space: SnapStateSpace) -> Generator[float, None, bool]:
        """Ends with whether there is, or may be, a plan in the space."""
        self._job.announce("searching events in time")
        hope, counted = False, 0.0
        for node in temporal_gbfs(space):
            if node:
                hope = True
                self._offer(space, node)
            if _is_full(space):
                return True
            yield space.progression.work - counted
            counted = space.progression.work
        return hope

    def _offer(self, space: SnapStateSpace, node: Node) -> bool:
        """Whether the events could be timed."""
        events = self._instant_runs.source_events(space.events(node))
        if plan := timed_plan(self._model, events, "search"):
            self._job.report(plan)
        return plan is not None


def _is_full(space: SnapStateSpace) -> bool:
    size = BYTES_PER_NODE + BYTES_PER_FACT * space.task.scope.task.state_size
    return space.stored * size > MAX_STATE_BYTES

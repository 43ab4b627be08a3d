"""The searches over events in time, as engines of a job."""

from collections.abc import Generator
from contextlib import suppress
from fractions import Fraction
from functools import cache

from satplan.analysis.scope import Unsolvable
from satplan.driver.engines import MAX_STATE_BYTES
from satplan.driver.job import Engine, Job
from satplan.driver.ledger import Bound, Verdict
from satplan.driver.timed_plans import timed_plan
from satplan.durative import overlaps
from satplan.durative.event_task import EventTask
from satplan.durative.frontier import Gaps
from satplan.durative.greedy import timed_plans
from satplan.durative.soonest import SoonerPlans
from satplan.durative.space import Node, Space
from satplan.plans.events import GAP, TICKS, Events, in_ticks
from satplan.search.exhaustion import in_slices
from satplan.search.methods import Search

SPACED, TIGHT, UNSPACED = Gaps(GAP, GAP), Gaps(GAP, 0), Gaps(0, 0)
BYTES_PER_NODE, BYTES_PER_FACT = 1_000, 100


class EventSearches:
    def __init__(self, job: Job, instants: Events) -> None:
        self._job, self._instants, self._model = job, instants, instants.temporal
        self._everything = frozenset(self._model.duratives)
        self._task = cache(lambda split: EventTask(instants, split))

    def greedy(self, split: frozenset[int] | None, gaps: Gaps) -> Engine:
        """Splits these actions, or all of them."""
        with suppress(Unsolvable):
            task = self._task(self._everything if split is None else split)
            yield from self._explore(Space(task, gaps, hurried=False))

    def exhaust(self, lenient: Events) -> Engine:
        """Lets dependent events coincide, so that it misses no valid plan. May raise `Unsolvable`.

        It proves nothing where events may have to coincide, or actions overlap themselves.
        `lenient` is the task with its instant runs.
        """
        model = lenient.temporal
        if overlaps.supported_at_once(model) or overlaps.undone_at_once(model):
            return
        same, split = lenient is self._instants, frozenset(model.duratives)
        space = Space(self._task(split) if same else EventTask(lenient, split), UNSPACED, False)
        hope = yield from self._explore(space)
        if not (hope or space.missed_overlap or space.missed_coincidence):
            self._job.conclude(Verdict("unsolvable", "no order of events fits the times"))

    def soonest(self) -> Engine:
        """The only source of bounds on the makespan. The job has a plan."""
        job = self._job
        assert job.plan
        space = Space(self._task(self._everything), TIGHT if job.plan.tight else SPACED, True)

        def best() -> int:
            assert job.ledger.best
            return in_ticks(job.ledger.best.makespan)

        def prove(ticks: int) -> None:
            job.prove(Bound("makespan", Fraction(min(ticks, best(), sooner.sure_until), TICKS)))

        sooner = SoonerPlans(space, best)
        slices = in_slices(Search(sooner.problem, "uniform-cost"), lambda: space.progression.work)
        while not _is_full(space):
            try:
                least, _, work = next(slices)
            except StopIteration as end:
                least, node = end.value[-1] if end.value else (best(), None)
                if node:
                    self._offer(space, node)
                prove(least)
                if not job.ledger.answered and least == best():
                    reason = "no plan ends sooner, unless some action overlaps itself"
                    job.conclude(Verdict("gave_up", reason))
                return
            prove(least)
            yield work

    def _explore(self, space: Space) -> Generator[float, None, bool]:
        """Ends with whether there is, or may be, a plan in the space."""
        self._job.announce("searching events in time")
        hope, counted = False, 0.0
        for node in timed_plans(space):
            if node:
                hope = True
                self._offer(space, node)
            if _is_full(space):
                return True
            yield space.progression.work - counted
            counted = space.progression.work
        return hope

    def _offer(self, space: Space, node: Node) -> None:
        """Passes over a plan with an instant run, which is no action of the task."""
        events, count = space.events(node), len(self._model.actions)
        own = all(kind == "literals" or step.action < count for kind, step in events)
        if own and (plan := timed_plan(self._model, events, "search")):
            self._job.report(plan)


def _is_full(space: Space) -> bool:
    size = BYTES_PER_NODE + BYTES_PER_FACT * space.task.scope.task.state_size
    return space.stored * size > MAX_STATE_BYTES

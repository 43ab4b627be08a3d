"""Plans in real time: the classical engines on restated tasks, and a search that keeps time."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache

from satplan.analysis.scope import Unsolvable
from satplan.driver import ledger
from satplan.driver.engines import MAX_STATE_BYTES
from satplan.driver.job import Engine, Job
from satplan.driver.makespan import shortest_makespan
from satplan.driver.orders import lane_count
from satplan.driver.portfolio import portfolio
from satplan.driver.result import Plan
from satplan.driver.scheduling import delayed, interleaved, until
from satplan.durative import overlaps
from satplan.durative.frontier import Gaps
from satplan.durative.greedy import timed_plans
from satplan.durative.restatements import Restatement, loose, quick
from satplan.durative.soonest import sooner_plans
from satplan.durative.space import EventTask, Space
from satplan.model.lifted import Model
from satplan.model.request import Request
from satplan.plans.chunks import causal_chunks
from satplan.plans.events import GAP, TICKS, Event, Events, in_ticks
from satplan.plans.happenings import replay_timed, timed_steps
from satplan.plans.replay import InvalidPlan, Trace
from satplan.plans.timetable import TimedNet, timed_net
from satplan.search.exhaustion import in_slices
from satplan.search.methods import Search

SPACED, TIGHT, UNSPACED = Gaps(GAP, GAP), Gaps(GAP, 0), Gaps(0, 0)
SECOND_THOUGHTS = 100_000
"""Microseconds that the quick ways have before each slower one starts, unless they fail sooner."""
BYTES_PER_NODE, BYTES_PER_PATH = 1_000, 40


def temporal_plan(job: Job, model: Model, lane: int) -> Engine:
    """Everything that one worker does for a temporal task."""
    _refuse_options(job.request, model)
    engines = _Engines(job, model, lane)
    yield from until(lambda: job.ledger.best, engines.find())
    if job.request.optimize and job.plan:
        yield from interleaved((engines.reschedule(), 1), (engines.soonest(), 0.5))


def checked_timed_plan(model: Model, timed: TimedNet, engine: str) -> Plan:
    """Replays the actions at their earliest times. Raises `InvalidPlan`."""
    steps, net, schedule, _ = timed
    cost = replay_timed(model, timed_steps(steps, schedule))
    onward = tuple(k for k in net.links if k.target is None or (k.source or 0) < k.target)
    chunks = causal_chunks(model, Trace(steps, cost, (), onward))
    names = tuple(action.name for action in schedule.actions)
    return Plan(names, net, cost, model.general_cost, engine, schedule, chunks, steps)


def _refuse_options(request: Request, model: Model) -> None:
    given = {
        "--horizon": request.horizon is not None,
        f"--optimize {request.optimize}": request.optimize not in (None, "makespan"),
        "--engine means-ends": request.engine == "means-ends",
        "--search": request.search is not None,
        "--solutions": request.solutions > 1,
    }
    for option in (option for option, is_given in given.items() if is_given):
        model.refuse_temporal(option, "leave it out; `--optimize makespan` shortens a timed plan")


class _Engines:
    def __init__(self, job: Job, model: Model, lane: int) -> None:
        self._job, self._model, self._lane = job, model, lane
        self._instants = instants = Events(model)
        self._everything = frozenset(overlaps.duratives(model))
        self._task = cache(lambda split: EventTask(instants, split))
        self._tight = False

    def find(self) -> Engine:
        """Only the loose restatement and the search without gaps prove that there is no plan."""
        request, envelopes = self._job.request, overlaps.envelopes(self._model)
        finding = replace(request, optimize=None, jobs=lane_count(request))
        shares = [
            (self._classical(quick(self._instants, split), finding, self._lane), 1.0)
            for split in dict.fromkeys([frozenset[int](), envelopes])
        ]
        if self._lane == 0:
            needs_time = bool(envelopes or self._model.timed_literals)
            slower = [(self._refute(), 0.1)]
            if request.engine in ("auto", "search") and not request.encoding:
                slower += [
                    (self._search(envelopes, SPACED), 1 if needs_time else 0.03),
                    (self._search(self._everything, TIGHT), 0.03),
                    (self._exhaust(), 0.03),
                ]
            shares += [(delayed(SECOND_THOUGHTS * 0.1, engine), share) for engine, share in slower]
        return interleaved(*shares)

    def reschedule(self) -> Engine:
        """CP-SAT on the compressed task, in which no dependent actions overlap."""
        restated = quick(self._instants, frozenset())
        if not any(kinds == ("end",) for _, kinds in restated.meanings):
            inner = self._inner(restated, self._job.request)
            with suppress(Unsolvable):
                yield from until(
                    lambda: inner.ledger.answered, shortest_makespan(inner, restated.model)
                )

    def soonest(self) -> Engine:
        """The only source of bounds on the makespan."""
        job = self._job
        yield 0
        space = Space(self._task(self._everything), TIGHT if self._tight else SPACED, hurried=True)

        def best() -> int:
            assert job.ledger.best
            return in_ticks(job.ledger.best.makespan)

        def bound(ticks: int) -> None:
            if not space.missed_overlap:
                job.prove(ledger.Bound("makespan", Fraction(min(ticks, best()), TICKS)))

        search = Search(sooner_plans(space, best), "uniform-cost")
        slices = in_slices(search, lambda: space.progression.work)
        while not self._is_full(space):
            try:
                least, _, work = next(slices)
            except StopIteration as end:
                if end.value:
                    least, node = end.value[-1]
                    self._offer(space.events(node), "search")
                bound(least if end.value else best())
                if space.missed_overlap:
                    reason = "no plan ends sooner, unless some action overlaps itself"
                    job.conclude(ledger.Verdict("gave_up", reason))
                return
            bound(least)
            yield work

    def _classical(self, restated: Restatement, request: Request, lane: int) -> Engine:
        inner = self._inner(restated, request)
        with suppress(Unsolvable):
            yield from until(lambda: inner.ledger.answered, portfolio(inner, restated.model, lane))

    def _inner(self, restated: Restatement, request: Request) -> Job:
        """A job whose plans are timed and passed on. What it proves is not true of the task."""

        def relay(event: ledger.Event) -> None:
            if isinstance(event, ledger.Found):
                self._offer(restated.events(event.plan.instances), event.plan.engine)
            elif isinstance(event, ledger.Activity | ledger.Recruit):
                self._job.send(event)

        inner = Job(request, relay)
        inner.stats, inner.shortens = self._job.stats, False
        return inner

    def _refute(self) -> Engine:
        inner = Job(Request(), lambda _: None)
        inner.shortens = False
        yield from until(
            lambda: inner.ledger.answered, portfolio(inner, loose(self._instants).model, 0)
        )
        if inner.ledger.verdict:
            self._job.conclude(inner.ledger.verdict)

    def _search(self, split: frozenset[int], gaps: Gaps) -> Engine:
        with suppress(Unsolvable):
            yield from self._explore(Space(self._task(split), gaps, hurried=False))

    def _exhaust(self) -> Engine:
        """Lets dependent events coincide, so that it misses no valid plan but for two reasons."""
        model = self._model
        if overlaps.supported_at_once(model) or overlaps.undone_at_once(model):
            return
        space = Space(self._task(self._everything), UNSPACED, hurried=False)
        if not (yield from self._explore(space)) and not space.missed_overlap:
            self._job.conclude(ledger.Verdict("unsolvable", "no order of events fits the times"))

    def _explore(self, space: Space) -> Generator[float, None, bool]:
        """Ends with whether there is, or may be, a plan in the space."""
        self._job.announce("searching events in time")
        hope, counted = False, 0.0
        for events in timed_plans(space):
            if events is not None:
                hope = True
                self._offer(events, "search")
            if self._is_full(space):
                return True
            yield space.progression.work - counted
            counted = space.progression.work
        return hope

    def _is_full(self, space: Space) -> bool:
        paths = 3 * space.task.scope.task.state_size
        return space.stored * (BYTES_PER_NODE + BYTES_PER_PATH * paths) > MAX_STATE_BYTES

    def _offer(self, events: Sequence[Event], engine: str) -> None:
        """Passes over a sequence that cannot be timed, or that breaks an invariant."""
        model = self._model
        with suppress(InvalidPlan):
            if timed := timed_net(model, events):
                plan = checked_timed_plan(model, timed, engine)
                self._tight |= timed.tight
                self._job.report(plan)

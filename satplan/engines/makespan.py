"""The least makespan: any plan first, and then engines that shorten it or raise the bound."""

from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import count

from satplan.encodings.cpsat import HorizonModel
from satplan.encodings.makespan import FirstTimes, MakespanModel, TimedSteps
from satplan.encodings.timed import TimedTask
from satplan.engines.context import Context, Engine
from satplan.engines.interleaving import interleaved, until
from satplan.engines.meansends import improve
from satplan.engines.portfolio import SMALL_STATE, portfolio
from satplan.engines.search import BYTES_PER_STATE, MAX_STATE_BYTES, watched
from satplan.model.lifted import Model
from satplan.plans.ordering import ordering_terms
from satplan.plans.plan import Plan
from satplan.plans.replay import replay
from satplan.search.methods import Search
from satplan.solvers import reordering
from satplan.solvers.makespans import Round, minimise
from satplan.statespace.decision_epochs import WAIT, DecisionEpochs
from satplan.statespace.progression import in_slices

RELAXED_BUDGET, EXACT_BUDGET, BUDGET_GROWTH = 0.05, 0.5, 2
"""In CP-SAT's deterministic seconds. It cannot resume, so each round is longer than the last."""
MICROSECONDS_PER_LITERAL = 10
"""Charged before a model is built, so that in a large task the cheaper engines go first."""
RELAXED_HEAD_START = 400_000
"""Microseconds. The first bound should not wait for a long round of the exact model."""
BYTES_PER_TIMETABLE = 500


def shortest_makespan(job: Context, model: Model) -> Engine:
    """For a task that states durations."""
    asked = job.request
    job.request = replace(asked, optimize=None, jobs=1)
    yield from until(lambda: job.plan, portfolio(job, model, 0))
    job.request = asked
    if job.plan is None:
        return
    timed = TimedTask(job.scope)
    engines = _Engines(job, timed)
    job.bound("makespan", int(timed.earliest[job.scope.task.goal].max(initial=0)) * timed.tick)
    yield 0
    shares = [(engines.exhaust(), 0.2 if job.scope.task.state_size <= SMALL_STATE else 0.02)]
    if max(engines.best_ticks, *timed.lengths) * len(timed.lengths) <= reordering.MAX_TICKS:
        shares = [(engines.relax(), 1), (engines.reorder(), 0.3), (engines.deepen(), 1), *shares]
    if asked.engine == "auto":
        shares.append((improve(job, timed.lengths), 0.5))
    yield from interleaved(*shares)


class _Engines:
    def __init__(self, job: Context, timed: TimedTask) -> None:
        self._job, self._timed, self._scope = job, timed, job.scope

    @property
    def _best(self) -> Plan:
        assert self._job.plan
        return self._job.plan

    @property
    def best_ticks(self) -> int:
        return self._ticks(self._best.schedule.makespan)

    def relax(self) -> Engine:
        """Bounds all plans. Where little has to be undone, its solutions are plans too."""
        yield MICROSECONDS_PER_LITERAL * self._scope.task.size
        for turn in count():
            budget = RELAXED_BUDGET * BUDGET_GROWTH**turn
            self._job.announce("bounding the makespan")
            done = self._round(FirstTimes(self._timed, self.best_ticks), budget, turn % 3 == 0)
            self._bound(done.lower)
            yield done.work
            if done.finished:
                return

    def reorder(self) -> Engine:
        """Keeps the actions of the best plan: the one model that stays small in a large task."""
        model, tried = self._scope.grounding.model, None
        while tried is not self._best:
            tried = plan = self._best
            actions = [self._scope.numbers[step] for step in plan.instances]
            lengths = [self._timed.lengths[action] for action in actions]
            terms = ordering_terms(model, replay(model, plan.instances))
            if not reordering.is_within_reach(terms, lengths):
                return
            self._job.announce("re-ordering")
            budget = reordering.FIRST_BUDGET
            for order, _ in reordering.reorderings(terms, lengths):
                self._offer([actions[place] for place in order], plan.engine)
                tried = self._best
                yield 1e6 * budget
                budget *= reordering.BUDGET_GROWTH
                if tried is not self._best:
                    break

    def deepen(self) -> Engine:
        """Chooses actions and times within ever more layers.

        A net with more than `h` layers has a chain of more than `h` actions, which bounds its end.
        """
        job, limit = self._job, self._job.request.horizon
        shortest, horizon, budget = min(self._timed.lengths), len(self._best.steps), EXACT_BUDGET
        yield RELAXED_HEAD_START + MICROSECONDS_PER_LITERAL * self._scope.task.size * horizon
        steps = HorizonModel(self._scope)
        while True:
            if shortest:
                horizon = min(horizon, self.best_ticks // shortest)
            horizon = max(horizon if limit is None else min(horizon, limit), len(self._best.steps))
            job.announce(f"shortest schedule within horizon {horizon}")
            job.count("horizons")
            problem = TimedSteps(self._timed, steps, horizon, self.best_ticks)
            problem.hint(self._starts())
            done = self._round(problem, budget)
            self._bound(min(done.lower, (horizon + 1) * shortest))
            if horizon == limit:
                self._bound(done.lower, within_horizon=True)
            yield done.work
            if done.finished and horizon == limit:
                return
            if done.finished:
                horizon += 1 + horizon // 3
            else:
                budget *= BUDGET_GROWTH

    def exhaust(self) -> Engine:
        """The proof of last resort: it ends even where actions take no time."""
        job, task = self._job, self._scope.task
        room = MAX_STATE_BYTES // (BYTES_PER_STATE + BYTES_PER_TIMETABLE + task.fact_count // 7)
        yield task.size
        timetables = DecisionEpochs(self._timed)
        slices = in_slices(Search(timetables.problem(), "uniform-cost"), timetables.work)
        moves = yield from watched(job, slices, "makespan", 1 / self._timed.tick, room)
        if moves is None:
            return
        self._bound(timetables.makespan(moves))
        if job.request.engine == "auto":
            self._offer([move for move in moves if move != WAIT], "search")

    def _round(self, problem: MakespanModel, budget: float, linear: bool = False) -> Round:
        found = partial(self._offer, engine="cpsat")
        done = minimise(problem, budget, self._job.request.jobs, linear, found)
        self._job.count("conflicts", done.conflicts)
        return done

    def _offer(self, actions: list[int], engine: str) -> None:
        """Passes over actions that are no plan."""
        simulator = self._scope.simulator
        if simulator.reaches_goal(simulator.init, actions):
            self._job.offer(self._scope, actions, engine)

    def _starts(self) -> dict[tuple[int, int], int]:
        plan = self._best
        times = plan.schedule.times
        return {
            (step, self._scope.numbers[plan.instances[place]]): self._ticks(times[place].earliest)
            for step, layer in enumerate(plan.net.layers)
            for place in layer
        }

    def _ticks(self, time: Fraction) -> int:
        return time // self._timed.tick

    def _bound(self, ticks: int, within_horizon: bool = False) -> None:
        self._job.bound("makespan", ticks * self._timed.tick, within_horizon)

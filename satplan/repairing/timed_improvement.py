"""Looks for ever smaller changes to a broken timed plan.

The classical repair runs on the quick restatements, and its plans are timed. It cannot see time,
so where they do not fit, the temporal planner is made to keep as many old actions as it can. Only
the loose restatement admits every plan, so only it gives lower bounds.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, reduce
from math import inf

from satplan.analysis.scope import Unsolvable
from satplan.engines.inline import Outcome, solve_inline
from satplan.engines.ledger import Contradiction
from satplan.model.formulas import Atom, Not
from satplan.model.lifted import Model, Step
from satplan.model.request import Request
from satplan.plans.deordering import conflict_order
from satplan.plans.plan import Plan, checked_timed_plan
from satplan.plans.replay import InvalidPlan
from satplan.plans.retiming import rescheduled
from satplan.plans.simulation import Simulation, timed_steps
from satplan.plans.temporal_net import TimedNet, timed_net
from satplan.repairing.improvement import Improver
from satplan.repairing.outcome import surplus
from satplan.repairing.resumption import Resumption, duty, obliged
from satplan.semantics.concurrency import envelopes
from satplan.semantics.snap import Event, merged
from satplan.transforms.snap_actions import lpgp_compilation, snap_relaxation
from satplan.transforms.transformation import Transformation

RESTATED_ALLOWANCE = 1_000_000
"""Microseconds to solve a restatement afresh, which may have no plan though the task has."""
KEEPING_ALLOWANCE = 600_000
QUICK_KEEPING_TRIALS = 10


def job_plan(rest: Resumption, timed: TimedNet, engine: str) -> Plan:
    """Checked against the rest of the job, and told on the job's clock."""
    plan = checked_timed_plan(rest.model, timed, engine)
    steps, schedule = rest.on_job_clock(timed)
    net = replace(plan.net, layers=schedule.layers)
    return replace(plan, net=net, schedule=schedule, instances=steps)


class TimedImprover:
    """Its methods pause whenever `plan` or `lower_bound` may have improved."""

    def __init__(self, rest: Resumption) -> None:
        self._rest, self._model = rest, rest.model
        self._old = [rest.model.show_step(step) for step in rest.steps]
        self._change: tuple[float, int] = inf, 0
        self._fitting: list[tuple[Transformation, Improver]] = []
        """The classical repairs whose best plans could be timed."""
        self.plan: Plan | None = None
        self.lower_bound = 0

    def quickly(self) -> Iterator[None]:
        """Raises `Unsolvable`."""
        self._raise_bound(self._loose[1].first_bound())
        for split in dict.fromkeys([frozenset[int](), envelopes(self._model)]):
            if not self._proven:
                yield from self._mend(lpgp_compilation(self._rest.instants, split))
        if not self._fitting:
            yield from self._keep(QUICK_KEEPING_TRIALS)
        if self.plan and self._loose[1].is_small:
            yield from self._bound(self._loose[1].quickly())

    def thoroughly(self) -> Iterator[None]:
        for restated, improver in self._fitting:
            for _ in () if self._proven else improver.thoroughly():
                self._offer_events(restated, improver)
                yield
                if self._proven:
                    return
        if self.plan and not self._fitting:
            yield from self._keep(inf)
        if self.plan:
            yield from self._bound(self._loose[1].quickly())
            yield from self._bound(self._loose[1].thoroughly())

    @property
    def _proven(self) -> bool:
        return self._change[0] <= self.lower_bound

    @cached_property
    def _loose(self) -> tuple[Transformation, Improver]:
        return self._improver(snap_relaxation(self._rest.instants))

    def _improver(self, restated: Transformation) -> tuple[Transformation, Improver]:
        """An end has a name of its own, so that it is told from its start."""
        actions, schemas = list(restated.model.actions), {}
        for schema, (index, (kind, *_)) in enumerate(restated.origins):
            schemas[index, kind] = schema
            if kind == "end":
                name, arguments = actions[schema].call
                actions[schema] = actions[schema]._replace(call=Atom(f"end {name}", arguments))
        model = replace(restated.model, actions=tuple(actions))
        calls = [
            model.call(Step(schemas[step.action, kind], step.objects))
            for kind, step in self._rest.old_events()
            if (step.action, kind) in schemas
        ]
        return restated, Improver(model, calls, RESTATED_ALLOWANCE)

    def _mend(self, restated: Transformation) -> Iterator[None]:
        fits = False
        with suppress(Unsolvable):
            _, improver = self._improver(restated)
            for _ in improver.quickly():
                fits = self._offer_events(restated, improver)
                yield
            self._fitting += [(restated, improver)] * fits

    def _bound(self, stage: Iterator[None]) -> Iterator[None]:
        restated, improver = self._loose
        while not self._proven and next(stage, True) is None:
            self._offer_events(restated, improver)
            self._raise_bound(improver.lower_bound)
            yield

    def _raise_bound(self, events: int) -> None:
        """An action that is added or dropped is at most two events."""
        self.lower_bound = max(self.lower_bound, (events + 1) // 2)

    def _keep(self, trials: float) -> Iterator[None]:
        """Tries to keep all; then none; then, beside what is kept, ever smaller parts."""
        whole = list(range(self._rest.standing.pinned, len(self._old)))
        if whole and self._try_keeping(whole):
            yield
            return
        if not self.plan:
            try:
                outcome = solve_inline(self._model, Request())
            except Contradiction as fault:
                self._offer_outcome(Outcome("solved", fault.plan), [])
                yield
                raise
            if outcome.status == "unsolvable":
                raise Unsolvable(outcome.reason)
            self._offer_outcome(outcome, [])
            yield
        kept: list[int] = []
        parts = deque(_halves(whole))
        while self.plan and parts and trials and not self._proven:
            part = parts.popleft()
            wanted = sorted(kept + part)
            if surplus([self._old[place] for place in wanted], self.plan.actions):
                trials -= 1
                if not self._try_keeping(wanted):
                    parts += _halves(part)
                    continue
                yield
            kept = wanted

    def _try_keeping(self, places: Sequence[int]) -> bool:
        steps = [self._rest.steps[place] for place in places]
        outcome = solve_inline(self._keeping(steps), Request(), KEEPING_ALLOWANCE)
        before = self._change
        return self._offer_outcome(outcome, steps) and self._change < before

    def _keeping(self, steps: Sequence[Step]) -> Model:
        """A task whose plans take these actions, and start those that conflict in this order."""
        model, instants, first = self._model, self._rest.instants, len(self._model.actions)
        events = [Event(kind, step) for step in steps for kind in ("start", "during", "end")]
        modes = [touch.modes for touch in instants.touches(events)]
        wholes = [reduce(merged, modes[at : at + 3]) for at in range(0, len(modes), 3)]
        duties = []
        for step, sources in zip(steps, conflict_order(wholes).direct_predecessors(), strict=True):
            begun = [Not(duty(first + source, steps[source].objects)) for source in sources]
            duties.append((model.actions[step.action].extended(begun), step.objects))
        return obliged(model, duties)

    def _offer_outcome(self, outcome: Outcome, copies: Sequence[Step]) -> bool:
        if (plan := outcome.plan) is None:
            return False
        first = len(self._model.actions)
        steps = [s if s.action < first else copies[s.action - first] for s in plan.instances]
        course = Simulation(self._model, timed_steps(steps, plan.schedule))
        return self._offer(rescheduled(course), plan.engine)

    def _offer_events(self, restated: Transformation, improver: Improver) -> bool:
        with suppress(InvalidPlan):
            if improver.engine:
                timed = timed_net(self._model, restated.events(improver.steps))
                return self._offer(timed, improver.engine)
        return False

    def _offer(self, timed: TimedNet | None, engine: str) -> bool:
        """Whether it is a plan."""
        if timed is None or (held := self._rest.held_back(timed)) is None:
            return False
        names = [action.name for action in held.schedule.actions]
        added, dropped = len(surplus(names, self._old)), len(surplus(self._old, names))
        if (added + dropped, added) < self._change:
            self._change, self.plan = (added + dropped, added), job_plan(self._rest, held, engine)
        return True


def _halves(places: list[int]) -> Iterable[list[int]]:
    middle = len(places) // 2
    return [places[:middle], places[middle:]] if middle else []

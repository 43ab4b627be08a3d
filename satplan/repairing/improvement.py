"""Looks for ever smaller changes to a broken plan, and for a proof that none is smaller."""

from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from itertools import count
from math import inf

import numpy as np

from satplan.analysis.relaxation import UNREACHED
from satplan.analysis.scope import Unsolvable
from satplan.engines.inline import solve_inline
from satplan.engines.ledger import Contradiction
from satplan.grounding.grounder import ground
from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.model.request import Request
from satplan.repairing.baseline import Baseline, Change
from satplan.repairing.exhaustion import UNIT, least_changed
from satplan.repairing.formula import ScriptFormula
from satplan.repairing.scripts import Breadth, Weaver
from satplan.repairing.selection import Selection
from satplan.statespace.progression import SearchProgress

QUICK_TRIALS = [(Breadth(1, 3, 300), 300), (Breadth(3, 3, 1_500), 1_000)]
"""Scripts and their conflicts, tried before solving afresh. Narrow ones are decided soonest."""
QUICK_PROOF = 3_000
"""Microseconds of exhaustive search without a time limit: enough for a textbook task."""
QUICK_PROOF_TASK_SIZE = 2_000
MAX_SCRIPT = 200_000
MAX_STATES = 3_000_000
MAX_REPEATS = 2
MICROSECONDS_PER_CONFLICT = 100
"""What exhaustive search gets for each conflict that a script may use."""


class Improver:
    """Its methods pause whenever `steps` or `lower_bound` has improved."""

    def __init__(self, model: Model, calls: Sequence[Atom], allowance: float = inf) -> None:
        """The allowance is for solving afresh."""
        self._model, self._allowance = model, allowance
        self._baseline = Baseline(ground(model), calls)
        self._best: list[int] = []
        self._change = Change(UNREACHED, 0)
        self._hints: list[int] = []
        self._exhausted = False
        self.lower_bound = 0
        self.engine: str | None = None
        """What found the best plan, once there is one."""

    @property
    def steps(self) -> list[Step]:
        return list(map(self._baseline.scope.grounding.step, self._best))

    @property
    def is_small(self) -> bool:
        return self._baseline.scope.task.size <= QUICK_PROOF_TASK_SIZE

    def first_bound(self) -> int:
        self.lower_bound = max(self.lower_bound, self._baseline.least_change())
        return self.lower_bound

    def quickly(self) -> Iterator[None]:
        """Raises `Unsolvable`."""
        scope = self._baseline.scope
        if (scope.distances.literal_layers[scope.task.goal] < UNREACHED).all():
            self.first_bound()
            for breadth, conflicts in QUICK_TRIALS:
                if not self.engine:
                    yield from self._select(breadth, conflicts, MAX_REPEATS)
        if not self.engine:
            yield from self._solve_afresh()
            if self.engine:
                yield from self._select(*QUICK_TRIALS[0], MAX_REPEATS)
        if self.engine and self.is_small:
            yield from self._exhaust(QUICK_PROOF)

    def thoroughly(self) -> Iterator[None]:
        """Goes on until the proof, or until nothing larger fits in memory."""
        if not self.engine or self._proven:
            return
        yield from self._exhaust(10 * QUICK_PROOF)
        yield from self._count()
        for level in count():
            breadth, conflicts = Breadth(2 << level, 3 + level, 2_500 << level), 2_000 << level
            fits = breadth.size <= MAX_SCRIPT
            if self._proven or (self._exhausted and not fits):
                return
            if fits:
                yield from self._select(breadth, conflicts, MAX_REPEATS + level)
            if not self._proven:
                yield from self._exhaust(MICROSECONDS_PER_CONFLICT * conflicts)

    @property
    def _proven(self) -> bool:
        return self._change.total <= self.lower_bound

    def _offer(self, actions: list[int], engine: str) -> bool:
        if (change := self._baseline.change(actions)) >= self._change:
            return False
        self._best, self._change, self.engine = actions, change, engine
        return True

    @cached_property
    def _weaver(self) -> Weaver:
        return Weaver(self._baseline)

    def _select(self, breadth: Breadth, conflicts: int, repeats: int) -> Iterator[None]:
        """The best plan so far ends the script, so that parts of it can be used."""
        baseline, best = self._baseline, np.array(self._best, np.int64)
        new = best[baseline.counts[baseline.labels[best]] == 0].tolist()
        script = self._weaver.script(breadth, [*new, *self._hints])
        script += list(best[:, None])
        selection = Selection(ScriptFormula(baseline, script, repeats), conflicts)
        for plan in selection.plans(self._change.total - baseline.lost):
            if self._offer(plan, "sat"):
                yield

    def _solve_afresh(self) -> Iterator[None]:
        try:
            outcome = solve_inline(self._model, Request(), self._allowance)
        except Contradiction as fault:
            if fault.plan:
                self._offer(self._baseline.numbers(fault.plan.instances), fault.plan.engine)
                yield
            raise
        if outcome.status == "unsolvable":
            raise Unsolvable(outcome.reason)
        if outcome.plan:
            self._offer(self._baseline.numbers(outcome.plan.instances), outcome.plan.engine)
            yield

    def _count(self) -> Iterator[None]:
        if not self._proven:
            from satplan.repairing.counting import count_actions

            bound, self._hints = count_actions(self._baseline, self._change.total)
            yield from self._raise_bound(bound)

    def _raise_bound(self, bound: int) -> Iterator[None]:
        if bound > self.lower_bound:
            self.lower_bound = bound
            yield

    def _exhaust(self, allowance: float) -> Iterator[None]:
        lost = self._baseline.lost
        while allowance > 0 and not self._exhausted:
            try:
                cost, states, work = next(self._search)
            except StopIteration as end:
                assert end.value is not None, "the search missed a known plan"
                self._offer(end.value, "search")
                self.lower_bound, self._exhausted = self._change.total, True
                yield
                return
            allowance -= work
            self._exhausted = states > MAX_STATES
            yield from self._raise_bound(lost + cost // UNIT)

    @cached_property
    def _search(self) -> Generator[SearchProgress, None, list[int] | None]:
        return least_changed(self._baseline)

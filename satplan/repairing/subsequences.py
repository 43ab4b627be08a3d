"""The subsequence of a script that is a plan and changes least, as MaxSAT.

One chained step over the script says which subsequences are plans. Each action added or dropped
fails one soft literal, and core-guided search (OLL) fails the fewest.
"""

from collections.abc import Generator, Iterator

import numpy as np

from satplan.analysis.pruning import restricted
from satplan.analysis.scope import Scope
from satplan.encodings.chained import chained_step
from satplan.encodings.clauses import TRUE, Clauses, signed
from satplan.encodings.derived import derive
from satplan.encodings.transition import conditions_by_action, read_literals
from satplan.grounding.rows import Ints, Rows, distinct, joined, places_in_runs
from satplan.grounding.task import Task
from satplan.repairing.baseline import Baseline
from satplan.solvers.oll import Cores
from satplan.solvers.sat import SatSolver


class ScriptFormula:
    """The clauses that say which subsequences are plans, and what each one changes."""

    def __init__(self, baseline: Baseline, script: list[Ints], most_repeats: int) -> None:
        """No action is added more than `most_repeats` times."""
        self.clauses = Clauses()
        self.clauses.add(np.array([TRUE]))
        self.actions = joined(script)
        self.taken = self.clauses.new(len(self.actions))
        self.keeping: list[int] = []
        """Wishes: each that fails is an action dropped."""
        self.sparing: list[int] = []
        """Wishes: each that fails is an action added."""
        self._run(baseline.scope, script)
        self._count(baseline, most_repeats)
        self._solver = SatSolver(self.clauses)

    def _run(self, scope: Scope, script: list[Ints]) -> None:
        """One chained pass. Derived facts change only between passes, so a reader starts one."""
        used = distinct(self.actions)
        task = restricted(scope.task, used, scope.task.goal, scope.task.init)
        order = used.searchsorted(self.actions)
        conditions = conditions_by_action(task)
        reads_derived = conditions.count(task.is_derived(conditions.values))[order] > 0
        stretches = Rows(np.array([len(stretch) for stretch in script], np.int64), order)
        cuts = stretches.starts[stretches.count(reads_derived) > 0]
        # As the goal of each pass, these make it hand on whatever a later one reads.
        read = read_literals(task)[: 2 * task.state_size].nonzero()[0]
        everything = np.ones(task.fact_count, bool)
        state = np.where(task.init, TRUE, -TRUE)
        for actions, taken in zip(np.split(order, cuts), np.split(self.taken, cuts), strict=True):
            if len(actions):
                part = task.projected(actions, everything, read, task.init)
                state = self._pass(Scope(scope.grounding, part), state, taken)
        ending = task.projected(order[:0], everything, task.goal, task.init)
        self.clauses.add(signed(self._with_derived(ending, state), task.goal))

    def _pass(self, scope: Scope, state: Ints, taken: Ints) -> Ints:
        step, after = chained_step(scope), state.copy()
        written = distinct(scope.task.effects.values >> 1)
        after[written] = self.clauses.new(len(written))
        before = self._with_derived(scope.task, state)
        self.clauses.include(
            step.clauses, [(step.before, before), (step.after, after), (step.actions, taken)]
        )
        return after

    def _with_derived(self, task: Task, state: Ints) -> Ints:
        facts = joined([state, self.clauses.new(len(task.strata))])
        if len(task.strata):
            derive(self.clauses, task, facts, read_literals(task))
        return facts

    def _count(self, baseline: Baseline, most_repeats: int) -> None:
        """A unary counter for each label: nᵢ ↔ nᵢ₋₁ ∨ (takenᵢ ∧ (n-1)ᵢ₋₁).

        The direction → matters only up to the count that the old plan has.
        """
        clauses, labels = self.clauses, baseline.labels[self.actions]
        order = labels.argsort(kind="stable")
        labels, taken = labels[order], self.taken[order]
        fewer, level = np.full(len(labels), TRUE), 1
        while len(labels):
            old = baseline.counts[labels]
            barred = level > old + most_repeats
            clauses.add(-taken[barred], -fewer[barred])
            labels, taken, fewer, old = (each[~barred] for each in (labels, taken, fewer, old))
            reached = clauses.new(len(labels))
            first = places_in_runs(labels) == 0
            last, earlier = np.roll(first, -1), np.where(first, -TRUE, np.roll(reached, 1))
            clauses.add(-taken, -fewer, reached)
            clauses.add(-earlier[~first], reached[~first])
            keeps = level <= old
            clauses.add(-reached[keeps], earlier[keeps], taken[keeps])
            clauses.add(-reached[keeps], earlier[keeps], fewer[keeps])
            self.keeping += reached[last & keeps].tolist()
            self.sparing += (-reached[last & ~keeps]).tolist()
            labels, taken, fewer, level = labels[~first], taken[~first], earlier[~first], level + 1

    def plans(self, most: int, conflicts: int) -> Iterator[list[int]]:
        """The last fails the fewest wishes and then adds least, if it fails at most `most`.

        The search is core-guided, and gives up after this many conflicts in all.
        """
        least = yield from self._minimise([*self.keeping, *self.sparing], [], most, conflicts)
        if least is not None:
            met = set(least)
            yield from self._minimise(
                [w for w in self.sparing if w not in met], least, most, conflicts
            )

    def _minimise(
        self, wishes: list[int], given: list[int], most: int, conflicts: int
    ) -> Generator[list[int], None, list[int] | None]:
        """Ends with assumptions that only the optima meet.

        Disjoint cores are gathered before any is relaxed, so that each round ends with a plan.
        """
        cores, failures = Cores(self.clauses, dict.fromkeys(wishes, 1)), 0
        while True:
            assumed, found = dict.fromkeys(cores.assumptions()), []
            while (outcome := self._solve([*given, *assumed], conflicts)) is False:
                found.append([wish for wish in self._solver.core() if wish in assumed])
                if not found[-1] or (failures := failures + 1) > most:
                    return None
                for wish in found[-1]:
                    del assumed[wish]
            if outcome is None:
                return None
            yield self.actions[self._solver.model()[self.taken]].tolist()
            if not found:
                return list(assumed)
            for core in found:
                cores.relax(core)

    def _solve(self, assumptions: list[int], conflicts: int) -> bool | None:
        left = conflicts - self._solver.conflicts
        return self._solver.solve(assumptions, left) if left > 0 else None

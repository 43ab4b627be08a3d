"""The successors of a search node: the segments that a SAT solver can find from it."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import TypeAlias

import numpy as np

from satplan.analysis.action_elimination import trimmed
from satplan.grounding.rows import NONE, Ints, distinct, joined
from satplan.grounding.simulator import masks
from satplan.meansends.nodes import NodeEvaluator, SearchNode
from satplan.meansends.passes import PassFormula

Segments: TypeAlias = Iterator[list[int]]
"""An empty segment is only a pause."""

MAX_DIFFERENCES = 256
MAX_RELAXED_OPERATORS = 200
FOLLOWING_PASSES = 2
SUBGOAL_SEGMENTS = 3
DETOURS = 4
GOAL_REFUSALS, STEP_REFUSALS, DETOUR_REFUSALS = 8, 30, 5
"""How many wishes may fail before the rest of a list is given up."""
QUICK_CONFLICTS = 30
CONFLICTS_PER_PAUSE = 500
MAX_PASS_ACTIONS = 200_000
"""Actions times passes in one formula. Anything larger is work for the whole-task engine."""
WIDENINGS = [(3, 4, 1), (10, 6, 4), (30, 8, 20), (2**31, 12, 100)]
"""Operators for each fact, passes, and pauses' worth of conflicts."""
MICROSECONDS_PER_ACTION = 25


class Successors:
    def __init__(self, evaluator: NodeEvaluator, node: SearchNode) -> None:
        self._recommender, self._evaluator = evaluator.recommender, evaluator
        self._scope, self._node = evaluator.scope, node

    def follow(self, differences: Ints, aims: Ints, single: bool) -> Segments:
        """Over the first choices: remove a difference, or else get on with the way to `aims`.

        For a `single` goal its subgoals are tried first; for many, as much of the way as fits.
        """
        way, subgoals = self._way(aims)
        differences, detours = differences[:MAX_DIFFERENCES], self._detours()
        passes = self._formula(differences, 1, subgoals, detours)
        passes.extend(FOLLOWING_PASSES)
        if self._reach(passes, differences, 3 * QUICK_CONFLICTS):
            yield self._segment(passes, NONE)
        keep = passes.at_end(self._scope.task.goal[self._node.done]).tolist()
        # Where the goals done stand in the way, they are given up.
        options = [keep, []] if keep else [keep]
        steps = passes.uses(way)
        along = (
            self._segment(passes, subgoals)
            for kept in options
            if passes.gather(kept, steps, QUICK_CONFLICTS, STEP_REFUSALS)
        )
        each = (
            self._segment(passes, subgoals[place : place + 1])
            for place, subgoal in enumerate(passes.at_end(subgoals).tolist())
            if any(passes.solve([*kept, subgoal], QUICK_CONFLICTS) for kept in options)
        )
        singly = islice(each, SUBGOAL_SEGMENTS)
        yield from chain(singly, along) if single else chain(along, singly)
        for action, detour in zip(detours.tolist(), passes.uses(detours).tolist(), strict=True):
            if passes.gather([detour], steps, QUICK_CONFLICTS, DETOUR_REFUSALS):
                yield self._segment(passes, joined([subgoals, self._scope.task.effects[action]]))

    def widen(self, level: int) -> Segments:
        """Remove a difference, with more operators, passes and conflicts at each level."""
        width, most, pauses = WIDENINGS[min(level, len(WIDENINGS) - 1)]
        beyond = max(level + 1 - len(WIDENINGS), 0)
        differences = self._node.differences[: max(MAX_DIFFERENCES // width**2, 3)]
        passes = self._formula(differences, width, NONE, NONE)
        for count in sorted({2, most // 2, most + 4 * beyond}):
            if count * len(passes.actions) > MAX_PASS_ACTIONS:
                return
            passes.extend(count)
            for _ in range(pauses * (1 + beyond)):
                outcome = self._reach(passes, differences, CONFLICTS_PER_PAUSE)
                yield self._segment(passes, NONE) if outcome else []
                if outcome is not None:
                    break
            if outcome is not False:
                return

    def _way(self, aims: Ints) -> tuple[Ints, Ints]:
        """The actions of a relaxed plan in order, and its subgoals, the far and lasting first."""
        relaxation, distances = self._scope.relaxation, self._evaluator.distances(self._node.state)
        relaxed = relaxation.relaxed_plan(distances, aims)
        relaxed = relaxed[distances.operator_layers[relaxed].argsort(kind="stable")]
        relaxed = relaxed[:MAX_RELAXED_OPERATORS]
        subgoals = relaxation.subgoals(distances, relaxed)
        promise = distances.literal_costs[subgoals]
        if mutexes := self._scope.mutexes:
            # Each other subgoal that one cannot hold beside would undo it.
            plain = (subgoals & 1 == 0) & ~self._scope.task.is_derived(subgoals)
            facts = subgoals[plain] >> 1
            promise[plain] -= mutexes.conflicts(facts)[:, facts].sum(axis=1)
        return relaxation.actions_of(relaxed), subgoals[promise.argsort(kind="stable")[::-1]]

    def _detours(self) -> Ints:
        """A few applicable actions at random, which lead off a plateau that misleads the rest."""
        costs = self._evaluator.distances(self._node.state).operator_costs
        applicable = (costs[: self._scope.task.action_count] == 0).nonzero()[0].tolist()
        chosen = self._evaluator.random.sample(applicable, min(DETOURS, len(applicable)))
        return np.array(chosen, np.int64)

    def _formula(self, differences: Ints, width: int, subgoals: Ints, detours: Ints) -> PassFormula:
        evaluator, recommender, state = self._evaluator, self._recommender, self._node.state
        kept = self._scope.task.goal[self._node.done]
        distances, targets = evaluator.distances(state), joined([differences, subgoals])
        actions = recommender.actions(recommender.recommend(distances, targets, width, kept))
        return PassFormula(evaluator, state, joined([actions, detours]), joined([targets, kept]))

    def _reach(self, passes: PassFormula, differences: Ints, conflicts: int) -> bool | None:
        """Asks for the goals done and one more, and then for as many more as fit."""
        keep = passes.at_end(self._scope.task.goal[self._node.done]).tolist()
        wishes = passes.at_end(differences)
        if outcome := passes.solve([*keep, passes.any_of(wishes)], conflicts):
            met = passes.gather(keep, wishes, QUICK_CONFLICTS, GOAL_REFUSALS)
            while met and (more := passes.gather_any(met, wishes, QUICK_CONFLICTS)):
                met = more
            if self._recommender.written and met:
                ranks = self._recommender.action_ranks[passes.actions]
                shunned = [passes.avoids(passes.actions[ranks == rank]) for rank in distinct(ranks)]
                passes.gather(met, np.array(shunned[::-1], np.int64), QUICK_CONFLICTS, len(shunned))
        return outcome

    def _segment(self, passes: PassFormula, prizes: Ints) -> list[int]:
        """The last model's actions, less those not needed for the goals and prizes it reached."""
        simulator, segment = self._scope.simulator, passes.segment()
        end = simulator.run(self._node.state, segment)
        wanted = joined([self._scope.task.goal[self._node.done], self._node.differences, prizes])
        reached = masks(wanted[self._evaluator.holding(end, wanted)])
        self._evaluator.work += MICROSECONDS_PER_ACTION * (len(segment) + 4)
        return trimmed(simulator, self._node.state, segment, reached)

"""Regression: what must hold before an action, for a condition to hold after it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from satplan.grounding.simulator import Masks, Simulator, to_bits
from satplan.model.bits import members
from satplan.statespace.conditions import Unfolding, all_of, both, clash, literals, without
from satplan.statespace.invariants import StateInvariants

MICROSECONDS_PER_REGRESSION = 4


class Regression:
    """The backward space. Subgoals name only facts of the state, and keep the invariants."""

    def __init__(self, simulator: Simulator, invariants: StateInvariants) -> None:
        task = simulator.task
        self.tried = 0
        self._simulator, self._closure = simulator, invariants.closure
        self._unfolding = Unfolding(task)
        self._achievers = task.achievers.holding(task.effects.owners[task.achievers.values]).lists()
        self._prepared = cache(self._prepare)
        self._cases = cache(self._before_literal)
        self.goals = list(filter(invariants.closure, self._unfolding.holds(simulator.goal)))

    def predecessors(self, subgoal: Masks) -> list[tuple[int, Masks]]:
        actions = sorted(self.helpers(subgoal))
        return [(action, case) for action in actions for case in self.before(subgoal, action)]

    def helpers(self, subgoal: Masks) -> set[int]:
        """The actions that may give a part of the subgoal."""
        achievers = self._achievers
        actions = {a for fact in members(subgoal.true) for a in achievers[2 * fact]}
        return actions.union(*(achievers[2 * fact + 1] for fact in members(subgoal.false)))

    def before(self, subgoal: Masks, action: int) -> Iterable[Masks]:
        """The cases in which the action applies and leaves all of the subgoal true."""
        self.tried += 1
        needs, sure, unsure = self._prepared(action)
        if clash(self._closure(subgoal) or subgoal, sure):
            return []
        rest = without(subgoal, sure)
        if not unsure:
            return filter(self._closure, [both(rest, case) for case in needs])
        varying = Masks(rest.true & unsure, rest.false & unsure)
        ways = [self._cases(action, literal) for literal in literals(varying)]
        return filter(self._closure, all_of([[without(rest, varying)], needs, *ways]))

    def _prepare(self, action: int) -> tuple[list[Masks], Masks, int]:
        """The cases of its precondition, what surely holds after it, and what it may change."""
        needs, sets, conditional = self._simulator.operator(action)
        unsure = 0
        for _, result in conditional:
            unsure |= (result.true | result.false) & ~sets.true
        return self._unfolding.holds(needs), Masks(sets.true, sets.false & ~unsure), unsure

    def _before_literal(self, action: int, literal: Masks) -> list[Masks]:
        """f′ ↔ added ∨ (f ∧ ¬deleted)"""
        holds, fails = self._unfolding.holds, self._unfolding.fails
        _, sets, conditional = self._simulator.operator(action)
        bit = literal.true | literal.false
        effects = [(Masks(0, 0), sets), *conditional]
        adds = [condition for condition, result in effects if result.true & bit]
        deletes = [condition for condition, result in effects if result.false & bit]
        if literal.true:
            kept = all_of([[literal], *map(fails, deletes)])
            return [case for condition in adds for case in holds(condition)] + kept
        deleted = [case for condition in deletes for case in holds(condition)]
        return all_of([[literal, *deleted], *map(fails, adds)])


def meetings(
    fact_count: int, states: Sequence[int], subgoals: Iterable[Masks]
) -> Iterator[tuple[int, Masks]]:
    """Each subgoal that a state meets, after the first such state. Tests all states at once."""
    width = fact_count // 8 + 1
    packed = b"".join(state.to_bytes(width, "little") for state in states)
    table = np.frombuffer(packed, np.uint8).reshape(len(states), width)
    holders = cache(lambda fact: to_bits(table[:, fact >> 3] >> (fact & 7) & 1 == 1))
    everyone = (1 << len(states)) - 1
    for subgoal in subgoals:
        left = everyone
        for fact in members(subgoal.true):
            if not (left := left & holders(fact)):
                break
        for fact in members(subgoal.false):
            left &= ~holders(fact)
        if left:
            yield states[next(members(left))], subgoal

"""Regression: what must hold before an action, for a condition to hold after it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from satplan.grounding.simulator import Masks, Simulator, masks, to_bits
from satplan.grounding.task import Task
from satplan.model.bits import members
from satplan.statespace.conditions import (
    ANYTHING,
    all_of,
    both,
    check_case_count,
    clash,
    implies,
    literals,
    negated,
    without,
)
from satplan.statespace.invariants import StateInvariants

MICROSECONDS_PER_REGRESSION = 4


class Regression:
    """The backward space. Subgoals name only facts of the state, and keep the invariants."""

    def __init__(self, simulator: Simulator, invariants: StateInvariants) -> None:
        task = simulator.task
        self.tried = 0
        self._simulator, self._invariants = simulator, invariants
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

    def before(self, subgoal: Masks, action: int) -> Iterator[Masks]:
        """The cases in which the action applies and leaves all of the subgoal true."""
        self.tried += 1
        return filter(self._invariants.closure, self._regressed(subgoal, action))

    def _regressed(self, subgoal: Masks, action: int) -> list[Masks]:
        needs, sure, unsure = self._prepared(action)
        if clash(self._invariants.closure(subgoal) or subgoal, sure):
            return []
        rest = without(subgoal, sure)
        if not unsure:
            return [both(rest, case) for case in needs]
        varying = Masks(rest.true & unsure, rest.false & unsure)
        ways = [self._cases(action, literal) for literal in literals(varying)]
        return all_of([[without(rest, varying)], needs, *ways])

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


class Unfolding:
    """Conditions on derived facts, restated as cases over the facts of the state.

    A case is split on one fact after another until a three-valued run of the rules decides it.
    That handles recursion and negation alike.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self._basic = (1 << task.state_size) - 1
        self._bodies: dict[int, list[Masks]] = {}
        for rule, head in enumerate(task.rule_heads.tolist()):
            self._bodies.setdefault(head, []).append(masks(task.rule_bodies[rule]))
        self._cases = cache(self._split)

    def holds(self, condition: Masks) -> list[Masks]:
        plain = Masks(condition.true & self._basic, condition.false & self._basic)
        if plain.true & plain.false:
            return []
        return all_of([[plain], *map(self._cases, literals(without(condition, plain)))])

    def fails(self, condition: Masks) -> list[Masks]:
        return [case for literal in literals(condition) for case in self.holds(negated(literal))]

    def _split(self, literal: Masks) -> list[Masks]:
        head = (literal.true | literal.false).bit_length() - 1
        strata = self._strata_below(head)
        cases, pending, tried = [], [ANYTHING], 0
        while pending:
            check_case_count(tried := tried + 1)
            known = self._consequences(case := pending.pop(), strata)
            if implies(known, literal):
                cases.append(case)
            elif not clash(known, literal):
                bit = self._open_fact(head, known)
                pending += [both(case, Masks(0, bit)), both(case, Masks(bit, 0))]
        return cases

    def _strata_below(self, head: int) -> list[list[int]]:
        """The derived facts that the head depends on, itself included, stratum by stratum."""
        task, heads, seen = self._task, [head], self._basic | 1 << head
        strata: dict[int, list[int]] = {}
        for fact in heads:
            strata.setdefault(int(task.strata[fact - task.state_size]), []).append(fact)
            for true, false in self._bodies.get(fact, ()):
                heads += members((true | false) & ~seen)
                seen |= true | false
        return [strata[level][::-1] for level in sorted(strata)]

    def _consequences(self, case: Masks, strata: list[list[int]]) -> Masks:
        true, false = case
        for heads in strata:
            own = sum(1 << head for head in heads)
            possible = self._derive(heads, ~false & ~own, ~true)
            true, false = self._derive(heads, true, false), false | own & ~possible
        return Masks(true, false)

    def _derive(self, heads: list[int], true: int, false: int) -> int:
        before = None
        while true != before:
            before = true
            for head in heads:
                known = Masks(true, false)
                if any(implies(known, body) for body in self._bodies.get(head, ())):
                    true |= 1 << head
        return true

    def _open_fact(self, head: int, known: Masks) -> int:
        """The bit of an undecided fact of the state that a live rule for the head depends on."""
        heads, seen = [head], known.true | known.false | 1 << head
        for fact in heads:
            for body in self._bodies.get(fact, ()):
                if not clash(known, body):
                    undecided = (body.true | body.false) & ~seen
                    if basic := undecided & self._basic:
                        return basic & -basic
                    heads += members(undecided)
                    seen |= undecided
        raise AssertionError("a derived fact is undecided though all that it depends on is decided")

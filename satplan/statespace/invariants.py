"""What no action can break, as a way to complete conditions and to reject impossible ones."""

from functools import lru_cache

import numpy as np

from satplan.analysis.h2 import Mutexes
from satplan.grounding.simulator import ActionMasks, Masks, Simulator, to_bits
from satplan.model.bits import members

MAX_TRIALS_PER_FACT = 20_000
MAX_TRIALS = 1_000_000
"""Actions examined in the search for state variables. One that is missed only prunes less."""


class StateInvariants:
    def __init__(self, fact_count: int, variables: list[int], mutexes: Mutexes | None) -> None:
        self.variables = variables
        """Sets of facts of which exactly one holds."""
        self.excluded = [0] * fact_count
        """For each fact, those that never hold beside it."""
        if mutexes:
            for fact in range(fact_count):
                self.excluded[fact] = to_bits(mutexes.conflicts(np.array([fact]))[0])
        for variable in variables:
            for fact in members(variable):
                self.excluded[fact] |= variable & ~(1 << fact)
        self._never = sum(row & 1 << fact for fact, row in enumerate(self.excluded))
        self.closure = lru_cache(maxsize=1 << 17)(self._propagated)

    def _propagated(self, condition: Masks) -> Masks | None:
        """With all that unit propagation adds; None if that is a contradiction."""
        true, false, excluded = condition.true, condition.false | self._never, self.excluded
        fresh = true
        while True:
            while fresh:
                false |= excluded[fact := fresh.bit_length() - 1]
                fresh ^= 1 << fact
            if true & false:
                return None
            for variable in self.variables:
                if not variable & true:
                    if not (left := variable & ~false):
                        return None
                    if not left & (left - 1):
                        fresh |= left
            if not fresh:
                return Masks(true, false)
            true |= fresh


def state_variables(simulator: Simulator) -> list[int]:
    """Sets of two or more facts: one holds at the start, and every action keeps it at one.

    Each grows from a fact of the initial state, by what would mend an action that unbalances it.
    """
    task, trials = simulator.task, 0
    init = to_bits(task.init)
    writers = task.effects.holding(task.effects.values >> 1).inverse(task.state_size)

    def grown(group: int) -> tuple[int, list[int] | None]:
        """With the facts that it is forced to take; and the next choices, if it is unbalanced."""
        nonlocal trials
        facts, fewest, start = list(members(group)), None, group
        for fact in facts:
            for action in writers[fact].tolist():
                trials += 1
                if (mends := _mends(simulator.operator(action), group)) is None:
                    continue
                mends = [mend for mend in mends if mend and not mend & init]
                if not mends:
                    return group, []
                if len(mends) == 1:
                    group |= mends[0]
                    facts += members(mends[0])
                elif fewest is None or len(mends) < len(fewest):
                    fewest = mends
        # A group that has grown may unbalance an action that had passed, so it is checked again.
        return group, (fewest if group == start else [0])

    found: dict[int, None] = {}
    for fact in members(init):
        limit = min(trials + MAX_TRIALS_PER_FACT + 10 * len(writers.values), MAX_TRIALS)
        pending = [1 << fact]
        while pending and trials < limit:
            group, choices = grown(pending.pop())
            if choices is None:
                found[group] = None
            else:
                pending += [group | choice for choice in choices]
    return [group for group in found if group.bit_count() > 1]


def _mends(operator: ActionMasks, group: int) -> list[int] | None:
    """None if the action keeps exactly one fact of the group true; else facts that might help."""
    needs, sets, conditional = operator
    needed, adds, deletes = needs.true & group, sets.true & group, sets.false & group
    if needed.bit_count() > 1:
        return None
    if any((result.true | result.false) & group for _, result in conditional):
        return []
    held = needed or group & ~needs.false
    if adds.bit_count() > 1:
        options = needs.true
    elif not adds:
        if not held & deletes:
            return None
        options = sets.true
    elif not held & ~deletes & ~adds:
        return None
    elif not (options := needs.true & sets.false):
        return [sets.false & ~group]
    return [1 << fact for fact in members(options & ~group)]

"""Facts that never hold together on the way to the goal, in pairs and in groups."""

from functools import cached_property

import numpy as np

from satplan.analysis.h2 import Words, packed, unpacked
from satplan.grounding.rows import Bools, Ints, Rows, locate
from satplan.grounding.task import Task

MAX_GROUP_EFFECTS = 20_000_000
MAX_COVER_WORK = 400_000
"""Bit-set operations spent on cliques. Mutexes left uncovered only make a formula weaker."""


class Mutexes:
    def __init__(self, together: Words) -> None:
        self._together = together

    def conflicts(self, facts: Ints) -> Bools:
        """A row for each of the facts: those that never hold beside it."""
        return ~unpacked(self._together[facts], len(self._together))

    def allow(self, state: Bools) -> bool:
        bits = packed(state[None, :])
        return bool((self._together[state] & bits == bits).all())

    def among(self, facts: Ints) -> "Mutexes":
        """For a task that keeps only these facts."""
        if len(facts) == len(self._together):
            return self
        blocks = np.array_split(facts, 1 + len(facts) // 1024)
        return Mutexes(np.vstack([packed(~self.conflicts(b)[:, facts]) for b in blocks]))

    @cached_property
    def cliques(self) -> Rows:
        """Sets of facts of which at most one holds, chosen greedily to cover the pairs."""
        count = len(self._together)
        everything = (1 << count) - 1
        neighbours = [
            ~int.from_bytes(row.tobytes(), "little") & everything & ~(1 << fact)
            for fact, row in enumerate(self._together)
        ]
        uncovered = neighbours.copy()
        cliques: list[list[int]] = []
        work = 0
        pending = list(range(count))
        # One clique for each fact in turn, so that the work limit leaves no fact bare.
        while (pending := [f for f in pending if uncovered[f]]) and work < MAX_COVER_WORK:
            served = 0
            for fact in pending:
                if not uncovered[fact] or served >> fact & 1:
                    continue
                clique, members, candidates = [fact], 1 << fact, neighbours[fact]
                gains = uncovered[fact]
                while choices := candidates & uncovered[fact] or candidates & gains:
                    clique.append(member := choices.bit_length() - 1)
                    members |= 1 << member
                    candidates &= neighbours[member]
                    gains |= uncovered[member]
                for member in clique:
                    uncovered[member] &= ~members
                served |= members
                cliques.append(clique)
                work += len(clique)
        lengths = np.array([len(clique) for clique in cliques], np.int64)
        return Rows(lengths, np.array([f for clique in cliques for f in clique], np.int64))


def never_empty(task: Task, groups: Rows) -> Bools:
    """The groups that start with a true fact, and regain one whenever they may lose one."""
    held = groups.count(task.init[groups.values]) > 0
    memberships = groups.where(held[groups.owners]).inverse(task.state_size)

    def touched(effects: Rows, sign: int) -> Ints:
        signed = effects.values & 1 == sign
        members = memberships.take(effects.values[signed] >> 1)
        pairs: Ints = effects.owners[signed][members.owners] << 32 | members.values
        return pairs

    if memberships.lengths[task.effects.values >> 1].sum() > MAX_GROUP_EFFECTS:
        return np.zeros(len(groups), bool)
    losses, gains = touched(task.effects, 1), np.sort(touched(task.sure_effects, 0))
    held[losses[locate(gains, losses) < 0] & 0xFFFFFFFF] = False
    return held

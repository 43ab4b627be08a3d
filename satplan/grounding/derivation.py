"""The derived facts of a state, worked out from those of the state asked for before.

States come in runs that differ little. Whatever loses a rule is taken back, with all that rests
on it, and then derived again if another rule still gives it (Gupta, Mumick and Subrahmanian).
"""

import numpy as np

from satplan.grounding.task import Task
from satplan.model.bits import members


class Derivation:
    def __init__(self, task: Task) -> None:
        bodies, heads = task.rule_bodies, task.rule_heads
        self._state_bits = (1 << task.state_size) - 1
        self._bits, self._truth = 0, bytearray(task.fact_count)
        self._waiting = bodies.inverse(2 * task.fact_count).lists()
        """For each literal, the rules that need it."""
        unmet = bodies.count(bodies.values & 1 == 0)
        self._unmet, self._heads = unmet.tolist(), heads.tolist()
        self._supports = np.bincount(heads[unmet == 0], minlength=task.fact_count).tolist()
        strata = task.strata[heads - task.state_size].tolist()
        self._agenda: dict[int, tuple[list[int], list[int]]] = {
            stratum: ([], []) for stratum in sorted(set(strata))
        }
        """For each stratum, the facts that lost a rule and those that gained one."""
        self._agenda_of = [self._agenda[stratum] for stratum in strata]
        for rule in (unmet == 0).nonzero()[0].tolist():
            self._agenda_of[rule][1].append(self._heads[rule])

    def state(self, bits: int) -> int:
        truth, flip = self._truth, self._flip
        for fact in members((bits ^ self._bits) & self._state_bits):
            flip(fact)
        for lost, gained in self._agenda.values():
            for fact in lost:
                if truth[fact]:
                    flip(fact)
                    gained.append(fact)
            for fact in gained:
                if self._supports[fact] and not truth[fact]:
                    flip(fact)
            del lost[:], gained[:]
        return self._bits

    def _flip(self, fact: int) -> None:
        unmet, heads, supports = self._unmet, self._heads, self._supports
        self._truth[fact] ^= 1
        self._bits ^= 1 << fact
        false = 2 * fact + self._truth[fact]
        for rule in self._waiting[false]:
            unmet[rule] += 1
            if unmet[rule] == 1:
                supports[heads[rule]] -= 1
                self._agenda_of[rule][0].append(heads[rule])
        for rule in self._waiting[false ^ 1]:
            unmet[rule] -= 1
            if not unmet[rule]:
                supports[heads[rule]] += 1
                self._agenda_of[rule][1].append(heads[rule])

"""Puts off goals that would have to be undone to reach others."""

import numpy as np

from satplan.analysis.scope import Scope
from satplan.grounding.rows import NONE, Bools, Ints, Rows, joined

MAX_CHECKED_ACHIEVERS = 2_000


class Agenda:
    """Goals are known by their place in `Task.goal`."""

    def __init__(self, scope: Scope) -> None:
        self._count = len(scope.task.goal)
        self._earlier, self._later = _orderings(scope)

    def split(self, holding: Bools) -> tuple[Bools, Bools]:
        """The goals that are done for good, and those whose turn it is."""
        done = holding.copy()
        while True:
            waiting = np.zeros(self._count, bool)
            waiting[self._later[~done[self._earlier]]] = True
            if not (done & waiting).any():
                break
            done &= ~waiting
        due = ~holding & ~waiting
        return done, due if due.any() else ~holding


def _orderings(scope: Scope) -> tuple[Ints, Ints]:
    """Pairs where every way to the first goal deletes the second or needs a fact mutex with it."""
    task, goal = scope.task, scope.task.goal
    place = np.full(2 * task.fact_count, -1)
    place[goal] = np.arange(len(goal))
    plain = ((goal & 1 == 0) & ~task.is_derived(goal)).nonzero()[0]
    clashes = scope.mutexes.conflicts(goal[plain] >> 1).T if scope.mutexes else None
    earlier, later = [NONE], [NONE]
    for first in (~task.is_derived(goal)).nonzero()[0].tolist():
        actions = task.effects.owners[task.achievers[goal[first]]]
        if not 0 < len(actions) <= MAX_CHECKED_ACHIEVERS:
            continue
        undone = task.sure_effects.take(actions)
        spoils = np.zeros((len(actions), len(goal) + 1), bool)
        spoils[undone.owners, place[undone.values ^ 1]] = True
        if clashes is not None:
            needs = task.preconditions.take(actions)
            needs = needs.where((needs.values & 1 == 0) & ~task.is_derived(needs.values))
            rows, columns = clashes[needs.values >> 1].nonzero()
            spoils[needs.owners[rows], plain[columns]] = True
        spoils[:, first] = False
        later.append(np.flatnonzero(spoils[:, :-1].all(axis=0)))
        earlier.append(np.full(len(later[-1]), first))
    firsts, seconds = joined(earlier), joined(later)
    one_way = ~Rows.grouped(firsts, seconds, len(goal)).contains(seconds, firsts)
    return firsts[one_way], seconds[one_way]

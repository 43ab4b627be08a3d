"""Means-ends SAT: a long plan as a string of short segments, each from a small formula.

The first episode never ends. While it makes no headway, half of the work goes to fresh episodes
that take back every segment and start with the goals that got lost, or else were left over.
"""

from collections.abc import Callable, Generator

import numpy as np

from satplan.meansends.episodes import Episode
from satplan.meansends.moves import Mover
from satplan.meansends.recommender import Recommender
from satplan.meansends.stations import Surveyor

PATIENCE = 100_000
"""Microseconds without headway. Fresh episodes get 1, 2, 1, 4, 1, 2, 1, 8, ... halves of this."""
HEADWAY_DISCOUNT = 0.15
"""While segments succeed they report less work than they do, so that other engines wait."""
RESTART_SHARE = 0.5


def plan_in_segments(
    recommender: Recommender, count: Callable[[str, int], None]
) -> Generator[float, None, list[int]]:
    surveyor = Surveyor(recommender.scope, exhaustive=recommender.written)
    mover = Mover(recommender, surveyor)
    urgency = np.zeros(len(recommender.scope.task.goal), np.int64)
    first = latest = episode = Episode(surveyor, mover, urgency)
    # On a large task a single segment can take longer than the usual patience.
    patience = max(PATIENCE, 30 * surveyor.work)
    restarts, credit = 0, 0.0
    while not episode.solved:
        if credit <= 0:
            episode = first
        else:
            if latest is first or latest.stalled > patience * (restarts & -restarts) / 2:
                urgency = urgency + (surveyor.lost if surveyor.lost.any() else ~latest.best.done)
                surveyor.lost[:] = False
                latest, restarts = Episode(surveyor, mover, urgency), restarts + 1
            episode = latest
        work = episode.step()
        if episode is not first:
            credit -= work
        elif first.stalled > patience:
            credit += RESTART_SHARE * work
        count("conflicts", surveyor.conflicts)
        surveyor.conflicts = 0
        yield work * (1 if first.stalled > patience / 2 else HEADWAY_DISCOUNT)
    return episode.best.plan()

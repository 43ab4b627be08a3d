"""Symmetry breaking: of the runs that swaps map to each other, only the least is allowed.

Runs are compared as words: the goal facts state after state, and then the other facts likewise.
Every set of symmetric runs has a least one, which no single swap makes smaller (Crawford et al.).
With goal facts first, objects reach their goals in a known order, which spares a pigeonhole proof.
"""

import numpy as np

from satplan.analysis.symmetry import Swaps
from satplan.encodings.clauses import TRUE, Clauses
from satplan.grounding.rows import Ints, run_starts


class Leaders:
    def __init__(self, swaps: Swaps) -> None:
        self._swaps = swaps
        self._tied = np.full(len(swaps.facts), TRUE)
        """For each swap: that it has left the run so far unchanged."""

    def constrain(self, clauses: Clauses, state: Ints) -> None:
        """tied ∧ f → image(f); tied ∧ f = image(f) → tied′, along the facts of the next state."""
        open_ = np.abs(state[self._swaps.facts.values]) != TRUE
        swaps = self._swaps.facts.owners[open_]
        facts, images = (state[rows.values[open_]] for rows in self._swaps)
        first = run_starts(swaps)
        after = clauses.new(len(swaps))
        before = np.where(first, self._tied[swaps], after - 1)
        clauses.add(-before, -facts, images)
        clauses.add(-before, -facts, after)
        clauses.add(-before, images, after)
        last = np.roll(first, -1)
        self._tied[swaps[last]] = after[last]

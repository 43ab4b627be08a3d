"""Events that may coincide by satplan's rule, but not by VAL's. Plan files must pass both.

VAL reads every branch of a condition, also one that static facts decide.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from satplan.plans.conflicts import Span, clusters, interferences
from satplan.plans.stn import Arc, latest_times
from satplan.semantics.footprint import Footprints
from satplan.semantics.interference import fact_accesses
from satplan.semantics.snap import TICKS, Event, SnapActions

VAL_HAPPENING = TICKS // 1000
"""At its default tolerance, VAL takes events this close together as one happening."""


class ValConflicts:
    def __init__(self, instants: SnapActions, events: Sequence[Event]) -> None:
        self._model = model = instants.model
        self._steps = [instants.instance(event) for event in events]
        ours, theirs = Footprints(model), Footprints(model, simplified=False)
        self._doubtful = {
            action
            for action in dict(self._steps)
            if (read := theirs.of(model.actions[action])).derived
            or read != ours.of(model.actions[action])
        }
        self._interferences = cache(self._find_interferences)

    def among(
        self,
        times: Sequence[int],
        lags: Mapping[tuple[int, int], int],
        arcs: Callable[[], list[Arc[int]]],
    ) -> dict[tuple[int, int], str]:
        """The pairs too close for VAL, each with its fact. The one with more slack is second."""
        pairs = [
            (one, other, fact)
            for crowd in self._crowds(times)
            for one, other, fact in self._interferences(crowd)
            if not (lags.get((one, other)) or lags.get((other, one)))
        ]
        if not pairs:
            return {}
        latest = latest_times([max(times)] * len(times), arcs())
        # The second is the one that gets delayed.
        return {
            (one, other) if (latest[one], one) < (latest[other], other) else (other, one): fact
            for one, other, fact in pairs
        }

    def _crowds(self, times: Sequence[int]) -> Iterator[tuple[int, ...]]:
        order = sorted(range(len(times)), key=times.__getitem__) if self._doubtful else []
        for cluster in clusters([Span(times[at], times[at] + VAL_HAPPENING + 1) for at in order]):
            crowd = tuple([order[at] for at in cluster])
            if len(crowd) > 1 and any(self._steps[at].action in self._doubtful for at in crowd):
                yield crowd

    def _find_interferences(self, crowd: tuple[int, ...]) -> list[tuple[int, int, str]]:
        steps = [self._steps[at] for at in crowd]
        modes = fact_accesses(self._model, steps, simplified=False)
        found = interferences(self._model, steps, accesses=modes)
        return [(crowd[one], crowd[other], self._model.show(fact)) for one, other, fact, _ in found]

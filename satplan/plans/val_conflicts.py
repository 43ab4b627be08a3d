"""Events that may coincide by satplan's rule, but not by VAL's. Plan files must pass both.

VAL reads every branch of a condition, also one that static facts decide.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from satplan.plans.conflicts import Span, clusters, interferences
from satplan.plans.stn import Arc, GrowingNetwork, latest_times
from satplan.semantics.footprint import Footprints
from satplan.semantics.interference import fact_accesses
from satplan.semantics.snap import TICKS, Event, SnapActions

VAL_HAPPENING = TICKS // 1000
"""At its default tolerance, VAL takes events this close together as one happening."""
NARROW_GAP = 2 * VAL_HAPPENING
CROWDS_AT_ONCE = 32
"""Each look loads the static facts, and a `forall` reads what all the events in it write."""

Lags: TypeAlias = dict[tuple[int, int], int]
"""The least ticks from one event to another."""


class Separation(NamedTuple):
    """A network with further lags for VAL's sake."""

    times: list[int]
    lags: Lags
    facts: dict[tuple[int, int], str]
    """What each further lag is for."""
    stuck: set[tuple[int, int]]
    """The pairs that could not be moved apart, each way round."""


class ValConflicts:
    """`arcs` gives the whole network for some lags."""

    def __init__(
        self,
        instants: SnapActions,
        events: Sequence[Event],
        arcs: Callable[[Lags], list[Arc[int]]],
    ) -> None:
        self._arcs = arcs
        self._pinned = {place for place, event in enumerate(events) if event.kind == "literals"}
        self._model = model = instants.model
        self._steps = [instants.instance(event) for event in events]
        ours, theirs = Footprints(model), Footprints(model, simplified=False)
        pairs = zip(self._steps, events, strict=True)
        self._doubtful = {
            action
            for action in {step.action for step, event in pairs if event.kind != "literals"}
            if (read := theirs.of(model.actions[action])).derived
            or read != ours.of(model.actions[action])
        }
        self._interferences: dict[tuple[int, ...], list[tuple[int, int, str]]] = {}

    def separated(self, times: list[int], lags: Lags, gap: int) -> Separation:
        """As many pairs apart as fit. Full gaps for some may leave no room for the others."""
        found = self._separated(times, lags, sorted({gap, min(gap, NARROW_GAP)}, reverse=True))
        if found.stuck and found.facts and gap > NARROW_GAP:
            narrow = self._separated(times, lags, [NARROW_GAP])
            return min(found, narrow, key=lambda each: len(each.stuck))
        return found

    def _separated(self, times: list[int], lags: Lags, gaps: list[int]) -> Separation:
        """Each pair gets the first gap that fits, either way round."""
        facts: dict[tuple[int, int], str] = {}
        stuck: set[tuple[int, int]] = set()
        network, lags = None, dict(lags)
        while close := self._among(times, lags, stuck):
            network = network or GrowingNetwork(times, self._arcs(lags), self._pinned)
            for (one, other), fact in close.items():
                ways = ((*pair, gap) for gap in gaps for pair in ((one, other), (other, one)))
                if arc := next((way for way in ways if network.admits(*way)), None):
                    lags[arc[0], arc[1]], facts[arc[0], arc[1]] = arc[2], fact
                else:
                    stuck |= {(one, other), (other, one)}
            times = network.times
        return Separation(times, lags, facts, stuck)

    def _among(
        self, times: list[int], lags: Lags, stuck: set[tuple[int, int]]
    ) -> dict[tuple[int, int], str]:
        """The pairs too close for VAL, each with its fact. The one with more slack is second."""
        crowds = list(self._crowds(times))
        unseen = [crowd for crowd in crowds if crowd not in self._interferences]
        for first in range(0, len(unseen), CROWDS_AT_ONCE):
            self._look_at(unseen[first : first + CROWDS_AT_ONCE])
        pairs = [
            (one, other, fact)
            for crowd in crowds
            for one, other, fact in self._interferences[crowd]
            if not (lags.get((one, other)) or lags.get((other, one)) or (one, other) in stuck)
        ]
        if not pairs:
            return {}
        latest = latest_times([max(times)] * len(times), self._arcs(lags))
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

    def _look_at(self, crowds: list[tuple[int, ...]]) -> None:
        members = [(turn, at) for turn, crowd in enumerate(crowds) for at in crowd]
        steps = [self._steps[at] for _, at in members]
        spans = [Span(turn, turn + 1) for turn, _ in members]
        modes = fact_accesses(self._model, steps, simplified=False)
        self._interferences |= {crowd: [] for crowd in crowds}
        for one, other, fact, _ in interferences(self._model, steps, spans, modes):
            (turn, first), (_, second) = members[one], members[other]
            self._interferences[crowds[turn]].append((first, second, self._model.show(fact)))

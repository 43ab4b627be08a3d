"""Diverse cost partitions: greedy orders of the graphs, each made for one sample state."""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from satplan.abstractions.collection import Collection
from satplan.abstractions.projections import MEMBERS, RANKS, STATES
from satplan.abstractions.saturation import saturate
from satplan.compiled.kernels import Array
from satplan.grounding.rows import NONE, Bools, Ints, Rows, joined

MAX_TABLE_CELLS, MAX_PARTITIONS = 1 << 25, 64
RECIPES = (1, 1, False), (1, 1, True), (1, 0.5, False), (0, 1, True)
"""A graph's turn comes by its distance over the costs that it steals, each to these powers; and
a first pass may go only as far as the sample needs (Seipp and Helmert). None is always best."""
NOISE = 0.3


class Tables(NamedTuple):
    """Pattern databases. Their sum in any one column is admissible."""

    variables: Rows
    patterns: Rows
    strides: Ints
    """For each variable of each pattern."""
    offsets: Ints
    rows: Array
    """For each pattern's offset plus a rank: its row of distances, or -1 for a dead end."""
    distances: Array


class Partitions:
    """Each is kept as the distance that it gives to every state of the graphs."""

    def __init__(self, collection: Collection) -> None:
        self.gain = 0.0
        """The share of the last samples whose estimates rose."""
        self._collection = collection
        self._kept: list[Array] = []
        self._random, self._recipes = np.random.default_rng(0), cycle(RECIPES)

    def diversify(self, states: Bools) -> Iterator[float]:
        """Makes one for each state, and pauses to say how many microseconds it worked."""
        collection = self._collection
        samples = collection.abstract_states(states)
        samples = samples[(samples >= 0).all(axis=1)]
        stolen, scores = self._stolen_costs(), [_estimates(each, samples) for each in self._kept]
        before = np.max([np.zeros(len(samples)), *scores], axis=0)
        elements = 4 * int(collection.starts[-1, MEMBERS]) + 3 * samples.size * len(scores)
        work = collection.worked(len(collection) / 2, elements)
        for centres in samples:
            self._kept.append(self._partition(centres, stolen))
            scores.append(_estimates(self._kept[-1], samples))
            self._drop_weakest(scores)
            self.gain = float((np.max(scores, axis=0) > before).mean())
            yield work + collection.worked(6, 3 * samples.size + 15 * len(samples) * len(scores))
            work = 0

    def tables(self) -> Tables:
        collection = self._collection
        starts, patterns = collection.starts, list(collection.strides)
        distances = np.zeros((starts[-1, STATES], max(len(self._kept), 1)), np.int32)
        for column, sums in enumerate(self._kept):
            distances[: len(sums), column] = sums
        counts = np.append(0, distances.any(axis=1).cumsum())
        used = np.diff(counts[starts[:, STATES]]).nonzero()[0]
        return Tables(
            collection.variables,
            Rows.of([patterns[graph] for graph in used]),
            joined([collection.strides[patterns[graph]] for graph in used]),
            starts[used, RANKS],
            collection.graphs.states,
            distances,
        )

    def _partition(self, centres: Ints, stolen: Array) -> Array:
        collection, (gaining, stealing, centred) = self._collection, next(self._recipes)
        merits = collection.alone[centres] ** gaining / stolen**stealing
        order = np.argsort(-merits * self._random.lognormal(0, NOISE, len(merits)), kind="stable")
        left, sums = collection.weights.copy(), np.zeros(collection.starts[-1, STATES], np.int32)
        for each in [centres] * centred + [collection.uncentred]:
            saturate(collection.saturator, collection.graphs, order, each, left, sums)
        return sums

    def _stolen_costs(self) -> Array:
        """For each graph, how much of what it wants the others want too; at least 1."""
        collection = self._collection
        ends = collection.starts[1:, MEMBERS]
        members = collection.wanted[: ends.max(initial=0)].nonzero()[0]
        actions, wanted = collection.graphs.actions[members], collection.wanted[members]
        excess = np.bincount(actions, wanted, len(collection.weights)) - collection.weights
        owners = ends.searchsorted(members, "right")
        stolen: Array = np.bincount(owners, excess[actions].clip(0, wanted), len(ends)).clip(1)
        return stolen

    def _drop_weakest(self, scores: list[Ints]) -> None:
        """Drops partitions while one adds nothing to the others on the samples, or for room."""
        states = max(self._collection.starts[-1, STATES], 1)
        room = min(MAX_PARTITIONS, MAX_TABLE_CELLS // states)
        while len(scores) > 1:
            table = np.array(scores)
            leads = (table - np.partition(table, -2, axis=0)[-2]).clip(0).sum(axis=1)
            if leads[weakest := int(leads.argmin())] and len(scores) <= room:
                return
            del scores[weakest], self._kept[weakest]


def _estimates(sums: Array, samples: Ints) -> Ints:
    """A partition gives nothing to the graphs that came after it."""
    estimates: Ints = sums[samples[:, samples[0] < len(sums)]].sum(axis=1) if len(samples) else NONE
    return estimates

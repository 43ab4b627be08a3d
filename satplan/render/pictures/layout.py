"""Where the actions and arrows of a net go, by the method of Sugiyama, Tagawa and Toda (1981).

Sweeps over the layers order each by the barycentres of its neighbours, which removes crossings.
The coordinates then follow Brandes and Köpf (2001): nodes are aligned with a median neighbour, in
straight lines that do not cross. That is done from each of the four corners, and balanced.
"""

from bisect import bisect_right, insort
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from statistics import fmean, median
from typing import NamedTuple

from satplan.plans.deordering import Edge
from satplan.plans.schedule import Schedule
from satplan.plans.stn import earliest_times, latest_times
from satplan.render.pictures.canvas import check_size

MAX_SWEEPS, MIN_SWEEPS = 24, 2
SWEPT_NODES = 50_000
"""Over all sweeps, so that a large graph gets fewer."""
BEND_BREADTH = 0.1
MAX_BENDS = 100_000
MIN_DRIFT = 4
"""In actions' breadths. Less is not worth bending straight arrows for."""


class Spot(NamedTuple):
    layer: int
    offset: float
    """Across the layer, from 0. The actions of a layer are at least 1 apart."""


class Layout(NamedTuple):
    actions: list[Spot]
    routes: dict[tuple[int, int], list[Spot]]
    """For two joined actions, the earlier first, a place in every layer from one to the other."""


def joined_by(edge: Edge) -> tuple[int, int]:
    """The key of its route. An edge of a temporal net may run against it."""
    return min(edge[:2]), max(edge[:2])


def lay_out(schedule: Schedule) -> Layout:
    if not schedule.actions:
        return Layout([], {})
    pairs, boxes = list(dict.fromkeys(map(joined_by, schedule.edges))), len(schedule.actions)
    depths = earliest_times([0] * boxes, [(earlier, later, 1) for earlier, later in pairs])
    bends = sum(depths[later] - depths[earlier] - 1 for earlier, later in pairs)
    check_size(bends, MAX_BENDS, "crossings of a step by an arrow")
    paths = []
    for earlier, later in pairs:
        first_bend = len(depths)
        depths += range(depths[earlier] + 1, depths[later])
        paths.append([earlier, *range(first_bend, len(depths)), later])
    graph = LayeredGraph(depths, [edge for path in paths for edge in pairwise(path)], boxes)
    places = list(map(Spot, depths, graph.offsets()))
    routes = {(path[0], path[-1]): [places[node] for node in path] for path in paths}
    return Layout(places[:boxes], routes)


class LayeredGraph:
    """Edges join a layer to the next. Nodes count from 0, and those from `boxes` on are bends."""

    def __init__(self, depths: Sequence[int], edges: Sequence[tuple[int, int]], boxes: int) -> None:
        self._boxes = boxes
        self._above: list[list[int]] = [[] for _ in depths]
        self._below: list[list[int]] = [[] for _ in depths]
        for tail, head in edges:
            self._above[head].append(tail)
            self._below[tail].append(head)
        self._layers: list[list[int]] = [[] for _ in range(max(depths) + 1)]
        self._ranks = [0] * len(depths)
        for node in self._depth_first():
            self._ranks[node] = len(self._layers[depths[node]])
            self._layers[depths[node]].append(node)

    def offsets(self) -> list[float]:
        """Each node's place across its layer, from 0. Boxes are at least 1 apart."""
        self._reduce_crossings()
        candidates = []
        for sign in (1, -1):
            for step, earlier in (1, self._above), (-1, self._below):
                packed = self._packed(self._aligned(self._layers[::step], earlier))
                candidates.append([sign * offset for offset in packed])
            # The mirror image gives the other two corners.
            for layer in self._layers:
                layer.reverse()
                for rank, node in enumerate(layer):
                    self._ranks[node] = rank
        # Unlike their mean, the median keeps a line straight that is so in most of them.
        offsets = [median(four) for four in zip(*candidates, strict=True)]
        least = min(offsets)
        return self._without_drift([offset - least for offset in offsets])

    def _without_drift(self, offsets: list[float]) -> list[float]:
        """A long net wanders sideways to keep its arrows straight, which leaves the page empty.

        Its layers then keep their order, but are closed up and centred.
        """
        closed: dict[int, float] = {}
        for layer in self._layers:
            gaps = [min(offsets[right] - offsets[left], 1) for left, right in pairwise(layer)]
            closed |= zip(layer, accumulate(gaps, initial=-sum(gaps) / 2), strict=True)
        half = max(closed.values())
        if max(offsets) < 2 * half + MIN_DRIFT:
            return offsets
        return [closed[node] + half for node in range(len(offsets))]

    def _depth_first(self) -> Iterator[int]:
        """An order in which trees have no crossings, and unconnected parts lie side by side."""
        seen, stack = set(), list(reversed(range(self._boxes)))
        while stack:
            if (node := stack.pop()) not in seen:
                seen.add(node)
                yield node
                stack += [*self._above[node], *reversed(self._below[node])]

    def _reduce_crossings(self) -> None:
        fewest, best = self._crossings(), self._ranks.copy()
        for sweep in range(max(MIN_SWEEPS, min(MAX_SWEEPS, SWEPT_NODES // len(best)))):
            if not fewest:
                break
            fixed, step = (self._below, -1) if sweep % 2 else (self._above, 1)
            for layer in self._layers[::step]:
                self._sort_by_barycentre(layer, fixed)
            for layer in self._layers[::-step]:
                self._transpose(layer, ties=sweep % 4 > 1)
            if (crossings := self._crossings()) < fewest:
                fewest, best = crossings, self._ranks.copy()
        self._ranks = best
        for layer in self._layers:
            layer.sort(key=best.__getitem__)

    def _sort_by_barycentre(self, layer: list[int], fixed: list[list[int]]) -> None:
        """A node without neighbours keeps its rank."""
        ranks = self._ranks
        centres = {node: fmean([ranks[n] for n in fixed[node]]) for node in layer if fixed[node]}
        free = [ranks[node] for node in centres]
        for rank, node in zip(free, sorted(centres, key=centres.__getitem__), strict=True):
            layer[rank], ranks[node] = node, rank

    def _transpose(self, layer: list[int], ties: bool) -> None:
        """Swaps neighbours where that removes crossings. Swapping `ties` leaves local optima."""
        for rank in range(len(layer) - 1):
            left, right = layer[rank : rank + 2]
            kept, swapped = self._crossings_of(left, right), self._crossings_of(right, left)
            if swapped < kept or (ties and swapped == kept > 0):
                layer[rank : rank + 2] = right, left
                self._ranks[right], self._ranks[left] = rank, rank + 1

    def _crossings_of(self, *nodes: int) -> int:
        return self._inversions(nodes, self._above) + self._inversions(nodes, self._below)

    def _crossings(self) -> int:
        return sum(self._inversions(layer, self._below) for layer in self._layers)

    def _inversions(self, nodes: Sequence[int], neighbours: list[list[int]]) -> int:
        """The crossings among the edges from these nodes, in this order, to one other layer."""
        ends: list[int] = []
        count = 0
        for node in nodes:
            for end in sorted([self._ranks[other] for other in neighbours[node]]):
                count += len(ends) - bisect_right(ends, end)
                insort(ends, end)
        return count

    def _aligned(self, layers: list[list[int]], earlier: list[list[int]]) -> list[int]:
        """For each node, the first of its straight line. Long edges have the first choice."""
        ranks, roots = self._ranks, list(range(len(self._ranks)))
        for layer in layers:
            taken = [(-1, -1), (len(ranks), len(ranks))]
            for node in sorted(layer, key=lambda node: min([node, *earlier[node]]) < self._boxes):
                others = sorted(earlier[node], key=ranks.__getitem__)
                at = bisect_right(taken, (ranks[node], 0))
                for middle in others[(len(others) - 1) // 2 : len(others) // 2 + 1]:
                    if taken[at - 1][1] < ranks[middle] < taken[at][1]:
                        taken.insert(at, (ranks[node], ranks[middle]))
                        roots[node] = roots[middle]
                        break
        return roots

    def _packed(self, roots: list[int]) -> list[float]:
        """Each line goes to the middle of its least and its greatest offset."""
        gaps: dict[int, dict[int, float]] = {root: {} for root in roots}
        for layer in self._layers:
            for left, right in pairwise(layer):
                gap = sum(1 if node < self._boxes else BEND_BREADTH for node in (left, right)) / 2
                known = gaps[roots[right]]
                known[roots[left]] = max(gap, known.get(roots[left], 0))
        order = {line: at for at, line in enumerate(TopologicalSorter(gaps).static_order())}
        arcs = [(order[a], order[b], gap) for b in order for a, gap in gaps[b].items()]
        zeros = [0.0] * len(order)
        least, most = earliest_times(zeros, arcs), latest_times(zeros, arcs)
        return [(least[order[root]] + most[order[root]]) / 2 for root in roots]

"""Where the actions and arrows of a net go, by Sugiyama's layered method."""

from collections import defaultdict
from itertools import accumulate, pairwise
from typing import NamedTuple

from satplan.plans.deordering import Edge, layers_of
from satplan.plans.schedule import Schedule
from satplan.render.pictures.canvas import check_size
from satplan.render.pictures.sugiyama import LayeredGraph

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

    @property
    def depth(self) -> int:
        return max((place.layer + 1 for place in self.actions), default=0)

    def ends(self, edge: Edge) -> tuple[int, int]:
        """The key of its route. An edge of a temporal net may run against it."""
        return edge[:2] if edge[:2] in self.routes else (edge.target, edge.source)


def lay_out(schedule: Schedule) -> Layout:
    if not schedule.actions:
        return Layout([], {})
    pairs = list(dict.fromkeys((min(edge[:2]), max(edge[:2])) for edge in schedule.edges))
    before: list[list[int]] = [[] for _ in schedule.actions]
    for earlier, later in pairs:
        before[later].append(earlier)
    depth = {action: at for at, layer in enumerate(layers_of(before)) for action in layer}
    bends = sum(depth[later] - depth[earlier] - 1 for earlier, later in pairs)
    check_size(bends, MAX_BENDS, "crossings of a step by an arrow")
    actions = range(len(schedule.actions))
    depths, paths = [depth[action] for action in actions], []
    for earlier, later in pairs:
        first_bend = len(depths)
        depths += range(depth[earlier] + 1, depth[later])
        paths.append([earlier, *range(first_bend, len(depths)), later])
    graph = LayeredGraph(depths, [edge for path in paths for edge in pairwise(path)], len(actions))
    places = _without_drift(dict(enumerate(map(Spot, depths, graph.offsets()))))
    routes = {(path[0], path[-1]): [places[node] for node in path] for path in paths}
    return Layout([places[action] for action in actions], routes)


def _without_drift(places: dict[int, Spot]) -> dict[int, Spot]:
    """A long net wanders sideways to keep its arrows straight, which leaves the page empty.

    Its layers then keep their order, but are closed up and centred.
    """
    layers: defaultdict[int, list[int]] = defaultdict(list)
    for node in sorted(places, key=places.__getitem__):
        layers[places[node].layer].append(node)
    closed: dict[int, float] = {}
    for nodes in layers.values():
        gaps = [min(places[b].offset - places[a].offset, 1) for a, b in pairwise(nodes)]
        closed |= zip(nodes, accumulate(gaps, initial=-sum(gaps) / 2), strict=True)
    half = max(closed.values())
    if max(place.offset for place in places.values()) < 2 * half + MIN_DRIFT:
        return places
    return {node: Spot(places[node].layer, offset + half) for node, offset in closed.items()}

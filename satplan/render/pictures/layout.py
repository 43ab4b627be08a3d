"""Where the actions and arrows of a net go, by Sugiyama's layered method."""

from collections import defaultdict
from itertools import accumulate, pairwise
from typing import NamedTuple

from fast_sugiyama import from_edges

from satplan.plans.net import Edge, layers_of
from satplan.plans.schedule import Schedule
from satplan.render.pictures.canvas import check_size

SPACING = 10
"""The library keeps actions this far apart, and arrows a tenth of that."""
MAX_BENDS = 100_000
MAX_POLISHED = 5_000
"""Swapping neighbours removes more crossings, but is slow among more actions and bends."""
MIN_DRIFT = 4
"""In actions' breadths. Less is not worth bending straight arrows for."""


class Place(NamedTuple):
    layer: int
    offset: float
    """Across the layer, from 0. The actions of a layer are at least 1 apart."""


class Layout(NamedTuple):
    actions: list[Place]
    routes: dict[tuple[int, int], list[Place]]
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
    layers = layers_of(before)
    depth = {action: at for at, layer in enumerate(layers) for action in layer}
    bends = sum(depth[later] - depth[earlier] - 1 for earlier, later in pairs)
    check_size(bends, MAX_BENDS, "crossings of a step by an arrow")
    # A hidden root makes one graph of the net's parts. Higher numbers are the library's bends.
    root = len(schedule.actions)
    edges = pairs + [(root, first) for first in layers[0]]
    [(positions, _, _, segments)] = from_edges(
        edges,
        vertex_spacing=SPACING,
        dummy_vertices=True,
        ranking_type="up",
        transpose=root + bends <= MAX_POLISHED,
        check_layout=False,
    )
    points = {int(node): point for node, point in positions}
    top, left = points.pop(root)[1], min(x for x, _ in points.values())
    places = {
        node: Place(round(abs(top - y) / SPACING) - 1, (x - left) / SPACING)
        for node, (x, y) in points.items()
    }
    places = _without_drift(places)
    pieces = [(int(tail), int(head)) for tail, head in segments or ()]
    onward = {tail: head for tail, head in pieces if tail > root}
    routes = {}
    for route in ([tail, head] for tail, head in pieces if tail < root):
        while route[-1] > root:
            route.append(onward[route[-1]])
        routes[route[0], route[-1]] = [places[node] for node in route]
    return Layout([places[action] for action in range(root)], routes)


def _without_drift(places: dict[int, Place]) -> dict[int, Place]:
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
    return {node: Place(places[node].layer, offset + half) for node, offset in closed.items()}

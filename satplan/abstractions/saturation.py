"""Saturated cost partitioning (Seipp, Keller and Helmert).

Each graph in turn takes, of the costs that are left, just what keeps its distances. No cost is
spent twice, so the distances may be added. An action that only leads away takes less than nothing.
"""

from typing import NamedTuple

from satplan.abstractions.projections import LABELS, MEMBERS, STATES, TRANSITIONS, Graphs
from satplan.compiled.heaps import drop_least, push
from satplan.compiled.kernels import Array, index, kernel

MAX_COST = 1 << 30
"""Costs and distances are cut off here, which only lowers an estimate."""
FAR = 1 << 62


class Saturator(NamedTuple):
    """The arrays in which `saturate` works, and leaves what it found."""

    distances: Array
    exits: Array
    """For each state: its distance or `FAR`, and the transition that starts a cheapest path."""
    prices: Array
    taken: Array
    """These two have an entry for each label."""
    heap: Array
    work: Array


@kernel
def saturate(
    own: Saturator, graphs: Graphs, order: Array, centres: Array, left: Array, sums: Array
) -> int:
    """Lets the graphs take from the costs `left`, and adds their distances to `sums`.

    A graph whose centre is a state, and not -1, keeps no distance beyond that state's.
    Returns how many graphs had a distance above 0.
    """
    distances, prices, taken, gainers = own.distances, own.prices, own.taken, 0
    for graph in order:
        here, after = graphs.starts[graph], graphs.starts[graph + 1]
        for label in range(here[LABELS], after[LABELS]):
            prices[label], taken[label] = MAX_COST, -MAX_COST
        for member in range(here[MEMBERS], after[MEMBERS]):
            label = graphs.action_labels[member]
            prices[label] = min(prices[label], left[graphs.actions[member]])
        radius = _find_distances(own, graphs, here[STATES], after[STATES])
        own.work[0] += 50 + after[MEMBERS] - here[MEMBERS] + 25 * (after[STATES] - here[STATES])
        own.work[0] += 2 * (after[TRANSITIONS] - here[TRANSITIONS])
        if centres[graph] >= 0:
            radius = min(radius, distances[centres[graph]])
        if radius == 0:
            continue
        gainers += 1
        for state in range(here[STATES], after[STATES]):
            if distances[state] < FAR:
                distance = min(distances[state], radius)
                sums[state] = min(sums[state] + distance, MAX_COST)
                for at in range(graphs.entries[state], graphs.entries[state + 1]):
                    drop = min(distances[graphs.sources[at]], radius) - distance
                    taken[graphs.labels[at]] = max(taken[graphs.labels[at]], drop)
        for member in range(here[MEMBERS], after[MEMBERS]):
            action = graphs.actions[member]
            left[action] = min(left[action] - taken[graphs.action_labels[member]], MAX_COST)
        own.work[0] += after[MEMBERS] - here[MEMBERS] + after[TRANSITIONS] - here[TRANSITIONS]
    return gainers


@kernel
def _find_distances(own: Saturator, graphs: Graphs, first: int, end: int) -> int:
    """Dijkstra's algorithm from the goals. Returns the greatest distance."""
    distances, heap, radius = own.distances, own.heap, 0
    for state in range(first, end):
        distances[state] = 0 if graphs.is_goal[state] else FAR
        if graphs.is_goal[state]:
            push(heap, index(0), state)
    while heap[0, 0]:
        distance, state = heap[1, 0], heap[1, 1]
        drop_least(heap)
        if distance == distances[state]:
            radius = distance
            for at in range(graphs.entries[state], graphs.entries[state + 1]):
                source, offer = index(graphs.sources[at]), distance + own.prices[graphs.labels[at]]
                if offer < distances[source]:
                    distances[source], own.exits[source] = offer, at
                    push(heap, offer, source)
    return min(radius, MAX_COST)

"""What a graph reaches, and its strong components: how derived facts depend on each other."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The roots and all that they lead to, breadth first."""
    found = list(seen := dict.fromkeys(roots))
    for node in found:
        for other in successors(node):
            if other not in seen:
                seen[other] = None
                found.append(other)
    return found


def strong_components(needs: Mapping[Node, list[Node]]) -> list[list[Node]]:
    """Each component after those that it needs (Kosaraju)."""
    needed_by: dict[Node, list[Node]] = {node: [] for node in needs}
    for node, needed in needs.items():
        for other in needed:
            needed_by[other].append(node)
    seen: set[Node] = set()
    order = reversed(_postorder(needed_by, needs, set()))
    return [_postorder(needs, [node], seen) for node in order if node not in seen]


def _postorder(
    edges: Mapping[Node, list[Node]], roots: Iterable[Node], seen: set[Node]
) -> list[Node]:
    """The nodes that `roots` reach outside `seen`, which gains them."""
    order: list[Node] = []
    path: list[Node] = []
    pending = [iter(roots)]
    while pending:
        node = next((other for other in pending[-1] if other not in seen), None)
        if node is not None:
            seen.add(node)
            path.append(node)
            pending.append(iter(edges[node]))
        else:
            pending.pop()
            order += path[-1:]
            del path[-1:]
    return order

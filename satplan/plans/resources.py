"""Orders that keep a plan within its capacities.

Each unit of a resource passes along a chain of actions, so no more actions than there are units
can be unordered. No step is lost: of the units' last holders, fewer than all belong to the step
of the next user, so the one that is free first belongs to an earlier step.
"""

from collections.abc import Sequence

from satplan.model.formulas import Atom
from satplan.model.lifted import Model


def handovers(
    model: Model, held: Sequence[Sequence[Atom]], predecessors: Sequence[Sequence[int]]
) -> dict[tuple[int, int], Atom]:
    """The pairs of actions between which a unit passes, each with its resource."""
    passed: dict[tuple[int, int], Atom] = {}
    holders: dict[Atom, set[int]] = {}
    depths: list[int] = []
    for action, resources in enumerate(held):
        before = list(predecessors[action])
        for resource in resources:
            last = holders.setdefault(resource, set())
            giver = _giver(last, model.capacity(resource), before, depths)
            if giver is not None:
                last.remove(giver)
                before.append(giver)
                passed.setdefault((giver, action), resource)
            last.add(action)
        depths.append(depth_after(before, depths))
    return passed


def depth_after(predecessors: Sequence[int], depths: Sequence[int]) -> int:
    """The earliest layer for an action with these predecessors."""
    return max([depths[action] for action in predecessors], default=-1) + 1


def _giver(holders: set[int], capacity: int, before: list[int], depths: list[int]) -> int | None:
    """Whose unit to take: a predecessor's, else an unused one, else the one that is free first."""
    for action in before:
        if action in holders:
            return action
    if len(holders) < capacity:
        return None
    return min(holders, key=lambda action: (depths[action], action), default=None)

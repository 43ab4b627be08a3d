"""Orders that keep a plan within its capacities.

Each unit of a resource passes along a chain of actions, so no more actions than there are units
can be unordered. No step is lost: of the units' last holders, fewer than all belong to the step
of the next user, so the one that is free first belongs to an earlier step. The same holds of
times, if the actions are given in the order of their starts.
"""

from collections.abc import Sequence

from satplan.model.formulas import Atom
from satplan.model.lifted import Model


def handovers(
    model: Model,
    held: Sequence[Sequence[Atom]],
    predecessors: Sequence[Sequence[int]],
    lengths: Sequence[int],
) -> dict[tuple[int, int], Atom]:
    """The pairs of actions between which a unit passes, each with its resource."""
    passed: dict[tuple[int, int], Atom] = {}
    holders: dict[Atom, set[int]] = {}
    ends: list[int] = []
    for action, resources in enumerate(held):
        before = list(predecessors[action])
        for resource in resources:
            last = holders.setdefault(resource, set())
            giver = _giver(last, model.capacity(resource), before, ends)
            if giver is not None:
                last.remove(giver)
                before.append(giver)
                passed.setdefault((giver, action), resource)
            last.add(action)
        ends.append(max([ends[other] for other in before], default=0) + lengths[action])
    return passed


def _giver(holders: set[int], capacity: int, before: list[int], ends: list[int]) -> int | None:
    """Whose unit to take: a predecessor's, else an unused one, else the one that is free first."""
    for action in before:
        if action in holders:
            return action
    if len(holders) < capacity:
        return None
    return min(holders, key=lambda action: (ends[action], action), default=None)

"""Fewer and shorter rules for the same choices."""

from collections.abc import Callable, Iterable, Iterator

from satplan.grounding.simulator import Masks
from satplan.rules.cover import Cover, Region
from satplan.rules.layers import BitRule
from satplan.statespace.conditions import both, implies, literals, without
from satplan.statespace.invariants import StateInvariants


def merged(
    rules: Iterable[BitRule], invariants: StateInvariants, needs: Callable[[int], Masks]
) -> list[BitRule]:
    """Nearest first. A rule keeps what its action `needs`, even where the rest implies it."""
    by_action: dict[int, list[BitRule]] = {}
    for rule in rules:
        by_action.setdefault(rule.action, []).append(rule)
    found = [
        rule
        for action, own in by_action.items()
        for rule in _merged_for(action, own, invariants, needs(action))
    ]
    return sorted(found, key=lambda rule: rule.distance)


def _merged_for(
    action: int, rules: list[BitRule], invariants: StateInvariants, kept: Masks
) -> Iterator[BitRule]:
    """Drops a literal wherever the wider condition is exactly a union of the action's rules."""
    cover = Cover(invariants)
    distances = {cover.add(_shortest(r.region, invariants, kept)): r.distance for r in rules}
    pending = list(distances)[::-1]
    while pending:
        if (region := cover.regions.get(pending.pop())) is None:
            continue
        for literal in literals(without(region.stated, kept)):
            stated = without(region.stated, literal)
            wider = Region(stated, invariants.closure(stated) or stated)
            if parts := cover.exact_parts(wider):
                for part in parts:
                    cover.remove(part)
                pending.append(number := cover.add(wider))
                distances[number] = min(distances[part] for part in parts)
                break
    return (BitRule(action, region, distances[n]) for n, region in cover.regions.items())


def _shortest(region: Region, invariants: StateInvariants, kept: Masks) -> Region:
    """Without what the rest implies; a true fact is preferred to the false ones that imply it."""
    stated = both(region.stated, kept)
    if region.stated.false:
        stated = both(stated, Masks(region.implied.true, 0))
    for literal in reversed(literals(without(stated, kept))):
        rest = without(stated, literal)
        if implies(invariants.closure(rest) or rest, literal):
            stated = rest
    return Region(stated, region.implied)

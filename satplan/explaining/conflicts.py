"""Minimal sets of goals that cannot hold together, and the fewest goals to drop.

Every such set must lose a goal. So a smallest set that meets all known conflicts is tried, and
its failure gives a new conflict: the implicit hitting set method.
"""

from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple, TypeVar

from satplan.explaining.outcome import Fix
from satplan.explaining.trials import QUICK_SHARE, Trials, is_refuted
from satplan.explaining.wording import shown
from satplan.model.formulas import Formula

Item = TypeVar("Item")


class Conflict(NamedTuple):
    goals: list[Formula]
    minimal: bool


def minimal_conflict(trials: Trials, goals: list[Formula]) -> Conflict:
    """Of goals that are refuted together. What is left is refuted too."""
    undecided = []

    def refuted(part: list[Formula]) -> bool:
        outcome = trials.with_goals(part)
        undecided.append(outcome.status == "not_found")
        return is_refuted(outcome)

    return Conflict(minimal_part(goals, refuted), not any(undecided))


def minimal_part(items: list[Item], suffice: Callable[[list[Item]], bool]) -> list[Item]:
    """Halves items that suffice, as QuickXplain does. It would rather keep the earlier ones."""

    def needed(kept: list[Item], rest: list[Item], kept_grew: bool) -> list[Item]:
        if kept_grew and suffice(kept):
            return []
        if len(rest) == 1:
            return rest
        first, second = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        second = needed(kept + first, second, True)
        return needed(kept + second, first, bool(second)) + second

    return needed([], items, False)


def fewest_to_drop(
    trials: Trials, goals: list[Formula], known: Sequence[list[Formula]]
) -> Fix | None:
    """`known` are proven conflicts. Where the rest is undecided, half of it goes too."""
    conflicts = list(known)
    while True:
        dropped = _smallest_hitting_set(conflicts)
        rest = [goal for goal in goals if goal not in dropped]
        outcome = trials.with_goals(rest)
        if not is_refuted(outcome):
            break
        conflicts.append(minimal_conflict(trials, rest).goals)
    smallest = outcome.plan is not None
    while outcome.plan is None and len(rest) > 1:
        rest = rest[: len(rest) // 2]
        outcome = trials.with_goals(rest, QUICK_SHARE)
    if outcome.plan is None or len(rest) == len(goals):
        return None
    kept = set(rest)
    names = tuple(shown(trials.model, goal) for goal in goals if goal not in kept)
    return Fix("drop", names, outcome.plan, smallest)


def _smallest_hitting_set(conflicts: list[list[Formula]]) -> set[Formula]:
    forced = {conflict[0] for conflict in conflicts if len(conflict) == 1}
    rest = sorted((conflict for conflict in conflicts if forced.isdisjoint(conflict)), key=len)
    found = (_hitting_set(rest, size) for size in count())
    return forced | next(hits for hits in found if hits is not None)


def _hitting_set(conflicts: list[list[Formula]], size: int) -> set[Formula] | None:
    if not conflicts:
        return set()
    if _disjoint_count(conflicts) > size:
        return None
    for goal in reversed(conflicts[0]):
        others = _hitting_set([each for each in conflicts if goal not in each], size - 1)
        if others is not None:
            return others | {goal}
    return None


def _disjoint_count(conflicts: list[list[Formula]]) -> int:
    """Conflicts that share no goal each need one of their own."""
    taken: set[Formula] = set()
    found = 0
    for conflict in conflicts:
        if taken.isdisjoint(conflict):
            taken.update(conflict)
            found += 1
    return found

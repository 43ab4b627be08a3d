"""Transitive reduction of an order in which actions wait for whole groups of earlier actions.

An action directly follows the members of its groups that precede no other such member. With sets
as bits that takes a few operations for each group, however many members it has, so the pairs that
the reduction drops are never listed.
"""

from collections.abc import Iterable

from satplan.model.bits import members

# Sources are taken this many at a time, which keeps each action's bits within a kilobyte.
WINDOW = 8192


class Precedence:
    """Constraints on actions numbered from 0, each leading from lower numbers to a higher one."""

    def __init__(self, size: int) -> None:
        self._groups: dict[tuple[int, ...], int] = {}
        self._awaited: list[list[int]] = [[] for _ in range(size)]

    def require(self, earlier: Iterable[int], later: Iterable[int]) -> None:
        """Puts every one of `earlier` before every one of `later`."""
        group = self._groups.setdefault(tuple(earlier), len(self._groups))
        for action in later:
            self._awaited[action].append(group)

    def direct_predecessors(self) -> list[list[int]]:
        """For each action, in ascending order, those that precede it with none between."""
        groups = list(self._groups)
        direct: list[list[int]] = [[] for _ in self._awaited]
        for window, last in sorted(self._last_waiters(groups).items()):
            start, ancestors = window * WINDOW, [0] * len(self._awaited)
            crowds: dict[int, tuple[int, int]] = {}
            for action in range(start, last + 1):
                awaited = implied = 0
                for group in self._awaited[action]:
                    summary = crowds.get(group) or _summary(groups[group], ancestors, start)
                    if len(groups[group]) > 1:
                        crowds[group] = summary
                    awaited |= summary[0]
                    implied |= summary[1]
                ancestors[action] = awaited | implied
                if awaited:
                    direct[action] += [start + at for at in members(ancestors[action] ^ implied)]
        return direct

    def _last_waiters(self, groups: list[tuple[int, ...]]) -> dict[int, int]:
        """For each window, the last action that waits for one of its actions."""
        waiter = {group: action for action, waits in enumerate(self._awaited) for group in waits}
        last: dict[int, int] = {}
        for group, action in waiter.items():
            for member in groups[group]:
                if last.get(member // WINDOW, 0) < action:
                    last[member // WINDOW] = action
        return last


def _summary(group: tuple[int, ...], ancestors: list[int], start: int) -> tuple[int, int]:
    """The members of a group, and everything before any of them, as bits of one window."""
    own = before = 0
    for action in group:
        if start <= action < start + WINDOW:
            own |= 1 << (action - start)
        before |= ancestors[action]
    return own, before

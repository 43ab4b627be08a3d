"""The search for a fix that moves some quantities, each by as little as will do.

If there is a plan once all have moved in full, QuickXplain cuts them down to those that are needed,
and bisection cuts each to the least amount for which a plan is found.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import cycle, islice
from math import isqrt
from typing import Generic, TypeVar

from satplan.explaining.conflicts import quickxplain
from satplan.explaining.explanation import Fix
from satplan.explaining.oracle import QUICK_SHARE
from satplan.plans.plan import Plan

MAX_FIXES = 3
MAX_ROUNDS = 16
"""Rounds of looking for a plan that needs less than the last: in turn a little less and half as
much, and only half once a little has brought no more than that."""

Move = TypeVar("Move")


class Bisection(ABC, Generic[Move]):
    """Amounts are whole numbers above 0."""

    def __init__(self) -> None:
        self.amounts: dict[Move, int] = {}
        self.plan: Plan | None = None
        """The last plan found. It holds after the changes in `amounts`."""

    @abstractmethod
    def adapted(self, plan: Plan, amounts: dict[Move, int]) -> Plan | None:
        """The last plan, if it can be had after these changes without solving."""

    @abstractmethod
    def solved(self, amounts: dict[Move, int], share: float) -> Plan | None: ...

    @abstractmethod
    def fix(self, plan: Plan) -> Fix: ...

    def needed(self, most: dict[Move, int], share: float) -> list[Move]:
        """A minimal set of the moves. Empty if no plan is found even with all of them."""

        def suffice(part: list[Move], share: float = QUICK_SHARE) -> bool:
            amounts = {move: most[move] for move in part}
            return self._fits(amounts) or self.solves(amounts, share)

        if not suffice(list(most), share):
            return []
        needed = quickxplain(list(most), suffice)
        return needed if suffice(needed) else []

    def shrinking(self) -> Iterator[Fix]:
        """Ever smaller fixes, once there is a plan."""
        assert self.plan
        for move in self.amounts:
            self._tighten(move)
        yield self.fix(self.plan)
        for move in self.amounts:
            short, creeping = 0, False
            for halving in islice(cycle([False, True]), MAX_ROUNDS):
                if (enough := self.amounts[move]) <= short + 1:
                    break
                amount = (short + enough) // 2 if halving or creeping else enough - 1
                if self.solves(self.amounts | {move: amount}):
                    self._tighten(move)
                    creeping |= self.amounts[move] == enough - 1
                    yield self.fix(self.plan)
                else:
                    short = amount

    def solves(self, amounts: dict[Move, int], share: float = QUICK_SHARE) -> bool:
        return self._keep(amounts, self.solved(amounts, share))

    def _tighten(self, move: Move) -> None:
        """Bisects for the plan in hand, at first by orders of magnitude."""
        short = 0
        while (enough := self.amounts[move]) > short + 1:
            amount = isqrt((short + 1) * enough) if enough > 4 * short else (short + enough) // 2
            if not self._fits(self.amounts | {move: amount}):
                short = amount

    def _fits(self, amounts: dict[Move, int]) -> bool:
        return self._keep(amounts, self.plan and self.adapted(self.plan, amounts))

    def _keep(self, amounts: dict[Move, int], plan: Plan | None) -> bool:
        if plan:
            self.amounts, self.plan = amounts, plan
        return plan is not None

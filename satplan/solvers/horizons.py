"""What the engines ask of a solver: a plan, or the cheapest plan, within a horizon."""

from collections.abc import Generator
from typing import Protocol, TypeAlias

from satplan.grounding.rows import Ints

Attempt: TypeAlias = Generator[float, None, list[int] | None]
"""Pauses to report the microseconds of work done. Ends with a plan, or None if there is none."""


class Horizons(Protocol):
    @property
    def conflicts(self) -> int: ...

    def plan_within(self, horizon: int) -> Attempt: ...

    def cheapest_within(self, horizon: int, weights: Ints) -> Attempt: ...

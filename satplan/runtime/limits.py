"""Limits and cancellation that hold for every run that a thread starts, by whichever function."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from satplan.engines.gap import Gap
from satplan.model.request import Limits, Measure
from satplan.plans.plan import Plan


class Progress(NamedTuple):
    """How far a run has got."""

    seconds: float
    phase: str
    measure: Measure
    lower: Fraction | None
    upper: Fraction | None
    plan: Plan | None = None
    """The best so far, checked like any other."""
    maximizes: bool = False
    """If so, `lower` is the best plan's value and `upper` is proven, not the reverse."""

    @property
    def gap(self) -> Gap | None:
        """The gap in `measure`, once there are a plan and a bound."""
        if self.lower is None or self.upper is None:
            return None
        best, bound = (self.lower, self.upper) if self.maximizes else (self.upper, self.lower)
        return Gap(self.measure, best, bound)


@dataclass
class CancelScope:
    """Limits that hold beside those of each run in a block, and a way to cancel those runs.

    The time counts from `started`, for all of them together. `cancelled` acts as Ctrl-C does.
    """

    limits: Limits = field(default_factory=Limits)
    cancelled: Callable[[], bool] = lambda: False
    listener: Callable[[Progress], None] = lambda _: None
    started: float = field(default_factory=time.monotonic)
    lost_worker: bool = False
    """Whether a worker died that no limit had stopped."""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def report(self, progress: Progress) -> None:
        self.listener(progress._replace(seconds=self.seconds))

    @contextmanager
    def in_force(self) -> Iterator[None]:
        token = current.set(self)
        try:
            yield
        finally:
            current.reset(token)


current: ContextVar[CancelScope | None] = ContextVar("cancel scope", default=None)

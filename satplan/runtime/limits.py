"""Limits and cancellation that hold for every run that a thread starts, by whichever function."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from typing import NamedTuple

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


UNLIMITED = Limits()


class CancelScope:
    """Limits that hold beside those of each run in a block, and a way to cancel those runs.

    The time counts from `started`, for all of them together. `cancelled` acts as Ctrl-C does.
    """

    def __init__(
        self,
        limits: Limits = UNLIMITED,
        cancelled: Callable[[], bool] = lambda: False,
        listener: Callable[[Progress], None] = lambda _: None,
        started: float | None = None,
    ) -> None:
        self.limits, self.cancelled = limits, cancelled
        self.lost_worker = False
        """Whether a worker died that no limit had stopped."""
        self._listener = listener
        self._started = time.monotonic() if started is None else started

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def report(self, progress: Progress) -> None:
        self._listener(progress._replace(seconds=self.seconds))

    @contextmanager
    def in_force(self) -> Iterator[None]:
        token = current.set(self)
        try:
            yield
        finally:
            current.reset(token)


current: ContextVar[CancelScope | None] = ContextVar("cancel scope", default=None)

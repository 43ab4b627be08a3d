"""One caller's hold over every run that a thread starts, whichever public function starts it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from typing import NamedTuple

from satplan.model.request import Measure
from satplan.plans.plan import Plan


class Progress(NamedTuple):
    seconds: float
    phase: str
    measure: Measure
    lower: Fraction | None
    upper: Fraction | None
    plan: Plan | None = None
    """The best so far, checked like any other."""


class Oversight:
    """Its limits hold beside those of each run. `cancelled` acts as Ctrl-C does."""

    def __init__(
        self,
        time_limit: float,
        memory_limit: float,
        cancelled: Callable[[], bool] = lambda: False,
        listener: Callable[[Progress], None] = lambda _: None,
        started: float | None = None,
    ) -> None:
        self.time_limit, self.memory_limit, self.cancelled = time_limit, memory_limit, cancelled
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


current: ContextVar[Oversight | None] = ContextVar("oversight", default=None)

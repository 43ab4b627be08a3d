"""Shares one core between engines, by work counted rather than timed, so that runs repeat."""

from collections.abc import Callable

from satplan.engines.context import Engine

START_PRICE = 1_000
"""Microseconds that an engine takes to start on any task. A tiny one is solved by then."""


class Delay(float):
    """Microseconds for which an engine lets the others go first. No allowance pays for them."""


def interleaved(*shares: tuple[Engine, float]) -> Engine:
    """Always resumes the engine that has done the least work for its share."""
    active = {engine: 0.0 for engine, _ in shares}
    share_of = dict(shares)
    while active:
        engine = min(active, key=active.__getitem__)
        work = next(engine, None)
        if work is None:
            del active[engine]
        else:
            active[engine] += (work + 1) / share_of[engine]
            yield 0 if isinstance(work, Delay) else work


def limited(engine: Engine, allowance: float) -> Engine:
    """The engine's next `allowance` microseconds. It can be resumed afterwards."""
    for work in engine:
        yield work
        allowance -= work + 1
        if allowance <= 0:
            return


def until(done: Callable[[], object], engine: Engine) -> Engine:
    while not done() and (work := next(engine, None)) is not None:
        yield work

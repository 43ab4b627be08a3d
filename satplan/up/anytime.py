"""A run's progress as an iterator. The run goes on while the caller works on a plan."""

import sys
from collections.abc import Callable, Generator
from math import inf
from queue import SimpleQueue
from threading import Event, Thread

from satplan.engines.result import Interrupted, Result
from satplan.runtime.limits import Oversight, Progress


def streamed(run: Callable[[], Result], stop: Event) -> Generator[Progress | Result, None, None]:
    """The last is the result. Setting `stop`, or closing the iterator, ends the run."""
    news: SimpleQueue[Progress | Result | Exception] = SimpleQueue()

    def work() -> None:
        try:
            with Oversight(inf, sys.maxsize, stop.is_set, news.put).in_force():
                news.put(run())
        except Interrupted as stopped:
            news.put(stopped.result)
        except Exception as fault:
            news.put(fault)

    (thread := Thread(target=work, name="satplan anytime", daemon=True)).start()
    try:
        while isinstance(item := news.get(), Progress):
            yield item
        if isinstance(item, Exception):
            raise item
        yield item
    finally:
        stop.set()
        thread.join()

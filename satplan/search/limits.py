"""Runs a resumable search to its end, or to a limit."""

from collections.abc import Generator
from math import inf
from time import perf_counter

from satplan.search.problem import Result, Statistics


def run_within(
    steps: Generator[float, None, Result],
    stats: Statistics,
    max_expansions: int | None,
    time_limit: float | None,
) -> Result:
    started = perf_counter()
    most = inf if max_expansions is None else max_expansions
    try:
        while True:
            next(steps)
            late = time_limit is not None and perf_counter() - started >= time_limit
            if late or stats.expanded >= most:
                return Result("limit", stats)
    except StopIteration as end:
        result: Result = end.value
        return result
    finally:
        stats.seconds = perf_counter() - started

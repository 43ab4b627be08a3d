"""Finding plans."""

import os
from collections.abc import Callable
from math import ceil

from satplan.api.loading import TaskLike, task_of
from satplan.engines.result import Result
from satplan.model.request import EncodingName, EngineName, Measure, Request, SearchName
from satplan.runtime.cgroups import cpu_quota
from satplan.runtime.supervisor import Progress, supervise


def solve(
    task: TaskLike,
    *,
    horizon: int | None = None,
    optimize: Measure | None = None,
    engine: EngineName = "auto",
    search: SearchName | None = None,
    encoding: EncodingName | None = None,
    seed: bool = True,
    jobs: int | None = None,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    breadth_first: bool = False,
    solutions: int = 1,
    trace: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Finds a plan, or proves that there is none, in worker processes.

    Limits are in seconds and bytes. Every outcome is a `Result`, except options that make no
    sense, which raise `UsageError`, and Ctrl-C, which raises `Interrupted`. `solutions` asks for up
    to that many plans with different actions. `search` names a method, and so chooses the search
    engine. `breadth_first` and `trace` are for the means-ends engine.
    """
    request = Request(
        horizon=horizon,
        optimize=optimize,
        engine=engine,
        search=search,
        encoding=encoding,
        seed=seed,
        jobs=available_cores() if jobs is None else jobs,
        time_limit=time_limit,
        memory_limit=memory_limit,
        breadth_first=breadth_first,
        solutions=solutions,
        trace=trace,
    )
    return supervise(task_of(task), request, progress)


def available_cores() -> int:
    """Those that this process may run on, within its CPU quota."""
    if hasattr(os, "sched_getaffinity"):
        return ceil(min(len(os.sched_getaffinity(0)), cpu_quota()))
    return os.cpu_count() or 1

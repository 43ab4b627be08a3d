"""The recursive solver beside the compiled ones."""

from collections.abc import Callable, Sequence

from satplan.api.loading import TaskLike, task_of
from satplan.comparing.methods import SECONDS_EACH, Comparison, run_methods
from satplan.model.request import Measure, Request, SearchName
from satplan.runtime.supervisor import Progress


def compare(
    task: TaskLike,
    *,
    optimize: Measure = "actions",
    search: Sequence[SearchName] = (),
    jobs: int = 1,
    time_limit: float | None = SECONDS_EACH,
    memory_limit: int | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Comparison:
    """Runs each method in turn, with the limits to itself. Those that can, prove an optimum.

    Each name in `search` adds a row for that search method.

    A method's failure is its result. A task that cannot be read raises `InputError`, and Ctrl-C
    raises `ComparisonInterrupted`.
    """
    request = Request(
        optimize=optimize, jobs=jobs, time_limit=time_limit, memory_limit=memory_limit
    )
    return run_methods(task_of(task), request, progress, search)

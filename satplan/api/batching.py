"""Solving a list of tasks."""

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from satplan.api.extras import require
from satplan.api.loading import PathLike, TaskPaths, task_paths
from satplan.api.solving import available_cores
from satplan.batching.lists import MAX_FILES, ListedTask, read_list
from satplan.batching.pools import cluster_pool, local_pool
from satplan.batching.records import claimed
from satplan.batching.runner import Batch, BatchProgress, Runner
from satplan.model.request import Request, UsageError
from satplan.readers import read_source


def batch(
    tasks: PathLike | Sequence[TaskPaths],
    output: PathLike | None = None,
    *,
    scheduler: str | None = None,
    jobs: int | None = None,
    task_jobs: int = 1,
    table: PathLike | None = None,
    progress: Callable[[BatchProgress], None] | None = None,
    **options: Any,
) -> Batch:
    """Solves each task that the file `tasks` lists, here or on a Dask cluster.

    `tasks` may also be the list itself, of paths or tuples of paths.
    `options` are those of `solve`, and limits hold for each task. `jobs` is the number of cores
    for all tasks, and `task_jobs` for one. Results are added to `output` as they come, and those
    already there for the same texts and options are reused.

    A task's failure is its result. A list, output or cluster that cannot be used raises
    `InputError`, and Ctrl-C raises `BatchInterrupted`.
    """
    request = Request(jobs=task_jobs, **options)
    if jobs is not None and jobs < task_jobs:
        raise UsageError(f"the jobs must be at least {task_jobs}, the cores for one task")
    entries, overlay = _entries(tasks), None if table is None else read_source(table)
    if scheduler is None:
        opened = local_pool(jobs or available_cores())
    else:
        require("dask")
        opened = cluster_pool(scheduler, jobs)
    path = None if output is None else Path(output)
    with opened as pool, claimed(path) if path else nullcontext(lambda _: None) as append:
        return Runner(entries, request, overlay, path).run(pool, append, progress)


def _entries(tasks: PathLike | Sequence[TaskPaths]) -> list[ListedTask]:
    if isinstance(tasks, str | os.PathLike):
        return read_list(tasks)
    if not isinstance(tasks, list | tuple):
        found = type(tasks).__name__
        raise TypeError(f"the tasks are a list, or the path of a file that has one, not {found}")
    accepted = "named by its files in a batch: a path, or a tuple or list of paths"
    named = [task_paths(task, accepted) for task in tasks]
    if any(len(files) > MAX_FILES for files in named):
        raise UsageError(f"a task of a batch has at most {MAX_FILES} files")
    return [ListedTask(files, "<tasks>", place) for place, files in enumerate(named, 1)]

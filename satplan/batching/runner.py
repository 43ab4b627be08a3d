"""Takes a list of tasks through a pool, and records each result as it comes."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from satplan.batching import records
from satplan.batching.lists import ListedTask
from satplan.batching.pools import Pool
from satplan.batching.records import Append, Record
from satplan.engines.result import Result
from satplan.model.request import Request
from satplan.model.source import InputError, Source
from satplan.render.reports import result_data
from satplan.runtime.interrupts import Interruption, on_interrupt

POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Batch:
    results: tuple[Record, ...]
    """One for each finished task, in the order of the list."""
    total: int
    reused: int
    """How many of the results an earlier run had written."""
    set_aside: int
    """How many earlier results were for other options or texts."""

    @property
    def counts(self) -> dict[str, int]:
        """By status, the most frequent first."""
        return dict(Counter(record["status"] for record in self.results).most_common())


class BatchProgress(NamedTuple):
    finished: int
    total: int
    cores: int
    """0 while a cluster has no workers."""
    record: Record | None
    """The result that has just come, if any."""


class BatchInterrupted(Interruption):
    """Ctrl-C during a batch. `batch` has the tasks that were finished."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self.batch = batch


class Runner:
    def __init__(
        self, entries: list[ListedTask], request: Request, table: Source | None, output: Path | None
    ) -> None:
        self._entries = {entry.files: entry for entry in entries}
        self._request, self._table = request, table
        earlier, self._set_aside = records.resume(output, self._outdated) if output else ({}, 0)
        self._results = {files: earlier[files] for files in self._entries if files in earlier}
        self._reused = len(self._results)

    def run(
        self, pool: Pool, append: Append, progress: Callable[[BatchProgress], None] | None
    ) -> Batch:
        with on_interrupt(lambda: BatchInterrupted(self._batch())):
            for cores, record in self._outcomes(pool):
                if record:
                    append([record])
                    self._results[tuple(record["task"])] = record
                if progress:
                    progress(BatchProgress(len(self._results), len(self._entries), cores, record))
        return self._batch()

    def _outcomes(self, pool: Pool) -> Iterator[tuple[int, Record | None]]:
        """A task is read only when a core is free for it, so none queues behind a long one."""
        waiting = deque(e for files, e in self._entries.items() if files not in self._results)
        request, running = self._request, dict[Future[Record], Record]()
        while waiting or running:
            cores = pool.cores()
            while waiting and len(running) < max(cores // request.jobs, 1):
                entry = waiting.popleft()
                try:
                    task = entry.read(self._table)
                except InputError as error:
                    refusal = Result("error", diagnostics=error.diagnostics)
                    yield cores, records.heading(entry.files, None, request) | result_data(refusal)
                else:
                    heading = records.heading(entry.files, task, request)
                    running[pool.submit(task, request)] = heading
            for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                yield cores, running.pop(future) | pool.outcome(future)
            yield cores, None

    def _outdated(self, record: Record) -> bool:
        """The results of tasks that this list does not name are left alone."""
        if (entry := self._entries.get(tuple(record["task"]))) is None:
            return False
        with suppress(InputError):
            heading = records.heading(entry.files, entry.read(self._table), self._request)
            return not (records.settled(record) and heading.items() <= record.items())
        return True

    def _batch(self) -> Batch:
        results = tuple(self._results[files] for files in self._entries if files in self._results)
        return Batch(results, len(self._entries), self._reused, self._set_aside)

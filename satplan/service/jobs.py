"""The queue: jobs are accepted, run a few at a time, cancelled, and taken up after a restart."""

import asyncio
import logging
import secrets
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import Any, Literal, TypeAlias, cast

from fastapi import HTTPException

from satplan.model.request import Limits
from satplan.service import metrics
from satplan.service.commands import COMMANDS, Command
from satplan.service.performing import Cancelled, JobOutcome, Watcher, Work, failed, unstarted
from satplan.service.settings import MAX_QUEUED_BYTES, OPTION_CAPS, Settings
from satplan.service.store import Store

State: TypeAlias = Literal["queued", "running", "done", "cancelled"]
Performer: TypeAlias = Callable[[Work, Cancelled, Watcher], JobOutcome]

SWEEP_SECONDS = 60
_log = logging.getLogger(__name__)


@dataclass
class Job:
    id: str
    command: str
    state: State = "queued"
    outcome: JobOutcome | None = None
    progress: dict[str, Any] | None = None
    cancelled: bool = False
    over: Future[None] = field(default_factory=Future)
    """Set when the job has its outcome, or when the server stops without one."""


class Jobs:
    def __init__(self, settings: Settings, store: Store, perform: Performer) -> None:
        self._settings, self._store, self._perform = settings, store, perform
        self._live: dict[str, tuple[Job, Work, int]] = {}
        """With the size of each one's body."""
        self._bytes = 0
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._threads = ThreadPoolExecutor(settings.workers)
        for state in ("queued", "running"):
            metrics.UNFINISHED.labels(state).set_function(partial(self.count, state))

    def start(self) -> None:
        for stored, name, body in self._store.pending():
            work = self._work(COMMANDS[name].model_validate_json(body), kept=True)
            with self._lock:
                self._add(job := Job(stored, name), work, len(body))
            self._enqueue(job)
        threading.Thread(target=self._sweep, daemon=True).start()

    def stop(self) -> None:
        """Unfinished jobs stay in the store, for the next start."""
        with self._lock:
            self._stopping.set()
        self._threads.shutdown(cancel_futures=True)
        for job, _, _ in list(self._live.values()):
            if not job.over.done():
                job.over.set_result(None)

    def submit(self, command: Command, kept: bool, held: int = 0) -> Job:
        """A job that is not `kept` lives only for the client that waits for it.

        Its request holds `held` bytes meanwhile, which padding can make more than its texts.
        """
        self._check_limits(command)
        work, body = self._work(command, kept), command.model_dump_json()
        if kept and (misuse := unstarted(work).misuse):
            raise HTTPException(422, misuse)
        job = Job(secrets.token_hex(16), command.name)
        size = max(len(body), held)
        with self._lock:
            self._check_room(size)
            self._add(job, work, size)
        try:
            # Outside the lock, so that other jobs do not wait for the disk.
            if kept:
                self._store.accept(job.id, command.name, body)
        except sqlite3.Error:
            self._remove(job)
            raise
        self._enqueue(job)
        return job

    async def find(self, job: str) -> Job:
        if live := self._live.get(job):
            return live[0]
        if not (stored := await asyncio.to_thread(self._store.finished, job)):
            raise HTTPException(404, "there is no such job, or its result has expired")
        command, state, outcome = stored
        found = Job(job, command, cast(State, state), outcome)
        found.over.set_result(None)
        return found

    def cancel(self, job: Job) -> None:
        job.cancelled = True
        if work := self._claim(job.id):
            self._finish(job, work, unstarted(work))

    def count(self, state: str) -> int:
        return sum(job.state == state for job, _, _ in list(self._live.values()))

    def _work(self, command: Command, kept: bool) -> Work:
        settings = self._settings
        seconds = min(command.overall_time_limit or inf, settings.time_limit)
        memory = min(command.memory_limit or settings.memory_limit, settings.memory_limit)
        return Work(command, Limits(seconds, memory), kept)

    def _check_limits(self, command: Command) -> None:
        caps = {
            "time_limit": self._settings.time_limit,
            "memory_limit": self._settings.memory_limit,
        }
        for name, cap in (caps | OPTION_CAPS).items():
            if (getattr(command, name, None) or 0) > cap:
                raise HTTPException(413, f"on this server, {name} may be at most {cap:.15g}")

    def _check_room(self, size: int) -> None:
        if self._stopping.is_set():
            raise HTTPException(503, "the server is stopping")
        crowded = len(self._live) >= self._settings.max_queue
        if crowded or (self._live and self._bytes + size > MAX_QUEUED_BYTES):
            raise HTTPException(429, "the queue is full; try again later", {"Retry-After": "1"})

    def _add(self, job: Job, work: Work, size: int) -> None:
        self._live[job.id] = job, work, size
        self._bytes += size

    def _remove(self, job: Job) -> None:
        with self._lock:
            self._bytes -= self._live.pop(job.id)[2]

    def _enqueue(self, job: Job) -> None:
        with self._lock:
            if not self._stopping.is_set():
                # By id, so that the texts of a cancelled job do not wait for its turn to be freed.
                self._threads.submit(self._run, job.id)

    def _claim(self, job: str) -> Work | None:
        """Whoever takes a job from the queue gives it its outcome."""
        with self._lock:
            live = self._live.get(job)
            if live is None or live[0].state != "queued" or self._stopping.is_set():
                return None
            live[0].state = "running"
            return live[1]

    def _run(self, name: str) -> None:
        if not (work := self._claim(name)):
            return
        job = self._live[name][0]
        try:
            with metrics.SECONDS.labels(job.command).time():
                outcome = self._perform(
                    work,
                    lambda: job.cancelled or self._stopping.is_set(),
                    partial(setattr, job, "progress"),
                )
        except Exception as fault:
            _log.exception("A job could not be run")
            outcome = failed("internal_error", f"{type(fault).__name__}: {fault}")
        if job.cancelled or not self._stopping.is_set():
            self._finish(job, work, outcome)

    def _finish(self, job: Job, work: Work, outcome: JobOutcome) -> None:
        state: State = "cancelled" if job.cancelled else "done"
        metrics.FINISHED.labels(job.command, outcome.status).inc()
        try:
            if work.kept:
                self._store.finish(job.id, job.command, state, outcome)
        except sqlite3.Error:
            _log.exception("A result could not be stored, and stays in memory")
        else:
            self._remove(job)
        job.outcome, job.progress, job.state = outcome, None, state
        job.over.set_result(None)

    def _sweep(self) -> None:
        while not self._stopping.is_set():
            try:
                self._store.expire()
            except sqlite3.Error:
                _log.exception("Old results could not be deleted")
            self._stopping.wait(min(self._settings.keep, SWEEP_SECONDS))

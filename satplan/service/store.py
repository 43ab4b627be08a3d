"""Accepted jobs and their results, in SQLite."""

import sqlite3
import threading
import time
from pathlib import Path
from typing import Any

from satplan.model.source import InputError
from satplan.render.files import sync_folder
from satplan.service.performing import JobOutcome

VERSION = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE pending (id TEXT PRIMARY KEY, command TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE finished (
    id TEXT PRIMARY KEY, command TEXT NOT NULL, state TEXT NOT NULL, ended REAL NOT NULL,
    status TEXT NOT NULL, result TEXT NOT NULL, text TEXT NOT NULL, messages TEXT NOT NULL,
    plan TEXT, net TEXT, misuse TEXT
);
CREATE INDEX finished_by_age ON finished (ended);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Store:
    """A server's database, for any thread. Raises `InputError` if the folder cannot be used.

    What a method has written outlives a power cut. Any of them may thus wait for the disk, so
    none is for the event loop.
    """

    def __init__(self, folder: Path, keep: float) -> None:
        self._keep, self._lock = keep, threading.Lock()
        path = folder / "jobs.sqlite"
        try:
            missing = [each for each in (path, *path.parents) if not each.exists()]
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            for made in missing:
                sync_folder(made.parent)
            self._database = sqlite3.connect(path, timeout=1, check_same_thread=False)
            self._prepare()
        except (OSError, sqlite3.Error) as error:
            locked = getattr(error, "sqlite_errorname", None) == "SQLITE_BUSY"
            cause = "another server is using it" if locked else error
            hint = "choose another folder with --data-dir"
            raise InputError.saying(f"jobs cannot be kept here: {cause}", hint, str(path)) from None

    def accept(self, job: str, command: str, body: str) -> None:
        self._execute("INSERT INTO pending VALUES (?, ?, ?)", job, command, body)

    def pending(self) -> list[tuple[str, str, str]]:
        """In the order of their arrival."""
        return self._execute("SELECT id, command, body FROM pending ORDER BY rowid")

    def finish(self, job: str, command: str, state: str, outcome: JobOutcome) -> None:
        row = (job, command, state, time.time(), *outcome)
        with self._lock, self._database as database:
            database.execute("DELETE FROM pending WHERE id = ?", (job,))
            database.execute(f"INSERT INTO finished VALUES ({', '.join('?' * len(row))})", row)

    def finished(self, job: str) -> tuple[str, Any, JobOutcome] | None:
        """Its command, state and outcome, unless it has expired."""
        query = "SELECT * FROM finished WHERE id = ? AND ended > ?"
        for _, command, state, _, *outcome in self._execute(query, job, time.time() - self._keep):
            return command, state, JobOutcome(*outcome)
        return None

    def expire(self) -> None:
        self._execute("DELETE FROM finished WHERE ended <= ?", time.time() - self._keep)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _prepare(self) -> None:
        # Held until the process ends, so that two servers never run the same jobs.
        self._execute("PRAGMA locking_mode = EXCLUSIVE")
        self._execute("PRAGMA auto_vacuum = FULL")
        self._execute("PRAGMA journal_mode = WAL")
        # A commit waits for the disk, and on macOS for the disk's own cache too.
        self._execute("PRAGMA synchronous = FULL")
        self._execute("PRAGMA fullfsync = ON")
        if not (version := self._execute("PRAGMA user_version")[0][0]):
            self._database.executescript(_SCHEMA)
        elif version != VERSION:
            raise sqlite3.Error(f"its format is version {version}, and this satplan's is {VERSION}")

    def _execute(self, statement: str, *values: object) -> list[Any]:
        with self._lock, self._database as database:
            return database.execute(statement, values).fetchall()

"""A real Dask cluster on loopback, started as a user would start it."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from satplan.batching.pools import connect

PATIENCE = 60
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class Cluster:
    """Has `address`, a `client` of its own, and the `scheduler` and `workers` as processes."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.workers = []
        self.address = self.client = self.scheduler = None
        self._card = self.folder / "scheduler.json"

    def start(self, workers):
        self.scheduler = self._dask("scheduler", "--port", "0")
        for _ in range(workers):
            self.add_worker()
        self.address = wait_until(self._published_address)
        self.client = connect(self.address)
        wait_until(lambda: len(self.client.nthreads()) == workers)

    def add_worker(self):
        """Does not wait for it. Its name is its place in `workers`. No nanny revives it."""
        options = ["--no-nanny", "--nthreads", "1", "--name", str(len(self.workers))]
        self.workers.append(self._dask("worker", *options, "--local-directory", self.folder))

    def busy_worker(self):
        """Waits until some worker is running a task, and gives its place."""

        def busy():
            states = self.client.run(
                lambda dask_worker: (int(dask_worker.name), dask_worker.state.executing_count)
            )
            return [place for place, running in states.values() if running]

        return wait_until(busy)[0]

    def kill_worker(self, place=0):
        """As `kill -9`."""
        self.workers[place].kill()
        self.workers[place].wait()

    def stop(self):
        if self.client:
            self.client.close()
        for process in filter(None, [*self.workers, self.scheduler]):
            process.kill()
            process.wait()

    def _dask(self, role, *options):
        """Runs in an empty folder, so that no relative path of the test's leads anywhere."""
        command = [sys.executable, "-m", "dask", role, "--scheduler-file", self._card]
        return subprocess.Popen([*command, *LOOPBACK, *options], cwd=self.folder)

    def _published_address(self):
        assert self.scheduler.poll() is None, "the scheduler did not start"
        try:
            return json.loads(self._card.read_text())["address"]
        except (FileNotFoundError, json.JSONDecodeError):
            return None


@contextmanager
def dask_cluster(workers=2):
    """Each worker runs one task at a time."""
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(folder)
        try:
            cluster.start(workers)
            yield cluster
        finally:
            cluster.stop()

"""Times a warm `satplan serve`: latency, small tasks a second beside a peer, and memory.

python scripts/benchmark_service.py --peer 'fast-downward.py --alias lama-first {domain} {problem}'
"""

import argparse
import json
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from satplan.api.solving import available_cores

DOMAINS = Path(__file__).resolve().parents[1] / "domains"
SMALL = [DOMAINS / "sussman", DOMAINS / "monkey"]
FIELDS = ("domain", "problem")
LATENCY_REQUESTS = 200
PEER_RUNS = 40
ROUNDS = 10


@contextmanager
def started() -> Iterator[tuple[str, psutil.Process]]:
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "satplan", "serve", "--port", "0", "--data-dir", folder]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                yield (
                    server.stderr.readline().partition("//")[2].strip(),
                    psutil.Process(server.pid),
                )
            finally:
                server.terminate()


def ask(address: str, path: str, body: dict[str, str] | None = None) -> Any:
    """Over a new connection. Of a stream of events, it gives the last."""
    with closing(HTTPConnection(address)) as connection:
        content = body and json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        connection.request("POST" if body else "GET", path, content or None, headers)
        return json.loads(connection.getresponse().read().rpartition(b"\ndata: ")[2])


def solve(address: str, body: dict[str, str], stored: bool = False) -> None:
    if stored:
        job = ask(address, "/api/jobs/solve", body)
        result = ask(address, f"/api/jobs/{job['id']}/events")["result"]
    else:
        result = ask(address, "/api/solve", body)
    if result["status"] != "solved":
        sys.exit(f"not solved: {result}")


def run_peer(command: str, number: int) -> None:
    paths = {field: SMALL[number % len(SMALL)] / f"{field}.pddl" for field in FIELDS}
    with TemporaryDirectory() as folder:
        words = [word.format(**paths) for word in shlex.split(command)]
        subprocess.run(words, cwd=folder, stdout=subprocess.DEVNULL, check=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def rate(work: Callable[[int], None], count: int, at_once: int) -> float:
    with ThreadPoolExecutor(at_once) as pool:
        return count / seconds(lambda: list(pool.map(work, range(count))))


def memory(server: psutil.Process) -> str:
    own, *workers = (each.memory_info().rss / 2**20 for each in [server, *server.children()])
    return f"server {own:.1f} MB, {len(workers)} workers {sum(workers):.1f} MB"


def latency(address: str) -> str:
    body = {"domain": (DOMAINS / "flashlight" / "flashlight.pl").read_text()}
    solve(address, body)
    times = [1000 * seconds(partial(solve, address, body)) for _ in range(LATENCY_REQUESTS)]
    cuts = quantiles(times, n=20)
    return f"median {cuts[9]:.1f} ms, 95th percentile {cuts[18]:.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="a command with {domain} and {problem}")
    parser.add_argument("--requests", type=int, default=10_000)
    arguments = parser.parse_args()
    bodies = [{field: (task / f"{field}.pddl").read_text() for field in FIELDS} for task in SMALL]
    cores, count = available_cores(), arguments.requests // ROUNDS
    with started() as (address, server):
        print(f"flashlight: {latency(address)}", flush=True)
        if arguments.peer:
            peer = partial(run_peer, arguments.peer)
            peer(0)
            print(f"peer: {rate(peer, PEER_RUNS, cores):.1f} tasks/s", flush=True)

        def request(stored: bool, number: int) -> None:
            solve(address, bodies[number % len(bodies)], stored)

        for done in range(1, ROUNDS + 1):
            stored = done % 2 == 0
            speed = rate(partial(request, stored), count, 2 * cores)
            kind = "submitted" if stored else "waited for"
            print(
                f"{done * count:>6} {kind:<10} {speed:6.1f} tasks/s  {memory(server)}", flush=True
            )


if __name__ == "__main__":
    main()

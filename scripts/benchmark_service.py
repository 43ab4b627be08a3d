"""Times a warm `satplan serve`: latency, small tasks a second beside a peer, and memory.

python scripts/benchmark_service.py --peer 'fast-downward.py --alias lama-first {domain} {problem}'
"""

import argparse
import json
import shlex
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from satplan.api.solving import available_cores

DOMAINS = Path(__file__).resolve().parents[1] / "domains"
SMALL = [DOMAINS / "sussman", DOMAINS / "monkey"]
FIELDS = ("domain", "problem")
LATENCY_REQUESTS = 20
"""In each round."""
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


def ask(connection: HTTPConnection, path: str, body: dict[str, str] | None = None) -> Any:
    """Of a stream of events, it gives the last."""
    content = json.dumps(body).encode() if body else None
    connection.request(
        "POST" if body else "GET", path, content, {"Content-Type": "application/json"}
    )
    return json.loads(connection.getresponse().read().rpartition(b"\ndata: ")[2])


def solve(connection: HTTPConnection, body: dict[str, str], stored: bool) -> None:
    if stored:
        job = ask(connection, "/api/jobs/solve", body)
        result = ask(connection, f"/api/jobs/{job['id']}/events")["result"]
    else:
        result = ask(connection, "/api/solve", body)
    if result["status"] != "solved":
        sys.exit(f"not solved: {result}")


def client(address: str, stored: bool, tasks: list[Path]) -> None:
    bodies = {task: {key: (task / f"{key}.pddl").read_text() for key in FIELDS} for task in SMALL}
    with closing(HTTPConnection(address)) as connection:
        for task in tasks:
            solve(connection, bodies[task], stored)


def peer(command: str, tasks: list[Path]) -> None:
    with TemporaryDirectory() as folder:
        for task in tasks:
            paths = {field: task / f"{field}.pddl" for field in FIELDS}
            words = [word.format(**paths) for word in shlex.split(command)]
            subprocess.run(words, cwd=folder, stdout=subprocess.DEVNULL, check=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def rate(work: Callable[[list[Path]], None], count: int, at_once: int) -> float:
    shares = [list(islice(cycle(SMALL), len(range(n, count, at_once)))) for n in range(at_once)]
    with ThreadPoolExecutor(at_once) as pool:
        return count / seconds(lambda: list(pool.map(work, shares)))


def memory(server: psutil.Process) -> str:
    own, *workers = (each.memory_info().rss / 2**20 for each in [server, *server.children()])
    return f"server {own:.1f} MB, {len(workers)} workers {sum(workers):.1f} MB"


def latencies(address: str) -> list[float]:
    """In milliseconds."""
    body = {"domain": (DOMAINS / "flashlight" / "flashlight.pl").read_text()}
    with closing(HTTPConnection(address)) as connection:
        request = partial(solve, connection, body, stored=False)
        request()
        return [1000 * seconds(request) for _ in range(LATENCY_REQUESTS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="a command with {domain} and {problem}")
    parser.add_argument("--requests", type=int, default=10_000)
    arguments = parser.parse_args()
    cores, count = available_cores(), arguments.requests // ROUNDS
    times: list[float] = []
    rates: defaultdict[str, list[float]] = defaultdict(list)
    with started() as (address, server):
        # Each round measures everything, so that a machine's drift falls on all alike.
        for done in range(1, ROUNDS + 1):
            times += latencies(address)
            if arguments.peer:
                rates["peer"].append(rate(partial(peer, arguments.peer), 2 * cores, cores))
            for kind, stored in (("waited for", False), ("submitted", True)):
                rates[kind].append(rate(partial(client, address, stored), count // 2, 2 * cores))
            print(f"after {done * count:>6} requests: {memory(server)}", flush=True)
    cuts = quantiles(times, n=20)
    print(f"flashlight: median {cuts[9]:.1f} ms, 95th percentile {cuts[18]:.1f} ms")
    for kind, each in rates.items():
        print(f"{kind}: median {median(each):.1f} tasks/s, from {min(each):.1f} to {max(each):.1f}")


if __name__ == "__main__":
    main()

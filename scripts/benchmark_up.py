"""Times each part of a solve through unified-planning: benchmark_up.py DOMAIN PROBLEM ..."""

import sys
import time
from collections.abc import Callable
from functools import partial

from unified_planning.io import PDDLReader

import satplan
from satplan.up import SatplanEngine
from satplan.up.translation import Translation

REPEATS = 3


def milliseconds(work: Callable[[], object]) -> str:
    """The least of several runs, so that workers are warm."""
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return f"{min(times) * 1000:.1f}"


def row(domain: str, path: str) -> list[str]:
    problem, engine = PDDLReader().parse_problem(domain, path), SatplanEngine()
    parts: list[Callable[[], object]] = [
        lambda: problem.kind,
        partial(Translation, problem),
        partial(engine.solve, problem),
        partial(satplan.solve, satplan.files(domain, path)),
    ]
    facts = len(Translation(problem).model.init)
    return [path, str(facts), *map(milliseconds, parts)]


if __name__ == "__main__":
    print("task", "facts", "kind", "translation", "engine", "satplan.solve", sep="\t")
    for pair in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        print(*row(*pair), sep="\t", flush=True)

"""Races the search toolkit against simpleai on the 8-puzzle, with the same problem code.

Needs `pip install simpleai`, and a system with SIGALRM for the cap on each of its runs.
"""

import argparse
import signal
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from runpy import run_path
from time import perf_counter
from typing import Any, NoReturn

from satplan.search import search
from satplan.search.methods import Method

EXAMPLE = run_path(str(Path(__file__).parents[1] / "domains" / "eight-puzzle" / "puzzle.py"))
RACES: list[tuple[Method, str, bool]] = [
    ("astar", "astar", False),
    ("astar", "astar", True),
    ("greedy", "greedy", False),
    ("breadth-first", "breadth_first", False),
    ("uniform-cost", "uniform_cost", False),
    ("depth-first", "depth_first", False),
    ("iterative-deepening", "iterative_limited_depth_first", False),
]
REPEAT_SECONDS = 0.2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=float, default=3, help="seconds for each run")
    cap = parser.parse_args().cap
    signal.signal(signal.SIGALRM, out_of_time)
    print("| Method | satplan | Moves | simpleai | Moves | Ratio |\n|---|---|---|---|---|---|")
    for method, name, tree in RACES:
        ours, moves = timed(partial(our_moves, method, tree), cap)
        theirs, their_moves = timed(partial(peer_moves, name, tree), cap)
        over = "over " if their_moves is None else ""
        print(
            f"| {method}{', tree' if tree else ''} | {1000 * ours:.1f} ms | {moves} "
            f"| {over}{1000 * theirs:.1f} ms | {their_moves or ''} | {over}{theirs / ours:.1f} |"
        )


def timed(run: Callable[[], int], cap: float) -> tuple[float, int | None]:
    """The best time of a few runs, and the moves; None if the cap was reached."""
    times: list[float] = []
    while sum(times) < REPEAT_SECONDS:
        signal.setitimer(signal.ITIMER_REAL, cap)
        started = perf_counter()
        try:
            moves = run()
        except TimeoutError:
            return cap, None
        times.append(perf_counter() - started)
        signal.setitimer(signal.ITIMER_REAL, 0)
    return min(times), moves


def out_of_time(*_: Any) -> NoReturn:
    raise TimeoutError


def our_moves(method: Method, tree: bool) -> int:
    return len(search(EXAMPLE["PUZZLE"], method, tree=tree).actions)


def peer_moves(name: str, tree: bool) -> int:
    peer = import_module("simpleai.search")
    problem = peer.SearchProblem(EXAMPLE["START"])
    problem.actions, problem.result = EXAMPLE["movable"], EXAMPLE["slide"]
    problem.is_goal, problem.heuristic = EXAMPLE["GOAL"].__eq__, EXAMPLE["PUZZLE"].estimate
    return int(getattr(peer, name)(problem, graph_search=not tree).depth)


if __name__ == "__main__":
    main()

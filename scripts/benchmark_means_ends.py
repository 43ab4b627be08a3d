"""Times the recursive solver against the textbook's program in SWI-Prolog, start-up aside.

    python scripts/benchmark_means_ends.py PROGRAM.pl [--operators 1000] [--swipl swipl]

PROGRAM.pl defines `means_ends/4`. Quick runs count as the best of five, and the plans must agree.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

import satplan
from satplan.meansends.recursive import RecursiveSolver
from satplan.plans.plan import checked_plan
from textbook import ask, table_text

REPEATS = 5


def generated(count: int, needs: Callable[[int], list[int]], uses_up: bool, goal: list[int]) -> str:
    """Operator n gives fact n. The rows are shuffled, and fact 0 holds at the start."""
    operators = {}
    for number in range(1, count + 1):
        facts = [f"f{needed}" for needed in needs(number)]
        operators[f"op{number}"] = facts, facts if uses_up else [], [f"f{number}"]
    rows = [(adds, name) for name, (_, _, adds) in operators.items()]
    Random(0).shuffle(rows)
    return table_text(rows, operators, ["f0"], [f"f{number}" for number in goal])


def tables(count: int) -> dict[str, str]:
    def halves(number: int) -> list[int]:
        return [half for half in (2 * number, 2 * number + 1) if half <= count]

    return {
        "chain": generated(count, lambda number: [number - 1], True, [count]),
        "tree": generated(count, halves, False, [1]),
        "flat": generated(count, lambda _: [], False, list(range(1, count + 1, 5))),
    }


def timed(table: str) -> tuple[tuple[float, ...], tuple[str, ...]]:
    """The seconds for reading, solving, checking the plan, and all three in a worker."""
    start = time.perf_counter()
    model = satplan.parse(table)
    read = time.perf_counter()
    solution = next(filter(None, RecursiveSolver(model).solutions()))
    solved = time.perf_counter()
    plan = checked_plan(model, solution.steps, "means-ends", solution.chunks)
    checked = time.perf_counter()
    whole = satplan.solve(satplan.texts(table), engine="means-ends").stats["seconds"]
    return (read - start, solved - read, checked - solved, whole), plan.actions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--operators", type=int, default=1000)
    parser.add_argument("--swipl", default="swipl")
    arguments = parser.parse_args()
    print("| Table | Solve | Prolog solve | Read | Prolog read | Replay and net | Whole `solve` |")
    print("|---|---|---|---|---|---|---|")
    for name, table in tables(arguments.operators).items():
        ours, plans = zip(*(timed(table) for _ in range(REPEATS)), strict=True)
        theirs = [ask(arguments.program, table, 10**15, arguments.swipl)]
        # A slow run is steady enough alone.
        if theirs[0].solving < 1:
            theirs += [
                ask(arguments.program, table, 10**15, arguments.swipl) for _ in range(REPEATS - 1)
            ]
        if theirs[0].plan != plans[0]:
            raise SystemExit(f"the plans for the {name} table differ")
        read, solve, check, whole = map(min, zip(*ours, strict=True))
        their_read, their_solve = min(a.reading for a in theirs), min(a.solving for a in theirs)
        figures = solve, their_solve, read, their_read, check, whole
        print(
            f"| {name} | {' | '.join(f'{1000 * each:,.0f} ms' for each in figures)} |", flush=True
        )


if __name__ == "__main__":
    main()

"""Removes one needed initial fact from each task of a suite, and asks `satplan explain` for it.

    python scripts/benchmark_explain.py SUITE.tsv --val Validate

The fact is the first, in a seeded random order, without which the task is proven unsolvable. A run
counts if it ends within the limit, and VAL accepts the plan of its first fix, which adds one fact.
"""

import json
import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import median

import satplan
from benchmark import execute
from referee import val_accepts
from satplan.engines.inline import solve_inline
from satplan.model.formulas import Atom
from satplan.model.lifted import Model
from satplan.model.request import Request
from suites import read_suite, suite_parser

PROOF_ALLOWANCE = 200_000
"""Microseconds in which the loss of a fact must be proven fatal."""


def needed_fact(model: Model, seed: int) -> Atom:
    for fact in Random(seed).sample(model.init, len(model.init)):
        damaged = replace(model, init=tuple(other for other in model.init if other != fact))
        if solve_inline(damaged, Request(), PROOF_ALLOWANCE).status == "unsolvable":
            return fact
    raise SystemExit(f"{model.name} needs none of its initial facts")


def with_replaced(problem: str, fact: Atom, text: str) -> str:
    head, init, goal = re.split(r"(?=\(\s*:(?:init|goal))", problem, flags=re.IGNORECASE)
    pattern = r"\(\s*" + r"\s+".join(map(re.escape, (fact.name, *fact.args))) + r"\s*\)"
    return head + re.sub(pattern, lambda _: text, init, flags=re.IGNORECASE) + goal


def trial(
    domain: Path, problem: Path, fact: Atom, val: str, limit: float
) -> tuple[str | None, float]:
    """The one fact that restores a plan, if the first fix is such, and the seconds taken."""
    with tempfile.TemporaryDirectory() as name:
        folder, text = Path(name), problem.read_text()
        changed = folder / "problem.pddl"
        changed.write_text(with_replaced(text, fact, ""))
        command = [sys.executable, "-m", "satplan", "explain", str(domain), str(changed), "--json"]
        code, seconds, _ = execute(command, folder, limit)
        fixes = json.loads((folder / "stdout").read_text())["fixes"] if code == 0 else []
        if not fixes or len(added := fixes[0].get("add", [])) != 1:
            return None, seconds
        changed.write_text(with_replaced(text, fact, added[0]))
        holds = val_accepts(val, (domain, changed), fixes[0]["plan"])
        return added[0] if holds else None, seconds


def main() -> None:
    parser = suite_parser(__doc__)
    parser.add_argument("--val", required=True, help="VAL's Validate program")
    parser.add_argument("--limit", type=float, default=10, help="seconds for each run")
    parser.add_argument("--seed", type=int, default=0, help="chooses the facts to remove")
    options = parser.parse_args()

    print("| Task | Removed | First fix | Seconds |\n|---|---|---|---|")
    times, restored, same = [], 0, 0
    for task in read_suite(options.suite, options.only):
        domain, problem = task.paths
        model = satplan.load(domain, problem)
        fact = needed_fact(model, options.seed)
        added, seconds = trial(domain, problem, fact, options.val, options.limit)
        removed = model.show(fact)
        times.append(seconds)
        restored, same = restored + bool(added), same + (added == removed)
        answer = "the same" if added == removed else f"`{added}`" if added else "none"
        print(f"| {task.title} | `{removed}` | {answer} | {seconds:.1f} |", flush=True)
    print(f"\nRestored {restored} of {len(times)}, {same} with the very fact removed.")
    print(f"Seconds: median {median(times):.1f}, most {max(times):.1f}.")


if __name__ == "__main__":
    main()

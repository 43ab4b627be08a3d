"""Races planners on a suite: whole processes, one at a time, every plan checked by VAL.

    python scripts/benchmark.py SUITE.tsv RESULTS.jsonl --val Validate \\
        --planner 'satplan=satplan solve {domain} {problem} --plan-file {plan}' \\
        --planner 'peer=peer {domain} {problem} -o {plan}'

Runs already in RESULTS are kept, so the same command resumes a stopped race. Needs a POSIX system.
"""

import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

import psutil

from benchmark_report import Run, cactus_plot, report
from referee import val_accepts, val_value
from suites import Listed, read_suite, suite_parser

MEMORY_SAMPLE_SECONDS = 0.05
WAIT_SECONDS = 0.002
ACTION = re.compile(r"\([^()]*\)")
ADL = re.compile(r"\(\s*(or|imply|exists|forall|when|:derived)\b", re.IGNORECASE)
TIMED_ACTION = re.compile(rf"([\d.]+)\s*:\s*({ACTION.pattern})(?:\s*\[(?:D:)?([\d.]+))?")
FINE_TOLERANCES = ("0.001", "0.0001")
"""Some planners separate events by less than VAL's default of 0.01 allows."""
STEPS_FOUND = re.compile(r"PLAN FOUND: (\d+) steps")


def tree_memory(root: int) -> int:
    total = 0
    with suppress(psutil.Error):
        process = psutil.Process(root)
        for member in (process, *process.children(recursive=True)):
            total += member.memory_info().rss
    return total


def execute(command: list[str], folder: Path, limit: float) -> tuple[int | None, float, int]:
    """The exit code (None past the limit), seconds and peak resident bytes of a process tree."""
    with (folder / "stdout").open("wb") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, stdout=output, stderr=subprocess.DEVNULL, start_new_session=True
        )
    peak, sampled = 0, 0.0
    try:
        while (code := process.poll()) is None and time.perf_counter() - started < limit:
            if time.perf_counter() - sampled > MEMORY_SAMPLE_SECONDS:
                peak, sampled = max(peak, tree_memory(process.pid)), time.perf_counter()
            time.sleep(WAIT_SECONDS)
        return code, time.perf_counter() - started, peak
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def printed_steps(output: str) -> list[list[str]] | None:
    """The parallel steps of a planner that prints them as satplan's JSON does."""
    try:
        steps: list[list[str]] = json.loads(output)["steps"]
    except (ValueError, KeyError, TypeError):
        return None
    return steps


def is_temporal(domain: Path, problem: Path) -> bool:
    text = re.sub(r";.*", "", "\n".join(f.read_text(errors="replace") for f in (domain, problem)))
    return bool(re.search(r"\(\s*:durative-action\s|\(\s*at\s+[\d.]+\s*\(", text, re.IGNORECASE))


def judged_in_time(run: Run, text: str, accepts: Callable[..., bool]) -> Run:
    rows = TIMED_ACTION.findall(text)
    lines = [f"{at}: {action} [{took}]" if took else f"{at}: {action}" for at, action, took in rows]
    coarse = accepts(lines)
    fine = not coarse and any(accepts(lines, "-t", tolerance) for tolerance in FINE_TOLERANCES)
    return run._replace(
        status="solved" if coarse or fine else "invalid",
        actions=len(rows),
        makespan=round(max((float(at) + float(took or 0) for at, _, took in rows), default=0), 6),
        fine_tolerance=fine,
    )


def race(planner: str, template: str, task: Listed, options: Namespace) -> Run:
    domain, problem = task.paths
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        plan = folder / "plan"
        command = [
            word.format(domain=domain, problem=problem, plan=plan) for word in shlex.split(template)
        ]
        code, seconds, memory = execute(command, folder, options.limit)
        run = Run(planner, task.names[1], "timeout", round(seconds, 3), memory)
        if options.anytime and (plans := [*folder.glob("plan"), *folder.glob("plan.[0-9]*")]):
            code, plan = 0, max(plans, key=lambda each: (len(each.name), each.name))
        if code is None:
            return run
        if code != 0 or not plan.exists():
            return run._replace(status=f"exit {code}")
        text = re.sub(r";.*", "", plan.read_text())
        accepts = partial(val_accepts, options.val, task.paths)
        if is_temporal(domain, problem):
            return judged_in_time(run, text, accepts)
        actions = ACTION.findall(text)
        output = (folder / "stdout").read_text(errors="replace")
        step_count = int(found[1]) if (found := STEPS_FOUND.search(output)) else None
        cost = val_value(options.val, task.paths, actions)
        valid = cost is not None
        run = run._replace(cost=cost if options.costs or options.anytime else None)
        if steps := printed_steps(output):
            valid = valid and steps_hold(steps, is_strips(domain), accepts)
            step_count = len(steps)
        status = "solved" if valid else "invalid"
        return run._replace(status=status, actions=len(actions), steps=step_count)


def is_strips(domain: Path) -> bool:
    return not ADL.search(re.sub(r";.*", "", domain.read_text(errors="replace")))


def steps_hold(steps: list[list[str]], strips: bool, accepts: Callable[..., bool]) -> bool:
    """Beyond STRIPS, VAL's rule for a step is not satplan's, so it judges several orders."""
    if strips:
        return accepts([f"{at}: {action}" for at, step in enumerate(steps) for action in step])
    shuffled = [[Random(seed).sample(step, len(step)) for step in steps] for seed in range(3)]
    orders = [steps, [step[::-1] for step in steps], *shuffled]
    return all(accepts([action for step in order for action in step]) for order in orders)


def main() -> None:
    parser = suite_parser(__doc__)
    parser.add_argument("results", type=Path, help="JSON Lines, appended to after each run")
    parser.add_argument("--planner", action="append", required=True, metavar="NAME=COMMAND")
    parser.add_argument("--val", required=True, help="VAL's Validate program")
    parser.add_argument("--limit", type=float, default=20, help="seconds for each run")
    parser.add_argument("--costs", action="store_true", help="compare costs, and not lengths")
    parser.add_argument(
        "--anytime", action="store_true", help="so too, of the last of {plan}, {plan}.1, ..."
    )
    parser.add_argument("--plot", type=Path, help="where to draw the cactus plot")
    options = parser.parse_args()

    planners = dict(planner.split("=", 1) for planner in options.planner)
    options.results.touch()
    recorded = (Run(**json.loads(line)) for line in options.results.read_text().splitlines())
    done = {(run.planner, run.problem): run for run in recorded}
    runs = []
    for task in read_suite(options.suite, options.only):
        for planner, template in planners.items():
            run = done.get((planner, task.names[1]))
            if run is None:
                run = race(planner, template, task, options)
                with options.results.open("a") as results:
                    results.write(json.dumps(run._asdict()) + "\n")
            runs.append(run)
    print(report(runs, options.limit))
    if options.plot:
        cactus_plot(runs, options.limit, options.plot)


if __name__ == "__main__":
    main()

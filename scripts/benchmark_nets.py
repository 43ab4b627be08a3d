"""Times `satplan net`, which validates and de-orders, on ever longer plans. Needs a Unix.

Usage: python scripts/benchmark_nets.py [ACTIONS ...]
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from crew_jobs import crew_job


def measure(command: list[str]) -> str:
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return f"{time.perf_counter() - started:.2f} s, {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    for size in map(int, sys.argv[1:] or (10_000, 100_000)):
        task, plan = crew_job(size)
        assert task.table
        texts = [*(source.text for source in task.sources), "\n".join(plan), task.table.text]
        with TemporaryDirectory() as folder:
            paths = [Path(folder, name) for name in ("d.pddl", "p.pddl", "plan", "table.pl")]
            for path, text in zip(paths, texts, strict=True):
                path.write_text(text, encoding="utf-8")
            arguments = [*map(str, paths[:3]), "--table", str(paths[3])]
            for name in ("validate", "net"):
                cost = measure([sys.executable, "-m", "satplan", name, *arguments])
                print(f"{size:>7} actions  {name:<8}  {cost}", flush=True)


if __name__ == "__main__":
    main()

"""Asks VAL about a plan."""

import re
import subprocess
from collections.abc import Iterable
from math import nan
from pathlib import Path
from tempfile import TemporaryDirectory

VALUE = re.compile(rb"Final value: (-?\d[\d.e+-]*)")


def val_value(val: str, task: Iterable[Path], lines: Iterable[str], *flags: str) -> float | None:
    """The metric's value, or without one the plan's length. None for an invalid plan."""
    with TemporaryDirectory() as folder:
        plan = Path(folder, "plan")
        plan.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        verdict = subprocess.run([val, *flags, *task, plan], capture_output=True, check=False)
    # VAL exits with 0 on input that it cannot parse.
    if b"Plan valid" not in verdict.stdout:
        return None
    return float(found[1]) if (found := VALUE.search(verdict.stdout)) else nan


def val_accepts(val: str, task: Iterable[Path], lines: Iterable[str], *flags: str) -> bool:
    return val_value(val, task, lines, *flags) is not None

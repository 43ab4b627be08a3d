"""Asks VAL about a plan."""

import subprocess
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory


def val_accepts(val: str, task: Iterable[Path], lines: Iterable[str], *flags: str) -> bool:
    with TemporaryDirectory() as folder:
        plan = Path(folder, "plan")
        plan.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        verdict = subprocess.run([val, *flags, *task, plan], capture_output=True, check=False)
    # VAL exits with 0 on input that it cannot parse.
    return b"Plan valid" in verdict.stdout

"""One line on the terminal that shows how a long run is going."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from satplan.render.text import number
from satplan.runtime.supervisor import Progress

QUIET_SECONDS = 0.5
CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress_line() -> Iterator[Callable[[Progress], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    try:
        yield _show
    finally:
        print(CLEAR_LINE, end="", file=sys.stderr, flush=True)


def _show(progress: Progress) -> None:
    if progress.seconds < QUIET_SECONDS:
        return
    line = f"{progress.seconds:.1f} s  {progress.phase}"
    if progress.lower is not None:
        line += f"  {progress.measure} at least {number(progress.lower)}"
    if progress.upper is not None:
        line += f", best {number(progress.upper)}"
    print(CLEAR_LINE + line, end="", file=sys.stderr, flush=True)

"""Ctrl-C. A cancellation and, on the command line, any stopping signal act as it does.

Work that has something to show for its time runs `on_interrupt`, which attaches that to the
exception. A front end calls it through `best_so_far`, which takes it off again.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from satplan.engines.result import Result

Answer = TypeVar("Answer")


class Interruption(KeyboardInterrupt):
    """Ctrl-C, with what the function would have returned had a limit stopped it, or None."""

    def __init__(self, answer: Any = None) -> None:
        super().__init__()
        self.answer = answer

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None,), vars(self)


class Interrupted(Interruption):
    """Ctrl-C during a run. `result` has the best plan so far, if there was one."""

    def __init__(self, result: Result, answer: Any = None) -> None:
        super().__init__(answer)
        self.result = result


class Stopped(Exception):
    """A limit or a crash ended work that has no answer short of its end."""

    def __init__(self, result: Result) -> None:
        self.result = result


@contextmanager
def on_interrupt(instead: Callable[[], Interruption]) -> Iterator[None]:
    """Replaces a Ctrl-C in the block by the interruption that `instead` then makes."""
    try:
        yield
    except KeyboardInterrupt:
        raise instead() from None


def best_so_far(work: Callable[[], Answer]) -> tuple[Answer, bool]:
    """What `work` returns or had at Ctrl-C, and whether one came. One with no answer passes."""
    try:
        return work(), False
    except Interruption as stop:
        if stop.answer is None:
            raise
        return stop.answer, True

"""What a worker is asked to do."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from satplan.model.lifted import Model
from satplan.model.request import Request
from satplan.model.source import TaskText


class Order(NamedTuple):
    """A task to solve, or to run an anytime algorithm on."""

    task: Model | TaskText
    request: Request
    lane: int
    """Which share of the portfolio's engines this worker runs."""
    algorithm: Callable[[Model], Iterable[object]] | None = None
    """What to do with the model, if not to solve it."""


class Call(NamedTuple):
    """Asks for what a function returns, or what it raises."""

    function: Callable[[], object]
    request: Request = Request()
    lane: int = 0

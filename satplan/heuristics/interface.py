"""What a compiled search asks of a heuristic.

A heuristic is a NamedTuple of arrays and numbers with a method `estimate`, which Numba compiles
like a kernel. The tuple's type selects that method while a search is compiled, so the call is
direct, and each pairing of a search and its heuristics has its own entry in the cache.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

from numba.extending import overload

from satplan.analysis.scope import Scope
from satplan.compiled.kernels import KERNEL_OPTIONS, Array
from satplan.compiled.layout import Buffers, FlatTask
from satplan.grounding.rows import Ints

DEAD_END = 1 << 62


class Heuristic(Protocol):
    @property
    def path_words(self) -> int:
        """The words that it keeps with each state, which start as a copy of the parent's."""

    def estimate(self, task: FlatTask, buffers: Buffers, path: Array) -> int:
        """The value of the state in `buffers.truth`, or `DEAD_END` if that surely has no plan.

        It may overwrite the other buffers, stamp its preferred actions in `chosen`, and list the
        applicable ones if it finds them anyway.
        """


HeuristicFactory: TypeAlias = Callable[[Scope, Ints], Heuristic]
"""Makes a heuristic for a task, given the weight of each action."""


def estimate(heuristic: Heuristic, task: FlatTask, buffers: Buffers, path: Array) -> int:
    """`heuristic.estimate`, in the form that a kernel can call."""
    return heuristic.estimate(task, buffers, path)


@overload(estimate, jit_options=KERNEL_OPTIONS, strict=False)
def _method(heuristic: Any, task: Any, buffers: Any, path: Any) -> Any:
    return heuristic.instance_class.estimate

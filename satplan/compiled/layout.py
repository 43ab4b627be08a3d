"""The task as flat arrays, the buffers in which kernels work, and the way kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast
from weakref import WeakKeyDictionary
from zlib import crc32

import numba
import numpy as np
from numpy.typing import NDArray

from satplan.analysis.relaxation import UNREACHED, Relaxation
from satplan.grounding.rows import Ints, Rows, joined

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list[Any] = []
KERNEL_OPTIONS: Any = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
"""Counting references to the arrays of a tuple would cost more than most calls do."""
index = cast(Callable[[Any], int], np.int64)
"""Widens a narrow integer, so that Numba compiles each kernel for one signature only."""
_SOURCES = (
    path.read_bytes()
    for package in ("compiled", "heuristics", "statespace")
    for path in sorted((Path(__file__).parents[1] / package).glob("*.py"))
)
_CACHE_VERSION = f"{numba.__version__}-{crc32(b''.join(_SOURCES))}"
"""Numba checks only a kernel's own file, though it caches with it the kernels that it calls."""


def kernel(function: Function) -> Function:
    """Compiles a function on its first call, and caches it on disk where it can."""
    compiled: Any = numba.njit(**KERNEL_OPTIONS)(function)
    # Numba raises this if it finds no folder that it may write to.
    with suppress(RuntimeError):
        compiled.enable_caching()
        compiled._cache._cache_file._version = _CACHE_VERSION
    # It has no setting by which a full disk, or a file that it cannot read, costs only the cache.
    cache = compiled._cache
    cache.load_overload = _or_none(cache.load_overload)
    cache.save_overload = _or_none(cache.save_overload)
    KERNELS.append(compiled)
    return cast(Function, compiled)


def _or_none(access: Callable[..., object]) -> Callable[..., object]:
    def attempt(*arguments: object) -> object:
        with suppress(OSError, EOFError, UnpicklingError):
            return access(*arguments)
        return None

    return attempt


class Lists(NamedTuple):
    """List `i` is `values[at[i] : at[i + 1]]`. Unsigned indices need no test for wrapping."""

    at: Array
    values: Array


class FlatTask(NamedTuple):
    """A ground task and its delete relaxation. Operators are those of `Relaxation`."""

    state_size: int
    words: int
    """Of a packed state."""
    action_count: int
    first_rule: int
    goal: Array
    effects: Lists
    conditions: Lists
    rules: Lists
    """The operators of each stratum."""
    needs: Lists
    gives: Lists
    users: Lists
    achievers: Lists
    actions: Array
    """The action of each operator. Rules have the number after the last action."""
    unmet: Array
    free: Array
    """The operators that need nothing."""
    watched: Array
    """The literals that an operator or the goal needs."""
    is_goal: Array


class Buffers(NamedTuple):
    """One search's working arrays, which hold what is known of the state in hand."""

    truth: Array
    costs: Array
    supporters: Array
    marks: Array
    """These four have an entry for each literal."""
    sums: Array
    chosen: Array
    """These two have an entry for each operator."""
    stack: Array
    heap: Array
    applicable: Array
    counters: Array


APPLICABLE, WORK, STAMP = range(3)
"""Places in `Buffers.counters`. A mark counts only while it equals the stamp."""
_LAID_OUT: WeakKeyDictionary[Relaxation, FlatTask] = WeakKeyDictionary()


def flat_task(relaxation: Relaxation) -> FlatTask:
    """The task as kernels see it. All searches and heuristics of one task share it."""
    if relaxation in _LAID_OUT:
        return _LAID_OUT[relaxation]
    task, needs = relaxation.task, relaxation.needs
    literals, operators = 2 * task.fact_count, len(needs)
    is_goal = np.zeros(literals, np.uint8)
    is_goal[task.goal] = 1
    strata = task.strata[task.rule_heads - task.state_size]
    rules = np.arange(relaxation.first_rule, operators)
    _LAID_OUT[relaxation] = FlatTask(
        state_size=task.state_size,
        words=task.state_size // 64 + 1,
        action_count=task.action_count,
        first_rule=relaxation.first_rule,
        goal=_indices(task.goal),
        effects=as_lists(task.effects),
        conditions=as_lists(task.conditions),
        rules=as_lists(Rows.grouped(strata, rules, int(strata.max(initial=-1)) + 1)),
        needs=as_lists(needs),
        gives=as_lists(relaxation.gives),
        users=as_lists(relaxation.users),
        achievers=as_lists(relaxation.achievers),
        actions=_indices(joined([relaxation.actions, np.full(len(rules), task.action_count)])),
        unmet=needs.lengths * UNREACHED,
        free=_indices((needs.lengths == 0).nonzero()[0]),
        watched=_indices(relaxation.watched.nonzero()[0]),
        is_goal=is_goal,
    )
    return _LAID_OUT[relaxation]


def new_buffers(task: FlatTask) -> Buffers:
    literals, operators = len(task.is_goal), len(task.unmet)
    room = literals + len(task.gives.values) + len(task.needs.values) + 2
    return Buffers(
        truth=np.zeros(literals, np.uint8),
        costs=np.zeros(literals, np.int64),
        supporters=np.zeros(literals, np.int64),
        marks=np.zeros(literals, np.int64),
        sums=np.zeros(operators, np.int64),
        chosen=np.zeros(operators + 1, np.int64),
        stack=np.zeros(room, np.uint32),
        heap=np.zeros((room, 2), np.int64),
        applicable=np.zeros(task.action_count, np.uint32),
        counters=np.zeros(3, np.int64),
    )


def as_lists(rows: Rows) -> Lists:
    return Lists(_indices(np.append(rows.starts, len(rows.values))), _indices(rows.values))


def enlarged(array: Array, rows: int) -> Array:
    """The array with at least so many rows."""
    if len(array) >= rows:
        return array
    larger = np.zeros((rows, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def _indices(values: Ints) -> Array:
    return values.astype(np.uint32)

"""The way kernels are compiled and cached, and the arrays that they are given."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast
from zlib import crc32

import numba
import numpy as np
from numpy.typing import NDArray

from satplan.grounding.rows import Rows

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list[Any] = []
KERNEL_OPTIONS: Any = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
"""Counting references to the arrays of a tuple would cost more than most calls do."""
index = cast(Callable[[Any], int], np.int64)
"""Widens a narrow integer, so that Numba compiles each kernel for one signature only."""
_PACKAGES = "compiled", "abstractions", "heuristics", "statespace"
_SOURCES = (
    path.read_bytes()
    for pattern in ("analysis/timestamps.py", *(f"{name}/*.py" for name in _PACKAGES))
    for path in sorted(Path(__file__).parents[1].glob(pattern))
)
_CACHE_VERSION = f"{numba.__version__}-{crc32(b''.join(_SOURCES))}"
"""Numba checks only a kernel's own file, though it caches with it the kernels that it calls."""


def kernel(function: Function, inline: bool = False) -> Function:
    """Compiles a function on its first call, and caches it on disk where it can."""
    compiled: Any = numba.njit(forceinline=inline, **KERNEL_OPTIONS)(function)
    # Numba raises this if it finds no folder that it may write to.
    with suppress(RuntimeError):
        compiled.enable_caching()
        compiled._cache._cache_file._version = _CACHE_VERSION
    # It has no setting by which a full disk, or a file that it cannot read, costs only the cache.
    cache = compiled._cache
    # `load_overload` would first import the whole compiler, which takes longer than all the rest.
    cache.load_overload = _or_none(getattr(cache, "_load_overload", cache.load_overload))
    cache.save_overload = _or_none(cache.save_overload)
    KERNELS.append(compiled)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A kernel for inner loops. A call would copy every array of each tuple that it is given."""
    return kernel(function, inline=True)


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


def as_lists(rows: Rows) -> Lists:
    return Lists(indices(np.append(rows.starts, len(rows.values))), indices(rows.values))


def enlarged(array: Array, rows: int) -> Array:
    """The array with at least so many rows."""
    if len(array) >= rows:
        return array
    larger = np.zeros((rows, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def indices(values: Array) -> Array:
    return values.astype(np.uint32)

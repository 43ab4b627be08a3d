"""How much memory processes hold, and whether the machine has any left."""

import psutil

RESERVE_SHARE = 0.05
MAX_RESERVE = 1 << 30
"""With no memory limit, a run leaves this share of the machine free, or this many bytes if less."""


def resident_bytes(pid: int | None = None) -> int:
    """Of this process by default. One that has ended holds nothing."""
    try:
        return psutil.Process(pid).memory_info().rss
    except psutil.Error:
        return 0


def machine_is_full() -> bool:
    return psutil.virtual_memory().available < _reserve()


def fills_the_machine() -> bool:
    """Whether the machine is full, and this process itself is large enough to be the cause."""
    return resident_bytes() > _reserve() and machine_is_full()


def _reserve() -> float:
    return min(RESERVE_SHARE * psutil.virtual_memory().total, MAX_RESERVE)

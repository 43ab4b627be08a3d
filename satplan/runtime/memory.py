"""How much memory processes hold, and whether the machine, or its container, has any left."""

import psutil

from satplan.runtime.cgroups import memory_limits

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
    return any(available < reserve for reserve, available in _reserves())


def fills_the_machine() -> bool:
    """Whether the machine is full, and this process itself is large enough to be the cause."""
    return resident_bytes() > min(reserve for reserve, _ in _reserves()) and machine_is_full()


def _reserves() -> list[tuple[float, int]]:
    """The bytes to leave free and those that are, in the machine and in each of its limits."""
    machine = psutil.virtual_memory()
    memories = [(machine.total, machine.available), *memory_limits()]
    return [(min(RESERVE_SHARE * total, MAX_RESERVE), available) for total, available in memories]

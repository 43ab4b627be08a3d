"""How much memory processes hold, and whether the machine, or its container, has any left."""

import psutil

from satplan.runtime.cgroups import Memory, memory_limits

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
    return any(memory.available < _reserve(memory) for memory in _memories())


def fills_the_machine() -> bool:
    """Whether the machine is full, and this process itself is large enough to be the cause."""
    return resident_bytes() > min(map(_reserve, _memories())) and machine_is_full()


def _memories() -> list[Memory]:
    machine = psutil.virtual_memory()
    return [Memory(machine.total, machine.available), *memory_limits()]


def _reserve(memory: Memory) -> float:
    return min(RESERVE_SHARE * memory.total, MAX_RESERVE)

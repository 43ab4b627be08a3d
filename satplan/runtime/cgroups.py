"""The limits that Linux control groups, v1 or v2, put on this process, as in a container.

The limit of every group above the process's own binds too. Elsewhere there are no such files.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path

MEMBERSHIP = Path("/proc/self/cgroup")
MOUNTS = Path("/sys/fs/cgroup")
NO_MEMORY_LIMIT = 1 << 62
"""Where v2 writes `max`, v1 writes a number above this."""

_MEMORY_FILES = [
    ("memory.max", "memory.current", ("active_file", "inactive_file", "slab_reclaimable")),
    (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
]
"""For v2 and v1: the limit, the usage, and the caches within it that the kernel can take back."""


def cpu_quota() -> float:
    """In cores."""
    quotas = [inf]
    for group in _groups("cpu"):
        for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:
            with suppress(OSError, ValueError):
                text = " ".join((group / name).read_text("utf-8") for name in names)
                quota, period = map(int, text.split())
                quotas.append(quota / period if quota > 0 else inf)
    return min(quotas)


def memory_limits() -> Iterator[tuple[int, int]]:
    """Each limit, and how much of it is available, in bytes."""
    for group in _groups("memory"):
        for limit, usage, caches in _MEMORY_FILES:
            with suppress(OSError, ValueError):
                if (total := int((group / limit).read_text("utf-8"))) < NO_MEMORY_LIMIT:
                    entries = map(str.split, _lines(group / "memory.stat"))
                    cached = sum(int(value) for name, value in entries if name in caches)
                    yield total, total - int((group / usage).read_text("utf-8")) + cached


def _groups(controller: str) -> Iterator[Path]:
    """Some do not exist: a container may have its own group mounted as the root."""
    for line in _lines(MEMBERSHIP):
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount, group = MOUNTS / (controllers and controller), Path(name.lstrip("/"))
            yield from (mount / level for level in (group, *group.parents))


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8", "surrogateescape").splitlines()
    except OSError:
        return []

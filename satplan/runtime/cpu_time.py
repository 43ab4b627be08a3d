"""The system's limit on the CPU time of each process: `ulimit -t`, or RLIMIT_CPU."""

import sys
import time
from contextlib import suppress

REASON = "the system's limit on CPU time was reached"

exceeded = False
"""Set by a signal handler once this process has reached its limit. Every run then ends."""
supervising = False
"""Whether this process has started a run, and so has a result to give in time."""


class CpuTimeExceeded(BaseException):
    """Ends work that is done in this process itself, as Ctrl-C would."""


def exceed() -> None:
    global exceeded
    exceeded = True
    if not supervising:
        raise CpuTimeExceeded


def share_used(pid: int) -> float:
    """Of a process's soft limit, also once it has died, until it is waited for."""
    if sys.platform == "linux":
        import resource

        with suppress(OSError):
            if (limit := resource.prlimit(pid, resource.RLIMIT_CPU)[0]) > 0:
                # CPUCLOCK_PROF, which the kernel holds against the limit. Other clocks drift off.
                return time.clock_gettime(~pid << 3) / limit
    return 0

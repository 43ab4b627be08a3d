"""Ctrl-C, `kill` and a closed terminal all end a command in one way: as `KeyboardInterrupt`.

A limit on CPU time ends it as a time limit does.
"""

import signal
import sys
import threading
import time
from _thread import interrupt_main

from satplan.runtime import cpu_time

REPEAT_SECONDS = 0.5
"""A second signal this soon is an echo, as `timeout` sends, and must not cut the clearing up."""
RETRY_SECONDS = 0.01
QUIET_SECONDS = 0.5
WATCH_SECONDS = 0.05
CPU_MARGIN = 0.25
"""Seconds of CPU time in which to give a result, before the hard limit kills without warning."""

_STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Stops:
    def __init__(self) -> None:
        self._received: int | None = None
        self._deaf_until = 0.0
        self._is_out_of_memory = False
        # What `nohup` or a shell has told us to ignore stays ignored.
        self._heeded = [n for n in _STOPS if signal.getsignal(n) is not signal.SIG_IGN]
        sys.unraisablehook = self._swallowed
        for number in self._heeded:
            signal.signal(number, self._stop)

    def watch_limits(self) -> None:
        """Heeds the limit on CPU time, and raises `MemoryError` if we fill the machine."""
        threading.Thread(target=self._watch, daemon=True).start()
        if sys.platform != "win32":
            import resource

            for number in signal.SIGXCPU, signal.SIGPROF:
                signal.signal(number, self._exceed)
            if (hard := resource.getrlimit(resource.RLIMIT_CPU)[1]) != resource.RLIM_INFINITY:
                left = min(hard, threading.TIMEOUT_MAX) - time.process_time() - CPU_MARGIN
                signal.setitimer(signal.ITIMER_PROF, max(left, RETRY_SECONDS))

    def finish(self) -> None:
        """If a signal came, exits by it, whatever a library has made of the interruption."""
        self._deaf_until = float("inf")
        for number in self._heeded:
            signal.signal(number, signal.SIG_DFL)
        if self._received:
            from satplan.render.files import remove_drafts

            remove_drafts()
        if self._received == signal.SIGINT:
            sys.exit(128 + signal.SIGINT)
        if self._received:
            signal.raise_signal(self._received)

    def _stop(self, number: int, _: object) -> None:
        if self._is_out_of_memory:
            self._is_out_of_memory = False
            raise MemoryError
        if time.monotonic() >= self._deaf_until:
            self._received, self._deaf_until = number, time.monotonic() + REPEAT_SECONDS
            raise KeyboardInterrupt

    def _exceed(self, *_: object) -> None:
        if time.monotonic() >= self._deaf_until:
            cpu_time.exceed()

    def _swallowed(self, failure: "sys.UnraisableHookArgs") -> None:
        """Python drops what a finaliser raises, and every import runs some."""
        if failure.exc_type is KeyboardInterrupt and self._received:
            self._deaf_until = 0.0
            threading.Timer(RETRY_SECONDS, interrupt_main, [self._received]).start()
        elif failure.exc_type is cpu_time.CpuTimeExceeded:
            threading.Timer(RETRY_SECONDS, interrupt_main, [signal.SIGXCPU]).start()
        else:
            sys.__unraisablehook__(failure)

    def _watch(self) -> None:
        time.sleep(QUIET_SECONDS)
        from satplan.runtime.memory import fills_the_machine

        while not fills_the_machine():
            time.sleep(WATCH_SECONDS)
        self._is_out_of_memory = True
        interrupt_main(signal.SIGTERM)

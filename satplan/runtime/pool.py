"""Worker processes as the supervisor sees them: started, spoken to, kept warm or killed.

A worker is a fresh interpreter, never a fork, so it behaves alike on every system and whatever
threads its parent has.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue

from satplan.runtime import cpu_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from satplan.engines.ledger import Notice

    Inbox = SimpleQueue[tuple["Worker", Notice | None]]
    """None says that the worker has died."""

MAX_WARM_BYTES = 512 << 20
"""A process seldom gives back what a large task took."""
MAX_WARM_CPU_SHARE = 0.1
"""Of a limit on CPU time, which would charge the next task for the earlier ones."""
# On Windows, loading OpenBLAS hangs while a thread waits on standard input (numpy issue 24290).
_START = (
    "import gc, os, pickle, signal, sys; "
    "gc.disable(); signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "orders = open(os.dup(0), 'rb'); os.dup2(os.open(os.devnull, os.O_RDONLY), 0); "
    "sys.path[:] = pickle.load(orders); "
    "from satplan.runtime.worker import serve; serve(orders)"
)
_warm: list["Worker"] = []
_pool_size = 2


class Worker:
    def __init__(self, inbox: "Inbox") -> None:
        self.inbox = inbox
        self.size = 0
        """Resident bytes, when last measured."""
        self.out_of_cpu_time = False
        """Whether that is what it died of."""
        self._process: subprocess.Popen[bytes] | None = None
        self._outbox: SimpleQueue[object] = SimpleQueue()
        self._started = threading.Event()
        self._outbox.put([os.path.abspath(folder) for folder in sys.path])
        threading.Thread(target=self._listen, daemon=True).start()

    @classmethod
    def hired(cls, inbox: "Inbox", memory_limit: float) -> "Worker":
        """A warm worker if there is one, unless earlier tasks have left it too little room."""
        with suppress(IndexError):
            while (worker := _warm.pop()).exit_code() is not None or worker.size > memory_limit / 2:
                worker.kill()
            worker.inbox = inbox
            return worker
        return cls(inbox)

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def exit_code(self) -> int | None:
        return self._process.poll() if self._process else None

    def send(self, message: object) -> None:
        """Never waits, although a worker does not read while its solver runs."""
        self._outbox.put(message)

    def keep_warm(self) -> None:
        spent = cpu_time.share_used(self.pid) if self.pid else 0
        if len(_warm) < _pool_size and self.size < MAX_WARM_BYTES and spent < MAX_WARM_CPU_SHARE:
            _warm.append(self)
        else:
            self.kill()

    def kill(self) -> None:
        self._started.wait()
        if self._process:
            self._process.kill()
            self._process.wait()

    def _listen(self) -> None:
        """Also starts the process: Linux ties a child's life to the thread that made it."""
        try:
            program, environment = _interpreter()
            self._process = process = subprocess.Popen(
                [program, "-P", "-c", _START],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # NumPy would start threads for linear algebra, which satplan does not use.
                env=os.environ | environment | {"OPENBLAS_NUM_THREADS": "1"},
                # Ctrl-C is for the supervisor alone.
                start_new_session=True,
            )
            self._started.set()
            threading.Thread(target=self._speak, args=(process,), daemon=True).start()
            assert process.stdout
            with process.stdout, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    event = pickle.load(process.stdout)
                    self.inbox.put((self, event))
            # The hard limit sends the same signal as a lack of memory does.
            spent, code = cpu_time.share_used(process.pid), process.wait()
            if sys.platform != "win32":
                killed = code == -signal.SIGKILL and spent >= 1
                self.out_of_cpu_time = killed or code == -signal.SIGXCPU
        finally:
            self._started.set()
            self._outbox.put(None)
            self.inbox.put((self, None))

    def _speak(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin
        with suppress(OSError), process.stdin:
            while (message := self._outbox.get()) is not None:
                pickle.dump(message, process.stdin)
                process.stdin.flush()


def _interpreter() -> tuple[str, dict[str, str]]:
    """The program, and the variables that it needs to act as `sys.executable`.

    In a Windows venv that is only a launcher, whose child could be neither measured nor killed.
    `multiprocessing` passes it by in the same way.
    """
    base = vars(sys)["_base_executable"]
    if sys.platform == "win32" and base != sys.executable:
        return base, {"__PYVENV_LAUNCHER__": sys.executable}
    return sys.executable, {}


def warm_up(count: int = 1) -> None:
    """Starts workers ahead of need, so that they load while the caller does something else."""
    for _ in range(count - len(_warm)):
        Worker(SimpleQueue()).keep_warm()


def size_pool(size: int) -> None:
    """Sets how many idle workers are kept, for a process that has several runs at once."""
    global _pool_size
    _pool_size = size


@atexit.register
def _dismiss() -> None:
    while _warm:
        _warm.pop().kill()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_warm.clear)

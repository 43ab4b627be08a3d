"""Where the tasks of a batch are solved: on this machine, or by the workers of a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from satplan.batching.records import Record
from satplan.engines.result import Result
from satplan.model.request import MAX_LANES, Request
from satplan.model.source import InputError, TaskText
from satplan.render.reports import result_data
from satplan.runtime.interrupts import best_so_far
from satplan.runtime.limits import CancelScope
from satplan.runtime.pool import size_pool
from satplan.runtime.supervisor import supervise

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 5


class ClusterError(InputError):
    """The scheduler cannot be reached, or the cluster cannot run satplan."""


def connect(address: str) -> "Client":
    """A Dask client for `[tcp://]host:port`. The caller closes it, and first requires the extra."""
    from distributed import Client
    from distributed.comm.addressing import get_address_host_port

    try:
        # Given no address, a client would start a cluster of its own.
        get_address_host_port(address, strict="://" in address)
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError):
        message = f"{address!r} is not the address of a Dask scheduler"
        raise ClusterError.saying(message, "write it as tcp://HOST:PORT") from None
    except OSError:
        message = f"no Dask scheduler answered at {address} within {CONNECT_SECONDS} s"
        hint = "give the address that `dask scheduler` printed when it started"
        raise ClusterError.saying(message, hint) from None


def abandoned() -> bool:
    """Asked by a task on a worker: has its client cancelled it or gone? Dask cannot stop it."""
    from distributed import get_worker

    worker = get_worker()
    return worker.state.tasks[worker.get_current_task()].state == "cancelled"


class Pool(NamedTuple):
    """The cores that a batch can use, and how to give them a task."""

    cores: Callable[[], int]
    """How many there are now. A cluster's workers come and go."""
    submit: Callable[[TaskText, Request], Future[Record]]
    outcome: Callable[[Future[Record]], Record] = Future.result


@contextmanager
def local_pool(cores: int) -> Iterator[Pool]:
    """The threads only supervise: each task is solved in a process, which stays warm."""
    leaving = Event()
    size_pool(max(cores, MAX_LANES))
    with ThreadPoolExecutor(cores) as threads:
        try:
            yield Pool(lambda: cores, partial(threads.submit, partial(_solved, leaving.is_set)))
        finally:
            leaving.set()


@contextmanager
def cluster_pool(address: str, most_cores: int | None) -> Iterator[Pool]:
    """Dask itself runs the task of a dead worker again on another."""
    from distributed import KilledWorker

    lost = ClusterError.saying(
        f"the connection to the Dask scheduler at {address} was lost",
        "once it is back, the same command with --output goes on from here",
    )

    def cores() -> int:
        try:
            threads: int = sum(client.nthreads().values())
        except Exception as error:
            # What a client raises depends on how far it has got with reconnecting.
            raise lost from error
        return min(threads, most_cores or threads)

    def submit(task: TaskText, request: Request) -> Future[Record]:
        if client.status != "running":
            raise lost
        future: Future[Record] = executor.submit(partial(_on_worker, task, request))
        return future

    def outcome(future: Future[Record]) -> Record:
        try:
            return future.result()
        except KilledWorker:
            reason = "one Dask worker after another died while it had this task"
            return result_data(Result("internal_error", reason=reason))
        except CancelledError as error:
            raise lost from error
        except Exception as error:
            message = f"the cluster cannot run satplan: {str(error).strip().splitlines()[0]}"
            hint = "install this version of satplan for the scheduler and for every worker"
            raise ClusterError.saying(message, hint) from error

    with connect(address) as client:
        executor = client.get_executor(pure=False)
        yield Pool(cores, submit, outcome)


def _on_worker(task: TaskText, request: Request) -> Record:
    from distributed import get_worker

    size_pool(MAX_LANES * get_worker().state.nthreads)
    return _solved(abandoned, task, request)


def _solved(cancelled: Callable[[], bool], task: TaskText, request: Request) -> Record:
    with CancelScope(cancelled=cancelled).in_force():
        result, interrupted = best_so_far(partial(supervise, task, request))
    if interrupted:
        # As a record it would count as settled, and never be solved again.
        raise CancelledError
    return result_data(result)

"""The connection to a Dask cluster. Callers first `require("dask")`."""

from typing import TYPE_CHECKING

from satplan.model.source import InputError

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 5


class ClusterError(InputError):
    """The scheduler cannot be reached, or the cluster cannot run satplan."""


def connect(address: str) -> "Client":
    """A client for `tcp://host:port` or `host:port`, which the caller closes."""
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

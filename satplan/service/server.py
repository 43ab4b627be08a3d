"""A server from its start to its stop."""

import asyncio
import gc
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from ipaddress import ip_address
from typing import Any

import uvicorn

from satplan.model.request import MAX_LANES, UsageError
from satplan.model.source import InputError
from satplan.runtime.pool import size_pool, warm_up
from satplan.service.app import application
from satplan.service.connection import Connection
from satplan.service.jobs import Jobs, Performer
from satplan.service.performing import perform
from satplan.service.settings import Settings
from satplan.service.store import Store

BACKLOG = 2048
COLLECTION_THRESHOLD = 5_000
GRACE_SECONDS = 3
"""For answers that are still being sent when the server stops."""


class _Server(uvicorn.Server):
    def __init__(self, settings: Settings, jobs: Jobs, announce: Callable[[], None]) -> None:
        # Uvicorn asks for a class, but only calls it.
        http: Any = partial(Connection, settings)
        config = uvicorn.Config(
            application(settings, jobs),
            http=http,
            log_level="warning",
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        super().__init__(config)
        self._jobs, self._announce = jobs, announce

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # First, so that no request meets a stored job that has not been taken up yet.
        self._jobs.start()
        await super().startup(sockets)
        # The command line hardly collects at all, which suits only a short run.
        gc.freeze()
        gc.set_threshold(COLLECTION_THRESHOLD)
        self._announce()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # First, because uvicorn waits for the requests that wait for jobs.
        await asyncio.to_thread(self._jobs.stop)
        await super().shutdown(sockets)


def serve(settings: Settings, announce: Callable[[str], None]) -> None:
    """Until a signal stops it. `announce` gets the URL. Raises `UsageError` and `InputError`."""
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(settings))
        store = stack.enter_context(closing(Store(settings.data_dir, settings.keep)))
        if settings.scheduler is None:
            size_pool(MAX_LANES * settings.workers)
            warm_up(settings.workers)
            performer: Performer = perform
        else:
            from satplan.service.cluster import Cluster

            performer = stack.enter_context(closing(Cluster(settings.scheduler))).perform
        jobs = Jobs(settings, store, performer)
        address, port, *_ = listener.getsockname()
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        _Server(settings, jobs, lambda: announce(url)).run([listener])


def _listen(settings: Settings) -> socket.socket:
    try:
        found = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)
        # IPv4 first: more clients try it.
        family, _, _, _, address = min(found)
        if not settings.token and not ip_address(address[0]).is_loopback:
            raise UsageError(
                f"other machines could reach {settings.host}, so it needs a token: "
                "set SATPLAN_TOKEN, or give --token"
            )
        listener = socket.create_server(address, family=family, backlog=BACKLOG)
    except (OSError, UnicodeError) as error:
        message = f"cannot listen on port {settings.port} of {settings.host!r}: {error}"
        raise InputError.saying(message, "choose another --host or --port") from None
    # Connections inherit this. Without it, a body waits 40 ms for its header's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

"""A client's HTTP connection, which is closed if the client stalls or trickles.

Uvicorn limits only the wait between two requests, and an application sees nothing of a request
until its headers are complete.
"""

import asyncio
import json
from http import HTTPStatus
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from satplan.service.guard import REFUSED
from satplan.service.settings import MAX_HEADER_BYTES, MIN_RATE, Settings

CHECKS_PER_TIMEOUT = 20


class Connection(HttpToolsProtocol):
    """A connection whose client may fall only so far behind `MIN_RATE`, sending or reading.

    It cannot get ahead, so a quick start buys no time to stall in.
    """

    def __init__(self, settings: Settings, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._timeout, self._max_body = settings.request_timeout, settings.max_body
        self._lag = 0.0
        self._begun = self._arrived = self._answered = 0
        self._header_bytes = self._body_bytes = self._unsent_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_soon(self._check, 0.0)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        # Taken back by the parser's calls below. What stays is headers or trailers that it holds.
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > MAX_HEADER_BYTES:
            self._drop(431, f"the headers may have at most {MAX_HEADER_BYTES:,} bytes")

    def on_message_begin(self) -> None:
        self._begun += 1
        self._lag, self._body_bytes = 0.0, 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._header_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        self._body_bytes += len(body)
        # A refused body is still read, so that its sender gets to hear why, but not for ever.
        if self._body_bytes <= self._max_body:
            self._credit(len(body))
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._arrived += 1
        self._lag = 0.0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._answered += 1
        super().on_response_complete()

    def _credit(self, size: int) -> None:
        self._lag = max(0.0, self._lag - size / MIN_RATE)

    def _check(self, seconds: float) -> None:
        """Counts checks rather than the clock, so that a busy server does not blame its clients."""
        unsent = self.transport.get_write_buffer_size()
        servers_turn = self._arrived > self._answered and not unsent
        self._lag = 0.0 if servers_turn else self._lag + seconds
        self._credit(max(0, self._unsent_bytes - unsent))
        self._unsent_bytes = unsent
        if self._lag > self._timeout:
            self._drop(408, "the request arrived too slowly; see --request-timeout")
        else:
            interval = self._timeout / CHECKS_PER_TIMEOUT
            self._timer = self.loop.call_later(interval, self._check, interval)

    def _drop(self, code: int, detail: str) -> None:
        """Says why, unless that would be taken for another answer or for part of one."""
        cycle = self.cycle
        answering = cycle and cycle.response_started and not cycle.response_complete
        unanswered = self._arrived == self._answered < self._begun
        if unanswered and not answering and not self.transport.is_closing():
            REFUSED.labels(code).inc()
            body = json.dumps({"detail": detail})
            self.transport.write(
                f"HTTP/1.1 {code} {HTTPStatus(code).phrase}\r\nconnection: close\r\n"
                f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
                f"{body}".encode()
            )
        # Closing would wait for a client that does not read.
        self.transport.abort()

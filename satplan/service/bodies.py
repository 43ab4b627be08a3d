"""The bodies of requests while they arrive, capped each by itself and all together."""

import asyncio
from mmap import mmap

from fastapi import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from satplan.service.settings import MAX_ARRIVING_BYTES

BLOCK_BYTES = 64 << 10


class _Body:
    """Its blocks are mapped memory, which goes back to the system at once, unlike the heap's."""

    def __init__(self, timeout: asyncio.Timeout) -> None:
        self.timeout, self.size = timeout, 0
        self._blocks: list[mmap] = []
        self._tail = bytearray()

    def append(self, data: bytes) -> None:
        self.size += len(data)
        self._tail += data
        if len(self._tail) >= BLOCK_BYTES:
            self._blocks.append(block := mmap(-1, len(self._tail)))
            block.write(self._tail)
            self._tail.clear()

    def whole(self) -> bytes:
        return b"".join([*self._blocks, self._tail])

    def clear(self) -> None:
        self._blocks.clear()
        self._tail.clear()


class Bodies:
    """Without room for all, the body that has been silent longest is refused.

    Refusing the newest instead would let a few stalled uploads shut everybody out.
    """

    def __init__(self, max_body: int) -> None:
        self._max_body, self._room = max_body, max(max_body, MAX_ARRIVING_BYTES)
        self._arriving: dict[_Body, None] = {}
        """The one that was last heard from comes last."""

    def check_size(self, size: int) -> None:
        if size > self._max_body:
            raise HTTPException(413, f"a body may have at most {self._max_body:,} bytes")

    async def read(self, receive: Receive) -> bytes:
        """Raises `HTTPException` and `ClientDisconnect`."""
        body = _Body(asyncio.timeout(None))
        self._arriving[body] = None
        try:
            async with body.timeout:
                return await self._fill(body, receive)
        except TimeoutError:
            message = "too many large bodies are arriving at once; try again later"
            raise HTTPException(503, message, {"Retry-After": "1"}) from None
        finally:
            self._release(body)

    async def _fill(self, body: _Body, receive: Receive) -> bytes:
        while True:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            if body not in self._arriving:
                # Its next part came just before its timeout could strike.
                raise TimeoutError
            # Taken out, so that a stalled request does not hold its last part twice.
            self._append(body, message.pop("body", b""))
            if not message.get("more_body"):
                return body.whole()

    def _append(self, body: _Body, data: bytes) -> None:
        # A body that comes in chunks has no stated length.
        self.check_size(body.size + len(data))
        self._arriving[body] = self._arriving.pop(body)
        while self._room < len(data):
            silent = next(other for other in self._arriving if other.size)
            silent.timeout.reschedule(0)
            self._release(silent)
        self._room -= len(data)
        body.append(data)

    def _release(self, body: _Body) -> None:
        if body in self._arriving:
            del self._arriving[body]
            self._room += body.size
            body.clear()

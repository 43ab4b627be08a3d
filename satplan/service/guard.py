"""Who may ask, and how much: checked before a request reaches any endpoint."""

import secrets
import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from satplan.service import metrics
from satplan.service.settings import Settings

PUBLIC = ("/", "/health", "/openapi.json")
"""These and the page's files need no token."""


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        own = [socket.gethostname()] if settings.token else []
        names = ("localhost", settings.host, *own, *settings.allowed_hosts)
        self._hosts = {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Content-Type-Options"] = "nosniff"
                headers["X-Frame-Options"] = "SAMEORIGIN"
                if 400 <= message["status"] < 500:
                    metrics.REFUSED.labels(message["status"]).inc()
            await send(message)

        try:
            self._admit(scope["path"], Headers(scope=scope))
        except HTTPException as refusal:
            answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await answer(scope, receive, send_marked)
        else:
            await self._app(scope, self._capped(receive), send_marked)

    def _admit(self, path: str, headers: Headers) -> None:
        host, origin, token = headers.get("host", ""), headers.get("origin"), self._settings.token
        if not self._is_own(host):
            raise HTTPException(403, "this Host is not the server's; see --allow-host")
        if origin not in (
            None,
            f"http://{host}",
            f"https://{host}",
            *self._settings.allowed_origins,
        ):
            raise HTTPException(403, "pages of this origin are not allowed; see --allow-origin")
        if token and path not in PUBLIC and not path.startswith("/page/"):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            matches = secrets.compare_digest(given.strip().encode(), token.encode())
            if scheme.lower() != "bearer" or not matches:
                message = "send the server's token as `Authorization: Bearer TOKEN`"
                raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        self._check_size(int(headers.get("content-length", 0)))

    def _is_own(self, host: str) -> bool:
        """Another site can point a name of its own at this server, but not an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._hosts or bool(ip_address(name))
        except ValueError:
            return False

    def _capped(self, receive: Receive) -> Receive:
        """A body that comes in chunks has no stated length."""
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            self._check_size(size)
            return message

        return counted

    def _check_size(self, size: int) -> None:
        if size > self._settings.max_body:
            raise HTTPException(413, f"a body may have at most {self._settings.max_body:,} bytes")

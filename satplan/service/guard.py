"""Who may ask, and how much: checked before a request reaches any endpoint."""

import secrets
import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from satplan.service import metrics
from satplan.service.bodies import Bodies
from satplan.service.settings import Settings

PUBLIC = ("/", "/health", "/openapi.json")
"""These and the page's files need no token."""


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._bodies = Bodies(settings.max_body)
        own = [socket.gethostname()] if settings.token else []
        names = ("localhost", settings.host, *own, *settings.allowed_hosts)
        self._hosts = {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Content-Type-Options"] = "nosniff"
                headers["X-Frame-Options"] = "SAMEORIGIN"
                if 400 <= message["status"] < 500 or message["status"] == 503:
                    metrics.REFUSED.labels(message["status"]).inc()
            await send(message)

        try:
            self._admit(scope["path"], Headers(scope=scope))
            if scope["method"] == "POST":
                receive = await self._with_body(receive)
        except ClientDisconnect:
            return
        except HTTPException as refusal:
            answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await answer(scope, receive, send_marked)
        else:
            await self._app(scope, receive, send_marked)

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
        self._bodies.check_size(int(headers.get("content-length", 0)))

    def _is_own(self, host: str) -> bool:
        """Another site can point a name of its own at this server, but not an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._hosts or bool(ip_address(name))
        except ValueError:
            return False

    async def _with_body(self, receive: Receive) -> Receive:
        """Waits for all of the body, which the endpoint then gets in one message."""
        unread = [{"type": "http.request", "body": await self._bodies.read(receive)}]

        async def replayed() -> Message:
            return unread.pop() if unread else await receive()

        return replayed

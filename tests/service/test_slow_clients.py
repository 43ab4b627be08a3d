"""Clients that stall or trickle cost the server neither its memory nor its other clients."""

import json
import select
import socket
import time
from contextlib import ExitStack, suppress
from http.client import HTTPResponse

import psutil
import pytest

from clusters import wait_until
from satplan.service.settings import MAX_ARRIVING_BYTES, MIN_RATE
from tasks import FLASHLIGHT, cups

MB = 1 << 20
LAMP = {"domain": FLASHLIGHT.read_text()}
ENDLESS = {"domain": cups(41)[0], "problem": cups(41)[1], "engine": "sat", "jobs": 1}
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


def head(size=None, path="/api/check"):
    length = "Transfer-Encoding: chunked" if size is None else f"Content-Length: {size}"
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", "Content-Type: application/json", length]
    return "\r\n".join([*lines, "", ""]).encode()


def padded(body, size):
    return json.dumps(body).encode().ljust(size)


@pytest.fixture
def connect():
    """Takes a server, and the first bytes to send to it."""

    def connected(server, data):
        client = stack.enter_context(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 14)
        client.settimeout(10)
        client.connect(("127.0.0.1", server.http.base_url.port))
        client.sendall(data)
        return client

    with ExitStack() as stack:
        yield connected


def answer(client):
    with HTTPResponse(client) as response:
        response.begin()
        return response.status, json.load(response)


def readable(clients):
    return select.select(clients, [], [], 0)[0]


def connections(server):
    found = psutil.Process(server.process.pid).net_connections()
    return sum(each.status != psutil.CONN_LISTEN for each in found)


def test_clients_that_stall_or_trickle_are_dropped(start_server, connect):
    server = start_server("--workers", 1, "--request-timeout", 0.5)
    starts = [HEALTH[:9], HEALTH[:-2] + b"A: ", head(MB), head(MB) + b" " * (MB - 999)]
    starts += [head() + b"fff\r\n", head() + b"0\r\nA: "]
    stalled, trickling = ([connect(server, start) for start in starts] for _ in range(2))
    silent = connect(server, b"")
    refused = connect(server, head(99 * MB))
    used = [connect(server, HEALTH) for _ in range(2)]
    assert [answer(client)[0] for client in (refused, *used)] == [413, 200, 200]
    used[0].sendall(HEALTH[:9])
    used[1].sendall(b"\r\n")
    for _ in range(100):
        if not connections(server):
            break
        for client in (*trickling, refused):
            with suppress(ConnectionError):
                client.send(b"a")
        time.sleep(0.05)
    assert connections(server) == 0
    for code, refusal in map(answer, (*stalled, *trickling, used[0])):
        assert (code, "too slowly" in refusal["detail"]) == (408, True)
    assert silent.recv(1) == b""
    assert 'satplan_refusals_total{code="408"} 13.0' in server.http.get("/metrics").text


def test_a_steady_upload_and_a_long_job_may_outlast_the_timeout(start_server, connect):
    server = start_server("--workers", 1, "--request-timeout", 0.5)
    body = json.dumps(ENDLESS | {"time_limit": 1}).encode()
    waiting = connect(server, head(len(body), "/api/solve") + body)
    body = padded(LAMP, 12 * MIN_RATE)
    steady = connect(server, head(len(body)))
    for start in range(0, len(body), MIN_RATE):
        time.sleep(0.1)
        steady.sendall(body[start : start + MIN_RATE])
    assert [answer(client)[1]["status"] for client in (steady, waiting)] == ["ok", "timeout"]


def test_a_client_that_does_not_read_is_dropped(start_server, connect):
    server = start_server("--workers", 1, "--request-timeout", 0.5)
    # The refusal names the unknown field, so it is too long for the system's buffers.
    body = json.dumps(LAMP | {"x" * 12 * MB: 1}).encode()
    assert answer(connect(server, head(len(body)) + body))[0] == 422
    deaf = connect(server, head(len(body)) + body)
    wait_until(lambda: readable([deaf]) and not connections(server))


def test_endless_headers_are_refused(server, connect):
    assert answer(connect(server, HEALTH[:-2] + b"A: " + b"a" * 70_000))[0] == 431


def test_stalled_uploads_give_way_and_their_memory_comes_back(start_server, connect):
    server = start_server("--workers", 1)
    process = psutil.Process(server.process.pid)
    large = padded(LAMP, 15 * MB)

    def statuses():
        headers = {"Content-Type": "application/json"}
        bodies = (padded(LAMP, 0), large, iter([large[:MB], large[MB:]]))
        return {
            server.http.post("/api/check", content=b, headers=headers).json()["status"]
            for b in bodies
        }

    assert statuses() == {"ok"}
    before = process.memory_info().rss
    stalled = [connect(server, head(len(large)) + large[:-1]) for _ in range(20)]
    held = MAX_ARRIVING_BYTES // len(large)
    wait_until(lambda: len(readable(stalled)) == len(stalled) - held)
    assert process.memory_info().rss - before < MAX_ARRIVING_BYTES + 16 * MB
    for code, refusal in map(answer, readable(stalled)):
        assert (code, "try again later" in refusal["detail"]) == (503, True)
    assert statuses() == {"ok"}
    stalled[-1].sendall(large[-1:])
    assert answer(stalled[-1])[1]["status"] == "ok"
    for client in stalled:
        client.close()
    wait_until(lambda: process.memory_info().rss - before < 48 * MB)


def test_the_padding_of_requests_that_wait_counts_against_the_queue(start_server, connect):
    server = start_server("--workers", 1, "--max-body", "200M")
    body = padded(ENDLESS, 130 * MB)
    connect(server, head(len(body), "/api/solve") + body)
    wait_until(lambda: server.http.get("/health").json()["running"])
    assert answer(connect(server, head(len(body), "/api/solve") + body))[0] == 429

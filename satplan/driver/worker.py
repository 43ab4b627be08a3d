"""The program of a worker process: orders come on one pipe, and events leave on another."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import BinaryIO

from satplan.driver.execution import carry_out
from satplan.driver.ledger import Activity, Answer, Bound, Event, Idle, Score, Verdict
from satplan.driver.orders import Call, Order

PR_SET_PDEATHSIG = 1


def serve(orders: BinaryIO) -> None:
    if sys.platform == "linux":
        # Elsewhere `_listen` ends the process, once the solver lets it run.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    channel = os.fdopen(os.dup(1), "wb")
    # Nothing that a library prints may reach the channel.
    os.dup2(2, 1)
    messages: SimpleQueue[Order | Call | Score | Bound] = SimpleQueue()
    threading.Thread(target=_listen, args=(orders, messages), daemon=True).start()
    # Tasks and models are large and hold few cycles.
    gc.freeze()
    gc.set_threshold(200_000, 5, 5)
    gc.enable()

    def send(event: Event) -> None:
        pickle.dump(event, channel)
        channel.flush()

    def news() -> Iterator[Score | Bound]:
        while not messages.empty():
            message = messages.get()
            assert not isinstance(message, Order | Call)
            yield message

    while True:
        order = messages.get()
        if isinstance(order, Order):
            carry_out(order, send, news)
        elif isinstance(order, Call):
            _answer(order, send)
        else:
            continue
        send(Idle())
        # What an order leaves is young, and a full collection would delay the next one.
        gc.collect(1)


def _answer(call: Call, send: Callable[[Event], None]) -> None:
    send(Activity("checking", {}))
    try:
        send(Answer(call.function()))
    except Exception as failure:
        send(Answer(failure))
    send(Verdict("solved"))


def _listen(orders: BinaryIO, messages: "SimpleQueue[Order | Call | Score | Bound]") -> None:
    try:
        while True:
            messages.put(pickle.load(orders))
    finally:
        os._exit(1)

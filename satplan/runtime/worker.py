"""The program of a worker process: orders come on one pipe, and events leave on another."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from queue import SimpleQueue
from typing import BinaryIO

from satplan.analysis.scope import Unsolvable
from satplan.engines.context import Context, Engine
from satplan.engines.ledger import (
    Activity,
    Answer,
    Bound,
    Contradiction,
    Event,
    Idle,
    Read,
    Score,
    Verdict,
)
from satplan.engines.portfolio import analyse, portfolio
from satplan.model.lifted import Model
from satplan.model.source import InputError, TaskText
from satplan.readers import read_model
from satplan.runtime.orders import Call, Order
from satplan.semantics.expressions import states_durations


def carry_out(
    order: Order, send: Callable[[Event], None], news: Callable[[], Iterable[Score | Bound]]
) -> None:
    job = Context(order.request, send)
    try:
        job.announce("reading")
        model = read_model(*order.task) if isinstance(order.task, TaskText) else order.task
        send(Read(model.warnings, model.truncated))
        if order.errand:
            for answer in order.errand(model):
                send(Answer(answer))
            send(Verdict("solved"))
            return
        engines = _engines(job, model, order.lane)
        while not job.ledger.answered and next(engines, None) is not None:
            for event in news():
                job.ledger.record(event)
    except InputError as error:
        send(Verdict.refusing(error))
    except Unsolvable as proof:
        send(Verdict("unsolvable", str(proof)))
    except Contradiction as fault:
        send(Verdict("internal_error", str(fault)))
    except MemoryError:
        send(Verdict("out_of_memory", "the system refused more memory"))
    except Exception as fault:
        place = traceback.extract_tb(fault.__traceback__)[-1]
        where = f"{place.name}, line {place.lineno}"
        send(Verdict("internal_error", f"{type(fault).__name__}: {fault} (in {where})"))
    else:
        job.announce("done")


def _engines(job: Context, model: Model, lane: int) -> Engine:
    if model.temporal:
        from satplan.engines.temporal import temporal_plan

        return temporal_plan(job, model, lane)
    if job.request.engine == "means-ends":
        from satplan.engines.recursive import recurse

        return recurse(job, model)
    if job.request.solutions > 1:
        from satplan.engines.top_k import several_plans

        return several_plans(job, model, _one_plan)
    return _one_plan(job, model, lane)


def _one_plan(job: Context, model: Model, lane: int = 0) -> Engine:
    request = job.request
    if request.search:
        from satplan.engines.toolkit import search_engine

        analyse(job, model)
        yield from search_engine(job, request.search)
    elif request.optimize != "makespan":
        yield from portfolio(job, model, lane)
    elif states_durations(model):
        from satplan.engines.makespan import shortest_makespan

        yield from shortest_makespan(job, model)
    else:
        # Every action takes 1, so the makespan is the number of steps.
        job.request = replace(request, optimize="steps", jobs=1)
        yield from portfolio(job, model, lane)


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

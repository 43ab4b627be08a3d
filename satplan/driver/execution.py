"""One order from start to end, inside a worker: read, ground, analyse, run the engines."""

import traceback
from collections.abc import Callable, Iterable

from satplan.analysis.scope import Unsolvable
from satplan.driver.job import Job
from satplan.driver.ledger import Answer, Bound, Event, Read, Score, Verdict
from satplan.driver.orders import Order
from satplan.driver.portfolio import portfolio
from satplan.model.source import InputError, TaskText
from satplan.readers import read_model


def carry_out(
    order: Order, send: Callable[[Event], None], news: Callable[[], Iterable[Score | Bound]]
) -> None:
    job = Job(order.request, send)
    try:
        job.announce("reading")
        model = read_model(*order.task) if isinstance(order.task, TaskText) else order.task
        send(Read(model.warnings, model.truncated))
        if order.errand:
            for answer in order.errand(model):
                send(Answer(answer))
            send(Verdict("solved"))
            return
        if order.request.engine == "means-ends":
            from satplan.driver.recursion import recurse

            engines = recurse(job, model)
        else:
            engines = portfolio(job, model, order.lane)
        while not job.ledger.answered and next(engines, None) is not None:
            for event in news():
                job.ledger.record(event)
    except InputError as error:
        send(Verdict.refusing(error))
    except Unsolvable as proof:
        send(Verdict("unsolvable", str(proof)))
    except MemoryError:
        send(Verdict("out_of_memory", "the system refused more memory"))
    except Exception as fault:
        place = traceback.extract_tb(fault.__traceback__)[-1]
        where = f"{place.name}, line {place.lineno}"
        send(Verdict("internal_error", f"{type(fault).__name__}: {fault} (in {where})"))
    else:
        job.announce("done")

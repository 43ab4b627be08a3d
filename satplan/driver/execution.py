"""One order from start to end, inside a worker: read, ground, analyse, run the engines."""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import replace

from satplan.analysis.scope import Unsolvable
from satplan.driver.job import Engine, Job
from satplan.driver.ledger import Answer, Bound, Contradiction, Event, Read, Score, Verdict
from satplan.driver.orders import Order
from satplan.driver.portfolio import analyse, portfolio
from satplan.model.lifted import Model
from satplan.model.source import InputError, TaskText
from satplan.plans.quantities import states_durations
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


def _engines(job: Job, model: Model, lane: int) -> Engine:
    if model.temporal:
        from satplan.driver.temporal import temporal_plan

        return temporal_plan(job, model, lane)
    if job.request.engine == "means-ends":
        from satplan.driver.recursion import recurse

        return recurse(job, model)
    if job.request.solutions > 1:
        from satplan.driver.alternatives import several_plans

        return several_plans(job, model, _one_plan)
    return _one_plan(job, model, lane)


def _one_plan(job: Job, model: Model, lane: int = 0) -> Engine:
    request = job.request
    if request.search:
        from satplan.driver.searching import search_engine

        analyse(job, model)
        yield from search_engine(job, request.search)
    elif request.optimize != "makespan":
        yield from portfolio(job, model, lane)
    elif states_durations(model):
        from satplan.driver.makespan import shortest_makespan

        yield from shortest_makespan(job, model)
    else:
        # Every action takes 1, so the makespan is the number of steps.
        job.request = replace(request, optimize="steps", jobs=1)
        yield from portfolio(job, model, lane)

"""One order from start to end, inside a worker: read, ground, analyse, run the engines."""

import traceback
from collections.abc import Callable, Iterable

from satplan.analysis.scope import Scope, Unsolvable
from satplan.driver.job import Job
from satplan.driver.ledger import Bound, Event, Read, Recruit, Score, Verdict
from satplan.driver.orders import Order
from satplan.driver.portfolio import portfolio
from satplan.grounding.grounder import ground
from satplan.model.source import InputError, TaskText
from satplan.readers import read_model

MUTEX_WORK_FOR_A_PLAN = 3e7
MUTEX_WORK_FOR_A_PROOF = 5e8
"""Refuting a horizon depends on mutexes far more than finding a plan does."""


def carry_out(
    order: Order, send: Callable[[Event], None], news: Callable[[], Iterable[Score | Bound]]
) -> None:
    job = Job(order.request, send)
    try:
        _prepare(job, order)
        engines = portfolio(job, order.lane)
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


def _prepare(job: Job, order: Order) -> None:
    request = order.request
    job.announce("reading")
    model = read_model(*order.task) if isinstance(order.task, TaskText) else order.task
    job.send(Read(model.warnings, model.truncated))
    if not (model.rows and request.seed):
        job.send(Recruit())
    job.announce("grounding")
    grounding = ground(model)
    scope = Scope(grounding, grounding.task).pruned()
    job.announce("finding mutexes")
    proving = request.bounds_steps or request.optimize
    job.scope = scope.with_mutexes(MUTEX_WORK_FOR_A_PROOF if proving else MUTEX_WORK_FOR_A_PLAN)
    task = job.scope.task
    job.stats |= {"ground_actions": task.action_count, "ground_facts": task.fact_count}
    job.bound("cost", 0)
    job.bound("steps", job.scope.least_steps)

"""One job from its command to its outcome, on whichever machine runs it.

The calling thread only supervises. Users' texts are read in worker processes.
"""

import json
import logging
from collections.abc import Callable
from typing import Any, NamedTuple

import satplan
from satplan.engines.result import Status
from satplan.model.request import Limits
from satplan.model.source import describe
from satplan.render.nets import net_data
from satplan.render.reports import Report, gap_data, plain, refusal_report
from satplan.render.results import result_report
from satplan.runtime.interrupts import Stopped
from satplan.runtime.limits import CancelScope
from satplan.runtime.pool import warm_up
from satplan.service.commands import Command

ATTEMPTS = 3
"""A worker may be killed from outside. One that a task kills this often is the task's result."""

Cancelled = Callable[[], bool]
Watcher = Callable[[dict[str, Any]], None]


class Work(NamedTuple):
    """What the machine that runs a job is sent."""

    command: Command
    limits: Limits
    kept: bool
    """Whether the job is stored, and so can be asked for its files."""


class JobOutcome(NamedTuple):
    """A finished job's report in each form that can be asked for, as the store keeps it."""

    status: str
    result: str
    """What `--json` prints."""
    text: str = ""
    messages: str = ""
    """What the command writes to standard error."""
    plan: str | None = None
    net: str | None = None
    misuse: str | None = None
    """Why the options make no sense."""


def perform(work: Work, cancelled: Cancelled, watcher: Watcher) -> JobOutcome:
    def listen(progress: satplan.Progress) -> None:
        seconds, phase, measure, lower, upper, _, maximizes = progress
        bounds = {"lower": plain(lower), "upper": plain(upper), "maximizes": maximizes}
        bounds["gap"] = gap_data(progress.gap)
        watcher({"seconds": round(seconds, 2), "phase": phase, "measure": measure} | bounds)

    try:
        for _ in range(ATTEMPTS):
            outcome = _attempt(work, scope := CancelScope(work.limits, cancelled, listen))
            if not scope.lost_worker:
                break
        return outcome
    finally:
        # In the place of one that was killed.
        warm_up()


def unstarted(work: Work) -> JobOutcome:
    """The outcome of a job that is cancelled at once: only its options have been looked at."""
    return _attempt(work, CancelScope(work.limits, cancelled=lambda: True))


def failed(status: Status, reason: str) -> JobOutcome:
    return _outcome(result_report(satplan.Result(status, reason=reason)), kept=True)


def _attempt(work: Work, scope: CancelScope) -> JobOutcome:
    try:
        with scope.in_force():
            return _outcome(work.command.run(scope.report), work.kept)
    except satplan.UsageError as misuse:
        error = satplan.InputError.saying(str(misuse))
        return _outcome(refusal_report(error), work.kept)._replace(misuse=str(misuse))
    except satplan.InputError as error:
        return _outcome(refusal_report(error), work.kept)
    except (satplan.Interrupted, Stopped) as stop:
        return _outcome(result_report(stop.result), work.kept)
    except MemoryError:
        return failed("out_of_memory", "the system refused more memory")
    except Exception as fault:
        logging.getLogger(__name__).exception("A %s job failed", work.command.name)
        return failed("internal_error", f"{type(fault).__name__}: {fault}")


def _outcome(report: Report, kept: bool) -> JobOutcome:
    outcome = JobOutcome(report.status, json.dumps(report.data()))
    if not kept:
        return outcome
    text = report.text()
    return outcome._replace(
        text=text and f"{text}\n",
        messages="".join(f"{describe(diagnostic)}\n" for diagnostic in report.diagnostics),
        plan=report.plan_file() if report.plan_file else None,
        net=json.dumps(net_data(report.net)) + "\n" if report.net else None,
    )

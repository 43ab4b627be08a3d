"""The commands, waited for or submitted; a submitted job; and the files of a finished one."""

import asyncio
import json
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import StreamingResponse

import satplan
from satplan.model.request import Limits
from satplan.render.pictures.formats import Chart, Format
from satplan.runtime.interrupts import Stopped
from satplan.runtime.limits import CancelScope
from satplan.runtime.supervisor import confined
from satplan.service.commands import COMMANDS, Command
from satplan.service.drawing import drawn
from satplan.service.jobs import Job, Jobs
from satplan.service.performing import JobOutcome
from satplan.service.schemas import SUBMISSION_REFUSALS, JobView, Result, refusals
from satplan.service.settings import Settings

EVENT_SECONDS = 0.1
CANCEL_WAIT = 5.0
"""Seconds. A job that has not stopped by then is shown as it is."""
MEDIA_TYPES = {
    "txt": "text/plain",
    "svg": "image/svg+xml",
    "html": "text/html",
    "dot": "text/vnd.graphviz",
    "mmd": "text/plain",
    "json": "application/json",
}


def command_routes(jobs: Jobs) -> APIRouter:
    router = APIRouter(prefix="/api", responses=SUBMISSION_REFUSALS)
    for kind in COMMANDS.values():
        _add_command(router, jobs, kind)
    return router


def _add_command(router: APIRouter, jobs: Jobs, kind: type[Command]) -> None:
    @router.post(f"/{kind.name}", name=kind.name, description=kind.__doc__, response_model=Result)
    async def wait(body: kind, request: Request) -> Response:  # type: ignore[valid-type]
        job = jobs.submit(body, kept=False, held=len(await request.body()))
        hung_up: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
        either = [asyncio.wrap_future(job.over), hung_up]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        hung_up.cancel()
        if job.outcome is None:
            jobs.cancel(job)
            raise HTTPException(503, "the server is stopping")
        if job.outcome.misuse:
            raise HTTPException(422, job.outcome.misuse)
        return Response(job.outcome.result, media_type="application/json")

    @router.post(
        f"/jobs/{kind.name}", name=f"submit {kind.name}", status_code=202, response_model=JobView
    )
    async def submit(body: kind) -> Response:  # type: ignore[valid-type]
        """Answers as soon as the job is on the disk."""
        job = await asyncio.to_thread(jobs.submit, body, kept=True)
        return Response(_view(job), 202, {"Location": f"/api/jobs/{job.id}"}, "application/json")


def job_routes(jobs: Jobs) -> APIRouter:
    router = APIRouter(prefix="/api/jobs", responses=refusals(404))

    @router.get("/{id}", response_model=JobView)
    async def poll(id: str) -> Response:
        return Response(_view(await jobs.find(id)), media_type="application/json")

    @router.delete("/{id}", response_model=JobView)
    async def cancel(id: str) -> Response:
        """Stops the job, and keeps the best plan so far. A finished job is left as it is."""
        job = await jobs.find(id)
        await asyncio.to_thread(jobs.cancel, job)
        await asyncio.wait([asyncio.wrap_future(job.over)], timeout=CANCEL_WAIT)
        return Response(_view(job), media_type="application/json")

    stream: dict[str, Any] = {"content": {"text/event-stream": {}}}

    @router.get("/{id}/events", response_class=StreamingResponse, responses={200: stream})
    async def events(id: str) -> Response:
        """Server-sent events: `progress` while the job runs, and a last `done` with the job."""
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        return StreamingResponse(_events(await jobs.find(id)), 200, headers, "text/event-stream")

    return router


async def _events(job: Job) -> AsyncIterator[str]:
    over, sent = asyncio.wrap_future(job.over), None
    while not job.over.done():
        if (progress := job.progress) and progress != sent:
            yield f"event: progress\ndata: {json.dumps(sent := progress)}\n\n"
        await asyncio.wait([over], timeout=EVENT_SECONDS)
    if job.outcome:
        yield f"event: done\ndata: {_view(job)}\n\n"


def _view(job: Job) -> str:
    """The result is JSON already, and may be large."""
    head = {"id": job.id, "command": job.command, "state": job.state, "progress": job.progress}
    outcome = None if head["state"] in ("queued", "running") else job.outcome
    return f'{json.dumps(head)[:-1]}, "result": {outcome.result if outcome else "null"}}}'


def download_routes(jobs: Jobs, settings: Settings) -> APIRouter:
    """The files of a finished job. Pictures are drawn when they are asked for."""
    kinds: dict[str, Any] = {"content": {kind: {} for kind in MEDIA_TYPES.values()}}
    router = APIRouter(
        prefix="/api/jobs/{id}",
        default_response_class=Response,
        responses={200: kinds, **refusals(404, 409)},
    )
    # Not the queue's threads: a picture should not wait for other people's plans.
    drawer = ThreadPoolExecutor(1)

    async def outcome_of(job: str) -> JobOutcome:
        if not (outcome := (await jobs.find(job)).outcome):
            raise HTTPException(409, "the job has not finished")
        return outcome

    @router.get("/result.txt")
    async def result_text(id: str) -> Response:
        """What the command prints: its messages, and then its result."""
        outcome = await outcome_of(id)
        return _file("result.txt", outcome.messages + outcome.text)

    @router.get("/plan.txt")
    async def plan_file(id: str) -> Response:
        """As `--plan-file` writes it."""
        return _file("plan.txt", _present((await outcome_of(id)).plan))

    @router.get("/net.{format}", responses=refusals(413))
    async def net_file(id: str, format: Format, chart: Chart = "pert") -> Response:
        """As `satplan net -o` writes it."""
        net = _present((await outcome_of(id)).net)
        if format != "json":
            net = await asyncio.wrap_future(drawer.submit(_limited, settings, net, format, chart))
        return _file(f"net.{format}", net)

    return router


def _present(text: str | None) -> str:
    if text is None:
        raise HTTPException(404, "the job's result has no plan")
    return text


def _file(name: str, text: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(text, 200, headers, MEDIA_TYPES[name.partition(".")[2]])


def _limited(settings: Settings, net: str, kind: Format, chart: Chart) -> str:
    try:
        with CancelScope(Limits(settings.time_limit, settings.memory_limit)).in_force():
            return confined(partial(drawn, net, kind, chart))
    except (satplan.UsageError, satplan.InputError) as refusal:
        raise HTTPException(413, str(refusal)) from None
    except Stopped as stop:
        raise HTTPException(413, f"the net was not drawn: {stop.result.reason}") from None

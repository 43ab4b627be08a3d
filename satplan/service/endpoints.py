"""The commands, waited for or submitted, and what can be done with a submitted job."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import StreamingResponse

from satplan.service.commands import COMMANDS, Command
from satplan.service.jobs import Job, Jobs
from satplan.service.schemas import SUBMISSION_REFUSALS, JobView, Result, refusals

EVENT_SECONDS = 0.1
CANCEL_WAIT = 5.0
"""Seconds. A job that has not stopped by then is shown as it is."""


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

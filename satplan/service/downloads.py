"""The files of a finished job. Pictures are drawn when they are asked for."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from fastapi import APIRouter, HTTPException, Response

import satplan
from satplan.model.request import Limits
from satplan.render.pictures.formats import Chart, Format
from satplan.runtime.interrupts import Stopped
from satplan.runtime.limits import CancelScope
from satplan.runtime.supervisor import confined
from satplan.service.drawing import drawn
from satplan.service.jobs import Jobs
from satplan.service.performing import JobOutcome
from satplan.service.schemas import refusals
from satplan.service.settings import Settings

MEDIA_TYPES = {
    "txt": "text/plain",
    "svg": "image/svg+xml",
    "html": "text/html",
    "dot": "text/vnd.graphviz",
    "mmd": "text/plain",
    "json": "application/json",
}


def download_routes(jobs: Jobs, settings: Settings) -> APIRouter:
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

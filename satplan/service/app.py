"""The application: its endpoints, the page, and the guard around them."""

import json
import mimetypes
import sqlite3
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

import satplan
from satplan.service.editors import editor_routes
from satplan.service.endpoints import command_routes, download_routes, job_routes
from satplan.service.guard import Guard
from satplan.service.jobs import Jobs
from satplan.service.schemas import Example, Health, refusals
from satplan.service.settings import Settings

PAGE = Path(__file__).parent / "page"
PAGE_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def application(settings: Settings, jobs: Jobs) -> FastAPI:
    app = FastAPI(
        title="satplan",
        version=version("satplan"),
        # Both of these pages would load their scripts from elsewhere.
        docs_url=None,
        redoc_url=None,
        # Only for the description: the guard checks the token.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if settings.token else [],
        responses=refusals(401, 403, 422),
        generate_unique_id_function=lambda route: route.name.replace(" ", "_"),
        exception_handlers={RequestValidationError: _wrong_usage, sqlite3.Error: _store_failure},
    )
    app.include_router(command_routes(jobs))
    app.include_router(job_routes(jobs))
    app.include_router(download_routes(jobs, settings))
    app.include_router(editor_routes(jobs))
    app.include_router(_own_routes(jobs, app.version))
    # Windows takes these from its registry, where they are often wrong, and browsers then refuse.
    for suffix, kind in PAGE_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/page", StaticFiles(directory=PAGE))
    app.add_middleware(Guard, settings=settings)
    # Outermost, so that preflights need no token and an allowed page can read refusals.
    app.add_middleware(
        CORSMiddleware,
        allow_origins=settings.allowed_origins,
        allow_methods=("GET", "POST", "DELETE"),
        allow_headers=("*",),
        allow_private_network=True,
        expose_headers=("Location", "Retry-After"),
    )
    return app


def _own_routes(jobs: Jobs, release: str) -> APIRouter:
    router = APIRouter()

    @router.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @router.get("/api/examples")
    def examples() -> list[Example]:
        return [_example(name, example) for name, example in satplan.examples().items()]

    @router.get("/health")
    async def health() -> Health:
        queued, running = jobs.count("queued"), jobs.count("running")
        return Health(status="ok", version=release, queued=queued, running=running)

    @router.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return router


def _example(name: str, example: satplan.Example) -> Example:
    (domain, *problem), table = example.task
    return Example(
        name=name,
        description=example.description,
        domain=domain.text,
        problem=problem[0].text if problem else None,
        table=table.text if table else None,
    )


async def _wrong_usage(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer repeats the input, which may be large or impossible to encode."""
    if request.method == "POST" and "json" not in request.headers.get("content-type", ""):
        return JSONResponse({"detail": "send the body as `Content-Type: application/json`"}, 422)
    detail = [{key: each[key] for key in ("type", "loc", "msg")} for each in error.errors()]
    return Response(json.dumps({"detail": detail}), 422, media_type="application/json")


async def _store_failure(request: Request, error: sqlite3.Error) -> Response:
    return JSONResponse({"detail": f"the store of jobs failed: {error}"}, 503)

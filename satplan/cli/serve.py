"""`satplan serve`"""

import sys
from math import isfinite
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer

from satplan.api.extras import require
from satplan.api.solving import available_cores
from satplan.cli import options
from satplan.cli.output import reported_failures
from satplan.service.settings import Settings

JOBS_ON_A_CLUSTER = 64
"""The scheduler has a queue of its own, so this need only be enough to keep it busy."""


def _positive(value: float) -> float:
    if not (value > 0 and isfinite(value)):
        raise typer.BadParameter("it must be a number above 0")
    return value


def _token(text: str | None) -> str | None:
    if text and not all("!" <= character <= "~" for character in text):
        raise typer.BadParameter("a header can carry only ASCII, without spaces")
    return text or None


def _origin(text: str) -> str:
    """As a browser sends it, although people paste a page's whole address."""
    parts = urlsplit(text.lower())
    if not (parts.scheme and parts.netloc) or "*" in text:
        raise typer.BadParameter(f"{text!r} is not an origin such as https://example.org")
    usual_port = {"http": ":80", "https": ":443"}.get(parts.scheme, "")
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"


def _seconds(meaning: str) -> Any:
    return typer.Option(metavar="SECONDS", callback=_positive, help=meaning)


def _size(default: str, meaning: str) -> Any:
    return typer.Option(
        default, metavar="SIZE", parser=options.size, callback=_positive, help=meaning
    )


def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")
    ] = 8000,
    token: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT",
            envvar="SATPLAN_TOKEN",
            callback=_token,
            help="Every client must send this.",
        ),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", parser=_origin, help="A site that may use it; repeatable."),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Another name of this server; repeatable."),
    ] = None,
    data_dir: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="For jobs and results, if not your data folder."),
    ] = None,
    keep: Annotated[float, _seconds("How long a result is kept.")] = 86400,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Jobs at once; one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
    ] = None,
    time_limit: Annotated[float, _seconds("The most for one job.")] = 300,
    memory_limit: int = _size("4G", "The most for one job."),
    request_timeout: Annotated[float, _seconds("How long a client may stall.")] = 20,
    max_body: int = _size("16M", "The most for one request."),
    max_queue: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most unfinished jobs.")
    ] = 1000,
) -> None:
    """Offer the commands over HTTP, with a page for the browser."""
    with reported_failures(as_json=False):
        require("service")
        if scheduler is not None:
            require("dask")
        from platformdirs import user_data_path

        from satplan.service import server

        settings = Settings(
            host=host,
            token=token,
            allowed_origins=tuple(allow_origin or ()),
            allowed_hosts=tuple(allow_host or ()),
            data_dir=data_dir or user_data_path("satplan", appauthor=False),
            keep=keep,
            workers=workers or (JOBS_ON_A_CLUSTER if scheduler else available_cores()),
            scheduler=scheduler,
            time_limit=time_limit,
            memory_limit=memory_limit,
            request_timeout=request_timeout,
            max_body=max_body,
            max_queue=max_queue,
        )
        server.serve(settings, port, lambda url: print(f"Serving on {url}", file=sys.stderr))

"""The options that `solve` and `batch` both pass on to the planner."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Annotated

import typer

from satplan.cli import options
from satplan.model.request import EngineName, Measure, SearchName


def _unless(given: bool) -> bool:
    return not given


def _declared(
    *,
    horizon: Annotated[
        int | None, typer.Option(metavar="N", help="The plan has at most N parallel steps.")
    ] = None,
    optimize: Annotated[Measure | None, typer.Option(help="Find a proven optimum.")] = None,
    engine: Annotated[EngineName, typer.Option(help="What finds the plan.")] = "auto",
    search: Annotated[
        SearchName | None,
        typer.Option(metavar="METHOD", help="Search by astar, greedy, breadth-first, backward..."),
    ] = None,
    encoding: options.Encoding = None,
    seed: Annotated[
        bool, typer.Option("--no-seed", callback=_unless, help="No means-ends seeding.")
    ] = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="Means-ends: show each choice made and taken back.")
    ] = False,
    breadth_first: Annotated[
        bool, typer.Option("--breadth-first", help="Means-ends: shorter plans first.")
    ] = False,
    solutions: Annotated[
        int, typer.Option(metavar="N", help="List up to N plans that differ in their actions.")
    ] = 1,
) -> None:
    """Each is named as the keyword of `satplan.solve`."""


def with_planning_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer these options before the command's keywords, and gives them to its `**`."""
    *own, _ = signature(command).parameters.values()
    first = sum(parameter.kind != Parameter.KEYWORD_ONLY for parameter in own)
    own[first:first] = signature(_declared).parameters.values()
    vars(command)["__signature__"] = signature(command).replace(parameters=own)
    return command

"""Arguments and options that several commands take."""

import re
from collections.abc import Callable
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

from satplan.model.request import OPTIONS, EncodingName

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", re.IGNORECASE)


def size(text: str) -> int:
    """A bare number means megabytes, as it does for Fast Downward."""
    if not (match := _SIZE.fullmatch(text.strip())):
        raise typer.BadParameter(f"{text!r} is not a size such as 500M or 4G")
    bare = text.strip()[-1].isdigit()
    return int(float(match[1]) * 1024 ** (2 if bare else " kmgt".index(match[2].lower() or " ")))


def _flag(name: str) -> Any:
    """An option of `solve`, as Typer takes it."""
    kind, default, option = OPTIONS[name]
    if kind is not bool:
        parser = size if option.metavar == "SIZE" else None
        return typer.Option(metavar=option.metavar, parser=parser, help=option.help)
    flag = f"--{'no-' if default else ''}{name.replace('_', '-')}"
    return typer.Option(flag, callback=lambda given: given != default, help=option.help)


def with_solve_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command's `**` those options of `solve` that it does not name itself.

    The help shows them before the command's own keywords.
    """
    *own, _ = (named := signature(command).parameters).values()
    first = sum(parameter.kind != Parameter.KEYWORD_ONLY for parameter in own)
    own[first:first] = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=False if kind is bool else default,
            annotation=Annotated[kind, _flag(name)],
        )
        for name, (kind, default, _) in OPTIONS.items()
        if name not in named
    ]
    vars(command)["__signature__"] = signature(command).replace(parameters=own)
    return command


TaskFiles = Annotated[
    list[str],
    typer.Argument(
        metavar="TASK",
        help="A PDDL domain and problem, or a difference table (.pl) and perhaps its problem.",
    ),
]
Table = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Rows to use, and durations and resources."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Encoding = Annotated[EncodingName | None, _flag("encoding")]
Jobs = Annotated[int | None, _flag("jobs")]
TimeLimit = Annotated[float | None, _flag("time_limit")]
MemoryLimit = Annotated[int | None, _flag("memory_limit")]

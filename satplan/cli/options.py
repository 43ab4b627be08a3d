"""Arguments and options that several commands take."""

import re
from typing import Annotated

import typer

from satplan.model.request import EncodingName

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", re.IGNORECASE)


def size(text: str) -> int:
    """A bare number means megabytes, as it does for Fast Downward."""
    if not (match := _SIZE.fullmatch(text.strip())):
        raise typer.BadParameter(f"{text!r} is not a size such as 500M or 4G")
    bare = text.strip()[-1].isdigit()
    return int(float(match[1]) * 1024 ** (2 if bare else " kmgt".index(match[2].lower() or " ")))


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
Encoding = Annotated[EncodingName | None, typer.Option(help="Use this SAT encoding alone.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Cores to use. With 1, runs repeat.")]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="For all phases together.")
]
MemoryLimit = Annotated[
    int | None, typer.Option(metavar="SIZE", parser=size, help="Such as 500M or 4G.")
]

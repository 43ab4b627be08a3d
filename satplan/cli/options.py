"""How a function becomes a command, and the arguments and options that several commands take."""

import re
from collections.abc import Callable, Iterator
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

from satplan.cli.output import Ending, present, reported_failures
from satplan.model.request import OPTIONS

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", re.IGNORECASE)
_TYPES = {"N": int, "SECONDS": float, "TIME": float}
"""By what the help calls an option's value. Any other is text."""


def size(text: str) -> int:
    """A bare number means megabytes, as it does for Fast Downward."""
    if not (match := _SIZE.fullmatch(text.strip())):
        raise typer.BadParameter(f"{text!r} is not a size such as 500M or 4G")
    bare = text.strip()[-1].isdigit()
    return int(float(match[1]) * 1024 ** (2 if bare else " kmgt".index(match[2].lower() or " ")))


def option(metavar: str | None, meaning: str, default: object = None, **checks: Any) -> Any:
    return typer.Option(default, metavar=metavar, help=meaning, **checks)


def flag(name: str, meaning: str, **checks: Any) -> Any:
    return typer.Option(False, name, help=meaning, **checks)


def repeatable(metavar: str, meaning: str, *names: str, **checks: Any) -> Any:
    return typer.Option((), *names, metavar=metavar, help=f"{meaning}; repeatable.", **checks)


def command(
    public: Callable[..., object] | None = None, *of_solve: str, **described: Any
) -> Callable[[Callable[..., Ending]], Callable[..., None]]:
    """Makes a command of a function that returns its `Ending`, and gives it `--json`.

    The function's `**` gets keywords for the `public` function: those `described` here, with the
    defaults that it gives them, and the named options of `solve`.
    """
    json_flag = described.pop("as_json", flag("--json", "Print the result as JSON."))

    def decorate(function: Callable[..., Ending]) -> Callable[..., None]:
        @wraps(function)
        def run(as_json: bool, **given: Any) -> None:
            with reported_failures(as_json):
                report, code = function(**given)
            present(report, as_json, code)

        own = [p for p in signature(function).parameters.values() if p.kind != p.VAR_KEYWORD]
        parameters = [
            *(parameter for parameter in own if parameter.kind != Parameter.KEYWORD_ONLY),
            *(_keywords(public, described) if public else ()),
            *(_solve_option(name) for name in of_solve if name not in described),
            *(parameter for parameter in own if parameter.kind == Parameter.KEYWORD_ONLY),
            _keyword("as_json", bool, json_flag),
        ]
        vars(run)["__signature__"] = signature(function).replace(parameters=parameters)
        return run

    return decorate


def _keywords(public: Callable[..., object], described: dict[str, Any]) -> Iterator[Parameter]:
    for name, info in described.items():
        kind: Any = list[str] if info.default == () else _TYPES.get(info.metavar, str)
        if declared := signature(public).parameters.get(name):
            info.default = declared.default
            kind = kind if info.metavar else declared.annotation
        yield _keyword(name, kind, info)


def _solve_option(name: str) -> Parameter:
    kind, default, declared = OPTIONS[name]
    if kind is not bool:
        parser = size if declared.metavar == "SIZE" else None
        return _keyword(name, kind, option(declared.metavar, declared.help, default, parser=parser))
    word = f"--{'no-' if default else ''}{name.replace('_', '-')}"
    return _keyword(name, kind, flag(word, declared.help, callback=lambda given: given != default))


def _keyword(name: str, kind: Any, info: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=info, annotation=kind)


def split_plan(files: list[str]) -> tuple[list[str], str]:
    if len(files) < 2:
        raise typer.BadParameter("give the task's files and then the plan")
    return files[:-1], files[-1]


_TASK = "A PDDL domain and problem, or a difference table (.pl) and perhaps its problem."
TaskFiles = Annotated[list[str], typer.Argument(metavar="TASK", help=_TASK)]
TaskAndPlan = Annotated[
    list[str], typer.Argument(metavar="TASK PLAN", help="The task's files and then the plan.")
]
Table = Annotated[
    str | None, typer.Option(metavar="FILE", help="Rows to use, and durations and resources.")
]

"""How every command ends: what goes to which stream, and with which exit code."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import typer

from satplan.model.request import UsageError
from satplan.model.source import Diagnostic, InputError, describe
from satplan.render.reports import Report, refusal_report

EXIT_CODES = {
    "invalid": 1,
    "unsolvable": 11,
    "gave_up": 12,
    "no_plan_within_horizon": 13,
    "out_of_memory": 22,
    "timeout": 23,
    "error": 31,
    "internal_error": 32,
    "unsupported": 34,
    "interrupted": 130,
}
"""Any other status exits with 0."""


def tell(diagnostics: Sequence[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        print(describe(diagnostic), file=sys.stderr)


def finish(data: dict[str, Any], text: str, as_json: bool, code: int | None = None) -> NoReturn:
    if as_json or text:
        typer.echo(json.dumps(data) if as_json else text)
    raise typer.Exit(EXIT_CODES.get(data["status"], 0) if code is None else code)


def present(report: Report, as_json: bool, code: int | None = None) -> NoReturn:
    tell(report.diagnostics)
    if as_json:
        finish(report.data(), "", as_json, code)
    finish({"status": report.status}, report.text(), as_json, code)


def refuse(error: InputError, as_json: bool) -> NoReturn:
    present(refusal_report(error), as_json)


@contextmanager
def reported_failures(as_json: bool) -> Iterator[None]:
    """Turns what the public functions raise into a message and an exit code."""
    try:
        yield
    except UsageError as error:
        raise typer.BadParameter(str(error)) from None
    except InputError as error:
        refuse(error, as_json)
    except MemoryError:
        finish({"status": "out_of_memory"}, "Out of memory.", as_json)
    except BrokenPipeError:
        raise
    except OSError as error:
        message = f"cannot write the output: {error.strerror or error}"
        refuse(InputError([Diagnostic("error", message)]), as_json)

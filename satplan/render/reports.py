"""What a command has to say, for the command line and the service alike."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from satplan.engines.ledger import Verdict
from satplan.engines.result import REFUSALS
from satplan.model.source import Diagnostic, InputError, describe
from satplan.plans.plan import Plan
from satplan.plans.schedule import Schedule
from satplan.render.data import diagnostics_data
from satplan.render.text import counted, plan_file


class Report(NamedTuple):
    """A result as JSON, as text and as files. Each form is made only when it is asked for."""

    status: str
    fields: Callable[[], dict[str, Any]]
    words: Callable[[], str]
    diagnostics: Sequence[Diagnostic] = ()
    """For standard error."""
    plan_file: Callable[[], str] | None = None
    net: Schedule | None = None

    def data(self) -> dict[str, Any]:
        return {"status": self.status, **self.fields()}

    def text(self) -> str:
        """Of a refusal, the diagnostics say all."""
        return "" if self.diagnostics and self.status in REFUSALS else self.words()

    def with_plan(self, plan: Plan | None) -> "Report":
        if plan is None:
            return self
        return self._replace(plan_file=partial(plan_file, plan), net=plan.schedule)


def refusal_report(error: InputError) -> Report:
    fields = partial(diagnostics_data, error.diagnostics)
    return Report(Verdict.refusing(error).status, fields, str, error.diagnostics)


def check_report(diagnostics: Sequence[Diagnostic]) -> Report:
    data = diagnostics_data(diagnostics)
    errors, warnings = len(data["errors"]), len(data["warnings"])
    summary = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}."
    status = data["error"]["severity"] if errors else "ok"
    return Report(status, lambda: data, lambda: "\n".join([*map(describe, diagnostics), summary]))

"""`satplan check`"""

import satplan
from satplan.cli import options
from satplan.cli.output import finish, reported_failures
from satplan.model.source import describe
from satplan.render.data import diagnostics_data
from satplan.render.text import counted


def check(
    task: options.TaskFiles, table: options.Table = None, as_json: options.Json = False
) -> None:
    """List every mistake in a task, without solving it."""
    with reported_failures(as_json):
        diagnostics = satplan.check(satplan.files(*task, table=table))
    data = diagnostics_data(diagnostics)
    status = data["error"]["severity"] if data["errors"] else "ok"
    errors, warnings = len(data["errors"]), len(data["warnings"])
    summary = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}."
    finish({"status": status, **data}, "\n".join([*map(describe, diagnostics), summary]), as_json)

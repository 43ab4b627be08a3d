"""`satplan check`"""

import satplan
from satplan.cli import options
from satplan.cli.output import present, reported_failures
from satplan.render.reports import check_report


def check(
    task: options.TaskFiles, table: options.Table = None, as_json: options.Json = False
) -> None:
    """List every mistake in a task, without solving it."""
    with reported_failures(as_json):
        diagnostics = satplan.check(satplan.files(*task, table=table))
    present(check_report(diagnostics), as_json)

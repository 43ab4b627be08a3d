"""`satplan warm`"""

import satplan
from satplan.cli import options
from satplan.cli.output import finish, tell


def warm(as_json: options.Json = False) -> None:
    """Compile the search engine now, so that no later run has to."""
    if not satplan.warm():
        message = "there is no writable cache folder, so every run will compile again"
        tell([satplan.Diagnostic("warning", message, hint="name one in NUMBA_CACHE_DIR")])
    finish({"status": "ok"}, "The search engine is compiled.", as_json)

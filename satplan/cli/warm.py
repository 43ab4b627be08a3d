"""`satplan warm`"""

import satplan
from satplan.cli import options
from satplan.cli.output import finish


def warm(as_json: options.Json = False) -> None:
    """Compile the search engine now, so that no later run has to."""
    satplan.warm()
    finish({"status": "ok"}, "The search engine is compiled.", as_json)

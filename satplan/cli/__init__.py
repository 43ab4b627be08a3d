"""The command line: options in, one public function called, its result rendered."""

import sys


def main() -> None:
    try:
        if sys.argv[1:2] == ["solve"]:
            # The worker loads NumPy and the solver while this process loads Typer.
            from satplan.driver.workers import warm_up

            warm_up()
        from satplan.cli.app import run

        run()
    except KeyboardInterrupt:
        sys.exit(130)

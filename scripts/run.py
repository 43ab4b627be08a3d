"""Runs a program from the project's virtual environment, which it first sets up if need be.

python3 scripts/run.py satplan solve domains/flashlight/flashlight.pl
python3 scripts/run.py pytest
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def set_up(extras: str) -> None:
    """Installs again only when the project's requirements have changed."""
    requirements = (ROOT / "pyproject.toml").read_bytes()
    record = ENVIRONMENT / f"installed{extras}.toml"
    if record.exists() and record.read_bytes() == requirements:
        return
    print(f"Setting up {ENVIRONMENT} ...", file=sys.stderr)
    # By pip, which comes last: a set-up that failed or was stopped leaves the rest behind.
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    install = [str(PROGRAMS / "python"), "-m", "pip", "install", "-q", "-e", f"{ROOT}{extras}"]
    if subprocess.call(install, stdout=sys.stderr):
        sys.exit("The installation failed.")
    record.write_bytes(requirements)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - any Python may start this script
        sys.exit("satplan needs Python 3.11 or newer.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    program, *arguments = sys.argv[1:]
    set_up("" if program == "satplan" else "[dev]")
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    if not (found := shutil.which(program, path=PROGRAMS)):
        sys.exit(f"There is no program {program!r} in {PROGRAMS}.")
    command = [found, *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    main()

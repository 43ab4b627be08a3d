"""The optional parts of satplan, and how to install one that is missing."""

import re
import sys
from importlib.metadata import requires
from importlib.util import find_spec
from typing import Literal, TypeAlias

from satplan.model.source import Diagnostic, InputError

Extra: TypeAlias = Literal["service", "dask", "unified-planning"]


class MissingExtra(InputError, ImportError):
    """An optional part is not installed. The hint is the command that installs it."""


def require(extra: Extra) -> None:
    """Raises `MissingExtra` unless the extra's packages are there. Imports none of them."""
    declared = (line.partition(";") for line in requires("satplan") or ())
    marker = re.compile(rf"extra == ['\"]{extra}['\"]")
    requirements = [requirement.strip() for requirement, _, when in declared if marker.search(when)]
    modules = (re.split(r"[^\w-]", each)[0].replace("-", "_") for each in requirements)
    if missing := [name for name in modules if find_spec(name) is None]:
        message = f"satplan's `{extra}` extra is not installed (missing: {', '.join(missing)})"
        # Never `satplan[extra]`: pip could fetch the unrelated package of that name.
        words = [sys.executable, "-m", "pip", "install", *requirements]
        command = " ".join(
            f'"{word}"' if re.search(r"[^\w./:\\-]", word) else word for word in words
        )
        raise MissingExtra([Diagnostic("error", message, hint=command)])

"""A planner for PDDL tasks and means-ends difference tables.

Names are imported on first use, so that a command loads only what it runs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "api.encoding": ["encode"],
    "api.loading": ["check", "files", "load", "parse", "texts"],
    "api.solving": ["solve"],
    "driver.result": ["Interrupted", "Plan", "Result"],
    "driver.supervisor": ["Progress"],
    "model.lifted": ["Model"],
    "model.request": ["UsageError"],
    "model.source": ["Diagnostic", "InputError", "TaskText"],
}

if TYPE_CHECKING:
    from satplan.api.encoding import encode as encode
    from satplan.api.loading import check as check
    from satplan.api.loading import files as files
    from satplan.api.loading import load as load
    from satplan.api.loading import parse as parse
    from satplan.api.loading import texts as texts
    from satplan.api.solving import solve as solve
    from satplan.driver.result import Interrupted as Interrupted
    from satplan.driver.result import Plan as Plan
    from satplan.driver.result import Result as Result
    from satplan.driver.supervisor import Progress as Progress
    from satplan.model.lifted import Model as Model
    from satplan.model.request import UsageError as UsageError
    from satplan.model.source import Diagnostic as Diagnostic
    from satplan.model.source import InputError as InputError
    from satplan.model.source import TaskText as TaskText
else:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"satplan.{module}"), name)
        raise AttributeError(f"module 'satplan' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__

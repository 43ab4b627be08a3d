"""A planner for PDDL tasks and means-ends difference tables.

Names are imported on first use, so that a command loads only what it runs.
"""

from importlib import import_module

# Type checkers know this name; importing `typing` for it would delay the first worker.
TYPE_CHECKING = False

_HOMES = {
    "api.batching": ["batch"],
    "api.comparing": ["compare"],
    "api.encoding": ["encode"],
    "api.examples": ["Example", "examples"],
    "api.explaining": ["explain", "root_cause"],
    "api.loading": ["check", "files", "load", "parse", "texts"],
    "api.nets": ["net"],
    "api.repairing": ["Monitor", "repair"],
    "api.rules": ["compile_rules", "load_rules", "save_rules"],
    "api.saved_nets": ["load_net"],
    "api.solving": ["solve"],
    "api.tables": ["table"],
    "api.validating": ["validate"],
    "api.warming": ["warm"],
    "batching.runner": ["Batch", "BatchInterrupted", "BatchProgress"],
    "comparing.methods": ["Comparison", "ComparisonInterrupted"],
    "plans.plan": ["Plan"],
    "engines.result": ["Interrupted", "Result"],
    "runtime.supervisor": ["Progress"],
    "explaining.explanation": ["Explanation"],
    "model.lifted": ["Model"],
    "model.request": ["UsageError"],
    "model.source": ["Diagnostic", "InputError", "TaskText"],
    "render.procedural": ["PlanRejected", "ProceduralNet"],
    "render.tables": ["DifferenceTable"],
    "render.validation": ["Validation"],
    "repairing.outcome": ["Breach", "Repair"],
    "rules.outcome": ["RulesResult"],
    "rules.ruleset": ["NoRule", "RuleSet"],
}

if TYPE_CHECKING:
    from satplan.api.batching import batch as batch
    from satplan.api.comparing import compare as compare
    from satplan.api.encoding import encode as encode
    from satplan.api.examples import Example as Example
    from satplan.api.examples import examples as examples
    from satplan.api.explaining import explain as explain
    from satplan.api.explaining import root_cause as root_cause
    from satplan.api.loading import check as check
    from satplan.api.loading import files as files
    from satplan.api.loading import load as load
    from satplan.api.loading import parse as parse
    from satplan.api.loading import texts as texts
    from satplan.api.nets import net as net
    from satplan.api.repairing import Monitor as Monitor
    from satplan.api.repairing import repair as repair
    from satplan.api.rules import compile_rules as compile_rules
    from satplan.api.rules import load_rules as load_rules
    from satplan.api.rules import save_rules as save_rules
    from satplan.api.saved_nets import load_net as load_net
    from satplan.api.solving import solve as solve
    from satplan.api.tables import table as table
    from satplan.api.validating import validate as validate
    from satplan.api.warming import warm as warm
    from satplan.batching.runner import Batch as Batch
    from satplan.batching.runner import BatchInterrupted as BatchInterrupted
    from satplan.batching.runner import BatchProgress as BatchProgress
    from satplan.comparing.methods import Comparison as Comparison
    from satplan.comparing.methods import ComparisonInterrupted as ComparisonInterrupted
    from satplan.engines.result import Interrupted as Interrupted
    from satplan.engines.result import Result as Result
    from satplan.explaining.explanation import Explanation as Explanation
    from satplan.model.lifted import Model as Model
    from satplan.model.request import UsageError as UsageError
    from satplan.model.source import Diagnostic as Diagnostic
    from satplan.model.source import InputError as InputError
    from satplan.model.source import TaskText as TaskText
    from satplan.plans.plan import Plan as Plan
    from satplan.render.procedural import PlanRejected as PlanRejected
    from satplan.render.procedural import ProceduralNet as ProceduralNet
    from satplan.render.tables import DifferenceTable as DifferenceTable
    from satplan.render.validation import Validation as Validation
    from satplan.repairing.outcome import Breach as Breach
    from satplan.repairing.outcome import Repair as Repair
    from satplan.rules.outcome import RulesResult as RulesResult
    from satplan.rules.ruleset import NoRule as NoRule
    from satplan.rules.ruleset import RuleSet as RuleSet
    from satplan.runtime.supervisor import Progress as Progress
else:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"satplan.{module}"), name)
        raise AttributeError(f"module 'satplan' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__

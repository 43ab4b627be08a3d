"""Deterministic rules as people read them, and as `--json` prints them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from satplan.readers.report import counted
from satplan.render.reports import Report, diagnostics_data
from satplan.rules.ruleset import GeneralRule, Rule, RuleSet, RulesResult
from satplan.rules.stored import ruleset_data

MAX_LISTED_OBJECTS = 12
_STATES = {
    "initial": "the initial state and those nearer to the goal",
    "reachable": "every reachable state that has a plan",
    "all": "every conceivable state that has a plan",
}


def rules_report(result: RulesResult, ground: bool) -> Report:
    fields, words = partial(rules_data, result), partial(rules_text, result, ground)
    return Report(result.status, fields, words, result.diagnostics)


def rules_data(result: RulesResult) -> dict[str, Any]:
    return {
        "status": result.status,
        **(ruleset_data(result.rules) if result.rules else {}),
        **({"plan": result.plan} if result.plan is not None else {}),
        "optimal": ["actions"] if result.fewest_actions else [],
        **({"reason": result.reason} if result.reason else {}),
        **(diagnostics_data(result.diagnostics) if result.diagnostics else {}),
        "stats": dict(result.stats),
    }


def rules_text(result: RulesResult, ground: bool) -> str:
    if (rules := result.rules) is None:
        return f"No rules: {result.reason}."
    shown: Sequence[Rule | GeneralRule] = rules.rules if ground else rules.general_rules
    count = counted(len(shown), "rule")
    if len(shown) < len(rules.rules):
        count += f" ({len(rules.rules)} when ground)"
    lines = [f"{count} for {_STATES[rules.cover]}."]
    if shown:
        fewest = "; they take the fewest actions" if result.fewest_actions else ""
        lines += [f"Proven: at most one applies{fewest}.", ""]
    width = len(str(len(shown)))
    for place, rule in enumerate(shown, 1):
        lines.append(f"  {place:>{width}}. if {_condition(rule, rules.syntax)}")
        lines.append(f"  {' ' * width}  then {rule.do or 'HALT'}{_ranges(rule, rules)}")
    if result.plan is None:
        verdict = "Unsolvable" if result.status == "unsolvable" else "Gave up"
        return "\n".join([*lines, "", f"{verdict}: {result.reason}."])
    return "\n".join([*lines, "", f"From the initial state: {', '.join([*result.plan, 'HALT'])}."])


def _condition(rule: Rule | GeneralRule, syntax: str) -> str:
    parts = [*rule.true, *(f"not {fact}" for fact in rule.false)]
    if isinstance(rule, GeneralRule):
        unequal = "!=" if syntax == "pddl" else "\\="
        parts += [*rule.static, *(f"{one} {unequal} {other}" for one, other in rule.distinct)]
    return ", ".join(parts) or "true"


def _ranges(rule: Rule | GeneralRule, rules: RuleSet) -> str:
    by_type: dict[str, list[str]] = {}
    for name, kind in rule.variables.items() if isinstance(rule, GeneralRule) else ():
        by_type.setdefault(kind, []).append(name)
    ranges = [f"{', '.join(names)} {_range(kind, rules)}" for kind, names in by_type.items()]
    return f"    for {'; '.join(ranges)}" if ranges else ""


def _range(kind: str, rules: RuleSet) -> str:
    """A table's types have no names that its author would know."""
    if rules.syntax == "pddl":
        return f"- {kind}"
    objects = rules.types[kind]
    more = ", ..." if len(objects) > MAX_LISTED_OBJECTS else ""
    return f"in [{', '.join(objects[:MAX_LISTED_OBJECTS])}{more}]"

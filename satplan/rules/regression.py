"""Rules by regression from HALT, one layer of distance at a time, and their merging.

Each subgoal of layer n gives rules for those of its states that no earlier rule has. So a state's
rule leads to a state one action nearer, and a state with no plan gets none.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from satplan.grounding.simulator import Masks, Simulator
from satplan.model.source import InputError
from satplan.rules.cover import Cover, Region
from satplan.statespace.conditions import both, implies, literals, without
from satplan.statespace.invariants import StateInvariants
from satplan.statespace.regression import Regression

HALT = -1
WORK_PER_RULE = 30
"""Regressions and comparisons that the limit allows for each rule, so that a refusal comes soon."""


class BitRule(NamedTuple):
    action: int
    region: Region
    distance: int
    """The fewest actions that any of its states needs."""


def regress(simulator: Simulator, invariants: StateInvariants, max_rules: int) -> Iterator[BitRule]:
    """The rules, nearest first. Raises `InputError` past the limit."""
    regression, cover = Regression(simulator, invariants), Cover(invariants)
    layer: Iterable[tuple[int, Masks]] = [(HALT, goal) for goal in regression.goals]
    distance = 0
    seen: set[Masks] = set()

    def check_size() -> None:
        too_many = len(cover.regions) > max_rules
        if too_many or regression.tried + cover.comparisons > WORK_PER_RULE * max_rules:
            limit = f"the limit of {max_rules:,} rules"
            excess = f"more than {limit}" if too_many else f"more work than {limit} allows"
            reach = f"regression had come {distance} actions from the goal"
            hint = "try `--cover initial`, a higher `--max-rules`, or `satplan solve` for one plan"
            raise InputError.saying(f"the task needs {excess}; {reach}", hint)

    while True:
        useful = []
        for action, subgoal in layer:
            check_size()
            if not (implied := invariants.closure(subgoal)) or implied in seen:
                continue
            seen.add(implied)
            known = len(cover.regions)
            for piece in cover.outside(Region(subgoal, implied)):
                cover.add(piece)
                check_size()
                yield BitRule(action, piece, distance)
            if len(cover.regions) > known:
                useful.append(subgoal)
        if not useful:
            return
        layer, distance = _next_layer(regression, useful), distance + 1


def _next_layer(regression: Regression, subgoals: list[Masks]) -> Iterator[tuple[int, Masks]]:
    """Action by action, so that ties always go the same way and the rules can merge."""
    helped: dict[int, list[Masks]] = {}
    for subgoal in subgoals:
        for action in regression.helpers(subgoal):
            helped.setdefault(action, []).append(subgoal)
    for action in sorted(helped):
        cases = [case for subgoal in helped[action] for case in regression.before(subgoal, action)]
        for case in sorted(cases, key=lambda case: (case.true | case.false).bit_count()):
            yield action, case


def merged(
    rules: list[BitRule], simulator: Simulator, invariants: StateInvariants
) -> list[BitRule]:
    """Nearest first. A rule keeps what its action needs, even where the rest implies it."""
    by_action: dict[int, list[BitRule]] = {}
    for rule in rules:
        by_action.setdefault(rule.action, []).append(rule)
    found: list[BitRule] = []
    derived = -1 << simulator.task.state_size
    for action, own in by_action.items():
        needs = simulator.goal if action == HALT else simulator.operator(action).needs
        found += _widened(own, invariants, without(needs, Masks(derived, derived)))
    return sorted(found, key=lambda rule: rule.distance)


def _widened(rules: list[BitRule], invariants: StateInvariants, kept: Masks) -> list[BitRule]:
    """Drops a literal wherever the wider condition is exactly a union of one action's rules."""
    cover = Cover(invariants)
    distances = {cover.add(_shortest(r.region, invariants, kept)): r.distance for r in rules}
    pending = list(distances)[::-1]
    while pending:
        if (region := cover.regions.get(pending.pop())) is None:
            continue
        for literal in literals(without(region.stated, kept)):
            stated = without(region.stated, literal)
            wider = Region(stated, invariants.closure(stated) or stated)
            if parts := cover.exact_parts(wider):
                for part in parts:
                    cover.remove(part)
                pending.append(number := cover.add(wider))
                distances[number] = min(distances[part] for part in parts)
                break
    return [BitRule(rules[0].action, region, distances[n]) for n, region in cover.regions.items()]


def _shortest(region: Region, invariants: StateInvariants, kept: Masks) -> Region:
    """Without what the rest implies; a true fact is preferred to the false ones that imply it."""
    stated = both(region.stated, kept)
    if region.stated.false:
        stated = both(stated, Masks(region.implied.true, 0))
    for literal in reversed(literals(without(stated, kept))):
        rest = without(stated, literal)
        if implies(invariants.closure(rest) or rest, literal):
            stated = rest
    return Region(stated, region.implied)

"""What lies behind a conflict: an invariant, or something that is used up."""

from dataclasses import replace

import numpy as np

from satplan.analysis import pairs
from satplan.analysis.mutexes import Mutexes
from satplan.analysis.scope import Scope
from satplan.driver.portfolio import MUTEX_WORK_FOR_A_PROOF
from satplan.explain.outcome import Shortage
from satplan.explain.trials import Trials
from satplan.model.formulas import And, Formula, Signature
from satplan.model.lifted import Model
from satplan.plans.replay import InvalidPlan, replay

SHORTAGE_SHARE = 0.2
"""Of the allowance, for each predicate: a task that has lost its bottleneck is easy."""


def invariant(scope: Scope, goals: list[Formula]) -> tuple[str, ...]:
    """Two goals and further facts, of which at most one ever holds. Empty if none is found."""
    task, grounding = scope.task, scope.grounding
    too_large = task.state_size > pairs.MAX_FACTS or pairs.sweep_work(task) > MUTEX_WORK_FOR_A_PROOF
    if len(goals) != 2 or too_large:
        return ()
    atoms = [grounding.fact(origin) for origin in task.fact_origins[: task.state_size].tolist()]
    members = [number for number, atom in enumerate(atoms) if atom in goals]
    if len(members) != 2:
        return ()
    mutexes = Mutexes(pairs.forward_pairs(task, scope.action_layers)[0])
    first, second = mutexes.conflicts(np.array(members))
    if not first[members[1]]:
        return ()
    candidates = first & second
    for fact in candidates.nonzero()[0].tolist():
        if candidates[fact] and not (row := mutexes.conflicts(np.array([fact]))[0])[fact]:
            members.append(fact)
            candidates &= row
    return tuple(grounding.model.show(atom) for fact in members if (atom := atoms[fact]))


def shortage(trials: Trials, goals: list[Formula], renewable_too: bool) -> Shortage | None:
    """Looks for a predicate whose deletion is all that stands between the goals and a plan."""
    model = replace(trials.model, goal=And(tuple(goals)))
    effects = [effect for action in model.actions for effect in action.effects]
    added = {effect.atom.signature for effect in effects if effect.adds}
    deleted = dict.fromkeys(effect.atom.signature for effect in effects if not effect.adds)
    for signature in sorted(deleted, key=added.__contains__):
        if signature in added and not renewable_too:
            break
        if plan := trials.solve(_never_deleting(model, signature), SHORTAGE_SHARE).plan:
            try:
                replay(model, plan.instances)
            except InvalidPlan as failure:
                if cause := failure.cause:
                    renewable = signature in added
                    return Shortage(
                        signature[0], failure.fact, cause.action, failure.action, renewable
                    )
    return None


def _never_deleting(model: Model, signature: Signature) -> Model:
    actions = tuple(
        action._replace(
            effects=tuple(e for e in action.effects if e.adds or e.atom.signature != signature)
        )
        for action in model.actions
    )
    return replace(model, actions=actions)

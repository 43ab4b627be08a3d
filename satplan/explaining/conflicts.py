"""Minimal unsolvable goal sets (Eifler et al., 2020), their causes, and the fewest goals to drop.

QuickXplain (Junker, 2004) shrinks an unsolvable set. Every such set must lose a goal, so a smallest
hitting set of the known ones is dropped, and its failure gives a new one: the implicit hitting set
method. Behind a set there may be a mutex group, or a fact or a number that is used up.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import TypeVar

import numpy as np
from pysat.examples.hitman import Hitman

from satplan.analysis import h2
from satplan.analysis.scope import MUTEX_WORK_FOR_A_PROOF, Scope
from satplan.analysis.wording import shown
from satplan.engines.inline import solve_inline
from satplan.explaining.explanation import Fix, Shortage
from satplan.explaining.monotonicity import known_signs
from satplan.explaining.oracle import QUICK_SHARE, ConstraintOracle, Oracle, is_refuted
from satplan.grounding.rows import Bools
from satplan.model.constraints import Constraint, Preference
from satplan.model.directions import UP, signs_of
from satplan.model.formulas import TRUE, Atom, Formula, Not, Signature, signed
from satplan.model.lifted import Model
from satplan.model.request import Request
from satplan.plans.plan import Plan, checked_net
from satplan.plans.simulation import Simulation, timed_steps
from satplan.semantics.actions import Changes, Interpreter, Revaluation
from satplan.semantics.snap import FREE
from satplan.transforms.relaxations import never_decreasing, never_deleting

Item = TypeVar("Item")


def minimal_unsolvable(oracle: Oracle, goals: list[Formula]) -> tuple[list[Formula], bool]:
    """A refuted part of goals that are refuted together, and whether it is proven minimal."""
    undecided = []

    def refuted(part: list[Formula]) -> bool:
        outcome = oracle.with_goals(part)
        undecided.append(outcome.status == "not_found")
        return is_refuted(outcome)

    return quickxplain(goals, refuted), not any(undecided)


def quickxplain(items: list[Item], suffice: Callable[[list[Item]], bool]) -> list[Item]:
    """A minimal part of items that suffice. It would rather keep the earlier ones."""

    def needed(kept: list[Item], rest: list[Item], kept_grew: bool) -> list[Item]:
        if kept_grew and suffice(kept):
            return []
        if len(rest) == 1:
            return rest
        first, second = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        second = needed(kept + first, second, True)
        return needed(kept + second, first, bool(second)) + second

    return needed([], items, False)


def fewest_to_drop(
    oracle: Oracle, goals: list[Formula], known: list[list[Formula]]
) -> tuple[Fix, ...]:
    """The goals to drop, given `known` unsolvable sets. Of an undecided rest, half goes too."""
    while is_refuted(outcome := oracle.with_goals(rest := _without_hitting_set(goals, known))):
        known = [*known, minimal_unsolvable(oracle, rest)[0]]
    smallest = outcome.plan is not None
    while outcome.plan is None and len(rest) > 1:
        rest = rest[: len(rest) // 2]
        outcome = oracle.with_goals(rest, QUICK_SHARE)
    if outcome.plan is None or len(rest) == len(goals):
        return ()
    kept = set(rest)
    names = tuple(shown(oracle.model, goal) for goal in goals if goal not in kept)
    return (Fix("drop", names, outcome.plan, smallest),)


def fewest_to_forgo(oracle: Oracle, goals: list[Formula], allowance: float) -> tuple[Fix, ...]:
    """The goals to drop, from one solve in which each is soft.

    Where time runs short, very many sets of goals conflict, and a hitting set needs them all.
    """
    free = tuple(action._replace(cost=FREE) for action in oracle.model.actions)
    stated = oracle.constraints if isinstance(oracle, ConstraintOracle) else {}
    wishes = tuple(
        Preference("goal", (stated.get(goal, Constraint("at end", (goal,))),)) for goal in goals
    )
    soft = replace(
        oracle.model,
        actions=free,
        goal=TRUE,
        constraints=(),
        preferences=wishes,
        penalties={"goal": Fraction(1)},
        metric=None,
        general_cost=True,
        maximizes=False,
        base_cost=Fraction(0),
        time_cost=Fraction(0),
        priced_from=None,
    )
    outcome = solve_inline(soft, Request(optimize="cost"), allowance)
    if not (outcome.plan and (dropped := {goals[place] for place, _ in outcome.plan.unmet})):
        return ()
    rest = oracle.task_for(goal for goal in goals if goal not in dropped)
    plan = checked_net(rest, outcome.plan.schedule, outcome.plan.engine)
    names = tuple(shown(oracle.model, goal) for goal in goals if goal in dropped)
    return (Fix("drop", names, plan, outcome.optimal),)


def _without_hitting_set(goals: list[Formula], conflicts: list[list[Formula]]) -> list[Formula]:
    """The goals less a smallest one. Later goals weigh a little less, so they go first."""
    forced = {conflict[0] for conflict in conflicts if len(conflict) == 1}
    weights = {goal: len(goals) ** 2 - place for place, goal in enumerate(goals)}
    with Hitman(htype="sorted") as hitman:
        for conflict in filter(forced.isdisjoint, conflicts):
            hitman.hit(conflict, weights)
        dropped = forced.union(hitman.get())
    return [goal for goal in goals if goal not in dropped]


class GoalMutexes:
    """Facts that never hold together in a reachable state, where those are affordable to find."""

    def __init__(self, model: Model, scope: Scope) -> None:
        task = scope.task
        self._numbers: dict[Formula, int] = {}
        if task.state_size <= h2.MAX_FACTS and h2.sweep_work(task) <= MUTEX_WORK_FOR_A_PROOF:
            self._mutexes = h2.Mutexes(h2.forward_pairs(task, scope.action_layers)[0])
            atoms = enumerate(scope.atoms[: task.state_size])
            self._numbers = {atom: at for at, atom in atoms if atom and not model.is_static(atom)}

    def clashes(self, goals: list[Formula]) -> list[list[Formula]]:
        """The goals that never hold, and the pairs of others that never hold together."""
        known = [goal for goal in goals if goal in self._numbers]
        if not known:
            return []
        facts = np.array([self._numbers[goal] for goal in known])
        clash = self._mutexes.conflicts(facts)[:, facts]
        never = clash.diagonal()
        couples = np.argwhere(np.triu(clash & ~never & ~never[:, None]))
        return [[known[at] for at in places] for places in (*np.argwhere(never), *couples)]

    def group(self, goals: list[Formula]) -> list[Formula]:
        """Two goals and further facts, of which at most one ever holds. Empty if there is none."""
        if len(goals) != 2 or self.clashes(goals) != [goals]:
            return []
        members = list(goals)
        candidates = self._rivals(goals[0]) & self._rivals(goals[1])
        for fact, number in self._numbers.items():
            if candidates[number] and not (rivals := self._rivals(fact))[number]:
                members.append(fact)
                candidates &= rivals
        return members

    def _rivals(self, fact: Formula) -> Bools:
        return self._mutexes.conflicts(np.array([self._numbers[fact]])).ravel()


def shortage(oracle: Oracle, goals: list[Formula], renewable_too: bool) -> Shortage | None:
    """A function or a predicate whose using up is all that stands between the goals and a plan."""
    model = oracle.task_for(goals)
    if found := _numeric_shortage(oracle, model):
        return found
    effects = [effect for action in model.actions for effect in action.all_effects]
    added = {effect.atom.signature for effect in effects if effect.adds}
    added |= {literal.atom.signature for literal in model.timed_literals if literal.adds}
    deleted = dict.fromkeys(effect.atom.signature for effect in effects if not effect.adds)
    suspects = (signature for signature in deleted if renewable_too or signature not in added)
    for signature in sorted(suspects, key=added.__contains__):
        plan = oracle.solve(never_deleting(model, signature).model, QUICK_SHARE).plan
        if plan is None:
            continue
        if model.varying and not model.temporal:
            if found := _used_up(model, plan, signature, signature in added):
                return found
            continue
        run = Simulation(model, timed_steps(plan.instances, plan.schedule))
        # Two actions may also use a fact up at the same moment.
        clashes = [
            (run.instants[second], model.show(fact), run.instants[first])
            for first, second, fact, _ in islice(run.interferences(), 1)
        ]
        for user, fact, taker in [run.flaw[:3]] if run.flaw else clashes:
            if (
                taker
                and not (run.flaw and run.flaw.numbers)
                and "literals" not in (taker.kind, user and user.kind)
            ):
                used_by, needed_by = plan.actions[taker.owner], user and plan.actions[user.owner]
                return Shortage(signature[0], fact, used_by, needed_by, signature in added)
    return None


def _numeric_shortage(oracle: Oracle, model: Model) -> Shortage | None:
    signs = known_signs(model)
    read = {term.signature for name in model.varying for term in model.comparisons[name].terms}
    updates = [update for action in model.actions for update in action.all_updates]
    rises = {u.term.signature for u in updates if not u.additive or UP in signs_of(u.value, signs)}
    for function in sorted(read & model.updated, key=lambda each: (each in rises, each)):
        relaxed = never_decreasing(model, function).model
        plan = oracle.solve(relaxed, QUICK_SHARE).plan if relaxed.actions != model.actions else None
        blamed = _drained if model.temporal else _used_up
        if plan and (found := blamed(model, plan, function, function in rises)):
            return found
    return None


def _drained(model: Model, plan: Plan, function: Signature, renewable: bool) -> Shortage | None:
    """As `_used_up`, for a timed plan and a function."""
    flaw = Simulation(model, timed_steps(plan.instances, plan.schedule)).flaw
    name = function[0].removesuffix(" ")
    for term, _, taker in flaw.numbers.values if flaw and flaw.numbers else ():
        if flaw and taker and taker.kind != "literals" and term.strip("()").split()[0] == name:
            step = plan.instances[taker.owner]
            if (
                never_decreasing(model, function).model.actions[step.action]
                != model.actions[step.action]
            ):
                needed_by = flaw.at and plan.actions[flaw.at.owner]
                return Shortage(name, flaw.fact, plan.actions[taker.owner], needed_by, renewable)
    return None


def _used_up(model: Model, plan: Plan, signature: Signature, renewable: bool) -> Shortage | None:
    """Where a relaxation's plan fails, if that is for what an action took of this kind."""
    run, done = Interpreter(model), list[Changes]()
    for step in plan.instances:
        if (changes := run.attempt(step)) is None:
            break
        done.append(changes)
    user = len(done) if len(done) < len(plan.actions) else None
    unmet = run.unmet(None if user is None else plan.instances[user])
    if unmet is None or not isinstance(unmet.condition, Atom | Not):
        return None
    need = unmet.condition.bind(unmet.binding or {})
    atom, holds = signed(need)[0], run.queries.test(need)
    taken = {each for each in model.read_by(atom) if each.signature == signature}
    while done:
        run.undo(changes := done.pop())
        if holds(run.state, {}):
            if not any(what in taken and _is_loss(how) for what, how in changes):
                return None
            needed_by = None if user is None else plan.actions[user]
            name = signature[0].removesuffix(" ")
            return Shortage(name, unmet.need, plan.actions[len(done)], needed_by, renewable)
    return None


def _is_loss(change: bool | Revaluation) -> bool:
    return not change if isinstance(change, bool) else change.new < (change.old or 0)

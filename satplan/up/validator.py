"""Validation of sequential, time-triggered and partial-order plans by unified-planning's rules.

Unlike PDDL 2.1, they let one event read what another writes at the same time, and do not let two
write one fluent. So every write takes a lock, and conflicts on anything but a lock do not count.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

import networkx as nx
from unified_planning.engines import FailedValidationReason as Reason
from unified_planning.engines import ValidationResultStatus as Status
from unified_planning.exceptions import UPUsageError
from unified_planning.plans import ActionInstance, PartialOrderPlan, Plan, PlanKind

from satplan.api.nets import net
from satplan.api.validating import validate
from satplan.model.formulas import Atom
from satplan.model.lifted import Step, TimedLiteral
from satplan.plans.simulation import Flaw, Instant, Simulation, TimedStep
from satplan.semantics.interference import ADDS, DELETES
from satplan.transforms.restrictions import locked_fact, with_write_locks
from satplan.up.translation import Translation

ORDER_BUDGET = 2_000_000
"""Initial facts to load, in all, while trying the orders of a partial-order plan."""
FACTS_PER_ACTION, FACTS_PER_REPLAY = 20, 500
"""What replaying one action costs, and what starting a replay costs, in the same unit."""
_OVER = Atom("time is over")

Timed: TypeAlias = tuple[Fraction, ActionInstance, Fraction | None]


class Validity(NamedTuple):
    """What the validator found. Only a valid plan has a `cost`."""

    status: Status
    message: str = ""
    reason: Reason | None = None
    action: ActionInstance | None = None
    """The action that cannot run."""
    cost: Fraction | None = None


def instances_of(plan: Plan) -> list[ActionInstance]:
    """Its actions in an order that the plan allows, unless it has a cycle."""
    if plan.kind == PlanKind.SEQUENTIAL_PLAN:
        return list(plan.actions)
    if plan.kind == PlanKind.TIME_TRIGGERED_PLAN:
        return [instance for _, instance, _ in sorted(plan.timed_actions, key=lambda at: at[0])]
    if plan.kind != PlanKind.PARTIAL_ORDER_PLAN:
        raise UPUsageError(f"satplan cannot take a {plan.kind.name}")
    graph = nx.DiGraph(plan.get_adjacency_list)
    return list(nx.topological_sort(graph) if nx.is_directed_acyclic_graph(graph) else graph)


def validity(task: Translation, plan: Plan) -> Validity:
    steps = {}
    for instance in instances_of(plan):
        if (step := task.step(instance)) is None:
            return _inapplicable(instance, "is no action of this problem")
        steps[instance] = step
    validator = _Validator(task, steps)
    if plan.kind == PlanKind.TIME_TRIGGERED_PLAN:
        return validator.timed(plan.timed_actions)
    if task.model.temporal:
        raise UPUsageError("a temporal problem needs a time-triggered plan")
    if plan.kind == PlanKind.PARTIAL_ORDER_PLAN:
        return validator.partially_ordered(plan)
    return validator.ordered(plan.actions)


class _Validator:
    def __init__(self, task: Translation, steps: dict[ActionInstance, Step]) -> None:
        self._task, self._model, self._steps = task, task.model, steps
        self._lines = {instance: task.model.show_step(step) for instance, step in steps.items()}

    def ordered(self, actions: Sequence[ActionInstance]) -> Validity:
        lines = [self._lines[action] for action in actions]
        findings = validate(self._model, lines).findings
        if failure := findings.failure:
            line = failure.at and failure.at.line
            return _failing(actions[line - 1] if line else None, failure)
        return Validity(Status.VALID, cost=findings.cost)

    def timed(self, actions: Sequence[Timed]) -> Validity:
        """The validity of a time-triggered plan.

        But for the bounds on durations, only the order of the times matters. Their ranks stand in
        for them, so that no rounding or tolerance applies.
        """
        if fault := self._mistimed(actions):
            return fault
        if self._model.updated and not self._model.temporal:
            if len({start for start, _, _ in actions}) < len(actions):
                return Validity(Status.UNKNOWN, "simultaneous actions in a problem with numbers")
            return self.ordered([action for _, action, _ in sorted(actions, key=lambda at: at[0])])
        times = {start + length for start, _, duration in actions for length in (0, duration or 0)}
        times |= {literal.time for literal in self._model.timed_literals}
        ranks = {time: Fraction(rank) for rank, time in enumerate(sorted(times))}
        literals = tuple(at._replace(time=ranks[at.time]) for at in self._model.timed_literals)
        locks = with_write_locks(replace(self._model, timed_literals=literals))
        steps = [
            TimedStep(self._steps[action], ranks[at], ranks[at + (duration or 0)] - ranks[at])
            for at, action, duration in actions
        ]
        # A last literal makes any task temporal, so that what has one time stamp happens at once.
        literals = (*locks.model.timed_literals, TimedLiteral(Fraction(len(ranks)), _OVER, True))
        run = Simulation(replace(locks.model, timed_literals=literals), steps)

        def action_at(at: Instant | None) -> ActionInstance | None:
            return actions[at.owner][1] if at and at.kind != "literals" else None

        for first, second, atom, kind in run.interferences():
            both = run.modes[first][atom] & run.modes[second][atom] & ADDS
            assigned = (run.modes[first][atom] | run.modes[second][atom]) & DELETES
            is_number = kind in ("change-read", "assign-change")
            if fact := (atom if is_number and both and assigned else locked_fact(locks, atom)):
                one, other = (
                    action_at(run.instants[p]) or "a timed effect" for p in (first, second)
                )
                message = f"{one} and {other} both set {self._model.show(fact)} at once"
                return Validity(Status.INVALID, message, Reason.MUTEX_CONFLICT)
        if run.flaw:
            return _failing(action_at(run.flaw.at), run.flaw)
        assert run.trace
        numbers = dict(self._model.functions)
        for happening, changes in zip(run.happenings, run.trace.changes, strict=True):
            instants = [run.instants[place] for place in happening]
            for _, action, duration in (actions[at.owner] for at in instants if at.kind == "start"):
                if not self._task.durations.allows(self._steps[action], duration, numbers):
                    return _inapplicable(action, f"cannot have the duration {duration}")
            for term, change in changes:
                if not isinstance(change, bool):
                    numbers[term] = change.new
                    if not self._task.is_within_type(term, change.new):
                        message = f"events at one time take {self._model.show(term)} out of bounds"
                        return Validity(Status.INVALID, message, Reason.MUTEX_CONFLICT)
        return Validity(Status.VALID, cost=run.trace.cost)

    def _mistimed(self, actions: Sequence[Timed]) -> Validity | None:
        ends: dict[Step, Fraction] = {}
        for start, action, duration in sorted(actions, key=lambda at: (at[0], at[2] or 0)):
            step = self._steps[action]
            if start < 0:
                return _inapplicable(action, "starts before time 0")
            if not self._task.durations.may_allow(step, duration):
                return _inapplicable(action, f"cannot have the duration {duration}")
            if start < ends.get(step, 0) and not self._task.problem.self_overlapping:
                return _inapplicable(action, "overlaps itself, which the problem does not allow")
            ends[step] = start + (duration or 0)
        return None

    def partially_ordered(self, plan: PartialOrderPlan) -> Validity:
        """Whether every order holds. One settles it if all actions that interfere are ordered."""
        graph = nx.DiGraph(plan.get_adjacency_list)
        if not nx.is_directed_acyclic_graph(graph):
            return Validity(Status.INVALID, "the plan's orderings form a cycle")
        order = list(nx.topological_sort(graph))
        if (first := self.ordered(order)).status == Status.INVALID:
            return first
        edges = net(self._model, [self._lines[action] for action in order]).edges
        after = _descendants(graph, order)
        loose = [(e.source, e.target) for e in edges if not after[e.source] >> e.target & 1]
        if not loose:
            return first
        work = FACTS_PER_REPLAY + len(self._model.init) + FACTS_PER_ACTION * len(order)
        others = chain(_reversals(order, after, loose), nx.all_topological_sorts(graph))
        for other in islice(others, max(ORDER_BUDGET // work, 10)):
            if (found := self.ordered(other)).status == Status.INVALID:
                return found._replace(message=f"in one order that the plan allows, {found.message}")
        if next(others, None) is None:
            return first
        one, other = (order[place] for place in loose[0])
        doubt = f"{one} and {other} interfere unordered, and there are too many orders to try"
        return Validity(Status.UNKNOWN, doubt)


def _descendants(graph: nx.DiGraph, order: list[ActionInstance]) -> list[int]:
    """For each place in the order, a bit for itself and for each place that must come later."""
    places = {action: place for place, action in enumerate(order)}
    after = [1 << place for place in range(len(order))]
    for place in reversed(range(len(order))):
        for successor in graph.successors(order[place]):
            after[place] |= after[places[successor]]
    return after


def _reversals(
    order: list[ActionInstance], after: list[int], pairs: list[tuple[int, int]]
) -> Iterator[list[ActionInstance]]:
    """The likeliest to fail: the second of a pair as early as can be, or the first as late."""
    places = range(len(order))
    for first, second in pairs:
        yield [order[at] for at in sorted(places, key=lambda at: not after[at] >> second & 1)]
        yield [order[at] for at in sorted(places, key=lambda at: after[first] >> at & 1)]


def _failing(action: ActionInstance | None, flaw: Flaw[Any]) -> Validity:
    fact = flaw.fact
    if flaw.broken and action:
        return _inapplicable(action, f"breaks a constraint: {fact}")
    if flaw.broken:
        message = f"the constraint {fact} is broken: {flaw.broken}"
        return Validity(Status.INVALID, message, Reason.UNSATISFIED_GOALS)
    if action is None:
        return Validity(Status.INVALID, f"the goal needs {fact}", Reason.UNSATISFIED_GOALS)
    return _inapplicable(action, f"needs {fact}")


def _inapplicable(action: ActionInstance, complaint: str) -> Validity:
    return Validity(Status.INVALID, f"{action} {complaint}", Reason.INAPPLICABLE_ACTION, action)

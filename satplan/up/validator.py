"""Judges sequential, time-triggered and partial-order plans with `satplan.validate`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

import networkx as nx
from unified_planning.engines import FailedValidationReason as Reason
from unified_planning.exceptions import UPUsageError
from unified_planning.plans import ActionInstance, PartialOrderPlan, Plan, PlanKind

from satplan.api.nets import net
from satplan.api.validating import validate
from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step, TimedLiteral
from satplan.plans.findings import Findings
from satplan.transforms.write_locks import written_twice
from satplan.up.translation import Translation

ORDER_BUDGET = 2_000_000
"""Initial facts to load, in all, while trying the orders of a partial-order plan."""
FACTS_PER_ACTION, FACTS_PER_REPLAY = 20, 500
"""What replaying one action costs, and what starting a replay costs, in the same unit."""
_OVER = Atom("time is over")

Timed: TypeAlias = tuple[Fraction, ActionInstance, Fraction | None]


class Valid(NamedTuple):
    cost: Fraction


class Invalid(NamedTuple):
    message: str
    reason: Reason | None = None
    action: ActionInstance | None = None
    """One that cannot run."""


class Unknown(NamedTuple):
    message: str


Verdict: TypeAlias = Valid | Invalid | Unknown


def instances_of(plan: Plan) -> list[ActionInstance]:
    """In an order that the plan allows, unless it has a cycle."""
    if plan.kind == PlanKind.SEQUENTIAL_PLAN:
        return list(plan.actions)
    if plan.kind == PlanKind.TIME_TRIGGERED_PLAN:
        return [instance for _, instance, _ in sorted(plan.timed_actions, key=lambda at: at[0])]
    if plan.kind != PlanKind.PARTIAL_ORDER_PLAN:
        raise UPUsageError(f"satplan cannot take a {plan.kind.name}")
    graph = nx.DiGraph(plan.get_adjacency_list)
    return list(nx.topological_sort(graph) if nx.is_directed_acyclic_graph(graph) else graph)


def verdict(task: Translation, plan: Plan) -> Verdict:
    steps = {}
    for instance in instances_of(plan):
        if (step := task.step(instance)) is None:
            return _inapplicable(instance, "is no action of this problem")
        steps[instance] = step
    judge = _Judge(task, steps)
    if plan.kind == PlanKind.TIME_TRIGGERED_PLAN:
        return judge.timed(plan.timed_actions)
    if task.model.temporal:
        raise UPUsageError("a temporal problem needs a time-triggered plan")
    if plan.kind == PlanKind.PARTIAL_ORDER_PLAN:
        return judge.partially_ordered(plan)
    return judge.ordered(plan.actions)


class _Judge:
    def __init__(self, task: Translation, steps: dict[ActionInstance, Step]) -> None:
        self._task, self._model, self._steps = task, task.model, steps
        self._lines = {instance: task.model.show_step(step) for instance, step in steps.items()}

    def ordered(self, actions: Sequence[ActionInstance]) -> Valid | Invalid:
        lines = [self._lines[action] for action in actions]
        findings = validate(self._model, lines).findings
        if (failure := findings.failure) and self._task.problem.trajectory_constraints:
            # The model tests a state only at the next action, but the last one is to blame.
            done = failure.at.position if failure.at else len(lines)
            upheld = replace(self._model, goal=self._task.always)
            if done and (broken := validate(upheld, lines[:done]).findings.failure):
                return _inapplicable(actions[done - 1], f"breaks a constraint: {broken.fact}")
        return _read(findings, actions)

    def timed(self, actions: Sequence[Timed]) -> Verdict:
        """Once the durations are right, only the order of the times matters.

        Their ranks stand in for them, so that no rounding or tolerance applies.
        """
        if fault := self._mistimed(actions):
            return fault
        times = {start + length for start, _, duration in actions for length in (0, duration or 0)}
        times |= {literal.time for literal in self._model.timed_literals}
        ranks = {time: rank for rank, time in enumerate(sorted(times))}
        lines = [
            f"{ranks[start]}: {self._lines[action]}"
            + (f" [{ranks[start + duration] - ranks[start]}]" if duration is not None else "")
            for start, action, duration in actions
        ]
        findings = validate(self._task.locked(_ranked(self._model, ranks)), lines).findings
        instances = [action for _, action, _ in actions]
        for _, first, second, contested, _ in findings.conflicts:
            if fact := written_twice(contested):
                one, other = (
                    instances[at.line - 1] if at.line else "a timed effect"
                    for at in (first, second)
                )
                return Invalid(f"{one} and {other} both set {fact} at once", Reason.MUTEX_CONFLICT)
        if findings.more_conflicts and not findings.failure:
            return Unknown("too many events coincide to compare them all")
        return _read(findings, instances)

    def _mistimed(self, actions: Sequence[Timed]) -> Invalid | None:
        ends: dict[Step, Fraction] = {}
        for start, action, duration in sorted(actions, key=lambda at: (at[0], at[2] or 0)):
            step = self._steps[action]
            if start < 0:
                return _inapplicable(action, "starts before time 0")
            if not self._task.durations.allows(step, duration):
                return _inapplicable(action, f"cannot have the duration {duration}")
            if start < ends.get(step, 0) and not self._task.problem.self_overlapping:
                return _inapplicable(action, "overlaps itself, which the problem does not allow")
            ends[step] = start + (duration or 0)
        return None

    def partially_ordered(self, plan: PartialOrderPlan) -> Verdict:
        """Every order must hold. One settles it if all actions that interfere are ordered."""
        graph = nx.DiGraph(plan.get_adjacency_list)
        if not nx.is_directed_acyclic_graph(graph):
            return Invalid("the plan's orderings form a cycle")
        order = list(nx.topological_sort(graph))
        if isinstance(first := self.ordered(order), Invalid):
            return first
        edges = net(self._model, [self._lines[action] for action in order]).edges
        after = _descendants(graph, order)
        loose = [(e.source, e.target) for e in edges if not after[e.source] >> e.target & 1]
        if not loose:
            return first
        work = FACTS_PER_REPLAY + len(self._model.init) + FACTS_PER_ACTION * len(order)
        others = chain(_reversals(order, after, loose), nx.all_topological_sorts(graph))
        for other in islice(others, max(ORDER_BUDGET // work, 10)):
            if isinstance(found := self.ordered(other), Invalid):
                return found._replace(message=f"in one order that the plan allows, {found.message}")
        if next(others, None) is None:
            return first
        one, other = (order[place] for place in loose[0])
        return Unknown(
            f"{one} and {other} interfere unordered, and there are too many orders to try"
        )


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


def _ranked(model: Model, ranks: dict[Fraction, int]) -> Model:
    """Temporal in any case, so that what has one time stamp happens at once."""
    literals = [at._replace(time=Fraction(ranks[at.time])) for at in model.timed_literals]
    return replace(
        model, timed_literals=(*literals, TimedLiteral(Fraction(len(ranks)), _OVER, True))
    )


def _read(findings: Findings, actions: Sequence[ActionInstance]) -> Valid | Invalid:
    """Line n of the plan that was judged is `actions[n - 1]`."""
    if (failure := findings.failure) is None:
        assert findings.cost is not None
        return Valid(findings.cost)
    if failure.at and failure.at.line:
        return _inapplicable(actions[failure.at.line - 1], f"needs {failure.fact}")
    return Invalid(f"the goal needs {failure.fact}", Reason.UNSATISFIED_GOALS)


def _inapplicable(action: ActionInstance, complaint: str) -> Invalid:
    return Invalid(f"{action} {complaint}", Reason.INAPPLICABLE_ACTION, action)

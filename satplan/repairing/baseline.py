"""The old plan in terms of the ground task, and how far another plan is from it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from satplan.analysis.pruning import restricted
from satplan.analysis.relaxation import UNREACHED, Relaxation
from satplan.analysis.scope import Scope
from satplan.grounding.bindings import Bindings
from satplan.grounding.grounder import Grounding
from satplan.grounding.rows import Ints, Rows
from satplan.model.formulas import Atom
from satplan.model.lifted import Step


class PlanDistance(NamedTuple):
    """The actions added and dropped. At the same total, the plan that adds less is shorter."""

    total: int
    added: int


class Baseline:
    """The old plan among the ground actions.

    Actions that a plan shows alike share a *label*. The old plan's labels come first.
    The scope is not pruned: an old action is worth keeping even if no goal needs it.
    """

    def __init__(self, grounding: Grounding, calls: Sequence[Atom]) -> None:
        self.scope = scope = Scope(grounding, grounding.task)
        numbers = {call: label for label, call in enumerate(dict.fromkeys(calls))}
        self.labels = labels_of(grounding, list(numbers))
        self.reachable = scope.action_layers < UNREACHED
        self.old_actions = ((self.labels < len(numbers)) & self.reachable).nonzero()[0]
        self.readings = Rows.grouped(self.labels[self.old_actions], self.old_actions, len(numbers))
        """For each old label, its reachable actions."""
        self.plan = [numbers[call] for call in calls if self.readings.lengths[numbers[call]]]
        """The labels of the old actions that may still run."""
        self.lost = len(calls) - len(self.plan)
        self.counts = np.bincount(
            np.array(self.plan, np.int64), minlength=len(numbers) + len(self.labels)
        )
        """How often `plan` has each label."""

    def change(self, actions: Sequence[int]) -> PlanDistance:
        added = (Counter(self.labels[list(actions)].tolist()) - Counter(self.plan)).total()
        dropped = self.lost + len(self.plan) - (len(actions) - added)
        return PlanDistance(added + dropped, added)

    def numbers(self, steps: Sequence[Step]) -> list[int]:
        """The ground actions of a plan of the task."""
        grounding = self.scope.grounding
        calls = list(dict.fromkeys(grounding.model.call(step) for step in steps))
        candidates = (labels_of(grounding, calls) < len(calls)).nonzero()[0].tolist()
        numbers = {grounding.step(action): action for action in candidates}
        return [numbers[step] for step in steps]

    def least_change(self) -> int:
        """The lost actions; and one more if the others fall short even if nothing is undone."""
        task = self.scope.task
        part = restricted(task, self.old_actions, task.goal, task.init)
        distances = Relaxation(part).explore(part.given)
        usable = distances.operator_layers[: part.action_count] < UNREACHED
        suffice = set(self.plan) <= set(self.labels[self.old_actions[usable]].tolist())
        return self.lost + int(
            not suffice or (distances.literal_layers[part.goal] >= UNREACHED).any()
        )


def labels_of(grounding: Grounding, calls: Sequence[Atom]) -> Ints:
    """For each ground action, the index of its call; or else a higher number of its own."""
    labels = len(calls) + np.arange(grounding.task.action_count)
    vocabulary = grounding.database.vocabulary
    by_name: dict[tuple[str, int], list[int]] = {}
    for index, call in enumerate(calls):
        by_name.setdefault(call.signature, []).append(index)
    for schema, action in enumerate(grounding.model.actions):
        pattern, instances = action.call, grounding.instances[schema]
        bindings = {
            index: binding
            for index in by_name.get(pattern.signature, ())
            if (binding := pattern.match(calls[index])) is not None
        }
        fitting = list(bindings)
        if fitting and instances.size:
            columns = {
                name: np.array([vocabulary.numbers[bindings[index][name]] for index in fitting])
                for name in bindings[fitting[0]]
            }
            wanted = Bindings(columns | {"#call": np.array(fitting)}, len(fitting))
            found = instances.numbered("#row").join(wanted, vocabulary.radix).columns
            labels[grounding.first_actions[schema] + found["#row"]] = found["#call"]
    return labels

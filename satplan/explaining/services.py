"""What each action of a plan with numbers does for a later one.

A causal link has one source, but many actions add up to a number, and the last of them may well
have worked against the comparison that reads it. So each change is weighed by itself.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import inf
from typing import NamedTuple

from satplan.explaining.explanation import Contribution, Service
from satplan.explaining.ranges import difference, wanted_signs
from satplan.model.formulas import Atom
from satplan.model.lifted import Model
from satplan.model.numeric import bound, function_terms
from satplan.plans.plan import Plan
from satplan.plans.replay import Link, replay
from satplan.semantics.actions import Revaluation
from satplan.semantics.arithmetic import Undefined, value_of


class _Reading(NamedTuple):
    """A use of a number: by a comparison with its terms' values then, or else by an effect."""

    user: int
    """The length of the plan for the goal."""
    link: Link | None = None
    values: Mapping[Atom, Fraction] = {}


class NumericServices:
    def __init__(self, model: Model, plan: Plan) -> None:
        self._model, self._end = model, len(plan.instances)
        trace = replay(model, plan.instances)
        self._changes, numbers = trace.changes, dict(model.functions)
        self._facts: defaultdict[int | None, list[Link]] = defaultdict(list)
        self._readings: defaultdict[Atom, list[_Reading]] = defaultdict(list)
        self._assigned: defaultdict[Atom, list[int]] = defaultdict(list)
        compared: defaultdict[int | None, list[Link]] = defaultdict(list)
        for link in trace.links:
            if link.fact.name in model.varying:
                compared[link.target].append(link)
            else:
                self._facts[link.source].append(link)
        for user in range(self._end + 1):
            for link in compared[user if user < self._end else None]:
                terms = model.comparisons[link.fact.name].given(link.fact.args).terms
                values = {term: numbers[term] for term in terms if term in numbers}
                for term in dict.fromkeys(model.numbers_read(link.fact)):
                    self._readings[term].append(_Reading(user, link, values))
            if user < self._end:
                self._note_effects(user, plan)
                numbers |= {term: change.new for term, change in self._revaluations(user)}
        for term in function_terms(model.metric):
            self._readings[term].append(_Reading(self._end))

    def of(self, position: int) -> Service | Contribution | None:
        """A fact for the goal, or else whatever is used first."""
        show, links = self._model.show, self._facts[position]
        users = [link.target for link in links]
        user = None if None in users else next(iter(users), None)
        facts = tuple(show(link.fact, link.positive) for link in links if link.target == user)
        found: list[Service | Contribution] = [Service(facts, user)] if facts else []
        if not (facts and user is None):
            found += filter(None, (self._use(position, *c) for c in self._revaluations(position)))
        return min(found, key=lambda each: inf if each.user is None else each.user, default=None)

    def _revaluations(self, position: int) -> Iterator[tuple[Atom, Revaluation]]:
        return (
            (t, change) for t, change in self._changes[position] if not isinstance(change, bool)
        )

    def _note_effects(self, user: int, plan: Plan) -> None:
        step = plan.instances[user]
        action, binding = self._model.actions[step.action], self._model.binding(step)
        changed = dict(self._revaluations(user))
        for update in action.updates:
            pattern = update.term.bind(binding)
            for term in changed:
                if (more := pattern.match(term)) is not None:
                    for source in function_terms(bound(update.value, binding | more)):
                        self._readings[source] += [_Reading(user)] * (source != term)
                    if not update.additive and update.term not in function_terms(update.value):
                        self._assigned[term].append(user)

    def _use(self, position: int, term: Atom, change: Revaluation) -> Contribution | None:
        """The first reading that the change favours, before an assignment wipes it out."""
        readings, assigned, show = self._readings[term], self._assigned[term], self._model.show
        last = next(iter(assigned[bisect_right(assigned, position) :]), self._end)
        for at in range(
            bisect_right(readings, position, key=lambda each: each.user), len(readings)
        ):
            user, link, values = readings[at]
            if user > last:
                break
            if link is None or self._favours(link, values, term, change):
                facts = (show(link.fact, link.positive),) if link else ()
                return Contribution(facts, user if user < self._end else None, show(term))
        return None

    def _favours(
        self, link: Link, values: Mapping[Atom, Fraction], term: Atom, change: Revaluation
    ) -> bool:
        """Whether the comparison would be false without the change, or nearer to it."""
        if change.old is None:
            return link.positive
        comparison = self._model.comparisons[link.fact.name].given(link.fact.args)
        without = {**values, term: values[term] - change.new + change.old}
        try:
            real, other = (value_of(difference(comparison), each, {}) for each in (values, without))
        except Undefined:
            return link.positive
        wanted = wanted_signs(comparison, link.positive)
        if wanted == {-1, 1}:
            return other == 0
        return real != other and (wanted == {0} or (1 if real > other else -1) in wanted)

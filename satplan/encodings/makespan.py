"""Two CP-SAT models that choose actions and their times: one exact, and one that bounds it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from ortools.sat.python import cp_model

from satplan.encodings.cpsat import HorizonModel
from satplan.encodings.timed import TimedTask
from satplan.grounding.rows import NONE
from satplan.model.components import reachable
from satplan.plans.plan import Plan

Values: TypeAlias = Callable[[cp_model.IntVar], int]


class OptionalInterval(NamedTuple):
    action: int
    chosen: cp_model.IntVar
    start: cp_model.IntVar


class MakespanModel:
    """Optional intervals within their capacities, which end soonest and by `deadline` ticks.

    With a `stretch`, each tick has that many parts, and what takes no time takes one part.
    """

    def __init__(
        self, timed: TimedTask, model: cp_model.CpModel, deadline: int, stretch: int | None
    ) -> None:
        self.model, self.stretch = model, stretch or 1
        self._timed = timed
        self._lengths = [n * stretch or 1 for n in timed.lengths] if stretch else timed.lengths
        self._latest = (deadline + 1) * self.stretch - 1
        self._end = self._moment()
        self._occurrences: list[OptionalInterval] = []
        model.minimize(self._end)

    def orders(self, value: Values) -> list[list[int]]:
        """The actions of a solution, in the orders that are worth trying as plans."""
        chosen = [each for each in self._occurrences if value(each.chosen)]
        return [self._by_start(chosen, value), [each.action for each in chosen]]

    def _by_start(self, chosen: Iterable[OptionalInterval], value: Values) -> list[int]:
        ordered = sorted(chosen, key=lambda each: (value(each.start), self._lengths[each.action]))
        return [each.action for each in ordered]

    def _moment(self) -> cp_model.IntVar:
        return self.model.new_int_var(0, self._latest, "")

    def _occurrence(self, action: int, chosen: cp_model.IntVar) -> OptionalInterval:
        self._occurrences.append(each := OptionalInterval(action, chosen, self._moment()))
        self._ends_by(each, self._end)
        return each

    def _ends_by(self, each: OptionalInterval, moment: cp_model.IntVar) -> None:
        finish = each.start + self._lengths[each.action]
        self.model.add(finish <= moment).only_enforce_if(each.chosen)

    def _capacities(self) -> None:
        """No more intervals at once than units; and so Σ duration ≤ units × makespan."""
        model, lengths = self.model, self._lengths
        runs = defaultdict(list)
        for action, chosen, start in self._occurrences:
            if length := lengths[action]:
                interval = model.new_optional_fixed_size_interval_var(start, length, chosen, "")
                runs[action].append((interval, chosen, length))
        for users, units in self._timed.pools:
            if held := [run for user in users for run in runs[user]]:
                intervals, choices, sizes = zip(*held, strict=True)
                if units == 1:
                    model.add_no_overlap(intervals)
                else:
                    model.add_cumulative(intervals, [1] * len(held), units)
                model.add(cp_model.LinearExpr.weighted_sum(choices, sizes) <= units * self._end)


class TimedSteps(MakespanModel):
    """Every plan whose net has at most `horizon` layers. Steps give the order, not the times."""

    def __init__(self, timed: TimedTask, steps: HorizonModel, horizon: int, deadline: int) -> None:
        # The slivers of all actions that take no time are together less than a tick.
        stretch = horizon * timed.lengths.count(0) + 1
        super().__init__(timed, steps.finished(horizon, NONE), deadline, stretch)
        self._layers = [
            {action: self._occurrence(action, chosen) for action, chosen in step.items()}
            for step in steps.actions[:horizon]
        ]
        for one, other in timed.exclusions:
            self._follow(one, other)
            if one != other:
                self._follow(other, one)
        self._capacities()

    def hint(self, plan: Plan) -> None:
        numbers, times = self._timed.scope.numbers, plan.schedule.times
        starts = {
            (step, numbers[plan.instances[place]]): times[place].earliest // self._timed.tick
            for step, layer in enumerate(plan.net.layers)
            for place in layer
        }
        for step, layer in enumerate(self._layers):
            for action, (_, chosen, start) in layer.items():
                self.model.add_hint(chosen, (step, action) in starts)
                self.model.add_hint(start, starts.get((step, action), 0) * self.stretch)

    def _follow(self, holders: Sequence[int], waiters: Sequence[int]) -> None:
        """a@t → end(a@t) ≤ free@t ≤ free@t+1 for a holder; b@t+1 → free@t ≤ start(b@t+1)."""
        free = None
        for layer, following in zip(self._layers, self._layers[1:], strict=False):
            if held := [layer[action] for action in holders if action in layer]:
                earlier, free = free, self._moment()
                if earlier is not None:
                    self.model.add(earlier <= free)
                for each in held:
                    self._ends_by(each, free)
            if free is not None:
                for _, chosen, start in (following[a] for a in waiters if a in following):
                    self.model.add(free <= start).only_enforce_if(chosen)


class FirstTimes(MakespanModel):
    """When each action first runs and each literal first holds, as if nothing were undone.

    Every plan of any length gives a solution that ends no later. A solution need not be a plan.
    """

    def __init__(self, timed: TimedTask, deadline: int) -> None:
        super().__init__(timed, cp_model.CpModel(), deadline, None)
        model, scope, relaxation = self.model, timed.scope, timed.scope.relaxation
        missing = scope.distances.literal_layers > 0
        self._goal = scope.task.goal[missing[scope.task.goal]].tolist()
        self._needs = relaxation.needs.where(missing[relaxation.needs.values]).lists()
        self._actions = relaxation.actions.tolist()
        wanted = (missing & relaxation.watched).nonzero()[0].tolist()
        self._first = {literal: (model.new_bool_var(""), self._moment()) for literal in wanted}
        for action in range(scope.task.action_count):
            self._occurrence(action, model.new_bool_var(""))
        self._operators = [self._operator(number) for number in range(len(self._needs))]
        self._supports = {literal: self._support(literal) for literal in wanted}
        for reached, since in map(self._first.__getitem__, self._goal):
            model.add_bool_and([reached])
            model.add(since <= self._end)
        self._capacities()

    def orders(self, value: Values) -> list[list[int]]:
        """Only the actions that the goal rests on."""

        def supplier(literal: int) -> int:
            return next(number for number, gives in self._supports[literal].items() if value(gives))

        used = reachable(map(supplier, self._goal), lambda user: map(supplier, self._needs[user]))
        actions = {self._actions[operator] for operator in used if operator < len(self._actions)}
        return [self._by_start((self._occurrences[action] for action in sorted(actions)), value)]

    def _operator(self, number: int) -> tuple[cp_model.IntVar, cp_model.LinearExpr]:
        """used(o) → reached(l) ∧ since(l) ≤ start(o), for each need. Returns used(o) and its end.

        A conditional effect may first fire in a later run of its action. A rule takes no time.
        """
        model, length = self.model, 0
        if number < len(self._occurrences):
            _, used, start = self._occurrences[number]
        else:
            used, start = model.new_bool_var(""), self._moment()
        if number < len(self._actions):
            action, chosen, first_start = self._occurrences[self._actions[number]]
            length = self._lengths[action]
            if number != action:
                model.add_implication(used, chosen)
                model.add(first_start <= start).only_enforce_if(used)
        for reached, since in map(self._first.__getitem__, self._needs[number]):
            model.add_implication(used, reached)
            model.add(since <= start).only_enforce_if(used)
        return used, start + length

    def _support(self, literal: int) -> dict[int, cp_model.IntVar]:
        """reached(l) → one gives(o, l); gives(o, l) → used(o) ∧ end(o) ≤ since(l)."""
        model, (reached, since) = self.model, self._first[literal]
        achievers = self._timed.scope.relaxation.achievers[literal].tolist()
        supports = {operator: model.new_bool_var("") for operator in achievers}
        for operator, gives in supports.items():
            used, end = self._operators[operator]
            model.add_implication(gives, used)
            model.add(end <= since).only_enforce_if(gives)
        model.add_exactly_one([~reached, *supports.values()])
        model.add(since >= min(int(self._timed.earliest[literal]), self._latest))
        if achievers:
            self._landmarks(literal, achievers)
        return supports

    def _landmarks(self, literal: int, achievers: list[int]) -> None:
        """What every achiever needs comes first. Implied, but it bounds before any is chosen."""
        reached, since = self._first[literal]
        acting = max(achievers) < len(self._actions)
        gap = min(self._lengths[self._actions[number]] for number in achievers) if acting else 0
        for need in sorted(set.intersection(*({*self._needs[number]} for number in achievers))):
            self.model.add_implication(reached, self._first[need][0])
            self.model.add(self._first[need][1] + gap <= since).only_enforce_if(reached)

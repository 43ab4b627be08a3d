"""The bounded-horizon model in CP-SAT's own idiom, with the same steps as the ∀-step encoding."""

from collections.abc import Iterable, Sequence
from math import inf

import numpy as np
from ortools.sat.python import cp_model

from satplan.analysis.intervals import Interval
from satplan.analysis.scope import Scope
from satplan.encodings.arithmetic import Arithmetic, Literal, Term, Values
from satplan.encodings.derived import cycles
from satplan.encodings.forall import prevailing, shared_resources, unimplied_exclusions
from satplan.encodings.transition import overriding_adds
from satplan.grounding.numbers import Assignment, Form, Numbers, Rounded
from satplan.grounding.rows import Ints

MAX_EXACT = 2**53
"""CP-SAT compares objective values as doubles."""
BASE = 2**24


def sum_in_digits(
    model: cp_model.CpModel, variables: list[cp_model.IntVar], prices: list[int]
) -> list[cp_model.LinearExprT]:
    """A weighted sum of any size, as digits to minimise in turn: the most significant first.

    Mostly one is enough. Further ones come from long addition, with a carry for each column.
    """
    digits: list[cp_model.LinearExprT] = []
    carry: cp_model.IntVar | int = 0
    most_carried = 0
    while sum(prices) + most_carried >= MAX_EXACT:
        column, prices = [price % BASE for price in prices], [price // BASE for price in prices]
        total = cp_model.LinearExpr.weighted_sum(variables, column) + carry
        most_carried = (sum(column) + most_carried) // BASE
        digit, carry = model.new_int_var(0, BASE - 1, ""), model.new_int_var(0, most_carried, "")
        model.add(total == digit + BASE * carry)
        digits.append(digit)
    return [cp_model.LinearExpr.weighted_sum(variables, prices) + carry, *reversed(digits)]


def _self_compatible(scope: Scope) -> dict[int, set[int]]:
    """The actions with increases that may share a step with themselves, and what each bears on."""
    if (numbers := scope.task.numbers) is None:
        return {}
    reads, adds, deletes, uses, capacities, *_ = scope.locks
    writes = adds.union(deletes)
    clashes = reads.count(writes.contains(reads.owners, reads.values))
    clashes += adds.count(deletes.contains(adds.owners, adds.values))
    clashes += uses.count(capacities[uses.values] == 1)
    actions = [a for a in (clashes == 0).nonzero()[0].tolist() if numbers.updates[a]]
    variables = range(len(numbers.init) if actions else 0)
    sources = [numbers.read_by([Form(0, ((variable, 1),))]) for variable in variables]
    changed = {
        action: {update.variable for update in numbers.updates[action]} for action in actions
    }
    return {a: {v for v in variables if changed[a] & sources[v]} for a in actions}


class HorizonModel:
    """Grows a step at a time. A state is a list with a model literal for each task literal."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.task = task = scope.task
        self.model = cp_model.CpModel()
        self.actions: list[dict[int, cp_model.IntVar]] = []
        """For each step, the variables of the actions that may apply by then."""
        self._states: list[list[Literal]] = []
        self._true = self.model.new_bool_var("true")
        self.model.add_bool_or([self._true])
        self._first_use = scope.action_layers
        self._first_change = scope.change_layers.tolist()
        self._groups = scope.mutexes.cliques.lists() if scope.mutexes else []
        self._preconditions = task.preconditions.lists()
        self._prevailing = prevailing(task).lists()
        self._conditions = task.conditions.lists()
        self._rivals = overriding_adds(task).lists()
        sides = (side.lists() for side in unimplied_exclusions(scope))
        self._exclusions = list(zip(*sides, strict=True))
        self._resources = shared_resources(scope.locks, repeats=task.numbers is not None)
        self._on_cycle, self._cycle_sizes = cycles(task, task.rule_heads, task.rule_bodies)
        self.arithmetic: Arithmetic | None = None
        self._values: list[Values] = []
        self.counts: list[dict[int, cp_model.IntVar]] = []
        """For each step, how often it has each of those actions."""
        self.max_count = 1
        self._repeatable = _self_compatible(scope)
        self._saturated: list[cp_model.IntVar] = []
        """Each says that a step has some action more often than `max_count`."""
        self._unknown: dict[int, Literal] = {}
        """For a variable that such an action bears on: whether one has, by the latest step."""
        if task.numbers:
            self.max_count = task.numbers.repeats(task.numbers.init) if self._repeatable else 1
            bounds = list(scope.bounds)
            for variable in set[int]().union(*self._repeatable.values()):
                bounds[variable] = Interval(-inf, inf)
            self.arithmetic = Arithmetic(self.model, task.numbers, bounds)
            self._values.append(self.arithmetic.start(task.numbers.init))
        self._add_state()

    @property
    def exact(self) -> bool:
        return self.arithmetic is None or self.arithmetic.exact

    def extend(self) -> None:
        time = len(self.actions)
        possible = (self._first_use <= time).nonzero()[0].tolist()
        actions = {action: self.model.new_bool_var(f"a{action}@{time}") for action in possible}
        self.actions.append(actions)
        self.counts.append(actions | self._repeat(actions))
        if self.arithmetic:
            self._updates(self.arithmetic, actions)
        self._add_state()
        self._frame_axioms(self._effects(actions))
        self._interference(actions)

    def finished(self, horizon: int, hinted: Ints, relaxed: bool = False) -> cp_model.CpModel:
        """A copy that asks for the goal at the horizon.

        If `relaxed`, any number of repeats counts, and what they bear on may have any value.
        """
        self._reach(horizon)
        model = self.model.clone()
        model.add_bool_and([self._states[horizon][literal] for literal in self.task.goal.tolist()])
        if self._saturated and not relaxed:
            model.add_bool_and([~saturated for saturated in self._saturated])
        steps = self.actions[:horizon]
        model.add_bool_and(
            [~variable for step in self.actions[horizon:] for variable in step.values()]
        )
        for action in hinted.tolist():
            if (time := self._first_use[action]) < horizon:
                model.add_hint(steps[time][action], True)
        return model

    def metric(self, horizon: int) -> list[cp_model.LinearExprT]:
        """What to minimise at the horizon, if it is no sum of the actions' weights."""
        self._reach(horizon)
        metric = self.task.numbers.metric if self.task.numbers else None
        return [] if metric is None else [self._values[horizon].of(metric).expression]

    def priced(self, horizon: int, weights: Ints) -> tuple[list[cp_model.IntVar], list[int]]:
        """The action variables of a finished model, and the weight of each."""
        steps = self.counts[:horizon]
        prices = [int(weights[action]) for step in steps for action in step]
        if self._repeatable and sum(prices) * self.max_count >= MAX_EXACT:
            raise Rounded
        return [variable for step in steps for variable in step.values()], prices

    def _reach(self, horizon: int) -> None:
        while len(self.actions) < horizon:
            self.extend()

    def _add_state(self) -> None:
        time, state = len(self._states), list[Literal]()
        for fact in range(self.task.fact_count):
            holds: Literal
            if fact >= self.task.state_size or self._first_change[fact] <= time:
                holds = self.model.new_bool_var(f"f{fact}@{time}")
            else:
                holds = self._true if self.task.init[fact] else ~self._true
            state += [holds, ~holds]
        self._states.append(state)
        for group in self._groups:
            self.model.add_at_most_one([state[2 * fact] for fact in group])
        if self.arithmetic:
            self._compare(self.arithmetic.numbers, state)
        if len(self.task.strata):
            self._derive(state)

    def _compare(self, numbers: Numbers, state: list[Literal]) -> None:
        """A comparison's fact holds exactly if its margin is at least 0."""
        for fact, comparison in enumerate(numbers.comparisons, self.task.state_size):
            margin, read = self._values[-1].margin(comparison), numbers.inputs(comparison.form)
            known = [~self._unknown[variable] for variable in read if variable in self._unknown]
            self.model.add(margin.expression >= 0).only_enforce_if(state[2 * fact], *known)
            self.model.add(margin.expression < 0).only_enforce_if(state[2 * fact + 1], *known)

    def _repeat(self, actions: dict[int, cp_model.IntVar]) -> dict[int, cp_model.IntVar]:
        """The counts of the actions that may share a step with themselves."""
        model, counts = self.model, {}
        causes: dict[int, list[Literal]] = {v: [was] for v, was in self._unknown.items()}
        for action in self._repeatable.keys() & actions.keys():
            counts[action] = count = model.new_int_var(0, self.max_count, "")
            model.add(count >= actions[action])
            model.add(count <= self.max_count * actions[action])
            self._saturated.append(saturated := model.new_bool_var(""))
            model.add_implication(saturated, actions[action])
            for variable in self._repeatable[action]:
                causes.setdefault(variable, []).append(saturated)
        for variable, options in causes.items():
            self._unknown[variable] = unknown = model.new_bool_var("")
            model.add_bool_or([~unknown, *options])
        return counts

    def _updates(self, arithmetic: Arithmetic, actions: dict[int, cp_model.IntVar]) -> None:
        """Every numeric effect reads the values before the step."""
        firing: list[tuple[Assignment, Literal | Term]] = []
        for action, chosen in actions.items():
            for update in arithmetic.numbers.updates[action]:
                fires = self._fires(chosen, update.condition, self._states[-1])
                if action in self._repeatable:
                    count = Term(self.counts[-1][action], 0, self.max_count)
                    count = (
                        count if fires is chosen else arithmetic.choice(fires, count, Term.of(0))
                    )
                    firing.append((update, count))
                else:
                    firing.append((update, fires))
        self._values.append(self._values[-1].after(firing))

    def _effects(self, actions: dict[int, cp_model.IntVar]) -> list[list[Literal]]:
        """a enforces its preconditions and effects. Returns what may give each literal."""
        model, effects = self.model, self.task.effects
        before, after = self._states[-2:]
        causes: list[list[Literal]] = [[] for _ in range(2 * self.task.state_size)]
        starts, given = [*effects.starts.tolist(), len(effects.values)], effects.values.tolist()
        for action, chosen in actions.items():
            own = range(starts[action], starts[action + 1])
            fires = {
                effect: self._fires(chosen, self._conditions[effect], before) for effect in own
            }
            enforced = [before[literal] for literal in self._preconditions[action]]
            enforced += [after[literal] for literal in self._prevailing[action]]
            for effect, trigger in fires.items():
                causes[given[effect]].append(trigger)
                if trigger is chosen and not self._rivals[effect]:
                    enforced.append(after[given[effect]])
                else:
                    rivals = [fires[rival] for rival in self._rivals[effect]]
                    model.add_bool_or([after[given[effect]], *rivals]).only_enforce_if(trigger)
            model.add_bool_and(enforced).only_enforce_if(chosen)
        return causes

    def _fires(self, chosen: Literal, condition: Sequence[int], state: list[Literal]) -> Literal:
        if not condition:
            return chosen
        parts = [chosen, *(state[literal] for literal in condition)]
        fires = self.model.new_bool_var("")
        self.model.add_bool_and(parts).only_enforce_if(fires)
        self.model.add_bool_or([fires]).only_enforce_if(parts)
        return fires

    def _frame_axioms(self, causes: list[list[Literal]]) -> None:
        """l′ enforces l or a cause of l."""
        before, after = self._states[-2:]
        for literal, options in enumerate(causes):
            if before[literal] is not after[literal]:
                self.model.add_bool_or([~after[literal], before[literal], *options])

    def _interference(self, actions: dict[int, cp_model.IntVar]) -> None:
        """For each lock, at most one of: its sharers on one side, on the other, a sole holder."""

        def present(members: Iterable[int]) -> list[Literal]:
            return [actions[member] for member in members if member in actions]

        for left, alone, right in self._exclusions:
            sides = [side for side in (present(left), present(right)) if side]
            holders = present(alone)
            if len(sides) + len(holders) > 1:
                self.model.add_at_most_one(holders + [self._any(side) for side in sides])
        for users, capacity in self._resources:
            counts = [self.counts[-1][user] for user in users.tolist() if user in actions]
            self.model.add(cp_model.LinearExpr.sum(counts) <= capacity)

    def _any(self, literals: list[Literal]) -> Literal:
        if len(literals) == 1:
            return literals[0]
        some = self.model.new_bool_var("")
        self.model.add_bool_and([~literal for literal in literals]).only_enforce_if(~some)
        return some

    def _derive(self, state: list[Literal]) -> None:
        """A derived fact holds if a body does, and only by a body of lower rank on any cycle."""
        task, model, bodies = self.task, self.model, self.task.rule_bodies
        ranks = {
            fact: model.new_int_var(0, int(self._cycle_sizes[fact]) - 1, "")
            for fact in np.unique(bodies.values[self._on_cycle] >> 1).tolist()
        }
        options: dict[int, list[Literal]] = {f: [] for f in range(task.given_size, task.fact_count)}
        looping = bodies.where(self._on_cycle).lists()
        for head, body, loop in zip(task.rule_heads.tolist(), bodies.lists(), looping, strict=True):
            parts = [state[literal] for literal in body]
            model.add_bool_or([state[2 * head]]).only_enforce_if(parts)
            options[head].append(applies := model.new_bool_var(""))
            model.add_bool_and(parts).only_enforce_if(applies)
            for literal in loop:
                model.add(ranks[literal >> 1] < ranks[head]).only_enforce_if(applies)
        for head, ways in options.items():
            model.add_bool_or(ways).only_enforce_if(state[2 * head])

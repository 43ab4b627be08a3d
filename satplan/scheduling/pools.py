"""The resources of a ground task, and what each action takes of them and when.

A fact that is taken at a start and given back at the end is a unary resource. A number that only
moves by fixed amounts, and is only held against fixed bounds, is one resource for each kind of
bound: cumulative where it is given back, and a reservoir where it is used up and refilled.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Sequence, Set
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise
from math import lcm
from typing import NamedTuple

import numpy as np

from satplan.analysis.timestamps import END, HOLD, PARTS, START
from satplan.analysis.timing import Timing
from satplan.grounding.bindings import UNIT
from satplan.grounding.grounder import Grounding
from satplan.grounding.locks import find_locks
from satplan.grounding.numbers import Number
from satplan.grounding.rows import Bools, Ints, joined, locate, marked
from satplan.model.formulas import Signature, occurrences
from satplan.model.lifted import Model, Step
from satplan.model.numeric import function_terms
from satplan.scheduling.compressed import EventTiming
from satplan.scheduling.tabled import TableTiming
from satplan.semantics.actions import Interpreter, Unmet
from satplan.semantics.interference import ADDS, DELETES, READS, conflict
from satplan.semantics.resources import holdings


class Use(NamedTuple):
    """An amount of a resource that is held for some ticks after a start. Below 0, it is given."""

    resource: int
    amount: int
    begin: int
    end: int | None
    """None is for good."""


class Demands(NamedTuple):
    """The uses of some actions. Those of one action and one resource do not overlap."""

    uses: list[tuple[Use, ...]]
    capacities: list[int]
    necessary: bool
    """Whether every valid plan keeps to them, whatever other actions it has."""


class _Touch(NamedTuple):
    """How an action touches a lock."""

    reads: list[bool]
    writes: list[bool]
    """These two are by part."""


_Takes = list[tuple[int, Number]]
"""Ticks after a start, and what is taken then."""
_Resource = tuple[Number, dict[int, _Takes]]
"""Its capacity, and what each run takes."""


class Pools(ABC):
    """The resource pools of a task. `model` is as written; `is_pooled` marks the unary ones."""

    def __init__(self, timing: Timing, model: Model, is_pooled: Bools) -> None:
        self._timing, self._whole = timing, timing.scope.grounding.task
        grounding, keys = timing.scope.grounding, timing.locks.keys
        vocabulary = grounding.database.vocabulary
        self.is_pooled = is_pooled
        """For each lock, whether the uses stand for it."""
        self._variables: dict[int, int] = {}
        """For the lock of each pooled number, its variable before the task was pruned."""
        numbers = self._whole.numbers
        self.origins: set[int] = set()
        """Of those variables, as `Numbers.origins` has them."""
        for variable in self._pooled_variables(_counters(model)):
            assert numbers
            term = grounding.terms[numbers.origins[variable]]
            self.origins.add(numbers.origins[variable])
            if (lock := int(locate(keys, vocabulary.keys([term], UNIT)[0])[0])) >= 0:
                self.is_pooled[lock], self._variables[lock] = True, variable

    @cached_property
    def are_exclusive(self) -> bool:
        """Whether all that take a unary resource need it. Any other could free it too soon."""
        return True

    def stands_for(self, stamp: int) -> bool:
        """Whether the uses take the place of the order that this timestamp gives."""
        return bool(self.is_pooled[stamp >> 2])

    def demands(self, runs: Sequence[tuple[int, int]], gap: int) -> Demands:
        """The demands of these actions, each given with its length."""
        self._necessary, self._runs, self._gap = True, runs, gap
        resources = self._resources()
        uses, capacities = [list[Use]() for _ in runs], list[int]()
        for capacity, takes in resources:
            amounts = (amount for own in takes.values() for _, amount in own)
            scale = lcm(capacity.denominator, *(amount.denominator for amount in amounts))
            for run, changes in takes.items():
                uses[run] += _steps(len(capacities), changes, scale)
            capacities.append(int(capacity * scale))
        return Demands(list(map(tuple, uses)), capacities, self._necessary)

    @abstractmethod
    def _resources(self) -> list[_Resource]:
        """The resources that the runs use."""

    @abstractmethod
    def _changes(self, run: int, variable: int, way: int) -> tuple[Number, Number]:
        """What an action adds to `way` times the variable at its start, and at its end."""

    def _total(self, run: int, variable: int) -> Number:
        assert self._whole.numbers
        updates = self._whole.numbers.updates[self._origin(run)]
        return sum(each.value.constant for each in updates if each.variable == variable)

    def _level(self, lock: int, way: int, users: dict[int, _Touch]) -> _Resource | None:
        """The room between `way` times the number and the lowest that any user leaves it."""
        numbers, variable = self._whole.numbers, self._variables[lock]
        assert numbers
        least = {run: self._least(run, variable, way) for run in users}
        bounds = {run: bound for run, bound in least.items() if bound is not None}
        if not bounds:
            return None
        changes = {run: self._changes(run, variable, way) for run in users}
        taken = {run: -sum(min(each, 0) for each in changes[run]) for run in users}
        initial = way * numbers.init[variable]
        floor = min(initial, *(bound - taken[run] for run, bound in bounds.items()))
        is_tested = any(reads[START] or reads[END] for reads, _ in users.values())
        self._necessary &= all(way * u.value.constant <= 0 for _, u in numbers.writers[variable])
        gap, takes = self._gap * is_tested, dict[int, _Takes]()
        for run, (reads, _) in users.items():
            length, (early, late) = self._runs[run][1], changes[run]
            spare = bounds[run] - floor - taken[run] if run in bounds else 0
            checked = run in bounds and late >= 0 and reads[START] == is_tested
            self._necessary &= not spare and (checked or not taken[run])
            takes[run] = [
                (0, taken[run] + spare),
                (gap, -max(early, 0)),
                (length + gap, -max(late, 0)),
            ]
            takes[run].append((length * any(reads[START + 1 :]) + gap, -spare))
        return initial - floor, takes

    def _least(self, run: int, variable: int, way: int) -> Number | None:
        """What an action needs `way` times the variable to be, just before its start."""
        task, numbers = self._whole, self._whole.numbers
        assert numbers
        needs = task.preconditions[self._origin(run)] >> 1
        places = (needs[needs >= task.state_size] - task.state_size).tolist()
        forms = [numbers.comparisons[at].form for at in places if at < len(numbers.comparisons)]
        factors = ((dict(form.terms).get(variable, 0) * way, form.constant) for form in forms)
        return max(
            (-(constant // factor) for factor, constant in factors if factor > 0), default=None
        )

    def _origin(self, run: int) -> int:
        return int(self._timing.scope.task.action_origins[self._runs[run][0]])

    def _pooled_variables(self, counters: set[Signature]) -> list[int]:
        """The variables of these functions that are compared only in preconditions, and alone."""
        task, numbers = self._whole, self._whole.numbers
        if numbers is None or not counters or not numbers.exact:
            return []
        triggers = [n for own in numbers.updates for each in own for n in each.condition]
        others = joined(
            [task.rule_bodies.values, task.conditions.values, np.array(triggers, np.int64)]
        )
        indirect, direct = (
            set((others >> 1).tolist()),
            set((task.preconditions.values >> 1).tolist()),
        )
        spoilt: set[int] = set()
        for fact, (form, _) in enumerate(numbers.comparisons, task.state_size):
            is_simple = len(form.terms) == 1 and form.terms[0][0] < len(numbers.init)
            if fact in indirect or (fact in direct and not is_simple):
                spoilt |= numbers.inputs(form)
        terms = self._timing.scope.grounding.terms
        return [
            variable
            for variable, origin in enumerate(numbers.origins)
            if terms[origin].signature in counters and variable not in spoilt
        ]


class EventPools(Pools):
    def __init__(self, timing: EventTiming) -> None:
        model = timing.compression.snaps.temporal
        unary = {h.resource.signature for own in holdings(model) for h in own if h.amount is None}
        super().__init__(timing, model, _having(timing.scope.grounding, timing.locks.keys, unary))
        self._parts, self._unaries = timing.parts, unary
        self._run = Interpreter(timing.parts) if self._variables else None
        self._starts: dict[int, dict[Hashable, Fraction]] = {}

    def _resources(self) -> list[_Resource]:
        runs = self._runs
        touches: defaultdict[int, dict[int, _Touch]] = defaultdict(dict)
        rows = (
            PARTS * np.array([a for a, _ in runs], np.int64)[:, None] + np.arange(PARTS)
        ).ravel()
        for way, locks in enumerate(self._timing.locks[:3]):
            own = locks.take(rows)
            own = own.where(self.is_pooled[own.values])
            for row, lock in zip(own.owners.tolist(), own.values.tolist(), strict=True):
                touch = touches[lock].setdefault(row // PARTS, _Touch([False] * 3, [False] * 3))
                touch[way > 0][row % PARTS] = True
        resources: list[_Resource] = []
        for lock, users in touches.items():
            if lock not in self._variables:
                resources.append((1, {run: self._unary(run, each) for run, each in users.items()}))
                continue
            resources += filter(None, (self._level(lock, way, users) for way in (1, -1)))
            if self._timing.calendars.windows:
                resources.append((len(users), self._instants(users)))
        return resources

    def _unary(self, run: int, touch: _Touch) -> _Takes:
        """An action that only tests it holds it for that time, so two such do not overlap."""
        reads, writes = touch
        self._necessary &= reads[START] and writes[START]
        length, lasts = self._runs[run][1], any(writes) or any(reads[START + 1 :])
        first = 0 if any(writes) or any(reads[:END]) else length
        return [(first, 1), (length * lasts + self._gap, -1)]

    @cached_property
    def are_exclusive(self) -> bool:
        grounding, locks = self._timing.scope.grounding, self._timing.locks
        if self._timing.scope.task.action_count < self._whole.action_count:
            locks = find_locks(grounding, self._whole, self._parts)
        is_unary = _having(grounding, locks.keys, self._unaries)
        read, *written = (
            (rows.owners * len(is_unary) + rows.values)[
                (rows.owners % PARTS == START) & is_unary[rows.values]
            ]
            for rows in locks[:3]
        )
        return bool(np.isin(joined(written), read).all())

    def _instants(self, users: dict[int, _Touch]) -> dict[int, _Takes]:
        """A start that tests and changes a number keeps a gap to every other change.

        Where no window could be missed for it, that is left to the STN.
        """
        found: dict[int, _Takes] = {}
        for run, (reads, writes) in users.items():
            length, gap, alone = self._runs[run][1], self._gap, reads[START] and writes[START]
            found[run] = [(0, len(users)), (gap, -len(users))] * alone
            found[run] += [(length, 1), (length + gap, -1)] * (writes[END] and length >= gap)
        return found

    def _changes(self, run: int, variable: int, way: int) -> tuple[Number, Number]:
        grounding, numbers, origin = (
            self._timing.scope.grounding,
            self._whole.numbers,
            self._origin(run),
        )
        assert numbers and self._run
        if origin not in self._starts:
            schema, objects = grounding.step(origin)
            found = self._run.revaluations(Step(PARTS * schema + START, objects))
            pairs = () if isinstance(found, Unmet) else found.items()
            self._starts[origin] = {term: new - (old or 0) for term, (old, new) in pairs}
        term = grounding.terms[numbers.origins[variable]]
        early = self._starts[origin].get(term, 0) * numbers.scales[variable]
        return way * early, way * (self._total(run, variable) - early)


class TablePools(Pools):
    """What a table says that actions use; and facts that they need and give back, and numbers."""

    def __init__(self, timing: TableTiming) -> None:
        locks, grounding = timing.locks, timing.scope.grounding
        count = len(locks.keys)
        read, added = (rows.owners * count + rows.values for rows in locks[:2])
        given_back = np.intersect1d(read, added)
        is_pooled = marked(given_back % max(count, 1), count)
        is_pooled[timing.fact_locks[timing.fact_locks >= 0]] = False
        is_pooled &= ~_having(grounding, locks.keys, grounding.model.updated)
        super().__init__(timing, grounding.model, is_pooled)

    def stands_for(self, stamp: int) -> bool:
        return stamp & 3 == HOLD or super().stands_for(stamp)

    def _resources(self) -> list[_Resource]:
        locks, actions = self._timing.locks, np.array([a for a, _ in self._runs], np.int64)
        holders: defaultdict[int, dict[int, int]] = defaultdict(dict)
        uses = locks.uses.take(actions)
        for run, resource in zip(uses.owners.tolist(), uses.values.tolist(), strict=True):
            holders[resource][run] = 1
        found = [self._held(int(locks.capacities[at]), own) for at, own in holders.items()]
        modes: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for mode, rows in zip((READS, ADDS, DELETES), locks[:3], strict=True):
            own = rows.take(actions)
            own = own.where(self.is_pooled[own.values])
            for run, lock in zip(own.owners.tolist(), own.values.tolist(), strict=True):
                modes[lock][run] = modes[lock].get(run, 0) | mode
        for lock, users in modes.items():
            # An action that touches it in two ways overlaps no other that touches it.
            if alone := {run for run, mode in users.items() if conflict(mode, mode)}:
                room = max(len(users) - len(alone), 1)
                found.append(self._held(room, {r: room if r in alone else 1 for r in users}))
            if lock in self._variables:
                touches = {
                    run: _Touch([bool(mode & READS)] * PARTS, [mode != READS] * PARTS)
                    for run, mode in users.items()
                }
                found += filter(None, (self._level(lock, way, touches) for way in (1, -1)))
        return found

    def _held(self, capacity: int, amounts: dict[int, int]) -> _Resource:
        return capacity, {r: [(0, n), (self._runs[r][1], -n)] for r, n in amounts.items()}

    def _changes(self, run: int, variable: int, way: int) -> tuple[Number, Number]:
        """No action that reads it runs meanwhile, so a loss may come first and a gain last."""
        total = way * self._total(run, variable)
        return min(total, 0), max(total, 0)


def pools_of(timing: EventTiming | TableTiming) -> Pools:
    return EventPools(timing) if isinstance(timing, EventTiming) else TablePools(timing)


def _having(grounding: Grounding, keys: Ints, signatures: Set[Signature]) -> Bools:
    parts = grounding.database.vocabulary.split(keys)
    kinds = [np.full(size, signature in signatures) for signature, _, size in parts]
    return np.concatenate([np.zeros(0, bool), *kinds])


def _counters(model: Model) -> set[Signature]:
    """The functions that move by fixed amounts, and that no effect or duration computes with."""
    spoilt = {literal.atom.signature for literal in model.timed_literals}
    for action in model.actions:
        values = [*action.duration_bounds, *(update.value for update in action.all_updates)]
        spoilt |= {term.signature for value in values for term in function_terms(value)}
        for term, value, additive, _, condition in action.all_updates:
            is_sure = all(model.is_static(each.atom) for each in occurrences(condition))
            spoilt |= (
                set() if additive and is_sure and not model.varies(value) else {term.signature}
            )
    return set(model.updated - spoilt)


def _steps(resource: int, takes: _Takes, scale: int) -> list[Use]:
    """What is held between one change and the next."""
    changes: defaultdict[int, int] = defaultdict(int)
    for time, amount in takes:
        changes[time] += int(amount * scale)
    times = sorted(time for time, amount in changes.items() if amount)
    held = accumulate(changes[time] for time in times)
    spans = pairwise([*times, None])
    return [
        Use(resource, amount, a or 0, b)
        for amount, (a, b) in zip(held, spans, strict=True)
        if amount
    ]

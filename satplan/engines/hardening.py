"""Good plans for soft goals: they are made hard, the weightiest first, for as long as they fit.

A heuristic sees a hard goal far better than the price of giving one up.
"""

from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import count
from random import Random

from satplan.analysis.action_elimination import trimmed
from satplan.analysis.dead_ends import with_dead_ends_barred
from satplan.analysis.pruning import restricted
from satplan.analysis.relaxation import UNREACHED
from satplan.analysis.scope import Scope, Unsolvable
from satplan.engines.context import Context, Engine
from satplan.engines.inline import LEAST_TIMED_ALLOWANCE
from satplan.engines.inner import inner_context, led_back
from satplan.engines.interleaving import interleaved, limited, until
from satplan.engines.ledger import Score, Verdict
from satplan.engines.portfolio import run
from satplan.engines.search import SEARCH_DELAY, watched
from satplan.grounding.numbers import Rounded
from satplan.grounding.rows import Ints, distinct, joined
from satplan.grounding.simulator import to_facts
from satplan.model.formulas import all_of, substituted
from satplan.model.lifted import Model, Step
from satplan.model.request import Measure
from satplan.plans.plan import Plan, checked_plan
from satplan.semantics.snap import FREE
from satplan.semantics.soft_goals import wanted
from satplan.semantics.trajectory import PreferenceInstance
from satplan.transforms.soft_goals import counted_instances, probed, without_preferences

TRY_PRICE, PRICE_PER_LITERAL, PRICE_PER_ACTION = 3_000, 0.3, 800
"""Microseconds of a try that no engine counts: its analyses, and the replays of its plan."""
MUTEX_PRICE_PER_LITERAL = 15
"""The same, for the mutexes that a search for a cheaper plan works out."""
FIRST_ALLOWANCE, ALLOWANCE_PER_LITERAL, GROWTH = 20_000, 2, 1.3
"""Microseconds for one set of goals, which grow with each round."""
LOADING_SHARE = 10
"""The search makes far better tries than SAT, which has only the time that a small task takes."""
MAX_IN_VAIN = 3
"""Tries in a row that find nothing, after which the goals chosen so far get the blame."""
FRESH_ROUNDS = 6
"""Rounds without a better plan, for which it keeps its whole share."""
MAX_IDLE_ROUNDS = 12
"""Rounds in a row that ask nothing new, after which no other order of the goals is tried."""


class GroundSoftGoals:
    """A task without times, grounded once for any set of its soft goals."""

    def __init__(self, context: Context) -> None:
        model = context.model
        lost = dict.fromkeys(counted_instances(model))
        self.scope = scope = Scope.of(probed(model, list(lost)).model)
        task, places, first = scope.task, list(model.counted_preferences), len(model.actions)
        is_real = task.action_origins < scope.grounding.first_actions[first]
        self._actions, layers = is_real.nonzero()[0], scope.distances.literal_layers
        self.literals: dict[PreferenceInstance, Ints] = {}
        """Of those that a plan may meet or violate."""
        for action in (~is_real).nonzero()[0].tolist():
            probe, objects = scope.grounding.step(int(task.action_origins[action]))
            soft, literals = (places[probe - first], objects), task.preconditions[action]
            if (layers[literals] < UNREACHED).all():
                del lost[soft]
                if (layers[literals ^ 1] < UNREACHED).any():
                    self.literals[soft] = literals
        self.lost = list(lost)
        """Those that no plan meets."""

    def with_goals(
        self, soft_goals: frozenset[PreferenceInstance], done: Sequence[Step] = ()
    ) -> Scope:
        """The task with those goals hard, from the state after `done`. With numbers, give none."""
        task = self.scope.task
        goal, init = (
            distinct(joined([task.goal, *map(self.literals.__getitem__, soft_goals)])),
            task.init,
        )
        if done:
            state = self.scope.simulator.init
            for step in done:
                state = self.scope.simulator.apply(state, self.scope.numbers[step]) or 0
            init = to_facts(state, task.state_size)
        part = restricted(task, self._actions, goal, init)
        return Scope(self.scope.grounding, with_dead_ends_barred(part))


def harden(context: Context) -> Engine:
    """Rounds that keep what the best plan meets take turns with those that start afresh."""
    if context.measure == "cost" and context.plan:
        tries = _Tries(context)
        yield from interleaved((_rounds(context, tries), 1), (tries.load_search(), LOADING_SHARE))


def _rounds(context: Context, tries: "_Tries") -> Engine:
    """Greedy rounds. After the first two, the goals stray from the order of their weights."""
    random, idle, stale, first = Random(context.lane), 0, 0, context.plan
    for number in count():
        assert context.plan and first
        ranks = {soft: w * random.random() ** (number > 1) for soft, w in tries.weights.items()}
        order, asked = sorted(ranks, key=ranks.__getitem__, reverse=True), tries.count
        if number % 2 == 0:
            order.sort(key=context.plan.unmet.__contains__)
            if number and (lost := [soft for soft in order if soft in context.plan.unmet]):
                # One that is violated gets its way, and the others fit in where they can.
                order.insert(0, order.pop(order.index(lost[0])))
        best = context.ledger.best
        for work in _greedily(tries, order, first if number % 2 else context.plan):
            # Once it finds nothing better, the core goes more and more to the proof.
            yield work * max(stale / FRESH_ROUNDS, 1)
        stale = stale + 1 if context.ledger.best == best else 0
        idle = 0 if tries.count > asked else idle + 1
        if idle == MAX_IDLE_ROUNDS:
            return
        tries.next_round()


def _greedily(tries: "_Tries", order: list[PreferenceInstance], plan: Plan) -> Engine:
    """Asks for more goals at once after each success, and for fewer after each failure."""
    chosen, size, at, vain = set[PreferenceInstance](), 1, 0, tries.in_vain
    while at < len(order) and tries.in_vain < vain + MAX_IN_VAIN:
        if order[at] not in plan.unmet:
            chosen.add(order[at])
            at += 1
            continue
        places = [place for place in range(at, len(order)) if order[place] in plan.unmet][:size]
        more = order[at : places[-1] + 1]
        better = yield from tries.plan_for(frozenset(chosen.union(more)), plan)
        if better and tries.pays(plan, better, more):
            plan, size, vain = better, 2 * size, tries.in_vain
        elif len(places) > 1:
            size = len(places) // 2
        else:
            at += 1


class _Tries:
    """Plans for sets of soft goals, each sought for a limited time."""

    def __init__(self, context: Context) -> None:
        self._context, self._model = context, (model := context.model)
        self._plain = without_preferences(model)
        self._ground = ground = None if model.temporal else context.once(GroundSoftGoals)
        self._known: dict[frozenset[PreferenceInstance], Plan] = {}
        self._refuted: list[frozenset[PreferenceInstance]] = []
        self._undecided: set[frozenset[PreferenceInstance]] = set()
        self._searches = False
        self._allowance = LEAST_TIMED_ALLOWANCE
        if ground:
            self._allowance = FIRST_ALLOWANCE + ALLOWANCE_PER_LITERAL * ground.scope.task.size
        self.count = 0
        self.weights = {
            soft: model.penalty(model.preferences[soft[0]].name) or Fraction(1)
            for soft in (ground.literals if ground else counted_instances(model))
        }
        """Where the metric is no sum, they count alike."""

    def load_search(self) -> Engine:
        """Loads the compiled search, which then makes the tries without a portfolio's delays."""
        request = self._context.request
        if self._ground and request.engine in ("auto", "search") and not request.encoding:
            yield SEARCH_DELAY
            from satplan.engines.compilation import compiling

            yield from compiling("greedy", numeric=bool(self._ground.scope.task.numbers))
            self._searches = request.horizon is None
            self._undecided.clear()

    @property
    def in_vain(self) -> int:
        """The tries of this round that used up their allowance."""
        return len(self._undecided)

    def next_round(self) -> None:
        if self._undecided:
            self._allowance *= GROWTH
            self._undecided.clear()

    def pays(self, old: Plan, new: Plan, gained: list[PreferenceInstance]) -> bool:
        """Whether it gains those goals, and they are worth what its actions cost more."""

        def effort(plan: Plan) -> Fraction:
            return Score.of(plan).cost - sum(self.weights.get(soft, 0) for soft in plan.unmet)

        worth = sum(self.weights[soft] for soft in gained if soft in old.unmet)
        is_worth = self._model.metric is not None or effort(new) - effort(old) <= worth
        return is_worth and new.unmet.isdisjoint(gained)

    def plan_for(
        self, soft_goals: frozenset[PreferenceInstance], near: Plan
    ) -> Generator[float, None, Plan | None]:
        """The best that is found in the time allowed: one that goes on from `near`, or any."""
        failed = (*self._refuted, *self._undecided)
        if soft_goals in self._known or any(map(soft_goals.issuperset, failed)):
            return self._known.get(soft_goals)
        self.count += 1
        plan = None
        if (
            self._searches
            and near.actions
            and not self._measure
            and "numbers" not in self._model.features
        ):
            plan, _ = yield from self._attempt(soft_goals, near.instances)
        if plan is None:
            plan, is_refuted = yield from self._attempt(soft_goals, ())
        if plan:
            self._context.report(self._known.setdefault(soft_goals, plan))
            yield PRICE_PER_ACTION * len(plan.actions)
        elif is_refuted:
            self._refuted.append(soft_goals)
        else:
            self._undecided.add(soft_goals)
        return plan

    def _attempt(
        self, soft_goals: frozenset[PreferenceInstance], done: Sequence[Step]
    ) -> Generator[float, None, tuple[Plan | None, bool]]:
        """A plan that starts with those steps; or whether there is none."""
        context = self._context
        request = replace(context.request, optimize=self._measure, jobs=1)
        inner = inner_context(context, self._task(soft_goals), request)
        inner.lane = 0
        inner.grounded = self._ground.with_goals(soft_goals, done) if self._ground else None
        yield TRY_PRICE + PRICE_PER_LITERAL * (inner.grounded.task.size if inner.grounded else 0)
        engines = run(inner)
        if self._searches:
            found: list[list[Step]] = []
            yield from limited(_search(inner, found), self._allowance / (2 if done else 1))
            for steps in found:
                if not self._measure:
                    return checked_plan(self._model, [*done, *steps], "search"), False
                inner.report(checked_plan(inner.model, steps, "search"))
        else:
            yield from until(lambda: inner.plan, limited(engines, self._allowance))
        if inner.plan and self._measure:
            yield from limited(engines, 2 * self._allowance)
            yield MUTEX_PRICE_PER_LITERAL * (inner.pruned.task.size if self._ground else 0)
        return inner.plan and led_back(context, self._plain, inner.plan), inner.ledger.refuted

    @property
    def _measure(self) -> Measure | None:
        """What is worth a moment's work once a set has a plan."""
        plain = self._plain.model
        is_priced = plain.general_cost and any(action.cost != FREE for action in plain.actions)
        return "cost" if is_priced or plain.time_cost else None

    def _task(self, soft_goals: frozenset[PreferenceInstance]) -> Model:
        """The model with them as hard goals, unless the ground task has those."""
        model, goals = self._plain.model, []
        for place, objects in () if self._ground else sorted(soft_goals):
            preference = self._model.preferences[place]
            names = (name for name, _ in preference.parameters)
            goals.append(substituted(wanted(preference), dict(zip(names, objects, strict=True))))
        return replace(model, goal=all_of([model.goal, *goals])) if goals else model


def _search(context: Context, found: list[list[Step]]) -> Engine:
    """Greedy search, which adds its plan to `found`."""
    from satplan.statespace.gbfs import gbfs

    try:
        scope = context.pruned
    except Unsolvable as proof:
        context.conclude(Verdict("unsolvable", str(proof)))
        return
    with suppress(Rounded):
        if (plan := (yield from watched(context, gbfs(scope), "actions", 1))) is not None:
            simulator = scope.simulator
            origins = scope.task.action_origins[
                trimmed(simulator, simulator.init, plan, simulator.goal)
            ]
            found.append(list(map(scope.grounding.step, origins.tolist())))

"""A temporal task with its actions compressed and its calendars relaxed, and the way back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property
from math import inf

import numpy as np

from satplan.analysis.scope import Scope
from satplan.analysis.timestamps import DURING, PARTS, Calendars
from satplan.analysis.timing import Timing
from satplan.grounding.locks import Locks, find_locks
from satplan.grounding.rows import Bools, Ints, Rows, joined
from satplan.model.formulas import (
    EQUALITY,
    TRUE,
    And,
    Atom,
    Formula,
    Signature,
    conjunct_literals,
    conjuncts,
    occurrences,
)
from satplan.model.lifted import Action, Model, Step
from satplan.plans.plan import Plan, checked_events
from satplan.semantics import concurrency
from satplan.semantics.resources import calendars
from satplan.semantics.snap import ENDLESS, GAP, TICKS, Event, SnapActions, in_ticks
from satplan.transforms import durations
from satplan.transforms.calendars import without_calendars
from satplan.transforms.compression import with_longest_runs
from satplan.transforms.relaxations import with_instant_runs
from satplan.transforms.snap_actions import clock, lpgp_compilation
from satplan.transforms.soft_goals import without_preferences
from satplan.transforms.transformation import signatures


class Compression:
    """The classical task in `model`, in which the actions in `split` are two steps.

    Where any is, timed literals stay steps too, since an STN must then say how long actions take.
    """

    def __init__(self, source: Model, split: frozenset[int] = frozenset()) -> None:
        self.source = source
        self._runs = runs = with_longest_runs(without_preferences(source).model)
        self.written = runs.model
        """The source, with a copy of each action that may choose to take its longest."""
        split = frozenset(at for at, (own, _) in enumerate(runs.origins) if own in split)
        for relaxed in without_calendars(runs.model).model, runs.model:
            self.snaps = SnapActions(relaxed)
            self.restated = lpgp_compilation(self.snaps, split)
            self.is_whole = all(kinds != ("end",) for _, kinds in self.restated.origins)
            if self.is_whole or relaxed is runs.model:
                break
        self.model = self.restated.model
        if self.is_whole and self.snaps.moments:
            # A timed literal that only hinders would be pruned, and its deadline go unseen.
            goal = And((self.model.goal, clock(len(self.snaps.moments))))
            self.model = replace(self.model, goal=goal)

    @cached_property
    def loses_no_action(self) -> bool:
        """Whether each action of any valid plan is in `model`, is reached there, and is as long."""
        model = self.snaps.temporal
        triggers = [effect.condition for action in model.actions for effect in action.all_effects]
        triggers += [update.condition for action in model.actions for update in action.all_updates]
        needs = [model.goal]
        for action in model.actions:
            rest = action.durative
            if rest and not (
                durations.is_constant(model, action)
                and signatures(model, rest.end_condition).isdisjoint(_written(action))
            ):
                return False
            needs += [action.precondition, *(rest[:2] if rest else ())]
        return not (
            not self.is_whole
            # Compression may keep parameters apart that a valid plan lets be one.
            or any(
                _equalities(step) - _equalities(model.actions[index])
                for step, (index, kinds) in zip(
                    self.model.actions, self.restated.origins, strict=True
                )
                if kinds != ("literals",)
            )
            or concurrency.envelopes(model)
            or any(concurrency.lapses(model))
            or with_instant_runs(self.written).model is not self.written
            or any(concurrency.has_alternatives(model, each) for each in needs)
            or not all(model.is_static(at.atom) for each in triggers for at in occurrences(each))
        )

    def checked(
        self, steps: Sequence[Step], engine: str, spans: Sequence[tuple[float, float]] | None = None
    ) -> Plan | None:
        """The timed plan of steps of `model`, if there is one.

        With a start and an end for each, in ticks, the events take the order of those times.
        """
        own = [self._events(step) for step in steps]
        if spans is None:
            return checked_events(self.source, [each for events in own for each in events], engine)
        # At one time, ends come before timed literals, and those before starts.
        timed = [
            ((end, 2 * (end == start)) if event.kind == "end" else (start, 2), event)
            for events, (start, end) in zip(own, spans, strict=True)
            for event in events
            if event.kind != "literals"
        ]
        moments = dict.fromkeys(in_ticks(each.time) for each in self.source.timed_literals)
        timed += [((time, 1), Event("literals", Step(at, ()))) for at, time in enumerate(moments)]
        timed.sort(key=lambda pair: pair[0])
        return checked_events(self.source, [event for _, event in timed], engine)

    def _events(self, step: Step) -> list[Event]:
        events = self.restated.events([step])
        if events[0].kind == "literals" or events[0].step.action < len(self.source.actions):
            return events
        return [each._replace(duration=ENDLESS) for each in self._runs.source_events(events)]


def _equalities(action: Action) -> set[Formula]:
    """The parts of its conditions that speak of equality."""
    needs = And((action.precondition, *(action.durative or ())[:2]))
    return {p for p in conjuncts(needs) if any(o.atom.name == EQUALITY for o in occurrences(p))}


def _written(action: Action) -> set[Signature]:
    atoms = [*(effect.atom for effect in action.effects), *(each.term for each in action.updates)]
    return {atom.signature for atom in atoms}


class EventTiming(Timing):
    """The timing of a compressed task. An action touches a lock at its start, inside or end."""

    gap = GAP
    tick = Fraction(1, TICKS)

    def __init__(self, scope: Scope, compression: Compression) -> None:
        super().__init__(scope)
        self.compression = compression

    def checked(self, plan: Sequence[int], engine: str) -> Plan | None:
        """The timed plan of a sequence, with each action in the first window that fits."""
        compression = self.compression
        if not (compression.is_whole and compression.source.timed_literals):
            return compression.checked(self.steps(plan), engine)
        if (placement := self.placed(plan)).lateness:
            return None
        return self.checked_at(plan, placement.spans, engine)

    def checked_at(
        self, plan: Sequence[int], spans: Sequence[tuple[float, float]], engine: str
    ) -> Plan | None:
        return self.compression.checked(self.steps(plan), engine, spans)

    @property
    def is_whole(self) -> bool:
        return self.compression.is_whole

    @property
    def loses_no_action(self) -> bool:
        return self.compression.loses_no_action

    @cached_property
    def by_clock(self) -> Bools:
        origins = self.compression.restated.origins
        found = np.zeros(self.scope.task.action_count, bool)
        for schema, actions, _ in self.scope.grounding.schemas(self.scope.task):
            found[actions] = origins[schema].kinds == ("literals",)
        return found

    @cached_property
    def parts(self) -> Model:
        """For each action of the compressed task: its start, its invariant and its end."""
        snaps, model = self.compression.snaps, self.scope.grounding.model
        parts = []
        for action, (index, kinds) in zip(
            model.actions, self.compression.restated.origins, strict=True
        ):
            nothing = Action(action.call, action.parameters, TRUE, ())
            first = snaps.instance(Event(kinds[0], Step(index, ()))).action
            if kinds == ("literals",):
                parts += [snaps.model.actions[first], nothing, nothing]
            elif kinds[1:] or index not in snaps.temporal.duratives:
                parts += snaps.model.actions[first : first + PARTS]
            else:
                parts += [action, nothing, action]
        comparisons = {**model.comparisons, **snaps.model.comparisons}
        return replace(model, actions=tuple(parts), comparisons=comparisons)

    @cached_property
    def locks(self) -> Locks:
        return find_locks(self.scope.grounding, self.scope.task, self.parts)

    @cached_property
    def calendars(self) -> Calendars:
        """The calendars. A timed literal that is a step has one too, open for an instant."""
        compression, grounding, task = self.compression, self.scope.grounding, self.scope.task
        model, windows = compression.written, list[Sequence[tuple[float, float]]]()
        relaxed = calendars(model) if compression.is_whole else frozenset()
        initial, changes = frozenset(model.init), defaultdict[Atom, list[tuple[int, bool]]](list)
        for literal in model.timed_literals:
            changes[literal.atom].append((in_ticks(literal.time), literal.adds))

        @cache
        def calendar(atom: Atom, positive: bool) -> int:
            windows.append(_windows([(-inf, atom in initial), *changes[atom]], positive))
            return len(windows) - 1

        owners, needs = list[Ints](), list[Ints]()
        for schema, actions, bindings in grounding.schemas(task):
            index, kinds = compression.restated.origins[schema]
            if kinds == ("literals",):
                windows.append([(time := compression.snaps.moments[index].time, time)])
                owners.append(actions)
                needs.append(np.array([PARTS * (len(windows) - 1) + DURING]))
                continue
            action = model.actions[index]
            for part, condition in enumerate([action.precondition, *(action.durative or ())[:2]]):
                literals = conjunct_literals(condition)
                for atom, positive in (each for each in literals if each[0].signature in relaxed):
                    names = [name for name in bindings.columns if name in atom.args]
                    cases, rows = grounding.database.vocabulary.cases(bindings, names)
                    own = np.array([calendar(atom.bind(case), positive) for case in cases])
                    owners.append(actions)
                    needs.append(PARTS * own[rows] + part)
        return Calendars(Rows.grouped(joined(owners), joined(needs), task.action_count), windows)


def _windows(changes: list[tuple[float, bool]], wanted: bool) -> list[tuple[float, float]]:
    """The spans in which a fact has that value."""
    edges: list[float] = []
    for time, value in [*changes, (inf, not wanted)]:
        if (value == wanted) != len(edges) % 2:
            edges.append(time)
    return list(zip(edges[::2], edges[1::2], strict=True))

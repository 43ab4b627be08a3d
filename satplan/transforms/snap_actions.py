"""A temporal task as classical ones, in which time is only the order of events.

A durative action is split into two snap actions, its start and its end, with a fact that says that
it is under way: the LPGP compilation (Long and Fox, 2003). Or it is compressed into one step.
Timed literals become actions that must be taken in turn. A plan of the result gives only an order
of events, whose times are left to an STN.
"""

from collections.abc import Sequence
from fractions import Fraction

from satplan.model.formulas import TRUE, And, Atom, Forall, Formula, Not, Or, conjuncts, occurrences
from satplan.model.lifted import Action, Axiom, Case, Durative, Effect, Model
from satplan.model.numeric import TOTAL_TIME, Comparison, Expression, Update, function_terms
from satplan.semantics import concurrency
from satplan.semantics.snap import FREE, EventKind, SnapActions
from satplan.semantics.support import is_conjunctive
from satplan.transforms import durations
from satplan.transforms.compression import compressed
from satplan.transforms.relaxations import forgetting_durations
from satplan.transforms.total_functions import valued
from satplan.transforms.transformation import Origin, Transformation, signatures, transformed

GAUGE = "gauge "
"""Starts the name of a number that only keeps the terms of a duration in the ground task."""
_ZERO = Fraction(0)


def lpgp_compilation(snaps: SnapActions, split: frozenset[int]) -> Transformation:
    """The task for the classical engines: actions in `split` are split, and others compressed.

    While a split action runs, the plain literals of its invariant are held against other actions.
    That loses plans, and so does compression. `?duration` is the least that an action may take.
    """
    builder = _Builder(snaps)
    model, whole = snaps.temporal, builder.compress(split)
    holds = {
        index: [Effect(_held(*literal), True) for literal in _guarded(model, durative)]
        for index, durative in model.duratives.items()
        if index not in whole
    }
    held = {effect.atom.signature for effects in holds.values() for effect in effects}

    def sparing(effects: Sequence[Effect], own: Sequence[Effect] = ()) -> list[Formula]:
        threats = [_held(effect.atom, not effect.adds) for effect in effects if effect.is_plain]
        return [Not(a) for a in threats if a.signature in held and Effect(a, True) not in own]

    for index, action in enumerate(model.actions):
        if index in whole:
            builder.add(index, whole[index].extended(sparing(action.all_effects)))
        else:
            starts, end = builder.halves(index)
            idle, own = Not(under_way(model, index)), holds[index]
            for start in starts:
                start = start.extended([idle, *sparing(start.effects)], own)
                builder.add(index, start._replace(duration=FREE), "start")
            releases = [effect._replace(adds=False) for effect in own]
            builder.add(index, end.extended(sparing(end.effects, own), releases), "end")
    return builder.transformation(complete=False)


def snap_relaxation(snaps: SnapActions) -> Transformation:
    """The task that admits the events of every valid plan, so that its proofs carry over.

    An action may overlap itself: it is then under way "again", and may end any number of times.
    Its end cannot know how long it took, so what depends on that is left out unless it is constant.
    """
    source = snaps.temporal
    unknown = [
        at for at in source.duratives if not durations.is_constant(source, source.actions[at])
    ]
    model = forgetting_durations(source, unknown).model
    builder = _Builder(snaps if model is source else SnapActions(model))
    together = concurrency.cyclic_lapses(model)
    for index, action in enumerate(model.actions):
        if action.durative is None:
            builder.add(index, action)
            continue
        (start,), end = builder.halves(index, *(index not in group for group in together))
        start = start._replace(duration=FREE)
        running, again = under_way(model, index), _about(model, index, "again under way")
        builder.add(index, start.extended([Not(running)]), "start")
        builder.add(index, start.extended([running], [Effect(again, True)]), "start")
        builder.add(index, end.extended([], [Effect(again, False)]), "end")
        builder.add(index, end.extended([again], [Effect(running, True)]), "end")
    return builder.transformation(complete=True)


def snap_compilation(
    snaps: SnapActions, split: frozenset[int], lapses: concurrency.Lapses
) -> Transformation:
    """The task for the temporal search, which itself ends each action and guards its invariant.

    An action whose effects use `?duration` has a start for its least duration and one for its
    longest, each with that as its `duration`. The metric stays, for the search to work out.
    """
    builder, model = _Builder(snaps, longest=True), snaps.temporal
    split |= snaps.state_dependent | {
        index for index in snaps.duration_dependent if not durations.is_fixed(model.actions[index])
    }
    whole, axioms = builder.compress(split), list[Axiom]()
    stratum = 1 + max((axiom.stratum for axiom in model.axioms), default=0)
    for index, action in enumerate(model.actions):
        if index in whole:
            builder.add(index, whole[index])
            continue
        starts, end = builder.halves(index, *(index not in group for group in lapses))
        starts, end = builder.gauged(index, starts, end)
        if intricate := _intricate(model, index):
            head = _about(model, index, "invariant of")
            axioms.append(Axiom(head, action.parameters, And(intricate), stratum))
            end, stratum = end.extended([head] * (index not in lapses.late)), stratum + 1
        for start in starts:
            builder.add(index, start, "start")
        builder.add(index, end, "end")
    return builder.transformation(complete=False, for_search=True, axioms=axioms)


def under_way(model: Model, index: int) -> Atom:
    """The fact that a split action has started and not ended."""
    return _about(model, index, "under way")


def duration_of(model: Model, index: int) -> Atom:
    """The number in which a start leaves `?duration` for its end, unless that is constant."""
    return _about(model, index, "duration of")


def invariant_literals(model: Model, index: int) -> list[tuple[Atom, bool]]:
    """The changing part of an action's invariant, over the predicates of `snap_compilation`."""
    literals = _guarded(model, model.duratives[index])
    head = _about(model, index, "invariant of"), True
    return [*literals, head] if _intricate(model, index) else literals


def clock(passed: int) -> Atom:
    """The fact that holds after that many moments of timed literals."""
    return Atom(f"moment {passed}")


class _Builder:
    """The actions of a compilation so far, each with its origin."""

    def __init__(self, snaps: SnapActions, longest: bool = False) -> None:
        self._model, self._moments, self._longest = snaps.temporal, snaps.moments, longest
        self._comparisons = dict(self._model.comparisons)
        self._gauges: dict[Atom, Fraction] = {}
        self._actions: list[tuple[Origin, Action]] = []

    def compress(self, split: frozenset[int]) -> dict[int, Action]:
        """The actions that are, or can become, one step."""
        whole = {}
        for index, action in enumerate(self._model.actions):
            if action.durative is None:
                whole[index] = action._replace(duration=FREE)
            elif index in split or durations.reads_extremum(self._model, action):
                continue
            elif one := compressed(self._model, action, self._comparisons):
                whole[index] = one.extended(self._has_duration(action))
        return whole

    def halves(
        self, index: int, early: bool = True, late: bool = True
    ) -> tuple[list[Action], Action]:
        """The starts and the end. `early` and `late` say which ask for the changing invariant.

        There is one start for each value that `?duration` may be given.
        """
        model, action = self._model, self._model.actions[index]
        durative, running = model.duratives[index], under_way(model, index)
        invariant = conjuncts(durative.invariant)
        written = {effect.atom.signature for effect in action.effects} | model.derived
        written |= {update.term.signature for update in action.updates}
        before = [part for part in invariant if early and not written & signatures(model, part)]
        later = invariant + conjuncts(durative.end_condition)
        before += [p for p in later if all(model.is_static(at.atom) for at in occurrences(p))]
        start = action.extended(before, [Effect(running, True)])._replace(durative=None)
        needs = And((running, durative.end_condition, durative.invariant if late else TRUE))
        effects = (*durative.end_effects, Effect(running, False))
        end = Action(action.call, action.parameters, needs, effects, FREE, action.duration)
        if not action.uses_duration:
            start = start.extended(self._has_duration(action))
            return [start], end._replace(updates=durative.end_updates)
        choices, starts = durations.extremes(action, self._longest), []
        kept = [] if durations.is_constant(model, action) else [duration_of(model, index)]
        for chosen in choices:
            updates = durations.lasting(action.updates, chosen)
            updates += tuple(Update(term, chosen, False) for term in kept)
            timed = start._replace(updates=updates, duration=(Case((chosen,)),))
            starts.append(timed.extended(self._has_duration(action, chosen)))
        updates = durations.lasting(durative.end_updates, (*kept, *choices)[0])
        updates += tuple(Update(term, _ZERO, False) for term in kept)
        return starts, end._replace(updates=updates)

    def gauged(self, index: int, starts: list[Action], end: Action) -> tuple[list[Action], Action]:
        """The starts copy the changing bounds on the duration to numbers that the end reads.

        No value stops the end. But pruning now keeps those bounds' terms, and all that moves them.
        """
        action = self._model.actions[index]
        bounds = dict.fromkeys(durations.lower_bounds(action) + durations.upper_bounds(action))
        for place, bound in enumerate(filter(self._model.varies, bounds)):
            self._gauges[gauge := Atom(f"{GAUGE}{place}")] = _ZERO
            copy = Update(gauge, bound, False)
            starts = [start._replace(updates=(*start.updates, copy)) for start in starts]
            signs = Comparison(">=", gauge, _ZERO), Comparison("<=", gauge, _ZERO)
            end = end.extended([Or(tuple(each.atom(self._comparisons) for each in signs))])
        return starts, end

    def add(self, index: int, action: Action, *kinds: EventKind) -> None:
        """Without `kinds`, the action stands for the whole of the one at `index`."""
        kinds = kinds or (("start", "end") if index in self._model.duratives else ("start",))
        self._actions.append((Origin(index, kinds), action))

    def transformation(
        self, complete: bool, for_search: bool = False, axioms: Sequence[Axiom] = ()
    ) -> Transformation:
        """The finished task. None is sound: a sequence of events may have no times."""
        model, goal = self._model, [self._model.goal]
        split = [at for (at, kinds), _ in self._actions if not for_search and kinds == ("end",)]
        for index in dict.fromkeys(split):
            goal.append(Forall(model.actions[index].parameters, Not(under_way(model, index))))
        for passed, moment in enumerate(self._moments):
            before, after = clock(passed), clock(passed + 1)
            effects = (*moment.effects, Effect(before, False), Effect(after, True))
            passing = Action(after, (), before, effects, FREE, FREE, updates=moment.updates)
            self.add(passed, passing, "literals")
        timed = {literal.atom.signature for literal in model.timed_literals}
        read = signatures(model, model.goal, model.metric)
        if timed and read & (timed | model.derived):
            goal.append(clock(len(self._moments)))
        untimed = for_search or TOTAL_TIME not in function_terms(model.metric)
        metric = model.metric if untimed else None
        return transformed(
            model,
            self._actions,
            sound=False,
            complete=complete,
            axioms=(*model.axioms, *axioms),
            actions=(),
            comparisons=self._comparisons,
            init=(*model.init, *map(valued, model.functions), *[clock(0)] * bool(timed)),
            goal=And(tuple(goal)),
            functions={**model.functions, **self._gauges},
            general_cost=True,
            metric=metric,
            maximizes=model.maximizes and metric is model.metric,
            time_cost=_ZERO,
            priced_from=None,
            timed_literals=(),
        )

    def _has_duration(self, action: Action, duration: Expression | None = None) -> list[Formula]:
        """The conditions on which it can take that long, or for None, run at all."""
        bounds = action.duration_bounds
        if duration is None and not any(map(self._model.varies, bounds)):
            return [valued(term) for bound in bounds for term in function_terms(bound)]
        return [each.atom(self._comparisons) for each in durations.admitting(action, duration)]


def _about(model: Model, index: int, relation: str) -> Atom:
    """A fact about an action. Primes tell apart actions that share a name."""
    call = model.actions[index].call
    twins = sum(action.call.name == call.name for action in model.actions[:index])
    return Atom(f"{relation} {call.name}" + "'" * twins, call.args)


def _held(atom: Atom, positive: bool) -> Atom:
    return Atom(f"held {positive} {atom.name}", atom.args)


def _guarded(model: Model, durative: Durative) -> list[tuple[Atom, bool]]:
    plain = And(tuple(p for p in conjuncts(durative.invariant) if is_conjunctive(model, p)))
    return [(atom, sign) for atom, sign, _ in occurrences(plain) if atom.signature in model.fluent]


def _intricate(model: Model, index: int) -> tuple[Formula, ...]:
    parts = conjuncts(model.duratives[index].invariant)
    return tuple(part for part in parts if not is_conjunctive(model, part))

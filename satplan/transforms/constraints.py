"""The state trajectory constraints of PDDL 3 (Gerevini and Long), compiled to monitors.

What is left is a task with more goals, and with preferences on the last state alone. Only actions
and events that write to the facts of an instance of a constraint have to do with it:

- For `always` and `sometime-before`, one that may undo the formula needs its regression.
  That takes basic facts which no timed literal changes.
- Otherwise, every value of a formula is seen in the state before a writer, or in the last state.
  So a writer tests its state and notes what later tests need to know. The goal tests the last.
- In a temporal task, a plain action of its own observes what must hold at some time. No writer has
  to wait for another, and a deadline is a timed literal.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count, groupby
from math import floor, prod
from operator import attrgetter
from typing import NamedTuple

from satplan.model.constraints import Constraint, Preference
from satplan.model.formulas import (
    FALSE,
    TRUE,
    And,
    Atom,
    Formula,
    Not,
    Or,
    Parameter,
    Signature,
    all_of,
    conjuncts,
    folded,
    for_all,
    negation,
    occurrences,
    substituted,
)
from satplan.model.lifted import Action, Effect, Model, TimedLiteral
from satplan.model.numeric import Update
from satplan.semantics.actions import Interpreter
from satplan.semantics.footprint import Footprints
from satplan.semantics.queries import Binding
from satplan.semantics.snap import FREE, GAP_TIME
from satplan.semantics.trajectory import Instances, separate, sources
from satplan.transforms.exact_constraints import all_exact
from satplan.transforms.monitors import Monitor, Watch, action_counter, monitor_of, note
from satplan.transforms.regression import (
    Renamer,
    effect_condition,
    regressable,
    regressed,
    renamed,
    sole_literal,
)
from satplan.transforms.transformation import MADE_UP, Transformation, transformed


def with_monitors(model: Model, gap: Fraction | None = GAP_TIME) -> Transformation:
    """The task whose plans are those of `model` that meet its hard constraints, at the same cost.

    Writers that test a formula can no longer share a step or a time. Only in a temporal task does
    that lose a sequence of events, but in any it may add to the steps or the makespan. What
    happens at a deadline can be observed one `gap` later. With None, nothing observes `sometime`:
    its writers test it, which needs no room between them.
    """
    if "constraints" not in model.features:
        return transformed(model, sound=True, complete=True)
    builder = _Builder(model, gap)
    goals = [builder.monitored(part, (), hard=True) for part in separate(model.constraints)]
    preferences = [
        Preference(name, (Constraint("at end", (all_of(wanted),)),), parameters)
        for name, constraints, parameters in model.preferences
        for wanted in [
            [builder.monitored(c, parameters, hard=False) for c in separate(constraints)]
        ]
    ]
    return transformed(
        model,
        [(MADE_UP, action) for action in builder.observers],
        sound=True,
        complete=bool(gap) and all_exact(model, timing=False),
        actions=tuple(builder.actions()),
        init=tuple(dict.fromkeys([*model.init, *builder.facts])),
        goal=all_of([model.goal, *goals, *builder.goals]),
        timed_literals=tuple(
            sorted([*model.timed_literals, *builder.literals], key=attrgetter("time"))
        ),
        general_cost=model.general_cost or bool(builder.observers),
        constraints=(),
        preferences=tuple(preferences),
    )


class _Snap(NamedTuple):
    """A plain action, or a start or an end, with what monitors add to it."""

    effects: tuple[Effect, ...]
    updates: tuple[Update, ...]
    needs: list[Formula]
    notes: list[Effect]


class _Builder:
    """What the monitors so far add to the task."""

    def __init__(self, model: Model, gap: Fraction | None) -> None:
        self._model, self._gap, self._numbers = model, gap, count()
        self._fresh = Renamer(self._numbers)
        self._start, self._footprints = Interpreter(model), Footprints(model)
        self._open = Instances(model, self._start.queries)
        self._snaps = [
            _Snap(effects, updates, [], [])
            for action in model.actions
            for rest in [action.durative]
            for effects, updates in [
                (action.effects, action.updates),
                (rest.end_effects, rest.end_updates) if rest else ((), ()),
            ]
        ]
        self._writers: defaultdict[Signature, list[tuple[_Snap, Effect | Update]]]
        self._writers = defaultdict(list)
        for snap in self._snaps:
            for write in snap.effects + snap.updates:
                self._writers[write[0].signature].append((snap, write))
        self._timed: defaultdict[Atom, list[TimedLiteral]] = defaultdict(list)
        for literal in model.timed_literals:
            self._timed[literal.atom].append(literal)
        self._deadlines: set[Fraction] = set()
        self.observers: list[Action] = []
        self.facts: list[Atom] = []
        self.goals: list[Formula] = []
        self.literals: list[TimedLiteral] = []

    def monitored(self, constraint: Constraint, outer: Sequence[Parameter], hard: bool) -> Formula:
        """Adds a constraint's monitor, and gives what the last state then has to meet."""
        parameters = (*outer, *constraint.parameters)
        # No variable of the monitor may be one of an action's.
        own = self._fresh.names(parameters)
        operands = tuple(self._fresh.apart(substituted(each, own)) for each in constraint.operands)
        constraint = constraint._replace(operands=operands, parameters=renamed(parameters, own))
        watch = Watch(next(self._numbers), constraint, hard, self._open.of(constraint))
        if not watch.instances:
            return TRUE
        at_end = folded(Or, [negation(self._opened(watch)), self._at_end(watch)])
        whole = for_all(watch.parameters[len(outer) :], at_end)
        return self._fresh.apart(substituted(whole, {own[name]: name for name, _ in outer}))

    def actions(self) -> Iterator[Action]:
        counting = (
            [] if self._model.temporal else list(action_counter({*map(floor, self._deadlines)}))
        )
        snaps = iter(self._snaps)
        for action, start, end in zip(self._model.actions, snaps, snaps, strict=True):
            if rest := action.durative:
                condition = all_of([rest.end_condition, *end.needs])
                effects = (*rest.end_effects, *end.notes)
                rest = rest._replace(end_condition=condition, end_effects=effects)
            yield action.extended(start.needs, [*start.notes, *counting])._replace(durative=rest)

    def _opened(self, watch: Watch) -> Formula:
        """What sets its instances apart from those that static facts settle."""
        if len(watch.instances) == prod(len(self._model.types[at.type]) for at in watch.parameters):
            return TRUE
        self.facts += map(watch.fact("open").bind, watch.instances)
        return watch.fact("open")

    def _at_end(self, watch: Watch) -> Formula:
        modality, operands, _, _ = watch.constraint
        if modality == "at end":
            return operands[0]
        if (kept := regressable(self._model, watch.constraint)) is not None:
            excuse: Formula = FALSE
            if modality == "sometime-before":
                excuse = self._at_end(watch.on(next(self._numbers), "sometime", operands[1]))
            return self._guarded(watch.on(watch.number, "always", kept), excuse)
        if self._model.temporal and (
            modality == "within" or (modality == "sometime" and self._gap)
        ):
            return self._observed(watch)
        return self._tested(watch)

    def _guarded(self, watch: Watch, excuse: Formula) -> Formula:
        """Guards a formula that must hold at first, and that no action may undo unless excused."""
        (kept,), broken = watch.constraint.operands, watch.fact("broken")
        holds = self._start.queries.test(kept)
        harmful = dict.fromkeys((atom.signature, not sign) for atom, sign, _ in occurrences(kept))
        for binding, facts in self._instances(watch):
            timed = (each for fact in facts for each in self._timed.get(fact, ()))
            undone = any((each.atom.signature, each.adds) in harmful for each in timed)
            if undone or not holds(self._start.state, dict(binding)):
                self.facts.append(broken.bind(binding))
        for signature, adds in harmful:
            for snap, write in self._writers[signature]:
                if not isinstance(write, Effect) or write.adds != adds:
                    continue
                if sole_literal(self._model, kept):
                    # It need read nothing more: only an add could outdo its delete.
                    after = (
                        FALSE
                        if adds
                        else effect_condition(snap.effects, write.atom, True, self._fresh)
                    )
                else:
                    after = regressed(kept, snap.effects, self._fresh)
                safe = folded(Or, [after, excuse])
                failing = Monitor(notes=(note(broken, negation(safe)),))
                guards = watch.reads(write.atom), write.condition
                monitor = Monitor(safe) if watch.hard else failing
                self._attach(snap, watch, monitor, write.parameters, *guards)
        return Not(broken)

    def _observed(self, watch: Watch) -> Formula:
        """Adds an observer of what must hold at some time in a temporal task."""
        modality, (formula,), _, deadline = watch.constraint
        seen, in_time = watch.fact("seen"), Atom(f"in time for {deadline}")
        self._note_start(watch, [note(seen, formula)])
        needs = [formula, self._opened(watch)]
        if modality == "within":
            needs.append(in_time)
            if deadline not in self._deadlines:
                self._deadlines.add(deadline)
                self.literals.append(
                    TimedLiteral(deadline + 2 * (self._gap or GAP_TIME), in_time, False)
                )
                self.facts.append(in_time)
        observer = Action(watch.fact("observe"), watch.parameters, all_of(needs), (note(seen),))
        self.observers.append(observer._replace(cost=FREE))
        return seen

    def _tested(self, watch: Watch) -> Formula:
        """Has each writer test the state that it starts from. That serves any constraint."""
        always, at_end, notes = monitor_of(watch)
        last = folded(And, [always, at_end])
        if always != TRUE and not watch.hard:
            broken = watch.fact("broken")
            always, notes = TRUE, (*notes, note(broken, negation(always)))
            last = And((last, Not(broken)))
        monitor, model = Monitor(always, notes=notes), self._model
        atoms = [each.atom for each in occurrences(And(watch.constraint.operands))]
        indirect = sources(model, {atom.signature for atom in atoms} & model.derived)
        instances = list(self._instances(watch))
        if watch.constraint.modality == "within":
            self._deadlines.add(watch.constraint.deadline)
            for snap in self._snaps[::2]:
                self._attach(snap, watch, monitor)
            return last
        monitor = self._sealed(watch, monitor, instances, indirect)
        direct = {fact.signature for _, facts in instances for fact in facts}
        for signature in sorted({*direct, *indirect}):
            for snap, write in self._writers[signature]:
                guard = TRUE if signature in indirect else watch.reads(write[0])
                self._attach(snap, watch, monitor, write.parameters, guard)
        return last

    def _sealed(
        self,
        watch: Watch,
        monitor: Monitor,
        instances: list[tuple[Binding, list[Atom]]],
        indirect: list[Signature],
    ) -> Monitor:
        """Adds a test before each timed literal, which can make none itself. Writers then wait."""
        hidden = [at for at in self._model.timed_literals if at.atom.signature in indirect]
        due = {
            (literal.time, tuple(binding.items()))
            for binding, facts in instances
            for literal in [*hidden, *(at for fact in facts for at in self._timed.get(fact, ()))]
        }
        sealed, opens = watch.fact("sealed"), None
        if due:
            self._note_start(watch, monitor.notes)
        for time, pairs in groupby(sorted(at for at in due if at[0]), lambda at: at[0]):
            window, owed = Atom(f"before {time} {watch.number}"), watch.fact(f"owed by {time}")
            needs = And((window, owed, monitor.always))
            effects = (*monitor.notes, note(sealed), note(owed, adds=False))
            self.observers.append(Action(owed, watch.parameters, needs, effects, FREE))
            self.facts += [window] * (opens is None)
            self.literals += [] if opens is None else [TimedLiteral(opens, window, True)]
            self.literals.append(TimedLiteral(opens := time, window, False))
            for binding in (dict(items) for _, items in pairs):
                self.facts.append(owed.bind(binding))
                self.goals.append(Not(owed.bind(binding)))
                self.literals.append(TimedLiteral(time, sealed.bind(binding), False))
        return monitor._replace(always=And((monitor.always, Not(sealed)))) if opens else monitor

    def _instances(self, watch: Watch) -> Iterator[tuple[Binding, list[Atom]]]:
        """The instances, each with the basic facts and numbers that it reads. States those too."""
        reads = tuple(note(watch.fact("reads"), each) for each in watch.constraint.operands)
        footprint = self._footprints.of(Action(watch.fact("reads"), watch.parameters, TRUE, reads))
        expand = self._footprints.instances(footprint.reads)
        for binding in watch.instances:
            facts = expand(binding)
            self.facts += [watch.reads(fact).bind(binding) for fact in facts]
            yield binding, facts

    def _note_start(self, watch: Watch, notes: Sequence[Effect]) -> None:
        """Takes the notes of the initial state, in which no monitor has any yet."""
        for fact, adds, _, condition in notes:
            found = self._start.queries.instances(fact, watch.parameters, condition)
            self.facts += found(self._start.state, {}) if adds else ()

    def _attach(
        self,
        snap: _Snap,
        watch: Watch,
        monitor: Monitor,
        bound: Sequence[Parameter] = (),
        *guards: Formula,
    ) -> None:
        """Runs the monitor of each instance for which some values of `bound` meet the guards."""
        parameters = (*watch.parameters, *bound)
        for fact, adds, _, condition in monitor.notes:
            own = self._fresh.names(parameters)
            fires = self._fresh.apart(substituted(all_of([*guards, condition]), own))
            snap.notes.append(Effect(fact.bind(own), adds, renamed(parameters, own), fires))
        if monitor.always != TRUE:
            excused = map(negation, conjuncts(And(guards)))
            snap.needs.append(
                self._fresh.apart(for_all(parameters, folded(Or, [*excused, monitor.always])))
            )
